package kernels_test

import (
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/kernels/kerneltest"
	"github.com/stridewise/stridewise/strided"
	"github.com/stridewise/stridewise/strided/stridedtest"
)

// onEachISA runs a test with an engine of each back end.
func onEachISA(t *testing.T, test func(t *testing.T, k *kernels.Engine)) {
	isas, err := kerneltest.ISAs()
	if err != nil {
		t.Fatal(err)
	}
	for _, isa := range isas {
		k, err := kernels.New(kernels.Options{ISA: isa})
		if err != nil {
			t.Fatal(err)
		}
		t.Run(isa.String(), func(t *testing.T) { test(t, k) })
	}
}

// looped returns the values over and over, enough to fill an unrolled loop and leave a tail.
func looped[T strided.Element](values ...T) *strided.Tensor {
	data := make([]T, 293)
	for i := range data {
		data[i] = values[i%len(values)]
	}
	return strided.FromSlice(data, len(data))
}

// wantSame makes a call into an Auto of want's dtype, and expects want's bits.
func wantSame(t *testing.T, name string, want *strided.Tensor, call func(out *strided.Tensor) error) {
	t.Helper()
	out := strided.Auto(want.DType())
	err := call(out)
	if err == nil {
		err = stridedtest.Identical(out, want)
	}
	if err != nil {
		t.Errorf("%s: %v", name, err)
	}
}

func wantRefusal(t *testing.T, err, kind error, says string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), says) {
		t.Errorf("got the error %v, want %q that says %q", err, kind, says)
	}
}

// holdToTable runs the named ops on the inputs, and holds the results to their rows' references.
func holdToTable(t *testing.T, names string, in ...*stridedtest.Array) {
	t.Helper()
	var args kerneltest.Args
	for _, x := range in {
		args.In = append(args.In, x.Tensor())
	}
	ops := kerneltest.Ops()
	for name := range strings.FieldsSeq(names) {
		op, dtype := ops[slices.IndexFunc(ops, func(op kerneltest.Op) bool { return op.Name == name })], in[0].DType
		if op.Result != nil {
			dtype = op.Result(dtype)
		}
		want := op.Reference(kerneltest.Sample{In: in, Out: []strided.DType{dtype}})[0]
		var tolerance stridedtest.Tolerance
		if op.Bound.ULPs > 0.5 {
			tolerance.ULPs = op.Bound.ULPs
		}
		onEachISA(t, func(t *testing.T, k *kernels.Engine) {
			args.Out = []*strided.Tensor{strided.Auto(dtype)}
			if err := errors.Join(op.Call(k, args), stridedtest.Compare(args.Out[0], want, tolerance)); err != nil {
				t.Errorf("%s of %v: %v", name, in[0].DType, err)
			}
		})
	}
}

// fromBits returns the values of a dtype that have the bits of each T.
func fromBits[T uint8 | uint16 | uint32 | uint64](t *testing.T, dtype strided.DType, count int, bits func(i int) T) *stridedtest.Array {
	t.Helper()
	data := make([]T, count)
	for i := range data {
		data[i] = bits(i)
	}
	values, err := stridedtest.Read(strided.FromSlice(data, count).Bitcast(dtype))
	if err != nil {
		t.Fatal(err)
	}
	return values
}

func TestExactOpsOnEveryNarrowFloat(t *testing.T) {
	count, step := 1<<16, 1
	if testing.Short() {
		count, step = 1<<8, 257
	}
	r := rand.New(rand.NewPCG(1, 2))
	for _, dtype := range []strided.DType{strided.Float16, strided.BFloat16} {
		x := fromBits(t, dtype, count, func(i int) uint16 { return uint16(i * step) })
		near := fromBits(t, dtype, count, func(i int) uint16 { return uint16(i*step ^ r.IntN(1<<11) ^ r.IntN(2)<<15) })
		holdToTable(t, "Neg Abs Sign Sqrt Reciprocal Floor Ceil Round Trunc IsNaN IsInf LogicalNot", x)
		holdToTable(t, "Add Sub Mul Div Minimum Maximum Le Fmod Remainder", x, near)
	}
}

func TestIntegerOpsOnEveryPairOfBytes(t *testing.T) {
	count, step := 255<<8, 1
	if testing.Short() {
		count, step = 255, 255
	}
	for _, dtype := range []strided.DType{strided.Int8, strided.Uint8} {
		a := fromBits(t, dtype, count, func(i int) uint8 { return uint8(i * step) })
		b := fromBits(t, dtype, count, func(i int) uint8 { return uint8(1 + i*step>>8) })
		holdToTable(t, "Mul ShiftLeft ShiftRight FloorDivide TruncDivide Remainder Fmod Lt", a, b)
	}
}

// Random bits give quotients of every size, and near multiples give those that round to a whole number.
func TestWholeQuotientsAreExact(t *testing.T) {
	const divisions = "FloorDivide TruncDivide Remainder Fmod"
	count, r := 4000, rand.New(rand.NewPCG(3, 4))
	if testing.Short() {
		count = 70
	}
	bits32, bits64 := func(int) uint32 { return r.Uint32()>>r.IntN(2) | 1 }, func(int) uint64 { return r.Uint64() }
	holdToTable(t, divisions, fromBits(t, strided.Float32, count, bits32), fromBits(t, strided.Float32, count, bits32))
	holdToTable(t, divisions, fromBits(t, strided.Float32, count, bits32), kerneltest.Given(strided.Float32, nil, 3e-9))
	holdToTable(t, divisions, fromBits(t, strided.Float64, count, bits64), fromBits(t, strided.Float64, count, bits64))
	holdToTable(t, divisions, fromBits(t, strided.Int32, count, bits32), stridedtest.Uniform(r, strided.Int32, -999, -1, count))
	for _, dtype := range []strided.DType{strided.Float32, strided.Float64} {
		b := stridedtest.Uniform(r, dtype, -9, 9, count)
		multiples := b.Map(func(v stridedtest.Value) stridedtest.Value {
			return stridedtest.Float(v.Float() * float64(r.Int64()>>r.IntN(63)))
		})
		holdToTable(t, divisions, multiples.To(dtype), b)
	}
	onEachISA(t, func(t *testing.T, k *kernels.Engine) {
		wantSame(t, "1 // 0.1", looped(9.0, -10), func(out *strided.Tensor) error { return k.FloorDivide(out, looped(1.0, -1), looped(0.1)) })
		wantSame(t, "1 // 0.1 in float32", looped[float32](9), func(out *strided.Tensor) error {
			return k.FloorDivide(out, looped[float32](1), strided.Scalar(0.1))
		})
	})
}

func TestIntegerDivisionByZeroChangesNothing(t *testing.T) {
	k := kernels.Default()
	a, b := strided.FromSlice([]int16{7, 7, 7, 7, 7, 7}, 3, 2), strided.FromSlice([]int16{1, 2, 0, 4, 5, 6}, 2, 3).Permute(1, 0)
	for _, op := range []func(out, a, b *strided.Tensor) error{k.FloorDivide, k.TruncDivide, k.Remainder, k.Fmod} {
		out := strided.New(strided.Float32, 1, 1).Unbounded()
		wantRefusal(t, op(out, a, b), strided.ErrInvalid, "input 2 is 0 at [2 0]")
		wantRefusal(t, op(out, a, strided.Scalar(0)), strided.ErrInvalid, "division by zero")
		wantRefusal(t, op(out, a, strided.Scalar(false).Expand(3, 2)), strided.ErrInvalid, "division by zero")
		if out.Len() != 1 {
			t.Errorf("a refused call resized the output to %v", out.Shape())
		}
		// No zero is divided by in these.
		err := errors.Join(op(out, a.Slice(0, 0, 2), b.Slice(0, 0, 2)), op(out, a.Slice(0, 0, 0), strided.Scalar(0)), op(out, a, strided.Scalar(0.0)))
		if err != nil {
			t.Error(err)
		}
	}
}

func TestComplexOpsAtTheEndsOfTheRange(t *testing.T) {
	const huge, tiny = 0x1p1023, 0x1p-1074
	k, inf := kernels.Default(), math.Inf(1)
	for _, c := range [][3]complex128{
		{huge + huge*1i, huge + huge*1i, 1},
		{huge + huge*1i, 1 + 1i, huge},
		{1 + 1i, huge - huge*1i, 1i / huge},
		{11*tiny + 2i*tiny, 2*tiny - 1i*tiny, 4 + 3i},
		{huge + 1e-300i, 1, huge + 1e-300i},
		{1 + 1i, complex(inf, inf), 0},
		{complex(inf, 0), 1 + 1i, complex(inf, -inf)},
		{1 - 1i, 0, complex(inf, -inf)},
	} {
		wantSame(t, "Div", looped(c[2]), func(out *strided.Tensor) error { return k.Div(out, looped(c[0]), looped(c[1])) })
	}
	wantSame(t, "Div of complex64", looped[complex64](1i), func(out *strided.Tensor) error {
		return k.Div(out, looped[complex64](3e38+3e38i), looped[complex64](3e38-3e38i))
	})
	wantSame(t, "Reciprocal", looped[complex128](0.5/huge-0.5i/huge, 0), func(out *strided.Tensor) error {
		return k.Reciprocal(out, looped(huge+huge*1i, complex(inf, -inf)))
	})
	wantSame(t, "Abs", looped(5*0x1p1021, 5*tiny, inf, math.NaN()), func(out *strided.Tensor) error {
		return k.Abs(out, looped((3+4i)*0x1p1021, (3+4i)*tiny, complex(math.NaN(), -inf), cmplx.NaN()))
	})
	wantSame(t, "Sqrt", looped[complex128]((2+1i)*0x1p510, (2+1i)*0x1p-537), func(out *strided.Tensor) error {
		return k.Sqrt(out, looped[complex128]((3+4i)*0x1p1020, (3+4i)*tiny))
	})
}

func TestClampWithoutABound(t *testing.T) {
	onEachISA(t, func(t *testing.T, k *kernels.Engine) {
		nan := float32(math.NaN())
		x, one := looped(-3, 1, 5, nan), strided.Scalar(1)
		wantSame(t, "low alone", looped(1, 1, 5, nan), func(out *strided.Tensor) error { return k.Clamp(out, x, one, nil) })
		wantSame(t, "high alone", looped(-3, 1, 1, nan), func(out *strided.Tensor) error { return k.Clamp(out, x, nil, one) })
		wantSame(t, "neither", x, func(out *strided.Tensor) error { return k.Clamp(out, x, nil, nil) })
		wantRefusal(t, k.Clamp(looped[int8](0), x, nil, one), strided.ErrDType, "Clamp: ")
	})
}

func TestAnyByteButZeroIsTrue(t *testing.T) {
	onEachISA(t, func(t *testing.T, k *kernels.Engine) {
		a, b := looped[uint8](2, 0, 128, 0).Bitcast(strided.Bool), looped[uint8](1, 255, 0, 0).Bitcast(strided.Bool)
		bytes := func(op func(out, a, b *strided.Tensor) error) func(*strided.Tensor) error {
			return func(out *strided.Tensor) error {
				bools := looped(false)
				return errors.Join(op(bools, a, b), k.Copy(out, bools.Bitcast(strided.Uint8)))
			}
		}
		wantSame(t, "BitwiseAnd", looped[uint8](1, 0, 0, 0), bytes(k.BitwiseAnd))
		wantSame(t, "Add", looped[uint8](1, 1, 1, 0), bytes(k.Add))
		wantSame(t, "LogicalXor", looped[uint8](0, 1, 1, 0), bytes(k.LogicalXor))
		wantSame(t, "Eq", looped[uint8](1, 0, 0, 1), bytes(k.Eq))
		wantSame(t, "LogicalNot", looped(false, true), func(out *strided.Tensor) error { return k.LogicalNot(out, a) })
		wantSame(t, "Where", looped(1.0, 2), func(out *strided.Tensor) error { return k.Where(out, a, strided.Scalar(1), strided.Scalar(2)) })
	})
}

func TestQuantizeRoundsThenAddsThenSaturates(t *testing.T) {
	onEachISA(t, func(t *testing.T, k *kernels.Engine) {
		x, half := looped(0.25, 0.75, -0.25, 1e30, float32(math.Inf(-1)), float32(math.NaN())), strided.Scalar(0.5)
		for _, c := range []struct{ zero, want *strided.Tensor }{
			{strided.Scalar(3), looped[uint8](3, 5, 3, 255, 0, 0)},
			{looped[int64](3), looped[int8](3, 5, 3, 127, -128, 0)},
			{strided.Scalar(256), looped[uint8](255, 255, 255, 255, 0, 0)},
			{strided.Scalar(1<<24 + 1), looped[int32](1<<24+1, 1<<24+3, 1<<24+1, math.MaxInt32, math.MinInt32, 0)},
		} {
			wantSame(t, "Quantize", c.want, func(out *strided.Tensor) error { return k.Quantize(out, x, half, c.zero) })
		}
		wantSame(t, "Dequantize", looped[float32](-150, -22.5), func(out *strided.Tensor) error {
			return k.Dequantize(out, looped[uint8](0, 255), half, strided.Scalar(300))
		})
		wantSame(t, "Dequantize of int64", looped[float32](0.5, -0x1p63), func(out *strided.Tensor) error {
			return k.Dequantize(out, looped[int64](math.MaxInt64, math.MinInt64), half, strided.Scalar[int64](math.MaxInt64-1))
		})
	})
}

func TestAnAutoResultFollowsAWholeInput(t *testing.T) {
	channelsLast := func(shape ...int) *strided.Tensor {
		return strided.NewInOrder(strided.Float32, strided.ChannelsLast(len(shape)), shape...)
	}
	rowMajor := func(shape ...int) *strided.Tensor { return strided.New(strided.Float32, shape...) }
	for _, c := range []struct{ a, b, want *strided.Tensor }{
		{rowMajor(1, 3, 1, 1), channelsLast(2, 3, 4, 5), channelsLast(2, 3, 4, 5)},
		{channelsLast(1, 3, 4, 5), rowMajor(2, 1, 1, 1), channelsLast(2, 3, 4, 5)},
		{channelsLast(1, 4, 5), rowMajor(3, 4, 5), rowMajor(3, 4, 5)},
		{rowMajor(4, 5, 1).Permute(2, 0, 1), rowMajor(3, 1, 1), rowMajor(3, 4, 5)},
	} {
		out := strided.Auto(strided.Float32)
		if err := kernels.Default().Mul(out, c.a, c.b); err != nil || !out.SameLayout(c.want) {
			t.Errorf("strides %v and %v gave %v (%v), want %v", c.a.Strides(), c.b.Strides(), out.Strides(), err, c.want.Strides())
		}
	}
}

func TestScalarsAndViewsStayOnTheStack(t *testing.T) {
	k, chain := kernels.Default(), kernels.NewChain(kernels.Input(0).Mul(kernels.Input(1)).Add(1))
	x, q, mask := looped[float32](1), looped[uint8](1), looped(true)
	allocations := testing.AllocsPerRun(5, func() {
		if err := errors.Join(
			k.Gt(mask, x.Flip(0), strided.Scalar(0.5)),
			k.Where(x, mask, strided.Scalar(1), x),
			k.Clamp(x, x, nil, strided.Scalar(6)),
			k.Quantize(q, x, strided.Scalar(0.5), strided.Scalar(3)),
			k.Dequantize(x, q, strided.Scalar(0.5), strided.Scalar(3)),
			k.FloorDivide(q, q, strided.Scalar(2)),
			k.Fuse(x, chain, x.Slice(0, 0, x.Len()), strided.Scalar(0.5)),
		); err != nil {
			t.Fatal(err)
		}
	})
	if allocations > 0 && testing.CoverMode() == "" { // generic constructors allocate when they are counted
		t.Errorf("the calls allocate %v times", allocations)
	}
}

// One scale for a whole tensor is applied without dividing, so it is tried where a quotient is all but a tie.
func TestQuantizeByOneScaleRoundsAsDivisionDoes(t *testing.T) {
	r, rounds := rand.New(rand.NewPCG(9, 10)), 400
	if testing.Short() {
		rounds = 8
	}
	onEachISA(t, func(t *testing.T, k *kernels.Engine) {
		for round := range rounds {
			mantissa := []uint32{r.Uint32(), r.Uint32(), ^r.Uint32N(4), r.Uint32N(4)}[r.IntN(4)] % (1 << 23)
			scale := math.Float32frombits(mantissa | (40+r.Uint32N(170))<<23 | r.Uint32N(9)/8<<31)
			x := []float32{float32(math.NaN()), math.MaxFloat32, float32(math.Inf(-1)), 1e-45}
			for range 300 {
				tie := float32(r.Int32()>>(15+r.IntN(16))*int32(1-2*r.IntN(2))) + 0.5
				x = append(x, math.Float32frombits(math.Float32bits(tie*scale)+r.Uint32N(5)-2))
			}
			dtype, zero := strided.Int8+strided.DType(round%4), r.IntN(300)-100
			want := stridedtest.Tabulate([]int{len(x)}, func(i []int) stridedtest.Value {
				return stridedtest.Float(math.RoundToEven(float64(x[i[0]]/scale)) + float64(zero))
			})
			wantSame(t, fmt.Sprintf("scale %x", scale), want.To(dtype).Tensor(), func(out *strided.Tensor) error {
				return k.Quantize(out, strided.FromSlice(x, len(x)), strided.Scalar(scale), strided.Scalar(zero))
			})
		}
	})
}

// Parts of every size, each of which fits float32, have an exact enough quotient in complex128.
func TestComplexQuotientsOverTheWholeRange(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	draw := func() (z []complex64) {
		for range 5000 {
			exponent := r.IntN(275) - 147
			part := func() float32 { return float32(math.Ldexp(2*r.Float64()-1, exponent-r.IntN(2)*r.IntN(40))) }
			z = append(z, complex(part(), part()))
		}
		return z
	}
	a, b, got := draw(), draw(), make([]complex64, 5000)
	if err := kernels.Default().Div(strided.FromSlice(got, 5000), strided.FromSlice(a, 5000), strided.FromSlice(b, 5000)); err != nil {
		t.Fatal(err)
	}
	for i := range got {
		want := complex128(a[i]) / complex128(b[i])
		size := cmplx.Abs(want)
		if size < math.MaxFloat32 && !(cmplx.Abs(complex128(got[i])-want) <= 4*0x1p-23*size+0x1p-148) || size > 2*math.MaxFloat32 && !cmplx.IsInf(complex128(got[i])) {
			t.Errorf("%v / %v is %v, not %v", a[i], b[i], got[i], want)
		}
	}
}
