// Command chart draws the results of a race as an SVG image: a bar for each case,
// from 1 to its speed-up over the fastest peer, on a log axis.
//
// Usage:
//
//	chart [-title text] race.json > race.svg
//
// The file is what bench/peers/race.py writes with --json.
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
)

// mostCounted is the most that one case counts for in a mean, as in race.py.
const mostCounted = 8

// A result is one case. One that gave a wrong answer has no speed-up.
type result struct {
	Name    string
	Speedup float64
}

type family struct {
	name    string
	results []result
}

func main() {
	title := flag.String("title", "Speed-up over the fastest of PyTorch, NumPy and ONNX Runtime", "the chart's heading")
	flag.Parse()
	if flag.NArg() != 1 {
		fmt.Fprintln(os.Stderr, "usage: chart [-title text] race.json > race.svg")
		os.Exit(2)
	}
	if err := run(flag.Arg(0), *title); err != nil {
		fmt.Fprintln(os.Stderr, "chart:", err)
		os.Exit(1)
	}
}

func run(path, title string) error {
	file, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	families, err := parse(file)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	_, err = os.Stdout.WriteString(draw(title, families))
	return err
}

// parse groups the cases by what comes before the slash in their names, and keeps their order.
func parse(file []byte) (families []family, err error) {
	var results []result
	if err := json.Unmarshal(file, &results); err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(results, result.timed) {
		return nil, errors.New("no case has a speed-up: was the race given a --worker?")
	}
	for _, r := range results {
		name, rest, _ := strings.Cut(r.Name, "/")
		i := slices.IndexFunc(families, func(f family) bool { return f.name == name })
		if i < 0 {
			i, families = len(families), append(families, family{name: name})
		}
		families[i].results = append(families[i].results, result{rest, r.Speedup})
	}
	return families, nil
}

func (r result) timed() bool { return r.Speedup > 0 }

// score is the geometric mean of the timed results, or 0 if there are none.
func score(results []result) float64 {
	var logs, count float64
	for _, r := range results {
		if r.timed() {
			logs += math.Log(min(r.Speedup, mostCounted))
			count++
		}
	}
	if count == 0 {
		return 0
	}
	return math.Exp(logs / count)
}

// overall gives each family the same weight.
func overall(families []family) float64 {
	var scores []result
	for _, f := range families {
		scores = append(scores, result{f.name, score(f.results)})
	}
	return score(scores)
}
