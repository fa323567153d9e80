// Command stridewise shows what the library does on this machine. It names the
// CPU and its back end, runs a few ops on awkward layouts, checks each answer,
// and prints each call's plan and its speed beside the scalar back end and a plain copy.
//
// Usage:
//
//	stridewise [-isa name] [-threads n] [-run regexp] [-time duration] [-backend]
//
// It exits with 1 if an answer is wrong or an op fails, and with 2 if a flag or
// the environment asks for what cannot be done.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"time"

	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/kernels"
)

const exitWrong, exitUsage = 1, 2

// settings are what the flags and the environment ask for.
type settings struct {
	engine      kernels.Options
	demos       []demo
	budget      time.Duration // for each timing
	backendOnly bool
}

func main() { os.Exit(run(os.Args[1:], demos, os.Stdout, os.Stderr)) }

// run returns the exit status.
func run(args []string, demos []demo, stdout, stderr io.Writer) int {
	fail := func(status int, err error) int {
		fmt.Fprintln(stderr, "stridewise:", err)
		return status
	}
	s, err := parse(args, demos, stdout)
	if errors.Is(err, flag.ErrHelp) {
		return 0
	} else if err != nil {
		return fail(exitUsage, err)
	}
	b, err := newBench(s.engine, s.budget)
	if err != nil {
		return fail(exitUsage, err)
	}
	if s.backendOnly {
		fmt.Fprintln(stdout, b.engine.ISA())
		return 0
	}
	if err := report(stdout, b, s.demos); err != nil {
		return fail(exitWrong, err)
	}
	return 0
}

// parse starts from the default engine's settings, so that flags override the environment.
func parse(args []string, demos []demo, help io.Writer) (s settings, err error) {
	k := kernels.Default()
	s = settings{engine: kernels.Options{ISA: k.ISA()}, demos: demos}

	flags := flag.NewFlagSet("stridewise", flag.ContinueOnError)
	flags.SetOutput(io.Discard) // run prints the error, once
	flags.Func("isa", "the back end's `name`: scalar, avx2, avx512 or neon (default $STRIDEWISE_ISA, or the best)", func(name string) (err error) {
		s.engine.ISA, err = dispatch.ParseISA(name)
		return err
	})
	flags.IntVar(&s.engine.Threads, "threads", k.Threads(), "the most threads that one call uses, as $STRIDEWISE_THREADS")
	flags.Func("run", "run only the cases whose names match `regexp`", func(pattern string) (err error) {
		s.demos, err = matching(demos, pattern)
		return err
	})
	flags.DurationVar(&s.budget, "time", 50*time.Millisecond, "how long to repeat each call for")
	flags.BoolVar(&s.backendOnly, "backend", false, "print only the back end's name")

	switch err := flags.Parse(args); {
	case errors.Is(err, flag.ErrHelp):
		fmt.Fprintln(help, "stridewise checks and times a few ops on this CPU. Its flags:")
		flags.SetOutput(help)
		flags.PrintDefaults()
		return s, err
	case err != nil:
		return s, fmt.Errorf("%w (-h lists the flags)", err)
	case flags.NArg() > 0:
		return s, fmt.Errorf("%q is not a flag (-h lists them)", flags.Arg(0))
	case s.budget < 0:
		return s, fmt.Errorf("-time is %v, which is negative", s.budget)
	}
	return s, k.Err()
}

func matching(demos []demo, pattern string) ([]demo, error) {
	re, err := regexp.Compile(pattern)
	if err != nil {
		return nil, err
	}
	demos = slices.DeleteFunc(slices.Clone(demos), func(d demo) bool { return !re.MatchString(d.name) })
	if len(demos) == 0 {
		return nil, errors.New("no case's name matches")
	}
	return demos, nil
}
