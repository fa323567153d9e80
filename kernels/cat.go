package kernels

import (
	"fmt"

	"github.com/stridewise/stridewise/kernels/internal/move"
	"github.com/stridewise/stridewise/strided"
)

// Cat sets out to the inputs, one after another along dim. There must be at least
// one, and they must agree in dtype and in every other dim. An input that
// already lies in its place in out is not copied.
func (k *Engine) Cat(out *strided.Tensor, in []*strided.Tensor, dim int) error {
	return named("Cat", k.cat(out, in, dim))
}

func (k *Engine) cat(out *strided.Tensor, in []*strided.Tensor, dim int) error {
	err := k.check(out, in...)
	if err == nil && len(in) == 0 {
		err = fmt.Errorf("%w: there are no inputs", strided.ErrInvalid)
	}
	if err == nil {
		dim, err = strided.NormalizeDim(dim, in[0].Rank())
	}
	if err != nil {
		return err
	}
	shape, largest := in[0].Shape(), in[0]
	shape[dim] = 0
	for i, x := range in {
		switch {
		case x.DType() != out.DType():
			return fmt.Errorf("%w: the output is %v, but input %d is %v", strided.ErrDType, out.DType(), i+1, x.DType())
		case !fitsWithin(x, in[0], dim) || !fitsWithin(in[0], x, dim):
			return fmt.Errorf("%w: input 1 is %v and input %d is %v, which may differ only in dim %d",
				strided.ErrShape, shapeOf(in[0]), i+1, shapeOf(x), dim)
		case x.Dim(dim) > strided.MaxBytes-shape[dim]:
			return fmt.Errorf("%w: the sizes of dim %d add up to more than %d", strided.ErrTooLarge, dim, strided.MaxBytes)
		case x.Len() > largest.Len():
			largest = x
		}
		shape[dim] += x.Dim(dim)
	}
	before := *out
	if err := resize(out, shape, largest); err != nil || out.Len() == 0 {
		return err
	}
	return k.join(out, &before, in, dim)
}

// join is Cat after the output is resized. Among the inputs, before stands in for out.
func (k *Engine) join(out, before *strided.Tensor, in []*strided.Tensor, dim int) (err error) {
	var aside []*strided.Tensor // copies of the inputs that could change before they are read
	input := func(i int) *strided.Tensor {
		switch {
		case aside != nil && aside[i] != nil:
			return aside[i]
		case in[i] == out:
			return before
		}
		return in[i]
	}
	start := 0
	for i := range in {
		x := input(i)
		start += x.Dim(dim)
		if strided.Overlap(x, out) == strided.Disjoint || move.IsInPlace(out, x, dim, start-x.Dim(dim)) {
			continue
		}
		if aside == nil {
			aside = make([]*strided.Tensor, len(in))
		}
		if aside[i], err = k.clone(x); err != nil {
			return err
		}
	}
	cat := move.NewCat(k.exec, out, dim)
	for i := range in {
		cat.Append(out, input(i))
	}
	cat.Flush()
	return nil
}
