package main

import (
	"encoding/xml"
	"slices"
	"testing"
)

func TestChart(t *testing.T) {
	families, err := parse([]byte(`[
		{"name": "a/huge", "speedup": 100}, {"name": "b/x<y", "speedup": 8},
		{"name": "a/slow", "speedup": 0.5}, {"name": "b/wrong"}]`))
	if err != nil {
		t.Fatal(err)
	}
	var image struct {
		Texts []string `xml:"text"`
		Rects []struct {
			Fill string `xml:"fill,attr"`
		} `xml:"rect"`
	}
	if err := xml.Unmarshal([]byte(draw("A & B", families)), &image); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"A & B", "a 2.00×", "huge", "100.00", "slow", "0.50", "b 8.00×", "x<y", "wrong", "failed"} {
		if !slices.Contains(image.Texts, want) {
			t.Errorf("%q is not among %q", want, image.Texts)
		}
	}
	bars := map[string]int{}
	for _, rect := range image.Rects {
		bars[rect.Fill]++
	}
	if bars[win] != 2 || bars[loss] != 1 {
		t.Errorf("got %d wins and %d losses, want 2 and 1", bars[win], bars[loss])
	}
	if got := overall(families); got < 3.999 || got > 4.001 {
		t.Errorf("the overall score is %v, want 4", got)
	}
}

func TestRefusesWhatIsNotARace(t *testing.T) {
	for _, file := range []string{"", "{}", "[]", `[{"name": "a/peers-only"}]`} {
		if _, err := parse([]byte(file)); err == nil {
			t.Errorf("%q was accepted", file)
		}
	}
}
