package gopeers

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gorgonia.org/tensor"

	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
)

var k = kernels.Default()

type float interface{ float32 | float64 }

// A contest is one op in each library that has it. Each leaves its result in the operands' out.
type contest struct {
	op                         string
	stridewise                 func() error
	vek, simd, gonum, gorgonia func()
}

type entry struct {
	lib string
	run func()
}

// entries starts with Stridewise's.
func (c contest) entries() []entry {
	all := []entry{
		{"stridewise", func() { check(c.stridewise()) }},
		{"vek", c.vek}, {"simd", c.simd}, {"gonum", c.gonum}, {"gorgonia", c.gorgonia},
	}
	return slices.DeleteFunc(all, func(e entry) bool { return e.run == nil })
}

// An array is one piece of memory, as each library sees it.
type array[T float] struct {
	slice []T
	ours  *strided.Tensor
	dense *tensor.Dense
}

// newArray holds values from 0.5 to 2.5, which every op takes.
func newArray[T float](seed uint64, shape ...int) array[T] {
	random := rand.New(rand.NewPCG(seed, 0))
	values := make([]T, tensor.Shape(shape).TotalSize())
	for i := range values {
		values[i] = T(0.5 + 2*random.Float64())
	}
	return array[T]{values, strided.FromSlice(values, shape...), tensor.New(tensor.WithShape(shape...), tensor.WithBacking(values))}
}

// A group is some contests on operands of one dtype and rank.
type group[T float] struct {
	rank     int
	contests func(out, x, y array[T]) []contest
}

// each calls f for every contest at every size.
func (g group[T]) each(sizes []int, f func(name string, c contest, out []T)) {
	for _, size := range sizes {
		shape := slices.Repeat([]int{size}, g.rank)
		out := newArray[T](0, shape...)
		for _, c := range g.contests(out, newArray[T](1, shape...), newArray[T](2, shape...)) {
			f(fmt.Sprintf("op=%s/dtype=%v/size=%d", c.op, out.ours.DType(), size), c, out.slice)
		}
	}
}

func (g group[T]) benchmark(b *testing.B, sizes ...int) {
	g.each(sizes, func(name string, c contest, _ []T) {
		for _, e := range c.entries() {
			b.Run(name+"/lib="+e.lib, func(b *testing.B) {
				e.run()
				for b.Loop() {
					e.run()
				}
			})
		}
	})
}

func (g group[T]) test(t *testing.T, size int) {
	g.each([]int{size}, func(name string, c contest, out []T) {
		var want []T
		for _, e := range c.entries() {
			clear(out)
			if e.run(); want == nil {
				want = slices.Clone(out)
			}
			if !slices.EqualFunc(out, want, func(a, b T) bool { return math.Abs(float64(a-b)) <= 1e-3*math.Abs(float64(b))+1e-5 }) {
				t.Errorf("%s: %s gives %v..., and stridewise %v...", name, e.lib, out[:3], want[:3])
			}
		}
	})
}

func BenchmarkPeers(b *testing.B) {
	group[float32]{1, vectors32}.benchmark(b, 1000, 30_000, 1_000_000)
	group[float64]{1, vectors64}.benchmark(b, 1000, 30_000, 1_000_000)
	group[float32]{2, matrices32}.benchmark(b, 32, 100, 500)
	group[float64]{2, matrices64}.benchmark(b, 32, 100, 500)
}

// A race means nothing unless everyone computes the same thing.
func TestLibrariesAgree(t *testing.T) {
	group[float32]{1, vectors32}.test(t, 1003)
	group[float64]{1, vectors64}.test(t, 1003)
	group[float32]{2, matrices32}.test(t, 37)
	group[float64]{2, matrices64}.test(t, 37)
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
