package kerneltest

import (
	"cmp"
	"math"
	"math/cmplx"

	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
)

func arithmeticOps() []Op {
	return []Op{
		arithmetic(Op{Name: "Add", Summary: "a + b", Call: Call2((*kernels.Engine).Add), DTypes: Every, Vector: Numbers},
			Binary{Int: add[int64], Float: add[float64], Complex: add[complex128]}),
		arithmetic(Op{Name: "Sub", Summary: "a − b", Call: Call2((*kernels.Engine).Sub), DTypes: Numbers, Vector: Numbers},
			Binary{Int: sub[int64], Float: sub[float64], Complex: sub[complex128]}),
		arithmetic(Op{
			Name: "Mul", Summary: "a × b", Call: Call2((*kernels.Engine).Mul),
			DTypes: Every, Vector: Numbers,
		}, Binary{Int: mul[int64], Float: mul[float64], Complex: mul[complex128]}),
		arithmetic(Op{
			Name: "Div", Summary: "a ÷ b, as a float even for integers", Call: Call2((*kernels.Engine).Div),
			DTypes: Numbers, Vector: Numbers, Result: AtLeastFloat, Domain: Everywhere(Domain{NonZero: true, Overflow: 6e4}),
		}, Binary{Float: div[float64], Complex: div[complex128]}),
		Elementwise(Op{
			Name: "Reciprocal", Summary: "1 ÷ x", Call: Call1((*kernels.Engine).Reciprocal), Bound: CorrectlyRounded,
			DTypes: Inexact, Vector: Inexact, Domain: Everywhere(Domain{NonZero: true}),
		}, Unary{Float: func(x float64) float64 { return 1 / x }, Complex: func(z complex128) complex128 { return 1 / z }}),
		Elementwise(Op{
			Name: "Sqrt", Summary: "√x", Call: Call1((*kernels.Engine).Sqrt), Bound: CorrectlyRounded,
			DTypes: Inexact, Vector: Floats, Domain: radicands,
		}, Unary{Float: math.Sqrt, Complex: cmplx.Sqrt}),
		Elementwise(Op{
			Name: "Neg", Summary: "−x", Call: Call1((*kernels.Engine).Neg), DTypes: Numbers, Vector: Numbers,
		}, Unary{Int: neg[int64], Float: neg[float64], Complex: neg[complex128]}),
		Elementwise(Op{
			Name: "Abs", Summary: "the magnitude of x", Call: Call1((*kernels.Engine).Abs), Bound: CorrectlyRounded,
			DTypes: Numbers, Vector: Numbers, Result: strided.DType.Part,
		}, Unary{
			Int: func(x int64) int64 { return max(x, -x) }, Uint: itself[uint64], Float: math.Abs,
			Complex: func(z complex128) complex128 { return complex(cmplx.Abs(z), 0) },
		}),
		Elementwise(Op{
			Name: "Sign", Summary: "−1, 0 or 1", Call: Call1((*kernels.Engine).Sign), DTypes: Reals, Vector: Reals,
		}, Unary{Int: signOf[int64], Uint: signOf[uint64], Float: signOf[float64]}),
		Elementwise(Op{
			Name: "Conj", Summary: "the complex conjugate of x", Call: Call1((*kernels.Engine).Conj), DTypes: Numbers, Vector: Numbers,
		}, Unary{Int: itself[int64], Float: itself[float64], Complex: cmplx.Conj}),
	}
}

func radicands(dtype strided.DType, _ int) Domain {
	if dtype.Kind() == strided.KindComplex {
		return Domain{}
	}
	return Domain{High: 100}
}

func itself[T any](x T) T { return x }

func signOf[T int64 | uint64 | float64](x T) T {
	if math.IsNaN(float64(x)) {
		return x
	}
	return T(cmp.Compare(x, 0))
}

type number interface{ int64 | float64 | complex128 }

func neg[T number](x T) T    { return -x }
func add[T number](a, b T) T { return a + b }
func sub[T number](a, b T) T { return a - b }
func mul[T number](a, b T) T { return a * b }
func div[T number](a, b T) T { return a / b }

// arithmetic completes the row of a correctly rounded op with two inputs.
func arithmetic(op Op, f Binary) Op {
	op.Bound, op.Samples, op.Refusals = CorrectlyRounded, promotions, demotions
	if op.Domain == nil {
		op.Domain = Everywhere(Domain{Overflow: 6e4})
	}
	return Elementwise(op, f)
}

// promotions returns samples of mixed dtypes for an op with two inputs.
func promotions(g *Gen) []Sample {
	if !g.First() {
		return nil
	}
	const f32 = strided.Float32
	return []Sample{
		g.Mixed(f32, f32, strided.Float16),
		g.Mixed(f32, strided.BFloat16, strided.Float16),
		g.Mixed(f32, strided.Bool, f32),
		g.Mixed(f32, f32, strided.Int32),
		g.Mixed(f32, strided.Uint8, strided.Uint8),
		g.Mixed(strided.Float64, f32, f32),
		g.Mixed(strided.Complex64, f32, strided.Complex32),
		g.Mixed(g.op.result(strided.Int16), strided.Int8, strided.Uint8),
		g.Mixed(g.op.result(strided.Int32), strided.Int8, strided.Int8),
		g.Mixed(g.op.result(strided.Int64), strided.Uint32, strided.Int16),
	}
}

// demotions returns mixes of dtypes that an op with two inputs must refuse.
func demotions(g *Gen) []Refusal {
	if !g.First() {
		return nil
	}
	return []Refusal{
		g.badMix(strided.Int32, strided.Int32, strided.Float32),
		g.badMix(strided.Float32, strided.Complex64, strided.Float32),
		g.badMix(strided.Int64, strided.Uint64, strided.Int8),
	}
}

// badMix is like Mixed, for dtypes that must be refused.
func (g *Gen) badMix(out strided.DType, in ...strided.DType) Refusal {
	s := g.Mixed(out, in...)
	s.OutShape = s.In[0].Shape
	return Refusal{s, strided.ErrDType}
}
