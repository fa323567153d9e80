package kernels

import (
	"fmt"

	"github.com/stridewise/stridewise/kernels/internal/gemm"
	"github.com/stridewise/stridewise/strided"
)

// MatMul sets out to the matrix product of a and b. Their last two dims are the
// matrices, and the others broadcast. An a of rank 1 is a row, and a b of rank 1 a
// column; the result then lacks that dim. Integers wrap, and bools are refused.
func (k *Engine) MatMul(out, a, b *strided.Tensor) error {
	if k.Err() == nil && gemm.TimesVector(k.exec, out, a, b) {
		return nil
	}
	return named("MatMul", k.matMul(out, a, b))
}

func (k *Engine) matMul(out, a, b *strided.Tensor) error {
	if err := k.check(out, a, b); err != nil {
		return err
	}
	var room dims
	shape, err := matMulShape(&room, a, b)
	if err != nil {
		return err
	}
	call := gemm.Call{Name: "MatMul"}
	if call.Compute, err = productType(out, a, b); err != nil {
		return err
	}
	a, b = snapshot(a, out), snapshot(b, out)
	if err := resize(out, shape, nil); err != nil {
		return err
	}
	if err := k.allApart(out, &a, &b); err != nil {
		return err
	}
	gemm.Multiply(k.exec, &call, out, a, b, nil, nil)
	return nil
}

func matMulShape(room *dims, a, b *strided.Tensor) ([]int, error) {
	refuse := func(why string) error {
		return fmt.Errorf("%w: input 1 is %v and input 2 is %v, %s", strided.ErrShape, shapeOf(a), shapeOf(b), why)
	}
	if a.Rank() == 0 || b.Rank() == 0 {
		return nil, refuse("but each needs a dim")
	}
	if a.Dim(-1) != b.Dim(max(b.Rank()-2, 0)) {
		return nil, refuse("whose inner dims differ")
	}
	shape := room[:0]
	for d := -max(a.Rank(), b.Rank()); d < -2; d++ {
		size := a.Dim(d)
		switch other := b.Dim(d); {
		case -d > a.Rank() || size == 1 && -d <= b.Rank():
			size = other
		case -d <= b.Rank() && other != 1 && other != size:
			return nil, refuse("whose batch dims do not broadcast")
		}
		shape = append(shape, size)
	}
	if a.Rank() > 1 {
		shape = append(shape, a.Dim(-2))
	}
	if b.Rank() > 1 {
		shape = append(shape, b.Dim(-1))
	}
	return shape, nil
}

// productType returns the dtype in which products of the inputs that are not nil are summed.
func productType(out *strided.Tensor, in ...*strided.Tensor) (result strided.DType, err error) {
	for _, x := range in {
		if result == 0 {
			result = x.DType()
		} else if x != nil && x.DType() != result && err == nil {
			result, err = promote(result, x.DType())
		}
	}
	switch {
	case err != nil:
		return 0, err
	case result == strided.Bool:
		return 0, fmt.Errorf("%w: the inputs are %v, which the op does not take", strided.ErrDType, result)
	case result.Kind() == strided.KindFloat && result == out.DType():
		return widened(result), nil
	}
	compute := mul.widen(result, out.DType())
	if compute.Kind() == strided.KindInt {
		compute = integerType(max(compute.Size(), 4), true) // wrapping ignores the sign
	}
	return compute, checkKind(out.DType(), result)
}
