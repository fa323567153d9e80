package kernels

import (
	"math"

	"github.com/stridewise/stridewise/gen/fit"
	"github.com/stridewise/stridewise/gen/machine"
	"github.com/stridewise/stridewise/gen/vec"
)

// rsqrt returns 1/√x.
func rsqrt(x vec.Value) vec.Value {
	if x.Type != vec.F32 || !x.Func().Has(machine.InverseRoot, x.Type) {
		return x.Like(1).Div(x.Sqrt())
	}
	estimate := x.Apply(machine.InverseRoot)
	// At 0 and at +Inf the estimate is exact but its miss is NaN, which this target's Min drops.
	miss := x.Mul(estimate).NegMulAdd(estimate, 1).Apply(machine.Min, 1)
	return miss.MulAdd(estimate.Mul(0.5), estimate)
}

// pow returns x**y. Squares and cubes, which models are full of, are plain products.
func pow(x, y vec.Value) vec.Value {
	f, format := x.Func(), formatOf(x)
	twoOrThree := func(y vec.Value) vec.Mask {
		return bitsOf(y).AndNot(format.bits(2) ^ format.bits(3)).Equal(format.bits(2))
	}
	product := func(x, y vec.Value) vec.Value { return x.Mul(x).Mul(y.Equal(3).Select(x, 1)) }
	slowly := func(in ...vec.Value) []vec.Value {
		x, y := in[0], in[1]
		high, low := longProduct(x, y)
		return []vec.Value{twoOrThree(y).Select(product(x, y), awkwardPow(x, y, high, low))}
	}
	var power vec.Value
	f.RarelyElse(twoOrThree(y).Any(), func() {
		f.IfElse(twoOrThree(y).Not().Any(),
			func() { power.Set(vec.OneByOne(1, slowly, x, y)[0]) },
			func() { power.Set(product(x, y)) })
	}, func() { power = generalPow(x, y).Var() })
	return power
}

// generalPow returns e**(y*log(x)).
func generalPow(x, y vec.Value) vec.Value {
	high, low := longProduct(x, y)
	// As bits, a negative number and a NaN are large too.
	awkward := bitsOf(withSignOf(x, high)).Greater(formatOf(x).bits(normalExpLimit(x)))
	return awkward.Either(func(in ...vec.Value) vec.Value { return awkwardPow(in[0], in[1], in[2], in[3]) }, func() vec.Value {
		p, excess := reduceLongExp(high, low)
		return p.grown(excess)
	}, x, y, high, low)
}

// longProduct returns y*log|x| as a sum of two, since the exponential magnifies its error.
func longProduct(x, y vec.Value) (high, low vec.Value) {
	logHigh, logLow := longLog(x.Abs())
	high = y.Mul(logHigh)
	return high, y.MulAdd(logLow, y.MulSub(logHigh, high))
}

// awkwardPow finishes pow for any x and y, with the special cases of IEEE 754.
func awkwardPow(x, y, high, low vec.Value) vec.Value {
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
