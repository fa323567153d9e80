package kernels

import (
	"math"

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

// pow returns x**y for float32s. Squares and cubes, which models are full of, are plain products.
func pow(x, y vec.Value) vec.Value {
	twoOrThree := func(y vec.Value) vec.Mask { return bitsOf(y).AndNot(1 << 22).Equal(formatOf(y).bits(2)) }
	return twoOrThree(y).Either(func(in ...vec.Value) vec.Value {
		x, y := in[0], in[1]
		product := x.Mul(x).Mul(y.Equal(3).Select(x, 1)).Var()
		x.Func().If(twoOrThree(y).Not().Any(), func() {
			high, low := longProduct(x, y)
			product.Set(twoOrThree(y).Select(product, awkwardPow(x, y, high, low)))
		})
		return product
	}, func() vec.Value { return generalPow(x, y) }, x, y)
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

// longEntries returns the size of pow's tables. Fewer than 8 would leave too much to its polynomials.
func longEntries(x vec.Value) int { return max(x.Func().TableSize(x.Type), 8) }

// longLog returns log(x) as a sum of two, to about 31 bits.
func longLog(x vec.Value) (high, low vec.Value) {
	const ulps = 1.0 / 256
	p := reduceLog(x, longEntries(x))
	lead, square := p.rest, p.rest.Mul(p.rest)
	var small vec.Value
	if p.entries >= finePieces {
		small = p.rest.Horner(p.series(2, ulps)...).MulAdd(square, p.low)
	} else { // the second term is too large to round
		half := p.rest.Mul(0.5)
		lead = half.NegMulAdd(p.rest, p.rest)
		lost := half.NegMulAdd(p.rest, p.rest.Sub(lead))
		small = p.rest.Horner(p.series(3, ulps)...).Mul(p.rest).MulAdd(square, p.low.Add(lost))
	}
	high = p.high.Add(lead).Add(small)
	return high, p.high.Sub(high).Add(lead).Add(small)
}

// reduceLongExp splits e**(high + low). Its excess makes up for the rounding of
// the table too, so that a power that a float32 can hold comes out exact.
func reduceLongExp(high, low vec.Value) (p expSplit, excess vec.Value) {
	p = reduceExp(high, longEntries(high), 1, 2)
	p.rest = p.rest.Add(low)
	lost := p.lookup(func(i int) any { return p.root(i).Div(p.root(i).Round(p.digits())).Sub(1).Float() })
	return p, p.slope(0.05).MulAdd(p.rest, lost)
}
