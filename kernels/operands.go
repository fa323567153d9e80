package kernels

import (
	"fmt"
	"slices"

	"github.com/stridewise/stridewise/strided"
)

// Every op reads the same way: check, resize, compute. These are the shared steps.
// None lets a tensor escape, so that a view in an argument list stays on the stack.

// named puts an op's name on an error.
func named(op string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", op, err)
}

// check makes sure that the engine works, that out can be written, and that the inputs can be read.
func (k *Engine) check(out *strided.Tensor, in ...*strided.Tensor) error {
	if err := k.Err(); err != nil {
		return err
	}
	for i, x := range in {
		if err := x.CheckInput(); err != nil {
			return fmt.Errorf("input %d: %w", i+1, err)
		}
	}
	return named("output", out.CheckOutput())
}

// checkOptional is check for an op whose inputs after the required ones may be nil.
func (k *Engine) checkOptional(out *strided.Tensor, required int, in ...*strided.Tensor) error {
	for i, x := range in[required:] {
		if x == nil {
			in[required+i] = in[0]
		}
	}
	return k.check(out, in...)
}

// checkAddends makes sure that a bias runs along one dim of a result's shape, and that a residual broadcasts to it. Either may be nil.
func checkAddends(shape []int, dim int, bias, residual *strided.Tensor) error {
	if bias != nil && !expandsTo(bias, shape[dim:dim+1]) {
		return fmt.Errorf("%w: the bias is %v, but should be [%d]", strided.ErrShape, shapeOf(bias), shape[dim])
	}
	if residual != nil && !expandsTo(residual, shape) {
		return fmt.Errorf("%w: the residual is %v, which does not broadcast to the result's %v",
			strided.ErrShape, shapeOf(residual), slices.Clone(shape))
	}
	return nil
}

// sameDType refuses an output whose dtype is not x's, for an op that only moves elements.
func sameDType(out, x *strided.Tensor) error {
	if out.DType() != x.DType() {
		return fmt.Errorf("%w: the output is %v, but the input is %v", strided.ErrDType, out.DType(), x.DType())
	}
	return nil
}

// dims is room for a shape, on the stack.
type dims [strided.MaxRank]int

// shapeOf returns a copy of x's shape that an error may keep.
func shapeOf(x *strided.Tensor) []int { return slices.Clone(x.Shape()) }

// broadcast returns the shape that all the inputs broadcast to, in room.
func broadcast(room *dims, in ...*strided.Tensor) ([]int, error) {
	rank := 0
	for _, x := range in {
		rank = max(rank, x.Rank())
	}
	shape := room[:rank]
	for d := range shape {
		shape[d] = 1
		from := 0
		for i, x := range in {
			switch size := x.Dim(d - rank); {
			case rank-d > x.Rank() || size == 1 || size == shape[d]:
			case shape[d] == 1:
				shape[d], from = size, i
			default:
				return nil, fmt.Errorf("%w: input %d is %v and input %d is %v, which do not broadcast",
					strided.ErrShape, from+1, shapeOf(in[from]), i+1, shapeOf(x))
			}
		}
	}
	return shape, nil
}

// expandsTo reports whether x broadcasts to a shape.
func expandsTo(x *strided.Tensor, shape []int) bool {
	fits := x.Rank() <= len(shape)
	for d := -x.Rank(); fits && d < 0; d++ {
		fits = x.Dim(d) == 1 || x.Dim(d) == shape[len(shape)+d]
	}
	return fits
}

// snapshot returns x, or if x is also the output, a copy that resizing the output leaves alone.
func snapshot(x, out *strided.Tensor) *strided.Tensor {
	if x != out || x == nil {
		return x
	}
	before := *x
	return &before
}

// resize gives out its shape, and is the last step that may fail. An Auto output
// follows the dim order of like, if that is not nil and has the same rank.
func resize(out *strided.Tensor, shape []int, like *strided.Tensor) error {
	var order []int
	if out.IsAuto() && like != nil && like.Rank() == len(shape) {
		order = like.DimOrder()
	}
	return named("output", out.Resize(shape, order))
}

// apart returns x, or a copy of it if writing out could change it.
func (k *Engine) apart(x, out *strided.Tensor) (*strided.Tensor, error) {
	if strided.Overlap(x, out) == strided.Disjoint {
		return x, nil
	}
	return k.clone(x)
}

// allApart replaces each input that writing out could change with a copy. It passes over those that are nil.
func (k *Engine) allApart(out *strided.Tensor, in ...**strided.Tensor) error {
	for _, x := range in {
		if *x == nil || strided.Overlap(*x, out) == strided.Disjoint {
			continue
		}
		copied, err := k.clone(*x)
		if err != nil {
			return err
		}
		*x = copied
	}
	return nil
}

// apartOrInPlace is apart for an op that can work exactly in place.
func (k *Engine) apartOrInPlace(x, out *strided.Tensor) (*strided.Tensor, error) {
	if strided.Overlap(x, out) != strided.Partial {
		return x, nil
	}
	return k.clone(x)
}

// clone copies x to new memory in the same dim order. What x repeats is copied once.
func (k *Engine) clone(x *strided.Tensor) (*strided.Tensor, error) {
	shape := x.Shape()
	for d := range shape {
		if x.Stride(d) == 0 {
			shape[d] = min(shape[d], 1)
		}
	}
	distinct := strided.NewInOrder(x.DType(), x.DimOrder(), shape...)
	if err := distinct.Err(); err != nil {
		return nil, fmt.Errorf("copying an input that overlaps the output: %w", err)
	}
	k.exec.Copy("Copy", distinct, x.AsStrided(shape, x.Strides(), 0))
	return distinct.Expand(x.Shape()...), nil
}
