package kerneltest

import (
	"slices"

	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
	"github.com/stridewise/stridewise/strided/stridedtest"
)

func bitOps() []Op {
	type engine = kernels.Engine
	bits := slices.Concat(Integers, Bools)
	return []Op{
		logic(Op{Name: "LogicalNot", Summary: "not x", Call: Call1((*engine).LogicalNot)},
			1, func(x []Value) bool { return !x[0].Bool() }),
		logic(Op{Name: "LogicalAnd", Summary: "a and b", Call: Call2((*engine).LogicalAnd)},
			2, func(x []Value) bool { return x[0].Bool() && x[1].Bool() }),
		logic(Op{Name: "LogicalOr", Summary: "a or b", Call: Call2((*engine).LogicalOr)},
			2, func(x []Value) bool { return x[0].Bool() || x[1].Bool() }),
		logic(Op{Name: "LogicalXor", Summary: "a or b, but not both", Call: Call2((*engine).LogicalXor)},
			2, func(x []Value) bool { return x[0].Bool() != x[1].Bool() }),
		Elementwise(Op{Name: "BitwiseNot", Summary: "each bit of x flipped", Call: Call1((*engine).BitwiseNot), DTypes: bits, Vector: bits},
			Nary{Arity: 1, Of: func(x []Value, _ any) Value {
				if x[0].Kind() == strided.KindBool {
					return stridedtest.Bool(!x[0].Bool())
				}
				return stridedtest.Int(^x[0].Int())
			}}),
		onBits(Op{Name: "BitwiseAnd", Summary: "the bits in both a and b", Call: Call2((*engine).BitwiseAnd), DTypes: bits, Vector: bits},
			Binary{Int: func(a, b int64) int64 { return a & b }}),
		onBits(Op{Name: "BitwiseOr", Summary: "the bits in a or b", Call: Call2((*engine).BitwiseOr), DTypes: bits, Vector: bits},
			Binary{Int: func(a, b int64) int64 { return a | b }}),
		onBits(Op{Name: "BitwiseXor", Summary: "the bits in just one of a and b", Call: Call2((*engine).BitwiseXor), DTypes: bits, Vector: bits},
			Binary{Int: func(a, b int64) int64 { return a ^ b }}),
		onBits(Op{
			Name: "ShiftLeft", Summary: "x shifted left", Call: Call2((*engine).ShiftLeft),
			DTypes: Integers, Vector: Integers, Domain: shiftCounts,
		}, Binary{Int: func(x, n int64) int64 { return x << uint64(n) }}),
		onBits(Op{
			Name: "ShiftRight", Summary: "x shifted right, keeping its sign", Call: Call2((*engine).ShiftRight),
			DTypes: Integers, Vector: Integers, Domain: shiftCounts,
		}, Binary{Int: func(x, n int64) int64 { return x >> uint64(n) }, Uint: func(x, n uint64) uint64 { return x >> n }}),
	}
}

// logic completes the row of an op on the truth of each input.
func logic(op Op, arity int, holds func(x []Value) bool) Op {
	op.DTypes, op.Result, op.Domain = slices.Concat(Bools, Reals), Always(strided.Bool), Everywhere(Domain{Low: -1, High: 1})
	op.Vector = op.DTypes
	return Elementwise(op, Nary{Arity: arity, Of: func(x []Value, _ any) Value { return stridedtest.Bool(holds(x)) }})
}

// onBits completes the row of an op on two integers.
func onBits(op Op, f Binary) Op {
	op.Refusals = func(g *Gen) []Refusal {
		return []Refusal{g.badMix(strided.Float32, g.DType, strided.Float32)}
	}
	return Elementwise(op, f)
}

// shiftCounts gives the shifted integer its whole range, and the count a little more than the useful one.
func shiftCounts(dtype strided.DType, input int) Domain {
	if input == 0 {
		return Domain{Low: -0x1p62, High: 0x1p62}
	}
	return Domain{Low: -1, High: float64(8*dtype.Size() + 1)}
}
