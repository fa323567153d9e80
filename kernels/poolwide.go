package kernels

import (
	"math"
	"unsafe"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/kernels/internal/window"
	"github.com/stridewise/stridewise/strided"
)

// poolByReducing is for a global pool, and for windows too large for a tile. It
// reduces a view of all the whole windows at once, and each that is cut short on its own.
func (k *Engine) poolByReducing(op *window.Op, compute strided.DType, axes []window.Axis, out, x *strided.Tensor) error {
	var at, count [window.MaxAxes]int
	for {
		for d := range axes {
			count[d] = axes[d].Alike(at[d])
		}
		if err := k.reduceWindows(op, compute, axes, at, count, out, x); err != nil {
			return err
		}
		d := 0
		for ; d < len(axes) && at[d]+count[d] == axes[d].Out; d++ {
			at[d] = 0
		}
		if d == len(axes) {
			return nil
		}
		at[d] += count[d]
	}
}

// reduceWindows does a box of outputs whose windows are alike.
func (k *Engine) reduceWindows(op *window.Op, compute strided.DType, axes []window.Axis, at, count [window.MaxAxes]int, out, x *strided.Tensor) error {
	var shape, strides, reduced dims
	copy(shape[:], x.Shape())
	copy(strides[:], x.Strides())
	rank, to, from, share := x.Rank(), 0, 0, 1.0
	for d := range axes {
		a, step := &axes[d], x.Stride(2+d)
		var w asm.Window
		a.PoolWindow(&w, at[d])
		shape[2+d], strides[2+d] = count[d], int(min(a.Stride, int64(a.In-1)))*step
		shape[rank+d], strides[rank+d], reduced[d] = w.Count, min(a.Spacing(), a.In-1)*step, rank+d
		to, from = to+at[d]*out.Stride(2+d), from+w.First*step
		share *= float64(w.Count) / math.Round(1/w.Float64[0])
	}
	box, isMax := out.AsStrided(shape[:rank], out.Strides(), to), op.Combiner == asm.MaxOfTaps
	switch {
	case share == 0 && isMax:
		return k.copy(op.Name, box, strided.Scalar(math.Inf(-1)))
	case share == 0:
		return k.copy(op.Name, box, strided.Scalar(0.0))
	}
	windows := x.AsStrided(shape[:rank+len(axes)], strides[:rank+len(axes)], from)
	switch {
	case isMax:
		return k.AMax(box, windows, reduced[:len(axes)], false)
	case share == 1:
		return k.Mean(box, windows, reduced[:len(axes)], false)
	}
	return k.scaledMean(compute, box, windows, reduced[:len(axes)], share)
}

// scaledMean sets out to a share of the means over the last dims of x. It goes
// piece by piece through scratch, so that a narrow result is rounded once.
func (k *Engine) scaledMean(compute strided.DType, out, x *strided.Tensor, reduced []int, share float64) error {
	const elements = 4096
	w := k.exec.Acquire()
	defer w.Release()
	scratch := unsafe.Slice((*byte)(w.Scratch(elements*compute.Size())), elements*compute.Size())
	for at := 0; at < out.Len(); {
		var shape, strides dims
		offset, stop := 0, min(at+elements, out.Len())
		for d, rest := out.Rank()-1, at; d >= 0; d-- {
			offset, rest = offset+rest%out.Dim(d)*x.Stride(d), rest/out.Dim(d)
		}
		copy(shape[:], x.Shape())
		to := largestBox(out, at, stop, &shape, &strides)
		box, means := out.AsStrided(shape[:out.Rank()], out.Strides(), to), strided.FromBytes(compute, scratch, shape[:out.Rank()], nil, 0)
		if err := k.Mean(means, x.AsStrided(shape[:x.Rank()], x.Strides(), offset), reduced, false); err != nil {
			return err
		}
		k.exec.Apply("AvgPool", &mul.Op, compute, box, means, strided.Scalar(share))
		at += box.Len()
	}
	return nil
}
