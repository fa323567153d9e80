package kernels

import (
	"fmt"

	"github.com/stridewise/stridewise/strided"
)

// Copy sets out to x, from any layout and dtype to any other. It broadcasts x to
// a static output, and gives any other x's shape.
//
// Floats round once, to nearest even. To integers they truncate and saturate, and
// NaN gives 0. Integers wrap. A bool is x != 0. Complex to real is refused: copy
// [strided.Tensor.Real] instead.
func (k *Engine) Copy(out, x *strided.Tensor) error {
	if k.Err() == nil && out.UnsafePointer() != x.UnsafePointer() && k.exec.ApplyDense(&k.exec.Identity, out, []*strided.Tensor{x}) {
		return nil
	}
	err := k.checkCopy(out, x)
	x = snapshot(x, out)
	switch {
	case err != nil:
	case !out.IsStatic():
		err = resize(out, x.Shape(), x)
	case !x.BroadcastsTo(out):
		err = fmt.Errorf("%w: the input is %v, which does not broadcast to the output's %v", strided.ErrShape, shapeOf(x), shapeOf(out))
	}
	if err == nil {
		err = k.copy("Copy", out, x)
	}
	return named("Copy", err)
}

// Fill sets every element of out to value, which has rank 0 and is converted as
// by [Engine.Copy]. The output keeps its shape.
//
//	k.Fill(out, strided.Scalar(1.5))
func (k *Engine) Fill(out, value *strided.Tensor) error {
	err := k.checkFill(out, value)
	switch {
	case err != nil:
	case out.CheckInput() != nil:
		err = fmt.Errorf("%w: the output is an Auto that has no shape yet", strided.ErrShape)
	default:
		err = k.copy("Fill", out, value)
	}
	return named("Fill", err)
}

func (k *Engine) checkFill(out, value *strided.Tensor) error {
	err := k.checkCopy(out, value)
	if err == nil && value.Rank() != 0 {
		err = fmt.Errorf("%w: the value is %v, not of rank 0", strided.ErrShape, shapeOf(value))
	}
	return err
}

func (k *Engine) checkCopy(out, x *strided.Tensor) error {
	if err := k.check(out, x); err != nil {
		return err
	}
	if x.DType().Kind() == strided.KindComplex && out.DType().Kind() != strided.KindComplex {
		return fmt.Errorf("%w: the input is %v, whose imaginary parts an output of %v would lose", strided.ErrDType, x.DType(), out.DType())
	}
	return nil
}

// copy is Copy after its checks.
func (k *Engine) copy(op string, out, x *strided.Tensor) (err error) {
	switch strided.Overlap(x, out) {
	case strided.Identical:
		if x.DType() == out.DType() {
			return nil
		}
	case strided.Partial:
		if x, err = k.clone(x); err != nil {
			return err
		}
	}
	k.exec.Copy(op, out, x)
	return nil
}
