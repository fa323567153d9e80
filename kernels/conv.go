package kernels

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/stridewise/stridewise/kernels/internal/conv"
	"github.com/stridewise/stridewise/strided"
)

// ConvOptions holds the attributes of [Engine.Conv]. Each slice has a number for
// each spatial dim, or is nil for the default.
type ConvOptions struct {
	// Stride and Dilation are 1 by default.
	Stride, Dilation []int
	// Padding is the zeros at both ends of each dim, and none by default. If PaddingAfter
	// is given, it takes the place of Padding at the far ends.
	Padding, PaddingAfter []int
	// Groups cuts the channels and the filters into that many separate convolutions. 0 means 1.
	Groups     int
	Activation Activation
}

// ConvTransposeOptions holds the attributes of [Engine.ConvTranspose]. They
// are as in [ConvOptions], for the convolution that is transposed.
type ConvTransposeOptions struct {
	Stride, Dilation []int
	// Padding and PaddingAfter take elements off the ends of the result.
	Padding, PaddingAfter []int
	// OutputPadding adds elements at the far ends of the result.
	OutputPadding []int
	Groups        int
}

// Conv sets out to the activation of conv(x, w) + bias + residual, over one to three spatial dims.
//
// x is [batch, channels, ...] and w is [filters, channels/groups, ...], so the result
// is [batch, filters, ...]. The bias is [filters] and the residual broadcasts to the
// result; either may be nil. The residual may be out itself. The result must be a
// float, and w may be narrower than x.
//
// Conv is fastest on channels-last images, with weights from [Engine.PackConv].
// Kernels of size 3 may use Winograd's method, whose rounding error in a result grows
// with the inputs of results up to 3 pixels away. An infinity or a NaN still reaches
// only the results that depend on it.
func (k *Engine) Conv(out, x, w, bias, residual *strided.Tensor, options ConvOptions) error {
	p := conv.Problem{Op: "Conv"}
	return named("Conv", k.convolve(&p, out, x, w, bias, residual, &options, nil))
}

// ConvTranspose sets out to the transposed convolution of x with w, plus bias.
//
// x is [batch, channels, ...] and w is [channels, filters/groups, ...], so the result
// is [batch, filters, ...]. The bias is [filters], or nil. Dtypes are as for [Engine.Conv].
// Before padding, each spatial dim of the result has size
//
//	(size-1)*stride + (kernel-1)*dilation + 1
func (k *Engine) ConvTranspose(out, x, w, bias *strided.Tensor, options ConvTransposeOptions) error {
	p := conv.Problem{Op: "ConvTranspose", Transposed: true}
	shared := ConvOptions{
		Stride: options.Stride, Dilation: options.Dilation, Groups: options.Groups,
		Padding: options.Padding, PaddingAfter: options.PaddingAfter,
	}
	return named("ConvTranspose", k.convolve(&p, out, x, w, bias, nil, &shared, options.OutputPadding))
}

// PackConv returns a read-only view of the float weights w that also carries a copy of
// them in the forms that [Engine.Conv] reads, given the same Groups, Stride and Dilation.
// For kernels of size 3 those take about 5 times the memory of w.
// The elements of w must not change afterwards. Any number of goroutines may use the result.
//
// It is still an ordinary tensor. Views of it, other ops, and calls that the packed forms
// do not suit read w's own memory. If w is refused, the result carries the error.
func (k *Engine) PackConv(w *strided.Tensor, options ConvOptions) *strided.Tensor {
	p := conv.Problem{Compute: widened(w.DType())}
	err := k.Err()
	if err == nil {
		err = w.CheckInput()
	}
	if err == nil {
		err = readKernel(&p, w, &options)
	}
	switch {
	case err != nil:
	case w.DType().Kind() != strided.KindFloat:
		err = fmt.Errorf("%w: the weights are %v, not floats", strided.ErrDType, w.DType())
	case w.Len() == 0:
		return w.ReadOnly()
	default:
		if packed := conv.Pack(k.exec, &p, w); packed != nil {
			return w.WithPacked(packed)
		}
		err = fmt.Errorf("%w: the weights are %v, which would pack into over %d bytes", strided.ErrTooLarge, shapeOf(w), strided.MaxAlloc)
	}
	return strided.Failed(named("PackConv", err))
}

// maxFilter bounds the weights of one filter, since scratch holds the inputs of a whole filter.
const maxFilter = strided.MaxAlloc >> 12

func (k *Engine) convolve(p *conv.Problem, out, x, w, bias, residual *strided.Tensor, options *ConvOptions, outputPadding []int) error {
	if err := k.checkOptional(out, 2, x, w, bias, residual); err != nil {
		return err
	}
	var room dims
	shape, err := convShape(&room, p, x, w, options, outputPadding)
	if err == nil && w.Len()/max(shape[1], 1) > maxFilter {
		err = fmt.Errorf("%w: the weights are %v, which is over %d for each filter", strided.ErrTooLarge, shapeOf(w), maxFilter)
	}
	if err == nil {
		err = checkAddends(shape, 1, bias, residual)
	}
	if err == nil {
		p.Compute, err = floatProductType(out, x, w, bias, residual)
	}
	if err == nil {
		p.Activation, err = options.Activation.resolve()
	}
	if err != nil {
		return err
	}
	x, w, bias, residual = snapshot(x, out), snapshot(w, out), snapshot(bias, out), snapshot(residual, out)
	if err := resize(out, shape, x); err != nil || out.Len() == 0 {
		return err
	}
	if err = k.allApart(out, &x, &w, &bias); err == nil && residual != nil {
		residual, err = k.apartOrInPlace(residual, out)
	}
	if err == nil {
		conv.Run(k.exec, p, out, x, w, bias, residual)
	}
	return err
}

// readKernel checks and fills in the parts of p that do not depend on the input.
func readKernel(p *conv.Problem, w *strided.Tensor, options *ConvOptions) error {
	axes := w.Rank() - 2
	p.Groups = max(options.Groups, 1)
	switch {
	case axes < 1 || axes > conv.MaxAxes || slices.Contains(w.Shape()[2:], 0):
		return fmt.Errorf("%w: the weights are %v, but need a kernel of 1 to %d dims that are not empty",
			strided.ErrShape, shapeOf(w), conv.MaxAxes)
	case options.Groups < 0:
		return fmt.Errorf("%w: %d groups", strided.ErrInvalid, options.Groups)
	case w.Dim(0)%p.Groups != 0:
		return fmt.Errorf("%w: the weights are %v, which do not divide into %d groups", strided.ErrShape, shapeOf(w), p.Groups)
	}
	var stride, dilation [conv.MaxAxes]int
	err := cmp.Or(perDim(stride[:axes], options.Stride, "Stride", 1, 1), perDim(dilation[:axes], options.Dilation, "Dilation", 1, 1))
	for d := range axes {
		p.Axes[axes-1-d] = conv.Axis{Kernel: w.Dim(2 + d), Stride: stride[d], Dilation: dilation[d]}
	}
	return err
}

// convShape fills in p's groups and axes, and returns the result's shape, in room.
func convShape(room *dims, p *conv.Problem, x, w *strided.Tensor, options *ConvOptions, outputPadding []int) ([]int, error) {
	if err := readKernel(p, w, options); err != nil {
		return nil, err
	}
	// The weights' first dim covers all the groups, and the second only one.
	perGroup, matches := w.Dim(0)/p.Groups, x.Dim(1)%p.Groups == 0 && x.Dim(1)/p.Groups == w.Dim(1)
	if p.Transposed {
		perGroup, matches = w.Dim(1), x.Dim(1) == w.Dim(0)
	}
	filters, fits := multiplyAdd(perGroup, p.Groups, 0)
	if x.Rank() != w.Rank() || !matches || !fits {
		return nil, fmt.Errorf("%w: the input is %v, which does not match weights of %v in %d groups",
			strided.ErrShape, shapeOf(x), shapeOf(w), p.Groups)
	}
	axes := x.Rank() - 2
	var before, after, extra [conv.MaxAxes]int
	if err := cmp.Or(
		readPadding(before[:axes], after[:axes], options.Padding, options.PaddingAfter),
		perDim(extra[:axes], outputPadding, "OutputPadding", 0, 0),
	); err != nil {
		return nil, err
	}
	shape := room[:x.Rank()]
	shape[0], shape[1] = x.Dim(0), filters
	for d := range axes {
		a, dim := &p.Axes[axes-1-d], 2+d
		a.In, a.Before = x.Dim(dim), before[d]
		if kind := sizeAxis(a, p.Transposed, after[d], extra[d]); kind != nil {
			return nil, fmt.Errorf("%w: the input is %v, whose dim %d gives no result for a kernel of %d with stride %d, dilation %d and padding %d and %d",
				kind, shapeOf(x), dim, a.Kernel, a.Stride, a.Dilation, a.Before, after[d])
		}
		shape[dim] = a.Out
	}
	return shape, nil
}

// sizeAxis sets a.Out, or returns the kind of error that keeps it from being at least 1.
func sizeAxis(a *conv.Axis, transposed bool, after, extra int) error {
	reach, reachFits := multiplyAdd(a.Kernel-1, a.Dilation, 1)
	padding, paddingFits := multiplyAdd(1, a.Before, after)
	if !transposed {
		padded, fits := multiplyAdd(1, a.In, padding)
		switch {
		case !paddingFits || !fits:
			return strided.ErrTooLarge
		case !reachFits || reach > padded:
			return strided.ErrShape
		}
		a.Out = (padded-reach)/a.Stride + 1
		return nil
	}
	full, fullFits := multiplyAdd(max(a.In-1, 0), a.Stride, reach)
	full, fits := multiplyAdd(1, full, extra)
	switch {
	case !reachFits || !fullFits || !fits:
		return strided.ErrTooLarge
	case a.In == 0 || !paddingFits || padding >= full:
		return strided.ErrShape
	}
	a.Out = full - padding
	return nil
}

// multiplyAdd returns a*b + c, for numbers that are not negative, and whether that fits an int. If not, it returns 0.
func multiplyAdd(a, b, c int) (int, bool) {
	if a > 0 && b > (math.MaxInt-c)/a {
		return 0, false
	}
	return a*b + c, true
}
