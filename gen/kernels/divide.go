package kernels

import (
	"math"

	"github.com/stridewise/stridewise/gen/machine"
	"github.com/stridewise/stridewise/gen/output"
	"github.com/stridewise/stridewise/gen/vec"
)

func divideFile() output.File {
	// A float32 quotient may round to a whole number that the true one falls short of.
	floorQuotient, truncQuotient := binary("FloorDivide", floorDivide, floats), binary("TruncDivide", truncDivide, floats)
	floorQuotient.inFloat64, truncQuotient.inFloat64 = true, true
	return elementwiseFile("divide",
		floorQuotient,
		truncQuotient,
		binary("Fmod", fmod, floats),
		binary("Remainder", remainder, floats),
	)
}

func truncDivide(a, b vec.Value) vec.Value { return a.Div(b).Trunc() }

// floorDivide steps back where the quotient rounded up to a whole number, which the sign of what is left shows.
func floorDivide(a, b vec.Value) vec.Value {
	q := a.Div(b).Floor()
	left := q.Equal(0).Select(a, q.NegMulAdd(b, a)) // b may be infinite
	q = opposes(left, b).Select(q.Sub(1), q)
	return isInf(a).And(b.NotEqual(0)).Select(math.NaN(), q)
}

// opposes is true where x is neither zero nor NaN, and has not the sign of y.
func opposes(x, y vec.Value) vec.Mask { return x.Xor(y.And(y.SignBit())).Less(0) }

func fmod(a, b vec.Value) vec.Value { return modulus(a.Abs(), b.Abs()).Or(a.And(a.SignBit())) }

func remainder(a, b vec.Value) vec.Value {
	r := fmod(a, b)
	return b.SignBit().Blend(b, opposes(r, b).Select(r.Add(b), r))
}

// modulus returns what is left of a once b is taken from it as often as it fits, exactly. Neither is negative.
func modulus(a, b vec.Value) vec.Value {
	f := a.Func()
	left := a.Less(math.Inf(1)).And(b.Greater(0)).Select(a, math.NaN()).Var()

	// One reduction is exact while the quotient is a whole number that a float can hold.
	// A larger one is done as long division, with digits of this base.
	base := map[vec.Type]float64{vec.F32: 0x1p23, vec.F64: 0x1p52}[a.Type]
	isFar := func(step vec.Value) vec.Mask { return left.GreaterEqual(step.Mul(base)) }
	f.Rarely(isFar(b).Any(), func() {
		step := b.Var()
		f.DoWhile(anyLane(func() vec.Mask { return isFar(step) }), func() {
			step.Set(isFar(step).Select(step.Mul(base), step))
		})
		f.DoWhile(anyLane(func() vec.Mask { return step.Greater(b) }), func() {
			left.Set(reduceOnce(left, step))
			step.Set(step.Mul(1 / base).AtLeast(b))
		})
	})
	return reduceOnce(left, b)
}

// reduceOnce is modulus for a small quotient. Rounding can make that too large by one, but never too small.
func reduceOnce(a, b vec.Value) vec.Value {
	left := a.Div(b).Trunc().NegMulAdd(b, a)
	left = left.Less(0).Select(left.Add(b), left)
	return a.Less(b).Select(a, left) // b may be infinite
}

// anyLane is the condition that a mask, computed anew for each test, is true somewhere.
func anyLane(mask func() vec.Mask) vec.Condition {
	return func(want bool, to *machine.Label) { mask().Any()(want, to) }
}
