package kernels

import (
	"fmt"

	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/kernels/internal/move"
	"github.com/stridewise/stridewise/strided"
)

// PadMode says what goes in the padding.
type PadMode uint8

// The modes, and what they make of [1 2 3] with two more elements at each end.
const (
	PadConstant  PadMode = iota // 0 0 1 2 3 0 0
	PadReflect                  // 3 2 1 2 3 2 1
	PadReplicate                // 1 1 1 2 3 3 3
)

// PadOptions are the attributes of [Engine.Pad].
type PadOptions struct {
	// Before and After hold the elements to add at the ends of each dim of the
	// input, or are nil for none. A negative number takes elements away.
	Before, After []int
	Mode          PadMode
}

// Pad sets out to x with padding around it. The dtypes must be equal. A
// reflection must be shorter than its dim.
//
// The value is for [PadConstant]. It has rank 0 and is converted as by
// [Engine.Copy], or is nil for zero.
func (k *Engine) Pad(out, x, value *strided.Tensor, options PadOptions) error {
	return named("Pad", k.pad(out, x, value, options))
}

func (k *Engine) pad(out, x, value *strided.Tensor, options PadOptions) error {
	if value == nil {
		value = strided.Scalar(false)
	}
	err := k.check(out, x, value)
	if err == nil {
		err = sameDType(out, x)
	}
	if err == nil {
		err = k.checkFill(out, value)
	}
	p := padding{mode: options.Mode}
	if err == nil {
		err = p.measure(x, options)
	}
	if err != nil {
		return err
	}
	x, value = snapshot(x, out), snapshot(value, out)
	if err := resize(out, p.shape[:x.Rank()], x); err != nil || out.Len() == 0 {
		return err
	}
	if err = k.allApart(out, &x, &value); err != nil {
		return err
	}
	var room [strided.MaxRank]move.Border
	copy(p.strides[:], x.Strides())
	copy(p.source[:], x.Shape())
	p.fill(k.exec, out, x, value, p.borders(room[:0], out, x), 0, 0)
	return nil
}

// padding is one call of Pad.
type padding struct {
	mode   PadMode
	before dims
	// The shape of the box of the output that is being filled, and the view of the input that belongs there.
	shape, source, strides dims
	split                  bool // whether the box is less than the output
}

func (p *padding) measure(x *strided.Tensor, options PadOptions) error {
	var after dims
	if p.mode > PadReplicate {
		return fmt.Errorf("%w: there is no mode %d", strided.ErrInvalid, p.mode)
	}
	if err := perDim(p.before[:x.Rank()], options.Before, "Before", 0, -strided.MaxBytes); err != nil {
		return err
	}
	if err := perDim(after[:x.Rank()], options.After, "After", 0, -strided.MaxBytes); err != nil {
		return err
	}
	for d := range x.Rank() {
		n, widest := x.Dim(d), max(p.before[d], after[d])
		size := int64(n) + int64(p.before[d]) + int64(after[d])
		switch {
		case widest > strided.MaxBytes || size > strided.MaxBytes:
			return fmt.Errorf("%w: padding of %d and %d around dim %d", strided.ErrTooLarge, p.before[d], after[d], d)
		case size < 0, widest > 0 && (p.mode == PadReflect && widest >= n || p.mode == PadReplicate && n == 0):
			return fmt.Errorf("%w: dim %d of the input has size %d, which is too short for padding of %d and %d",
				strided.ErrShape, d, n, p.before[d], after[d])
		}
		p.shape[d] = int(size)
	}
	return nil
}

// borders appends the dims that have padding, from the outermost in memory.
func (p *padding) borders(borders []move.Border, out, x *strided.Tensor) []move.Border {
	for _, d := range out.DimOrder() {
		n, size, start := x.Dim(d), out.Dim(d), 0
		if p.before[d] == 0 && size == n {
			continue
		}
		borders = append(borders, move.Border{Dim: d})
		for i, end := range [...]int64{int64(p.before[d]), int64(p.before[d]) + int64(n), int64(size)} {
			zone := &borders[len(borders)-1].Zones[i]
			zone.Count, zone.Constant = int(min(max(end, 0), int64(size)))-start, i != 1 && p.mode == PadConstant
			zone.First, zone.Step = p.origin(i, start-p.before[d], n)
			start += zone.Count
		}
	}
	return borders
}

// fill splits the box at the given offsets into zones along the first border, until what is left can be done in one pass.
func (p *padding) fill(e *dispatch.Executor, out, x, constant *strided.Tensor, borders []move.Border, to, from int) {
	rank, box, view := out.Rank(), out, x
	if p.split {
		box, view = out.AsStrided(p.shape[:rank], out.Strides(), to), x.AsStrided(p.source[:rank], p.strides[:rank], from)
	}
	if len(borders) == 0 {
		e.Copy("Pad", box, view)
		return
	}
	if len(borders) <= 2 && move.Pad(e, box, view, constant, borders) {
		return
	}
	d := borders[0].Dim
	for _, zone := range borders[0].Zones {
		p.split, p.shape[d], p.source[d], p.strides[d] = true, zone.Count, zone.Count, zone.Step*x.Stride(d)
		switch {
		case zone.Count == 0:
		case zone.Constant:
			e.Copy("Pad", out.AsStrided(p.shape[:rank], out.Strides(), to), constant)
		default:
			p.fill(e, out, x, constant, borders[1:], to, from+zone.First*x.Stride(d))
		}
		to += zone.Count * out.Stride(d)
	}
	p.shape[d], p.source[d], p.strides[d] = out.Dim(d), x.Dim(d), x.Stride(d)
}

// origin returns the element of a dim of size n that belongs at a position in a zone, and the step to the next.
func (p *padding) origin(zone, at, n int) (from, step int) {
	switch {
	case zone == 1:
		return at, 1
	case p.mode == PadReplicate:
		return min(max(at, 0), n-1), 0
	case zone == 0:
		return -at, -1
	}
	return n - 2 - (at - n), -1
}
