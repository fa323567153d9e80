package kerneltest

import (
	"cmp"
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"github.com/stridewise/stridewise/strided"
	"github.com/stridewise/stridewise/strided/stridedtest"
)

// Bound is the error that a float or complex result may have. Integers and bools are exact.
//
// With no Slack and at most 0.5 ULPs, real results must also have the right sign of zero,
// and the same bits on every back end.
type Bound struct {
	// ULPs is the error in units in the last place of a float32. A 16-bit float may be off
	// by at most one of its own. A float64 may be off by 16 times as many if ULPs is over
	// 0.5, because the reference is no wider.
	ULPs float64
	// ComplexULPs takes its place when an input or the output is complex, and is measured
	// by the modulus. Zero means 8, or exact if ULPs is 0.
	ComplexULPs float64
	// Slack is allowed besides.
	Slack Slack
	// AnyZero lets a zero have either sign.
	AnyZero bool
}

// CorrectlyRounded is the bound of an op that rounds the exact answer once.
var CorrectlyRounded = Bound{ULPs: 0.5}

// Slack is an absolute error, in epsilons of the type computed in: 2⁻²³, or 2⁻⁵⁰ for float64.
type Slack struct {
	// Text is the formula for the docs, such as "64ε × Σ|x|".
	Text string
	// Of returns the epsilons allowed to each element of want, by its place in row-major order.
	Of func(s Sample, want *Array) func(i int) float64
}

// Absolute allows the same number of epsilons everywhere.
func Absolute(epsilons float64) Slack {
	return Slack{fmt.Sprintf("%.3gε", epsilons), func(Sample, *Array) func(int) float64 {
		return func(int) float64 { return epsilons }
	}}
}

// Relative allows an error in proportion to each answer. One under about 1e-35 may be zero.
func Relative(epsilons float64) Slack {
	return Slack{fmt.Sprintf("%gε of the result", epsilons), func(_ Sample, want *Array) func(int) float64 {
		return func(i int) float64 { return epsilons*cmplx.Abs(want.Values[i].Complex()) + 1e-28 }
	}}
}

// Normwise allows an error in proportion to the largest finite value that comes out or that
// is in the first three inputs, or to 1 if that is larger.
func Normwise(epsilons float64) Slack {
	return Slack{fmt.Sprintf("%gε of the largest value", epsilons), func(s Sample, want *Array) func(int) float64 {
		scale := max(1, Largest(want), Largest(s.In[:min(len(s.In), 3)]...))
		return func(int) float64 { return epsilons * scale }
	}}
}

// OfMagnitudes is for an op that sums. It allows an error in proportion to what reference
// gives for the inputs' absolute values. If terms is not nil the sum may run in one chain,
// so each of its terms earns a quarter of an epsilon more.
func OfMagnitudes(reference func(Sample) []*Array, epsilons float64, terms func(Sample) int) Slack {
	text := fmt.Sprintf("%gε of the sum of magnitudes", epsilons)
	if terms != nil {
		text = fmt.Sprintf("(%g + terms/4)ε of the sum of magnitudes", epsilons)
	}
	return Slack{text, func(s Sample, _ *Array) func(int) float64 {
		scale := epsilons
		if terms != nil {
			scale += float64(terms(s)) / 4
		}
		s.In = slices.Clone(s.In)
		for i, x := range s.In {
			if x != nil {
				s.In[i] = x.Map(func(v Value) Value { return stridedtest.Float(cmplx.Abs(v.Complex())) })
			}
		}
		sums := reference(s)[0]
		return func(i int) float64 { return scale * sums.Values[i].Float() }
	}}
}

// Largest returns the largest finite magnitude in the arrays that are not nil.
func Largest(arrays ...*Array) float64 {
	largest := 0.0
	for _, a := range arrays {
		if a == nil {
			continue
		}
		for _, v := range a.Values {
			if size := cmplx.Abs(v.Complex()); size > largest && !math.IsInf(size, 0) {
				largest = size
			}
		}
	}
	return largest
}

// ULPsIfComplex returns ComplexULPs, or its default.
func (b Bound) ULPsIfComplex() float64 {
	if b.ULPs == 0 {
		return b.ComplexULPs
	}
	return cmp.Or(b.ComplexULPs, 8)
}

// tolerance applies the bound to one output of a sample. It also reports whether that
// leaves only one right answer.
func (b Bound) tolerance(s Sample, want *Array, dtype strided.DType) (t stridedtest.Tolerance, exact bool) {
	if dtype.Kind() < strided.KindFloat {
		return t, true
	}
	t.ULPs = b.ULPs
	if dtype.Kind() == strided.KindComplex || highestKind(s.In) == strided.KindComplex {
		t.ULPs = b.ULPsIfComplex()
	}
	exact = t.ULPs <= 0.5 && b.Slack.Of == nil
	t.AnyZero = b.AnyZero || !exact

	epsilon := 0x1p-23
	switch dtype.Part() {
	case strided.Float16, strided.BFloat16:
		t.ULPs = min(t.ULPs, 1) * 1.01 // computed in float32, then rounded
	case strided.Float64:
		if epsilon = 0x1p-50; t.ULPs > 0.5 {
			t.ULPs *= 16
		}
	}
	if b.Slack.Of != nil {
		epsilons := b.Slack.Of(s, want)
		t.Slack = func(i int) float64 { return epsilon * epsilons(i) }
	}
	return t, exact
}

func highestKind(arrays []*Array) strided.Kind {
	kind := strided.KindBool
	for _, a := range arrays {
		if a != nil {
			kind = max(kind, a.DType.Kind())
		}
	}
	return kind
}
