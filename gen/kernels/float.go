package kernels

import (
	"cmp"
	"fmt"
	"math"
	"sync"

	"github.com/stridewise/stridewise/gen/fit"
	"github.com/stridewise/stridewise/gen/machine"
	"github.com/stridewise/stridewise/gen/vec"
)

// A floatFormat is the layout of a float32 or a float64.
type floatFormat struct {
	fraction int // bits after the point
	bias     int // of the exponent
	kept     int // significant bits of a result, which may be fewer than the format has
}

// The significant bits of the narrow floats.
const float16Digits, bfloat16Digits = 11, 8

func formatOf(x vec.Value) floatFormat {
	if x.Type == vec.F64 {
		return floatFormat{52, 1023, 53}
	}
	return floatFormat{23, 127, cmp.Or(x.Func().Digits, 24)}
}

// digits returns the significant bits.
func (f floatFormat) digits() int { return f.fraction + 1 }

// ulps returns the relative error that is at most n units in the last place of any number.
func (f floatFormat) ulps(n float64) float64 { return math.Ldexp(n, -f.digits()) }

// isRough reports whether results are rounded to a narrow float.
func (f floatFormat) isRough() bool { return f.kept < f.digits() }

// tolerance is ulps for a polynomial. A rough one may err by a quarter of a unit of the narrow float.
func (f floatFormat) tolerance(ulps float64) float64 {
	if f.isRough() {
		return math.Ldexp(0.25, -f.kept)
	}
	return f.ulps(ulps)
}

// parts returns how many floats a constant must be split into, given how many it takes for a full result.
func (f floatFormat) parts(n int) int {
	if f.isRough() {
		return max(n-1, 1)
	}
	return n
}

// rounder returns the number whose addition rounds a small one to the given bits
// after the point, and leaves those in the low bits of the sum.
func (f floatFormat) rounder(bits int) float64 { return math.Ldexp(1.5, f.fraction-bits) }

// bits returns the encoding of x.
func (f floatFormat) bits(x float64) vec.Bits {
	if f.fraction == 23 {
		return vec.Bits(math.Float32bits(float32(x)))
	}
	return vec.Bits(math.Float64bits(x))
}

// polynomial returns the shortest one that is within the given units in the last
// place of a goal, whose weights make errors relative. The name stands for goal.At.
func (f floatFormat) polynomial(name string, ulps float64, goal fit.Goal) []float64 {
	return remember(func() []float64 { return fit.Polynomial(goal, f.digits(), f.tolerance(ulps)) }, name, f, ulps, goal.Low, goal.High)
}

var remembered sync.Map

// remember computes a value once for each key, as a kernel is described many times in search of registers.
func remember[T any](compute func() T, key ...any) T {
	once, _ := remembered.LoadOrStore(fmt.Sprintln(key...), sync.OnceValue(compute))
	return once.(func() T)()
}

// bitsOf returns the lanes of x as unsigned integers.
func bitsOf(x vec.Value) vec.Value { return x.As(x.Type.Unsigned()) }

// withSignOf returns the magnitude of y with the sign of x.
func withSignOf(x, y vec.Value) vec.Value { return x.SignBit().Blend(x, y) }

// signedLike is withSignOf for a y whose sign is clear.
func signedLike(x, y vec.Value) vec.Value {
	if x.Func().Has(machine.Blend, x.Type) {
		return withSignOf(x, y)
	}
	return x.And(x.SignBit()).Or(y)
}

// quotient returns x/y, which is only an estimate if the result is rough.
func quotient(x, y vec.Value) vec.Value {
	if formatOf(y).isRough() && y.Func().Has(machine.Reciprocal, y.Type) {
		return x.Mul(y.Apply(machine.Reciprocal))
	}
	return x.Div(y)
}

// isOutside is false only where x is from low to below end, which are positive.
func isOutside(x vec.Value, low, end float64) vec.Mask {
	// The sum takes end to the least integer, so that one signed comparison tells.
	format, top := formatOf(x), vec.Bits(1)<<(8*x.Type.Size()-1)
	offset := top - format.bits(end)
	return x.As(x.Type.Signed()).Add(offset).Less(format.bits(low) + offset)
}
