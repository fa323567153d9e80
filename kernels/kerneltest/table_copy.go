package kerneltest

import (
	"fmt"
	"slices"

	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
	"github.com/stridewise/stridewise/strided/stridedtest"
)

func copyOps() []Op {
	return []Op{
		Elementwise(Op{
			Name: "Copy", Summary: "x, broadcast and converted to the output", Call: Call1((*kernels.Engine).Copy),
			DTypes: Every, Vector: Every, Samples: copySamples, Refusals: complexToReal,
		}, Nary{Arity: 1, Of: func(x []Value, _ any) Value { return x[0] }}),
		reshapeOp(),
		fillOp(),
	}
}

func copySamples(g *Gen) []Sample {
	samples := []Sample{
		{Name: "broadcast", In: g.Inputs([]int{3, 1, 5}), OutShape: []int{2, 3, 4, 5}},
		{Name: "three channels", In: g.Inputs([]int{1, 3, 9, 15})},
		{Name: "many channels", In: g.Inputs([]int{2, 19, 3, 7})},
	}
	for _, to := range Except(Every, g.DType) {
		if g.DType.Kind() == strided.KindComplex && to.Kind() != strided.KindComplex {
			continue
		}
		name, out := fmt.Sprintf("into %v", to), []strided.DType{to}
		awkward := slices.Concat(g.specials(0), g.WholeRange(0, 99).Values, g.Uniform(-300, 300, 40).Values)
		samples = append(samples, Sample{
			Name: name, In: []*Array{{DType: g.DType, Shape: []int{len(awkward)}, Values: awkward}}, Out: out, Special: true,
			Prefixes: g.DType == strided.Float32 || to == strided.Float32,
		})
		if to == strided.Float32 {
			samples = append(samples, Sample{Name: "an image " + name, In: g.Inputs([]int{1, 3, 17, 19}), Out: out})
		}
	}
	return append(samples, ties(g)...)
}

// ties returns values that come out wrong if they are rounded twice on their way to a narrow float.
func ties(g *Gen) []Sample {
	var x *Array
	switch shape := []int{4}; g.DType {
	case strided.Float32:
		x = Given(g.DType, shape, 1+0x1p-11, 1+0x3p-11, 1+0x1p-8, 1+0x3p-8)
	case strided.Float64:
		x = Given(g.DType, shape, 1+0x1p-11+0x1p-40, 1+0x1p-8+0x1p-40, 65519.999, 0x1p-25+0x1p-60)
	case strided.Int32, strided.Uint32:
		x = Given(g.DType, shape, 1<<24+3<<16-1, 1<<30+1<<22+1, 2049, 2051)
	case strided.Int64, strided.Uint64:
		x = Given[int64](g.DType, shape, 1<<24+3<<16-1, 1<<60+1<<52+1, 1<<60+1<<36+1, 2049)
	default:
		return nil
	}
	x.Shape, x.Values = []int{36}, slices.Repeat(x.Values, 9)
	var samples []Sample
	for _, to := range Floats {
		samples = append(samples, Sample{Name: fmt.Sprintf("ties in %v", to), In: []*Array{x}, Out: []strided.DType{to}, Special: true})
	}
	return samples
}

func complexToReal(g *Gen) []Refusal {
	if g.DType.Kind() != strided.KindComplex {
		return nil
	}
	return []Refusal{g.badMix(g.DType.Part(), g.DType), g.badMix(strided.Int32, g.DType)}
}

func reshapeOp() Op {
	sample := func(g *Gen, from []int, to ...int) Sample {
		return Sample{Name: fmt.Sprintf("%v to %v", from, to), In: g.Inputs(from), Attrs: to}
	}
	return Op{
		Name: "Reshape", Summary: "x's elements in row-major order, in another shape", DTypes: Every, Vector: Every,
		Call: func(k *kernels.Engine, a Args) error { return k.Reshape(a.Out[0], a.In[0], a.Attrs.([]int)...) },
		Reference: func(s Sample) []*Array {
			shape, known := slices.Clone(s.Attrs.([]int)), 1
			for _, n := range shape {
				known *= n
			}
			if free := slices.Index(shape, -1); free >= 0 {
				shape[free] = len(s.In[0].Values) / -known
			}
			return []*Array{{Shape: shape, Values: s.In[0].Values}}
		},
		Samples: func(g *Gen) []Sample {
			return []Sample{
				sample(g, []int{2, 3, 5, 4}, 5, 2, 4, 3),
				sample(g, []int{2, 3, 5, 4}, 6, -1),
				sample(g, []int{4, 5}, 4, 5),
				sample(g, []int{1, 1}),
				sample(g, []int{3, 0}, 0, 5),
			}
		},
		OfSize: func(g *Gen, n int) Sample { return sample(g, FeatureMap(n), 2, -1) },
		Refusals: func(g *Gen) []Refusal {
			tooMany, twoFree := sample(g, []int{2, 3}, 7), sample(g, []int{2, 3}, -1, -1)
			tooMany.OutShape, twoFree.OutShape = []int{7}, []int{2, 3}
			return []Refusal{{tooMany, strided.ErrShape}, {twoFree, strided.ErrShape}}
		},
	}
}

func fillOp() Op {
	sample := func(g *Gen, shape ...int) Sample {
		return Sample{Name: fmt.Sprint(shape), In: []*Array{g.Input(0)}, OutShape: append([]int{}, shape...)}
	}
	return Op{
		Name: "Fill", Summary: "one value in every element", Call: Call1((*kernels.Engine).Fill), DTypes: Every, Vector: Every,
		Reference: func(s Sample) []*Array {
			return []*Array{stridedtest.Tabulate(s.OutShape, func([]int) Value { return s.In[0].At() })}
		},
		Samples: func(g *Gen) []Sample {
			converted := sample(g.As(strided.Int64), 3, 5)
			converted.Name = "an integer value"
			samples := []Sample{sample(g, 2, 3, 5, 7), sample(g), sample(g, 2, 0)}
			if g.DType != strided.Bool {
				samples = append(samples, converted)
			}
			return samples
		},
		OfLength: func(g *Gen, n int) Sample { return sample(g, n) },
		OfSize:   func(g *Gen, n int) Sample { return sample(g, FeatureMap(n)...) },
		OfShape:  func(g *Gen, shape []int) Sample { return sample(g, shape...) },
		Refusals: func(g *Gen) []Refusal {
			return []Refusal{{Sample{Name: "a value of rank 1", In: g.Inputs([]int{3}), OutShape: []int{3}}, strided.ErrShape}}
		},
	}
}
