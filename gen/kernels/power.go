package kernels

import (
	"math"

	"github.com/stridewise/stridewise/gen/fit"
	"github.com/stridewise/stridewise/gen/vec"
)

// pow returns x**y.
func pow(x, y vec.Value) vec.Value {
	plain := inGroup(y, 2, 3).Some().Or(inGroup(y, 0.5, -1).Some())
	high, low := longProduct(x, y)
	// As bits, the NaN that a negative x gives is large too.
	awkward := high.Abs().As(x.Type.Signed()).Greater(formatOf(x).bits(normalExpLimit(x)))
	return awkward.Some().Or(plain).Either(func(in ...vec.Value) vec.Value {
		x, y := in[0], in[1]
		power := awkwardPow(x, y)
		return isPlainPower(y).Select(plainPow(y)(x), power)
	}, func() vec.Value {
		p, excess := reduceLongExp(high, low)
		return p.grown(excess)
	}, x, y)
}

// isPlainPower is true of the powers that need no logarithm: 2 and 3, which models are full of, and ±½ and ±1.
func isPlainPower(y vec.Value) vec.Mask { return inGroup(y, 2, 3).Or(inGroup(y, 0.5, -1)) }

// inGroup is true where y differs from first only in bits in which last does.
func inGroup(y vec.Value, first, last float64) vec.Mask {
	format := formatOf(y)
	return bitsOf(y).AndNot(format.bits(first) ^ format.bits(last)).Equal(format.bits(first))
}

// plainPow returns the function that raises to plain powers.
func plainPow(y vec.Value) func(x vec.Value) vec.Value {
	cubes, small := y.Equal(3), y.Less(2)
	return func(x vec.Value) vec.Value {
		power := x.Mul(x).Mul(cubes.Select(x, 1)).Var()
		x.Func().Rarely(small.Any(), func() {
			base, roots := x.Var(), y.Abs().Less(1)
			x.Func().If(roots.Any(), func() { // IEEE 754 has the roots of -Inf and of -0 positive
				base.Set(roots.Select(x.Equal(math.Inf(-1)).Select(math.Inf(1), x.Add(0).Sqrt()), x))
			})
			x.Func().If(y.Less(0).Any(), func() { base.Set(y.Less(0).Select(reciprocal(base), base)) })
			power.Set(small.Select(base, power))
		})
		return power
	}
}

// onePlainPower is the shortcut for a call whose exponent is one plain power.
var onePlainPower = shortcut{
	dtypes: floats, unroll: 2,
	serves: func(y ...vec.Value) vec.Mask { return isPlainPower(y[0]) },
	prepare: func(_ vec.Type, y ...vec.Value) formula {
		raise := plainPow(y[0])
		return func(in ...vec.Value) vec.Value { return raise(in[0]) }
	},
}

// longProduct returns y*log(x) as a sum of two, since the exponential magnifies its error.
func longProduct(x, y vec.Value) (high, low vec.Value) {
	logHigh, logLow := longLog(x)
	high = y.Mul(logHigh)
	return high, y.MulAdd(logLow, y.MulSub(logHigh, high))
}

// awkwardPow is pow for any x and y, with the special cases of IEEE 754.
func awkwardPow(x, y vec.Value) vec.Value {
	high, low := longProduct(x.Abs(), y)
	unit := y.Equal(0).Or(x.Abs().Equal(1))
	limited := expDomain(unit.Select(0, high))
	p, excess := reduceLongExp(limited, limited.Equal(high).AndNot(unit).Select(low, 0))
	magnitude := p.grownAnywhere(excess)

	whole, half := y.Round().Equal(y), y.Mul(0.5)
	odd := whole.And(half.Round().NotEqual(half))
	undefined := x.Less(0).And(x.Greater(math.Inf(-1))).AndNot(whole)
	return undefined.Select(math.NaN(), odd.Select(withSignOf(x, magnitude), magnitude))
}

// longEntries returns the size of pow's tables. In float32, fewer than 8 would leave too much to its polynomials.
func longEntries(x vec.Value) int {
	if x.Type == vec.F64 {
		return x.Func().TableSize(x.Type)
	}
	return max(x.Func().TableSize(x.Type), 8)
}

// longLog returns log(x) as a sum of two, with at least 6 more bits than one would have.
func longLog(x vec.Value) (high, low vec.Value) {
	exact, lead, small := logTerms(x)
	high = exact.Add(lead).Add(small)
	return high, exact.Sub(high).Add(lead).Add(small)
}

// logTerms returns log(x) as a sum of three, of which only the last is rounded.
func logTerms(x vec.Value) (exact, lead, small vec.Value) {
	const ulps = 1.0 / 256
	if longEntries(x) == 1 {
		p := reduceAtanh(x)
		lead = p.s.Add(p.s)
		// The quotient's remainder is exact, 2/(2+r) is 1-s, and the slope of atanh is about 1+s*s.
		lost := p.s.NegMulAdd(p.r, p.r.Sub(lead)).Mul(p.s.Horner(1, -1, 1, -1))
		ln2 := fit.Ln2().Fixed(42) // short enough for exact multiples, and below ln 2, so that infinities add up
		small = p.series(ulps).MulAdd(p.s.Mul(p.square), p.exponent.MulAdd(fit.Ln2().Sub(ln2).Float(), lost))
		return p.exponent.Mul(ln2), lead, small
	}
	p := reduceLog(x, longEntries(x))
	square := p.rest.Mul(p.rest)
	if p.entries >= finePieces {
		return p.high, p.rest, p.rest.Horner(p.series(2, ulps)...).MulAdd(square, p.low)
	}
	half := p.rest.Mul(0.5) // the second term is too large to round
	lead = half.NegMulAdd(p.rest, p.rest)
	lost := half.NegMulAdd(p.rest, p.rest.Sub(lead))
	return p.high, lead, p.rest.Horner(p.series(3, ulps)...).Mul(p.rest).MulAdd(square, p.low.Add(lost))
}

// reduceLongExp splits e**(high + low). Its excess makes up for the rounding of
// the table too, so that a power that a float can hold comes out exact.
func reduceLongExp(high, low vec.Value) (p expSplit, excess vec.Value) {
	if longEntries(high) == 1 { // the rest is too large to round
		p = reduceExp(high, 1, 1, 1)
		low = p.steps.NegMulAdd(fit.Ln2().Parts(2, p.digits())[1], low)
		tail := p.curvature(0.1).Mul(p.rest.Mul(p.rest))
		return p, p.rest.Add(1).Add(tail).MulAdd(low, tail).Add(p.rest)
	}
	p = reduceExp(high, longEntries(high), 1, 2)
	p.rest = p.rest.Add(low)
	lost := p.lookup(func(i int) any { return p.root(i).Div(p.root(i).Round(p.digits())).Sub(1).Float() })
	return p, p.slope(0.05).MulAdd(p.rest, lost)
}
