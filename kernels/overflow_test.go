package kernels_test

import (
	"errors"
	"fmt"
	"math"
	"testing"

	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
	"github.com/stridewise/stridewise/strided/stridedtest"
)

// Scaling by a power of two is exact, so a normalisation with no epsilon must give what it gave before.
func TestSquaresThatOverflowChangeNoResult(t *testing.T) {
	type op func(k *kernels.Engine, out, x *strided.Tensor) error
	norms := map[string]op{
		"LayerNorm": func(k *kernels.Engine, out, x *strided.Tensor) error { return k.LayerNorm(out, x, nil, nil, 2, 0) },
		"RMSNorm":   func(k *kernels.Engine, out, x *strided.Tensor) error { return k.RMSNorm(out, x, nil, 1, 0) },
		"GroupNorm": func(k *kernels.Engine, out, x *strided.Tensor) error { return k.GroupNorm(out, x, nil, nil, 2, 0) },
	}
	shapes := [][]int{{2, 6, 37}, {2, 6000, 5}}
	if testing.Short() {
		shapes = shapes[:1]
	}
	// The first factor overflows only the sum of the squares, and so leaves a variance that fits.
	factors := map[strided.DType][2]float64{
		strided.Float32: {0x1p62, 0x1p120}, strided.BFloat16: {0x1p62, 0x1p120}, strided.Float64: {0x1p510, 0x1p1000},
	}
	for _, isa := range dispatch.Available() {
		k, err := kernels.New(kernels.Options{ISA: isa})
		if err != nil {
			t.Fatal(err)
		}
		for dtype, factors := range factors {
			for _, shape := range shapes {
				for _, layout := range []stridedtest.Layout{stridedtest.Contiguous, stridedtest.ChannelsLast} {
					t.Run(fmt.Sprint(isa, dtype, shape, layout), func(t *testing.T) {
						f := stridedtest.New(t, dtype)
						x := f.InLayout(f.Random(-1, 3, shape...), layout)
						large := func(factor float64) *strided.Tensor { // in the second of the batch only
							y := f.InLayout(x, layout)
							if err := k.Mul(y.Select(0, 1), y.Select(0, 1), strided.Scalar(factor)); err != nil {
								t.Fatal(err)
							}
							return y
						}
						for name, norm := range norms {
							for _, factor := range factors {
								want, y := strided.Auto(dtype), large(factor)
								if err := errors.Join(norm(k, want, x), norm(k, y, y)); err != nil {
									t.Fatal(err)
								}
								expectClose(t, name, y, want, dtype)
							}
						}
						got, want := strided.Auto(dtype), strided.Auto(dtype)
						err := errors.Join(
							k.Var(got, large(factors[0]), []int{1, 2}, kernels.VarOptions{}), k.Var(want, x, []int{1, 2}, kernels.VarOptions{}),
							k.Div(got.Select(0, 1), got.Select(0, 1), strided.Scalar(factors[0]*factors[0])))
						if err != nil {
							t.Fatal(err)
						}
						expectClose(t, "Var", got, want, dtype)
					})
				}
			}
		}
	}
}

// expectClose allows a few ULPs of 1, for results of about that size.
func expectClose(t *testing.T, op string, got, want *strided.Tensor, dtype strided.DType) {
	t.Helper()
	values, err := stridedtest.Read(want)
	if err == nil {
		slack := func(int) float64 { return math.Min(8*stridedtest.ULP(1, dtype), 0.02) }
		err = stridedtest.Compare(got, values, stridedtest.Tolerance{ULPs: 1, Slack: slack})
	}
	if err != nil {
		t.Errorf("%s: %v", op, err)
	}
}
