package kernels

import (
	"github.com/stridewise/stridewise/gen/machine"
	"github.com/stridewise/stridewise/gen/output"
	"github.com/stridewise/stridewise/gen/vec"
)

func bitsFile() output.File {
	return elementwiseFile("bits",
		// A bool in memory that the library did not write may be any byte.
		logical(unary("LogicalNot", func(x vec.Value) vec.Value { return x.AtMost(1).Xor(1) })),
		logical(binary("LogicalAnd", func(x, y vec.Value) vec.Value { return x.AtMost(y).AtMost(1) })),
		logical(binary("LogicalOr", func(x, y vec.Value) vec.Value { return x.Or(y).AtMost(1) })),
		logical(binary("LogicalXor", func(x, y vec.Value) vec.Value { return x.AtMost(1).Xor(y.AtMost(1)) })),
		unary("BitwiseNot", vec.Value.Not, signless),
		binary("BitwiseAnd", vec.Value.And, signless),
		binary("BitwiseOr", vec.Value.Or, signless),
		binary("BitwiseXor", vec.Value.Xor, signless),
		binary("ShiftLeft", shift(machine.ShiftLeft), signless),
		binary("ShiftRight", shift(machine.ShiftRight), integers),
	)
}

// logical gives an op one loop, on bools. A chain looks for it under the float that it computes on.
func logical(op elementwise) elementwise {
	op.dtypes = []dtype{boolean, f32, f64}
	op.loopOf = func(dtype) dtype { return boolean }
	return op
}

// shift returns a shift that takes any count: one that is negative, or the width or more, moves every bit out.
func shift(op machine.Op) func(x, count vec.Value) vec.Value {
	return func(x, count vec.Value) vec.Value {
		return shiftLanes(op, x, count.As(x.Type.Unsigned()).AtMost(8*x.Type.Size()))
	}
}

// shiftLanes shifts by unsigned counts. Where small lanes have no such step, the even
// ones and the odd ones take turns in the high halves of lanes twice their size.
func shiftLanes(op machine.Op, x, count vec.Value) vec.Value {
	if x.Func().Has(op, x.Type) {
		return x.Apply(op, count.As(x.Type))
	}
	if x.Type == vec.I64 { // a negative number is shifted as its complement
		signs := x.Less(0).Select(x.Like(-1), 0)
		return shiftLanes(op, bitsOf(x.Xor(signs)), count).As(x.Type).Xor(signs)
	}
	width, pair := 8*x.Type.Size(), machine.Unsigned(2*x.Type.Size())
	low := 1<<width - 1
	inHighHalf := func(half, count vec.Value) vec.Value {
		if x.Type.IsSigned() {
			half = half.As(pair.Signed())
		}
		return shiftLanes(op, half, count).As(pair)
	}
	even := inHighHalf(x.As(pair).Shl(width), count.As(pair).And(low))
	odd := inHighHalf(x.As(pair).AndNot(low), count.As(pair).Shr(width))
	return odd.AndNot(low).Or(even.Shr(width)).As(x.Type)
}
