package kernels

import (
	"math"
	"slices"

	"github.com/stridewise/stridewise/gen/output"
	"github.com/stridewise/stridewise/gen/vec"
)

func divideFile() output.File {
	return heavyFile("divide",
		// A float32 quotient may round to a whole number that the true one falls short of.
		binary("FloorDivide", floorDivide, floats).inFloat64().onInt32(wholeQuotient(vec.Value.Floor)),
		binary("TruncDivide", truncDivide, floats).inFloat64().onInt32(wholeQuotient(vec.Value.Trunc)),
		binary("Remainder", remainder, floats).onInt32(wholeRemainder(vec.Value.Floor)),
		binary("Fmod", fmod, floats).onInt32(wholeRemainder(vec.Value.Trunc)),
	)
}

// inFloat64 has an op compute on float64s, whatever its dtype.
func (op elementwise) inFloat64() elementwise {
	op.wide = op.dtypes
	return op
}

// onInt32 adds a loop for int32s. No hardware divides vectors of them, but float64 does so exactly.
func (op elementwise) onInt32(body formula) elementwise {
	op.divides = true
	op.wide = append(slices.Clone(op.wide), i32)
	return op.besides(body, i32)
}

func wholeQuotient(round func(vec.Value) vec.Value) formula {
	return func(in ...vec.Value) vec.Value {
		q := round(in[0].Div(in[1]))
		return q.Equal(0x1p31).Select(-0x1p31, q).To(vec.I32) // the least int32 over -1 wraps
	}
}

func wholeRemainder(round func(vec.Value) vec.Value) formula {
	return func(in ...vec.Value) vec.Value {
		a, b := in[0], in[1]
		return round(a.Div(b)).NegMulAdd(b, a).To(vec.I32)
	}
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
		step := left.Var() // one for each vector of the bundle, which b may not have
		step.Set(b)
		f.DoWhile(vec.Anew(func() vec.Condition { return isFar(step).Any() }), func() {
			step.Set(isFar(step).Select(step.Mul(base), step))
		})
		f.DoWhile(vec.Anew(func() vec.Condition { return step.Greater(b).Any() }), func() {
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
