package kerneltest

import (
	"math"
	"math/big"
	"math/cmplx"

	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
	"github.com/stridewise/stridewise/strided/stridedtest"
)

// A function is an elementwise row that keeps its formula, for the tests that try every input.
type function struct {
	Op
	Formula
}

func rowsOf(functions []function) []Op {
	rows := make([]Op, len(functions))
	for i, f := range functions {
		rows[i] = Elementwise(f.Op, f.Formula)
	}
	return rows
}

func mathFunctions() []function {
	two, four := Bound{ULPs: 2}, Bound{ULPs: 4}
	positive := Everywhere(Domain{Low: 0.01, High: 9})
	periodic := Bound{ULPs: 4, Slack: Absolute(0x1p-20)}
	return []function{
		{Op{
			Name: "Exp", Summary: "eˣ", Call: Call1((*kernels.Engine).Exp), DTypes: Inexact, Vector: Floats,
			Bound: two, Domain: Everywhere(Domain{Overflow: 20}), Samples: exponents,
		}, Unary{Float: exp, Complex: cmplx.Exp}},
		{Op{
			Name: "Expm1", Summary: "eˣ − 1", Call: Call1((*kernels.Engine).Expm1), DTypes: Floats, Vector: Floats,
			Bound: four, Samples: exponents,
		}, Unary{Float: math.Expm1}},
		{Op{
			Name: "Log", Summary: "ln x", Call: Call1((*kernels.Engine).Log), DTypes: Inexact, Vector: Floats,
			Bound: two, Domain: positive, Samples: around(1, 0.05),
		}, Unary{Float: log, Complex: cmplx.Log}},
		{Op{
			Name: "Log1p", Summary: "ln(1 + x)", Call: Call1((*kernels.Engine).Log1p), DTypes: Floats, Vector: Floats,
			Bound: four, Domain: Everywhere(Domain{Low: -0.99, High: 9}), Samples: around(0, 0.05),
		}, Unary{Float: math.Log1p}},
		{Op{
			Name: "Rsqrt", Summary: "1 ÷ √x", Call: Call1((*kernels.Engine).Rsqrt), DTypes: Inexact, Vector: Floats,
			Bound: two, Domain: positive,
		}, Unary{
			Float:   func(x float64) float64 { return 1 / math.Sqrt(x) },
			Complex: func(x complex128) complex128 { return cmplx.Exp(-cmplx.Log(x) / 2) },
		}},
		{Op{
			Name: "Pow", Summary: "aᵇ", Call: Call2((*kernels.Engine).Pow), DTypes: Numbers, Vector: Floats,
			Bound: Bound{ULPs: 4, ComplexULPs: 64}, Domain: powDomain,
		}, Binary{Int: powInt, Uint: powUint, Float: pow, Complex: cmplx.Pow}},
		{Op{
			Name: "Sin", Summary: "sin x", Call: Call1((*kernels.Engine).Sin), DTypes: Inexact, Vector: Floats,
			Bound: periodic, Samples: angles,
		}, Unary{Float: math.Sin, Complex: cmplx.Sin}},
		{Op{
			Name: "Cos", Summary: "cos x", Call: Call1((*kernels.Engine).Cos), DTypes: Inexact, Vector: Floats,
			Bound: periodic, Samples: angles,
		}, Unary{Float: math.Cos, Complex: cmplx.Cos}},
		{Op{
			Name: "Atan2", Summary: "the angle of the point (b, a)", Call: Call2((*kernels.Engine).Atan2),
			DTypes: Floats, Vector: Floats, Bound: four,
		}, Binary{Float: func(y, x float64) float64 { return math.Copysign(math.Atan2(math.Abs(y), x), y) }}},
		{Op{
			Name: "Tanh", Summary: "tanh x", Call: Call1((*kernels.Engine).Tanh), DTypes: Inexact, Vector: Floats, Bound: four,
		}, Unary{Float: math.Tanh, Complex: func(x complex128) complex128 { return cmplx.Sinh(x) / cmplx.Cosh(x) }}},
		{Op{
			Name: "Erf", Summary: "erf x", Call: Call1((*kernels.Engine).Erf), DTypes: Floats, Vector: Floats, Bound: four,
		}, Unary{Float: math.Erf}},
	}
}

// exp is math.Exp without its early overflow, which on amd64 starts at 709.44.
func exp(x float64) float64 {
	if x > 700 {
		return math.Exp(x-8) * math.Exp(8)
	}
	return math.Exp(x)
}

// exponents returns a sample whose exponentials run from below the dtype's subnormals to past its largest value.
func exponents(g *Gen) []Sample {
	if g.DType.Kind() != strided.KindFloat {
		return nil
	}
	_, largest := stridedtest.Limits(g.DType)
	low, high := math.Ln2*math.Logb(stridedtest.ULP(0, g.DType)), math.Log(largest.Float())
	return []Sample{
		{Name: "every exponent", In: []*Array{g.Uniform(low-1, high+1, 999)}, Special: true},
		{Name: "the edge of overflow", In: []*Array{g.Uniform(high-1, high+0.1, 99)}, Special: true},
	}
}

// log is math.Log, which on amd64 is wrong for subnormals.
func log(x float64) float64 {
	if x < 0x1p-1022 {
		return math.Log(x*0x1p54) - 54*math.Ln2
	}
	return math.Log(x)
}

// around returns samples of floats within a distance of a point where the function is 0.
func around(zero, distance float64) func(*Gen) []Sample {
	return func(g *Gen) []Sample {
		if g.DType.Kind() != strided.KindFloat {
			return nil
		}
		return []Sample{{Name: "near its zero", In: []*Array{g.Uniform(zero-distance, zero+distance, 299)}}}
	}
}

// angles returns a sample in which small angles share vectors with those that need a longer reduction.
func angles(g *Gen) []Sample {
	switch g.DType {
	case strided.Float32:
		return []Sample{{Name: "large angles", In: []*Array{g.Uniform(-1.1e6, 1.1e6, 299)}}}
	case strided.Float64:
		powers := g.Uniform(30, 1023.9, 999).Map(func(v Value) Value {
			angle := math.Exp2(v.Float())
			if sin, cos := math.Sincos(angle); math.Abs(sin*cos) < 0.05 { // package math is too rough here to be the judge
				angle = v.Float()
			}
			return stridedtest.Float(angle)
		})
		return []Sample{{Name: "large angles", In: []*Array{powers}}}
	}
	return nil
}

func powDomain(dtype strided.DType, input int) Domain {
	switch {
	case dtype.Kind() == strided.KindInt && input == 1:
		return Domain{Low: -3, High: 70}
	case dtype.Kind() == strided.KindInt:
		return Domain{}
	case dtype.Kind() == strided.KindComplex:
		return Domain{Low: 0.25, High: 2}
	case input == 1:
		return Domain{Low: -4, High: 4}
	}
	return Domain{Low: 0.1, High: 9}
}

// pow takes a fractional power of x's exponent apart, as math.Pow errs in proportion to log x.
func pow(x, y float64) float64 {
	if x > 0 && !math.IsInf(x, 0) && y != math.Trunc(y) && math.Abs(y) < 500 {
		mantissa, exponent := math.Frexp(x)
		whole := math.Round(float64(exponent) * y)
		return math.Ldexp(math.Pow(mantissa, y)*math.Exp2(math.FMA(float64(exponent), y, -whole)), int(whole))
	}
	return math.Pow(x, y)
}

func powInt(x, y int64) int64 {
	if y < 0 && x != 1 && x != -1 {
		return 0
	}
	return int64(powUint(uint64(x), uint64(y)))
}

func powUint(x, y uint64) uint64 {
	modulus := new(big.Int).Lsh(big.NewInt(1), 64)
	return new(big.Int).Exp(new(big.Int).SetUint64(x), new(big.Int).SetUint64(y), modulus).Uint64()
}
