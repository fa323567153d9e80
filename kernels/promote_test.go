package kernels_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
	"github.com/stridewise/stridewise/strided/stridedtest"
)

func TestMixedDTypes(t *testing.T) {
	type engine = kernels.Engine
	whole, fraction := strided.Scalar[int64], strided.Scalar[float64]
	half := func(x float64) *strided.Tensor { return looped(strided.ToFloat16(x)) }
	bytes, yesNo := looped[uint8](0, 255), looped(true, false)
	cases := []struct {
		name       string
		op         func(k *engine, out, a, b *strided.Tensor) error
		a, b, want *strided.Tensor
	}{
		{"a scalar leaves the type", (*engine).Add, bytes, whole(1), looped[uint8](1, 0)},
		{"a scalar in memory does too", (*engine).Add, bytes, strided.FromSlice([]int32{1}), looped[uint8](1, 0)},
		{"a scalar above the type", (*engine).Lt, bytes, whole(256), looped(true)},
		{"a scalar below the type", (*engine).Gt, bytes, whole(-1), looped(true)},
		{"a scalar just past int8", (*engine).Eq, looped[int8](-128), whole(128), looped(false)},
		{"a scalar past uint32", (*engine).Sub, looped[uint32](1), whole(1 << 40), looped[int64](1 - 1<<40)},
		{"a scalar past int64", (*engine).Lt, bytes, strided.Scalar[uint64](1 << 63), looped(true)},
		{"a signed scalar beside uint64", (*engine).Add, looped[uint64](1 << 63), whole(1), looped[uint64](1<<63 + 1)},
		{"a divisor that would wrap to 0", (*engine).Fmod, bytes, whole(256), bytes},
		{"a float scalar is rounded to the tensor's type", (*engine).Eq, looped[float32](0.1), fraction(0.1), looped(true)},
		{"a float64 vector is not", (*engine).Eq, looped[float32](0.1), looped(0.1), looped(false)},
		{"a float scalar beside integers", (*engine).Mul, bytes, fraction(0.5), looped[float32](0, 127.5)},
		{"a scalar past float16", (*engine).Mul, half(0x1p-10), fraction(0x1p20), half(1024)},
		{"a complex scalar beside float64", (*engine).Mul, looped(0.1), strided.Scalar[complex64](1i), looped(0.1i)},
		{"two scalars", (*engine).Add, strided.Scalar[int8](-1), strided.Scalar[uint8](255), strided.Scalar[int16](254)},

		{"uint32 beside int32", (*engine).Lt, looped[int32](-1), looped[uint32](math.MaxUint32), looped(true)},
		{"bytes do not wrap into a float", (*engine).Sub, bytes, whole(128), looped[float32](-128, 127)},
		{"int32s are not rounded into a float", (*engine).Sub, looped[int32](1<<24 + 1), looped[int32](1 << 24), looped[float32](1)},
		{"signed inputs into uint64", (*engine).Mul, looped[int8](100), looped[int8](100), looped[uint64](10000)},
		{"a narrower output wraps last", (*engine).FloorDivide, looped[int32](1000), looped[int32](3), looped[uint8](333 - 256)},
		{"a shift is as wide as its output", (*engine).ShiftLeft, bytes, whole(8), looped[int32](0, 255<<8)},
		{"a remainder stays whole", (*engine).Remainder, looped[int64](1<<60 + 1), whole(2), looped[float32](1)},
		{"float16 into float32", (*engine).Add, half(2048), half(1), looped[float32](2049)},
		{"float32 into float64", (*engine).Div, looped[float32](1), looped[float32](3), looped(1.0 / 3)},
		{"float64 into float32 rounds last", (*engine).Sub, looped(1 + 0x1p-40), looped(1.0), looped[float32](0x1p-40)},

		{"bools add as or", (*engine).Add, yesNo, yesNo, yesNo},
		{"bools count into an integer", (*engine).Add, yesNo, yesNo, looped[int8](2, 0)},
		{"bools subtract into a float", (*engine).Sub, looped(false), yesNo, looped[float32](-1, 0)},
		{"bools beside a scalar", (*engine).Mul, yesNo, whole(-300), looped[int32](-300, 0)},
		{"a comparison into a float", (*engine).Ge, bytes, whole(1), looped(0.0, 1)},
		{"logic needs no common type", (*engine).LogicalAnd, looped[uint64](1<<32, 0), looped[int8](-1), yesNo},
		{"logic does not round", (*engine).LogicalAnd, looped[float32](1, 0), fraction(1e-300), yesNo},
	}
	onEachISA(t, func(t *testing.T, k *engine) {
		for _, c := range cases {
			wantSame(t, c.name, c.want, func(out *strided.Tensor) error { return c.op(k, out, c.a, c.b) })
		}
		wantSame(t, "a bool has one bit", looped[int32](0, 1), func(out *strided.Tensor) error { return k.BitwiseNot(out, yesNo) })
		wantSame(t, "a float makes room for all integers", looped(0.5), func(out *strided.Tensor) error {
			return k.Clamp(out, looped[int8](-1), looped[uint64](1), looped(0.5))
		})
	})
}

func TestRefusedDTypes(t *testing.T) {
	k, to := kernels.Default(), strided.Auto
	bools, ints, complexes := looped(true), looped[int32](1), looped[complex64](1)
	for says, err := range map[string]error{
		"Add: bad dtype: the result is float32":          k.Add(to(strided.Int32), ints, strided.Scalar(1.0)),
		"Add: bad dtype: the result is uint8":            k.Add(to(strided.Bool), bools, strided.Scalar(1)),
		"Div: bad dtype: the result is float32":          k.Div(to(strided.Int32), ints, ints),
		"Sub: bad dtype: the op takes bools as numbers":  k.Sub(to(strided.Bool), bools, bools),
		"Gt: bad dtype: the inputs are complex64":        k.Gt(to(strided.Bool), ints, complexes),
		"LogicalOr: bad dtype: input 2 is complex64":     k.LogicalOr(to(strided.Bool), ints, complexes),
		"ShiftLeft: bad dtype: the inputs are float32":   k.ShiftLeft(to(strided.Float32), ints, strided.Scalar(1.0)),
		"Lt: bad dtype: no integer holds both uint64":    k.Lt(to(strided.Bool), looped[uint64](1), strided.Scalar(-1)),
		"Where: bad dtype: the condition is int32":       k.Where(to(strided.Int32), ints, ints, ints),
		"Quantize: bad dtype: the zero point is float64": k.Quantize(to(strided.Int8), ints, ints, strided.Scalar(1.0)),
	} {
		wantRefusal(t, err, strided.ErrDType, says)
	}
}

// Small whole numbers are exact in every dtype, so only a wrap or a wrong conversion can change a sum of them.
func TestEveryTripleOfDTypes(t *testing.T) {
	r, all := rand.New(rand.NewPCG(5, 6)), strided.DTypes()
	draw := func(dtype strided.DType) *stridedtest.Array {
		return stridedtest.Uniform(r, strided.Int8, -100, 100, 19).To(dtype)
	}
	onEachISA(t, func(t *testing.T, k *kernels.Engine) {
		for n, at := range stridedtest.Indices([]int{len(all), len(all), len(all)}) {
			if testing.Short() && n%23 != 0 {
				continue
			}
			a, b := draw(all[at[0]]), draw(all[at[1]])
			if err := checkSum(k, all[at[2]], a, b); err != nil {
				t.Fatalf("%v + %v into %v: %v", a.DType, b.DType, all[at[2]], err)
			}
		}
	})
}

func checkSum(k *kernels.Engine, dtype strided.DType, a, b *stridedtest.Array) error {
	for _, x := range []*stridedtest.Array{a, b} {
		if !x.DType.Signed() {
			*x = *x.Map(func(v stridedtest.Value) stridedtest.Value { return stridedtest.Uint(v.Uint() % 256).To(x.DType) })
		}
	}
	out, kind := strided.Auto(dtype), max(a.DType.Kind(), b.DType.Kind())
	err := k.Add(out, a.Tensor(), b.Tensor())
	clash := kind == strided.KindInt && max(a.DType, b.DType) == strided.Uint64 && min(a.DType, b.DType).Signed()
	switch refused := clash || dtype.Kind() < kind; {
	case refused && !errors.Is(err, strided.ErrDType):
		return fmt.Errorf("it should be refused, but gave %w", err)
	case refused:
		return nil
	case err != nil:
		return err
	}
	want := stridedtest.Tabulate(a.Shape, func(i []int) stridedtest.Value { return stridedtest.Int(a.At(i...).Int() + b.At(i...).Int()) })
	return stridedtest.Compare(out, want, stridedtest.Tolerance{})
}
