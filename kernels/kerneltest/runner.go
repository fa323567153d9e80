package kerneltest

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stridewise/stridewise/strided"
	"github.com/stridewise/stridewise/strided/stridedtest"
)

// Depth is how many combinations of layouts a [Runner] tries.
type Depth int

const (
	// Quick tries every sample on a few layouts, and some lengths. It is for emulators.
	Quick Depth = iota - 1
	// Pairs tries every pair of layouts on every pair of operands of each dtype's first
	// sample, and each layout on each operand of the others.
	Pairs
	// Full tries the product of all layouts on each dtype's first sample, and pairs on the others.
	Full
)

// Runner holds ops against their references. The zero value tries pairs of all layouts.
type Runner struct {
	Depth Depth
	// Seed decides the values, and the choices that layouts leave open.
	Seed uint64
	// Layouts, if not nil, are the only ones tried besides contiguous.
	Layouts []stridedtest.Layout
}

var (
	fullFlag bool
	seedFlag uint64
)

func init() {
	if testing.Testing() {
		flag.BoolVar(&fullFlag, "kerneltest.full", false, "try the full product of layouts")
		flag.Uint64Var(&seedFlag, "kerneltest.seed", 0, "the seed of values and layouts")
	}
}

// Test checks each op in a parallel subtest, at the depth that -short or -kerneltest.full
// asks for. It counts the allocations of the engine's ops too, for which t must not be parallel.
func Test(t *testing.T, ops ...Op) {
	r := Runner{Seed: seedFlag}
	if fullFlag {
		r.Depth = Full
	} else if testing.Short() {
		r.Depth = Quick
	}
	for _, op := range ops {
		t.Run(op.Name, func(t *testing.T) {
			allocations := r.CheckAllocations(op) // while every other subtest is still waiting
			t.Parallel()
			if err := r.Check(op); err != nil {
				t.Fatal(err)
			}
			if allocations != nil {
				t.Fatal(allocations)
			}
		})
	}
}

// Fault is the error of an op that failed a check.
type Fault struct {
	Op, Sample string
	DType      strided.DType
	BackEnd    string   // empty for a kernel that is not the engine's
	Operands   []string // the layout, dtype, shape and strides of each
	Seed       uint64
	Err        error // what went wrong
}

func (f *Fault) Unwrap() error { return f.Err }

func (f *Fault) Error() string {
	where := fmt.Sprintf("%v, sample %q, seed %d", f.DType, f.Sample, f.Seed)
	if f.BackEnd != "" {
		where += ", " + f.BackEnd
	}
	return strings.Join(append([]string{f.Op + ": " + f.Err.Error(), where}, f.Operands...), "\n\t")
}

// Check returns the first fault that it finds in op, as a [*Fault], or nil.
func (r Runner) Check(op Op) error {
	return r.eachDType(&op, true, (*suite).check)
}

// A suite is the checks of one op on one dtype.
type suite struct {
	Runner
	op       *Op
	gen      *Gen
	backEnds []*backEnd
	trials   uint64 // so far; it varies the layouts from one to the next
}

func (r Runner) eachDType(op *Op, traced bool, check func(*suite, []Sample) error) error {
	if err := op.validate(); err != nil {
		return fmt.Errorf("kerneltest: %s: %w", op.Name, err)
	}
	backEnds, err := backEndsFor(op, traced)
	if err != nil {
		return fmt.Errorf("kerneltest: %s: %w", op.Name, err)
	}
	for _, dtype := range op.DTypes {
		s := &suite{Runner: r, op: op, gen: newGen(op, dtype, r.Seed), backEnds: backEnds}
		samples := op.Samples(s.gen)
		if len(samples) == 0 {
			return fmt.Errorf("kerneltest: %s has no samples for %v", op.Name, dtype)
		}
		if err := check(s, samples); err != nil {
			return err
		}
	}
	return nil
}

func (s *suite) check(samples []Sample) error {
	for i, sample := range samples {
		if err := s.checkSample(sample, i == 0); err != nil {
			return err
		}
	}
	for _, check := range []func() error{s.checkLengths, s.checkRefusals, s.checkThreads} {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

// coverage says how many layouts a sample deserves.
func (s *suite) coverage(first bool) coverage {
	switch {
	case s.Depth == Quick && first && s.gen.First():
		return eachLayout
	case s.Depth == Quick:
		return aFew
	case s.Depth == Full && first:
		return product
	case s.Depth == Full || first:
		return everyPair
	}
	return eachLayout
}

func (s *suite) checkSample(sample Sample, first bool) error {
	cover := s.coverage(first)
	err := s.withTrial(sample, func(t *trial) error {
		if err := t.checkFinite(); err != nil {
			return err
		}
		if first {
			if err := t.checkVectorPath(); err != nil {
				return err
			}
		}
		if err := t.tryAll(t.setups(cover)); err != nil {
			return err
		}
		if first && s.gen.First() {
			if err := t.checkSharedRefusals(); err != nil {
				return err
			}
		}
		return t.checkPrefixes()
	})
	if err != nil || cover == aFew {
		return err
	}
	return s.checkBroadcasts(sample, cover)
}

// checkBroadcasts tries inputs with a stride of 0. Their values must repeat, so each
// choice of such inputs is a sample of its own.
func (s *suite) checkBroadcasts(sample Sample, cover coverage) error {
	var inputs []int
	for i, x := range sample.In {
		if x != nil && len(x.Values) > 1 {
			inputs = append(inputs, i)
		}
	}
	if sample.Fixed || len(inputs) == 0 || !s.allows(stridedtest.Broadcast) {
		return nil
	}
	choices, others := [][]int{{inputs[s.gen.Rand.IntN(len(inputs))]}}, aFew
	if cover >= everyPair {
		choices, others = slices.Collect(slices.Chunk(inputs, 1)), eachLayout
		if len(inputs) > 1 {
			choices = append(choices, inputs)
		}
	}
	for _, chosen := range choices {
		variant := sample
		variant.In = slices.Clone(sample.In)
		for _, i := range chosen {
			variant.In[i] = repeated(s.gen.Rand, sample.In[i])
		}
		err := s.withTrial(variant, func(t *trial) error { return t.tryAll(t.broadcasting(chosen, others)) })
		if err != nil {
			return err
		}
	}
	return nil
}

// repeated returns x with its first values repeated along some of its dims, one at least.
func repeated(r *rand.Rand, x *Array) *Array {
	kept, from := slices.Clone(x.Shape), make([]int, len(x.Shape))
	for _, d := range r.Perm(len(kept)) {
		if slices.Equal(kept, x.Shape) || r.IntN(4) == 0 {
			kept[d] = 1
		}
	}
	y := stridedtest.Tabulate(x.Shape, func(index []int) Value {
		for d, i := range index {
			from[d] = min(i, kept[d]-1)
		}
		return x.At(from...)
	})
	y.DType = x.DType
	return y
}

func (s *suite) allows(layout stridedtest.Layout) bool {
	return s.Layouts == nil || layout == stridedtest.Contiguous || slices.Contains(s.Layouts, layout)
}
