package kernels

import (
	"fmt"
	"unsafe"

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
	p := padding{k: k, mode: options.Mode}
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
	if x, err = k.apart(x, out); err != nil {
		return err
	}
	w := k.exec.Acquire()
	defer w.Release()
	size := out.DType().Size()
	filler := strided.FromBytes(out.DType(), unsafe.Slice((*byte)(w.Scratch(size)), size), nil, nil, 0)
	if p.mode == PadConstant {
		k.exec.Copy("Pad", filler, value)
	}
	p.start(out, x)
	p.fill(out, x, filler, 0)
	return nil
}

// padding is one call of Pad. Each padded dim has three zones: before, within and after the input.
type padding struct {
	k      *Engine
	mode   PadMode
	before dims
	padded dims // the dims that have padding, from the outermost in memory
	count  int  // of those

	// The box of the output that is being filled, and the view of the input that belongs there.
	shape, strides dims
	to, from       int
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

func (p *padding) start(out, x *strided.Tensor) {
	copy(p.strides[:], x.Strides())
	for _, d := range out.DimOrder() {
		if p.before[d] != 0 || p.shape[d] != x.Dim(d) {
			p.padded[p.count] = d
			p.count++
		}
	}
}

// fill splits the box into zones along each padded dim from the given one on.
// Along the last, whose borders may share cache lines with the middle, they are joined in one pass.
func (p *padding) fill(out, x, filler *strided.Tensor, depth int) {
	if p.count == 0 {
		p.k.exec.Copy("Pad", out, x)
		return
	}
	d, to, from := p.padded[depth], p.to, p.from
	place := out.AsStrided(p.shape[:out.Rank()], out.Strides(), to)
	var join *move.Join
	if depth == p.count-1 {
		join = move.NewJoin(p.k.exec, "Pad", place, d)
		defer join.Finish()
	}
	n, size := x.Dim(d), out.Dim(d)
	start := 0
	for zone, end := range [...]int64{int64(p.before[d]), int64(p.before[d]) + int64(n), int64(size)} {
		count := int(min(max(end, 0), int64(size))) - start
		if count == 0 {
			continue
		}
		first, step := p.source(zone, start-p.before[d], n)
		p.shape[d], p.strides[d] = count, step*x.Stride(d)
		p.to, p.from = to+start*out.Stride(d), from+first*x.Stride(d)
		start += count

		constant, shape := zone != 1 && p.mode == PadConstant, p.shape[:out.Rank()]
		switch {
		case join != nil && constant:
			join.Append(place, filler.Expand(shape...))
		case join != nil:
			join.Append(place, x.AsStrided(shape, p.strides[:x.Rank()], p.from))
		case constant:
			p.k.exec.Copy("Pad", out.AsStrided(shape, out.Strides(), p.to), filler)
		default:
			p.fill(out, x, filler, depth+1)
		}
	}
	p.shape[d] = size
}

// source returns the element of a dim of size n that belongs at a position in a zone, and the step to the next.
func (p *padding) source(zone, at, n int) (from, step int) {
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
