package kernels

import (
	"fmt"

	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/strided"
)

// An elementwise op is its loops, and its rules for dtypes. It takes the kinds
// of number that it has a scalar function for. One that has none for integers
// computes them as floats, and so has a float result.
type elementwise struct {
	dispatch.Op
	// bools lets inputs that are all bool give a bool: true where the result on 0 and 1 is not 0.
	bools bool
	// check, if set, may refuse the values of the last input, which it gets as a copy lest the tensor escape.
	check func(k *Engine, compute strided.DType, last strided.Tensor) error
}

// apply runs an elementwise op.
func (k *Engine) apply(op *elementwise, out *strided.Tensor, in ...*strided.Tensor) error {
	if err := k.check(out, in...); err != nil {
		return named(op.Name, err)
	}
	compute, err := op.computeType(k.exec.ISA, out, in)
	if err == nil && op.check != nil {
		err = op.check(k, compute, *in[len(in)-1])
	}
	if err != nil {
		return named(op.Name, err)
	}
	if !isSettled(out, in) {
		before := *out
		settled, err := k.settle(out, &before, in)
		if err != nil {
			return named(op.Name, err)
		}
		in = settled[:len(in)]
	}
	k.exec.Apply(op.Name, &op.Op, compute, out, in...)
	return nil
}

// settle gives out the shape that the inputs broadcast to. It returns inputs
// that writing out cannot disturb, with before standing in for out among them.
func (k *Engine) settle(out, before *strided.Tensor, in []*strided.Tensor) (settled [dispatch.MaxInputs]*strided.Tensor, err error) {
	var room dims
	shape, err := broadcast(&room, in...)
	if err != nil {
		return settled, err
	}
	like := in[0]
	for i, x := range in {
		if settled[i] = x; x == out {
			settled[i] = before
		}
		if x.Rank() == len(shape) && (x.Len() > like.Len() || like.Rank() < len(shape)) {
			like = x
		}
	}
	err = resize(out, shape, like)
	for i := 0; i < len(in) && err == nil; i++ {
		settled[i], err = k.apartOrInPlace(settled[i], out)
	}
	return settled, err
}

// isSettled reports, for the usual cases, that out has the result's shape and that no input needs copying.
func isSettled(out *strided.Tensor, in []*strided.Tensor) bool {
	whole := false
	for _, x := range in {
		same := x.SameShape(out)
		if !same && !broadcastsTo(x, out) || strided.Overlap(x, out) == strided.Partial {
			return false
		}
		whole = whole || same
	}
	return whole && !out.IsAuto()
}

func broadcastsTo(x, out *strided.Tensor) bool {
	for d := -x.Rank(); d < 0; d++ {
		if size := x.Dim(d); size != 1 && size != out.Dim(d) {
			return false
		}
	}
	return x.Rank() <= out.Rank()
}

// computeType returns the dtype that the op's loop should work on.
func (op *elementwise) computeType(isa dispatch.ISA, out *strided.Tensor, in []*strided.Tensor) (strided.DType, error) {
	// Where one dtype is all there is, a vector loop for it settles the matter, even for a narrow one.
	compute := in[len(in)-1].DType()
	uniform := op.VectorLoop(isa, compute) != nil && out.DType() == op.DType(0, compute)
	for i, x := range in {
		uniform = uniform && x.DType() == op.DType(1+i, compute)
	}
	if uniform {
		return compute, nil
	}

	for slot := 1; op.Fixed[slot] != 0; slot++ { // leading inputs with a dtype of their own
		if got := in[0].DType(); got != op.Fixed[slot] {
			return 0, fmt.Errorf("%w: input %d is %v, not %v", strided.ErrDType, slot, got, op.Fixed[slot])
		}
		in = in[1:]
	}
	result, err := resultType(in...)
	if err != nil {
		return 0, err
	}
	return op.widen(result, out.DType())
}

// widen returns the dtype to compute on, given what the inputs promote to and the output's dtype.
func (op *elementwise) widen(inputs, out strided.DType) (strided.DType, error) {
	takes := op.Scalar.Takes
	if inputs.Kind() <= strided.KindInt && !takes(strided.KindInt) {
		inputs = strided.Float32
	}
	compute := widened(inputs)
	result := op.DType(0, inputs)
	switch {
	case !takes(compute.Kind()), result == strided.Bool && op.Fixed[0] == 0 && out == strided.Bool && !op.bools:
		return 0, fmt.Errorf("%w: the inputs are %v, which the op does not take", strided.ErrDType, inputs)
	case out.Kind() < result.Kind():
		return 0, fmt.Errorf("%w: the result is %v, which an output of %v cannot hold", strided.ErrDType, result, out)
	case op.Fixed[0] != 0:
		return compute, nil
	case compute.Kind() == strided.KindInt && out.Kind() > strided.KindInt:
		// Integers must not wrap on their way to a float, nor lose more bits than it does.
		switch {
		case !takes(strided.KindFloat) && compute != strided.Uint64:
			return strided.Int64, nil
		case !takes(strided.KindFloat):
			return compute, nil
		case compute.Size() > 2:
			return strided.Float64, nil
		}
		return widened(out.Part()), nil
	case inputs == strided.Bool:
		return widened(out), nil
	}
	if wider, err := promote(compute, out.Part()); err == nil {
		compute = wider
	}
	return widened(compute), nil
}
