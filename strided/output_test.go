package strided_test

import (
	"errors"
	"math"
	"math/rand"
	"slices"
	"testing"

	"github.com/stridewise/stridewise/strided"
)

func TestResize(t *testing.T) {
	fresh := func() *strided.Tensor { return strided.NewInOrder(strided.Int32, []int{1, 0}, 2, 3) }
	transposed, _ := fresh().Bounded().TransposeInPlace(0, 1)
	for name, c := range map[string]struct {
		x            *strided.Tensor
		shape, order []int
		strides      []int
		moves        bool
		err          error
	}{
		"static, same shape":       {x: fresh(), shape: []int{2, 3}, order: []int{0, 1}, strides: []int{1, 2}},
		"static, other shape":      {x: fresh(), shape: []int{3, 2}, err: strided.ErrShape},
		"read-only":                {x: fresh().ReadOnly(), shape: []int{2, 3}, err: strided.ErrReadOnly},
		"a view of a bounded one":  {x: fresh().Bounded().Flip(), shape: []int{1, 1}, err: strided.ErrShape},
		"bounded":                  {x: fresh().Bounded(), shape: []int{3, 2}, order: []int{0, 1}, strides: []int{1, 3}},
		"bounded, transposed":      {x: transposed, shape: []int{2, 2}, strides: []int{2, 1}},
		"bounded, too many":        {x: fresh().Bounded(), shape: []int{7, 1}, err: strided.ErrTooLarge},
		"bounded, other rank":      {x: fresh().Bounded(), shape: []int{6}, err: strided.ErrShape},
		"unbounded, fits":          {x: fresh().Unbounded(), shape: []int{2, 2}, strides: []int{1, 2}},
		"unbounded, grows":         {x: fresh().Unbounded(), shape: []int{4, 5}, strides: []int{1, 4}, moves: true},
		"unbounded, other rank":    {x: fresh().Unbounded(), shape: []int{6}, err: strided.ErrShape},
		"unbounded, negative":      {x: fresh().Unbounded(), shape: []int{-1, 2}, err: strided.ErrShape},
		"unbounded, overflows":     {x: fresh().Unbounded(), shape: []int{math.MaxInt, 2}, err: strided.ErrTooLarge},
		"unbounded, past MaxAlloc": {x: fresh().Unbounded(), shape: []int{strided.MaxAlloc/4 + 1, 1}, err: strided.ErrTooLarge},
		"auto, row-major":          {x: strided.Auto(strided.Int32), shape: []int{2, 3}, strides: []int{3, 1}, moves: true},
		"auto, rank 0":             {x: strided.Auto(strided.Int32), moves: true},
		"auto, empty":              {x: strided.Auto(strided.Int32), shape: []int{0}, strides: []int{1}},
		"auto, in order":           {x: strided.Auto(strided.Int32), shape: []int{2, 3, 4}, order: []int{0, 2, 1}, strides: []int{12, 1, 3}, moves: true},
	} {
		t.Run(name, func(t *testing.T) {
			before := *c.x
			if err := c.x.CheckResize(c.shape); !errors.Is(err, c.err) || *c.x != before {
				t.Fatalf("CheckResize: %v, want %v and no change", err, c.err)
			}
			if err := c.x.Resize(c.shape, c.order); !errors.Is(err, c.err) || err != nil && *c.x != before {
				t.Fatalf("Resize: %v, want %v, and no change on error", err, c.err)
			}
			if c.err != nil {
				return
			}
			wantSlice(t, "shape", c.x.Shape(), c.shape...)
			wantSlice(t, "strides", c.x.Strides(), c.strides...)
			if moved := c.x.UnsafePointer() != before.UnsafePointer(); moved != c.moves || c.x.CheckInput() != nil {
				t.Errorf("moved = %v, CheckInput() = %v", moved, c.x.CheckInput())
			}
		})
	}
}

func TestResizeRefusesABadOrder(t *testing.T) {
	x := strided.Auto(strided.Int8)
	before := *x
	if err := x.Resize([]int{2, 2}, []int{0, 0}); !errors.Is(err, strided.ErrDim) || *x != before {
		t.Errorf("Resize: %v, want ErrDim and no change", err)
	}
}

func TestViewsAndSnapshotsSurviveGrowth(t *testing.T) {
	x := strided.FromSlice([]int8{1, 2, 3}, 3).Unbounded()
	view, snapshot := x.Flip(0), *x
	if err := errors.Join(x.Resize([]int{100}, nil), strided.Set(x, int8(9), 0)); err != nil {
		t.Fatal(err)
	}
	wantSlice(t, "view", values[int8](t, view), 3, 2, 1)
	wantSlice(t, "snapshot", values[int8](t, &snapshot), 1, 2, 3)
}

func TestBoundedKeepsItsOrderAndRoom(t *testing.T) {
	forAll(t, func(r *rand.Rand) bool {
		rank := r.Intn(6)
		shape, order := randomShape(r, rank), r.Perm(rank)
		x := strided.NewInOrder(strided.Int8, order, shape...).Bounded()
		strides, err := strided.StridesOf(shape, order)
		err = errors.Join(err, x.Resize(make([]int, rank), nil), x.Resize(shape, nil))
		return err == nil && x.IsDense() && slices.Equal(x.DimOrder(), order) && slices.Equal(x.Strides(), strides)
	})
}

func TestDimOrders(t *testing.T) {
	wantSlice(t, "ChannelsLast(2)", strided.ChannelsLast(2), 0, 1)
	wantSlice(t, "ChannelsLast(4)", strided.ChannelsLast(4), 0, 2, 3, 1)
	wantSlice(t, "ChannelsLast(5)", strided.ChannelsLast(5), 0, 2, 3, 4, 1)
	wantSlice(t, "ChannelsLast(-1)", strided.ChannelsLast(-1))
	wantSlice(t, "ties", strided.OrderOf([]int{4, 3, 1, 1}), 0, 1, 2, 3)
	wantSlice(t, "ties", strided.OrderOf([]int{3, 1, 3, 3}), 0, 2, 3, 1)

	nhwc := strided.New(strided.Int8, 2, 4, 5, 3)
	wantSlice(t, "one channel", strided.New(strided.Int8, 2, 4, 5, 1).Permute(0, 3, 1, 2).DimOrder(), 0, 2, 3, 1)
	wantSlice(t, "a new batch dim", nhwc.Select(0, 0).Permute(2, 0, 1).Unsqueeze(0).DimOrder(), 0, 2, 3, 1)
	wantSlice(t, "a broadcast batch dim", nhwc.Select(0, 0).Permute(2, 0, 1).Expand(7, 3, 4, 5).DimOrder(), 0, 2, 3, 1)
	wantSlice(t, "flipped", nhwc.Flip(0, 2).DimOrder(), 0, 1, 2, 3)
}

func TestAutoContiguousStaysRowMajor(t *testing.T) {
	out := strided.AutoContiguous(strided.Float32)
	for _, shape := range [][]int{{2, 3, 4, 5}, {6, 7, 8}, {1, 2, 3, 4}} {
		if err := out.Resize(shape, strided.ChannelsLast(len(shape))); err != nil {
			t.Fatal(err)
		}
		if !slices.Equal(out.Shape(), shape) || !out.IsContiguous() || !out.IsAuto() {
			t.Errorf("for %v, got shape %v and strides %v", shape, out.Shape(), out.Strides())
		}
	}
	if err := strided.AutoContiguous(0).Err(); !errors.Is(err, strided.ErrDType) {
		t.Errorf("got %v, want a bad dtype", err)
	}
}
