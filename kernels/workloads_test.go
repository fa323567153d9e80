package kernels_test

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
)

type (
	engine = *kernels.Engine
	tensor = *strided.Tensor
)

// A workload calls an op on views of x, a vector of floats whose length is a multiple of period.
// Its work is in proportion to that length. Between them, workloads put the length in each dim that an op has.
type workload struct {
	name string
	call func(k engine, out, x tensor) error
	// dtype is the output's, if not x's.
	dtype strided.DType
	// last gives the last result for the vector 1, 0, ..., 0, 2 of length n. If it
	// is nil, the results repeat in memory when the periods of x do.
	last func(n float64) float64
}

// period does not divide any power of two, so an offset that wraps finds other values.
const period = 45 << 12

// channelsLast returns x as a batch of images.
func channelsLast(x tensor, batch, height, width, channels int) tensor {
	return x.Reshape(batch, height, width, channels).Permute(0, 3, 1, 2)
}

// some returns the first elements of x, for use as weights.
func some(x tensor, shape ...int) tensor { return x.AsStrided(shape, nil, 0) }

func at(i int) tensor { return strided.FromSlice([]int64{int64(i)}, 1) }

func always(v float64) func(float64) float64 { return func(float64) float64 { return v } }

func elementwiseWorkloads() []workload {
	chain := kernels.NewChain(kernels.Input(0).Mul(3).Add(kernels.Input(1)).Relu())
	return []workload{
		{name: "Add", call: func(k engine, out, x tensor) error { return k.Add(out, x, x) }},
		{name: "Add of a short row", call: func(k engine, out, x tensor) error { return k.Add(out, x.Reshape(-1, 3), some(x, 3)) }},
		{name: "Exp, reversed", call: func(k engine, out, x tensor) error { return k.Exp(out, x.Flip(0)) }},
		{name: "Fuse", call: func(k engine, out, x tensor) error { return k.Fuse(out, chain, x, x) }},
		{name: "Copy", call: func(k engine, out, x tensor) error { return k.Copy(out, x) }},
		{name: "Copy to int8", dtype: strided.Int8, call: func(k engine, out, x tensor) error { return k.Copy(out, x) }},
		{name: "Reshape of a transpose", last: always(2), call: func(k engine, out, x tensor) error {
			return k.Reshape(out, x.Reshape(-1, 4096).Transpose(0, 1), -1)
		}},
		{name: "Triu", last: always(2), call: func(k engine, out, x tensor) error { return k.Triu(out, x.Reshape(3, -1), x.Len()/4) }},
	}
}

func reductionWorkloads() []workload {
	lastIndex := func(n float64) float64 { return n - 1 }
	return []workload{
		{name: "Sum of all", last: always(3), call: func(k engine, out, x tensor) error { return k.Sum(out, x, nil, false) }},
		{name: "Sum of rows", call: func(k engine, out, x tensor) error { return k.Sum(out, x.Reshape(-1, 3), []int{1}, false) }},
		{name: "Sum of columns", last: always(2), call: func(k engine, out, x tensor) error { return k.Sum(out, x.Reshape(-1, 64), []int{0}, false) }},
		{name: "Var", dtype: strided.Float32, last: func(n float64) float64 { return 5 / n }, call: func(k engine, out, x tensor) error {
			return k.Var(out, x, nil, kernels.VarOptions{})
		}},
		{name: "ArgMax", dtype: strided.Int64, last: lastIndex, call: func(k engine, out, x tensor) error { return k.ArgMax(out, x, 0, false) }},
		{name: "TopK", dtype: strided.Int64, last: lastIndex, call: func(k engine, out, x tensor) error {
			return k.TopK(strided.Auto(x.DType()), out, x, 1, 0, kernels.TopKOptions{})
		}},
		{name: "CumSum", last: always(3), call: func(k engine, out, x tensor) error { return k.CumSum(out, x, 0) }},
		{name: "Softmax of rows", call: func(k engine, out, x tensor) error { return k.Softmax(out, x.Reshape(-1, 512), 1) }},
		{name: "LogSoftmax of all", last: func(n float64) float64 { return 2 - math.Log(n) }, call: func(k engine, out, x tensor) error {
			return k.LogSoftmax(out, x, 0)
		}},
		{name: "LayerNorm of all", last: always(2), call: func(k engine, out, x tensor) error { return k.LayerNorm(out, x, nil, nil, 1, 1) }},
		{name: "GroupNorm", call: func(k engine, out, x tensor) error {
			return k.GroupNorm(out, channelsLast(x, -1, 8, 8, 64), some(x, 64), nil, 8, 1)
		}},
	}
}

func movementWorkloads() []workload {
	halving := kernels.PoolOptions{Kernel: []int{2, 2}, Stride: []int{2, 2}}
	return []workload{
		{name: "Cat", last: always(2), call: func(k engine, out, x tensor) error { return k.Cat(out, []tensor{some(x, 9), x}, 0) }},
		{name: "Pad", last: always(2), call: func(k engine, out, x tensor) error {
			return k.Pad(out, x, nil, kernels.PadOptions{Before: []int{3}, After: []int{3}, Mode: kernels.PadReplicate})
		}},
		{name: "IndexSelect in rows", call: func(k engine, out, x tensor) error {
			return k.IndexSelect(out, x.Reshape(-1, 4), strided.FromSlice([]int32{3, 1, 0, 2}, 4), 1)
		}},
		{name: "Gather", last: always(2), call: func(k engine, out, x tensor) error { return k.Gather(out, x, at(x.Len()-1).Expand(x.Len()), 0) }},
		{name: "Scatter", last: always(1), call: func(k engine, out, x tensor) error { return k.Scatter(out, x, at(x.Len()-1), x, 0) }},
		{name: "MaxPool of a tall image", call: func(k engine, out, x tensor) error { return k.MaxPool(out, channelsLast(x, 1, -1, 64, 32), halving) }},
		{name: "AvgPool of planes", call: func(k engine, out, x tensor) error { return k.AvgPool(out, x.Reshape(1, -1, 64, 64), halving) }},
		{name: "MaxPool of one window", last: always(2), call: func(k engine, out, x tensor) error {
			return k.MaxPool(out, x.Reshape(1, 1, -1), kernels.PoolOptions{Kernel: []int{x.Len()}})
		}},
		{name: "Resize of a row", last: always(2), call: func(k engine, out, x tensor) error {
			return k.Resize(out, x.Reshape(1, 1, -1), kernels.ResizeOptions{Size: []int{x.Len() + 9}, Mode: kernels.ResizeLinear, AlignCorners: true})
		}},
		{name: "Rope", call: func(k engine, out, x tensor) error {
			return k.Rope(out, x.Reshape(-1, 64), some(x, 32), some(x, 32), false)
		}},
	}
}

func productWorkloads() []workload {
	same := kernels.ConvOptions{Padding: []int{1, 1}}
	return []workload{
		{name: "MatMul of many rows", call: func(k engine, out, x tensor) error { return k.MatMul(out, x.Reshape(-1, 64), some(x, 64, 64)) }},
		{name: "MatMul of a batch", call: func(k engine, out, x tensor) error {
			return k.MatMul(out, x.Reshape(-1, 16, 16), x.Reshape(-1, 16, 16))
		}},
		{name: "MatMul of vectors", last: always(5), call: func(k engine, out, x tensor) error { return k.MatMul(out, x, x) }},
		{name: "MatMul of deep matrices", last: always(4), call: func(k engine, out, x tensor) error {
			return k.MatMul(out, x.Reshape(32, -1), x.Reshape(-1, 32))
		}},
		{name: "Linear of many features", call: func(k engine, out, x tensor) error {
			return k.Linear(out, some(x, 512), x.Reshape(-1, 512), nil, nil, kernels.LinearOptions{})
		}},
		{name: "Attention of many heads", call: func(k engine, out, x tensor) error {
			heads := x.Reshape(-1, 16, 64)
			return k.Attention(out, heads, heads, heads, nil, kernels.AttentionOptions{Causal: true})
		}},
		{name: "Attention to many keys", last: always(2), call: func(k engine, out, x tensor) error {
			keys := x.Reshape(-1, 64)
			return k.Attention(out, keys.Slice(0, -1, keys.Dim(0)), keys, keys, nil, kernels.AttentionOptions{Scale: 20})
		}},
		{name: "Conv of a batch", call: func(k engine, out, x tensor) error {
			return k.Conv(out, channelsLast(x, -1, 16, 16, 16), some(x, 16, 16, 3, 3), nil, nil, same)
		}},
		{name: "Conv of a row", last: always(2), call: func(k engine, out, x tensor) error {
			return k.Conv(out, x.Reshape(1, 1, -1), some(x.Flip(0), 1, 1, 1), at(-2), nil, kernels.ConvOptions{})
		}},
		{name: "Conv of many groups", call: func(k engine, out, x tensor) error {
			planes := x.Reshape(1, -1, 64, 64)
			w := some(x, 1, 1, 3, 3).Expand(planes.Dim(1), 1, 3, 3)
			return k.Conv(out, planes, w, nil, nil, kernels.ConvOptions{Padding: same.Padding, Groups: planes.Dim(1)})
		}},
		{name: "ConvTranspose", call: func(k engine, out, x tensor) error {
			return k.ConvTranspose(out, channelsLast(x, 1, -1, 64, 64), some(x, 64, 16, 2, 2), nil, kernels.ConvTransposeOptions{Stride: []int{2, 2}})
		}},
	}
}

// periodic returns a vector of at least n small whole numbers.
func periodic(t *testing.T, dtype strided.DType, n int) tensor {
	first := make([]int8, period)
	for i := range first {
		first[i] = int8(uint32(i*i+i)*2654435761>>29) - 3
	}
	x := strided.New(dtype, (n+period-1)/period, period)
	if err := kernels.Default().Copy(x, strided.FromSlice(first, period)); err != nil {
		t.Fatal(err)
	}
	return x.Reshape(-1)
}

func workloads() []workload {
	return slices.Concat(elementwiseWorkloads(), reductionWorkloads(), movementWorkloads(), productWorkloads())
}

// run makes a call on x. It returns the output, which a later call may be given again.
func (w workload) run(t *testing.T, k engine, out, x tensor) tensor {
	if out == nil {
		out = strided.Auto(cmp.Or(w.dtype, x.DType()))
	}
	if err := w.call(k, out, x); err != nil {
		t.Fatal(err)
	}
	return out
}
