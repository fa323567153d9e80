package kernels

import (
	"github.com/stridewise/stridewise/gen/fit"
	"github.com/stridewise/stridewise/gen/vec"
)

// tanh is a curve where tables are large, and elsewhere (e**2x - 1) / (e**2x + 1).
func tanh(x vec.Value) vec.Value {
	if x.Func().TableSize(x.Type) == finePieces || formatOf(x).isRough() {
		return tanhCurve.odd(x)
	}
	a := x.Abs()
	grown := modestExpm1(a.Add(a).AtMost(saturatingExp(x)))
	return signedLike(x, grown.Div(grown.Add(2)))
}

var (
	// The roundings of tanh's direct pieces use most of its bound, so sweep it again after any change.
	tanhCurve = curve{name: "tanh", at: fit.Tanh, ends: [2]float64{8.6}, level: 1, ulps: 1, direct: true, octaves: 4}
	erfCurve  = curve{name: "erf", at: fit.Erf, ends: [2]float64{3.92, 5.93}, level: 1, ulps: 1}
)
