package kernels_test

import (
	"math"
	"math/cmplx"
	"slices"
	"testing"

	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
	"github.com/stridewise/stridewise/strided/stridedtest"
)

type (
	mathFunc1 = func(k *kernels.Engine, out, x *strided.Tensor) error
	mathFunc2 = func(k *kernels.Engine, out, x, y *strided.Tensor) error
)

// onEveryISA runs a subtest with an engine of each back end.
func onEveryISA(t *testing.T, test func(t *testing.T, k *kernels.Engine)) {
	for _, isa := range dispatch.Available() {
		k, err := kernels.New(kernels.Options{ISA: isa})
		if err != nil {
			t.Fatal(err)
		}
		t.Run(isa.String(), func(t *testing.T) { test(t, k) })
	}
}

// vectorOf returns the numbers as a vector of a dtype.
func vectorOf[T strided.Element](dtype strided.DType, numbers ...T) *strided.Tensor {
	return (&stridedtest.Array{Shape: []int{len(numbers)}, Values: stridedtest.Values(numbers...)}).To(dtype).Tensor()
}

// The bounds would let each of these be a little off, or have the other sign.
func TestMathIsExactAtZeroAndInfinity(t *testing.T) {
	type engine = kernels.Engine
	inf, minus0 := math.Inf(1), math.Copysign(0, -1)
	tests := map[string]struct {
		op   mathFunc1
		want []float64 // of 0, -0, +Inf and -Inf
	}{
		"Exp":         {(*engine).Exp, []float64{1, 1, inf, 0}},
		"Expm1":       {(*engine).Expm1, []float64{0, minus0, inf, -1}},
		"Log":         {(*engine).Log, []float64{-inf, -inf, inf, math.NaN()}},
		"Log1p":       {(*engine).Log1p, []float64{0, minus0, inf, math.NaN()}},
		"Rsqrt":       {(*engine).Rsqrt, []float64{inf, -inf, 0, math.NaN()}},
		"Sin":         {(*engine).Sin, []float64{0, minus0, math.NaN(), math.NaN()}},
		"Cos":         {(*engine).Cos, []float64{1, 1, math.NaN(), math.NaN()}},
		"Tanh":        {(*engine).Tanh, []float64{0, minus0, 1, -1}},
		"Erf":         {(*engine).Erf, []float64{0, minus0, 1, -1}},
		"Sigmoid":     {(*engine).Sigmoid, []float64{0.5, 0.5, 1, 0}},
		"Silu":        {(*engine).Silu, []float64{0, minus0, inf, minus0}},
		"Hardsigmoid": {(*engine).Hardsigmoid, []float64{0.5, 0.5, 1, 0}},
		"Hardswish":   {(*engine).Hardswish, []float64{0, minus0, inf, minus0}},
	}
	onEveryISA(t, func(t *testing.T, k *kernels.Engine) {
		for name, test := range tests {
			for _, dtype := range []strided.DType{strided.Float32, strided.Float64} {
				out := strided.Auto(dtype)
				if err := test.op(k, out, vectorOf(dtype, 0, minus0, inf, -inf)); err != nil {
					t.Fatal(err)
				}
				if err := stridedtest.Identical(out, vectorOf(dtype, test.want...)); err != nil {
					t.Errorf("%s of %v: %v", name, dtype, err)
				}
			}
		}
	})
}

// A result just past 1 would turn a later square root or logarithm into NaN.
func TestBoundedFunctionsStayWithinOne(t *testing.T) {
	type engine = kernels.Engine
	tests := map[string]struct {
		op        mathFunc1
		low, high float64
	}{
		"Sin": {(*engine).Sin, math.Pi/2 - 1e-3, math.Pi/2 + 1e-3}, "Cos": {(*engine).Cos, 0, 1e-3},
		"Tanh": {(*engine).Tanh, 6, 11}, "Erf": {(*engine).Erf, 3, 5}, "Sigmoid": {(*engine).Sigmoid, 10, 20},
	}
	onEveryISA(t, func(t *testing.T, k *kernels.Engine) {
		for name, test := range tests {
			inputs := make([]float64, 20_000) // every float32 around the sine's peak
			for i := range inputs {
				inputs[i] = test.low + (test.high-test.low)*float64(i)/float64(len(inputs))
			}
			x := vectorOf(strided.Float32, inputs...)
			if err := test.op(k, x, x); err != nil {
				t.Fatal(err)
			}
			if results, _ := strided.ToSlice[float32](x); slices.Max(results) != 1 {
				t.Errorf("%s reaches %v, not 1", name, slices.Max(results))
			}
		}
	})
}

func TestPowAndAtan2HaveTheSpecialCasesOfIEEE(t *testing.T) {
	values := []float64{0, math.Copysign(0, -1), 1, -1, math.Inf(1), math.Inf(-1), math.NaN(), 2, -2, 3, -3, 0.5, -0.5, 0x1p40, -0x1p40}
	tests := map[string]struct {
		op   mathFunc2
		want func(a, b float64) float64
	}{"Pow": {(*kernels.Engine).Pow, math.Pow}, "Atan2": {(*kernels.Engine).Atan2, math.Atan2}}
	onEveryISA(t, func(t *testing.T, k *kernels.Engine) {
		for name, test := range tests {
			want := stridedtest.Tabulate([]int{len(values), len(values)}, func(i []int) stridedtest.Value {
				return stridedtest.Float(test.want(values[i[0]], values[i[1]]))
			})
			for _, dtype := range []strided.DType{strided.Float32, strided.Float64} {
				x, out := vectorOf(dtype, values...), strided.Auto(dtype)
				if err := test.op(k, out, x.Unsqueeze(1), x); err != nil {
					t.Fatal(err)
				}
				if err := stridedtest.Compare(out, want, stridedtest.Tolerance{ULPs: 2}); err != nil {
					t.Errorf("%s of %v: %v", name, dtype, err)
				}
			}
		}
	})
}

func TestPowIsExactWhereItCanBe(t *testing.T) {
	var bases, powers, want []float64
	for base := -60.0; base <= 60; base++ {
		for power, product := 1.0, base; math.Abs(product) < 1<<22 && power < 22; power, product = power+1, product*base {
			bases, powers, want = append(bases, base), append(powers, power), append(want, product)
		}
		bases, powers, want = append(bases, base*base), append(powers, 0.5), append(want, math.Abs(base))
	}
	onEveryISA(t, func(t *testing.T, k *kernels.Engine) {
		for _, dtype := range []strided.DType{strided.Float32, strided.Float64} {
			out := strided.Auto(dtype)
			if err := k.Pow(out, vectorOf(dtype, bases...), vectorOf(dtype, powers...)); err != nil {
				t.Fatal(err)
			}
			if err := stridedtest.Identical(out, vectorOf(dtype, want...)); err != nil {
				t.Errorf("%v: %v", dtype, err)
			}
		}
	})
}

// The answers here come from arithmetic of 50 digits. The standard library misses each on some machine.
func TestFloat64BeyondTheStandardLibrary(t *testing.T) {
	onEveryISA(t, func(t *testing.T, k *kernels.Engine) {
		f := stridedtest.New(t, strided.Float64)
		near := func(err error, got *strided.Tensor, want ...float64) {
			t.Helper()
			if err != nil {
				t.Fatal(err)
			}
			f.Near(got, vectorOf(strided.Float64, want...), 4)
		}
		out := strided.Auto(strided.Float64)
		near(k.Exp(out, vectorOf(strided.Float64, 709.7)), out, 1.6549840276802644e+308)
		near(k.Log(out, vectorOf(strided.Float64, 5e-324)), out, -744.4400719213812)
		near(k.Sin(out, vectorOf(strided.Float64, 1262263515.6484199, -math.MaxFloat64)), out, -9.909497087994587e-11, -0.004961954789184062)
		near(k.Cos(out, vectorOf(strided.Float64, 598372255.362577, math.MaxFloat64)), out, 2.2159065610469894e-10, -0.9999876894265599)
		near(k.Pow(out, vectorOf(strided.Float64, 1.0000001, 1e-320, -1.01, 1e300), vectorOf(strided.Float64, 1e9, 0.3, 1001, -0.7)),
			out, 2.6881038582144647e+43, 9.999966601417993e-97, -21168.747194191983, 1.0000000000000306e-210)
	})
}

func TestComplexTanhAtAPoleAndFarAway(t *testing.T) {
	x, out := vectorOf(strided.Complex128, complex(1e-9, math.Pi/2), 400+1i, complex(math.Inf(-1), 2)), strided.Auto(strided.Complex128)
	if err := kernels.Default().Tanh(out, x); err != nil {
		t.Fatal(err)
	}
	pole := cmplx.Sinh(complex(1e-9, math.Pi/2)) / cmplx.Cosh(complex(1e-9, math.Pi/2))
	stridedtest.New(t, strided.Complex128).Near(out, vectorOf(strided.Complex128, pole, 1, -1), 16)
}

func TestComplexPowOfZeroToNaN(t *testing.T) {
	out := strided.Auto(strided.Complex128)
	if err := kernels.Default().Pow(out, strided.Scalar(0i), strided.Scalar(complex(math.NaN(), math.Inf(1)))); err != nil {
		t.Fatal(err)
	}
	if got, _ := strided.Item[complex128](out); !cmplx.IsNaN(got) {
		t.Errorf("got %v, want NaN", got)
	}
}
