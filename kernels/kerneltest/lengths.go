package kerneltest

import (
	"fmt"
	"slices"

	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/strided"
	"github.com/stridewise/stridewise/strided/stridedtest"
)

const (
	vectorBytes = 64              // in the widest vector
	bodyBytes   = 4 * vectorBytes // in the widest unrolled loop body
)

// longestRun is the length up to which every length is tried: three unrolled bodies and one
// more element, unless the engine is known to run a scalar loop.
func longestRun(op *Op, dtype strided.DType) int {
	if op.Call != nil && !slices.Contains(op.Vector, dtype) {
		return 20
	}
	return 3*bodyBytes/dtype.Size() + 1
}

// lengths returns the lengths to try, up to longest.
func (s *suite) lengths(longest int) []int {
	var lengths []int
	for n := 1; n <= longest; n++ {
		lengths = append(lengths, n)
		if s.Depth == Quick {
			n += s.gen.Rand.IntN(n)
		}
	}
	return lengths
}

func (t *trial) tryBetweenGuards() error {
	return t.tryAll([]setup{t.all(stridedtest.GuardAfter), t.all(stridedtest.GuardBefore)})
}

func (s *suite) checkLengths() error {
	if s.op.OfLength == nil {
		return nil
	}
	for _, n := range s.lengths(longestRun(s.op, s.gen.DType)) {
		sample := s.op.OfLength(s.gen, n)
		sample.Name = fmt.Sprintf("length %d", n)
		if err := s.withTrial(sample, (*trial).tryBetweenGuards); err != nil {
			return err
		}
	}
	return nil
}

// checkPrefixes follows a run of the whole sample, whose results it reuses.
func (t *trial) checkPrefixes() error {
	if !t.sample.Prefixes {
		return nil
	}
	for _, n := range t.lengths(t.got[0].Len()) {
		prefix := t.prefix(n)
		err := prefix.tryBetweenGuards()
		prefix.release()
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *trial) prefix(n int) *trial {
	p := &trial{suite: t.suite, sample: t.sample, seed: t.seed, inputs: slices.Clone(t.inputs), answers: slices.Clone(t.answers)}
	for i, x := range t.inputs {
		if x.Len() > n {
			p.inputs[i] = x.Slice(0, 0, n)
		}
	}
	for i, whole := range t.answers {
		p.got = append(p.got, strided.New(t.sample.Out[i], n))
		p.answers[i].want = &Array{Shape: []int{n}, Values: whole.want.Values[:n]}
		p.answers[i].accepted = make(map[dispatch.ISA]*strided.Tensor)
		for isa, result := range whole.accepted {
			p.answers[i].accepted[isa] = result.Slice(0, 0, n)
		}
	}
	return p
}
