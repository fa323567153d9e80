package kernels

import (
	"math"

	"github.com/stridewise/stridewise/gen/machine"
	"github.com/stridewise/stridewise/gen/output"
	"github.com/stridewise/stridewise/gen/vec"
)

func compareFile() output.File {
	choose := ternary("Where", where, reals, narrow, []dtype{boolean, c32, c64}).fixing(map[int]dtype{1: boolean})
	choose.loopOf = unsignedLike
	return elementwiseFile("compare",
		comparison("Eq", vec.Value.Equal, floats, signless).
			besides(func(in ...vec.Value) vec.Value { return sameComplex64(in[0], in[1]).Bools() }, wholeComplex64),
		comparison("Ne", vec.Value.NotEqual, floats, signless).
			besides(func(in ...vec.Value) vec.Value { return sameComplex64(in[0], in[1]).Not().Bools() }, wholeComplex64),
		comparison("Lt", vec.Value.Less, reals),
		comparison("Le", vec.Value.LessEqual, reals),
		predicate("IsNaN", vec.Value.IsNaN),
		predicate("IsInf", isInf),
		binary("Minimum", vec.Value.Minimum, reals).onBits(minimumHalves, narrow...),
		binary("Maximum", vec.Value.Maximum, reals).onBits(maximumHalves, narrow...),
		ternary("Clamp", clamp, reals).taking(shortcut{dtypes: floats, prepare: clampBetween}),
		choose,
	)
}

func comparison(name string, holds func(x vec.Value, y any) vec.Mask, dtypes ...[]dtype) elementwise {
	body := func(x, y vec.Value) vec.Value { return holds(x, y).Bools() }
	return binary(name, body, dtypes...).fixing(map[int]dtype{0: boolean})
}

func predicate(name string, holds func(x vec.Value) vec.Mask) elementwise {
	body := func(x vec.Value) vec.Value { return holds(x).Bools() }
	return unary(name, body, floats).fixing(map[int]dtype{0: boolean})
}

func isInf(x vec.Value) vec.Mask { return x.Abs().Equal(math.Inf(1)) }

func clamp(x, low, high vec.Value) vec.Value { return x.Maximum(low).Minimum(high) }

// clampBetween settles in advance what the cheap minimum and maximum leave open: a
// bound's NaN, and a zero's sign, which is the bound's wherever they could disagree.
func clampBetween(_ vec.Type, bounds ...vec.Value) formula {
	low, high := bounds[0], bounds[1]
	if low.Func().Has(machine.Maximum, low.Type) {
		return func(in ...vec.Value) vec.Value { return clamp(in[0], low, high) }
	}
	cleared := low.SignBit().AndNot(low)
	set := low.IsNaN().Or(high.IsNaN()).Select(math.NaN(), high.And(high.SignBit()))
	return func(in ...vec.Value) vec.Value { return in[0].AtLeast(low).AndNot(cleared).AtMost(high).Or(set) }
}

func where(condition, yes, no vec.Value) vec.Value {
	return condition.To(yes.Type).Equal(0).Select(no, yes)
}
