package kernels

import (
	"fmt"
	"math"

	"github.com/stridewise/stridewise/gen/fit"
	"github.com/stridewise/stridewise/gen/loop"
	"github.com/stridewise/stridewise/gen/machine"
	"github.com/stridewise/stridewise/gen/vec"
)

// log returns the natural logarithm within 2 units in the last place, for any float32 or float64.
func log(x vec.Value) vec.Value {
	if x.Func().Has(machine.Mantissa, x.Type) {
		p := reduceLog(x, x.Func().TableSize(x.Type))
		if p.isRough() {
			return p.rest.Horner(p.series(1, 0)...).MulAdd(p.rest, p.high)
		}
		small := p.rest.Horner(p.series(2, 0.5)...).MulAdd(p.rest.Mul(p.rest), p.low)
		return small.Add(p.rest).Add(p.high)
	}
	p := reduceAtanh(x)
	shortfall := p.series(0.1).NegMulAdd(p.square, p.r) // 2s is r - s*r, whose larger term is exact
	return p.exponent.MulAdd(math.Ln2, p.s.NegMulAdd(shortfall, p.r))
}

// An atanhSplit serves where there is no table. It holds log(x) as exponent*ln 2 + log(1+r),
// where log(1+r) = 2*atanh(s) = 2s + s*square*series.
type atanhSplit struct{ exponent, r, s, square vec.Value }

func reduceAtanh(x vec.Value) atanhSplit {
	mantissa, exponent := decompose(x, math.Sqrt2/2)
	r := mantissa.Sub(1)
	s := r.Div(mantissa.Add(1))
	return atanhSplit{exponent, r, s, s.Mul(s)}
}

func (p atanhSplit) series(ulps float64) vec.Value {
	const reach = 0.0295 // of square
	goal := fit.Goal{High: reach, At: func(square fit.Number) (want, weight fit.Number) {
		s := square.Sqrt()
		return fit.Atanh(s).Div(s).Sub(1).Mul(2).Div(square), square.Div(2)
	}}
	return p.square.Horner(formatOf(p.s).polynomial("atanh", ulps, goal)...)
}

// log1p returns log(1 + x). It adds back what rounding the sum lost.
func log1p(x vec.Value) vec.Value {
	sum := x.Add(1)
	if formatOf(x).isRough() { // the sum is exact, unless x is so near 0 or so large that it does not matter
		return x.Abs().Less(formatOf(x).tolerance(0)).Select(x, log(sum))
	}
	lost := x.Sub(sum.Sub(1)).Div(sum)
	return withSignOf(x, log(sum).Add(lost.NumberAtLeast(-1))) // it is NaN beside an infinite logarithm
}

// decompose returns x as mantissa * 2**exponent, with a mantissa from least up to
// twice that. For an x that is not positive and finite, the exponent is log(x), or the mantissa is NaN.
func decompose(x vec.Value, least float64) (mantissa, exponent vec.Value) {
	if least == 1 && x.Func().Has(machine.Mantissa, x.Type) {
		return x.Apply(machine.Mantissa), x.Apply(machine.Exponent)
	}
	format := formatOf(x)
	smallest, infinity := vec.Bits(1)<<format.fraction, math.Inf(1)
	parts := isOutside(x, math.Ldexp(1, 1-format.bias), infinity).EitherOf(func(in ...vec.Value) []vec.Value {
		x := in[0]
		subnormal := x.As(x.Type.Signed()).Less(smallest)
		parts := decomposeNormal(subnormal.Select(x.Mul(math.Ldexp(1, format.fraction)), x), least)
		exponent := x.Less(infinity).Select(parts[1].Sub(subnormal.Select(x.Like(format.fraction), 0)), x)
		return []vec.Value{parts[0], x.Less(0).Select(math.NaN(), x.Equal(0).Select(-infinity, exponent))}
	}, func() []vec.Value { return decomposeNormal(x, least) }, x)
	return parts[0], parts[1]
}

// decomposeNormal returns the mantissa and the exponent of a positive, normal number.
func decomposeNormal(x vec.Value, least float64) []vec.Value {
	format := formatOf(x)
	if x.Type == vec.F32 {
		shifted := x.As(vec.I32).Sub(format.bits(least))
		mantissa := shifted.And(1<<format.fraction - 1).Add(format.bits(least))
		return []vec.Value{mantissa.As(x.Type), shifted.Shr(format.fraction).To(x.Type)}
	}
	shifted := bitsOf(x).Add(format.bits(1) - format.bits(least))
	mantissa := shifted.And(1<<format.fraction - 1).Add(format.bits(least))
	// Not every target converts 64-bit integers, so the exponent goes into the low bits of a float.
	rounder := format.rounder(0)
	exponent := shifted.Shr(format.fraction).Or(format.bits(rounder)).As(x.Type).Sub(rounder + float64(format.bias))
	return []vec.Value{mantissa.As(x.Type), exponent}
}

// A logSplit holds log(x) as high + low + log(1 + rest). High and rest have no rounding error.
type logSplit struct {
	floatFormat
	entries         int
	high, low, rest vec.Value
}

// reduceLog multiplies x's mantissa by a short number from a table, which brings it near 1. The first
// entry is 1 and the last is 1/2, so that high and low are 0 for an x on either side of 1.
func reduceLog(x vec.Value, entries int) logSplit {
	p := logSplit{floatFormat: formatOf(x), entries: entries}
	mantissa, exponent := decompose(x, 1)
	index := mantissa.MulAdd(entries-1, p.rounder(0)+1).Index(entries)
	p.rest = mantissa.MulAdd(index.Lookup(func(i int) any { return p.factor(i) }), -1)

	ln2 := p.logOfInverse(entries - 1)
	p.high = exponent.MulAdd(ln2[0], index.Lookup(func(i int) any { return p.logOfInverse(i)[0] }))
	p.low = exponent.MulAdd(ln2[1], index.Lookup(func(i int) any { return p.logOfInverse(i)[1] }))
	return p
}

// logOfInverse returns -log(factor(i)) in two parts. The first is so short that adding a multiple of another
// is exact. Neither is negative, so that those of an infinite exponent add up.
func (p logSplit) logOfInverse(i int) [2]float64 {
	return remember(func() [2]float64 {
		bits := p.digits() - loop.Log2(2*(p.bias+1))
		log := fit.Log(fit.Of(p.factor(i)).Inverse())
		if p.isRough() {
			return [2]float64{log.Round(p.digits())}
		}
		high := max(log.Sub(math.Ldexp(0.5, -bits)).Fixed(bits), 0)
		return [2]float64{high, log.Sub(high).Round(p.digits())}
	}, "log table", p.floatFormat, p.entries, i)
}

// factor returns about the inverse of entry i's mantissas, in as many bits as leave rest exact.
func (p logSplit) factor(i int) float64 {
	for bits := 12; ; bits-- {
		factor := fit.Of(p.entries - 1).Div(p.entries - 1 + i).Fixed(bits)
		if low, high := p.reach(i, factor); max(-low, high) <= math.Ldexp(2, -bits) {
			return factor
		}
	}
}

// reach returns the least and the greatest rest that entry i gives with a factor.
func (p logSplit) reach(i int, factor float64) (low, high float64) {
	last := float64(p.entries - 1)
	at := func(place float64) float64 { return fit.Of(place).Div(last).Add(1).Mul(factor).Sub(1).Float() }
	return at(max(float64(i)-0.5, 0)), at(min(float64(i)+0.5, last))
}

// series returns a polynomial for the terms of log(1 + rest) from a power on, divided by that power of rest.
func (p logSplit) series(from int, ulps float64) []float64 {
	goal := fit.Goal{At: func(r fit.Number) (want, weight fit.Number) {
		want, weight = fit.Log(r.Add(1)), r.Inverse()
		for power := 1; power < from; power++ {
			want, weight = want.Div(r).Sub(float64(power%2*2-1)/float64(power)), weight.Mul(r)
		}
		return want.Div(r), weight.Mul(r)
	}}
	for i := range p.entries {
		low, high := p.reach(i, p.factor(i))
		goal.Low, goal.High = min(goal.Low, low), max(goal.High, high)
	}
	return p.polynomial(fmt.Sprint("log from ", from), ulps, goal)
}
