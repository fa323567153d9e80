package strided_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stridewise/stridewise/strided"
)

func errorOf[T any](_ T, err error) error { return err }

func TestBadCallsSayWhatIsWrong(t *testing.T) {
	const f32 = strided.Float32
	x, mem := strided.New(f32, 2, 3), make([]byte, 24)
	ones := slices.Repeat([]int{1}, 25)
	fullRank := strided.New(f32, ones[:strided.MaxRank]...)
	long := strided.Scalar(uint8(0)).Expand(strided.MaxBytes)

	for _, c := range []struct {
		err, kind error
		says      string
	}{
		{strided.New(0, 2).Err(), strided.ErrDType, "strided.New: DType(0)"},
		{strided.Auto(99).Err(), strided.ErrDType, "DType(99)"},
		{strided.New(f32, 2, -1).Err(), strided.ErrShape, "[2 -1]"},
		{strided.New(f32, ones...).Err(), strided.ErrShape, "25 dims"},
		{strided.New(f32, math.MaxInt, math.MaxInt).Err(), strided.ErrTooLarge, "limit"},
		{strided.New(f32, 0, math.MaxInt).Err(), strided.ErrTooLarge, "limit"},
		{strided.New(strided.Uint8, strided.MaxAlloc+1).Err(), strided.ErrTooLarge, "allocation limit"},
		{strided.NewInOrder(f32, []int{1, 1, 1}, 2, 2, 2).Err(), strided.ErrDim, "[1 1 1]"},
		{strided.FromSlice([]int8{1, 2, 3}, 2, 2).Err(), strided.ErrShape, "the data has 3"},
		{strided.FromBytes(f32, mem, []int{7}, nil, 0).Err(), strided.ErrIndex, "[0, 28) of a memory of 24"},
		{strided.FromBytes(f32, mem, []int{2}, []int{-1}, 0).Err(), strided.ErrIndex, "[-4, 4)"},
		{strided.FromBytes(f32, mem, []int{2}, []int{1, 1}, 0).Err(), strided.ErrShape, "differ in length"},
		{strided.FromBytes(f32, mem, []int{3}, []int{math.MinInt}, 0).Err(), strided.ErrTooLarge, "limit"},
		{strided.FromBytes(f32, mem, []int{2}, nil, math.MinInt).Err(), strided.ErrTooLarge, "limit"},
		{strided.FromBytes(f32, nil, nil, nil, 0).Err(), strided.ErrIndex, "memory of 0"},

		{x.Permute().Err(), strided.ErrDim, "2 dims"},
		{x.Permute(1, -1).Err(), strided.ErrDim, "named twice"},
		{x.Slice(2, 0, 0).Err(), strided.ErrDim, "dim 2 is out of range for rank 2"},
		{x.Slice(1, 0, 4).Err(), strided.ErrIndex, "strided.Slice: [0:4]"},
		{x.Slice(1, -4, 2).Err(), strided.ErrIndex, "[-4:2]"},
		{x.Slice(1, 2, 1).Err(), strided.ErrIndex, "[2:1]"},
		{x.Step(0, 0).Err(), strided.ErrInvalid, "step 0"},
		{x.Select(0, 2).Err(), strided.ErrIndex, "index 2"},
		{x.Flip(0, -2).Err(), strided.ErrDim, "named twice"},
		{x.Expand(3).Err(), strided.ErrShape, "does not broadcast"},
		{x.Expand(2, 6).Err(), strided.ErrShape, "does not broadcast"},
		{x.Expand(-1, 2, 3).Err(), strided.ErrShape, "negative"},
		{x.Expand(ones...).Err(), strided.ErrShape, "25 dims"},
		{x.Expand(math.MaxInt, 2, 3).Err(), strided.ErrTooLarge, "limit"},
		{x.Squeeze(0).Err(), strided.ErrShape, "size 1"},
		{x.Unsqueeze(3).Err(), strided.ErrDim, "dim 3"},
		{fullRank.Unsqueeze(0).Err(), strided.ErrShape, "17 dims"},
		{fullRank.Unfold(0, 1, 1).Err(), strided.ErrShape, "17 dims"},
		{x.Unfold(1, 4, 1).Err(), strided.ErrShape, "window of 4"},
		{long.Unfold(0, 1000, 1).Err(), strided.ErrTooLarge, "limit"},
		{x.Diagonal(0, 1, -1).Err(), strided.ErrDim, "named twice"},
		{x.Reshape(4, -1).Err(), strided.ErrShape, "6 elements"},
		{x.Reshape(-1, -1).Err(), strided.ErrShape, "more than one"},
		{x.Reshape(ones...).Err(), strided.ErrShape, "25 dims"},
		{x.Slice(0, 0, 0).Reshape(0, -1).Err(), strided.ErrShape, "any size"},
		{x.Transpose(0, 1).Reshape(6).Err(), strided.ErrShape, "the engine's Reshape"},
		{x.Bitcast(0).Err(), strided.ErrDType, "DType(0)"},
		{x.Bitcast(strided.Float64).Err(), strided.ErrShape, "float64"},
		{x.Slice(1, 0, 2).Bitcast(strided.Float64).Err(), strided.ErrShape, "float64"},
		{x.Transpose(0, 1).Bitcast(strided.Uint8).Err(), strided.ErrShape, "uint8"},
		{strided.Scalar(1).AsStrided([]int{2}, nil, 0).Err(), strided.ErrIndex, "needs bytes"},
		{x.Imag().Err(), strided.ErrDType, "float32"},

		{x.Flip(0).Bounded().Err(), strided.ErrShape, "not dense"},
		{x.ReadOnly().Unbounded().Err(), strided.ErrReadOnly, "Unbounded"},
		{x.ReadOnly().Flip(0).CheckOutput(), strided.ErrReadOnly, "read-only"},
		{x.Unfold(1, 2, 1).CheckOutput(), strided.ErrOverlap, "[2 2 2]"},
		{strided.Auto(f32).CheckInput(), strided.ErrInvalid, "Auto"},
		{strided.Auto(f32).Flip(0).Err(), strided.ErrInvalid, "Auto"},

		{errorOf(strided.Data[int32](x)), strided.ErrDType, "holds float32, not int32"},
		{errorOf(strided.Data[float32](x.Transpose(0, 1))), strided.ErrShape, "not contiguous"},
		{errorOf(strided.Data[float32](x.ReadOnly())), strided.ErrReadOnly, "ToSlice"},
		{errorOf(strided.Data[float32](x.Bitcast(strided.Uint8).Select(0, 0).Slice(0, 1, 5).Bitcast(f32))), strided.ErrInvalid, "aligned"},
		{errorOf(strided.ToSlice[uint8](long)), strided.ErrTooLarge, "allocation limit"},
		{errorOf(strided.Item[float32](x)), strided.ErrIndex, "each dim"},
		{errorOf(strided.Item[float32](x, 0, -4)), strided.ErrIndex, "index -4"},
		{strided.Set(strided.Scalar(1), 2), strided.ErrReadOnly, "strided.Set"},
		{errorOf(strided.ParseDType("half")), strided.ErrDType, `"half"`},
		{errorOf(strided.StridesOf([]int{2, 3}, []int{0})), strided.ErrDim, "[0]"},
	} {
		if !errors.Is(c.err, c.kind) || !strings.Contains(c.err.Error(), c.says) {
			t.Errorf("got %v; want %q, saying %q", c.err, c.kind, c.says)
		}
	}
}

func TestUnusableTensorsAreSafe(t *testing.T) {
	for name, x := range map[string]*strided.Tensor{"nil": nil, "zero": {}, "failed": strided.New(strided.Int8, 4).Select(0, 9)} {
		cause := x.Err()
		if cause == nil {
			t.Fatalf("%s: no error", name)
		}
		for i, err := range []error{
			x.CheckInput(), x.CheckOutput(), x.CheckResize(nil), x.Resize(nil, nil), errorOf(x.TransposeInPlace(0, 0)),
			x.Permute().Err(), x.Transpose(0, 0).Err(), x.Slice(0, 0, 0).Err(), x.Step(0, 1).Err(), x.Select(0, 0).Err(),
			x.Flip().Err(), x.Expand().Err(), x.Squeeze(0).Err(), x.Unsqueeze(0).Err(), x.Reshape().Err(),
			x.Unfold(0, 1, 1).Err(), x.Diagonal(0, 0, 1).Err(), x.AsStrided(nil, nil, 0).Err(), x.Bitcast(strided.Int8).Err(),
			x.ReadOnly().Err(), x.Real().Err(), x.Imag().Err(), x.Bounded().Err(), x.Unbounded().Err(),
			errorOf(strided.Data[int8](x)), errorOf(strided.ToSlice[int8](x)), errorOf(strided.Item[int8](x)), strided.Set(x, int8(1)),
		} {
			if !errors.Is(err, cause) {
				t.Errorf("%s: call %d gives %v, want %v", name, i, err, cause)
			}
		}
		_, inline := x.Inline()
		if int(x.DType())+x.Rank()+x.Len()+x.Dim(0)+x.Stride(-1)+len(x.Shape())+len(x.Strides())+len(x.DimOrder()) != 0 ||
			x.IsContiguous() || x.IsDense() || x.IsReadOnly() || x.IsStatic() || x.IsAuto() || inline || x.SelfOverlaps() ||
			x.UnsafePointer() != nil || x.SameShape(x) || x.SameLayout(x) || strided.Overlap(x, x) != strided.Disjoint {
			t.Errorf("%s: an accessor gives something other than zero", name)
		}
		if !strings.Contains(x.String(), cause.Error()) {
			t.Errorf("%s prints as %s", name, x)
		}
	}
}
