package conv

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/kernels/internal/gemm"
	"github.com/stridewise/stridewise/strided"
	"github.com/stridewise/stridewise/strided/stridedtest"
)

// A trial is a random convolution, with contiguous operands.
type trial struct {
	Problem
	*rand.Rand
	dtype                strided.DType
	images               stridedtest.Layout // that of most operands
	shape                []int
	x, w, bias, residual *strided.Tensor
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func newTrial(seed uint64) *trial {
	r := rand.New(rand.NewPCG(seed, 0))
	c := &trial{Rand: r, Problem: Problem{Compute: strided.Float32, Transposed: r.IntN(5) == 0}}
	c.dtype = pick(r, c.Compute, c.Compute, c.Compute, strided.Float64, strided.Float16, strided.BFloat16)
	c.images = pick(r, stridedtest.GuardBefore, stridedtest.GuardAfter, stridedtest.ChannelsLast, stridedtest.ChannelsLast)
	mixed := pick(r, 2, 4, 8)
	channels := pick(r, // groups, and each one's inputs and filters
		[3]int{1, 1 + r.IntN(24), 1 + r.IntN(80)}, [3]int{1, 16 + r.IntN(20), pick(r, 3, 16, 37, 130)},
		[3]int{pick(r, 3, 20, 32, 270), 1, pick(r, 1, 1, 2)}, [3]int{pick(r, 16, 48), 1, 1}, [3]int{2 + r.IntN(6), mixed, mixed},
		[3]int{1 + r.IntN(3), 1 + r.IntN(9), 1 + r.IntN(9)}, [3]int{pick(r, 1, 2), 1, pick(r, 1, 3)})
	axes, style := pick(r, 1, 1, 2, 2, 2, 2, 3), r.IntN(7)
	switch seed % 12 { // the usual layers, which chance would seldom give
	case 0:
		c.Transposed, channels, axes, style = false, [3]int{pick(r, 7, 32), 1, 1}, 2, 3
		c.dtype, c.images = strided.Float32, pick(r, stridedtest.GuardBefore, stridedtest.GuardAfter)
	case 1:
		c.Transposed, channels, axes, style = false, [3]int{32, 1, 1}, 2, 3
		c.dtype, c.images = pick(r, strided.Float16, strided.BFloat16), stridedtest.ChannelsLast
	case 2, 3:
		c.Transposed, channels, axes, style = false, [3]int{1, 4 + r.IntN(20), 1 + r.IntN(40)}, 2, 4
	case 4:
		c.Transposed, c.dtype, channels, axes, style = false, strided.Float32, [3]int{1, 4 + r.IntN(9), 1 + r.IntN(20)}, 2, 3
	case 5:
		c.Transposed, channels, style = true, [3]int{1, 1 + r.IntN(20), pick(r, 1, 3)}, r.IntN(2)
	}
	if c.dtype == strided.Float64 {
		c.Compute = c.dtype
	}
	c.Groups = channels[0]
	c.shape = []int{pick(r, 1, 1, 2, 3), c.Groups * channels[2]}
	x, w := []int{c.shape[0], c.Groups * channels[1]}, []int{c.shape[1], channels[1]}
	if c.Transposed {
		w = []int{x[1], channels[2]}
	}
	longest := []int{200, 20, 5}[axes-1]
	if c.shape[0]*c.shape[1] > 100 {
		longest = longest/4 + 1
	}
	for i := axes - 1; i >= 0; i-- {
		c.Axes[i] = c.randomAxis(style, longest, []int{9, 7, 3}[axes-1])
		c.shape, x, w = append(c.shape, c.Axes[i].Out), append(x, c.Axes[i].In), append(w, c.Axes[i].Kernel)
	}
	c.x, c.w, c.bias = c.random(x...), c.random(w...), c.random(c.shape[1])
	if !c.Transposed && r.IntN(2) == 0 {
		c.residual, c.Activation.Clamp = c.random(c.shape...), gemm.Clamp{On: true, Low: -1, High: 2}
	}
	if special := pick(r, nil, nil, nil, nil, c.x, c.w); special != nil {
		values, _ := stridedtest.Read(special)
		values.Values[r.IntN(special.Len())] = stridedtest.Float(pick(r, math.NaN(), math.Inf(1)))
		stridedtest.Assign(special, values.Tensor())
	}
	return c
}

func (c *trial) randomAxis(style, longest, widest int) Axis {
	a := Axis{Kernel: 1, Stride: 1, Dilation: 1}
	switch style {
	case 0:
		a.Kernel = 1 + c.IntN(3)
		a.Stride = a.Kernel
	case 1, 2:
		a.Kernel, a.Stride, a.Dilation = 1+c.IntN(widest), pick(c.Rand, 1, 1, 2, 3), pick(c.Rand, 1, 1, 2, 4)
	case 3:
		a.Kernel, a.Dilation = 3, 1+c.IntN(3)
	default:
		a.Kernel, a.Stride = pick(c.Rand, 3, 3, 3, 1), pick(c.Rand, 1, 1, 2)
	}
	padding := func() int { return min(style, 1) * pick(c.Rand, 0, 1, a.span(1)/2, a.span(1)/2, c.IntN(6)) }
	a.Before = padding()
	short := 1 + c.IntN(longest)
	long := a.span(short) + c.IntN(a.Stride) - a.Before - padding()
	if a.In, a.Out = max(long, 1), short; c.Transposed {
		a.In, a.Out = a.Out, a.In
	}
	return a
}

func (c *trial) random(shape ...int) *strided.Tensor {
	return stridedtest.Uniform(c.Rand, c.dtype, -1, 1, shape...).Tensor()
}

// A setting is how a trial is run.
type setting struct {
	isa           dispatch.ISA
	cache         int
	x, w, out     stridedtest.Layout
	packs, reuses bool // the second puts the residual in the output
}

func (c *trial) randomSetting() setting {
	layout := func() stridedtest.Layout {
		if c.IntN(4) > 0 {
			return c.images
		}
		return pick(c.Rand, stridedtest.Contiguous, stridedtest.ChannelsLast, stridedtest.Doubled, stridedtest.Flipped)
	}
	return setting{cache: pick(c.Rand, 4<<10, 32<<10, 1<<20), x: layout(), w: layout(), out: layout(), packs: c.IntN(4) > 0, reuses: c.IntN(2) == 0}
}

// eachMethod gives body the call that each method made of a trial, and its result.
func (c *trial) eachMethod(t *testing.T, s setting, threads int, body func(*call, *strided.Tensor)) {
	e, err := dispatch.New(s.isa, threads, nil)
	if err != nil {
		t.Fatal(err)
	}
	e.Caches.L1, e.Caches.L2, e.Caches.L3 = s.cache/8, s.cache, 16*s.cache
	place := func(x *strided.Tensor, layout stridedtest.Layout) *stridedtest.Placed {
		p, err := stridedtest.Place(x, layout, uint64(c.x.Len()+s.cache))
		if err != nil {
			p, _ = stridedtest.Place(x, stridedtest.Contiguous, 0)
		}
		return p
	}
	p, x, w, out := c.Problem, place(c.x, s.x), place(c.w, s.w), place(strided.New(c.dtype, c.shape...), s.out)
	defer x.Release()
	defer w.Release()
	defer out.Release()
	weights, residual := w.Tensor, c.residual
	if s.packs && !c.Transposed {
		weights = weights.WithPacked(Pack(e, &p, weights))
	}
	if s.reuses && residual != nil {
		residual = out.Tensor
	}
	var bound call
	bound.bind(e, &p, out.Tensor, x.Tensor, weights, c.bias, residual)
	for _, m := range bound.methods(nil) {
		if e.Copy("Copy", out.Tensor, strided.Scalar(7.0).Expand(c.shape...)); residual == out.Tensor {
			e.Copy("Copy", out.Tensor, c.residual)
		}
		one := bound
		one.method, one.nanos = m, math.MaxInt32
		one.run(e)
		if err := out.CheckGaps(); err != nil {
			t.Fatalf("%+v by %+v: %v", s, m, err)
		}
		body(&one, out.Tensor)
	}
}

// paths names the parts of the package that a call went through.
func (c *call) paths() map[string]bool {
	return map[string]bool{
		"Winograd":             c.winograd.applies(),
		"dilated Winograd":     c.winograd.applies() && c.Axes[0].Dilation > 1,
		"small last tiles":     endsSmall(c.winograd[0], c.Axes[0].Out) && endsSmall(c.winograd[1], c.Axes[1].Out),
		"planes":               c.planar && !c.depthwise,
		"planes in place":      c.planar && c.depthwise && c.readsInPlace,
		"mixed groups":         c.depthwise && c.mixes,
		"narrow slides":        c.slidesNarrow,
		"slides over padding":  c.depthwise && c.skips[0] && c.Axes[0].Before > 0,
		"tiles beside padding": !c.depthwise && c.skips[0] && c.skips[1],
		"joined rows":          c.joinsRows(c.block),
		"joined taps":          c.joinsTaps,
	}
}

// The op table holds the scalar back end against a plain reference. This holds every method against
// that back end, on caches so small that small images are cut into many blocks, panels and chunks.
func TestEveryMethodAgreesWithTheScalarOne(t *testing.T) {
	trials, reached := 120, map[string]bool{}
	if testing.Short() {
		trials = 1
	}
	for seed := range uint64(trials) {
		c := newTrial(seed)
		var want *stridedtest.Array
		plain := stridedtest.Contiguous
		c.eachMethod(t, setting{isa: dispatch.Scalar, cache: 1 << 26, x: plain, w: plain, out: plain}, 1, func(_ *call, out *strided.Tensor) {
			want, _ = stridedtest.Read(out)
		})
		tolerance := stridedtest.Tolerance{ULPs: 1, AnyZero: true, Slack: func(int) float64 { return 1000 * stridedtest.ULP(1, c.Compute) }}
		s := c.randomSetting()
		for _, s.isa = range dispatch.Available() {
			results := map[method]*strided.Tensor{}
			name := func(one *call) string {
				return fmt.Sprintf("seed %d, %+v, %+v: %v by %v, %+v", seed, s, one.method, c.x.Shape(), c.w.Shape(), c.Problem)
			}
			c.eachMethod(t, s, 1, func(one *call, out *strided.Tensor) {
				if err := stridedtest.Compare(out, want, tolerance); err != nil {
					t.Fatalf("%s: %v", name(one), err)
				}
				got, _ := stridedtest.Read(out)
				results[one.method] = got.Tensor()
				for path, taken := range one.paths() {
					reached[path] = reached[path] || taken
				}
			})
			if seed%3 > 0 {
				continue
			}
			c.eachMethod(t, s, 3, func(one *call, out *strided.Tensor) {
				if err := stridedtest.Identical(out, results[one.method]); err != nil {
					t.Fatalf("%s, on 3 threads: %v", name(one), err)
				}
			})
		}
	}
	for path, taken := range reached {
		onlyWide := path == "mixed groups" && widestLanes() <= 4
		if !taken && !testing.Short() && widestLanes() > 1 && !onlyWide {
			t.Errorf("no trial went through %s", path)
		}
	}
}

// widestLanes returns how many float32s the widest back end has in a vector, or 1 if it is the scalar one.
func widestLanes() (lanes int) {
	for _, isa := range dispatch.Available() {
		if isa != dispatch.Scalar {
			lanes = max(lanes, gemm.ShapeFor(isa, strided.Float32).Lanes)
		}
	}
	return max(lanes, 1)
}
