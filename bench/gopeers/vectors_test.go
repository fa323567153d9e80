package gopeers

import (
	"github.com/tphakala/simd/f32"
	"github.com/tphakala/simd/f64"
	"github.com/viterin/vek"
	"github.com/viterin/vek/vek32"
	"gonum.org/v1/gonum/blas/gonum"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gorgonia.org/tensor"

	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
)

var blas gonum.Implementation

// vectors holds the entries that are spelled alike for both dtypes: Stridewise's and gorgonia's.
func vectors[T float](out, x, y array[T]) map[string]contest {
	o, a, b := out.ours, x.ours, y.ours
	first, three := o.Select(0, 0), strided.Scalar(3.0)
	index := make([]int64, 1)
	position := strided.FromSlice(index)
	reuse := tensor.WithReuse(out.dense)
	unary := func(f func(tensor.Tensor, ...tensor.FuncOpt) (tensor.Tensor, error)) func() {
		return func() { must(f(x.dense, reuse)) }
	}
	binary := func(f func(a, b any, options ...tensor.FuncOpt) (tensor.Tensor, error), b any) func() {
		return func() { must(f(x.dense, b, reuse)) }
	}
	reduce := func(f func(along ...int) (*tensor.Dense, error)) func() {
		return func() { out.slice[0] = must(f()).ScalarValue().(T) }
	}
	return map[string]contest{
		"add":     {stridewise: func() error { return k.Add(o, a, b) }, gorgonia: binary(tensor.Add, y.dense)},
		"mul":     {stridewise: func() error { return k.Mul(o, a, b) }, gorgonia: binary(tensor.Mul, y.dense)},
		"div":     {stridewise: func() error { return k.Div(o, a, b) }, gorgonia: binary(tensor.Div, y.dense)},
		"pow":     {stridewise: func() error { return k.Pow(o, a, b) }, gorgonia: binary(tensor.Pow, y.dense)},
		"scale":   {stridewise: func() error { return k.Mul(o, a, three) }, gorgonia: binary(tensor.Mul, T(3))},
		"maximum": {stridewise: func() error { return k.Maximum(o, a, b) }},
		"abs":     {stridewise: func() error { return k.Abs(o, a) }, gorgonia: unary(tensor.Abs)},
		"relu":    {stridewise: func() error { return k.Relu(o, a) }},
		"sqrt":    {stridewise: func() error { return k.Sqrt(o, a) }, gorgonia: unary(tensor.Sqrt)},
		"exp":     {stridewise: func() error { return k.Exp(o, a) }, gorgonia: unary(tensor.Exp)},
		"log":     {stridewise: func() error { return k.Log(o, a) }, gorgonia: unary(tensor.Log)},
		"tanh":    {stridewise: func() error { return k.Tanh(o, a) }, gorgonia: unary(tensor.Tanh)},
		"sigmoid": {stridewise: func() error { return k.Sigmoid(o, a) }},
		"sin":     {stridewise: func() error { return k.Sin(o, a) }},
		"cumsum":  {stridewise: func() error { return k.CumSum(o, a, 0) }},
		"sum":     {stridewise: func() error { return k.Sum(first, a, nil, false) }, gorgonia: reduce(x.dense.Sum)},
		"max":     {stridewise: func() error { return k.AMax(first, a, nil, false) }, gorgonia: reduce(x.dense.Max)},
		"norm":    {stridewise: func() error { return k.Norm(first, a, nil, false) }},
		"var":     {stridewise: func() error { return k.Var(first, a, nil, kernels.VarOptions{}) }},
		"dot": {
			stridewise: func() error { return k.MatMul(first, a, b) },
			gorgonia:   func() { out.slice[0] = must(x.dense.Inner(y.dense)).(T) },
		},
		"argmax": {
			stridewise: func() error {
				err := k.ArgMax(position, a, 0, false)
				out.slice[0] = T(index[0])
				return err
			},
			gorgonia: func() { out.slice[0] = T(must(x.dense.Argmax(0)).ScalarValue().(int)) },
		},
	}
}

// with adds the other libraries' entries, and leaves out the ops that they do not list.
func with(shared map[string]contest, contests []contest) []contest {
	for i, c := range contests {
		contests[i].stridewise, contests[i].gorgonia = shared[c.op].stridewise, shared[c.op].gorgonia
	}
	return contests
}

func vectors32(out, x, y array[float32]) []contest {
	o, a, b, n := out.slice, x.slice, y.slice, len(x.slice)
	return with(vectors(out, x, y), []contest{
		{op: "add", vek: func() { vek32.Add_Into(o, a, b) }, simd: func() { f32.Add(o, a, b) }},
		{op: "mul", vek: func() { vek32.Mul_Into(o, a, b) }, simd: func() { f32.Mul(o, a, b) }},
		{op: "div", vek: func() { vek32.Div_Into(o, a, b) }, simd: func() { f32.Div(o, a, b) }},
		{op: "pow", vek: func() { vek32.Pow_Into(o, a, b) }, simd: func() { f32.PowElem(o, a, b) }},
		{op: "scale", vek: func() { vek32.MulNumber_Into(o, a, 3) }, simd: func() { f32.Scale(o, a, 3) }},
		{op: "maximum", vek: func() { vek32.Maximum_Into(o, a, b) }},
		{op: "abs", vek: func() { vek32.Abs_Into(o, a) }, simd: func() { f32.Abs(o, a) }},
		{op: "relu", vek: func() { vek32.MaximumNumber_Into(o, a, 0) }, simd: func() { f32.ReLU(o, a) }},
		{op: "sqrt", vek: func() { vek32.Sqrt_Into(o, a) }, simd: func() { f32.Sqrt(o, a) }},
		{op: "exp", vek: func() { vek32.Exp_Into(o, a) }, simd: func() { f32.Exp(o, a) }},
		{op: "log", vek: func() { vek32.Log_Into(o, a) }, simd: func() { f32.Log(o, a) }},
		{op: "tanh", simd: func() { f32.Tanh(o, a) }},
		{op: "sigmoid", simd: func() { f32.Sigmoid(o, a) }},
		{op: "sin", vek: func() { vek32.Sin_Into(o, a) }},
		{op: "cumsum", vek: func() { vek32.CumSum_Into(o, a) }, simd: func() { f32.CumulativeSum(o, a) }},
		{op: "sum", vek: func() { o[0] = vek32.Sum(a) }, simd: func() { o[0] = f32.Sum(a) }},
		{op: "max", vek: func() { o[0] = vek32.Max(a) }, simd: func() { o[0] = f32.Max(a) }},
		{op: "argmax", vek: func() { o[0] = float32(vek32.ArgMax(a)) }, simd: func() { o[0] = float32(f32.MaxIdx(a)) }},
		{op: "norm", vek: func() { o[0] = vek32.Norm(a) }, gonum: func() { o[0] = blas.Snrm2(n, a, 1) }},
		{op: "var", simd: func() { o[0] = f32.Variance(a) }},
		{
			op: "dot", vek: func() { o[0] = vek32.Dot(a, b) }, simd: func() { o[0] = f32.DotProduct(a, b) },
			gonum: func() { o[0] = blas.Sdot(n, a, 1, b, 1) },
		},
	})
}

func vectors64(out, x, y array[float64]) []contest {
	o, a, b := out.slice, x.slice, y.slice
	return with(vectors(out, x, y), []contest{
		{op: "add", vek: func() { vek.Add_Into(o, a, b) }, simd: func() { f64.Add(o, a, b) }, gonum: func() { floats.AddTo(o, a, b) }},
		{op: "div", vek: func() { vek.Div_Into(o, a, b) }, simd: func() { f64.Div(o, a, b) }, gonum: func() { floats.DivTo(o, a, b) }},
		{op: "pow", vek: func() { vek.Pow_Into(o, a, b) }, simd: func() { f64.PowElem(o, a, b) }},
		{op: "exp", simd: func() { f64.Exp(o, a) }},
		{op: "log", simd: func() { f64.Log(o, a) }},
		{op: "tanh", simd: func() { f64.Tanh(o, a) }},
		{op: "cumsum", vek: func() { vek.CumSum_Into(o, a) }, simd: func() { f64.CumulativeSum(o, a) }, gonum: func() { floats.CumSum(o, a) }},
		{op: "sum", vek: func() { o[0] = vek.Sum(a) }, simd: func() { o[0] = f64.Sum(a) }, gonum: func() { o[0] = floats.Sum(a) }},
		{op: "max", vek: func() { o[0] = vek.Max(a) }, simd: func() { o[0] = f64.Max(a) }, gonum: func() { o[0] = floats.Max(a) }},
		{op: "var", simd: func() { o[0] = f64.Variance(a) }, gonum: func() { o[0] = stat.PopVariance(a, nil) }},
		{
			op: "dot", vek: func() { o[0] = vek.Dot(a, b) }, simd: func() { o[0] = f64.DotProduct(a, b) },
			gonum: func() { o[0] = floats.Dot(a, b) },
		},
	})
}
