package fit

import (
	"math"
	"testing"
)

func TestFunctionsAgreeWithPackageMath(t *testing.T) {
	tests := map[string]struct {
		got  func(Number) Number
		want func(float64) float64
	}{
		"Exp": {Exp, math.Exp}, "Log": {Log, math.Log}, "Tanh": {Tanh, math.Tanh},
		"Sin": {Sin, math.Sin}, "Atan": {Atan, math.Atan}, "Erf": {Erf, math.Erf},
	}
	for name, test := range tests {
		for _, x := range []float64{0.01, 0.7, 1, 3.9} {
			if got, want := test.got(Of(x)).Float(), test.want(x); math.Abs(got-want) > 1e-15*math.Abs(want) {
				t.Errorf("%s(%v) = %v, want %v", name, x, got, want)
			}
		}
	}
}

func TestPiHasTheBitsThatLargeAnglesNeed(t *testing.T) {
	const digits = "3.14159265358979323846264338327950288419716939937510582097494459230781640628"
	want, _ := blank().SetString(digits)
	if miss := Pi().Sub(Number{want}).Abs().Float(); miss > 0x1p-220 {
		t.Errorf("π is off by %v", miss)
	}
}

// The best cubic for x⁵ on [-1, 1] leaves a Chebyshev polynomial, of height 1/16.
func TestPolynomialIsNearlyTheBest(t *testing.T) {
	goal := Goal{Low: -1, High: 1, At: func(x Number) (want, weight Number) { return x.Mul(x).Mul(x).Mul(x).Mul(x), Of(1) }}
	got := Polynomial(goal, 24, 1.05/16)
	if len(got) != 4 || math.Abs(got[1]+5.0/16) > 0.01 || math.Abs(got[3]-5.0/4) > 0.01 {
		t.Errorf("got %v, want about [0 -0.3125 0 1.25]", got)
	}
	for _, c := range got {
		if mantissa, _ := math.Frexp(c); mantissa != float64(float32(mantissa)) {
			t.Errorf("%v has more than 24 bits", c)
		}
	}
}
