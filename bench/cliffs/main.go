// Cliffs looks for calls that are much slower than their neighbours. It times every op and
// dtype in the table of package kerneltest, changes one thing at a time, and lists the
// changes that raise the cost of an element most:
//
//	dtype    another dtype, beside float32 or else the op's first
//	size     the next size up, from 16 elements to 100 MB
//	shape    odd sizes, powers of two, and runs of 1 to 7, beside a typical shape
//	layout   each layout on each operand, beside contiguous ones of the same shape
//	threads  all the threads, beside one
//
// The whole sweep takes several minutes, so narrow it with the flags:
//
//	go run ./bench/cliffs -op '^(Add|Sum)$' -dtype float32 -change layout
//
// STRIDEWISE_ISA picks the back end.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"io"
	"log"
	"maps"
	"os"
	"regexp"
	"slices"
	"text/tabwriter"
	"time"
)

func main() {
	s := sweep{ops: regexp.MustCompile(""), dtypes: regexp.MustCompile(""), changes: regexp.MustCompile("")}
	flag.TextVar(s.ops, "op", s.ops, "a `regexp` on the ops' names")
	flag.TextVar(s.dtypes, "dtype", s.dtypes, "a `regexp` on the dtypes")
	flag.TextVar(s.changes, "change", s.changes, "a `regexp` on what to change: dtype, size, shape, layout or threads")
	flag.IntVar(&s.elements, "elements", 40_000, "the size at which to change the dtype, shape and layout")
	flag.IntVar(&s.megabytes, "megabytes", 100, "the most that a call's operands take")
	flag.DurationVar(&s.patience, "time", 200*time.Microsecond, "how long to time each call")
	worst := flag.Int("worst", 25, "how many cliffs to list for each change")
	flag.Parse()

	if err := s.run(); err != nil {
		log.Fatal(err)
	}
	if err := s.report(os.Stdout, *worst); err != nil {
		log.Fatal(err)
	}
}

// report lists the steepest of each change's steps.
func (s *sweep) report(w io.Writer, worst int) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, change := range slices.Sorted(maps.Keys(s.steps)) {
		steps := s.steps[change]
		slices.SortFunc(steps, func(a, b step) int { return cmp.Compare(b.ratio, a.ratio) })
		_, _ = fmt.Fprintf(table, "\n%s: %d cases, of which the median costs %.1f times its neighbour\n", change, len(steps), steps[len(steps)/2].ratio)
		for _, st := range steps[:min(worst, len(steps))] {
			_, _ = fmt.Fprintf(table, "%.1fx\t%.3f ns\t%s\t%s\n", st.ratio, st.cost, st.name, st.plan)
		}
	}
	return table.Flush()
}
