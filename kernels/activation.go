package kernels

import (
	"math"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/dispatch/scalar"
	"github.com/stridewise/stridewise/strided"
)

// Sigmoid sets out to 1 / (1 + e**-x). It may give 0 where e**-x overflows.
func (k *Engine) Sigmoid(out, x *strided.Tensor) error { return k.apply(&sigmoid, out, x) }

// Sigmoid is [Engine.Sigmoid] as a step of a chain.
func (x Expr) Sigmoid() Expr { return sigmoid.of(x).merging(sigmoidMerges) }

var sigmoid = elementwise{Op: dispatch.Op{Name: "Sigmoid", Vector: &asm.Sigmoid, Cost: 5, Scalar: &scalar.Unary{
	Float: logistic,
}}}

func logistic(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

// gate returns x * share, where a share of 0 shuts out even an infinity.
func gate(x, share float64) float64 {
	if share == 0 {
		return math.Copysign(0, x)
	}
	return x * share
}

// Silu sets out to x * sigmoid(x), which is 0 at -Inf. It may give 0 where e**-x overflows.
func (k *Engine) Silu(out, x *strided.Tensor) error { return k.apply(&silu, out, x) }

// Silu is [Engine.Silu] as a step of a chain.
func (x Expr) Silu() Expr { return silu.of(x).merging(siluMerges) }

var silu = elementwise{Op: dispatch.Op{Name: "Silu", Vector: &asm.Silu, Cost: 5, Scalar: &scalar.Unary{
	Float: func(x float64) float64 { return gate(x, logistic(x)) },
}}}

// Softplus sets out to log(1 + e**x), without overflow.
func (k *Engine) Softplus(out, x *strided.Tensor) error { return k.apply(&softplus, out, x) }

// Softplus is [Engine.Softplus] as a step of a chain.
func (x Expr) Softplus() Expr { return softplus.of(x) }

var softplus = elementwise{Op: dispatch.Op{Name: "Softplus", Vector: &asm.Softplus, Cost: 8, Scalar: &scalar.Unary{
	Float: func(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) },
}}}

// Elu sets out to alpha * (e**x - 1) where x is below 0, and to x elsewhere.
func (k *Engine) Elu(out, x *strided.Tensor, alpha float64) error {
	return k.applyWith(&elu, out, x, alpha)
}

// Elu is [Engine.Elu] as a step of a chain.
func (x Expr) Elu(alpha float64) Expr { return elu.of(x, alpha) }

var elu = elementwise{byScalar: &eluScalar, Op: dispatch.Op{Name: "Elu", Vector: &asm.Elu, Cost: 6, Scalar: &scalar.Binary{
	Float: func(x, alpha float64) float64 {
		if x < 0 {
			return alpha * math.Expm1(x)
		}
		return x
	},
}}}

// LeakyRelu sets out to x where x is above 0, and to slope * x elsewhere.
func (k *Engine) LeakyRelu(out, x *strided.Tensor, slope float64) error {
	return k.applyWith(&leakyRelu, out, x, slope)
}

// LeakyRelu is [Engine.LeakyRelu] as a step of a chain.
func (x Expr) LeakyRelu(slope float64) Expr { return leakyRelu.of(x, slope) }

var leakyRelu = elementwise{byScalar: &leakyReluScalar, Op: dispatch.Op{Name: "LeakyRelu", Vector: &asm.LeakyRelu, Scalar: &scalar.Binary{
	Float: func(x, slope float64) float64 {
		if x > 0 {
			return x
		}
		return slope * x
	},
}}}

// Gelu sets out to x * (1 + erf(x/√2)) / 2, which is 0 at -Inf. Its error is
// small beside x: far below 0, the tiny result may be 0.
func (k *Engine) Gelu(out, x *strided.Tensor) error { return k.apply(&gelu, out, x) }

// Gelu is [Engine.Gelu] as a step of a chain.
func (x Expr) Gelu() Expr { return gelu.of(x).merging(geluMerges) }

var gelu = elementwise{Op: dispatch.Op{Name: "Gelu", Vector: &asm.Gelu, Cost: 4, Scalar: &scalar.Unary{
	Float: func(x float64) float64 { return gate(x, math.Erfc(-x/math.Sqrt2)/2) },
}}}

// GeluTanh sets out to x * (1 + tanh(√(2/π) * (x + 0.044715x³))) / 2, which
// approximates Gelu. It has the same kind of error.
func (k *Engine) GeluTanh(out, x *strided.Tensor) error { return k.apply(&geluTanh, out, x) }

// GeluTanh is [Engine.GeluTanh] as a step of a chain.
func (x Expr) GeluTanh() Expr { return geluTanh.of(x).merging(geluTanhMerges) }

var geluTanh = elementwise{Op: dispatch.Op{Name: "GeluTanh", Vector: &asm.GeluTanh, Cost: 4, Scalar: &scalar.Unary{
	Float: func(x float64) float64 { return gate(x, logistic(2*math.Sqrt2/math.SqrtPi*x*(1+0.044715*x*x))) },
}}}

// Hardsigmoid sets out to (x + 3) / 6, clamped between 0 and 1.
func (k *Engine) Hardsigmoid(out, x *strided.Tensor) error { return k.apply(&hardsigmoid, out, x) }

// Hardsigmoid is [Engine.Hardsigmoid] as a step of a chain.
func (x Expr) Hardsigmoid() Expr { return hardsigmoid.of(x) }

var hardsigmoid = elementwise{Op: dispatch.Op{Name: "Hardsigmoid", Vector: &asm.Hardsigmoid, Scalar: &scalar.Unary{
	Float: hardLogistic,
}}}

func hardLogistic(x float64) float64 { return min(max(x+3, 0), 6) / 6 }

// Hardswish sets out to x * hardsigmoid(x), which is 0 at -Inf.
func (k *Engine) Hardswish(out, x *strided.Tensor) error { return k.apply(&hardswish, out, x) }

// Hardswish is [Engine.Hardswish] as a step of a chain.
func (x Expr) Hardswish() Expr { return hardswish.of(x).merging(hardswishMerges) }

var hardswish = elementwise{Op: dispatch.Op{Name: "Hardswish", Vector: &asm.Hardswish, Scalar: &scalar.Unary{
	Float: func(x float64) float64 { return gate(x, hardLogistic(x)) },
}}}
