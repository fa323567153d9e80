package kernels

import (
	"math"

	"github.com/stridewise/stridewise/gen/fit"
	"github.com/stridewise/stridewise/gen/loop"
	"github.com/stridewise/stridewise/gen/machine"
	"github.com/stridewise/stridewise/gen/vec"
)

// exp returns e**x within 2 units in the last place, for any float32 or float64.
func exp(x vec.Value) vec.Value {
	if canScale(x) && formatOf(x).isRough() {
		return roughExp(x, 1)
	}
	anywhere := func(x vec.Value) vec.Value {
		p := reduceExp(x, expEntries(x), 1, 2)
		return p.grownAnywhere(p.rest.Mul(p.slope(expULPs)))
	}
	if canScale(x) {
		// A huge x leaves any rest at all. But a polynomial of even degree stays
		// positive, and Scale makes an infinity of that, or of NaN times 2**Inf.
		return anywhere(x.AtLeast(-vanishingExp(x)))
	}
	slow := func(in ...vec.Value) vec.Value { return anywhere(expDomain(in[0])) }
	return x.Abs().Greater(normalExpLimit(x)).Either(slow, func() vec.Value {
		p := reduceExp(x, expEntries(x), 1, 2)
		return p.grown(p.rest.Mul(p.slope(expULPs)))
	}, x)
}

// expNonPositive returns e**x for an x of at most 0, without a branch.
// It gives 1 for 0, 0 for -Inf and NaN for NaN. Beyond 3 units in the last place, it errs by less
// than rounding x does, and a result that should be subnormal may be 0 or any subnormal.
func expNonPositive(x vec.Value) vec.Value {
	lowest := -float64(formatOf(x).bias) * math.Ln2 // whose power has no bit set
	if canScale(x) {
		lowest *= 2
	}
	p := reduceExp(x.AtLeast(lowest), expEntries(x), 1, 1)
	return p.growth(2).Mul(p.power())
}

// onePlusExpOfMinus returns 1 + e**-x, for an x no lower than -overflowingExp(x). Its polynomial may err by some ulps.
func onePlusExpOfMinus(x vec.Value, ulps float64) vec.Value {
	if canScale(x) && formatOf(x).isRough() {
		return roughExp(x, -1).Add(1)
	}
	p := reduceExp(x.AtMost(normalExpLimit(x)), expEntries(x), -1, 2)
	return p.growth(ulps).MulAdd(p.power(), 1)
}

// roughExp returns e**(sign*x) for any x, on a target that can scale.
func roughExp(x vec.Value, sign float64) vec.Value {
	goal := fit.Goal{High: 1, At: func(r fit.Number) (want, weight fit.Number) {
		want = fit.Exp(r.Mul(fit.Ln2()))
		return want, want.Inverse()
	}}
	power := x.Mul(sign * math.Log2E)
	return power.Apply(machine.Fraction).Horner(formatOf(x).polynomial("exp2", 0, goal)...).Apply(machine.Scale, power)
}

// expm1 returns e**x - 1. It works on half the result, as the whole one's power of 2 may overflow.
func expm1(x vec.Value) vec.Value {
	tiny := x.Abs().Less(formatOf(x).ulps(1))
	p := reduceExp(x.AtLeast(-saturatingExp(x)).AtMost(overflowingExp(x)), 1, 1, 2)
	power := p.powerOver(2)
	half := p.excess().MulAdd(power, power.Sub(0.5))
	return tiny.Select(x, half.Add(half))
}

// modestExpm1 returns e**x - 1, for an x within ±saturatingExp(x).
// One part of ln 2 is enough for callers whose results level off as |x| grows.
func modestExpm1(x vec.Value) vec.Value {
	p := reduceExp(x, 1, 1, 1)
	power := p.power()
	return p.excess().MulAdd(power, power.Sub(1))
}

func canScale(x vec.Value) bool { return x.Func().Has(machine.Scale, x.Type) }

// expEntries returns the size of the table of powers. One of 4 saves less than it costs.
func expEntries(x vec.Value) int {
	f := x.Func()
	entries := f.TableSize(x.Type)
	if f.Has(machine.Weave, x.Type.Unsigned()) {
		entries = f.TableSize(vec.F32)
	}
	if entries > 4 && !formatOf(x).isRough() {
		return entries
	}
	return 1
}

// expULPs is the error that exp's polynomial may have. The float32 quadratic beside 32 entries just meets it.
const expULPs = 1

// normalExpLimit returns a bound on |x| within which e**x is a normal number.
func normalExpLimit(x vec.Value) float64 { return float64(formatOf(x).bias-2) * math.Ln2 }

// overflowingExp returns an x whose e**x, and whose power, just overflow.
func overflowingExp(x vec.Value) float64 { return float64(formatOf(x).bias+1) * (math.Ln2 + 0x1p-20) }

// saturatingExp returns an x from which 1 ± e**-x rounds to 1.
func saturatingExp(x vec.Value) float64 { return float64(formatOf(x).digits()+4) * math.Ln2 }

// vanishingExp returns an x from which e**-x rounds to 0.
func vanishingExp(x vec.Value) float64 {
	return float64(formatOf(x).bias+formatOf(x).digits()+1) * math.Ln2
}

// expDomain brings x within what grownAnywhere takes, without changing e**x.
func expDomain(x vec.Value) vec.Value { return x.AtLeast(-vanishingExp(x)).AtMost(overflowingExp(x)) }

// An expSplit holds e**(sign*x) as 2**steps * e**(sign*rest). Steps is a multiple of 1/entries, and rest is small.
type expSplit struct {
	floatFormat
	entries, sign int
	steps, rest   vec.Value
	count         vec.Value // has steps*entries in its low bits
}

// reduceExp splits e**(sign*x), taking ln 2 in the given number of parts.
func reduceExp(x vec.Value, entries, sign, parts int) expSplit {
	p := expSplit{floatFormat: formatOf(x), entries: entries, sign: sign, rest: x}
	rounder := p.rounder(loop.Log2(entries))
	p.count = x.MulAdd(float64(sign)*math.Log2E, rounder)
	p.steps = p.count.Sub(rounder)
	for _, part := range fit.Ln2().Mul(sign).Parts(p.parts(parts), p.digits()) {
		p.rest = p.steps.NegMulAdd(part, p.rest)
	}
	return p
}

// goal returns that of a polynomial in rest, given as a function of rest and of e**(sign*rest).
func (p expSplit) goal(at func(r, grown fit.Number) (want, weight fit.Number)) fit.Goal {
	reach := 1.002 * math.Ln2 / 2 / float64(p.entries) // a rounded product may pick the farther step
	return fit.Goal{Low: -reach, High: reach, At: func(r fit.Number) (want, weight fit.Number) {
		return at(r, fit.Exp(r.Mul(p.sign)))
	}}
}

// slope returns (e**(sign*rest) - 1) / rest, closely enough to give the power within some ulps.
func (p expSplit) slope(ulps float64) vec.Value {
	goal := p.goal(func(r, grown fit.Number) (want, weight fit.Number) { return grown.Sub(1).Div(r), r.Div(grown) })
	return p.rest.Horner(p.polynomial(map[int]string{1: "exp", -1: "exp of minus"}[p.sign], ulps, goal)...)
}

// growth returns e**(sign*rest).
func (p expSplit) growth(ulps float64) vec.Value { return p.slope(ulps).MulAdd(p.rest, 1) }

// excess returns e**rest - 1 with a small relative error. The sign must be 1.
func (p expSplit) excess() vec.Value { return p.curvature(0.5).MulAdd(p.rest.Mul(p.rest), p.rest) }

// curvature returns (excess - rest) / rest², closely enough to give the excess within some ulps.
func (p expSplit) curvature(ulps float64) vec.Value {
	goal := p.goal(func(r, grown fit.Number) (want, weight fit.Number) {
		return grown.Sub(1).Sub(r).Div(r.Mul(r)), r.Mul(r).Div(grown.Sub(1))
	})
	return p.rest.Horner(p.polynomial("expm1", ulps, goal)...)
}

// root returns 2**(i/entries).
func (p expSplit) root(i int) fit.Number {
	return remember(func() fit.Number { return fit.Exp(fit.Ln2().Mul(i).Div(p.entries)) }, "root of 2", i, p.entries)
}

// lookup returns entry(i), where i/entries is the fraction of steps.
func (p expSplit) lookup(entry func(i int) any) vec.Value {
	if p.entries == 1 {
		return p.count.Like(entry(0))
	}
	return p.count.Index(p.entries).Lookup(entry)
}

// fractionalPower returns 2 to the fraction of steps.
func (p expSplit) fractionalPower() vec.Value {
	return p.lookup(func(i int) any { return p.root(i).Round(p.digits()) })
}

// power returns 2**steps, which must be a normal number or just overflow.
func (p expSplit) power() vec.Value {
	if canScale(p.steps) {
		return p.fractionalPower().Apply(machine.Scale, p.steps)
	}
	return p.powerOver(1)
}

// powerOver returns 2**steps / divisor, by adding to the bits of the exponent.
func (p expSplit) powerOver(divisor int) vec.Value {
	shift := p.fraction - loop.Log2(p.entries)
	// The shift brings the index along, so each entry takes its own back out.
	entry := p.lookup(func(i int) any { return p.bits(p.root(i).Div(divisor).Round(p.digits())) - vec.Bits(i)<<shift })
	return bitsOf(p.count).Shl(shift).Add(bitsOf(entry)).As(p.count.Type)
}

// grown returns 2**steps * (1 + excess), which must be a normal number.
func (p expSplit) grown(excess vec.Value) vec.Value {
	power := p.power()
	return excess.MulAdd(power, power)
}

// grownAnywhere is grown for a result that may also be subnormal, zero or infinite.
func (p expSplit) grownAnywhere(excess vec.Value) vec.Value {
	if canScale(excess) {
		power := p.fractionalPower()
		return excess.MulAdd(power, power).Apply(machine.Scale, p.steps)
	}
	// Half of the exponent waits for a multiplication, which rounds as it should.
	half := bitsOf(p.count).Shr(loop.Log2(p.entries) + 1).Shl(p.fraction)
	power := bitsOf(p.power()).Sub(half).As(excess.Type)
	return excess.MulAdd(power, power).Mul(half.Add(p.bits(1)).As(excess.Type))
}
