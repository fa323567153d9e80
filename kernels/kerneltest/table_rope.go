package kerneltest

import (
	"fmt"
	"slices"

	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
	"github.com/stridewise/stridewise/strided/stridedtest"
)

func ropeOp() Op {
	return Op{
		Name: "Rope", Summary: "each pair in the last dim, turned by an angle", DTypes: Floats, Vector: Floats,
		Bound: Bound{ULPs: 1, Slack: Normwise(4)},
		Call: func(k *kernels.Engine, a Args) error {
			return k.Rope(a.Out[0], a.In[0], a.In[1], a.In[2], a.Attrs.(bool))
		},
		Reference: ropeReference,
		Samples: func(g *Gen) (samples []Sample) {
			for _, interleaved := range []bool{false, true} {
				mixed := ropeSample(g, interleaved, []int{3, 2, 40}, []int{3, 1, 20})
				mixed.In[1], mixed.In[2] = mixed.In[1].To(strided.Float32), mixed.In[2].To(strided.BFloat16)
				samples = append(samples, ropeSample(g, interleaved, []int{2, 3, 10}, []int{3, 5}), mixed,
					ropeSample(g, interleaved, []int{3, 6}, []int{3, 1}), ropeSample(g, interleaved, []int{5, 2}, nil))
			}
			return append(samples, ropeSample(g, false, []int{2, 0}, []int{0}))
		},
		OfLength: func(g *Gen, n int) Sample { return ropeSample(g, g.Rand.IntN(2) == 0, []int{2 * n}, []int{n}) },
		OfSize: func(g *Gen, n int) Sample {
			length := max(n/(4*64), 1)
			return ropeSample(g, false, []int{4, length, 64}, []int{length, 32})
		},
		Refusals: func(g *Gen) []Refusal {
			return []Refusal{
				refusalOf("an odd last dim", strided.ErrShape, ropeSample(g, false, []int{5}, []int{2}), 5),
				refusalOf("rank 0", strided.ErrShape, ropeSample(g, false, nil, nil)),
				refusalOf("tables as wide as the input", strided.ErrShape, ropeSample(g, true, []int{4}, []int{4}), 4),
				refusalOf("integers", strided.ErrDType, ropeSample(g.As(strided.Int32), true, []int{4}, []int{2}), 4),
			}
		},
	}
}

func ropeSample(g *Gen, interleaved bool, shape, table []int) Sample {
	return Sample{
		Name: fmt.Sprintf("%v by %v, interleaved %v", shape, table, interleaved), Attrs: interleaved,
		In: []*Array{g.Input(0, shape...), g.Uniform(-1, 1, table...), g.Uniform(-1, 1, table...)},
	}
}

func ropeReference(s Sample) []*Array {
	x := s.In[0]
	half := x.Shape[len(x.Shape)-1] / 2
	return []*Array{stridedtest.Tabulate(x.Shape, func(index []int) Value {
		at := index[len(index)-1]
		pair, partner := at%half, (at+half)%(2*half)
		if s.Attrs.(bool) {
			pair, partner = at/2, at^1
		}
		angle := func(table *Array) float64 {
			from := slices.Clone(replaced(index, -1, pair)[len(index)-len(table.Shape):])
			for d, size := range table.Shape {
				from[d] %= size
			}
			return table.At(from...).Float()
		}
		turned := x.At(replaced(index, -1, partner)...).Float() * angle(s.In[2])
		if partner > at {
			turned = -turned
		}
		return stridedtest.Float(x.At(index...).Float()*angle(s.In[1]) + turned)
	})}
}
