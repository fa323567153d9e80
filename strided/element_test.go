package strided_test

import (
	"math"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/x448/float16"

	"github.com/stridewise/stridewise/strided"
)

func checkElement[T strided.Element](t *testing.T, v T, name string, kind strided.Kind, signed bool, printed string) {
	t.Helper()
	d := strided.DTypeOf[T]()
	parsed, err := strided.ParseDType(name)
	if err != nil || parsed != d || d.Size() != int(unsafe.Sizeof(v)) || d.Kind() != kind || d.Signed() != signed ||
		!slices.Contains(strided.DTypes(), d) {
		t.Errorf("%s: got %v of size %d and kind %v (%v)", name, d, d.Size(), d.Kind(), err)
	}

	var zero T
	misaligned := strided.FromBytes(d, make([]byte, 1+2*d.Size())[1:], []int{2}, nil, 0)
	if err := strided.Set(misaligned, v, -1); err != nil {
		t.Fatal(err)
	}
	wantSlice(t, name, values[T](t, misaligned), zero, v)

	scalar := strided.Scalar(v)
	bytes, inline := scalar.Expand(3).Inline()
	got, err := strided.Item[T](strided.FromBytes(d, bytes[:], nil, nil, 0))
	if err != nil || got != v || !inline || scalar.UnsafePointer() != nil || !scalar.IsReadOnly() {
		t.Errorf("%s: Scalar(%v) holds %v (%v)", name, v, got, err)
	}
	if want := name + "[] " + printed; scalar.String() != want {
		t.Errorf("printed %s, want %s", scalar, want)
	}
}

func TestEveryElementType(t *testing.T) {
	checkElement(t, true, "bool", strided.KindBool, false, "true")
	checkElement(t, int8(-3), "int8", strided.KindInt, true, "-3")
	checkElement(t, uint8(200), "uint8", strided.KindInt, false, "200")
	checkElement(t, int16(-3), "int16", strided.KindInt, true, "-3")
	checkElement(t, uint16(3), "uint16", strided.KindInt, false, "3")
	checkElement(t, int32(-3), "int32", strided.KindInt, true, "-3")
	checkElement(t, uint32(3), "uint32", strided.KindInt, false, "3")
	checkElement(t, int64(-3), "int64", strided.KindInt, true, "-3")
	checkElement(t, uint64(3), "uint64", strided.KindInt, false, "3")
	checkElement(t, -3, strided.DTypeOf[int]().String(), strided.KindInt, true, "-3")
	checkElement(t, strided.ToFloat16(1.5), "float16", strided.KindFloat, true, "1.5")
	checkElement(t, strided.ToBF16(1.5), "bfloat16", strided.KindFloat, true, "1.5")
	checkElement(t, float32(1.5), "float32", strided.KindFloat, true, "1.5")
	checkElement(t, 1.5, "float64", strided.KindFloat, true, "1.5")
	checkElement(t, strided.ToC32(1-2i), "complex32", strided.KindComplex, true, "(1-2i)")
	checkElement(t, complex64(1-2i), "complex64", strided.KindComplex, true, "(1-2i)")
	checkElement(t, 1-2i, "complex128", strided.KindComplex, true, "(1-2i)")
}

// checkRounding tries every finite value of a format, and both sides of every tie.
func checkRounding[T ~uint16](t *testing.T, round func(float64) T, widen func(T) float32) {
	t.Helper()
	inf := round(math.Inf(1))
	if !math.IsInf(float64(widen(inf)), 1) || round(math.MaxFloat64) != inf || round(math.SmallestNonzeroFloat64) != 0 {
		t.Error("wrong at the ends of the range")
	}
	if nan := widen(round(math.Float64frombits(0x7ff0000000000001))); !math.IsNaN(float64(nan)) {
		t.Errorf("NaN became %v", nan)
	}
	for b := T(0); b < inf; b++ {
		x, next := float64(widen(b)), float64(widen(b+1))
		if b+1 == inf {
			next = 2*x - float64(widen(b-1))
		}
		tie := (x + next) / 2
		got := [...]T{round(x), round(-x), round(math.Nextafter(tie, 0)), round(tie), round(math.Nextafter(tie, next))}
		if want := [...]T{b, b | 0x8000, b, b + b&1, b + 1}; got != want {
			t.Fatalf("around %v: got %#x, want %#x", x, got, want)
		}
	}
}

func TestToFloat16RoundsOnce(t *testing.T) {
	checkRounding(t, strided.ToFloat16, float16.Float16.Float32)
}

func TestToBF16RoundsOnce(t *testing.T) { checkRounding(t, strided.ToBF16, strided.BF16.Float32) }

func TestNewIsZeroedAndAligned(t *testing.T) {
	for n := 16; n < 200; n++ {
		x := strided.New(strided.Float32, n)
		data, err := strided.Data[float32](x)
		if err != nil || !slices.Equal(data, make([]float32, n)) || uintptr(unsafe.Pointer(&data[0]))%64 != 0 {
			t.Fatalf("New(Float32, %d) at %p: %v, %v", n, x.UnsafePointer(), data, err)
		}
	}
}

func TestDimAndStrideCountFromTheEnd(t *testing.T) {
	x := strided.New(strided.Int8, 2, 3)
	wantSlice(t, "dims", []int{x.Dim(-3), x.Dim(-2), x.Dim(1), x.Dim(2), x.Dim(math.MinInt)}, 0, 2, 3, 0, 0)
	wantSlice(t, "strides", []int{x.Stride(-3), x.Stride(-2), x.Stride(1), x.Stride(2)}, 0, 3, 1, 0)
}

func TestStringIsBounded(t *testing.T) {
	s := strided.Scalar(int8(7)).Expand(slices.Repeat([]int{3}, strided.MaxRank)...).String()
	if printed := strings.Count(s, "7"); printed != 1000 {
		t.Errorf("printed %d elements", printed)
	}
}
