package kernels

import (
	"math"

	"github.com/stridewise/stridewise/gen/output"
	"github.com/stridewise/stridewise/gen/vec"
)

func compareFile() output.File {
	choose := ternary("Where", where, reals, narrow, []dtype{boolean, c32, c64}).fixing(map[int]dtype{1: boolean})
	choose.loopOf = unsignedLike
	return elementwiseFile("compare",
		comparison("Eq", vec.Value.Equal, floats, signless),
		comparison("Ne", vec.Value.NotEqual, floats, signless),
		comparison("Lt", vec.Value.Less, reals),
		comparison("Le", vec.Value.LessEqual, reals),
		predicate("IsNaN", vec.Value.IsNaN),
		predicate("IsInf", isInf),
		binary("Minimum", vec.Value.Minimum, reals, narrow),
		binary("Maximum", vec.Value.Maximum, reals, narrow),
		ternary("Clamp", clamp, reals),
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

func where(condition, yes, no vec.Value) vec.Value {
	return condition.To(yes.Type).Equal(0).Select(no, yes)
}
