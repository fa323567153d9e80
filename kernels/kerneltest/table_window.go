package kerneltest

import (
	"fmt"
	"math"
	"slices"

	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
	"github.com/stridewise/stridewise/strided/stridedtest"
)

func maxPoolOp() Op {
	return pool(Op{
		Name: "MaxPool", Summary: "the largest element in each window", Call: Call1With((*kernels.Engine).MaxPool),
		Reference: poolReference(func(taps []float64, _ int) float64 { return slices.Max(append(taps, math.Inf(-1))) }),
	})
}

func avgPoolOp() Op {
	reference := poolReference(func(taps []float64, divisor int) (sum float64) {
		for _, tap := range taps {
			sum += tap / float64(divisor)
		}
		return sum
	})
	return pool(Op{
		Name: "AvgPool", Summary: "the mean of each window", Call: Call1With((*kernels.Engine).AvgPool),
		Reference: reference, Bound: Bound{ULPs: 1, Slack: OfMagnitudes(reference, 16, nil)},
	})
}

// poolDim is a pool's kernel, stride, dilation, and padding before and after, along one dim.
type poolDim [5]int

func poolSample(g *Gen, shape []int, dims ...poolDim) Sample {
	var o kernels.PoolOptions
	for _, d := range dims {
		o.Kernel, o.Stride, o.Dilation = append(o.Kernel, d[0]), append(o.Stride, d[1]), append(o.Dilation, d[2])
		o.Padding, o.PaddingAfter = append(o.Padding, d[3]), append(o.PaddingAfter, d[4])
	}
	return Sample{Name: fmt.Sprintf("%v over %v", dims, shape), In: g.Inputs(shape), Attrs: o}
}

// hanging returns the sample in ceil mode, and counting the padding.
func hanging(s Sample) Sample {
	o := s.Attrs.(kernels.PoolOptions)
	o.CeilMode, o.CountPadding = true, true
	s.Name, s.Attrs = s.Name+", hanging", o
	return s
}

func pool(op Op) Op {
	halving, same := poolDim{3, 2, 1, 1, 1}, poolDim{3, 1, 1, 1, 1}
	op.DTypes, op.Vector = Floats, Floats
	op.Samples = func(g *Gen) []Sample {
		special := poolSample(g, []int{1, 2, 6, 21}, poolDim{2, 1, 1, 0, 0}, halving)
		special.In[0], special.Special = g.Special(0, 1, 2, 6, 21), true
		samples := []Sample{
			poolSample(g, []int{2, 3, 5, 9}, halving, same),
			hanging(poolSample(g, []int{1, 19, 4, 6}, same, halving)),
			special,
		}
		if !g.First() {
			return samples
		}
		padding := hanging(poolSample(g, []int{1, 2, 3, 20}, poolDim{2, 1, 5, 4, 6}, poolDim{2, 3, 1, 7, 9}))
		wide := hanging(poolSample(g, []int{1, 3, 3, 80}, poolDim{2, 2, 1, 3, 0}, poolDim{70, 4, 1, 5, 6}))
		padding.Special, wide.Special = true, true // for the windows that hold only padding
		return append(samples, padding, wide,
			poolSample(g, []int{1, 2, 150}, poolDim{4, 5, 2, 0, 3}),
			poolSample(g, []int{1, 2, 3, 4, 5}, same, halving, poolDim{2, 1, 2, 0, 0}),
			poolSample(g, []int{2, 5, 7, 7}, poolDim{7, 1, 1, 0, 0}, poolDim{7, math.MaxInt, 1, 0, 0}),
			poolSample(g, []int{1, 2, 3}, poolDim{1, 1, math.MaxInt, 0, 0}),
			hanging(poolSample(g, []int{1, 2, 3}, poolDim{4, 2, 1, 0, 0})),
			poolSample(g, []int{0, 2, 3}, same))
	}
	op.OfLength = func(g *Gen, n int) Sample {
		return poolSample(g, []int{1, 1, 2, n + 1}, poolDim{2, 1, 1, 0, 0}, halving)
	}
	op.OfSize = func(g *Gen, n int) Sample { return poolSample(g, FeatureMap(n), halving, halving) }
	op.OfShape = func(g *Gen, shape []int) Sample { return poolSample(g, shape, halving, halving) }
	op.Refusals = func(g *Gen) []Refusal {
		row := []int{1, 1, 4}
		return []Refusal{
			refusalOf("no spatial dim", strided.ErrShape, poolSample(g, []int{1, 4}, same), 1, 4),
			refusalOf("an empty spatial dim", strided.ErrShape, poolSample(g, []int{1, 1, 0}, poolDim{2, 1, 1, 1, 1}), 1, 1, 1),
			refusalOf("no kernel", strided.ErrInvalid, poolSample(g, row), row...),
			refusalOf("a kernel of two dims", strided.ErrInvalid, poolSample(g, row, same, same), row...),
			refusalOf("a stride of 0", strided.ErrInvalid, poolSample(g, row, poolDim{1, 0, 1, 0, 0}), row...),
			refusalOf("negative padding", strided.ErrInvalid, poolSample(g, row, poolDim{1, 1, 1, -1, 1}), row...),
			refusalOf("a window that does not fit", strided.ErrShape, poolSample(g, row, poolDim{3, 1, 2, 0, 0}), 1, 1, 0),
			refusalOf("a reach that wraps", nil, poolSample(g, row, poolDim{3, 1, math.MaxInt, 0, 0}), 1, 1, 6),
			refusalOf("padding that wraps", strided.ErrTooLarge, poolSample(g, row, poolDim{1, 1, 1, math.MaxInt, math.MaxInt}), 1, 1, 2),
			refusalOf("integers", strided.ErrDType, poolSample(g.As(strided.Int32), row, same), row...),
		}
	}
	return op
}

func poolReference(combine func(taps []float64, divisor int) float64) func(Sample) []*Array {
	return func(s Sample) []*Array {
		x, o := s.In[0], s.Attrs.(kernels.PoolOptions)
		shape := slices.Clone(x.Shape)
		for d, n := range x.Shape[2:] {
			shape[2+d] = poolCount(o, d, n)
		}
		return []*Array{stridedtest.Tabulate(shape, func(index []int) Value {
			var taps []float64
			from, divisor := slices.Clone(index), 0
			for _, tap := range stridedtest.Indices(o.Kernel) {
				inside, padded := true, true
				for d, n := range x.Shape[2:] {
					at := index[2+d]*o.Stride[d] + tap[d]*o.Dilation[d] - o.Padding[d]
					from[2+d], inside, padded = at, inside && at >= 0 && at < n, padded && at < n+o.PaddingAfter[d]
				}
				if inside {
					taps = append(taps, x.At(from...).Float())
				}
				if inside || padded && o.CountPadding {
					divisor++
				}
			}
			return stridedtest.Float(combine(taps, divisor))
		})}
	}
}

// poolCount counts the windows along a dim of size n, one by one.
func poolCount(o kernels.PoolOptions, d, n int) (count int) {
	for start := -o.Padding[d]; ; start += min(o.Stride[d], 1<<20) {
		over := start + (o.Kernel[d]-1)*o.Dilation[d] + 1 - n - o.PaddingAfter[d]
		if over > 0 && (!o.CeilMode || over >= o.Stride[d] || start >= n) {
			return count
		}
		count++
	}
}

func resizeOp() Op {
	nearest, linear := kernels.ResizeOptions{}, kernels.ResizeOptions{Mode: kernels.ResizeLinear}
	corners := kernels.ResizeOptions{Mode: kernels.ResizeLinear, AlignCorners: true}
	return Op{
		Name: "Resize", Summary: "x at another size, by the nearest element or linearly", Call: Call1With((*kernels.Engine).Resize),
		DTypes: slices.Concat(Reals, Bools), Vector: Floats, Result: AtLeastFloat,
		Reference: resizeReference, Bound: Bound{ULPs: 1, Slack: Normwise(8)},
		Samples: func(g *Gen) []Sample {
			moved := resizeSample(g, nearest, []int{1, 3, 5, 9}, 10, 20)
			moved.Out = []strided.DType{g.DType}
			samples := []Sample{resizeSample(g, linear, []int{2, 3, 4, 7}, 6, 5), moved}
			if !g.First() {
				return samples
			}
			special := resizeSample(g, corners, []int{1, 2, 3, 11}, 5, 21)
			special.In[0].Values[12], special.Special = stridedtest.Float(math.NaN()), true
			return append(samples, special,
				resizeSample(g, linear, []int{1, 18, 3, 2}, 6, 4),
				resizeSample(g, nearest, []int{1, 2, 200}, 7),
				resizeSample(g, corners, []int{1, 2, 2, 3, 4}, 3, 1, 9),
				resizeSample(g, linear, []int{1, 2, 1, 3}, 4, 3),
				resizeSample(g, linear, []int{1, 2, 3}, 0))
		},
		OfLength: func(g *Gen, n int) Sample { return resizeSample(g, linear, []int{1, 1, 2, n + 1}, 3, n+n/2) },
		OfSize: func(g *Gen, n int) Sample {
			shape := FeatureMap(n / 4)
			return resizeSample(g, linear, shape, 2*shape[2], 2*shape[3])
		},
		OfShape: func(g *Gen, shape []int) Sample { return resizeSample(g, linear, shape, shape[2]*2/3+1, shape[3]*3/2) },
		Refusals: func(g *Gen) []Refusal {
			row := []int{1, 1, 4}
			integers := resizeSample(g, linear, row, 2)
			integers.Out = []strided.DType{strided.Uint8}
			return []Refusal{
				refusalOf("no size", strided.ErrInvalid, resizeSample(g, linear, row), row...),
				refusalOf("a negative size", strided.ErrInvalid, resizeSample(g, linear, row, -4), row...),
				refusalOf("the largest size", nil, resizeSample(g, linear, row, math.MaxInt), row...),
				refusalOf("something from nothing", strided.ErrShape, resizeSample(g, nearest, []int{1, 1, 0}, 4), row...),
				refusalOf("no such mode", strided.ErrInvalid, resizeSample(g, kernels.ResizeOptions{Mode: 7}, row, 4), row...),
				refusalOf("nearest corners", strided.ErrInvalid, resizeSample(g, kernels.ResizeOptions{AlignCorners: true}, row, 4), row...),
				refusalOf("interpolated integers", strided.ErrDType, integers, 1, 1, 2),
			}
		},
	}
}

func resizeSample(g *Gen, o kernels.ResizeOptions, shape []int, size ...int) Sample {
	o.Size = size
	return Sample{Name: fmt.Sprintf("%v to %+v", shape, o), In: g.Inputs(shape), Attrs: o}
}

func resizeReference(s Sample) []*Array {
	x, o := s.In[0], s.Attrs.(kernels.ResizeOptions)
	for d, out := range o.Size {
		from, in := x, x.Shape[2+d]
		x = stridedtest.Tabulate(replaced(x.Shape, 2+d, out), func(index []int) Value {
			i, tap := index[2+d], func(at int) Value { return from.At(replaced(index, 2+d, at)...) }
			if o.Mode == kernels.ResizeNearest {
				return tap(i * in / out)
			}
			place, unit := (2*i+1)*in-out, 2*out
			if o.AlignCorners {
				place, unit = i*(in-1), max(out-1, 1)
			}
			place = min(max(place, 0), (in-1)*unit)
			whole, fraction := place/unit, float64(place%unit)/float64(unit)
			if fraction == 0 {
				return stridedtest.Float(tap(whole).Float())
			}
			return stridedtest.Float(tap(whole).Float()*(1-fraction) + tap(whole+1).Float()*fraction)
		})
	}
	return []*Array{x}
}
