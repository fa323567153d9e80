package kernels

import (
	"github.com/stridewise/stridewise/gen/machine"
	"github.com/stridewise/stridewise/gen/output"
	"github.com/stridewise/stridewise/gen/vec"
)

func arithFile() output.File {
	add := binary("Add", vec.Value.Add, floats, narrow, complexes, []dtype{c32}, signless).exactly()
	sub := binary("Sub", vec.Value.Sub, floats, narrow, complexes, []dtype{c32}, signless).exactly()
	mul := binary("Mul", vec.Value.Mul, floats, narrow, signless).besides(mulComplex, c32, c64, c128).exactly()
	div := binary("Div", vec.Value.Div, floats, narrow).besides(divComplex, complexes...).exactly()
	abs := unary("Abs", vec.Value.Abs, floats, signed).keeping(unsigned).besides(magnitude, complexes...).onBits(absHalves, f16.and(bf16))
	abs.realResult = true
	return elementwiseFile("arith",
		add, sub, mul, div, add.byScalar(), sub.byScalar(), mul.byScalar(), div.byScalar(),
		unary("Neg", vec.Value.Neg, floats, complexes, signless).onBits(negHalves, f16.and(bf16), c32),
		abs,
		unary("Sign", sign, reals).onBits(signHalves, narrow...),
		unary("Sqrt", sqrt, floats, narrow),
		unary("Reciprocal", reciprocal, floats, narrow).besides(reciprocalComplex, complexes...),
		unary("Conj", conj, complexes).keeping(reals).onBits(conjHalves, c32),
		unary("Relu", relu, floats, signed).keeping(unsigned).onBits(reluHalves, narrow...),
		unary("Floor", vec.Value.Floor, floats, narrow).keeping(integers),
		unary("Ceil", vec.Value.Ceil, floats, narrow).keeping(integers),
		unary("Round", vec.Value.Round, floats, narrow).keeping(integers),
		unary("Trunc", vec.Value.Trunc, floats, narrow).keeping(integers),
	)
}

func reciprocal(x vec.Value) vec.Value { return x.Like(1).Div(x) }

func sign(x vec.Value) vec.Value {
	switch {
	case x.Type.IsFloat():
		unit := x.And(x.SignBit()).Or(1)
		return x.Abs().Greater(0).Select(unit, x.Abs())
	case x.Type.IsSigned():
		return x.AtMost(1).AtLeast(-1)
	}
	return x.AtMost(1)
}

// relu keeps NaN, and gives the same zero on every back end.
func relu(x vec.Value) vec.Value {
	if x.Type.IsFloat() && x.Func().Has(machine.Maximum, x.Type) { // such a machine turns -0 to +0
		return x.Less(0).Select(0, x)
	}
	return x.AtLeast(0)
}
