package kernels

import (
	"math"

	"github.com/stridewise/stridewise/gen/fit"
	"github.com/stridewise/stridewise/gen/vec"
)

func sin(x vec.Value) vec.Value { return shiftedSin(x.Abs(), 0).Xor(x.And(x.SignBit())) }

func cos(x vec.Value) vec.Value { return shiftedSin(x.Abs(), 0.5) }

// shiftedSin returns sin(a + shift*π), for an a that is not negative.
func shiftedSin(a vec.Value, shift float64) vec.Value {
	largeAngle, reduceLarge := 0x1p20, reduceLargeFloat32 // from where three parts of π are not enough
	if a.Type == vec.F64 {
		largeAngle, reduceLarge = 0x1p44, reduceLargeFloat64
	}
	var angle vec.Value
	if formatOf(a).kept == float16Digits { // which has no large angle
		angle = reduceAngle(a, shift)
	} else {
		angle = a.Greater(largeAngle).Either(func(in ...vec.Value) vec.Value {
			large := reduceLarge(in[0], shift)
			return in[0].Greater(largeAngle).Select(large, reduceAngle(in[0], shift))
		}, func() vec.Value { return reduceAngle(a, shift) }, a)
	}

	// A large angle's rounded quotient may pick the farther multiple, which needs a margin of 0.1.
	// With this one, the float32 polynomial's roundings give exactly 1 at π/2 and no more beside it.
	const reach = math.Pi/2 + 0.12
	goal := fit.Goal{High: reach * reach, At: func(square fit.Number) (want, weight fit.Number) {
		r := square.Sqrt()
		return fit.Sin(r).Div(r).Sub(1).Div(square), r.Mul(square).Div(fit.Sin(r))
	}}
	square := angle.Mul(angle)
	sine := square.Horner(formatOf(a).polynomial("sin", 0.5, goal)...).Mul(square).MulAdd(angle, angle)
	if a.Type == vec.F64 {
		return sine.AtMost(1).AtLeast(-1)
	}
	return sine
}

// reduceAngle returns an angle within about ±π/2 that has the sine of a + shift*π.
func reduceAngle(a vec.Value, shift float64) vec.Value {
	format := formatOf(a)
	rounder := format.rounder(0)
	count := a.MulAdd(1/math.Pi, rounder)
	multiple := count.Sub(rounder)
	if shift != 0 {
		count = a.MulAdd(1/math.Pi, shift).Add(rounder)
		multiple = count.Sub(rounder).Sub(shift)
	}
	for _, part := range fit.Pi().Parts(format.parts(3), format.digits()) {
		a = multiple.NegMulAdd(part, a)
	}
	return negatedIfOdd(a, count)
}

// negatedIfOdd returns x, or -x where the lowest bit of count is set.
func negatedIfOdd(x, count vec.Value) vec.Value {
	return x.Xor(bitsOf(count).Shl(8*x.Type.Size() - 1).As(x.Type))
}

// reduceLargeFloat64 is reduceAngle for any large float64. Its product with each part of 1/2π is
// exactly two floats. Their fractions of a turn add up in two sums, of which the coarse one is exact.
func reduceLargeFloat64(a vec.Value, shift float64) vec.Value {
	const scale = 100 // keeps the last parts normal
	format := formatOf(a)
	a = a.Mul(math.Ldexp(1, -scale))
	coarse, fine := a.Like(shift/2).Var(), a.Like(0).Var()
	add := func(turns vec.Value) {
		turns = turns.Sub(turns.Round())
		rounded := turns.Add(format.rounder(44)).Sub(format.rounder(44))
		coarse.Set(rounded.Add(coarse))
		fine.Set(turns.Sub(rounded).Add(fine))
	}
	eachOf(a.Func(), fit.InverseTurn(21, scale), func(part vec.Value) {
		product := a.Mul(part)
		add(a.MulSub(part, product))
		add(product)
	})
	count := coarse.MulAdd(2, format.rounder(0))
	turns := count.Sub(format.rounder(0)).NegMulAdd(0.5, coarse).Add(fine)
	return negatedIfOdd(turns.Mul(2*math.Pi), count)
}

// reduceLargeFloat32 is reduceAngle for any float32.
func reduceLargeFloat32(a vec.Value, shift float64) vec.Value {
	return inFloat64(a, func(a vec.Value) vec.Value { return reduceWidenedAngle(a, shift) })
}

// reduceWidenedAngle is reduceAngle for a float32 held in a float64. Its product with
// each short part of 1/2π is exact, so dropping the whole turns as they come loses nothing.
func reduceWidenedAngle(a vec.Value, shift float64) vec.Value {
	turns := a.Var()
	turns.Set(0)
	eachOf(a.Func(), fit.Pi().Mul(2).Inverse().Parts(7, 27), func(part vec.Value) {
		sum := a.MulAdd(part, turns)
		turns.Set(sum.Sub(sum.Round()))
	})
	turns = turns.Add(shift / 2)
	turns = turns.Sub(turns.Round())
	mirrored := withSignOf(turns, turns.Like(0.5)).Sub(turns)
	return turns.Abs().Greater(0.25).Select(mirrored, turns).Mul(2 * math.Pi)
}

// eachOf writes a loop over some float64s, which is far shorter than a step for each.
func eachOf(f *vec.Func, numbers []float64, body func(vec.Value)) {
	var table []any
	for _, n := range numbers {
		table = append(table, n)
	}
	at := f.Data(vec.F64, table...)
	f.Repeat(f.Int(len(numbers)), func() {
		body(f.LoadSplat(vec.F64, at.At(0)))
		at.Advance(8)
	})
}

// inFloat64 runs a body on each half of a vector of float32s, widened.
func inFloat64(x vec.Value, body func(vec.Value) vec.Value) vec.Value {
	f := x.Func()
	halves := body(vec.Bundle(x, x.Swap(f.Bytes/2)).To(vec.F64)).To(vec.F32).Split()
	lowHalf := f.Table(vec.I32, func(lane int) any { return lane*8/f.Bytes - 1 }).As(vec.F32)
	return lowHalf.Blend(halves[0], halves[1].Swap(f.Bytes/2))
}

// atan2 returns the angle of the point (x, y). It finds that from the nearer axis, and then reflects it.
func atan2(y, x vec.Value) vec.Value {
	across, up := x.Abs(), y.Abs()
	steep := up.Greater(across)
	slope := steep.Select(across, up).Div(steep.Select(up, across))
	slope = up.Equal(across).Select(up.Equal(0).Select(up, 1), slope) // two zeros or two infinities have no quotient
	angle := unitAtan(slope)
	angle = steep.Select(angle.Like(math.Pi/2).Sub(angle), angle)
	return signedLike(y, x.As(x.Type.Signed()).Less(0).Select(angle.Like(math.Pi).Sub(angle), angle))
}

// unitAtan returns the arctangent of a slope from 0 to 1. In float64 it measures a steep one from the diagonal.
func unitAtan(slope vec.Value) vec.Value {
	within := func(slope vec.Value, reach float64) vec.Value {
		goal := fit.Goal{High: reach * reach, At: func(square fit.Number) (want, weight fit.Number) {
			r := square.Sqrt()
			return fit.Atan(r).Div(r).Sub(1).Div(square), r.Mul(square).Div(fit.Atan(r))
		}}
		square := slope.Mul(slope)
		return square.Horner(formatOf(slope).polynomial("atan", 0.5, goal)...).Mul(square).MulAdd(slope, slope)
	}
	if slope.Type == vec.F32 {
		return within(slope, 1)
	}
	steep := slope.Greater(0.5)
	return within(steep.Select(slope.Sub(1).Div(slope.Add(1)), slope), 0.5).Add(steep.Select(math.Pi/4, 0))
}
