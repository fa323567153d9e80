package strided_test

import (
	"math/rand"
	"slices"
	"testing"

	"github.com/stridewise/stridewise/strided"
)

// scattered returns a tensor with any strides and alignment in mem, and the first byte of each element.
func scattered(r *rand.Rand, mem []byte) (*strided.Tensor, model) {
	dtype := []strided.DType{strided.Uint8, strided.Int16, strided.Float32}[r.Intn(3)]
	shape, skip := randomShape(r, r.Intn(4)), r.Intn(40)
	strides, byteStrides := make([]int, len(shape)), make([]int, len(shape))
	for d := range strides {
		strides[d] = r.Intn(41) - 20
		byteStrides[d] = strides[d] * dtype.Size()
	}
	middle := len(mem) / 2
	return strided.FromBytes(dtype, mem[skip:], shape, strides, middle/dtype.Size()), stridedModel(shape, byteStrides, skip+middle)
}

func TestOverlapMatchesTheModel(t *testing.T) {
	mem := make([]byte, 4096)
	forAll(t, func(r *rand.Rand) bool {
		a, am := scattered(r, mem)
		b, bm := scattered(r, mem)
		want := strided.Disjoint
		for _, i := range am.cells {
			if slices.ContainsFunc(bm.cells, func(j int) bool { return i < j+b.DType().Size() && j < i+a.DType().Size() }) {
				want = strided.Partial
			}
		}
		if want == strided.Partial && a.DType() == b.DType() && a.SameShape(b) && slices.Equal(am.cells, bm.cells) {
			want = strided.Identical
		}
		return a.Err() == nil && strided.Overlap(a, b) == want && strided.Overlap(b, a) == want && a.SelfOverlaps() == am.repeats()
	})
}

func TestOverlapOfEverydayViews(t *testing.T) {
	z := strided.New(strided.Complex64, 301, 299)
	qkv := strided.New(strided.Float16, 4, 257, 3, 12, 64)
	for name, c := range map[string]struct {
		a, b *strided.Tensor
		want strided.Sharing
	}{
		"real and imaginary":    {z.Real(), z.Imag().Transpose(0, 1), strided.Disjoint},
		"even and odd columns":  {z.Step(1, 2), z.Slice(1, 1, 299).Step(1, 2), strided.Disjoint},
		"column halves":         {z.Slice(1, 0, 150), z.Slice(1, 150, 299).Flip(0), strided.Disjoint},
		"queries and keys":      {qkv.Select(2, 0), qkv.Select(2, 1).Permute(0, 2, 3, 1), strided.Disjoint},
		"two diagonals":         {z.Diagonal(0, 0, 1), z.Diagonal(1, 0, 1), strided.Disjoint},
		"empty":                 {z, z.Slice(0, 5, 5), strided.Disjoint},
		"scalars":               {strided.Scalar(1), strided.Scalar(1), strided.Disjoint},
		"the same bytes":        {z, z.Bitcast(strided.Int64), strided.Identical},
		"another unused stride": {z.Slice(0, 0, 1), z.Step(0, 400).Reshape(299, 1).Transpose(0, 1), strided.Identical},
		"a part and the whole":  {z, z.Real(), strided.Partial},
		"reversed":              {z, z.Flip(1), strided.Partial},
		"one shared column":     {z.Slice(1, 0, 151), z.Slice(1, 150, 299), strided.Partial},
	} {
		if got := strided.Overlap(c.a, c.b); got != c.want || c.a.Err() != nil || c.b.Err() != nil {
			t.Errorf("%s: %v, want %v (%v, %v)", name, got, c.want, c.a.Err(), c.b.Err())
		}
	}
}

func TestAHardSearchGivesUpOnTheSafeSide(t *testing.T) {
	// No two subsets of these strides have the same sum, but only a long search can tell.
	shape, strides := slices.Repeat([]int{2}, strided.MaxRank), make([]int, strided.MaxRank)
	conwayGuy := []int{0, 1, 2, 4, 7, 13, 24, 44, 84, 161, 309, 594, 1164, 2284, 4484, 8807, 17305}
	for d := range strides {
		strides[d] = conwayGuy[strided.MaxRank] - conwayGuy[d]
	}
	x := strided.New(strided.Uint8, 1<<19).AsStrided(shape, strides, 0)
	if repeats := stridedModel(shape, strides, 0).repeats(); repeats || !x.SelfOverlaps() {
		t.Errorf("repeats = %v and SelfOverlaps() = %v, want false and true", repeats, x.SelfOverlaps())
	}
}

func TestMirrors(t *testing.T) {
	x, last := strided.New(strided.Float32, 2, 1, 3, 4), strided.ChannelsLast(4)
	line := strided.New(strided.Float32, 12)
	resized := func(order []int) *strided.Tensor {
		out := strided.Auto(strided.Float32)
		if err := out.Resize(x.Shape(), order); err != nil {
			t.Fatal(err)
		}
		return out
	}
	for name, c := range map[string]struct {
		out, x *strided.Tensor
		want   bool
	}{
		"apart":                         {strided.New(strided.Int8, 2, 1, 3, 4), x, true},
		"in place":                      {x, x, true},
		"a dim of size 1 elsewhere":     {strided.NewInOrder(strided.Float32, last, 2, 1, 3, 4), x, true},
		"an Auto in x's order":          {resized(nil), x, true},
		"an Auto in a view's order":     {resized(nil), x.Reshape(x.Shape()...), true},
		"an Auto that needs reordering": {resized(last), x, false},
		"transposed":                    {strided.New(strided.Float32, 3, 3), strided.New(strided.Float32, 3, 3).Transpose(0, 1), false},
		"gaps":                          {line.Step(0, 2), line.Step(0, 2), false},
		"shifted":                       {line.Slice(0, 0, 6), line.Slice(0, 1, 7), false},
		"narrower, in the same place":   {line, line.Bitcast(strided.Uint8).Slice(0, 0, 12), false},
		"read-only":                     {x.ReadOnly(), x, false},
		"a Scalar":                      {strided.New(strided.Float64), strided.Scalar(1.0), false},
		"empty":                         {strided.New(strided.Float32, 0), strided.New(strided.Float32, 0), false},
		"nil":                           {x, nil, false},
	} {
		if got := c.out.Mirrors(c.x); got != c.want {
			t.Errorf("%s: Mirrors is %v", name, got)
		}
	}
}

func TestBroadcasting(t *testing.T) {
	x := strided.New(strided.Float32, 3, 1, 4).Flip(2)
	for i, want := range map[int]int{-1: 0, 0: -1, 1: 0, 2: 4, 3: 0, 99: 0} {
		if got := x.BroadcastStride(i); got != want {
			t.Errorf("BroadcastStride(%d) is %d, not %d", i, got, want)
		}
	}
	if !x.BroadcastsTo(strided.New(strided.Bool, 2, 3, 5, 4)) || x.BroadcastsTo(strided.New(strided.Bool, 1, 5, 4)) || x.BroadcastsTo(strided.New(strided.Bool, 5, 4)) || x.BroadcastsTo(nil) {
		t.Error("BroadcastsTo is wrong")
	}
}
