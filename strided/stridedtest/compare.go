package stridedtest

import (
	"bytes"
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"github.com/stridewise/stridewise/strided"
)

// Tolerance is how far a float or complex result may be from the right answer. Integers
// and bools must always be equal. The zero Tolerance asks for the right answer rounded once.
//
// NaN matches NaN, whatever its payload, and an infinity matches only the same one.
type Tolerance struct {
	// ULPs is the error allowed, in units in the last place of the right answer in the
	// result's dtype. For a complex number both are measured by the modulus.
	ULPs float64
	// Slack, if not nil, gives an absolute error that element i, in row-major order, may have besides.
	Slack func(i int) float64
	// AnyZero lets a zero have the wrong sign.
	AnyZero bool
}

// Mismatch is the error of a result that is too far from the right answer.
type Mismatch struct {
	Index        []int // of the first wrong element
	Got, Want    Value
	ULPs         float64 // how far apart they are; 0 for integers
	Allowed      float64 // in the same units
	Wrong, Total int     // elements
}

func (m *Mismatch) Error() string {
	distance := ""
	if m.ULPs > 0 {
		distance = fmt.Sprintf(", %.3g ULPs apart where %.3g are allowed", m.ULPs, m.Allowed)
	}
	return fmt.Sprintf("at %v got %v, want %v%s (%d of %d wrong)", m.Index, m.Got, m.Want, distance, m.Wrong, m.Total)
}

// Compare returns nil if got is within tolerance of want, and a [*Mismatch] if some element
// is not. want may be more precise than got's dtype.
func Compare(got *strided.Tensor, want *Array, tolerance Tolerance) error {
	if err := checkSource(got); err != nil {
		return err
	}
	if !slices.Equal(got.Shape(), want.Shape) || got.Len() != len(want.Values) {
		return fmt.Errorf("%w: got %v, want %v with %d values", strided.ErrShape, got.Shape(), want.Shape, len(want.Values))
	}
	var first *Mismatch
	mem, dtype := rowMajorBytes(got), got.DType()
	for i, index := range Indices(want.Shape) {
		v := decode(mem[i*dtype.Size():][:dtype.Size()], dtype)
		if dtype == strided.Bool && mem[i] > 1 {
			v = Uint(uint64(mem[i])) // shown as it is, and equal to neither bool
		}
		ulps, allowed, ok := tolerance.judge(i, v, want.Values[i], dtype)
		if ok {
			continue
		}
		if first == nil {
			first = &Mismatch{Index: slices.Clone(index), Got: v, Want: want.Values[i], ULPs: ulps, Allowed: allowed, Total: got.Len()}
			if dtype.Kind() < strided.KindFloat {
				first.Want = first.Want.To(dtype)
			}
		}
		first.Wrong++
	}
	if first == nil {
		return nil
	}
	return first
}

// Identical returns nil if got and want have the same dtype, shape and bits, NaN payloads aside.
func Identical(got, want *strided.Tensor) error {
	for _, t := range [...]*strided.Tensor{got, want} {
		if err := checkSource(t); err != nil {
			return err
		}
	}
	if got.DType() != want.DType() {
		return fmt.Errorf("%w: got %v, want %v", strided.ErrDType, got.DType(), want.DType())
	}
	if got.SameShape(want) && bytes.Equal(rowMajorBytes(got), rowMajorBytes(want)) {
		return nil
	}
	return Compare(got, &Array{Shape: want.Shape(), Values: decodeAll(want)}, Tolerance{})
}

// judge returns how many ULPs element i is off, how many it may be, and whether it passes.
func (t Tolerance) judge(i int, got, want Value, dtype strided.DType) (ulps, allowed float64, ok bool) {
	rounded := want.To(dtype)
	if got == rounded && (got.imag != 0 || math.Signbit(got.imag) == math.Signbit(rounded.imag)) {
		return 0, 0, true
	}
	if dtype.Kind() < strided.KindFloat {
		return 0, 0, false
	}
	g, w, r := got.Complex(), want.Complex(), rounded.Complex()
	re, reSigned := partError(real(g), real(w), real(r))
	im, imSigned := partError(imag(g), imag(w), imag(r))

	distance, ulp, slack := math.Hypot(re, im), ULP(cmplx.Abs(w), dtype), 0.0
	if t.Slack != nil && t.Slack(i) > 0 { // which NaN is not
		slack = t.Slack(i)
	}
	// Near zero, a float64's distance and slack may both overflow when counted in ULPs.
	near := !math.IsInf(distance, 0) && (distance-slack)/ulp <= t.ULPs
	return distance / ulp, t.ULPs + slack/ulp, near && (t.AnyZero || reSigned && imSigned)
}

// partError returns how far one part is from the right answer, which is 0 if it equals the
// rounded answer, and whether it has the right sign if both are zero.
func partError(got, want, rounded float64) (distance float64, signed bool) {
	if got == rounded || math.IsNaN(got) && math.IsNaN(rounded) {
		return 0, got != 0 || math.Signbit(got) == math.Signbit(rounded)
	}
	if distance = math.Abs(got - want); math.IsNaN(distance) {
		return math.Inf(1), true
	}
	return distance, true
}

// ULP returns the gap between neighbouring values of a float dtype, or of a complex one's
// parts, at x. Past the dtype's range it is the last gap. For other dtypes it is 1.
func ULP(x float64, dtype strided.DType) float64 {
	var fraction, bias int
	switch dtype.Part() {
	case strided.Float16:
		fraction, bias = 10, 15
	case strided.BFloat16:
		fraction, bias = 7, 127
	case strided.Float32:
		fraction, bias = 23, 127
	case strided.Float64:
		fraction, bias = 52, 1023
	default:
		return 1
	}
	return math.Ldexp(1, min(max(math.Ilogb(x), 1-bias), bias)-fraction)
}
