package kernels_test

import (
	"errors"
	"math"
	"testing"

	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
	"github.com/stridewise/stridewise/strided/stridedtest"
)

// nearEveryBoundary returns values at and beside each power of two, and each tie of a narrower float near one.
func nearEveryBoundary() *stridedtest.Array {
	values := stridedtest.Values(0, math.Copysign(0, -1), math.NaN(), math.Inf(1), math.Inf(-1))
	for exponent := -150; exponent <= 128; exponent++ {
		for _, tie := range []float64{0, 0x1p-8, 0x3p-8, 0x1p-11, 0x3p-11, 0x1p-24, 0.5, 1 - 0x1p-8, 1 - 0x1p-11} {
			for _, nudge := range []float64{0, 0x1p-23, -0x1p-23, 0x1p-52, -0x1p-52} {
				x := math.Ldexp(1+tie+nudge, exponent)
				values = append(values, stridedtest.Values(x, -x)...)
			}
		}
	}
	for bit := range 63 {
		for _, tie := range []int{8, 11, 24, 53} {
			x := int64(1)<<bit | 1<<max(bit-tie, 0)
			values = append(values, stridedtest.Values(x, x+1, x-1, -x, -x-1)...)
		}
	}
	return &stridedtest.Array{Shape: []int{len(values)}, Values: values}
}

func TestEveryConversionRoundsOnce(t *testing.T) {
	values := nearEveryBoundary()
	if testing.Short() {
		all := values.Values
		values = stridedtest.Tabulate([]int{len(all) / 97}, func(i []int) stridedtest.Value { return all[97*i[0]] })
	}
	for _, from := range strided.DTypes() {
		source := values.To(from)
		x := source.Tensor()
		for _, to := range strided.DTypes() {
			if from.Kind() == strided.KindComplex && to.Kind() != strided.KindComplex {
				continue
			}
			want := source.To(to).Tensor()
			for _, isa := range dispatch.Available() {
				k, err := kernels.New(kernels.Options{ISA: isa})
				if err != nil {
					t.Fatal(err)
				}
				got := strided.New(to, x.Len())
				if err = k.Copy(got, x); err == nil {
					err = stridedtest.Identical(got, want)
				}
				if err != nil {
					t.Errorf("%v to %v on %v: %v", from, to, isa, err)
				}
			}
		}
	}
}

func TestReshapeBetweenLayoutsThatShareNoDims(t *testing.T) {
	// More than one piece of scratch, which ends in the middle of a row on both sides.
	f := stridedtest.New(t, strided.Int32)
	x := f.InLayout(f.Range(7, 110, 130), stridedtest.Transposed)
	out := f.InLayout(f.Zeros(11, 91, 100), stridedtest.Sliced)
	if err := kernels.Default().Reshape(out, x, 11, -1, 100); err != nil {
		t.Fatal(err)
	}
	f.Near(out, f.Range(11, 91, 100), 0, x)
}

func TestTrianglesOfManyBands(t *testing.T) {
	const rows, columns = 150, 170
	for _, dtype := range []strided.DType{strided.Float64, strided.Complex128} {
		f := stridedtest.New(t, dtype)
		x := f.Ones(rows, columns)
		for _, diagonal := range []int{math.MinInt, -rows, -100, -1, 0, 65, columns - 1, math.MaxInt} {
			lower, upper := f.ZerosLike(x), f.OnesLike(x)
			if err := errors.Join(kernels.Default().Tril(lower, x, diagonal), kernels.Default().Triu(upper, upper, diagonal)); err != nil {
				t.Fatal(err)
			}
			where := func(keep func(offset int) bool) *strided.Tensor {
				return stridedtest.Tabulate(x.Shape(), func(i []int) stridedtest.Value {
					return stridedtest.Values(keep(i[1] - i[0]))[0]
				}).To(dtype).Tensor()
			}
			f.Near(lower, where(func(offset int) bool { return offset <= diagonal }), 0, x)
			f.Near(upper, where(func(offset int) bool { return offset >= diagonal }), 0, x)
		}
	}
}
