package kerneltest

import (
	"math"
	"math/big"

	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
	"github.com/stridewise/stridewise/strided/stridedtest"
)

func roundingOps() []Op {
	rounding := func(name, summary string, call func(*kernels.Engine, *strided.Tensor, *strided.Tensor) error, f func(float64) float64) Op {
		return Elementwise(Op{Name: name, Summary: summary, Call: Call1(call), DTypes: Reals, Vector: Reals}, Unary{Int: itself[int64], Float: f})
	}
	quotient, rest := func(a, b uint64) uint64 { return a / b }, func(a, b uint64) uint64 { return a % b }
	return []Op{
		rounding("Floor", "x rounded down", (*kernels.Engine).Floor, math.Floor),
		rounding("Ceil", "x rounded up", (*kernels.Engine).Ceil, math.Ceil),
		rounding("Round", "x rounded to nearest, ties to even", (*kernels.Engine).Round, math.RoundToEven),
		rounding("Trunc", "x rounded toward zero", (*kernels.Engine).Trunc, math.Trunc),
		division(Op{Name: "FloorDivide", Summary: "a ÷ b, rounded down", Call: Call2((*kernels.Engine).FloorDivide), Bound: Bound{ULPs: 1}},
			Binary{Int: floorOfInts, Uint: quotient, Float: floorOfFloats}),
		division(Op{Name: "TruncDivide", Summary: "a ÷ b, rounded toward zero", Call: Call2((*kernels.Engine).TruncDivide)},
			Binary{Int: div[int64], Uint: quotient, Float: func(a, b float64) float64 { return math.Trunc(a / b) }}),
		division(Op{Name: "Remainder", Summary: "a mod b, with the sign of b", Call: Call2((*kernels.Engine).Remainder), Bound: CorrectlyRounded},
			Binary{Int: func(a, b int64) int64 { return a - b*floorOfInts(a, b) }, Uint: rest, Float: remainderOfFloats}),
		division(Op{Name: "Fmod", Summary: "a mod b, with the sign of a", Call: Call2((*kernels.Engine).Fmod)},
			Binary{Int: func(a, b int64) int64 { return a % b }, Uint: rest, Float: math.Mod}),
	}
}

// division completes the row of an op that refuses to divide an integer by zero.
func division(op Op, f Binary) Op {
	op.DTypes, op.Vector = Reals, Except(Reals, strided.Uint32, strided.Int64, strided.Uint64)
	op.Domain = func(_ strided.DType, input int) Domain { return Domain{NonZero: input == 1} }
	op.Refusals = func(g *Gen) []Refusal {
		if g.DType.Kind() != strided.KindInt {
			return nil
		}
		shape := []int{3, 2, 9}
		s := Sample{Name: "a late zero", In: g.Inputs(shape, shape), OutShape: shape}
		s.In[1].Values[52] = stridedtest.Int(0)
		return []Refusal{{s, strided.ErrInvalid}}
	}
	return Elementwise(op, f)
}

func floorOfInts(a, b int64) int64 {
	if a%b != 0 && (a < 0) != (b < 0) {
		return a/b - 1
	}
	return a / b
}

func floorOfFloats(a, b float64) float64 {
	switch q := a / b; {
	case a == 0 || b == 0 || math.IsNaN(q):
		return q
	case math.IsInf(a, 0):
		return math.NaN()
	case math.Abs(a) < math.Abs(b) && math.Signbit(q):
		return -1
	case math.Abs(a) < math.Abs(b):
		return 0
	}
	exact := new(big.Rat).Quo(new(big.Rat).SetFloat64(a), new(big.Rat).SetFloat64(b))
	floor, _ := new(big.Int).Div(exact.Num(), exact.Denom()).Float64()
	return floor
}

func remainderOfFloats(a, b float64) float64 {
	left := math.Mod(a, b)
	if left != 0 && (a < 0) != (b < 0) {
		left += b
	}
	return math.Copysign(left, b)
}
