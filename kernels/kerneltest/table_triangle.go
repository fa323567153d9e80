package kerneltest

import (
	"fmt"
	"math"

	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
	"github.com/stridewise/stridewise/strided/stridedtest"
)

func triangleOps() []Op {
	return []Op{
		triangle(Op{Name: "Tril", Summary: "x on and below a diagonal, and zero above", Call: Call1With((*kernels.Engine).Tril)},
			func(own, diagonal int) bool { return own <= diagonal }),
		triangle(Op{Name: "Triu", Summary: "x on and above a diagonal, and zero below", Call: Call1With((*kernels.Engine).Triu)},
			func(own, diagonal int) bool { return own >= diagonal }),
	}
}

// triangle completes the row of an op that keeps an element or not by the diagonal that it lies on.
func triangle(op Op, keeps func(own, diagonal int) bool) Op {
	op.DTypes, op.Vector = Every, Every
	op.Reference = func(s Sample) []*Array {
		x := s.In[0]
		return []*Array{stridedtest.Tabulate(x.Shape, func(index []int) Value {
			if row, column := index[len(index)-2], index[len(index)-1]; keeps(column-row, s.Attrs.(int)) {
				return x.At(index...)
			}
			return Value{}
		})}
	}
	op.Samples = func(g *Gen) []Sample {
		samples := []Sample{
			triangleSample(g, 0, 2, 3, 5, 7),
			triangleSample(g, -3, 35, 19),
			triangleSample(g, 2, 2, 3, 70),
			triangleSample(g, 0, 1, 9),
			triangleSample(g, -1, 4, 9, 1),
			triangleSample(g, 0, 2, 0, 3),
			{Name: "special values", In: []*Array{g.Special(0, 9, 18)}, Attrs: 1, Special: true},
		}
		if g.First() {
			samples = append(samples, triangleSample(g, 0, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 3, 3))
			for _, diagonal := range []int{math.MinInt, -4, -3, -2, 3, 4, 5, math.MaxInt} {
				samples = append(samples, triangleSample(g, diagonal, 3, 4))
			}
		}
		return samples
	}
	op.OfLength = func(g *Gen, n int) Sample { return triangleSample(g, g.Rand.IntN(n+1)-1, 1, n) }
	op.OfShape = func(g *Gen, shape []int) Sample { return triangleSample(g, 0, shape...) }
	op.OfSize = func(g *Gen, n int) Sample { return triangleSample(g, 0, FeatureMap(n)...) }
	op.Refusals = triangleRefusals
	return op
}

func triangleSample(g *Gen, diagonal int, shape ...int) Sample {
	return Sample{Name: fmt.Sprintf("diagonal %d of %v", diagonal, shape), In: g.Inputs(shape), Attrs: diagonal}
}

func triangleRefusals(g *Gen) []Refusal {
	refusal := func(name string, is error, in, out []int, dtype strided.DType) Refusal {
		return Refusal{Sample{Name: name, In: g.Inputs(in), Attrs: 0, Out: []strided.DType{dtype}, OutShape: out}, is}
	}
	return []Refusal{
		refusal("rank 0", strided.ErrShape, nil, nil, g.DType),
		refusal("rank 1", strided.ErrShape, []int{3}, []int{3}, g.DType),
		refusal("an output to broadcast to", strided.ErrShape, []int{2, 1}, []int{2, 2}, g.DType),
		refusal("another dtype", strided.ErrDType, []int{2, 2}, []int{2, 2}, Except(Every, g.DType)[0]),
	}
}
