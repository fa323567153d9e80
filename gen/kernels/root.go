package kernels

import (
	"math"

	"github.com/stridewise/stridewise/gen/fit"
	"github.com/stridewise/stridewise/gen/machine"
	"github.com/stridewise/stridewise/gen/vec"
)

// sqrt returns √x, correctly rounded. The divider is slow on wide vectors, so it
// takes only the first of a bundle, while the multipliers find the same bits for the rest.
func sqrt(x vec.Value) vec.Value {
	vectors := x.Split()
	if x.Type != vec.F32 || len(vectors) == 1 || !x.Func().Has(machine.InverseRoot, x.Type) {
		return x.Sqrt()
	}
	rest := vec.Bundle(vectors[1:]...)
	return vec.Bundle(vectors[0].Sqrt(), refinedRoot(rest))
}

// refinedRoot is Markstein's square root of a float32. Twice, it adds what is left over times half the inverse root.
func refinedRoot(x vec.Value) vec.Value {
	const least = 0x1p-100 // below it, what is left over may underflow
	return isOutside(x, least, math.Inf(1)).Either(func(in ...vec.Value) vec.Value { return in[0].Sqrt() }, func() vec.Value {
		inverse := x.Apply(machine.InverseRoot)
		root, half := x.Mul(inverse), inverse.Mul(0.5)
		miss := root.NegMulAdd(half, 0.5)
		root, half = root.MulAdd(miss, root), half.MulAdd(miss, half)
		return root.NegMulAdd(root, x).MulAdd(half, root)
	}, x)
}

// rsqrt returns 1/√x.
func rsqrt(x vec.Value) vec.Value {
	format := formatOf(x)
	if x.Func().Has(machine.InverseRoot, x.Type) {
		estimate := x.Apply(machine.InverseRoot)
		if format.isRough() {
			return estimate
		}
		// At 0 and at +Inf the estimate is exact but its miss is NaN, which this target's Min drops.
		return improveInverseRoot(estimate, x.Mul(estimate).NegMulAdd(estimate, 1).Apply(machine.Min, 1), 0x1p-13)
	}
	smallest := math.Ldexp(1, 1-format.bias)
	return isOutside(x, smallest, math.Inf(1)).Either(func(in ...vec.Value) vec.Value {
		x := in[0]
		return isOutside(x, smallest, math.Inf(1)).Select(reciprocal(x.Sqrt()), normalRsqrt(x))
	}, func() vec.Value { return normalRsqrt(x) }, x)
}

// normalRsqrt is rsqrt for a positive, normal number. Halving its bits halves its logarithm, roughly.
func normalRsqrt(x vec.Value) vec.Value {
	format := formatOf(x)
	guess := bitsOf(x).Like(format.bits(1) + format.bits(1)/2).Sub(bitsOf(x).Shr(1)).As(x.Type)
	const most = 32.0 / 27 // of x*guess², which is at least 1
	goal := fit.Goal{Low: 1, High: most, At: func(square fit.Number) (want, weight fit.Number) {
		return square.Sqrt().Inverse(), square.Sqrt()
	}}
	const tolerance = 0x1p-14
	coefficients := remember(func() []float64 { return fit.Polynomial(goal, format.digits(), tolerance) }, "rsqrt", format)
	estimate := x.Mul(guess).Mul(guess).Horner(coefficients...).Mul(guess)
	if format.isRough() {
		return estimate
	}
	return improveInverseRoot(estimate, x.Mul(estimate).NegMulAdd(estimate, 1), 2*tolerance)
}

// improveInverseRoot returns estimate / √(1 - miss), for a miss within a reach of 0.
func improveInverseRoot(estimate, miss vec.Value, reach float64) vec.Value {
	series := []float64{0.5}
	for n := 2.0; math.Pow(reach, n) > formatOf(miss).ulps(2); n++ {
		series = append(series, series[len(series)-1]*(2*n-1)/(2*n))
	}
	return miss.Horner(series...).Mul(estimate).MulAdd(miss, estimate)
}
