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
	// onBools, if set, takes the op's place where the inputs and the result are all bool.
	onBools *elementwise
	// byScalar, if set, takes its place for a narrow float and a number of rank 0.
	byScalar *elementwise
	// divides refuses an integer zero in the last input.
	divides bool
	// reversed gives the loops their two inputs the other way round.
	reversed bool
}

// apply runs an elementwise op.
func (k *Engine) apply(op *elementwise, out *strided.Tensor, in ...*strided.Tensor) error {
	if k.Err() == nil && !op.divides && !op.reversed && k.exec.ApplyDense(&op.Op, out, in) {
		return nil
	}
	return k.applyAs(op.Name, op, out, in...)
}

// applyWith is apply for an op whose second input is an attribute. That must not
// promote an x of rank 0 to float64, or its bits would differ from a longer one's.
func (k *Engine) applyWith(op *elementwise, out, x *strided.Tensor, attribute float64) error {
	if x.DType() == strided.Float64 || out.DType().Part() == strided.Float64 {
		return k.apply(op, out, x, strided.Scalar(attribute))
	}
	return k.apply(op, out, x, strided.Scalar(float32(attribute)))
}

// applyAs is apply for a call that has another name than the op.
func (k *Engine) applyAs(name string, op *elementwise, out *strided.Tensor, in ...*strided.Tensor) error {
	err := k.check(out, in...)
	if err != nil {
		return named(name, err)
	}
	compute := in[len(in)-1].DType()
	switch {
	case op.isUniform(k.exec.ISA, compute, out, in):
	case op.takesScalar(k.exec.ISA, out, in):
		op, compute = op.byScalar, out.DType()
	default:
		op, compute, err = op.resolve(out.DType(), in)
	}
	if err == nil && op.divides && compute.Kind() == strided.KindInt {
		err = checkDivisor(in[0], in[1])
	}
	if err != nil {
		return named(name, err)
	}
	return k.run(name, op, compute, out, in...)
}

// run resizes and computes, once the operands and their dtypes are checked.
func (k *Engine) run(name string, op *elementwise, compute strided.DType, out *strided.Tensor, in ...*strided.Tensor) error {
	if !isSettled(out, in) {
		before := *out
		settled, err := k.settle(out, &before, in)
		if err != nil {
			return named(name, err)
		}
		in = settled[:len(in)]
	}
	if op.reversed {
		in = []*strided.Tensor{in[1], in[0]}
	}
	k.exec.Apply(name, &op.Op, compute, out, in...)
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
	var like *strided.Tensor
	for i, x := range in {
		if settled[i] = x; x == out {
			settled[i] = before
		}
		if out.IsAuto() && (like == nil || x.Len() > like.Len()) && suggestsOrder(x, shape) {
			like = x
		}
	}
	err = resize(out, shape, like)
	for i := 0; i < len(in) && err == nil; i++ {
		settled[i], err = k.apartOrInPlace(settled[i], out)
	}
	return settled, err
}

// suggestsOrder reports whether x's dim order says something of how to lay a result out:
// x has the result's shape, but for dims that lie outside all of its own.
func suggestsOrder(x *strided.Tensor, shape []int) bool {
	if x.Rank() != len(shape) {
		return false
	}
	inside := false
	for _, d := range x.DimOrder() {
		if inside && x.Dim(d) != shape[d] {
			return false
		}
		inside = inside || x.Dim(d) > 1
	}
	return true
}

// isSettled reports, for the usual cases, that out has the result's shape and that no input needs copying.
func isSettled(out *strided.Tensor, in []*strided.Tensor) bool {
	whole := false
	for _, x := range in {
		if !x.BroadcastsTo(out) || strided.Overlap(x, out) == strided.Partial {
			return false
		}
		if !whole && x.Len() == out.Len() && x.Rank() == out.Rank() {
			if whole = true; out.IsAuto() && !out.Mirrors(x) { // it follows the first whole input
				return false
			}
		}
	}
	return whole && out.Len() > 0
}

// isUniform reports whether a vector loop takes the operands as they are. That settles
// the dtype to compute on, even if it is a narrow one.
func (op *elementwise) isUniform(isa dispatch.ISA, compute strided.DType, out *strided.Tensor, in []*strided.Tensor) bool {
	for i, x := range in {
		if x.DType() != op.DType(1+i, compute) {
			return false
		}
	}
	return out.DType() == op.DType(0, compute) && op.VectorLoop(isa, compute) != nil
}

// resolve returns the op to run and the dtype to compute on, for any mix of dtypes.
func (op *elementwise) resolve(out strided.DType, in []*strided.Tensor) (*elementwise, strided.DType, error) {
	if op.Fixed[1] == strided.Bool { // a logical op asks only whether each input is zero
		return op, strided.Bool, allReal(in)
	}
	inputs, err := resultType(in...)
	if err != nil {
		return op, 0, err
	}
	// Arithmetic into a wider output takes bools as 0 and 1, but a bool has one bit wherever it goes.
	if inputs == strided.Bool && op.onBools != nil && (out == strided.Bool || !op.Scalar.Takes(strided.KindFloat)) {
		return op.onBools, strided.Bool, nil
	}
	if inputs.Kind() <= strided.KindInt && !op.Scalar.Takes(strided.KindInt) {
		inputs = strided.Float32
	}
	switch compute, result := widened(inputs), op.DType(0, inputs); {
	case !op.Scalar.Takes(compute.Kind()):
		return op, 0, fmt.Errorf("%w: the inputs are %v, which the op does not take", strided.ErrDType, inputs)
	case op.Fixed[0] != 0:
		return op, compute, nil
	case result == strided.Bool && out == strided.Bool:
		return op, 0, fmt.Errorf("%w: the op takes bools as numbers, which an output of bool cannot hold", strided.ErrDType)
	default:
		return op, op.widen(compute, out), checkKind(out, result)
	}
}

// widen returns a dtype to compute on that is at least as wide as both the inputs' and the output's.
func (op *elementwise) widen(inputs, out strided.DType) strided.DType {
	if op.divides && inputs.Kind() == strided.KindInt && inputs.Size() < 4 {
		inputs = strided.Int32 // which has the vector loops
	}
	if inputs.Kind() == strided.KindInt && out.Kind() > strided.KindInt {
		switch {
		case op.divides || !op.Scalar.Takes(strided.KindFloat): // these have a meaning of their own on integers
			out = strided.Int64
		case inputs.Size() > 2: // float32 would round them
			return strided.Float64
		}
	}
	wider, err := promote(inputs, out.Part())
	if err != nil { // uint64 and a signed integer: 64 bits, with the inputs' sign
		return max(inputs, strided.Int64)
	}
	return widened(wider)
}

// checkKind refuses an output of a lower kind than the result.
func checkKind(out, result strided.DType) error {
	if out.Kind() < result.Kind() {
		return fmt.Errorf("%w: the result is %v, which an output of %v cannot hold", strided.ErrDType, result, out)
	}
	return nil
}

// allReal refuses complex inputs.
func allReal(in []*strided.Tensor) error {
	for i, x := range in {
		if x.DType().Kind() == strided.KindComplex {
			return fmt.Errorf("%w: input %d is %v, which is not real", strided.ErrDType, i+1, x.DType())
		}
	}
	return nil
}
