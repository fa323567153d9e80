package kernels

import (
	"fmt"
	"slices"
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
	p.fill(out, x, filler, slices.DeleteFunc(out.DimOrder(), func(d int) bool { return p.before[d] == 0 && p.shape[d] == x.Dim(d) }))
	return nil
}

func (k *Engine) checkFill(out, value *strided.Tensor) error {
	if value.Rank() != 0 {
		return fmt.Errorf("%w: the value is %v, not of rank 0", strided.ErrShape, shapeOf(value))
	}
	return k.checkCopy(out, value)
}

// padding is one call of Pad, with the shape of its result.
type padding struct {
	k             *Engine
	mode          PadMode
	before, shape dims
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

// perDim fills room with an attribute that has a number for each dim, or is nil for the usual one.
func perDim(room, given []int, name string, usual, least int) error {
	if len(given) == 0 {
		for d := range room {
			room[d] = usual
		}
		return nil
	}
	if len(given) != len(room) || slices.Min(given) < least {
		return fmt.Errorf("%w: %s is %v, but needs %d numbers of at least %d", strided.ErrInvalid, name, slices.Clone(given), len(room), least)
	}
	copy(room, given)
	return nil
}

// fill writes out from x, which differs from it in the padded dims. Those are
// listed from the outermost in memory. Along the last, whose borders may share
// cache lines with the middle, the three zones are joined in one pass.
func (p *padding) fill(out, x, filler *strided.Tensor, padded []int) {
	if len(padded) == 0 {
		p.k.exec.Copy("Pad", out, x)
		return
	}
	d := padded[0]
	var join *move.Join
	if len(padded) == 1 {
		join = move.NewJoin(p.k.exec, "Pad", out, d)
		defer join.Finish()
	}
	// Positions count from the start of x, so the zones end at 0, at n and at the end of out.
	n, first := x.Dim(d), -p.before[d]
	start, left := 0, out.Dim(d)
	for zone := 0; left > 0; zone++ {
		at, count := first+start, left
		if end := zone * n; zone < 2 && int64(at)+int64(count) > int64(end) {
			count = end - min(at, end)
		}
		if count == 0 {
			continue
		}
		place := out.Slice(d, start, start+count)
		start, left = start+count, left-count

		source, rest := filler.Expand(place.Shape()...), padded[:0]
		if zone == 1 || p.mode != PadConstant {
			shape, strides := x.Shape(), x.Strides()
			from, step := p.source(zone, at, n)
			shape[d], strides[d] = count, step*x.Stride(d)
			source, rest = x.AsStrided(shape, strides, from*x.Stride(d)), padded[1:]
		}
		if join != nil {
			join.Append(out, source)
		} else {
			p.fill(place, source, filler, rest)
		}
	}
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
