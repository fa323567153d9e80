package kernels

import (
	"math"

	"github.com/stridewise/stridewise/gen/fit"
	"github.com/stridewise/stridewise/gen/machine"
	"github.com/stridewise/stridewise/gen/vec"
)

func sigmoid(x vec.Value) vec.Value {
	if canScale(x) && formatOf(x).isRough() {
		return onePlusExpOfMinus(x, expULPs).Apply(machine.Reciprocal)
	}
	return x.Like(1).Div(onePlusExpOfMinus(x.AtLeast(-overflowingExp(x)), expULPs))
}

func silu(x vec.Value) vec.Value {
	x = x.AtLeast(-overflowingExp(x))
	return quotient(x, onePlusExpOfMinus(x, expULPs/2.0))
}

// softplus is max(x, 0) + log(1 + e), where e = exp(-|x|) is at most 1.
func softplus(x vec.Value) vec.Value {
	return modestLog1p(exp(x.Or(x.SignBit()))).Add(x.AtLeast(0))
}

// modestLog1p returns log(1 + e), for an e from 0 to 1.
func modestLog1p(e vec.Value) vec.Value {
	if e.Type == vec.F64 { // a polynomial in e would be long, so this is 2*atanh(r/2)
		goal := fit.Goal{High: 4.0 / 9, At: func(square fit.Number) (want, weight fit.Number) {
			s := square.Sqrt().Div(2)
			return fit.Atanh(s).Div(s).Sub(1).Div(square), square
		}}
		r := e.Div(e.MulAdd(0.5, 1))
		square := r.Mul(r)
		return square.Horner(formatOf(e).polynomial("softplus", 0.5, goal)...).Mul(square).MulAdd(r, r)
	}
	goal := fit.Goal{High: 1, At: func(e fit.Number) (want, weight fit.Number) {
		log := fit.Log(e.Add(1))
		return log.Sub(e).Div(e.Mul(e)), e.Mul(e).Div(log)
	}}
	return e.Horner(formatOf(e).polynomial("softplus", 0.3, goal)...).Mul(e).MulAdd(e, e)
}

func elu(x, alpha vec.Value) vec.Value {
	return x.Less(0).Select(modestExpm1(x.AtLeast(-saturatingExp(x)).AtMost(0)).Mul(alpha), x)
}

func leakyRelu(x, slope vec.Value) vec.Value { return x.Greater(0).Select(x, x.Mul(slope)) }

// hardsigmoid rounds its slope up, so that it reaches 0 and 1 at ±3.
func hardsigmoid(x vec.Value) vec.Value {
	return x.MulAdd(math.Nextafter(1.0/6, 1), 0.5).AtLeast(0).AtMost(1)
}

func hardswish(x vec.Value) vec.Value { return x.AtLeast(-3).Mul(hardsigmoid(x)) }

func gelu(x vec.Value) vec.Value {
	if hasCurves(x) {
		return gated(x, normalTail)
	}
	return gatedUpTo(x, erfcEnd*math.Sqrt2, func(a vec.Value) vec.Value { return erfc(a.Mul(1 / math.Sqrt2)).Mul(0.5) })
}

func geluTanh(x vec.Value) vec.Value {
	if x.Type == vec.F32 {
		return gated(x, tanhTail)
	}
	const slope = -2 * math.Sqrt2 / math.SqrtPi
	return gatedUpTo(x, 8, func(a vec.Value) vec.Value {
		return a.Like(1).Div(onePlusExpOfMinus(a.Mul(a).MulAdd(slope*0.044715, slope).Mul(a), expULPs))
	})
}

// gatedUpTo is gated for a tail that is a formula, and is taken to be 0 from an end on.
func gatedUpTo(x vec.Value, end float64, tail func(a vec.Value) vec.Value) vec.Value {
	a := x.Abs().AtMost(end)
	chance := tail(a)
	return a.NegMulAdd(a.Less(end).Select(chance, 0), x.AtLeast(0))
}

// gated returns x times the chance that a symmetric distribution is below x, given the chance that it is above |x|.
func gated(x vec.Value, tail curve) vec.Value {
	tail = tail.in(formatOf(x))
	a := x.Abs().AtMost(tail.limit(x))
	if x.Func().Has(machine.MinAbs, x.Type) { // it drops a NaN, which the last step brings back
		a = x.Apply(machine.MinAbs, tail.limit(x))
	}
	return a.NegMulAdd(tail.evaluate(a), x.AtLeast(0))
}

var normalTail = curve{name: "normal tail", ends: [2]float64{5.25, 8.25}, ulps: 3, absolute: true, direct: true, at: func(x fit.Number) fit.Number {
	return fit.Of(1).Sub(fit.Erf(x.Div(fit.Of(2).Sqrt()))).Div(2)
}}

var tanhTail = curve{name: "tanh tail", ends: [2]float64{5}, ulps: 3, absolute: true, direct: true, at: func(x fit.Number) fit.Number {
	u := x.Mul(x).Mul(0.044715).Add(1).Mul(x).Mul(fit.Of(2).Div(fit.Pi()).Sqrt())
	return fit.Of(1).Sub(fit.Tanh(u)).Div(2)
}}
