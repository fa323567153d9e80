package kernels

import (
	"fmt"
	"math"

	"github.com/stridewise/stridewise/kernels/internal/reduce"
	"github.com/stridewise/stridewise/strided"
)

// Sum sets out to the sums of x over the given dims, or over all if none is given.
// The output lacks those dims, unless keepDim leaves them with size 1.
//
// Integers and bools are added as int64s, or as floats if out is one. Floats are added
// in blocks, and those in a tree, so the error hardly grows with their number.
func (k *Engine) Sum(out, x *strided.Tensor, dims []int, keepDim bool) error {
	return k.reduce(&sums, out, x, dims, keepDim, 0)
}

// Mean is like [Engine.Sum], but gives the means. They are floats even for integers, and NaN over no elements.
func (k *Engine) Mean(out, x *strided.Tensor, dims []int, keepDim bool) error {
	return k.reduce(&means, out, x, dims, keepDim, 0)
}

// Prod is like [Engine.Sum], but gives the products.
func (k *Engine) Prod(out, x *strided.Tensor, dims []int, keepDim bool) error {
	return k.reduce(&products, out, x, dims, keepDim, 0)
}

// AMax is like [Engine.Sum], but gives the largest values, and so refuses an empty dim.
// It keeps NaN, and puts -0 below +0.
func (k *Engine) AMax(out, x *strided.Tensor, dims []int, keepDim bool) error {
	return k.reduce(&maxima, out, x, dims, keepDim, 0)
}

// AMin is like [Engine.AMax], but gives the smallest values.
func (k *Engine) AMin(out, x *strided.Tensor, dims []int, keepDim bool) error {
	return k.reduce(&minima, out, x, dims, keepDim, 0)
}

// Any is like [Engine.Sum], but tells whether some element is not zero. It refuses complex numbers.
func (k *Engine) Any(out, x *strided.Tensor, dims []int, keepDim bool) error {
	return k.reduce(&anyTrue, out, x, dims, keepDim, 0)
}

// All is like [Engine.Any], but tells whether no element is zero.
func (k *Engine) All(out, x *strided.Tensor, dims []int, keepDim bool) error {
	return k.reduce(&allTrue, out, x, dims, keepDim, 0)
}

// VarOptions holds the attributes of [Engine.Var]. The zero value gives the variance of a population.
type VarOptions struct {
	// KeepDim leaves the reduced dims with size 1.
	KeepDim bool
	// Correction is taken off the count that divides the sum of squares: 1 for a sample's variance.
	Correction int
}

// Var is like [Engine.Mean], but gives the variances of real numbers. A large mean costs them no accuracy.
func (k *Engine) Var(out, x *strided.Tensor, dims []int, options VarOptions) error {
	return k.reduce(&variances, out, x, dims, options.KeepDim, options.Correction)
}

// Norm is like [Engine.Sum], but gives the Euclidean norms of real numbers, even where their squares would overflow or underflow.
func (k *Engine) Norm(out, x *strided.Tensor, dims []int, keepDim bool) error {
	return k.reduce(&norms, out, x, dims, keepDim, 0)
}

// LogSumExp is like [Engine.Sum], but gives log(sum(exp(x))) of real numbers, without overflow.
func (k *Engine) LogSumExp(out, x *strided.Tensor, dims []int, keepDim bool) error {
	return k.reduce(&logSumExps, out, x, dims, keepDim, 0)
}

// ArgMax sets out to the index of the first largest value along a dim. NaN counts as
// the largest. The output is of int64 or int32, and keepDim is as for [Engine.Sum].
func (k *Engine) ArgMax(out, x *strided.Tensor, dim int, keepDim bool) error {
	return k.reduce(&placesOfMaxima, out, x, []int{dim}, keepDim, 0)
}

// ArgMin is like [Engine.ArgMax] for the first smallest value. NaN counts as the smallest.
func (k *Engine) ArgMin(out, x *strided.Tensor, dim int, keepDim bool) error {
	return k.reduce(&placesOfMinima, out, x, []int{dim}, keepDim, 0)
}

// A reduction is an op that gives one value for each line, and its rules.
type reduction struct {
	*reduce.Op
	// computeType returns the dtype of the arithmetic, or refuses those of the operands.
	computeType func(out, x strided.DType) (strided.DType, error)
	// ofNothing returns the result over no elements. Without it, they are refused.
	ofNothing func() float64
	indices   bool
}

var (
	sums           = reduction{Op: &reduce.Sum, computeType: sumType, ofNothing: func() float64 { return 0 }}
	means          = reduction{Op: &reduce.Mean, computeType: meanType, ofNothing: math.NaN}
	products       = reduction{Op: &reduce.Prod, computeType: prodType, ofNothing: func() float64 { return 1 }}
	maxima         = reduction{Op: &reduce.AMax, computeType: extremeType}
	minima         = reduction{Op: &reduce.AMin, computeType: extremeType}
	anyTrue        = reduction{Op: &reduce.Any, computeType: truthType, ofNothing: func() float64 { return 0 }}
	allTrue        = reduction{Op: &reduce.All, computeType: truthType, ofNothing: func() float64 { return 1 }}
	variances      = reduction{Op: &reduce.Var, computeType: statisticType, ofNothing: math.NaN}
	norms          = reduction{Op: &reduce.Norm, computeType: statisticType, ofNothing: func() float64 { return 0 }}
	logSumExps     = reduction{Op: &reduce.LogSumExp, computeType: statisticType, ofNothing: func() float64 { return math.Inf(-1) }}
	placesOfMaxima = reduction{Op: &reduce.ArgMax, computeType: rankingType, indices: true}
	placesOfMinima = reduction{Op: &reduce.ArgMin, computeType: rankingType, indices: true}
)

func (k *Engine) reduce(op *reduction, out, x *strided.Tensor, along []int, keepDim bool, correction int) error {
	whole := len(along) == 0 || len(along) == 1 && x.Rank() == 1 && (along[0] == 0 || along[0] == -1)
	if whole && !keepDim && out.IsStatic() && out.Rank() == 0 && k.Err() == nil && x.CheckInput() == nil && out.CheckOutput() == nil &&
		reduce.RunBrief(k.exec, op.Op, correction, out, x) {
		return nil
	}
	return k.reduceLines(op, out, x, along, keepDim, correction)
}

func (k *Engine) reduceLines(op *reduction, out, x *strided.Tensor, along []int, keepDim bool, correction int) error {
	call, err := k.checkReduction(op, out, x, along)
	x = snapshot(x, out)
	if err == nil {
		err = resizeReduced(out, x, call.Dims, keepDim)
	}
	if err == nil {
		x, err = k.apart(x, out)
	}
	switch {
	case err != nil || out.Len() == 0:
	case x.Len() == 0:
		k.exec.Copy(op.Name, out, strided.Scalar(op.ofNothing()))
	default:
		call.Correction = correction
		reduce.Run(k.exec, call, out, x)
	}
	return named(op.Name, err)
}

func (k *Engine) checkReduction(op *reduction, out, x *strided.Tensor, along []int) (call reduce.Call, err error) {
	if err := k.check(out, x); err != nil {
		return call, err
	}
	call.Op = op.Op
	if call.Dims, err = dimSet(x, along); err != nil {
		return call, err
	}
	for d := range x.Rank() {
		switch {
		case call.Dims>>d&1 == 0:
		case x.Dim(d) == 0 && op.ofNothing == nil:
			return call, fmt.Errorf("%w: the input is %v, whose dim %d has no elements to choose from", strided.ErrShape, shapeOf(x), d)
		case op.indices:
			err = checkPlaces("output", out, x.Dim(d))
		}
	}
	if op.indices && x.Rank() == 0 {
		err = checkPlaces("output", out, 1)
	}
	if err == nil {
		call.Compute, err = op.computeType(out.DType(), x.DType())
	}
	return call, err
}

// dimSet returns a bit for each of the given dims of x, or for all if none is
// given. As in PyTorch, a tensor of rank 0 may be taken to have one dim.
func dimSet(x *strided.Tensor, along []int) (set uint, err error) {
	if len(along) == 0 {
		return 1<<x.Rank() - 1, nil
	}
	for _, dim := range along {
		d, err := strided.NormalizeDim(dim, max(x.Rank(), 1))
		if err != nil {
			return 0, err
		}
		if set>>d&1 != 0 {
			return 0, fmt.Errorf("%w: dim %d is named twice", strided.ErrDim, d)
		}
		set |= 1 << d
	}
	return set, nil
}

// resizeReduced gives out the shape of x without a set of dims. An Auto keeps the order of the rest.
func resizeReduced(out, x *strided.Tensor, set uint, keepDim bool) error {
	var shape, order, renamed dims
	rank := 0
	for d := range x.Rank() {
		renamed[d] = -1
		if reduced := set>>d&1 != 0; keepDim || !reduced {
			if shape[rank], renamed[d] = x.Dim(d), rank; reduced {
				shape[rank] = 1
			}
			rank++
		}
	}
	if !out.IsAuto() {
		return resize(out, shape[:rank], nil)
	}
	left := order[:0]
	for _, d := range x.DimOrder() {
		if renamed[d] >= 0 {
			left = append(left, renamed[d])
		}
	}
	return named("output", out.Resize(shape[:rank], left))
}

// checkPlaces makes sure that an output can hold the indices along a dim of the given size.
func checkPlaces(name string, out *strided.Tensor, size int) error {
	if d := out.DType(); d != strided.Int64 && (d != strided.Int32 || size-1 > math.MaxInt32) {
		return fmt.Errorf("%w: the %s is %v, but indices below %d need int64, or int32 if they fit", strided.ErrDType, name, d, size)
	}
	return nil
}
