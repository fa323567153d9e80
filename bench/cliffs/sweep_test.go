package main

import (
	"regexp"
	"strings"
	"testing"
)

func TestEveryChangeIsReported(t *testing.T) {
	s := sweep{
		ops: regexp.MustCompile("^(Neg|Sum)$"), dtypes: regexp.MustCompile("^int32$"), changes: regexp.MustCompile(""),
		elements: 100, megabytes: 1,
	}
	var text strings.Builder
	if err := s.run(); err != nil {
		t.Fatal(err)
	}
	if err := s.report(&text, 1<<20); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		"\ndtype: 2 cases", "\nsize: ", "\nshape: ", "\nlayout: ", "\nthreads: ",
		"Neg int32 [1 4 4 7], operand 0 transposed", "operand 1 broadcast", "Sum int32",
	} {
		if !strings.Contains(text.String(), want) {
			t.Errorf("the report lacks %q", want)
		}
	}
}
