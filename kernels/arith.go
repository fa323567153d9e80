package kernels

import (
	"math"
	"math/cmplx"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/dispatch/scalar"
	"github.com/stridewise/stridewise/strided"
)

// Add sets out to a + b. Integers wrap, and bools give a or b.
func (k *Engine) Add(out, a, b *strided.Tensor) error { return k.apply(&add, out, a, b) }

// Add is [Engine.Add] as a step of a chain.
func (x Expr) Add(y Operand) Expr { return add.of(x, y).merging(addMerges) }

var add = elementwise{byScalar: &addScalar, onBools: &logicalOr, Op: dispatch.Op{Name: "Add", Vector: &asm.Add, Scalar: &scalar.Binary{
	Int:     func(a, b int64) int64 { return a + b },
	Float:   func(a, b float64) float64 { return a + b },
	Complex: func(a, b complex128) complex128 { return a + b },
}}}

// Sub sets out to a - b. Integers wrap.
func (k *Engine) Sub(out, a, b *strided.Tensor) error { return k.apply(&sub, out, a, b) }

// Sub is [Engine.Sub] as a step of a chain.
func (x Expr) Sub(y Operand) Expr { return sub.of(x, y) }

var sub = elementwise{byScalar: &subScalar, Op: dispatch.Op{Name: "Sub", Vector: &asm.Sub, Scalar: &scalar.Binary{
	Int:     func(a, b int64) int64 { return a - b },
	Float:   func(a, b float64) float64 { return a - b },
	Complex: func(a, b complex128) complex128 { return a - b },
}}}

// Mul sets out to a * b. Integers wrap, and bools give a and b.
func (k *Engine) Mul(out, a, b *strided.Tensor) error { return k.apply(&mul, out, a, b) }

// Mul is [Engine.Mul] as a step of a chain.
func (x Expr) Mul(y Operand) Expr { return mul.of(x, y) }

var mul = elementwise{byScalar: &mulScalar, onBools: &logicalAnd, Op: dispatch.Op{Name: "Mul", Vector: &asm.Mul, Scalar: &scalar.Binary{
	Int:     func(a, b int64) int64 { return a * b },
	Float:   func(a, b float64) float64 { return a * b },
	Complex: func(a, b complex128) complex128 { return a * b },
}}}

// Div sets out to a / b. Integers are divided as floats. A complex quotient
// overflows only if the true one does.
func (k *Engine) Div(out, a, b *strided.Tensor) error { return k.apply(&div, out, a, b) }

// Div is [Engine.Div] as a step of a chain.
func (x Expr) Div(y Operand) Expr { return div.of(x, y) }

var div = elementwise{byScalar: &divScalar, Op: dispatch.Op{Name: "Div", Vector: &asm.Div, Cost: 4, Scalar: &scalar.Binary{
	Float:   func(a, b float64) float64 { return a / b },
	Complex: divideComplex,
}}}

// divideComplex is Go's division, which has C's special values, on operands that are
// moved away from the ends of the range, where its sums overflow or lose bits.
func divideComplex(a, b complex128) complex128 {
	sa, sb := safeScale(a), safeScale(b)
	return scaleParts(scaleParts(a, sa)/scaleParts(b, sb), sb/sa)
}

func safeScale(z complex128) float64 {
	switch size := max(math.Abs(real(z)), math.Abs(imag(z))); {
	case size > 0x1p1021:
		return 0.25
	case size < 0x1p-900:
		return 0x1p200
	}
	return 1
}

// scaleParts is not a complex product, in which an infinite part would turn the other to NaN.
func scaleParts(z complex128, by float64) complex128 { return complex(real(z)*by, imag(z)*by) }

// Reciprocal sets out to 1 / x. Integers are divided as floats.
func (k *Engine) Reciprocal(out, x *strided.Tensor) error { return k.apply(&reciprocal, out, x) }

// Reciprocal is [Engine.Reciprocal] as a step of a chain.
func (x Expr) Reciprocal() Expr { return reciprocal.of(x) }

var reciprocal = elementwise{Op: dispatch.Op{Name: "Reciprocal", Vector: &asm.Reciprocal, Cost: 4, Scalar: &scalar.Unary{
	Float:   func(x float64) float64 { return 1 / x },
	Complex: func(z complex128) complex128 { return divideComplex(1, z) },
}}}

// Sqrt sets out to the square root of x: NaN for a negative real number, and the
// principal root of a complex one. Integers are taken as floats.
func (k *Engine) Sqrt(out, x *strided.Tensor) error { return k.apply(&sqrt, out, x) }

// Sqrt is [Engine.Sqrt] as a step of a chain.
func (x Expr) Sqrt() Expr { return sqrt.of(x) }

var sqrt = elementwise{Op: dispatch.Op{Name: "Sqrt", Vector: &asm.Sqrt, Cost: 5, Scalar: &scalar.Unary{
	Float: math.Sqrt,
	Complex: func(z complex128) complex128 {
		scale := safeScale(z)
		return scaleParts(cmplx.Sqrt(scaleParts(z, scale)), 1/math.Sqrt(scale))
	},
}}}

// Neg sets out to -x. Integers wrap.
func (k *Engine) Neg(out, x *strided.Tensor) error { return k.apply(&neg, out, x) }

// Neg is [Engine.Neg] as a step of a chain.
func (x Expr) Neg() Expr { return neg.of(x) }

var neg = elementwise{Op: dispatch.Op{Name: "Neg", Vector: &asm.Neg, Scalar: &scalar.Unary{
	Int:     func(x int64) int64 { return -x },
	Float:   func(x float64) float64 { return -x },
	Complex: func(z complex128) complex128 { return -z },
}}}

// Abs sets out to |x|. The least integer wraps to itself. For a complex number
// the result is real, and overflows only if the true one does.
func (k *Engine) Abs(out, x *strided.Tensor) error { return k.apply(&absolute, out, x) }

// Abs is [Engine.Abs] as a step of a chain.
func (x Expr) Abs() Expr { return absolute.of(x) }

var absolute = elementwise{Op: dispatch.Op{Name: "Abs", Vector: &asm.Abs, RealResult: true, Scalar: &scalar.Magnitude{
	Int:     func(x int64) int64 { return max(x, -x) },
	Uint:    unchanged[uint64],
	Float:   math.Abs,
	Complex: cmplx.Abs,
}}}

func unchanged[T any](x T) T { return x }

// Sign sets out to -1, 0 or 1, as x is below, at or above zero. It keeps NaN.
func (k *Engine) Sign(out, x *strided.Tensor) error { return k.apply(&sign, out, x) }

// Sign is [Engine.Sign] as a step of a chain.
func (x Expr) Sign() Expr { return sign.of(x) }

var sign = elementwise{Op: dispatch.Op{Name: "Sign", Vector: &asm.Sign, Scalar: &scalar.Unary{
	Int:  func(x int64) int64 { return max(min(x, 1), -1) },
	Uint: func(x uint64) uint64 { return min(x, 1) },
	Float: func(x float64) float64 {
		if math.Abs(x) > 0 {
			return math.Copysign(1, x)
		}
		return math.Abs(x)
	},
}}}

// Conj sets out to the complex conjugate of x. A real number is its own.
func (k *Engine) Conj(out, x *strided.Tensor) error { return k.apply(&conj, out, x) }

var conj = elementwise{Op: dispatch.Op{Name: "Conj", Vector: &asm.Conj, Scalar: &scalar.Unary{
	Int: unchanged[int64], Float: unchanged[float64], Complex: cmplx.Conj,
}}}

// Relu sets out to x, or to 0 where x is below 0. It keeps NaN.
func (k *Engine) Relu(out, x *strided.Tensor) error { return k.apply(&relu, out, x) }

// Relu is [Engine.Relu] as a step of a chain.
func (x Expr) Relu() Expr { return relu.of(x).merging(reluMerges) }

var relu = elementwise{Op: dispatch.Op{Name: "Relu", Vector: &asm.Relu, Scalar: &scalar.Unary{
	Int:   func(x int64) int64 { return max(x, 0) },
	Uint:  unchanged[uint64],
	Float: rectified,
}}}

func rectified(x float64) float64 {
	if x < 0 {
		return 0
	}
	return x
}
