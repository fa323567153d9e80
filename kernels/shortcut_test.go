package kernels_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
	"github.com/stridewise/stridewise/strided/stridedtest"
)

// agreeWithScalar holds a call on each back end to the bits that the scalar one gives.
func agreeWithScalar(t *testing.T, name string, dtype strided.DType, call func(k *kernels.Engine, out *strided.Tensor) error) {
	t.Helper()
	reference, err := kernels.New(kernels.Options{ISA: dispatch.Scalar})
	want := strided.Auto(dtype)
	if err == nil {
		err = call(reference, want)
	}
	if err != nil {
		t.Fatal(err)
	}
	onEachISA(t, func(t *testing.T, k *kernels.Engine) {
		wantSame(t, fmt.Sprint(name, " to ", dtype), want, func(out *strided.Tensor) error { return call(k, out) })
	})
}

func TestANarrowFloatTakesAScalarUnrounded(t *testing.T) {
	type engine = kernels.Engine
	for _, dtype := range []strided.DType{strided.Float16, strided.BFloat16} {
		x := fromBits(t, dtype, 1<<16/31, func(i int) uint16 { return uint16(31 * i) }).Tensor()
		for name, op := range map[string]func(k *engine, out, a, b *strided.Tensor) error{
			"Add": (*engine).Add, "Sub": (*engine).Sub, "Mul": (*engine).Mul, "Div": (*engine).Div,
		} {
			for _, y := range []*strided.Tensor{strided.Scalar(0.3), strided.Scalar(3), strided.Scalar(math.Float32frombits(0x7fffffff))} {
				agreeWithScalar(t, name, dtype, func(k *engine, out *strided.Tensor) error { return op(k, out, x, y) })
			}
		}
	}
}

func TestAnAttributeGivesRank0TheBitsOfAnArray(t *testing.T) {
	onEachISA(t, func(t *testing.T, k *kernels.Engine) {
		for _, dtype := range []strided.DType{strided.Float16, strided.BFloat16, strided.Float32, strided.Float64} {
			x := stridedtest.Uniform(rand.New(rand.NewPCG(1, 2)), dtype, -3, 0, 500).Tensor()
			for name, op := range map[string]func(out, x *strided.Tensor, attribute float64) error{"Elu": k.Elu, "LeakyRelu": k.LeakyRelu} {
				together, apart := strided.New(dtype, x.Len()), strided.New(dtype, x.Len())
				err := op(together, x, 1.7)
				for i := range x.Len() {
					err = errors.Join(err, op(apart.Select(0, i), x.Select(0, i), 1.7))
				}
				if err = errors.Join(err, stridedtest.Identical(apart, together)); err != nil {
					t.Errorf("%s of %v: %v", name, dtype, err)
				}
			}
		}
	})
}

func TestClampBetweenScalarsOrdersZerosAndKeepsNaN(t *testing.T) {
	values := []float64{math.NaN(), math.Inf(-1), -1, math.Copysign(0, -1), 0, 6, math.Inf(1)}
	for _, x := range []*strided.Tensor{looped(values...), looped[float32](-2, float32(values[3]), 0, 7, float32(values[0]))} {
		for i := range len(values) * len(values) {
			low, high := strided.Scalar(values[i/len(values)]), strided.Scalar(values[i%len(values)])
			agreeWithScalar(t, "Clamp", x.DType(), func(k *kernels.Engine, out *strided.Tensor) error { return k.Clamp(out, x, low, high) })
		}
	}
}

func TestAPlainPowerHasTheSameBitsAsAScalarAndAmongOthers(t *testing.T) {
	onEachISA(t, func(t *testing.T, k *kernels.Engine) {
		for _, dtype := range []strided.DType{strided.Float32, strided.Float64} {
			x, y := strided.New(dtype, 293), strided.New(dtype, 293)
			for _, power := range []float64{2, 3, 1, -1, 0.5, -0.5} {
				scalar, mixed := strided.New(dtype, 293), strided.New(dtype, 293)
				err := errors.Join(
					k.Copy(x, looped(0.3, 7.7, -1.9, 0, math.Copysign(0, -1), math.Inf(-1), 1e-40)), k.Copy(y, looped(power, 1.25)),
					k.Pow(scalar, x, strided.Scalar(power)), k.Pow(mixed, x, y), k.Where(mixed, looped(true, false), mixed, scalar),
					stridedtest.Identical(mixed, scalar))
				if err != nil {
					t.Errorf("%v to the %v: %v", dtype, power, err)
				}
			}
		}
	})
}

func TestClampWithoutLowStillCallsHighInput3(t *testing.T) {
	x, high := strided.New(strided.Float32, 3), strided.New(strided.Float32, 2)
	wantRefusal(t, kernels.Default().Clamp(x, x, nil, high), strided.ErrShape, "input 3 is [2]")
}

func TestSqrtIsCorrectlyRoundedInTwoBinades(t *testing.T) {
	if testing.Short() {
		t.Skip("it tries every fraction")
	}
	const count = 1 << 16
	x, got := make([]float32, count), make([]float32, count)
	onEachISA(t, func(t *testing.T, k *kernels.Engine) {
		for first := math.Float32bits(1); first < math.Float32bits(4); first += count / 2 {
			for i := range x { // each input lies in two neighbouring vectors of an unrolled loop
				x[i] = math.Float32frombits(first + uint32(i/32*16+i%16))
			}
			if err := k.Sqrt(strided.FromSlice(got, count), strided.FromSlice(x, count)); err != nil {
				t.Fatal(err)
			}
			for i, root := range got {
				if root != float32(math.Sqrt(float64(x[i]))) {
					t.Fatalf("the root of %x is not %x", x[i], root)
				}
			}
		}
	})
}

// Each integer lies on, or one beside, a tie of some float, where rounding twice would go wrong.
func TestIntegersOfEverySizeConvertExactly(t *testing.T) {
	random, longs := rand.New(rand.NewPCG(1, 2)), make([]int64, 1<<13)
	for i := range longs {
		digits := []int{9, 12, 25, 54}[i%4]
		longs[i] = (random.Int64()>>(63-digits)|1)<<(i/128%(65-digits))*(1-random.Int64N(2)*2) + random.Int64N(3) - 1
	}
	x, k := strided.FromSlice(longs, len(longs)), kernels.Default()
	sources := []*strided.Tensor{x, x.Bitcast(strided.Uint64)}
	for _, dtype := range []strided.DType{strided.Int16, strided.Int32, strided.Float32, strided.Float64} {
		y := strided.New(dtype, len(longs))
		if err := k.Copy(y, x); err != nil {
			t.Fatal(err)
		}
		sources = append(sources, y)
	}
	for _, from := range sources {
		for _, to := range []strided.DType{
			strided.Uint8, strided.Int64, strided.Uint64, strided.Float16, strided.BFloat16, strided.Float32, strided.Float64,
		} {
			agreeWithScalar(t, from.DType().String(), to, func(k *kernels.Engine, out *strided.Tensor) error { return k.Copy(out, from) })
		}
	}
}

func TestReluOfEveryNarrowFloat(t *testing.T) {
	for _, dtype := range []strided.DType{strided.Float16, strided.BFloat16} {
		x := fromBits(t, dtype, 1<<16, func(i int) uint16 { return uint16(i) }).Tensor()
		agreeWithScalar(t, "Relu", dtype, func(k *kernels.Engine, out *strided.Tensor) error { return k.Relu(out, x) })
	}
}
