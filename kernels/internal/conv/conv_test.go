package conv

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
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
	shape                []int
	x, w, bias, residual *strided.Tensor
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func newTrial(seed uint64) *trial {
	r := rand.New(rand.NewPCG(seed, 0))
	c := &trial{Rand: r}
	c.Compute, c.Transposed = pick(r, strided.Float32, strided.Float32, strided.Float64), r.IntN(5) == 0
	channels := pick(r, [3]int{1, 1 + r.IntN(24), 1 + r.IntN(80)}, [3]int{1, 16 + r.IntN(20), 8 + r.IntN(30)},
		[3]int{pick(r, 3, 20, 32, 270), 1, pick(r, 1, 1, 2)}, [3]int{1 + r.IntN(3), 1 + r.IntN(9), 1 + r.IntN(9)}, [3]int{pick(r, 1, 2), 1, pick(r, 1, 3)})
	c.Groups = channels[0]
	c.shape = []int{pick(r, 1, 1, 2, 3), c.Groups * channels[2]}
	x, w := []int{c.shape[0], c.Groups * channels[1]}, []int{c.shape[1], channels[1]}
	if c.Transposed {
		w = []int{x[1], channels[2]}
	}
	axes, style := pick(r, 1, 1, 2, 2, 2, 3), r.IntN(5)
	for i := axes - 1; i >= 0; i-- {
		c.Axes[i] = c.randomAxis(style, []int{300, 24, 6}[axes-1])
		c.shape, x, w = append(c.shape, c.Axes[i].Out), append(x, c.Axes[i].In), append(w, c.Axes[i].Kernel)
	}
	c.x, c.w, c.bias = c.random(x...), c.random(w...), c.random(c.shape[1])
	if !c.Transposed && r.IntN(2) == 0 {
		c.residual, c.Activation.Clamp = c.random(c.shape...), gemm.Clamp{On: true, Low: -1, High: 2}
	}
	if r.IntN(4) == 0 {
		c.x = withOne(c.x, r.IntN(c.x.Len()), pick(r, math.NaN(), math.Inf(1)))
	}
	return c
}

func (c *trial) randomAxis(style, longest int) Axis {
	a := Axis{Kernel: 1, Stride: 1, Dilation: 1}
	after := 0
	switch style {
	case 0: // pointwise
	case 1:
		a.Kernel, a.Stride, a.Dilation = 1+c.IntN(5), 1+c.IntN(3), pick(c.Rand, 1, 1, 2, 4)
	default:
		a.Kernel, a.Stride = pick(c.Rand, 3, 3, 3, 1), pick(c.Rand, 1, 1, 2)
	}
	if style > 0 {
		a.Before, after = c.IntN(3), c.IntN(3)
	}
	short := 1 + c.IntN(longest)
	long := a.span(short) + c.IntN(a.Stride) - a.Before - after
	if a.In, a.Out = max(long, 1), short; c.Transposed {
		a.In, a.Out = a.Out, a.In
	}
	return a
}

func (c *trial) random(shape ...int) *strided.Tensor {
	return stridedtest.Uniform(c.Rand, c.Compute, -1, 1, shape...).Tensor()
}

func withOne(x *strided.Tensor, place int, value float64) *strided.Tensor {
	values, _ := stridedtest.Read(x)
	values.Values[place] = stridedtest.Float(value)
	return values.Tensor()
}

// run returns the result, with the images and the weights in the given dim orders.
func (c *trial) run(e *dispatch.Executor, orders [3][]int, packs bool) *strided.Tensor {
	arrange := func(x *strided.Tensor, order []int) *strided.Tensor {
		y := strided.NewInOrder(x.DType(), order, x.Shape()...)
		e.Copy("Copy", y, x)
		return y
	}
	p, x, w := c.Problem, arrange(c.x, orders[0]), arrange(c.w, orders[1])
	out, residual := strided.NewInOrder(c.Compute, orders[2], c.shape...), c.residual
	if residual != nil && packs {
		out = arrange(residual, orders[2])
		residual = out
	}
	if packs && !c.Transposed {
		w = w.WithPacked(Pack(e, &p, w))
	}
	p.Op = "Conv"
	Run(e, &p, out, x, w, c.bias, residual)
	return out
}

// The op table holds the scalar back end against a plain reference. This holds every plan against
// that back end, on caches so small that small images are cut into many blocks, panels and chunks.
func TestEveryPlanAgreesWithTheScalarOne(t *testing.T) {
	trials, methods := 200, map[string]bool{}
	if testing.Short() {
		trials = 1
	}
	executor := func(isa dispatch.ISA, threads, cache int) *dispatch.Executor {
		e, err := dispatch.New(isa, threads, func(p dispatch.Plan) { methods[p.Method] = true })
		if err != nil {
			t.Fatal(err)
		}
		e.Caches.L1, e.Caches.L2 = cache/8, cache
		return e
	}
	for seed := range uint64(trials) {
		c := newTrial(seed)
		want, _ := stridedtest.Read(c.run(executor(dispatch.Scalar, 1, 1<<26), [3][]int{}, false))
		last := strided.ChannelsLast(len(c.shape))
		for _, isa := range dispatch.Available() {
			images, cache, packs := pick(c.Rand, nil, last), pick(c.Rand, 4<<10, 32<<10, 1<<20), c.IntN(2) == 0
			orders := [3][]int{images, pick(c.Rand, nil, last), pick(c.Rand, images, images, nil, last)}
			name := fmt.Sprintf("seed %d, %v, orders %v, cache %d, packed %t: %v by %v, %+v", seed, isa, orders, cache, packs, c.x.Shape(), c.w.Shape(), c.Problem)
			got := c.run(executor(isa, 1, cache), orders, packs)
			slack := 1000 * stridedtest.ULP(1, c.Compute)
			if err := stridedtest.Compare(got, want, stridedtest.Tolerance{AnyZero: true, Slack: func(int) float64 { return slack }}); err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			if err := stridedtest.Identical(c.run(executor(isa, 3, cache), orders, packs), got); err != nil {
				t.Fatalf("%s, on 3 threads: %v", name, err)
			}
		}
	}
	for _, method := range []string{"Winograd", "planes", "depthwise sums", "direct sums"} {
		if !methods[method] && !testing.Short() && !slices.Equal(dispatch.Available(), []dispatch.ISA{dispatch.Scalar}) {
			t.Errorf("no trial ran by %s", method)
		}
	}
}
