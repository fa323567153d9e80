package kernels

import (
	"fmt"

	"github.com/stridewise/stridewise/kernels/internal/reduce"
	"github.com/stridewise/stridewise/strided"
)

// TopKOptions holds the attributes of [Engine.TopK].
type TopKOptions struct {
	// Smallest picks the smallest values, in rising order.
	Smallest bool
}

// TopK sets values to the count largest values of x along a dim, in falling order, and
// indices to their indices. NaN is the largest value, and of equal values the first comes first.
//
// The values have x's dtype, and the indices are int64s or int32s. A line of n
// elements takes time in O(n log count), and scratch in O(count).
func (k *Engine) TopK(values, indices, x *strided.Tensor, count, dim int, options TopKOptions) error {
	op := &reduce.Largest
	if options.Smallest {
		op = &reduce.Smallest
	}
	return named("TopK", k.topK(reduce.Call{Op: op, K: count}, values, indices, x, dim))
}

func (k *Engine) topK(call reduce.Call, values, indices, x *strided.Tensor, dim int) (err error) {
	if err := k.checkTopK(values, indices, x); err != nil {
		return err
	}
	if call.Compute, err = rankingType(0, x.DType()); err != nil {
		return err
	}
	if dim, err = strided.NormalizeDim(dim, x.Rank()); err != nil {
		return err
	}
	if call.K < 0 || call.K > x.Dim(dim) {
		return fmt.Errorf("%w: the count is %d, but dim %d of the input has %d elements", strided.ErrInvalid, call.K, dim, x.Dim(dim))
	}
	if err := checkPlaces("indices output", indices, x.Dim(dim)); err != nil {
		return err
	}

	// Copies are resized first, so that a refusal changes neither output.
	shape := x.Shape()
	shape[dim], call.Dims = call.K, 1<<dim
	newValues, newIndices := *values, *indices
	if err := resize(&newValues, shape, x); err != nil {
		return err
	}
	if err := resize(&newIndices, shape, x); err != nil {
		return named("indices", err)
	}
	if values == indices || strided.Overlap(&newValues, &newIndices) != strided.Disjoint {
		return fmt.Errorf("%w: the outputs for the values and the indices share memory", strided.ErrOverlap)
	}
	before := *x
	if x, err = k.apart(&before, &newValues); err == nil {
		x, err = k.apart(x, &newIndices)
	}
	if err != nil {
		return err
	}
	adopt(values, &newValues)
	adopt(indices, &newIndices)
	if values.Len() > 0 {
		reduce.Run(k.exec, call, values, x, indices)
	}
	return nil
}

// adopt gives an output the layout and the memory of its resized copy.
func adopt(out, resized *strided.Tensor) {
	if !out.IsStatic() {
		*out = *resized
	}
}

func (k *Engine) checkTopK(values, indices, x *strided.Tensor) error {
	err := k.check(values, x)
	if err == nil {
		err = named("indices output", indices.CheckOutput())
	}
	if err == nil {
		err = sameDType(values, x)
	}
	return err
}
