package kernels

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/strided"
	"github.com/stridewise/stridewise/strided/stridedtest"
)

// A movement is one call of an op that moves or resamples elements.
type movement struct {
	name  string
	in    []*strided.Tensor
	out   strided.DType
	exact bool
	call  func(k *Engine, out *strided.Tensor, in []*strided.Tensor) error
}

// A movementMaker draws calls whose first input has about the given number of elements.
type movementMaker struct {
	*rand.Rand
	elements int
}

func (m movementMaker) pick(choices ...int) int { return choices[m.IntN(len(choices))] }

func (m movementMaker) dtype() strided.DType {
	return [...]strided.DType{strided.Float32, strided.Float32, strided.Float64, strided.Float16, strided.BFloat16}[m.IntN(5)]
}

// shape returns some usual sizes, and one that makes up the elements.
func (m movementMaker) shape(rank int) []int {
	shape, room := make([]int, rank), m.elements
	for i, d := range m.Perm(rank) {
		if shape[d] = max(min(m.pick(1, 2, 3, 3, 7, 16, 20, 33, 70), room), 1); i == rank-1 {
			shape[d] = max(room, 1)
		}
		room /= shape[d]
	}
	return shape
}

func (m movementMaker) random(dtype strided.DType, low, high int, shape ...int) *strided.Tensor {
	return stridedtest.Uniform(m.Rand, dtype, float64(low), float64(high), shape...).Tensor()
}

func (m movementMaker) each(n int, draw func(d int) int) []int {
	numbers := make([]int, n)
	for d := range numbers {
		numbers[d] = draw(d)
	}
	return numbers
}

func (m movementMaker) pool() movement {
	x := m.random(m.dtype(), -1, 1, m.shape(m.pick(3, 4, 4, 4, 5))...)
	n := x.Rank() - 2
	o := PoolOptions{CeilMode: m.IntN(2) == 0, CountPadding: m.IntN(2) == 0}
	o.Kernel, o.Stride = m.each(n, func(int) int { return m.pick(1, 2, 2, 3, 3, 5) }), m.each(n, func(int) int { return m.pick(1, 2, 2, 3, 9) })
	o.Dilation, o.Padding = m.each(n, func(int) int { return m.pick(1, 1, 1, 2) }), m.each(n, func(int) int { return m.pick(0, 1, 1, 4) })
	o.PaddingAfter = m.each(n, func(d int) int { return max(o.Kernel[d]*o.Dilation[d]-x.Dim(2+d), m.pick(0, 1)) })
	op, exact := (*Engine).AvgPool, m.IntN(2) == 0
	if exact {
		op = (*Engine).MaxPool
	}
	return movement{fmt.Sprintf("pool %+v", o), []*strided.Tensor{x}, x.DType(), exact,
		func(k *Engine, out *strided.Tensor, in []*strided.Tensor) error { return op(k, out, in[0], o) }}
}

func (m movementMaker) resize() movement {
	o, dtype := ResizeOptions{Mode: ResizeMode(m.IntN(2))}, m.dtype()
	if o.Mode == ResizeNearest && m.IntN(3) == 0 {
		dtype = strided.Int8
	}
	x := m.random(dtype, -1, 1, m.shape(m.pick(3, 4, 4, 4, 5))...)
	o.AlignCorners = o.Mode == ResizeLinear && m.IntN(3) == 0
	o.Size = m.each(x.Rank()-2, func(d int) int { return max(x.Dim(2+d)*m.pick(1, 5, 12, 17, 24, 24)/12, 1) })
	return movement{fmt.Sprintf("resize %+v", o), []*strided.Tensor{x}, x.DType(), o.Mode == ResizeNearest,
		func(k *Engine, out *strided.Tensor, in []*strided.Tensor) error { return k.Resize(out, in[0], o) }}
}

func (m movementMaker) pad() movement {
	x := m.random(m.dtype(), -1, 1, m.shape(m.pick(2, 3, 4))...)
	width := func(d int) int { return min(m.pick(0, 0, 1, 3), x.Dim(d)-1) }
	o := PadOptions{m.each(x.Rank(), width), m.each(x.Rank(), width), PadMode(m.IntN(3))}
	return movement{fmt.Sprintf("pad %+v", o), []*strided.Tensor{x}, x.DType(), true,
		func(k *Engine, out *strided.Tensor, in []*strided.Tensor) error {
			return k.Pad(out, in[0], strided.Scalar(7), o)
		}}
}

func (m movementMaker) cat() movement {
	count, dtype := m.pick(2, 3, 20), [...]strided.DType{strided.Uint8, strided.Float32, strided.Complex128}[m.IntN(3)]
	m.elements /= 4 * count
	shape := m.shape(m.pick(1, 2, 3))
	dim := m.IntN(len(shape) + 1)
	in := make([]*strided.Tensor, count)
	for i := range in {
		in[i] = m.random(dtype, 0, 99, slices.Insert(slices.Clone(shape), dim, m.pick(1, 1, 2, 3, 5, 17))...)
	}
	return movement{fmt.Sprint("cat along ", dim), in, dtype, true,
		func(k *Engine, out *strided.Tensor, in []*strided.Tensor) error { return k.Cat(out, in, dim) }}
}

// narrow draws calls on many rows of a few elements, which are woven in registers.
func (m movementMaker) narrow() movement {
	dtype := [...]strided.DType{strided.Uint8, strided.Int16, strided.Float32}[m.IntN(3)]
	rows := func() *strided.Tensor { return m.random(dtype, 0, 99, 2, m.elements/16, m.pick(1, 2, 3, 5)) }
	in := []*strided.Tensor{rows(), rows(), rows(), rows()}
	n := in[0].Dim(2)
	switch m.IntN(3) {
	case 0:
		return movement{"narrow cat", in[:m.pick(2, 3, 4)], dtype, true,
			func(k *Engine, out *strided.Tensor, in []*strided.Tensor) error { return k.Cat(out, in, 2) }}
	case 1:
		return movement{"narrow select", []*strided.Tensor{in[0], m.random(strided.Int32, -n, n-1, m.pick(1, 3, 7))}, dtype, true,
			func(k *Engine, out *strided.Tensor, in []*strided.Tensor) error {
				return k.IndexSelect(out, in[0], in[1], 2)
			}}
	}
	o := PadOptions{[]int{0, 0, m.IntN(n)}, []int{0, 0, n - 1}, PadMode(m.IntN(3))}
	return movement{fmt.Sprintf("narrow pad %+v", o), in[:1], dtype, true,
		func(k *Engine, out *strided.Tensor, in []*strided.Tensor) error {
			return k.Pad(out, in[0], strided.Scalar(7), o)
		}}
}

func (m movementMaker) index() movement {
	x := m.random(m.dtype(), -1, 1, m.shape(m.pick(1, 2, 3, 4))...)
	dim, kind := m.IntN(x.Rank()), [...]strided.DType{strided.Int64, strided.Int32}[m.IntN(2)]
	n := x.Dim(dim)
	index := func(shape ...int) *strided.Tensor { return m.random(kind, -n*m.IntN(2), n-1, shape...) }
	switch m.IntN(3) {
	case 0:
		return movement{fmt.Sprint("select along ", dim), []*strided.Tensor{x, index(2, n/2+1)}, widened(x.DType()), true,
			func(k *Engine, out *strided.Tensor, in []*strided.Tensor) error {
				return k.IndexSelect(out, in[0], in[1], dim)
			}}
	case 1:
		return movement{fmt.Sprint("gather along ", dim), []*strided.Tensor{x, index(x.Shape()...)}, x.DType(), true,
			func(k *Engine, out *strided.Tensor, in []*strided.Tensor) error {
				return k.Gather(out, in[0], in[1], dim)
			}}
	}
	in := []*strided.Tensor{x, index(x.Shape()...), m.random(x.DType(), 2, 9, x.Shape()...)}
	return movement{fmt.Sprint("scatter along ", dim), in, x.DType(), true,
		func(k *Engine, out *strided.Tensor, in []*strided.Tensor) error {
			return k.Scatter(out, in[0], in[1], in[2], dim)
		}}
}

func (m movementMaker) rope() movement {
	m.elements /= 2
	shape, interleaved := m.shape(3), m.IntN(2) == 0
	x := m.random(m.dtype(), -1, 1, shape[0], shape[1], 2*shape[2])
	in := []*strided.Tensor{x, m.random(x.DType(), -1, 1, shape[1:]...), m.random(m.dtype(), -1, 1, shape[1:]...)}
	return movement{fmt.Sprint("rope, interleaved ", interleaved), in, x.DType(), false,
		func(k *Engine, out *strided.Tensor, in []*strided.Tensor) error {
			return k.Rope(out, in[0], in[1], in[2], interleaved)
		}}
}

var movementKinds = map[string]func(movementMaker) movement{
	"pool": movementMaker.pool, "resize": movementMaker.resize, "pad": movementMaker.pad,
	"cat": movementMaker.cat, "index": movementMaker.index, "rope": movementMaker.rope, "narrow": movementMaker.narrow,
}

func engineWithCaches(t *testing.T, isa dispatch.ISA, threads int, caches dispatch.Caches) *Engine {
	t.Helper()
	k, err := New(Options{ISA: isa, Threads: threads})
	if err != nil {
		t.Fatal(err)
	}
	k.exec.Caches = caches
	return k
}

// run makes the call into a new tensor of the given layout, whose shape is that of like.
func (c movement) run(t *testing.T, k *Engine, like *strided.Tensor, layout stridedtest.Layout) *strided.Tensor {
	t.Helper()
	out := strided.Auto(c.out)
	if like != nil {
		out = inLayoutIfAble(t, strided.New(c.out, like.Shape()...), layout)
	}
	if err := c.call(k, out, c.in); err != nil {
		t.Fatalf("%s: %v", c.name, err)
	}
	return out
}

func inLayoutIfAble(t *testing.T, x *strided.Tensor, layout stridedtest.Layout) *strided.Tensor {
	trial, err := stridedtest.Place(x, layout, 0)
	if err != nil { // the layout does not apply to this shape
		return x
	}
	trial.Release()
	return stridedtest.New(t, x.DType()).InLayout(x, layout)
}

// With small caches, modest tensors are cut into many ragged tiles. The op table
// holds the scalar back end, in one tile, against a naive reference.
func TestMovementInSmallTiles(t *testing.T) {
	rounds := 80
	if testing.Short() {
		rounds = 1
	}
	whole := engineWithCaches(t, dispatch.Scalar, 1, dispatch.Caches{L1: 1 << 24, L2: 1 << 26, L3: 1 << 28})
	layouts := []stridedtest.Layout{
		stridedtest.Contiguous, stridedtest.ChannelsLast, stridedtest.ChannelsLast, stridedtest.GuardAfter,
		stridedtest.Sliced, stridedtest.ChannelsLastSliced, stridedtest.Permuted, stridedtest.Flipped,
	}
	for kind, draw := range movementKinds {
		t.Run(kind, func(t *testing.T) {
			m := movementMaker{rand.New(rand.NewPCG(1, 2)), 3000}
			for range rounds {
				c, outLayout := draw(m), layouts[m.IntN(len(layouts))]
				want := c.run(t, whole, nil, 0)
				mixed := m.IntN(2) == 0
				for i, x := range c.in {
					layout := outLayout
					if mixed {
						layout = layouts[m.IntN(len(layouts))]
					}
					c.in[i] = inLayoutIfAble(t, x, layout)
				}
				values, err := stridedtest.Read(want)
				tolerance := stridedtest.Tolerance{}
				if !c.exact {
					tolerance = stridedtest.Tolerance{ULPs: 1, Slack: func(int) float64 { return 1e-6 }, AnyZero: true}
				}
				for _, isa := range dispatch.Available() {
					k := engineWithCaches(t, isa, 1, dispatch.Caches{L1: 1 << 10, L2: 1 << 13, L3: 1 << 20})
					got := c.run(t, k, want, outLayout)
					if err := errors.Join(err, stridedtest.Compare(got, values, tolerance)); err != nil {
						t.Fatalf("%s of %v%v with strides %v, into %v, on %v: %v", c.name, c.in[0].DType(), c.in[0].Shape(), c.in[0].Strides(), outLayout, isa, err)
					}
				}
			}
		})
	}
}

func TestMovementGivesTheSameBitsOnAnyThreads(t *testing.T) {
	if testing.Short() {
		t.Skip("threads need large tensors")
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(7))
	for kind, draw := range movementKinds {
		m, shared := movementMaker{rand.New(rand.NewPCG(3, 4)), 150_000}, false
		for range 4 {
			c := draw(m)
			var want *strided.Tensor
			for _, threads := range []int{1, 2, 7} {
				k := engineWithCaches(t, 0, threads, dispatch.Caches{L1: 32 << 10, L2: 512 << 10, L3: 16 << 20})
				k.exec.Trace = func(p dispatch.Plan) { shared = shared || p.Threads > 1 }
				got := c.run(t, k, nil, 0)
				if want == nil {
					want = got
				} else if err := stridedtest.Identical(got, want); err != nil {
					t.Errorf("%s of %v on %d threads: %v", c.name, c.in[0].Shape(), threads, err)
				}
			}
		}
		if !shared {
			t.Errorf("no %s was shared among threads", kind)
		}
	}
}

// A first call allocates the engine's scratch. It must be far below the size of
// an operand that needs converting, at two sizes tenfold apart. A second allocates nothing.
func TestMovementScratchIsBounded(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs large tensors")
	}
	const most = 400 << 10
	for _, n := range []int{20, 200} {
		half := func(shape ...int) *strided.Tensor { return strided.New(strided.Float16, shape...) }
		x, line, index := half(1, 8, 80, 25*n).Transpose(2, 3), half(1, 1, 10_000*n), strided.New(strided.Int32, 1, 8, 25*n, 80)
		ones, tables, tokens := []int{1, 1, 1, 1}, strided.New(strided.Float32, 25*n, 40), strided.New(strided.Int32, 80)
		pool, long := PoolOptions{Kernel: []int{3, 3}, Stride: []int{2, 2}}, PoolOptions{Kernel: []int{5}, Stride: []int{1}}
		global, linear := PoolOptions{Kernel: []int{25 * n, 80}}, ResizeOptions{Size: []int{20 * n, 90}, Mode: ResizeLinear}
		for name, call := range map[string]func(k *Engine, out *strided.Tensor) error{
			"MaxPool":        func(k *Engine, out *strided.Tensor) error { return k.MaxPool(out, x, pool) },
			"AvgPool, 1-d":   func(k *Engine, out *strided.Tensor) error { return k.AvgPool(out, line, long) },
			"AvgPool, whole": func(k *Engine, out *strided.Tensor) error { return k.AvgPool(out, x, global) },
			"Resize":         func(k *Engine, out *strided.Tensor) error { return k.Resize(out, x, linear) },
			"Cat":            func(k *Engine, out *strided.Tensor) error { return k.Cat(out, []*strided.Tensor{x, x}, 2) },
			"Pad":            func(k *Engine, out *strided.Tensor) error { return k.Pad(out, x, nil, PadOptions{Before: ones}) },
			"IndexSelect":    func(k *Engine, out *strided.Tensor) error { return k.IndexSelect(out, x, tokens, 3) },
			"Gather":         func(k *Engine, out *strided.Tensor) error { return k.Gather(out, x, index, 2) },
			"Scatter":        func(k *Engine, out *strided.Tensor) error { return k.Scatter(out, x, index, x, 2) },
			"Rope":           func(k *Engine, out *strided.Tensor) error { return k.Rope(out, x, tables, tables, false) },
		} {
			out := strided.Auto(strided.Float16)
			if err := call(Default(), out); err != nil {
				t.Fatal(err)
			}
			k := engineWithCaches(t, 0, 1, dispatch.Caches{L1: 32 << 10, L2: 256 << 10, L3: 16 << 20})
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			err := call(k, out)
			runtime.ReadMemStats(&after)
			if bytes := after.TotalAlloc - before.TotalAlloc; err != nil || bytes > most {
				t.Errorf("%s at size %d: allocated %d bytes, with error %v", name, n, bytes, err)
			}
			if allocs := testing.AllocsPerRun(1, func() { err = call(k, out) }); allocs > 0 {
				t.Errorf("%s at size %d: a warm call allocates %v times", name, n, allocs)
			}
		}
	}
}
