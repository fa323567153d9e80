package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"time"

	"github.com/klauspost/cpuid/v2"

	"github.com/stridewise/stridewise/dispatch"
)

const (
	row    = "%-26s %-6s %10s %10s %9s %11s\n"
	legend = `Each answer is checked against a plain Go loop. Times are the best for one call.
The plain copy is Go's copy, on one thread, touching as many bytes as the op.`
)

// report prints each row as soon as it is measured, and returns what went wrong in any.
func report(w io.Writer, b *bench, demos []demo) (failures error) {
	name := cmp.Or(strings.TrimSpace(cpuid.CPU.BrandName), "unnamed")
	fmt.Fprintf(w, "CPU       %s (%s/%s)\n", name, runtime.GOOS, runtime.GOARCH)
	fmt.Fprintf(w, "Back end  %v, of %v\n", b.engine.ISA(), dispatch.Available())
	fmt.Fprintf(w, "Threads   %d\n\n", b.engine.Threads())

	heading := fmt.Sprintf(row, "Case", "Answer", b.engine.ISA(), "scalar", "speed-up", "plain copy")
	fmt.Fprintf(w, "%s%s\n", heading, strings.Repeat("-", len(heading)-1))
	var plans strings.Builder
	for _, d := range demos {
		r, err := b.measure(d)
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", d.name, err))
			fmt.Fprintf(w, row, d.name, "WRONG", "-", "-", "-", "-")
		} else {
			speedup := fmt.Sprintf("%.1fx", float64(r.scalar)/float64(r.engine))
			fmt.Fprintf(w, row, d.name, "ok", micros(r.engine), micros(r.scalar), speedup, micros(r.copy))
		}
		for _, plan := range r.plans {
			fmt.Fprintf(&plans, "  %v\n", plan)
		}
	}
	fmt.Fprintf(w, "\n%s\n\nPlans, in the same order (output <- inputs):\n%s", legend, &plans)
	return failures
}

func micros(d time.Duration) string {
	return fmt.Sprintf("%.1f µs", float64(d)/float64(time.Microsecond))
}
