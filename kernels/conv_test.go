package kernels_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
	"github.com/stridewise/stridewise/strided/stridedtest"
)

func ExampleEngine_Conv() {
	k := kernels.Default()
	x := strided.FromSlice([]float32{1, 4, 9, 7, 8}, 1, 1, 5)
	options := kernels.ConvOptions{Padding: []int{1}, PaddingAfter: []int{0}, Activation: kernels.ReluActivation()}
	rises := k.PackConv(strided.FromSlice([]float32{-1, 1}, 1, 1, 2), options)

	out := strided.Auto(strided.Float32)
	if err := k.Conv(out, x, rises, nil, nil, options); err != nil {
		panic(err)
	}
	fmt.Println(strided.ToSlice[float32](out))
	// Output: [1 3 5 0 1] <nil>
}

var samePadding = kernels.ConvOptions{Padding: []int{1, 1}}

// convolved returns the result of a Conv that must succeed.
func convolved(t *testing.T, k *kernels.Engine, x, w, bias, residual *strided.Tensor, options kernels.ConvOptions) *strided.Tensor {
	t.Helper()
	out := strided.Auto(strided.Float32)
	if err := k.Conv(out, x, w, bias, residual, options); err != nil {
		t.Fatal(err)
	}
	return out
}

func TestConvKeepsChannelsLast(t *testing.T) {
	f := stridedtest.New(t, strided.Float32)
	out := convolved(t, kernels.Default(), f.OnesChannelsLast(1, 3, 4, 4), f.Ones(5, 3, 3, 3), nil, nil, samePadding)
	if order := out.DimOrder(); !slices.Equal(order, strided.ChannelsLast(4)) {
		t.Errorf("the output has the dim order %v", order)
	}
}

func TestWinogradConfinesWhatIsNotFinite(t *testing.T) {
	var method string
	k, _ := kernels.New(kernels.Options{Trace: func(p dispatch.Plan) { method = p.Method }})
	f := stridedtest.New(t, strided.Float32)
	w := k.PackConv(f.Full(stridedtest.Float(0.5), 16, 16, 3, 3), samePadding)
	for _, spike := range []float32{float32(math.NaN()), float32(math.Inf(1)), math.MaxFloat32} {
		x := f.ZerosChannelsLast(1, 16, 12, 12)
		if err := strided.Set(x, spike, 0, 5, 6, 7); err != nil {
			t.Fatal(err)
		}
		want := stridedtest.Tabulate(x.Shape(), func(index []int) stridedtest.Value {
			if y, x := index[2]-6, index[3]-7; y*y <= 1 && x*x <= 1 {
				return stridedtest.Float(float64(spike) / 2)
			}
			return stridedtest.Float(0)
		})
		if err := stridedtest.Compare(convolved(t, k, x, w, nil, nil, samePadding), want, stridedtest.Tolerance{}); err != nil {
			t.Errorf("around %v: %v", spike, err)
		}
		if method != "Winograd" && k.ISA() != dispatch.Scalar {
			t.Errorf("it ran by %s", method)
		}
	}
}

// A thread packs one panel of filters after another into the same scratch. If anything of
// the last one showed, the results would depend on which thread took which panel.
func TestNaNFiltersLeaveOtherPanelsAlone(t *testing.T) {
	k, _ := kernels.New(kernels.Options{Threads: 1})
	f := stridedtest.New(t, strided.Float32)
	x, w := f.Random(-1, 1, 1, 12, 12, 128).Permute(0, 3, 1, 2), f.Random(-1, 1, 70, 128, 3, 3)
	want := convolved(t, k, x, w, nil, nil, samePadding)
	if err := k.Copy(w.Slice(0, 0, 64), strided.Scalar(math.NaN())); err != nil {
		t.Fatal(err)
	}
	f.Near(convolved(t, k, x, w, nil, nil, samePadding).Slice(1, 64, 70), want.Slice(1, 64, 70), 0)
}

// Winograd's tiles would leave rounding errors where this kernel gives exact zeros.
func TestADilatedShiftIsExact(t *testing.T) {
	k, f := kernels.Default(), stridedtest.New(t, strided.Float32)
	options := kernels.ConvOptions{Dilation: []int{2, 2}, Padding: []int{2, 2}}
	x, w := f.ZerosChannelsLast(1, 32, 24, 24), strided.New(strided.Float32, 32, 32, 3, 3)
	if err := errors.Join(strided.Set(x, float32(0.7), 0, 3, 11, 11), k.Copy(w.Select(3, 0).Select(2, 0), f.Random(1, 2, 32, 32))); err != nil {
		t.Fatal(err)
	}
	scalar, _ := kernels.New(kernels.Options{ISA: dispatch.Scalar})
	f.Near(convolved(t, k, x, k.PackConv(w, options), nil, nil, options), convolved(t, scalar, x, w, nil, nil, options), 0)
}

// One call of assembly may take a whole tile, and three channels cost it as much as a full vector.
func TestDepthwiseTilesCountWholeVectors(t *testing.T) {
	const height, width = 255, 3
	f := stridedtest.New(t, strided.Float32)
	for _, isa := range dispatch.Available() {
		if isa != dispatch.AVX2 && isa != dispatch.AVX512 { // the rest have no lanes to spare
			continue
		}
		k, _ := kernels.New(kernels.Options{ISA: isa, Trace: func(p dispatch.Plan) {
			if steps := p.Tile[2] * p.Tile[3] * height * width; steps > 1<<20 {
				t.Errorf("a tile takes %d steps: %v", steps, p)
			}
		}})
		convolved(t, k, f.Zeros(1, 3, 2000, 3), f.Zeros(3, 1, height, width), nil, nil, kernels.ConvOptions{Groups: 3, Padding: []int{127, 1}})
	}
}

func TestWinogradTakesManyChannelsInPieces(t *testing.T) {
	var method string
	k, _ := kernels.New(kernels.Options{Trace: func(p dispatch.Plan) { method = p.Method }})
	scalar, _ := kernels.New(kernels.Options{ISA: dispatch.Scalar})
	f := stridedtest.New(t, strided.Float32)
	x, w := f.Random(1, 2, 1, 8, 8, 530).Permute(0, 3, 1, 2), f.Random(1, 2, 16, 530, 3, 3)
	f.Near(convolved(t, k, x, k.PackConv(w, samePadding), nil, nil, samePadding), convolved(t, scalar, x, w, nil, nil, samePadding), 256)
	if method != "Winograd" && k.ISA() != dispatch.Scalar {
		t.Errorf("it ran by %s", method)
	}
}

func TestConvBroadcastsItsAddends(t *testing.T) {
	k, f := kernels.Default(), stridedtest.New(t, strided.Float32)
	x, w := f.Ones(2, 1, 3), strided.Scalar(2.0).Expand(2, 1, 2)
	got := convolved(t, k, x, w, strided.Scalar(10), f.Range(2, 1), kernels.ConvOptions{})
	f.Near(got, f.Make([]int{2, 2, 2}, stridedtest.Values(14, 14, 15, 15, 14, 14, 15, 15)), 0)

	got = convolved(t, k, strided.Scalar(3.0).Expand(2, 1, 3), w.Slice(2, 0, 1), strided.Scalar(10), f.Range(2, 1), kernels.ConvOptions{Stride: []int{2}})
	f.Near(got, f.Make([]int{2, 2, 2}, stridedtest.Values(16, 16, 17, 17, 16, 16, 17, 17)), 0)

	if err := k.Conv(got, x, w, nil, f.Ones(3), kernels.ConvOptions{}); !errors.Is(err, strided.ErrShape) {
		t.Errorf("a residual of another length gave %v", err)
	}
}

// A runtime that reads attributes from a file often has empty slices for those that are left out.
func TestConvTakesEmptyAttributesAsDefaults(t *testing.T) {
	f, none := stridedtest.New(t, strided.Float32), []int{}
	options := kernels.ConvOptions{Stride: none, Dilation: none, Padding: []int{1}, PaddingAfter: none}
	got := convolved(t, kernels.Default(), f.Ones(1, 1, 2), f.Ones(1, 1, 2), nil, nil, options)
	f.Near(got, f.Make([]int{1, 1, 3}, stridedtest.Values(1, 2, 1)), 0)
}

func TestConvOfNoChannelsIsItsBias(t *testing.T) {
	f := stridedtest.New(t, strided.Float32)
	const long = 1 << 27
	got := convolved(t, kernels.Default(), f.Ones(1, 0, long), f.Ones(2, 0, long), f.Range(2), nil, kernels.ConvOptions{})
	f.Near(got, f.Range(1, 2, 1), 0)
}

func TestPackedWeightsServeOtherCalls(t *testing.T) {
	k, f := kernels.Default(), stridedtest.New(t, strided.Float32)
	scalar, _ := kernels.New(kernels.Options{ISA: dispatch.Scalar})
	w := f.Random(1, 2, 16, 8, 3, 3)
	packed := k.PackConv(w, kernels.ConvOptions{})
	if !packed.IsReadOnly() {
		t.Error("packed weights can be written")
	}
	for _, options := range []kernels.ConvOptions{{Groups: 1, Stride: []int{2, 1}}, {Groups: 1, Dilation: []int{1, 2}}, {Groups: 2}} {
		x := f.Random(1, 2, 1, 8*options.Groups, 10, 10)
		want := convolved(t, scalar, x, w, nil, nil, options)
		f.Near(convolved(t, k, x, packed, nil, nil, options), want, 256)
		f.Near(convolved(t, scalar, x, packed, nil, nil, options), want, 0)
	}
}

// An autoencoder with tied weights gives one tensor to both ops.
func TestConvTransposeIgnoresThePackedForm(t *testing.T) {
	k, f := kernels.Default(), stridedtest.New(t, strided.Float32)
	x, w := f.Random(1, 2, 1, 9, 9, 16).Permute(0, 3, 1, 2), f.Random(1, 2, 16, 16, 3, 3)
	got, want := strided.Auto(strided.Float32), strided.Auto(strided.Float32)
	if err := errors.Join(
		k.ConvTranspose(want, x, w, nil, kernels.ConvTransposeOptions{}),
		k.ConvTranspose(got, x, k.PackConv(w, kernels.ConvOptions{}), nil, kernels.ConvTransposeOptions{}),
	); err != nil {
		t.Fatal(err)
	}
	f.Near(got, want, 0)
}

func TestPackConvCarriesItsError(t *testing.T) {
	k, f := kernels.Default(), stridedtest.New(t, strided.Float32)
	for _, c := range []struct {
		w      *strided.Tensor
		groups int
		want   error
	}{
		{nil, 1, strided.ErrInvalid},
		{f.Ones(2, 2), 1, strided.ErrShape},
		{f.Ones(3, 2, 2), 2, strided.ErrShape},
		{strided.New(strided.Int8, 2, 2, 2), 1, strided.ErrDType},
		{f.Ones(1, 1, 1).Expand(1, 1, strided.MaxAlloc/4), 1, strided.ErrTooLarge},
	} {
		packed := k.PackConv(c.w, kernels.ConvOptions{Groups: c.groups})
		err := k.Conv(strided.Auto(strided.Float32), f.Ones(1, 2, 2), packed, nil, nil, kernels.ConvOptions{})
		if !errors.Is(packed.Err(), c.want) || !errors.Is(err, c.want) {
			t.Errorf("weights of %v: PackConv gave %v and Conv gave %v, want %v", c.w.Shape(), packed.Err(), err, c.want)
		}
	}
}

func TestConvArgumentsStayOnTheStack(t *testing.T) {
	k, f := kernels.Default(), stridedtest.New(t, strided.Float32)
	out, x, w := strided.Auto(strided.Float32), f.Ones(2, 4, 6), f.Ones(4, 4, 3)
	var err error
	allocations := testing.AllocsPerRun(3, func() {
		err = errors.Join(
			k.Conv(out, x.Flip(2), w.Flip(2), w.Select(2, 0).Select(1, 0), x.Step(2, 2), kernels.ConvOptions{Stride: []int{2}, Padding: []int{1}}),
			k.Conv(out, x.Flip(2), w.Slice(2, 0, 1), nil, x.Step(2, 2), kernels.ConvOptions{Stride: []int{2}}),
			k.ConvTranspose(out, x.Flip(2), w.Flip(2), nil, kernels.ConvTransposeOptions{Stride: []int{2}, OutputPadding: []int{1}}),
		)
	})
	if err != nil || allocations > 0 {
		t.Errorf("%v allocations, and the error %v", allocations, err)
	}
}

// The sliding loops would hold the runtime up for the whole of such a sum.
func TestAHugeDepthwiseKernelIsSummedInPieces(t *testing.T) {
	var method string
	k, _ := kernels.New(kernels.Options{ISA: kernels.Default().ISA(), Trace: func(p dispatch.Plan) { method = p.Method }})
	const channels, side = 3, 257
	options := kernels.ConvOptions{Groups: channels}
	w, scale := strided.Scalar(float32(1)).Expand(channels, 1, side, side), strided.FromSlice([]float32{1, 2, 3}, channels, 1, 1)
	for _, order := range [][]int{nil, strided.ChannelsLast(4)} {
		x := strided.NewInOrder(strided.Float32, order, 1, channels, side, side+1)
		if err := k.Copy(x, scale); err != nil {
			t.Fatal(err)
		}
		for _, w := range []*strided.Tensor{w, k.PackConv(w, options)} {
			got, err := strided.ToSlice[float32](convolved(t, k, x, w, nil, nil, options))
			const n = side * side
			if want := []float32{n, n, 2 * n, 2 * n, 3 * n, 3 * n}; err != nil || !slices.Equal(got, want) || method == "depthwise sums" {
				t.Errorf("got %v by %s, want %v: %v", got, method, want, err)
			}
		}
	}
}
