package kernels

import (
	"cmp"
	"fmt"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/kernels/internal/window"
	"github.com/stridewise/stridewise/strided"
)

// PoolOptions holds the attributes of [Engine.MaxPool] and [Engine.AvgPool].
// Each slice has a number for each spatial dim, and all but Kernel may be nil.
type PoolOptions struct {
	Kernel []int
	// Stride is Kernel by default, and Dilation is 1.
	Stride, Dilation []int
	// Padding is the width at both ends of each dim, which may be any. If PaddingAfter
	// is given, it takes the place of Padding at the far ends.
	Padding, PaddingAfter []int
	// CeilMode adds a last window that hangs over the end, if it starts before the far padding.
	CeilMode bool
	// CountPadding makes an average count the padding as zeros, rather than leave it out.
	CountPadding bool
}

// MaxPool sets out to the largest element in each window of x, which is [batch,
// channels] and then one to three spatial dims, and holds floats. It keeps NaN,
// and puts -0 below +0. A window that lies wholly in the padding gives -Inf.
func (k *Engine) MaxPool(out, x *strided.Tensor, options PoolOptions) error {
	return named("MaxPool", k.pool(&maxPool, out, x, &options))
}

// AvgPool is like [Engine.MaxPool], but gives each window's mean. One that lies wholly in the padding gives 0.
func (k *Engine) AvgPool(out, x *strided.Tensor, options PoolOptions) error {
	return named("AvgPool", k.pool(&avgPool, out, x, &options))
}

var (
	maxPool = window.Op{Name: "MaxPool", Combiner: asm.MaxOfTaps, Loops: &asm.SlideMax, Hasty: &asm.SlideHastyMax}
	avgPool = window.Op{Name: "AvgPool", Combiner: asm.WeighTaps, Loops: &asm.SlideWeigh}
)

func (k *Engine) pool(op *window.Op, out, x *strided.Tensor, options *PoolOptions) error {
	if err := k.checkSpatial(out, x); err != nil {
		return err
	}
	var room [window.MaxAxes]window.Axis
	axes := room[:x.Rank()-2]
	compute, err := floatComputeType(out, x)
	if err == nil {
		err = options.describe(axes, x)
	}
	if err == nil {
		x, err = k.prepareSlide(out, snapshot(x, out), axes)
	}
	if err != nil || out.Len() == 0 || window.Run(k.exec, op, compute, axes, out, x) {
		return err
	}
	return k.poolByReducing(op, compute, axes, out, x)
}

// checkSpatial is check for an op whose input has a batch, channels and spatial dims.
func (k *Engine) checkSpatial(out, x *strided.Tensor) error {
	err := k.check(out, x)
	if err == nil && (x.Rank() < 3 || x.Rank() > 2+window.MaxAxes) {
		err = fmt.Errorf("%w: the input is %v, but needs a batch, channels, and 1 to %d more dims", strided.ErrShape, shapeOf(x), window.MaxAxes)
	}
	return err
}

// prepareSlide resizes out to the axes, and returns x apart from it.
func (k *Engine) prepareSlide(out, x *strided.Tensor, axes []window.Axis) (*strided.Tensor, error) {
	shape := x.Shape()
	for d, a := range axes {
		if shape[2+d] = a.Out; a.In == 0 && a.Out > 0 {
			return nil, fmt.Errorf("%w: the input is %v, whose dim %d has nothing to read", strided.ErrShape, shapeOf(x), 2+d)
		}
	}
	if err := resize(out, shape, x); err != nil {
		return nil, err
	}
	return k.apart(x, out)
}

// describe sets an axis for each spatial dim of x.
func (o *PoolOptions) describe(axes []window.Axis, x *strided.Tensor) error {
	var kernel, stride, dilation, before, after [window.MaxAxes]int
	n := len(axes)
	if len(o.Kernel) == 0 {
		return fmt.Errorf("%w: there is no Kernel", strided.ErrInvalid)
	}
	err := cmp.Or(
		perDim(kernel[:n], o.Kernel, "Kernel", 1, 1),
		perDim(stride[:n], o.Stride, "Stride", 0, 1),
		perDim(dilation[:n], o.Dilation, "Dilation", 1, 1),
		readPadding(before[:n], after[:n], o.Padding, o.PaddingAfter),
	)
	for d := 0; d < n && err == nil; d++ {
		axes[d] = window.Axis{
			Sampling: window.Pool, In: x.Dim(2 + d), CountPadding: o.CountPadding,
			Kernel: int64(kernel[d]), Stride: int64(cmp.Or(stride[d], kernel[d])), Dilation: int64(dilation[d]),
			Before: int64(before[d]), After: int64(after[d]),
		}
		if err = axes[d].Measure(o.CeilMode); err != nil {
			err = fmt.Errorf("dim %d of the input: %w", 2+d, err)
		}
	}
	return err
}
