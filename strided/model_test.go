package strided_test

import (
	"math/rand"
	"slices"
	"testing"
	"testing/quick"

	"github.com/stridewise/stridewise/strided"
)

// forAll checks a property on many seeds, the same ones in every run.
func forAll(t *testing.T, property func(r *rand.Rand) bool) {
	t.Helper()
	config := &quick.Config{MaxCount: 2000, Rand: rand.New(rand.NewSource(1))}
	if testing.Short() {
		config.MaxCount = 100
	}
	if err := quick.Check(func(seed int64) bool { return property(rand.New(rand.NewSource(seed))) }, config); err != nil {
		t.Fatal(err)
	}
}

// A model is a tensor without strides: a shape, and the memory cell at each index in row-major order.
type model struct {
	shape []int
	cells []int
}

// tabulate makes a model by asking for the cell at each index, which cell may change.
func tabulate(shape []int, cell func(index []int) int) model {
	m, count := model{shape: shape}, 1
	for _, n := range shape {
		count *= n
	}
	for i := range count {
		index := make([]int, len(shape))
		for d, n := range slices.Backward(shape) {
			index[d], i = i%n, i/n
		}
		m.cells = append(m.cells, cell(index))
	}
	return m
}

func (m model) at(index []int) int {
	i := 0
	for d, n := range m.shape {
		i = i*n + index[d]
	}
	return m.cells[i]
}

// stridedModel lays a shape over memory from offset.
func stridedModel(shape, strides []int, offset int) model {
	return tabulate(shape, func(index []int) int {
		cell := offset
		for d, i := range index {
			cell += i * strides[d]
		}
		return cell
	})
}

// repeats reports whether two indices share a cell.
func (m model) repeats() bool {
	return len(slices.Compact(slices.Sorted(slices.Values(m.cells)))) < len(m.cells)
}

// numbered returns a tensor in which each element is the number of its cell.
func numbered(shape ...int) (*strided.Tensor, model) {
	next := -1
	m := tabulate(shape, func([]int) int { next++; return next })
	return strided.FromSlice(slices.Clone(m.cells), shape...), m
}

func randomShape(r *rand.Rand, rank int) []int {
	shape := make([]int, rank)
	for d := range shape {
		if r.Intn(30) > 0 {
			shape[d] = 1 + r.Intn(5)
		}
	}
	return shape
}

func values[T strided.Element](t *testing.T, x *strided.Tensor) []T {
	t.Helper()
	got, err := strided.ToSlice[T](x)
	if err != nil {
		t.Fatal(err)
	}
	return got
}

func wantSlice[T comparable](t *testing.T, what string, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}
