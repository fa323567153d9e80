package kernels

import (
	"errors"
	"unsafe"

	"github.com/stridewise/stridewise/strided"
)

// Reshape sets out to the elements of x, in the same row-major order but with the
// given shape, in which one size may be -1. It works on any layouts, where
// [strided.Tensor.Reshape] needs strides that allow a view. The dtypes must be equal.
func (k *Engine) Reshape(out, x *strided.Tensor, shape ...int) error {
	return named("Reshape", k.reshape(out, x, shape))
}

func (k *Engine) reshape(out, x *strided.Tensor, shape []int) error {
	err := k.check(out, x)
	if err == nil {
		err = sameDType(out, x)
	}
	if err != nil {
		return err
	}
	// Any shape of the right count is a view of one repeated element.
	shaped := strided.Scalar(false).Expand(x.Len()).Reshape(shape...)
	if err := shaped.Err(); err != nil {
		return errors.Unwrap(err) // which drops the view's own "Reshape: "
	}
	x = snapshot(x, out)
	if err := resize(out, shaped.Shape(), nil); err != nil || out.Len() == 0 {
		return err
	}
	switch {
	case x.CanReshape(out.Shape()...):
		return k.copy("Reshape", out, x.Reshape(out.Shape()...))
	case out.CanReshape(x.Shape()...):
		return k.copy("Reshape", out.Reshape(x.Shape()...), x)
	}
	if x, err = k.apart(x, out); err == nil {
		k.reshapeInPieces(out, x)
	}
	return err
}

// reshapeInPieces goes through scratch, for two layouts that share no dims.
func (k *Engine) reshapeInPieces(out, x *strided.Tensor) {
	const bytes = 256 << 10
	w := k.exec.Acquire()
	defer w.Release()
	scratch, size := unsafe.Slice((*byte)(w.Scratch(bytes)), bytes), x.DType().Size()
	for start := 0; start < x.Len(); start += bytes / size {
		stop := min(start+bytes/size, x.Len())
		for _, t := range [...]*strided.Tensor{x, out} {
			for at := start; at < stop; {
				var shape, strides dims
				offset := largestBox(t, at, stop, &shape, &strides)
				box := t.AsStrided(shape[:t.Rank()], strides[:t.Rank()], offset)
				packed := strided.FromBytes(t.DType(), scratch, shape[:t.Rank()], nil, at-start)
				if t == x {
					k.exec.Copy("Reshape", packed, box)
				} else {
					k.exec.Copy("Reshape", box, packed)
				}
				at += box.Len()
			}
		}
	}
}

// largestBox finds the largest view of t that holds its elements in row-major order from at, and none from stop on.
func largestBox(t *strided.Tensor, at, stop int, shape, strides *dims) (offset int) {
	inside, open := 1, true
	for d := t.Rank() - 1; d >= 0; d-- {
		index := at / inside % t.Dim(d)
		offset += index * t.Stride(d)
		shape[d], strides[d] = 1, t.Stride(d)
		if open {
			shape[d] = min(t.Dim(d)-index, (stop-at)/inside)
			open = shape[d] == t.Dim(d)
		}
		inside *= t.Dim(d)
	}
	return offset
}
