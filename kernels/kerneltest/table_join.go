package kerneltest

import (
	"fmt"
	"math"
	"slices"

	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
	"github.com/stridewise/stridewise/strided/stridedtest"
)

func catOp() Op {
	return Op{
		Name: "Cat", Summary: "the inputs, one after another along a dim", DTypes: Every,
		Call:      func(k *kernels.Engine, a Args) error { return k.Cat(a.Out[0], a.In, a.Attrs.(int)) },
		Reference: catReference,
		Samples: func(g *Gen) []Sample {
			samples := []Sample{catSample(g, []int{2, 0, 3, 5}, 1, 3, 2), catSample(g, []int{3, 0}, -1, 17, 0, 1)}
			if g.First() {
				samples = append(samples, catSample(g, []int{0, 4}, 0, 2), catSample(g, []int{0, 0}, 1, 2, 3))
			}
			return samples
		},
		OfLength: func(g *Gen, n int) Sample { return catSample(g, []int{0}, 0, n, 1) },
		OfSize:   func(g *Gen, n int) Sample { return catSample(g, []int{max(n/28, 1), 0}, 1, 16, 8, 4) },
		OfShape:  func(g *Gen, shape []int) Sample { return catSample(g, shape, 1, shape[1], (shape[1]+1)/2) },
		Refusals: func(g *Gen) []Refusal {
			pair := g.Inputs([]int{2, 3}, []int{2, 4})
			other := g.As(Except(Every, g.DType)[0]).Input(1, 2, 4)
			return []Refusal{
				refusalOf("no inputs", strided.ErrInvalid, Sample{Attrs: 0}, 0),
				refusalOf("another dim differs", strided.ErrShape, Sample{In: pair, Attrs: 0}, 4, 3),
				refusalOf("ranks differ", strided.ErrShape, Sample{In: g.Inputs([]int{2, 3}, []int{2}), Attrs: 1}, 2, 3),
				refusalOf("no such dim", strided.ErrDim, Sample{In: pair, Attrs: math.MinInt}, 2, 7),
				refusalOf("dtypes differ", strided.ErrDType, Sample{In: []*Array{pair[0], other}, Attrs: 1}, 2, 7),
			}
		},
	}
}

// catSample has an input for each size, which takes the place of dim in the shape.
func catSample(g *Gen, shape []int, dim int, sizes ...int) Sample {
	s := Sample{Name: fmt.Sprintf("%v along dim %d of %v", sizes, dim, shape), Attrs: dim}
	for i, size := range sizes {
		s.In = append(s.In, g.Input(i, replaced(shape, dim, size)...))
	}
	return s
}

// replaced returns a copy of s with others in the place of an element, which may count from the end.
func replaced(s []int, at int, others ...int) []int {
	at = (at + len(s)) % len(s)
	return slices.Concat(s[:at], others, s[at+1:])
}

func catReference(s Sample) []*Array {
	rank, total := len(s.In[0].Shape), 0
	dim := (s.Attrs.(int) + rank) % rank
	for _, x := range s.In {
		total += x.Shape[dim]
	}
	return []*Array{stridedtest.Tabulate(replaced(s.In[0].Shape, dim, total), func(index []int) Value {
		in, at := s.In, index[dim]
		for ; at >= in[0].Shape[dim]; in = in[1:] {
			at -= in[0].Shape[dim]
		}
		return in[0].At(replaced(index, dim, at)...)
	})}
}

func padOp() Op {
	const constant, reflect, replicate = kernels.PadConstant, kernels.PadReflect, kernels.PadReplicate
	return Op{
		Name: "Pad", Summary: "x with a constant, its reflection or its edge around it", DTypes: Every,
		Call: func(k *kernels.Engine, a Args) error {
			return k.Pad(a.Out[0], a.In[0], a.In[1], a.Attrs.(kernels.PadOptions))
		},
		Reference: padReference,
		Samples: func(g *Gen) []Sample {
			samples := []Sample{
				padSample(g, reflect, []int{2, 3, 4, 5}, []int{0, 0, 1, 4}, []int{0, 1, 2, 1}),
				padSample(g, constant, []int{3, 9}, []int{1, 2}, []int{0, 3}),
				padSample(g, replicate, []int{1, 9}, []int{1, 12}, []int{2, 0}),
			}
			for mode := constant; mode <= replicate && g.First(); mode++ {
				samples = append(samples,
					padSample(g, mode, []int{4, 5}, []int{-1, 2}, []int{1, -3}),
					padSample(g, mode, []int{4, 5}, []int{-5, 4}, []int{3, -7}),
					padSample(g, mode, []int{3, 9, 4}, []int{0, 2, 1}, []int{0, 1, 2}),
					padSample(g, mode, []int{3, 4, 2}, []int{0, -2, 0}, []int{1, -1, 0}),
					padSample(g, mode, []int{2, 3}, []int{0, 0}, []int{0, 0}))
			}
			return append(samples, padSample(g, constant, []int{0, 2}, []int{1, 0}, []int{1, 1}))
		},
		OfLength: func(g *Gen, n int) Sample { return padSample(g, replicate, []int{n}, []int{1}, []int{n}) },
		OfSize: func(g *Gen, n int) Sample {
			return padSample(g, reflect, FeatureMap(n), []int{0, 0, 1, 1}, []int{0, 0, 1, 1})
		},
		OfShape: func(g *Gen, shape []int) Sample {
			return padSample(g, constant, shape, []int{0, 0, 1, 1}, []int{0, 0, 1, 1})
		},
		Refusals: func(g *Gen) []Refusal {
			of := func(mode kernels.PadMode, n, before, after int) Sample {
				return padSample(g, mode, []int{n}, []int{before}, []int{after})
			}
			return []Refusal{
				refusalOf("a reflection as long as the dim", strided.ErrShape, of(reflect, 3, 3, 0), 6),
				refusalOf("the edge of nothing", strided.ErrShape, of(replicate, 0, 0, 1), 1),
				refusalOf("more cropped than there is", strided.ErrShape, of(constant, 3, -2, -2), 0),
				refusalOf("widths that wrap", strided.ErrTooLarge, of(constant, 3, math.MaxInt, math.MaxInt), 1),
				refusalOf("the least widths", strided.ErrInvalid, of(constant, 3, math.MinInt, math.MinInt), 3),
				refusalOf("no such mode", strided.ErrInvalid, of(9, 3, 0, 0), 3),
				refusalOf("too few widths", strided.ErrInvalid, padSample(g, constant, []int{2, 2}, []int{1}, nil), 2, 3),
			}
		},
	}
}

func padSample(g *Gen, mode kernels.PadMode, shape, before, after []int) Sample {
	s := Sample{
		Name: fmt.Sprintf("mode %d, %v and %v around %v", mode, before, after, shape),
		In:   []*Array{g.Input(0, shape...), nil}, Attrs: kernels.PadOptions{Before: before, After: after, Mode: mode},
	}
	if mode == kernels.PadConstant && before[0] != 0 {
		s.In[1] = g.Input(1)
	}
	return s
}

func padReference(s Sample) []*Array {
	x, o := s.In[0], s.Attrs.(kernels.PadOptions)
	shape, from := slices.Clone(x.Shape), make([]int, len(x.Shape))
	for d := range shape {
		shape[d] += o.Before[d] + o.After[d]
	}
	return []*Array{stridedtest.Tabulate(shape, func(index []int) Value {
		for d, n := range x.Shape {
			at := index[d] - o.Before[d]
			switch from[d] = max(min(at, n-1), 0); {
			case at >= 0 && at < n:
			case o.Mode == kernels.PadReflect:
				from[d] = 2*from[d] - at
			case o.Mode == kernels.PadConstant && s.In[1] != nil:
				return s.In[1].At()
			case o.Mode == kernels.PadConstant:
				return Value{}
			}
		}
		return x.At(from...)
	})}
}
