package kerneltest

import (
	"math"

	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided/stridedtest"
)

func activationOps() []Op {
	return append([]Op{
		Elementwise(Op{
			Name: "Relu", Summary: "max(x, 0)", Call: Call1((*kernels.Engine).Relu), DTypes: Reals, Vector: Reals,
			Bound: Bound{AnyZero: true},
		}, Unary{Int: relu[int64], Uint: relu[uint64], Float: relu[float64]}),
	}, rowsOf(activationFunctions())...)
}

func relu[T int64 | uint64 | float64](x T) T { return max(x, 0) }

var (
	// vanishing is the bound of an activation whose results under about 1e-35 may be zero.
	vanishing = Bound{ULPs: 4, Slack: Absolute(1e-28)}
	// cancelling is the bound of one whose formula ends in a difference near 0.
	cancelling = Bound{ULPs: 4, Slack: Slack{"2ε × min(abs(x), 8)", func(s Sample, _ *Array) func(int) float64 {
		return func(i int) float64 { return 2 * min(math.Abs(s.In[0].Values[i].Float()), 8) }
	}}}
)

func activationFunctions() []function {
	return []function{
		{Op{
			Name: "LeakyRelu", Summary: "x if x > 0, else slope × x", Call: Call1With((*kernels.Engine).LeakyRelu),
			DTypes: Floats, Vector: Floats, Bound: Bound{ULPs: 2},
		}, belowZero(0.1, func(x float64) float64 { return x })},
		{Op{
			Name: "Elu", Summary: "x if x > 0, else alpha × (eˣ − 1)", Call: Call1With((*kernels.Engine).Elu),
			DTypes: Floats, Vector: Floats, Bound: vanishing,
		}, belowZero(1.7, math.Expm1)},
		{Op{
			Name: "Sigmoid", Summary: "1 ÷ (1 + e⁻ˣ)", Call: Call1((*kernels.Engine).Sigmoid),
			DTypes: Floats, Vector: Floats, Bound: vanishing, Samples: exponents,
		}, Unary{Float: sigmoid}},
		{Op{
			Name: "Silu", Summary: "x × sigmoid(x)", Call: Call1((*kernels.Engine).Silu),
			DTypes: Floats, Vector: Floats, Bound: vanishing, Samples: exponents,
		}, gatedBy(sigmoid)},
		{Op{
			Name: "Softplus", Summary: "ln(1 + eˣ)", Call: Call1((*kernels.Engine).Softplus),
			DTypes: Floats, Vector: Floats, Bound: vanishing, Samples: exponents,
		}, Unary{Float: softplus}},
		{Op{
			Name: "Gelu", Summary: "x × (1 + erf(x ÷ √2)) ÷ 2", Call: Call1((*kernels.Engine).Gelu),
			DTypes: Floats, Vector: Floats, Bound: cancelling,
		}, gatedBy(func(x float64) float64 { return (1 + math.Erf(x/math.Sqrt2)) / 2 })},
		{Op{
			Name: "GeluTanh", Summary: "x × (1 + tanh(√(2/π) × (x + 0.044715x³))) ÷ 2", Call: Call1((*kernels.Engine).GeluTanh),
			DTypes: Floats, Vector: Floats, Bound: cancelling,
		}, gatedBy(func(x float64) float64 { return (1 + math.Tanh(math.Sqrt(2/math.Pi)*(x+0.044715*x*x*x))) / 2 })},
		{Op{
			Name: "Hardsigmoid", Summary: "clamp(x ÷ 6 + ½, 0, 1)", Call: Call1((*kernels.Engine).Hardsigmoid),
			DTypes: Floats, Vector: Floats, Bound: cancelling,
		}, Unary{Float: hardsigmoid}},
		{Op{
			Name: "Hardswish", Summary: "x × hardsigmoid(x)", Call: Call1((*kernels.Engine).Hardswish),
			DTypes: Floats, Vector: Floats, Bound: cancelling,
		}, gatedBy(hardsigmoid)},
	}
}

func sigmoid(x float64) float64     { return 1 / (1 + exp(-x)) }
func hardsigmoid(x float64) float64 { return min(max(x+3, 0), 6) / 6 }

func softplus(x float64) float64 {
	if x > 50 {
		return x
	}
	return math.Log1p(math.Exp(x))
}

// gatedBy returns the formula x * gate(x), with its limit of 0 at -Inf.
func gatedBy(gate func(float64) float64) Formula {
	return Unary{Float: func(x float64) float64 { return max(x, -math.MaxFloat64) * gate(x) }}
}

// belowZero returns the formula that is x above 0, and elsewhere f(x) times the attribute.
func belowZero(attribute float64, f func(float64) float64) Formula {
	return Nary{Arity: 1, Attrs: attribute, Of: func(x []Value, attribute any) Value {
		if x[0].Float() > 0 {
			return x[0]
		}
		return stridedtest.Float(attribute.(float64) * f(x[0].Float()))
	}}
}
