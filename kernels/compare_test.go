package kernels_test

import (
	"slices"
	"testing"

	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
	"github.com/stridewise/stridewise/strided/stridedtest"
)

func TestAComparisonRoundsAScalarToANarrowFloat(t *testing.T) {
	k := kernels.Default()
	for _, dtype := range []strided.DType{strided.Float16, strided.BFloat16, strided.Float32} {
		x, out := stridedtest.New(t, dtype).Make([]int{3}, stridedtest.Values(0.09, 0.1, 0.11)), strided.New(strided.Bool, 3)
		for name, c := range map[string]struct {
			call func() error
			want []bool
		}{
			"Eq": {func() error { return k.Eq(out, x, strided.Scalar(0.1)) }, []bool{false, true, false}},
			"Lt": {func() error { return k.Lt(out, x, strided.Scalar(0.1)) }, []bool{true, false, false}},
			"Ge": {func() error { return k.Ge(out, strided.Scalar(0.1), x) }, []bool{true, true, false}},
		} {
			var err error
			if allocations := testing.AllocsPerRun(10, func() { err = c.call() }); err != nil || allocations > 0 && testing.CoverMode() == "" {
				t.Fatalf("%s of %v: error %v, and %v allocations", name, dtype, err, allocations)
			}
			if got, err := strided.ToSlice[bool](out); err != nil || !slices.Equal(got, c.want) {
				t.Errorf("%s of %v: got %v, %v; want %v", name, dtype, got, err, c.want)
			}
		}
	}
}
