package kerneltest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stridewise/stridewise/strided"
	"github.com/stridewise/stridewise/strided/stridedtest"
)

func (s *suite) checkRefusals() error {
	if s.op.Refusals == nil {
		return nil
	}
	for _, refusal := range s.op.Refusals(s.gen) {
		if err := s.checkRefusal(refusal); err != nil {
			return err
		}
	}
	return nil
}

func (s *suite) checkRefusal(refusal Refusal) error {
	t := s.newTrial(refusal.Sample)
	defer t.release()
	for _, dtype := range t.sample.Out {
		t.got = append(t.got, strided.New(dtype, refusal.OutShape...))
	}
	setups := []setup{t.all(stridedtest.Contiguous), t.all(stridedtest.Sliced)}
	// An Auto output must not be resized either, unless the output's shape may be all that is wrong.
	if s.op.Call != nil && refusal.Is != nil && !errors.Is(refusal.Is, strided.ErrShape) {
		setups = append(setups, setup{layouts: t.all(stridedtest.Contiguous).layouts, output: auto})
	}
	for _, setup := range setups {
		c, err := t.arrange(setup)
		if err != nil {
			return err
		}
		if err := t.expectRefusal(c, "the call", refusal.Is); err != nil {
			return err
		}
	}
	return nil
}

// A spoiler makes a good operand one that every op of the engine must refuse.
type spoiler struct {
	name  string
	is    error
	spoil func(*strided.Tensor) *strided.Tensor
}

var (
	failedView = spoiler{"a view that failed", strided.ErrDim, func(x *strided.Tensor) *strided.Tensor { return x.Flip(strided.MaxRank) }}
	zeroValue  = spoiler{"a zero-value tensor", strided.ErrInvalid, func(*strided.Tensor) *strided.Tensor { return new(strided.Tensor) }}
	nilTensor  = spoiler{"nil", strided.ErrInvalid, func(*strided.Tensor) *strided.Tensor { return nil }}
	unwritten  = spoiler{"an unwritten Auto", strided.ErrInvalid, func(x *strided.Tensor) *strided.Tensor { return strided.Auto(x.DType()) }}
	readOnly   = spoiler{"a read-only tensor", strided.ErrReadOnly, (*strided.Tensor).ReadOnly}
	oneCell    = spoiler{"a tensor that repeats its cells", strided.ErrOverlap, func(x *strided.Tensor) *strided.Tensor {
		return x.AsStrided(x.Shape(), make([]int, x.Rank()), 0)
	}}
	tooShort = spoiler{"a tensor of another shape", strided.ErrShape, func(x *strided.Tensor) *strided.Tensor {
		return x.Slice(slices.Index(x.Shape(), slices.Max(x.Shape())), 0, -1)
	}}
)

// checkSharedRefusals spoils one operand of a good call at a time.
func (t *trial) checkSharedRefusals() error {
	if t.op.Call == nil {
		return nil
	}
	for operand := range t.operands() {
		for _, spoiler := range t.spoilers(operand) {
			c, err := t.arrange(t.all(stridedtest.Contiguous))
			if err != nil {
				return err
			}
			operands := slices.Concat(c.Out, c.In)
			operands[operand] = spoiler.spoil(operands[operand])
			c.Out, c.In = operands[:len(c.Out)], operands[len(c.Out):]
			if err := t.expectRefusal(c, spoiler.name+" as "+t.name(operand), spoiler.is); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *trial) spoilers(operand int) []spoiler {
	spoilers := []spoiler{failedView, zeroValue}
	switch input := operand - len(t.got); {
	case input == 0:
		return append(spoilers, unwritten, nilTensor)
	case input > 0 && t.inputs[input] == nil:
		return []spoiler{zeroValue}
	case input > 0:
		return append(spoilers, unwritten) // it may be optional, so nil proves nothing
	}
	spoilers = append(spoilers, readOnly)
	if operand == 0 {
		spoilers = append(spoilers, nilTensor)
	}
	if t.got[operand].Len() > 1 {
		if spoilers = append(spoilers, oneCell); t.sample.OutShape == nil {
			spoilers = append(spoilers, tooShort)
		}
	}
	return spoilers
}

// expectRefusal makes a call that must fail with an error that matches is, and change nothing.
func (t *trial) expectRefusal(c *call, what string, is error) error {
	for _, b := range t.backEnds {
		err, crash := b.call(t.op, c.Args)
		problem := cmp.Or(crash, t.checkError(err, is))
		switch {
		case problem != nil:
		case c.output == auto && slices.ContainsFunc(c.Out, func(out *strided.Tensor) bool { return out.CheckInput() == nil }):
			problem = errors.New("an output was resized")
		default:
			problem = t.checkUnchanged(c, 0)
		}
		if problem != nil {
			return t.fault(c, b, fmt.Errorf("%s must be refused, but %w", what, problem))
		}
	}
	return nil
}

// checkError checks the error of a call that must fail.
func (s *suite) checkError(err, is error) error {
	switch {
	case err == nil:
		return errors.New("it was accepted")
	case is != nil && !errors.Is(err, is):
		return fmt.Errorf("the error %q does not match %q", err.Error(), is.Error())
	case s.op.Call != nil && !strings.Contains(err.Error(), s.op.Name):
		return fmt.Errorf("the error %q does not name the op", err.Error())
	}
	return nil
}
