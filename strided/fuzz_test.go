package strided_test

import (
	"errors"
	"fmt"
	"math/big"
	oldrand "math/rand"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stridewise/stridewise/strided"
	"github.com/stridewise/stridewise/strided/stridedtest"
)

// FuzzViews holds chains of good views against the model, which knows the cell at every index.
func FuzzViews(f *testing.F) {
	stridedtest.Fuzz(f, 200, func(t *testing.T, source *rand.Rand) {
		r := oldrand.New(oldSource{source})
		x, m := numbered(randomShape(r, r.Intn(6))...)
		y, n := x, m
		for range r.Intn(12) {
			if len(m.shape) == strided.MaxRank || len(m.cells) > 5000 {
				break
			}
			if x, m = randomView(r, x, m); r.Intn(4) == 0 {
				y, n = x, m
			}
			if !slices.Equal(x.Shape(), m.shape) || !slices.Equal(values[int](t, x), m.cells) || m.repeats() && !x.SelfOverlaps() {
				t.Fatalf("got %v with strides %v, want %v", x, x.Strides(), m)
			}
		}
		// Each view's cells are among those of the one before.
		if len(m.cells) > 0 && len(n.cells) > 0 && strided.Overlap(x, y) == strided.Disjoint {
			t.Fatalf("%v and %v are said to be disjoint", m, n)
		}
	})
}

type oldSource struct{ r *rand.Rand }

func (s oldSource) Int63() int64 { return s.r.Int64() }
func (oldSource) Seed(int64)     {}

// FuzzArguments gives any arguments at all to a constructor and then to a chain of views. Each
// must return an error of a known kind, or a tensor that lies within the limits and its memory.
func FuzzArguments(f *testing.F) {
	stridedtest.Fuzz(f, 2000, func(t *testing.T, r *rand.Rand) {
		a := arguments{r}
		mem, err := strided.Data[uint8](stridedtest.NewArena(t, r).Contiguous(strided.Uint8, 4096-r.IntN(2)*r.IntN(4096)))
		if err != nil {
			t.Fatal(err)
		}
		x, history := a.construct(mem)
		room := spanOf(strided.FromSlice(mem, len(mem)))
		if !strings.HasPrefix(history, "From") {
			room = spanOf(x)
		}
		for range r.IntN(10) + 1 {
			if err := errors.Join(checkTensor(x, room), a.access(x)); err != nil {
				t.Fatalf("%s gave %v%v with strides %v: %v", history, x.DType(), x.Shape(), x.Strides(), err)
			}
			y, step := a.view(x)
			if x.Err() != nil && !errors.Is(y.Err(), x.Err()) {
				t.Fatalf("%s%s turned the error %q into %v", history, step, x.Err(), y.Err())
			}
			if err := checkTensor(y, room); y.Err() == nil || err != nil || r.IntN(8) == 0 {
				x, history = y, history+step
			}
		}
	})
}

// arguments draws ones that are often small, and often at a limit.
type arguments struct{ r *rand.Rand }

func (a arguments) int() int {
	switch a.r.IntN(8) {
	case 0:
		return stridedtest.AwkwardInt(a.r)
	case 1:
		return a.r.IntN(40) - 20
	}
	return a.r.IntN(5) - a.r.IntN(2)
}

// ints returns about n.
func (a arguments) ints(n int) []int {
	if a.r.IntN(8) == 0 {
		n = a.r.IntN(strided.MaxRank + 3)
	}
	var list []int
	for range n {
		list = append(list, a.int())
	}
	return list
}

func (a arguments) dtype() strided.DType { return strided.DType(a.r.IntN(len(strided.DTypes()) + 2)) }

// isCostly reports whether a shape is within the limits, but too large to allocate in a test.
func isCostly(dtype strided.DType, shape []int) bool {
	bytes := float64(dtype.Size())
	for _, n := range shape {
		bytes *= float64(n)
	}
	return bytes > 1<<20 && bytes <= strided.MaxAlloc
}

func (a arguments) construct(mem []byte) (*strided.Tensor, string) {
	dtype, shape := a.dtype(), a.ints(a.r.IntN(5))
	strides, offset := a.ints(len(shape)), a.int()*(1+a.r.IntN(2)*20)
	switch choice := a.r.IntN(16); {
	case choice == 0:
		return []*strided.Tensor{nil, new(strided.Tensor), strided.Auto(dtype), strided.Failed(strided.ErrDim)}[a.r.IntN(4)], "an unusable tensor"
	case choice == 1:
		return strided.Scalar(complex64(1 + 2i)), "Scalar"
	case choice == 2:
		return strided.FromSlice(mem[:a.r.IntN(min(len(mem), 13))], shape...), fmt.Sprint("FromSlice", shape)
	case choice == 3 && !isCostly(dtype, shape):
		return strided.NewInOrder(dtype, strides, shape...), fmt.Sprint("NewInOrder", []any{dtype, strides, shape})
	case choice == 4 && !isCostly(dtype, shape):
		return strided.New(dtype, shape...), fmt.Sprint("New", []any{dtype, shape})
	}
	return strided.FromBytes(dtype, mem, shape, strides, offset), fmt.Sprint("FromBytes", []any{dtype, len(mem), shape, strides, offset})
}

// view takes one, and spells it out.
func (a arguments) view(x *strided.Tensor) (*strided.Tensor, string) {
	dim, i, j, dtype := a.int(), a.int(), a.int(), a.dtype()
	list, strides := a.ints(x.Rank()), a.ints(x.Rank())
	views := []struct {
		name string
		of   *strided.Tensor
	}{
		{"Permute", x.Permute(list...)}, {"Transpose", x.Transpose(dim, i)}, {"Flip", x.Flip(dim)},
		{"Slice", x.Slice(dim, i, j)}, {"Step", x.Step(dim, i)}, {"Select", x.Select(dim, i)},
		{"Squeeze", x.Squeeze(dim)}, {"Unsqueeze", x.Unsqueeze(dim)}, {"Unfold", x.Unfold(dim, i, j)},
		{"Diagonal", x.Diagonal(j, dim, i)}, {"Expand", x.Expand(list...)}, {"Expand by i", x.Expand(append([]int{i}, x.Shape()...)...)},
		{"Reshape", x.Reshape(list...)}, {"Reshape to i", x.Reshape(i, -1)}, {"AsStrided", x.AsStrided(list, strides, i)},
		{"Bitcast", x.Bitcast(dtype)}, {"Real", x.Real()}, {"Imag", x.Imag()},
		{"ReadOnly", x.ReadOnly()}, {"Bounded", x.Bounded()}, {"Unbounded", x.Unbounded()},
	}
	v := views[a.r.IntN(len(views))]
	return v.of, fmt.Sprint(".", v.name, []any{dim, i, j, dtype, list, strides})
}

// access tries all that reads, writes or resizes a tensor.
func (a arguments) access(x *strided.Tensor) error {
	_ = fmt.Sprint(x, x.DimOrder(), x.SelfOverlaps(), strided.Overlap(x, x.Flip(0)))
	index := a.ints(x.Rank())
	_, err := strided.Item[float32](x, index...)
	errs := []error{err, strided.Set(x, uint8(1), index...), x.CheckOutput()}
	if !isCostly(x.DType(), x.Shape()) {
		_, err = strided.ToSlice[int16](x.Bitcast(strided.Int16))
		errs = append(errs, err)
	}
	if !isCostly(x.DType(), index) && x != nil {
		resized := *x
		if err := resized.Resize(index, a.ints(len(index))); err == nil && !slices.Equal(resized.Shape(), index) || err != nil && resized != *x {
			return fmt.Errorf("Resize to %v gave %v and %w", index, resized.Shape(), err)
		}
	}
	return errors.Join(slices.DeleteFunc(errs, isOfAKind)...)
}

func isOfAKind(err error) bool {
	return slices.ContainsFunc([]error{
		strided.ErrShape, strided.ErrDType, strided.ErrDim, strided.ErrIndex,
		strided.ErrOverlap, strided.ErrReadOnly, strided.ErrTooLarge, strided.ErrInvalid,
	}, func(kind error) bool { return errors.Is(err, kind) })
}

// A span is the addresses that a tensor's elements lie between, in numbers that cannot overflow.
type span struct{ low, high *big.Int }

func spanOf(x *strided.Tensor) span {
	size, first := big.NewInt(int64(x.DType().Size())), new(big.Int).SetUint64(uint64(uintptr(x.UnsafePointer())))
	s := span{first, new(big.Int).Add(first, size)}
	for d, n := range x.Shape() {
		end, reach := s.high, big.NewInt(int64(x.Stride(d)))
		if reach.Sign() < 0 {
			end = s.low
		}
		end.Add(end, reach.Mul(reach, big.NewInt(int64(max(n-1, 0)))).Mul(reach, size))
	}
	return s
}

func checkTensor(x *strided.Tensor, room span) error {
	if err := x.Err(); err != nil {
		if !isOfAKind(err) || x.Len() != 0 || x.UnsafePointer() != nil {
			return fmt.Errorf("an error is of no kind, or left the tensor with elements: %w", err)
		}
		return nil
	}
	count, bytes, s := 1, float64(x.DType().Size()), spanOf(x)
	for _, n := range x.Shape() {
		count, bytes = count*n, bytes*float64(max(n, 1))
	}
	switch {
	case x.Rank() > strided.MaxRank || bytes > strided.MaxBytes || count != x.Len() || slices.Min(append(x.Shape(), 0)) < 0:
		return errors.New("the shape is past the limits")
	case x.UnsafePointer() != nil && (s.low.Cmp(room.low) < 0 || s.high.Cmp(room.high) > 0):
		return fmt.Errorf("the elements lie in [%x, %x), outside [%x, %x)", s.low, s.high, room.low, room.high)
	}
	return nil
}
