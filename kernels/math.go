package kernels

import (
	"math"
	"math/cmplx"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/dispatch/scalar"
	"github.com/stridewise/stridewise/strided"
)

// Exp sets out to e**x.
func (k *Engine) Exp(out, x *strided.Tensor) error { return k.apply(&exp, out, x) }

// Exp is [Engine.Exp] as a step of a chain.
func (x Expr) Exp() Expr { return exp.of(x) }

var exp = elementwise{Op: dispatch.Op{Name: "Exp", Vector: &asm.Exp, Cost: 4, Scalar: &scalar.Unary{
	Float: expFloat, Complex: cmplx.Exp,
}}}

// Expm1 sets out to e**x - 1, which stays accurate where x is near 0.
func (k *Engine) Expm1(out, x *strided.Tensor) error { return k.apply(&expm1, out, x) }

// Expm1 is [Engine.Expm1] as a step of a chain.
func (x Expr) Expm1() Expr { return expm1.of(x) }

var expm1 = elementwise{Op: dispatch.Op{Name: "Expm1", Vector: &asm.Expm1, Cost: 6, Scalar: &scalar.Unary{
	Float: math.Expm1,
}}}

// Log sets out to the natural logarithm of x.
func (k *Engine) Log(out, x *strided.Tensor) error { return k.apply(&log, out, x) }

// Log is [Engine.Log] as a step of a chain.
func (x Expr) Log() Expr { return log.of(x) }

var log = elementwise{Op: dispatch.Op{Name: "Log", Vector: &asm.Log, Cost: 5, Scalar: &scalar.Unary{
	Float: logFloat, Complex: cmplx.Log,
}}}

// Log1p sets out to log(1 + x), which stays accurate where x is near 0.
func (k *Engine) Log1p(out, x *strided.Tensor) error { return k.apply(&log1p, out, x) }

// Log1p is [Engine.Log1p] as a step of a chain.
func (x Expr) Log1p() Expr { return log1p.of(x) }

var log1p = elementwise{Op: dispatch.Op{Name: "Log1p", Vector: &asm.Log1p, Cost: 8, Scalar: &scalar.Unary{
	Float: math.Log1p,
}}}

// Rsqrt sets out to 1 / √x.
func (k *Engine) Rsqrt(out, x *strided.Tensor) error { return k.apply(&rsqrt, out, x) }

// Rsqrt is [Engine.Rsqrt] as a step of a chain.
func (x Expr) Rsqrt() Expr { return rsqrt.of(x) }

var rsqrt = elementwise{Op: dispatch.Op{Name: "Rsqrt", Vector: &asm.Rsqrt, Cost: 4, Scalar: &scalar.Unary{
	Float:   func(x float64) float64 { return 1 / math.Sqrt(x) },
	Complex: func(x complex128) complex128 { return 1 / cmplx.Sqrt(x) },
}}}

// Pow sets out to x**y. Floats have the special cases of [math.Pow]. Integers are
// exact but wrap, and a negative power of one is 0 unless x is 1 or -1.
func (k *Engine) Pow(out, x, y *strided.Tensor) error { return k.apply(&pow, out, x, y) }

// Pow is [Engine.Pow] as a step of a chain.
func (x Expr) Pow(y Operand) Expr { return pow.of(x, y) }

var pow = elementwise{Op: dispatch.Op{Name: "Pow", Vector: &asm.Pow, Cost: 14, Scalar: &scalar.Binary{
	Int: powInt, Uint: powUint, Float: powFloat, Complex: powComplex,
}}}

// Sin sets out to the sine of x, in radians. It is accurate however large x is.
func (k *Engine) Sin(out, x *strided.Tensor) error { return k.apply(&sin, out, x) }

// Sin is [Engine.Sin] as a step of a chain.
func (x Expr) Sin() Expr { return sin.of(x) }

var sin = elementwise{Op: dispatch.Op{Name: "Sin", Vector: &asm.Sin, Cost: 6, Scalar: &scalar.Unary{
	Float: sinFloat, Complex: cmplx.Sin,
}}}

// Cos sets out to the cosine of x, in radians. It is accurate however large x is.
func (k *Engine) Cos(out, x *strided.Tensor) error { return k.apply(&cos, out, x) }

// Cos is [Engine.Cos] as a step of a chain.
func (x Expr) Cos() Expr { return cos.of(x) }

var cos = elementwise{Op: dispatch.Op{Name: "Cos", Vector: &asm.Cos, Cost: 6, Scalar: &scalar.Unary{
	Float: cosFloat, Complex: cmplx.Cos,
}}}

// Atan2 sets out to the angle of the point (x, y), from -π to π, with the special cases of [math.Atan2].
func (k *Engine) Atan2(out, y, x *strided.Tensor) error { return k.apply(&atan2, out, y, x) }

// Atan2 is [Engine.Atan2] as a step of a chain: the angle of the point (across, x).
func (x Expr) Atan2(across Operand) Expr { return atan2.of(x, across) }

var atan2 = elementwise{Op: dispatch.Op{Name: "Atan2", Vector: &asm.Atan2, Cost: 9, Scalar: &scalar.Binary{
	// math.Atan2 loses y's sign where y/x underflows.
	Float: func(y, x float64) float64 { return math.Copysign(math.Atan2(y, x), y) },
}}}

// Tanh sets out to the hyperbolic tangent of x.
func (k *Engine) Tanh(out, x *strided.Tensor) error { return k.apply(&tanh, out, x) }

// Tanh is [Engine.Tanh] as a step of a chain.
func (x Expr) Tanh() Expr { return tanh.of(x).merging(tanhMerges) }

var tanh = elementwise{Op: dispatch.Op{Name: "Tanh", Vector: &asm.Tanh, Cost: 4, Scalar: &scalar.Unary{
	Float: math.Tanh, Complex: tanhComplex,
}}}

// Erf sets out to the error function of x.
func (k *Engine) Erf(out, x *strided.Tensor) error { return k.apply(&erf, out, x) }

// Erf is [Engine.Erf] as a step of a chain.
func (x Expr) Erf() Expr { return erf.of(x) }

var erf = elementwise{Op: dispatch.Op{Name: "Erf", Vector: &asm.Erf, Cost: 4, Scalar: &scalar.Unary{
	Float: math.Erf,
}}}
