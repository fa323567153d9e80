package kernels

import (
	"github.com/stridewise/stridewise/gen/fit"
	"github.com/stridewise/stridewise/gen/vec"
)

// erf is a curve where it can be. Elsewhere it is 1 - erfc, or a polynomial where that would cancel.
func erf(x vec.Value) vec.Value {
	if hasCurves(x) {
		return erfCurve.odd(x)
	}
	const near = 0.5
	goal := fit.Goal{High: near * near, At: func(square fit.Number) (want, weight fit.Number) {
		r := square.Sqrt()
		return fit.Erf(r).Div(r).Sub(1), r.Div(fit.Erf(r))
	}}
	a := x.Abs().AtMost(erfcEnd)
	far := a.Like(1).Sub(erfc(a))
	small := a.Mul(a).Horner(formatOf(x).polynomial("erf", 1, goal)...).MulAdd(a, a)
	return signedLike(x, a.Less(near).Select(small, far))
}

// erfcEnd is where 1 - erfc rounds to 1 in float64.
const erfcEnd = 6

// erfc returns 1 - erf(a) with an error that is small beside 1, for a float64 from 0 to erfcEnd.
// It is e**-a² times a function that is smooth in a / (a + bend).
func erfc(a vec.Value) vec.Value {
	const bend = 3.0
	goal := fit.Goal{High: erfcEnd / (erfcEnd + bend), At: func(u fit.Number) (want, weight fit.Number) {
		a := u.Mul(bend).Div(fit.Of(1).Sub(u))
		grown := fit.Exp(a.Mul(a))
		return fit.Of(1).Sub(fit.Erf(a)).Mul(grown), grown.Inverse()
	}}
	bell := expNonPositive(a.Mul(a.Neg()))
	return a.Div(a.Add(bend)).Horner(formatOf(a).polynomial("erfc", 1, goal)...).Mul(bell)
}
