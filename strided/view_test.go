package strided_test

import (
	"errors"
	"math"
	"math/bits"
	"math/rand"
	"slices"
	"testing"

	"github.com/stridewise/stridewise/strided"
)

func with(s []int, d, v int) []int { s = slices.Clone(s); s[d] = v; return s }
func without(s []int, d int) []int { return slices.Delete(slices.Clone(s), d, d+1) }

// randomView takes the same view of a tensor and of its model.
func randomView(r *rand.Rand, x *strided.Tensor, m model) (*strided.Tensor, model) {
	rank := len(m.shape)
	if rank == 0 {
		return x.Unsqueeze(-1), model{[]int{1}, m.cells}
	}
	d, e := r.Intn(rank), r.Intn(rank)
	dim, n, step := d-rank*r.Intn(2), m.shape[d], 1+r.Intn(3)
	along := func(size int, old func(i int) int) model {
		return tabulate(with(m.shape, d, size), func(i []int) int { return m.at(with(i, d, old(i[d]))) })
	}
	permuted := func(dims []int) model {
		shape, old := make([]int, rank), make([]int, rank)
		for i, from := range dims {
			shape[i] = m.shape[from]
		}
		return tabulate(shape, func(index []int) int {
			for i, from := range dims {
				old[from] = index[i]
			}
			return m.at(old)
		})
	}

	switch choice := r.Intn(12); {
	case choice == 0:
		dims := r.Perm(rank)
		return x.Permute(dims...), permuted(dims)
	case choice == 1:
		dims := strided.OrderOf(make([]int, rank))
		return x.Transpose(dim, e), permuted(with(with(dims, d, e), e, d))
	case choice == 2:
		start := r.Intn(n/2 + 1)
		stop := n - r.Intn((n-start)/2+1)
		return x.Slice(dim, start, stop), along(stop-start, func(i int) int { return start + i })
	case choice == 3:
		return x.Step(dim, step), along((n+step-1)/step, func(i int) int { return i * step })
	case choice == 4 && n > 0:
		at := r.Intn(n)
		return x.Select(dim, at-n*r.Intn(2)), model{without(m.shape, d), along(1, func(int) int { return at }).cells}
	case choice == 5 && n == 1:
		return x.Squeeze(dim), model{without(m.shape, d), m.cells}
	case choice == 6 && n == 1:
		return x.Expand(with(m.shape, d, step)...), along(step, func(int) int { return 0 })
	case choice == 7:
		return x.Unsqueeze(d), model{slices.Insert(slices.Clone(m.shape), d, 1), m.cells}
	case choice == 8:
		size := r.Intn(n + 1)
		return x.Unfold(dim, size, step), tabulate(append(with(m.shape, d, (n-size)/step+1), size), func(i []int) int {
			return m.at(with(i[:rank], d, i[d]*step+i[rank]))
		})
	case choice == 9 && d != e:
		offset := r.Intn(7) - 3
		down, right, lo, hi := max(-offset, 0), max(offset, 0), min(d, e), max(d, e)
		shape := append(without(without(m.shape, hi), lo), max(min(n-down, m.shape[e]-right), 0))
		return x.Diagonal(offset, dim, e), tabulate(shape, func(i []int) int {
			k := i[rank-2]
			old := slices.Insert(slices.Insert(i[:rank-2], lo, 0), hi, 0)
			old[d], old[e] = k+down, k+right
			return m.at(old)
		})
	}
	return x.Flip(dim), along(n, func(i int) int { return n - 1 - i })
}

func randomViews(r *rand.Rand) (*strided.Tensor, model) {
	x, m := numbered(randomShape(r, r.Intn(5))...)
	for range r.Intn(6) {
		x, m = randomView(r, x, m)
	}
	return x, m
}

func TestViewsMatchTheModel(t *testing.T) {
	forAll(t, func(r *rand.Rand) bool {
		x, m := randomViews(r)
		return slices.Equal(x.Shape(), m.shape) && x.Len() == len(m.cells) && x.IsStatic() &&
			slices.Equal(values[int](t, x), m.cells) && x.SelfOverlaps() == m.repeats()
	})
}

func TestDensityMatchesTheModel(t *testing.T) {
	consecutive := func(cells []int) bool {
		for i, cell := range cells {
			if cell != cells[0]+i {
				return false
			}
		}
		return true
	}
	forAll(t, func(r *rand.Rand) bool {
		x, m := randomViews(r)
		dense := len(m.cells) == 0 || m.cells[0] == slices.Min(m.cells) && consecutive(slices.Sorted(slices.Values(m.cells)))
		return x.IsContiguous() == consecutive(m.cells) && x.IsDense() == dense &&
			x.Permute(x.DimOrder()...).IsContiguous() == dense
	})
}

func TestReshapeIsAViewWheneverOneExists(t *testing.T) {
	forAll(t, func(r *rand.Rand) bool {
		x, m := randomViews(r)
		if x.Len() == 0 {
			return x.Reshape(3, -1).Len() == 0 && x.Reshape(3, -1).Err() == nil
		}
		// The only strides that could do are the steps from the first cell to its neighbours.
		var shape, strides []int
		for left := x.Len(); left > 1; {
			if n := 1 + r.Intn(left); left%n == 0 && len(shape) < strided.MaxRank-1 || n == left {
				shape, left = append(shape, n), left/n
				strides = append(strides, m.cells[left%len(m.cells)]-m.cells[0])
			}
		}
		y := x.Reshape(shape...)
		if !slices.Equal(stridedModel(shape, strides, m.cells[0]).cells, m.cells) {
			return errors.Is(y.Err(), strided.ErrShape)
		}
		return slices.Equal(values[int](t, y), m.cells) && (len(shape) == 0 || x.Reshape(with(shape, 0, -1)...).SameLayout(y))
	})
}

func TestAsStridedStaysInItsMemory(t *testing.T) {
	memory, _ := numbered(40)
	forAll(t, func(r *rand.Rand) bool {
		shape, offset := randomShape(r, r.Intn(4)), r.Intn(50)-15
		strides := make([]int, len(shape))
		for d := range strides {
			strides[d] = r.Intn(15) - 7
		}
		x, m := memory.Slice(0, 10, 12).AsStrided(shape, strides, offset), stridedModel(shape, strides, 10+offset)
		if slices.ContainsFunc(m.cells, func(cell int) bool { return cell < 0 || cell >= 40 }) {
			return errors.Is(x.Err(), strided.ErrIndex)
		}
		return slices.Equal(values[int](t, x), m.cells)
	})
}

func TestExpandAddsDimsAndKeepsMinusOne(t *testing.T) {
	x, _ := numbered(2, 1)
	wantSlice(t, "values", values[int](t, x.Expand(2, -1, 2)), 0, 0, 1, 1, 0, 0, 1, 1)
}

func TestFarOutArgumentsDoNotOverflow(t *testing.T) {
	x, _ := numbered(2, 3)
	wantSlice(t, "Step", values[int](t, x.Step(0, math.MaxInt)), 0, 1, 2)
	wantSlice(t, "Unfold", values[int](t, x.Unfold(1, 2, math.MaxInt)), 0, 1, 3, 4)
	wantSlice(t, "highest Diagonal", x.Diagonal(math.MaxInt, 0, 1).Shape(), 0)
	wantSlice(t, "lowest Diagonal", x.Diagonal(math.MinInt, 0, 1).Shape(), 0)
}

func TestTransposeInPlace(t *testing.T) {
	x, _ := numbered(2, 3)
	address := x.UnsafePointer()
	for _, step := range []struct {
		dim0, dim1 int
		want       []int
	}{
		{1, 1, []int{0, 1, 2, 3, 4, 5}},
		{0, 1, []int{0, 3, 1, 4, 2, 5}},
		{-1, -2, []int{0, 1, 2, 3, 4, 5}},
	} {
		if y, err := x.TransposeInPlace(step.dim0, step.dim1); y != x || err != nil || x.UnsafePointer() != address {
			t.Fatalf("TransposeInPlace(%d, %d) = %p, %v; want the receiver", step.dim0, step.dim1, y, err)
		}
		wantSlice(t, "values", values[int](t, x), step.want...)
	}

	const far = 1 << (bits.UintSize / 2) // 1<<32 on a 64-bit platform, whose low half is a valid dim
	for _, dim := range []int{far, -far, math.MinInt} {
		if _, err := x.TransposeInPlace(1, dim); !errors.Is(err, strided.ErrDim) {
			t.Errorf("TransposeInPlace(1, %d): %v", dim, err)
		}
		if err := x.Transpose(dim, 1).Err(); !errors.Is(err, strided.ErrDim) {
			t.Errorf("Transpose(%d, 1): %v", dim, err)
		}
		wantSlice(t, "values", values[int](t, x), 0, 1, 2, 3, 4, 5)
	}
}

func TestParts(t *testing.T) {
	z := strided.FromSlice([]complex64{1 + 2i, 3 + 4i, 5 + 6i}, 3).Flip(0)
	wantSlice(t, "Real", values[float32](t, z.Real()), 5, 3, 1)
	wantSlice(t, "Imag", values[float32](t, z.Imag()), 6, 4, 2)
	wantSlice(t, "Real of a real tensor", values[float32](t, z.Imag().Real()), 6, 4, 2)

	s := strided.Scalar(7 + 8i).Expand(2)
	wantSlice(t, "Real of a Scalar", values[float64](t, s.Real()), 7, 7)
	wantSlice(t, "Imag of a Scalar", values[float64](t, s.Imag()), 8, 8)
}

func TestBitcast(t *testing.T) {
	x := strided.FromSlice([]float32{1, 2, 3, 4, 5, 6}, 3, 2).Flip(0)
	wantSlice(t, "same size", values[uint32](t, x.Select(1, 1).Step(0, 2).Bitcast(strided.Uint32)), math.Float32bits(6), math.Float32bits(2))
	wantSlice(t, "wider", values[complex64](t, x.Bitcast(strided.Complex64)), 5+6i, 3+4i, 1+2i)
	wantSlice(t, "narrower", x.Bitcast(strided.Uint8).Shape(), 3, 8)
	wantSlice(t, "there and back", values[float32](t, x.Bitcast(strided.Uint8).Bitcast(strided.Float32)), 5, 6, 3, 4, 1, 2)
	wantSlice(t, "any byte as a bool", values[bool](t, strided.FromSlice([]uint8{0, 2}, 2).Bitcast(strided.Bool)), false, true)
}

func TestViewsAllocateNothing(t *testing.T) {
	if testing.CoverMode() != "" {
		t.Skip("coverage counters stop the generic constructors from inlining")
	}
	x, mem, data := strided.New(strided.Complex64, 2, 3, 4), make([]byte, 24), make([]int32, 6)
	out := strided.Auto(strided.Float32)
	use := func(views ...*strided.Tensor) {
		for _, v := range views {
			if v.CheckInput() != nil || out.CheckOutput() != nil || out.Resize(v.Shape(), v.DimOrder()) != nil ||
				len(v.Strides()) != v.Rank() || strided.Overlap(v, x) > strided.Partial || v.SelfOverlaps() && v.IsDense() {
				t.Fatal(v.Err())
			}
		}
	}
	allocations := testing.AllocsPerRun(10, func() {
		use(x.Permute(2, 0, 1), x.Transpose(0, 1), x.Slice(1, 1, 3), x.Step(2, 2), x.Select(0, 1), x.Flip(0, 2),
			x.Expand(2, 2, 3, 4), x.Unsqueeze(0).Squeeze(0), x.Reshape(6, -1), x.Unfold(2, 2, 1), x.Diagonal(0, 1, 2),
			x.AsStrided([]int{2, 2}, []int{1, 3}, 1), x.Bitcast(strided.Uint8), x.ReadOnly(), x.Real(), x.Imag(),
			x.Bounded(), x.Unbounded(), strided.Scalar(1).Expand(3), strided.FromSlice(data, 1, 2, 3).Permute(strided.ChannelsLast(3)...),
			strided.FromBytes(strided.Uint16, mem, []int{3, 2}, []int{4, 1}, 1))
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}
