package kerneltest

// This file has the checks that only the engine's ops get.

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/strided/stridedtest"
)

// threadedSize is enough elements for the engine to share a call among threads.
const threadedSize = 150_000

// checkVectorPath proves that what the other checks try on a vector back end is a vector loop.
func (t *trial) checkVectorPath() error {
	c, err := t.arrange(t.all(stridedtest.Contiguous))
	if err != nil {
		return err
	}
	for _, b := range t.backEnds {
		b.ranVector.Store(false)
		err := t.try(c, b)
		switch ran := b.ranVector.Load(); {
		case err != nil:
		case ran && b.isa == dispatch.Scalar:
			err = errors.New("the scalar back end ran a vector loop")
		case !ran && b.isa != dispatch.Scalar && slices.Contains(t.op.Vector, t.gen.DType):
			err = errors.New("no vector loop ran, though the dtype is in the row's Vector")
		}
		if err != nil {
			return t.fault(c, b, err)
		}
	}
	return nil
}

// checkThreads requires the same bits from 1, 2 and 7 threads, on the scalar and the best back end.
func (s *suite) checkThreads() error {
	if s.op.Call == nil || s.op.OfSize == nil || s.Depth == Quick || s.Depth == Pairs && !s.gen.First() {
		return nil
	}
	threaded := *s
	threaded.backEnds = nil
	for _, isa := range slices.Compact([]dispatch.ISA{dispatch.Scalar, s.backEnds[len(s.backEnds)-1].isa}) {
		for _, threads := range []int{1, 2, 7} {
			b, err := newBackEnd(isa, threads, false)
			if err != nil {
				return err
			}
			threaded.backEnds = append(threaded.backEnds, b)
		}
	}
	return threaded.withTrial(s.op.OfSize(s.gen, threadedSize), func(t *trial) error {
		return t.tryAll([]setup{t.all(stridedtest.Contiguous), t.alone(min(len(t.got), t.operands()-1), stridedtest.ChannelsLast)})
	})
}

// CheckAllocations returns a [*Fault] if a warmed-up call of one of the engine's ops allocates.
// It passes any other kernel. Like [testing.AllocsPerRun], it must not run beside other tests.
func (r Runner) CheckAllocations(op Op) error {
	if op.Call == nil {
		return nil
	}
	if r.Depth == Quick && len(op.DTypes) > 0 {
		op.DTypes, op.Vector = op.DTypes[:1], nil
	}
	return r.eachDType(&op, false, func(s *suite, samples []Sample) error {
		if !s.gen.First() || r.Depth == Quick {
			samples = samples[:1]
		}
		for _, sample := range samples {
			if err := s.withTrial(sample, (*trial).checkAllocations); err != nil {
				return err
			}
		}
		return nil
	})
}

func (t *trial) checkAllocations() error {
	var calls []func() error
	var faults []func(error) error
	for _, s := range t.setups(aFew) {
		// Overlap may cost a temporary, except when an elementwise op is exactly in place.
		if s.output == reversed || s.output == inPlace && !t.op.elementwise {
			continue
		}
		c, err := t.arrange(s)
		if err != nil {
			return err
		}
		for _, b := range t.backEnds {
			calls = append(calls, t.op.Bind(b.engine, c.Args))
			faults = append(faults, func(err error) error { return t.fault(c, b, err) })
		}
	}
	// Counting stops the world, so count all the calls together before looking for the culprit.
	if allocations(calls...) == 0 {
		return nil
	}
	for i, call := range calls {
		if n := allocations(call); n > 0 {
			return faults[i](fmt.Errorf("a warmed-up call allocates %d times", n))
		}
	}
	return nil
}

// allocations ignores calls that fail or crash, which Check reports. One can also fail
// here only because runs in place have changed its inputs.
func allocations(calls ...func() error) (n int) {
	failed := false
	crash := survive(func() {
		n = int(testing.AllocsPerRun(2, func() {
			for _, call := range calls {
				failed = call() != nil || failed
			}
		}))
	})
	if crash != nil || failed && len(calls) == 1 {
		return 0
	}
	return n
}
