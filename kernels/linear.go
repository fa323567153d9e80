package kernels

import (
	"fmt"

	"github.com/stridewise/stridewise/kernels/internal/gemm"
	"github.com/stridewise/stridewise/strided"
)

// LinearOptions holds the attributes of [Engine.Linear].
type LinearOptions struct {
	Activation Activation
}

// Linear sets out to the activation of x × wᵀ + bias + residual.
//
// x is [..., in] and w is [features, in], so the result is [..., features]. The bias
// is [features] and the residual broadcasts to the result; either may be nil. The
// residual may be out itself. The result must be a float, and w may be narrower than x.
//
// For more than a few rows, Linear is faster if w comes from [Engine.PackLinear].
func (k *Engine) Linear(out, x, w, bias, residual *strided.Tensor, options LinearOptions) error {
	return named("Linear", k.linear(out, x, w, bias, residual, options))
}

func (k *Engine) linear(out, x, w, bias, residual *strided.Tensor, options LinearOptions) (err error) {
	if err := k.checkOptional(out, 2, x, w, bias, residual); err != nil {
		return err
	}
	var room dims
	shape, err := linearShape(&room, x, w, bias, residual)
	if err != nil {
		return err
	}
	call := gemm.Call{Name: "Linear", Transposed: true}
	if call.Compute, err = floatProductType(out, x, w, bias, residual); err != nil {
		return err
	}
	if call.Activation, err = options.Activation.resolve(); err != nil {
		return err
	}
	x, w, bias, residual = snapshot(x, out), snapshot(w, out), snapshot(bias, out), snapshot(residual, out)
	if err := resize(out, shape, nil); err != nil {
		return err
	}
	if err = k.allApart(out, &x, &w, &bias); err == nil && residual != nil {
		residual, err = k.apartOrInPlace(residual, out)
	}
	if err == nil {
		gemm.Multiply(k.exec, &call, out, x, w, bias, residual)
	}
	return err
}

func linearShape(room *dims, x, w, bias, residual *strided.Tensor) ([]int, error) {
	if x.Rank() == 0 || w.Rank() != 2 || x.Dim(-1) != w.Dim(1) {
		return nil, fmt.Errorf("%w: the input is %v and the weights are %v, not [..., in] and [features, in]",
			strided.ErrShape, shapeOf(x), shapeOf(w))
	}
	shape := append(room[:0], x.Shape()...)
	shape[len(shape)-1] = w.Dim(0)
	return shape, checkAddends(shape, len(shape)-1, bias, residual)
}

// floatProductType is productType for an op whose result is a real float.
func floatProductType(out *strided.Tensor, in ...*strided.Tensor) (strided.DType, error) {
	compute, err := productType(out, in...)
	if err == nil && (compute.Kind() != strided.KindFloat || out.DType().Kind() != strided.KindFloat) {
		err = fmt.Errorf("%w: the inputs are summed as %v and the output is %v, but both must be floats", strided.ErrDType, compute, out.DType())
	}
	return compute, err
}

// PackLinear returns a read-only view of the weights w, which are [features, in] floats,
// that also carries a copy of them in the order in which [Engine.Linear] reads them.
// The elements of w must not change afterwards. Any number of goroutines may use the result.
//
// It is still an ordinary tensor. Views of it, other ops, and engines with another
// back end read w's own memory. If w is refused, the result carries the error.
func (k *Engine) PackLinear(w *strided.Tensor) *strided.Tensor {
	err := k.Err()
	if err == nil {
		err = w.CheckInput()
	}
	switch {
	case err != nil:
	case w.Rank() != 2:
		err = fmt.Errorf("%w: the weights are %v, not [features, in]", strided.ErrShape, shapeOf(w))
	case w.DType().Kind() != strided.KindFloat:
		err = fmt.Errorf("%w: the weights are %v, not floats", strided.ErrDType, w.DType())
	case w.Len() == 0:
		return w.ReadOnly()
	default:
		if packed := gemm.PackWeights(k.exec, widened(w.DType()), w); packed != nil {
			return w.WithPacked(packed)
		}
		err = fmt.Errorf("%w: the weights are %v, which would pack into over %d bytes", strided.ErrTooLarge, shapeOf(w), strided.MaxAlloc)
	}
	return strided.Failed(named("PackLinear", err))
}
