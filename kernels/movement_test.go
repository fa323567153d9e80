package kernels_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
)

// holdsFloats fails the test unless the call succeeded and left these float32s in x.
func holdsFloats(t *testing.T, err error, x *strided.Tensor, want ...float32) {
	t.Helper()
	got, readErr := strided.ToSlice[float32](x)
	if err := errors.Join(err, readErr); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v with error %v, want %v", got, err, want)
	}
}

// The plans would show any pass over the rows that are not named, even one that left them as they were.
func TestScatterInPlaceTouchesOnlyItsIndices(t *testing.T) {
	const heads, length, width = 4, 1000, 16
	moved := 0
	k, err := kernels.New(kernels.Options{Trace: func(p dispatch.Plan) {
		elements := 1
		for _, size := range p.Shape {
			elements *= size
		}
		moved += elements
	}})
	if err != nil {
		t.Fatal(err)
	}
	data := slices.Repeat([]float32{-1}, heads*length*width)
	cache, src := strided.FromSlice(data, heads, length, width), strided.Scalar(float32(5)).Expand(heads, 2, width)
	index := strided.FromSlice([]int32{7, -1}, 1, 2, 1).Expand(heads, 2, width)
	if err := k.Scatter(cache, cache, index, src, 1); err != nil || moved != index.Len() {
		t.Errorf("moved %d elements with error %v, want %d", moved, err, index.Len())
	}
	for i, v := range data {
		if row := i / width % length; (v == 5) != (row == 7 || row == length-1) {
			t.Fatalf("row %d holds %v", row, v)
		}
	}
}

func TestMovementWithAnOutputThatIsAnInput(t *testing.T) {
	k := kernels.Default()
	growing := func(shape ...int) *strided.Tensor {
		return strided.FromSlice([]float32{1, 2, 3, 4}, shape...).Unbounded()
	}

	x := growing(2, 2)
	holdsFloats(t, k.Cat(x, []*strided.Tensor{x, x.Flip(1)}, 1), x, 1, 2, 2, 1, 3, 4, 4, 3)
	x = growing(4)
	holdsFloats(t, k.Pad(x, x, x.Select(0, 3), kernels.PadOptions{Before: []int{2}, After: []int{-2}}), x, 4, 4, 1, 2)
	x = growing(4)
	holdsFloats(t, k.IndexSelect(x, x, strided.FromSlice([]uint8{3, 0, 1}, 3), 0), x, 4, 1, 2)
	x = growing(1, 1, 4)
	holdsFloats(t, k.Resize(x, x, kernels.ResizeOptions{Size: []int{6}}), x, 1, 1, 2, 3, 3, 4)
	x = growing(1, 1, 4)
	holdsFloats(t, k.MaxPool(x, x, kernels.PoolOptions{Kernel: []int{2}}), x, 2, 4)
	x = growing(4)
	holdsFloats(t, k.Cat(x, []*strided.Tensor{x.Slice(0, 3, 4), x.Slice(0, 1, 2), x.Slice(0, 0, 2)}, 0), x, 4, 2, 1, 2)
}

func TestCatAppendsInPlaceWithoutAllocating(t *testing.T) {
	k, row := kernels.Default(), strided.FromSlice([]float32{1, 2}, 1, 2)
	cache := strided.New(strided.Float32, 3, 2).Bounded()
	var err error
	allocs := testing.AllocsPerRun(2, func() {
		err = cache.Resize([]int{0, 2}, nil)
		for i := 0; i < 3 && err == nil; i++ {
			err = k.Cat(cache, []*strided.Tensor{cache, row}, 0)
		}
	})
	if holdsFloats(t, err, cache, 1, 2, 1, 2, 1, 2); allocs > 0 {
		t.Errorf("%v allocations", allocs)
	}
}

func TestIndexErrorNamesTheValue(t *testing.T) {
	out, x := strided.Auto(strided.Float32), strided.New(strided.Float32, 3)
	err := kernels.Default().Gather(out, x, strided.FromSlice([]uint64{1, math.MaxUint64}, 2), 0)
	if !errors.Is(err, strided.ErrIndex) || !strings.Contains(err.Error(), "18446744073709551615") {
		t.Errorf("got %v", err)
	}
}

func TestPoolWithAVastKernel(t *testing.T) {
	const vast = 1 << 29
	k, out, x := kernels.Default(), strided.Auto(strided.Float32), strided.FromSlice([]float32{1, 5, 3}, 1, 1, 3)
	o := kernels.PoolOptions{Kernel: []int{vast + 2}, Stride: []int{1}, Padding: []int{vast}, PaddingAfter: []int{0}}
	holdsFloats(t, k.MaxPool(out, x, o), out, 5, 5)
	o.Kernel[0]--
	holdsFloats(t, k.AvgPool(out, x, o), out, 1, 3, 3)
}

func TestResizeNearestKeepsEveryBit(t *testing.T) {
	labels := []int64{math.MaxInt64, -1, 0x7ff0000000000001}
	out := strided.Auto(strided.Int64)
	err := kernels.Default().Resize(out, strided.FromSlice(labels, 1, 1, 1, 3), kernels.ResizeOptions{Size: []int{2, 4}})
	got, readErr := strided.ToSlice[int64](out)
	if want := slices.Repeat([]int64{labels[0], labels[0], labels[1], labels[2]}, 2); errors.Join(err, readErr) != nil || !slices.Equal(got, want) {
		t.Errorf("got %x with error %v, want %x", got, errors.Join(err, readErr), want)
	}
}

func ExampleEngine_Pad() {
	out, x := strided.Auto(strided.Int32), strided.FromSlice([]int32{1, 2, 3}, 3)
	err := kernels.Default().Pad(out, x, nil, kernels.PadOptions{Before: []int{2}, After: []int{1}, Mode: kernels.PadReflect})
	fmt.Println(strided.ToSlice[int32](out))
	fmt.Println(err)
	// Output:
	// [3 2 1 2 3 2] <nil>
	// <nil>
}

func TestMeansOfNegativeZerosKeepTheSign(t *testing.T) {
	x, out := strided.Scalar(float32(math.Copysign(0, -1))).Expand(1, 1, 4), strided.Auto(strided.Float32)
	for _, isa := range dispatch.Available() {
		k, _ := kernels.New(kernels.Options{ISA: isa})
		err := k.AvgPool(out, x, kernels.PoolOptions{Kernel: []int{2}})
		got, readErr := strided.Item[float32](out.Slice(2, 0, 1))
		if err := errors.Join(err, readErr); err != nil || !math.Signbit(float64(got)) {
			t.Errorf("on %v: got %v with error %v", isa, got, err)
		}
	}
}

// One NaN, or one +0 among -0s, must reach just the windows that hold it, whichever tap it is.
func TestMaxPoolKeepsALoneSpecialValue(t *testing.T) {
	const channels, side = 19, 5
	for _, isa := range dispatch.Available() {
		k, _ := kernels.New(kernels.Options{ISA: isa})
		for i := range 2 * 2 * side * side {
			at, channelsLast := i/4, i&1 == 0
			others, lone := float32(1), float32(math.NaN())
			if i&2 == 0 {
				others, lone = float32(math.Copysign(0, -1)), 0
			}
			data, channel := slices.Repeat([]float32{others}, channels*side*side), at%channels
			x, place := strided.FromSlice(data, 1, channels, side, side), channel*side*side+at
			if channelsLast {
				x, place = strided.FromSlice(data, 1, side, side, channels).Permute(0, 3, 1, 2), at*channels+channel
			}
			data[place] = lone
			out := strided.Auto(strided.Float32)
			err := k.MaxPool(out, x, kernels.PoolOptions{Kernel: []int{3, 3}, Stride: []int{1, 1}, Padding: []int{1, 1}})
			got, readErr := strided.ToSlice[float32](out)
			if err := errors.Join(err, readErr); err != nil {
				t.Fatal(err)
			}
			for j, v := range got {
				want, down, along := others, j/side%side-at/side, j%side-at%side
				if j/(side*side) == channel && max(down, -down, along, -along) <= 1 {
					want = lone
				}
				if bits := math.Float32bits; bits(v) != bits(want) && !(math.IsNaN(float64(v)) && math.IsNaN(float64(want))) {
					t.Fatalf("on %v, with %v at %d of strides %v: output %d is %v", isa, lone, place, x.Strides(), j, v)
				}
			}
		}
	}
}

// The sum of a window overflows, but its mean does not, whether the pool is global or not.
func TestAvgPoolOfLargeNumbers(t *testing.T) {
	const large = 0x1p127
	x := strided.FromSlice(slices.Repeat([]float32{large}, 2*128), 1, 2, 128)
	for _, isa := range dispatch.Available() {
		k, _ := kernels.New(kernels.Options{ISA: isa})
		for _, kernel := range []int{4, 128} {
			out := strided.Auto(strided.Float32)
			err := k.AvgPool(out, x, kernels.PoolOptions{Kernel: []int{kernel}})
			holdsFloats(t, err, out, slices.Repeat([]float32{large}, 2*128/kernel)...)
		}
	}
}

// The tiles in the middle of a long row share their windows, if the ratio of the sizes lets them.
func TestResizeOfALongRow(t *testing.T) {
	const in = 441 * 30
	ramp := make([]float32, in)
	for i := range ramp {
		ramp[i] = float32(i)
	}
	for _, size := range []int{160 * 30, 4799, 3 * in} {
		out := strided.Auto(strided.Float32)
		err := kernels.Default().Resize(out, strided.FromSlice(ramp, 1, 1, in), kernels.ResizeOptions{Size: []int{size}, Mode: kernels.ResizeLinear})
		got, readErr := strided.ToSlice[float32](out)
		if err := errors.Join(err, readErr); err != nil {
			t.Fatal(err)
		}
		for i, v := range got {
			if want := min(max((float64(i)+0.5)*in/float64(size)-0.5, 0), in-1); math.Abs(float64(v)-want) > 0.004 {
				t.Fatalf("to %d: output %d is %v, want %v", size, i, v, want)
			}
		}
	}
}
