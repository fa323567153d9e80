package kernels

import (
	"fmt"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/kernels/internal/window"
	"github.com/stridewise/stridewise/strided"
)

// ResizeMode says how [Engine.Resize] samples its input.
type ResizeMode uint8

// The modes.
const (
	// ResizeNearest gives output i the input floor(i * in / out).
	ResizeNearest ResizeMode = iota
	// ResizeLinear interpolates between the two nearest inputs along each dim, without antialiasing.
	ResizeLinear
)

// ResizeOptions holds the attributes of [Engine.Resize].
type ResizeOptions struct {
	// Size is the output's, in each spatial dim.
	Size []int
	Mode ResizeMode
	// AlignCorners, for ResizeLinear, lines up the centers of the first and of the last elements, rather than their outer edges.
	AlignCorners bool
}

// Resize resamples x, which is [batch, channels] and then one to three spatial dims.
//
// The input holds floats or integers, as an 8-bit image does, and the output floats.
// With [ResizeNearest], both may also be of any one dtype that is not complex.
func (k *Engine) Resize(out, x *strided.Tensor, options ResizeOptions) error {
	return named("Resize", k.resample(out, x, &options))
}

var (
	resizeNearest = window.Op{Name: "Resize", Combiner: asm.PickTap}
	resizeLinear  = window.Op{Name: "Resize", Combiner: asm.WeighTaps, Loops: &asm.SlideWeigh}
)

func (k *Engine) resample(out, x *strided.Tensor, options *ResizeOptions) error {
	if err := k.checkSpatial(out, x); err != nil {
		return err
	}
	var room [window.MaxAxes]window.Axis
	axes, op := room[:x.Rank()-2], &resizeNearest
	if options.Mode == ResizeLinear {
		op = &resizeLinear
	}
	compute, err := options.computeType(out.DType(), x.DType())
	if err == nil {
		err = options.describe(axes, x)
	}
	if err == nil {
		x, err = k.prepareSlide(out, snapshot(x, out), axes)
	}
	if err == nil && out.Len() > 0 {
		window.Run(k.exec, op, compute, axes, out, x)
	}
	return err
}

// computeType returns a float that holds the input's values, or their own dtype if they are only moved.
func (o *ResizeOptions) computeType(out, x strided.DType) (strided.DType, error) {
	moves := o.Mode == ResizeNearest && out == x
	switch {
	case x.Kind() == strided.KindComplex || !moves && out.Kind() != strided.KindFloat:
		return 0, fmt.Errorf("%w: the input is %v and the output is %v, where a real input and a float output are needed", strided.ErrDType, x, out)
	case moves:
		return x, nil
	case x.Size() == 8 || out.Size() == 8 || x.Kind() == strided.KindInt && x.Size() == 4:
		return strided.Float64, nil
	}
	return strided.Float32, nil
}

// describe sets an axis for each spatial dim of x.
func (o *ResizeOptions) describe(axes []window.Axis, x *strided.Tensor) error {
	sampling := window.Nearest
	switch {
	case len(o.Size) == 0:
		return fmt.Errorf("%w: there is no Size", strided.ErrInvalid)
	case o.Mode > ResizeLinear:
		return fmt.Errorf("%w: there is no mode %d", strided.ErrInvalid, o.Mode)
	case o.Mode == ResizeNearest && o.AlignCorners:
		return fmt.Errorf("%w: AlignCorners is for ResizeLinear alone", strided.ErrInvalid)
	case o.AlignCorners:
		sampling = window.Corners
	case o.Mode == ResizeLinear:
		sampling = window.Centers
	}
	var size [window.MaxAxes]int
	err := perDim(size[:len(axes)], o.Size, "Size", 0, 0)
	for d := range axes {
		axes[d] = window.Axis{Sampling: sampling, In: x.Dim(2 + d), Out: size[d]}
	}
	return err
}
