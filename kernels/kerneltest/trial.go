package kerneltest

import (
	"errors"
	"fmt"
	"math/cmplx"
	"slices"

	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/strided"
	"github.com/stridewise/stridewise/strided/stridedtest"
)

// A trial is a sample with its right answers. It places each operand in each layout just
// once, and holds only the first of several identical results against the reference, which is
// what lets it try hundreds of setups in a few milliseconds.
type trial struct {
	*suite
	sample  Sample
	seed    uint64
	inputs  []*strided.Tensor // contiguous, or nil where left out
	got     []*strided.Tensor // where each output is collected
	answers []answer
	placed  [][stridedtest.Inline + 1]*stridedtest.Placed // by operand and layout
}

// An answer is what one output should be.
type answer struct {
	want      *Array
	tolerance stridedtest.Tolerance
	exact     bool                             // every back end must give the same bits
	accepted  map[dispatch.ISA]*strided.Tensor // the last result that passed
}

// newTrial returns a trial without outputs or answers.
func (s *suite) newTrial(sample Sample) *trial {
	if sample.Out == nil {
		sample.Out = []strided.DType{s.op.result(s.gen.DType)}
	}
	s.trials++
	t := &trial{suite: s, sample: sample, seed: s.Seed<<32 + uint64(s.gen.DType)<<24 + s.trials}
	t.inputs = make([]*strided.Tensor, len(sample.In))
	for i, x := range sample.In {
		if x != nil {
			t.inputs[i] = x.Tensor()
		}
	}
	return t
}

// withTrial works out a sample's right answers, and runs check on it.
func (s *suite) withTrial(sample Sample, check func(*trial) error) error {
	t := s.newTrial(sample)
	defer t.release()
	crash := survive(func() {
		wants := s.op.Reference(t.sample)
		for i, dtype := range t.sample.Out {
			a := answer{want: wants[i], accepted: map[dispatch.ISA]*strided.Tensor{}}
			a.tolerance, a.exact = s.op.Bound.tolerance(t.sample, a.want, dtype)
			a.exact = a.exact && (s.op.elementwise || !s.op.Bound.AnyZero)
			t.answers, t.got = append(t.answers, a), append(t.got, strided.New(dtype, a.want.Shape...))
		}
	})
	if crash != nil {
		return t.fault(nil, nil, fmt.Errorf("the reference %w", crash))
	}
	return check(t)
}

func (t *trial) operands() int { return len(t.got) + len(t.inputs) }

func (t *trial) release() {
	for _, layouts := range t.placed {
		for _, p := range layouts {
			if p != nil {
				p.Release()
			}
		}
	}
}

// checkFinite fails a sample that would mostly compare infinities and NaNs.
func (t *trial) checkFinite() error {
	const fewest = 20 // in a smaller sample one unlucky value would be over 5%
	for i, a := range t.answers {
		dtype, n, finite := t.sample.Out[i], len(a.want.Values), 0
		if t.sample.Special || dtype.Kind() < strided.KindFloat || n < fewest {
			continue
		}
		for _, v := range a.want.Values {
			if z := v.To(dtype).Complex(); !cmplx.IsInf(z) && !cmplx.IsNaN(z) {
				finite++
			}
		}
		if 100*finite < 95*n {
			return t.fault(nil, nil, fmt.Errorf("only %d of %d right answers are finite in %v: narrow the Domain, or mark the sample Special", finite, n, dtype))
		}
	}
	return nil
}

// place returns an operand in a layout, or contiguous if that layout cannot or may not be
// used. It returns nil for an input that is left out.
func (t *trial) place(operand int, layout stridedtest.Layout) (*stridedtest.Placed, error) {
	if t.placed == nil {
		t.placed = slices.Grow(t.placed, t.operands())[:t.operands()]
	}
	if p := t.placed[operand][layout]; p != nil {
		return p, nil
	}
	// In every other trial the operands share a seed, and so a permutation, as they often do in use.
	seed := t.seed + t.seed%2*uint64(operand)<<16
	var p *stridedtest.Placed
	err := stridedtest.ErrNotApplicable
	switch input := operand - len(t.got); {
	case !t.allows(layout):
	case input < 0:
		p, err = stridedtest.PlaceOutput(t.got[operand].DType(), t.got[operand].Shape(), layout, seed)
	case t.inputs[input] == nil:
		return nil, nil
	default:
		p, err = stridedtest.Place(t.inputs[input], layout, seed)
	}
	if errors.Is(err, stridedtest.ErrNotApplicable) {
		p, err = t.place(operand, stridedtest.Contiguous)
	}
	t.placed[operand][layout] = p
	return p, err
}

// A call is a setup made real.
type call struct {
	Args
	setup
}

// arrange places the operands. It changes s.layouts to the layouts that they really got.
func (t *trial) arrange(s setup) (*call, error) {
	c := &call{Args{Attrs: t.sample.Attrs, placed: make([]*stridedtest.Placed, t.operands())}, s}
	tensors := make([]*strided.Tensor, t.operands())
	for i := t.operands() - 1; i >= 0; i-- {
		var p *stridedtest.Placed
		var err error
		switch {
		case i < len(t.got) && s.output == auto:
			tensors[i] = strided.Auto(t.sample.Out[i])
		case i == 0 && s.output != separate:
			p = c.placed[s.over]
		default:
			p, err = t.place(i, s.layouts[i])
		}
		if err != nil {
			return nil, t.fault(nil, nil, err)
		}
		if s.layouts[i] = stridedtest.Contiguous; p != nil {
			c.placed[i], tensors[i], s.layouts[i] = p, p.Tensor, p.Layout
		}
	}
	if s.output == reversed {
		tensors[0] = reverse(tensors[0])
	}
	c.Out, c.In = tensors[:len(t.got):len(t.got)], tensors[len(t.got):]
	return c, nil
}

// reverse flips the longest dim.
func reverse(x *strided.Tensor) *strided.Tensor {
	return x.Flip(slices.Index(x.Shape(), slices.Max(x.Shape())))
}

// tryAll runs each setup on each back end. Setups that come to the same layouts run once.
func (t *trial) tryAll(setups []setup) error {
	tried := map[string]bool{}
	for _, s := range setups {
		c, err := t.arrange(s)
		if err != nil {
			return err
		}
		key := append(make([]byte, 0, 16), byte(s.output), byte(s.over))
		for _, layout := range s.layouts {
			key = append(key, byte(layout))
		}
		if tried[string(key)] {
			continue
		}
		tried[string(key)] = true
		for _, b := range t.backEnds {
			if err := t.try(c, b); err != nil {
				return t.fault(c, b, err)
			}
		}
	}
	return nil
}

// try makes one call, checks all that it wrote, and leaves the operands as they were.
func (t *trial) try(c *call, b *backEnd) error {
	if c.output == auto {
		for i, dtype := range t.sample.Out {
			c.Out[i] = strided.Auto(dtype)
		}
	}
	if err, crash := b.call(t.op, c.Args); crash != nil {
		return crash
	} else if err != nil {
		return fmt.Errorf("refused a good call: %w", err)
	}
	for i, got := range c.Out {
		if c.output != auto {
			if err := c.placed[i].Collect(t.got[i]); err != nil {
				return fmt.Errorf("%s: %w", t.name(i), err)
			}
			if got = t.got[i]; i == 0 && c.output == reversed {
				got = reverse(got)
			}
		}
		if err := t.judge(i, got, b); err != nil {
			return fmt.Errorf("%s: %w", t.name(i), err)
		}
	}
	return t.checkUnchanged(c, len(c.Out))
}

// checkUnchanged checks the memory of the operands from first on.
func (t *trial) checkUnchanged(c *call, first int) error {
	for i := first; i < len(c.placed); i++ {
		if p := c.placed[i]; p != nil {
			if err := p.CheckUnchanged(); err != nil {
				return fmt.Errorf("%s: %w", t.name(i), err)
			}
		}
	}
	return nil
}

// judge holds an output against its answer, and against earlier results that it must equal.
func (t *trial) judge(output int, got *strided.Tensor, b *backEnd) error {
	a := &t.answers[output]
	earlier, from := a.accepted[b.isa], "on another layout or length"
	if b.threads > 1 {
		from = "on one thread"
	} else if earlier == nil && a.exact {
		earlier, from = a.accepted[dispatch.Scalar], "on the scalar back end"
	}
	var difference error
	if earlier != nil {
		if difference = stridedtest.Identical(got, earlier); difference == nil {
			a.accepted[b.isa] = earlier
			return nil
		}
	}
	if err := stridedtest.Compare(got, a.want, a.tolerance); err != nil {
		return err
	}
	if difference != nil && (a.exact || t.op.elementwise || b.threads > 1) {
		return fmt.Errorf("within the bound, but not the same bits as %s: %w", from, difference)
	}
	a.accepted[b.isa], t.got[output] = got, strided.New(got.DType(), got.Shape()...)
	return nil
}

func (t *trial) name(operand int) string {
	if operand < len(t.got) {
		return fmt.Sprintf("output %d", operand)
	}
	return fmt.Sprintf("input %d", operand-len(t.got))
}

// fault describes what went wrong. c and b are nil if it was not in a call.
func (t *trial) fault(c *call, b *backEnd, err error) error {
	f := &Fault{Op: t.op.Name, Sample: t.sample.Name, DType: t.gen.DType, BackEnd: b.String(), Seed: t.Seed, Err: err}
	if c == nil {
		return f
	}
	for i, p := range c.placed {
		layout := "nil"
		switch {
		case i < len(c.Out) && c.output == auto:
			layout = "auto"
		case i == 0 && c.output == inPlace:
			layout = "in place on " + t.name(c.over)
		case i == 0 && c.output == reversed:
			layout = t.name(c.over) + " with its longest dim flipped"
		case p != nil:
			layout = p.String()
		}
		f.Operands = append(f.Operands, t.name(i)+": "+layout)
	}
	if c.Attrs != nil {
		f.Operands = append(f.Operands, fmt.Sprintf("attributes: %+v", c.Attrs))
	}
	return f
}
