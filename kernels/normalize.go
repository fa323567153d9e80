package kernels

import (
	"fmt"
	"slices"

	"github.com/stridewise/stridewise/kernels/internal/reduce"
	"github.com/stridewise/stridewise/strided"
)

// CumSum sets out to the running sums of x along a dim. Its dtypes are as for [Engine.Sum].
func (k *Engine) CumSum(out, x *strided.Tensor, dim int) error {
	return k.alongDim(&reduce.CumSum, sumType, out, x, dim)
}

// Softmax sets out to exp(x) over its sum along a dim, without overflow. As in
// PyTorch, a line that holds NaN or +Inf, or nothing but -Inf, gives NaN.
func (k *Engine) Softmax(out, x *strided.Tensor, dim int) error {
	return k.alongDim(&reduce.Softmax, statisticType, out, x, dim)
}

// LogSoftmax sets out to the logarithm of [Engine.Softmax], without underflow.
func (k *Engine) LogSoftmax(out, x *strided.Tensor, dim int) error {
	return k.alongDim(&reduce.LogSoftmax, statisticType, out, x, dim)
}

func (k *Engine) alongDim(op *reduce.Op, computeType func(out, x strided.DType) (strided.DType, error), out, x *strided.Tensor, dim int) error {
	call, err := reduce.Call{Op: op}, k.check(out, x)
	if err == nil {
		call.Dims, err = dimSet(x, []int{dim})
	}
	if err == nil {
		call.Compute, err = computeType(out.DType(), x.DType())
	}
	if err == nil {
		err = k.mapLines(call, out, x)
	}
	return named(op.Name, err)
}

// LayerNorm sets out to (x - mean) / sqrt(variance + eps) * weight + bias, with
// the mean and the variance taken over the last dims of x. The weight and the bias
// have the shape of those dims and any real dtype, or are nil.
func (k *Engine) LayerNorm(out, x, weight, bias *strided.Tensor, lastDims int, eps float64) error {
	return named("LayerNorm", k.normalizeLast(reduce.Call{Op: &reduce.LayerNorm, Epsilon: eps}, lastDims, out, x, weight, bias))
}

// RMSNorm sets out to x / sqrt(mean(x²) + eps) * weight. It is otherwise like [Engine.LayerNorm].
func (k *Engine) RMSNorm(out, x, weight *strided.Tensor, lastDims int, eps float64) error {
	return named("RMSNorm", k.normalizeLast(reduce.Call{Op: &reduce.RMSNorm, Epsilon: eps}, lastDims, out, x, weight))
}

// GroupNorm is like [Engine.LayerNorm] for x of shape [batch, channels, ...]. It splits
// the channels evenly into groups, and takes a mean and a variance over each group of
// each sample. The weight and the bias have an element for each channel, or are nil.
func (k *Engine) GroupNorm(out, x, weight, bias *strided.Tensor, groups int, eps float64) error {
	err := k.checkChannels(out, x)
	if err == nil && (groups < 1 || x.Dim(1)%groups != 0) {
		err = fmt.Errorf("%w: the input's %d channels do not split into %d groups", strided.ErrInvalid, x.Dim(1), groups)
	}
	if err == nil {
		call := reduce.Call{Op: &reduce.GroupNorm, Dims: 1<<x.Rank() - 1<<2, Groups: groups, Epsilon: eps}
		err = k.normalize(call, []int{x.Dim(1)}, out, x, weight, bias)
	}
	return named("GroupNorm", err)
}

// BatchNorm sets out to (x - mean) / sqrt(variance + eps) * weight + bias, as at
// inference, for x of shape [batch, channels, ...]. The other inputs have an element
// for each channel. The weight and the bias may be nil.
func (k *Engine) BatchNorm(out, x, mean, variance, weight, bias *strided.Tensor, eps float64) error {
	err := k.checkChannels(out, x)
	if err == nil {
		call := reduce.Call{Op: &reduce.BatchNorm, Dims: (1<<x.Rank() - 1) &^ (1 << 1), Epsilon: eps}
		err = k.normalize(call, []int{x.Dim(1)}, out, x, weight, bias, mean, variance)
	}
	return named("BatchNorm", err)
}

func (k *Engine) checkChannels(out, x *strided.Tensor) error {
	err := k.check(out, x)
	if err == nil && x.Rank() < 2 {
		err = fmt.Errorf("%w: the input is %v, but needs dims for a batch and for channels", strided.ErrShape, shapeOf(x))
	}
	return err
}

func (k *Engine) normalizeLast(call reduce.Call, lastDims int, out, x *strided.Tensor, parameters ...*strided.Tensor) error {
	if err := k.check(out, x); err != nil {
		return err
	}
	if lastDims < 1 || lastDims > x.Rank() {
		return fmt.Errorf("%w: the input is %v, so its last %d dims cannot be normalised", strided.ErrDim, shapeOf(x), lastDims)
	}
	first := x.Rank() - lastDims
	call.Dims = 1<<x.Rank() - 1<<first
	return k.normalize(call, x.Shape()[first:], out, x, parameters...)
}

// parameterNames is in the order in which package reduce takes them. The first two may be left out.
var parameterNames = [...]string{"weight", "bias", "mean", "variance"}

// normalize checks parameters that must have the given shape, and runs the call.
func (k *Engine) normalize(call reduce.Call, shape []int, out, x *strided.Tensor, parameters ...*strided.Tensor) (err error) {
	if call.Compute, err = statisticType(out.DType(), x.DType()); err != nil {
		return err
	}
	if call.Epsilon < 0 || call.Epsilon != call.Epsilon {
		return fmt.Errorf("%w: eps is %v, not 0 or more", strided.ErrInvalid, call.Epsilon)
	}
	for i, t := range parameters {
		if t == nil && i < 2 { // the weight and the bias are optional
			continue
		}
		if err := checkParameter(parameterNames[i], t, shape); err != nil {
			return err
		}
		if t.DType() == strided.Float64 {
			call.Compute = strided.Float64
		}
	}
	return k.mapLines(call, out, x, parameters...)
}

func checkParameter(name string, t *strided.Tensor, shape []int) error {
	if err := t.CheckInput(); err != nil {
		return named(name, err)
	}
	if !slices.Equal(t.Shape(), shape) {
		return fmt.Errorf("%w: the %s is %v, not %v", strided.ErrShape, name, shapeOf(t), slices.Clone(shape))
	}
	return refuseComplex(name, t.DType())
}

// mapLines resizes and computes, for an op whose output has the shape of x.
func (k *Engine) mapLines(call reduce.Call, out, x *strided.Tensor, parameters ...*strided.Tensor) error {
	var settled [len(parameterNames)]*strided.Tensor
	before := out
	if !out.IsStatic() {
		before = snapshot(out, out)
	}
	if x == out {
		x = before
	}
	err := resize(out, x.Shape(), x)
	if err == nil {
		x, err = k.apartOrInPlace(x, out)
	}
	for i, t := range parameters {
		if t == out {
			t = before
		}
		if err == nil && t != nil {
			settled[i], err = k.apart(t, out)
		}
	}
	if err == nil && out.Len() > 0 {
		reduce.Run(k.exec, call, out, x, settled[:len(parameters)]...)
	}
	return err
}
