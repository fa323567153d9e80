package kerneltest

import (
	"fmt"
	"math"
	"slices"

	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
	"github.com/stridewise/stridewise/strided/stridedtest"
)

func matMulOp() Op {
	return Op{
		Name: "MatMul", Summary: "the matrix product, batched and broadcast", Call: Call2((*kernels.Engine).MatMul),
		DTypes: Numbers, Vector: Numbers, Reference: matMulReference, Samples: matMulSamples,
		Bound:    Bound{ULPs: 1, Slack: OfMagnitudes(matMulReference, 16, productDepth)},
		Domain:   productDomain,
		OfLength: func(g *Gen, n int) Sample { return shapedSample(g, []int{1 + n%3, n}, []int{n, n%70 + 1}) },
		OfSize: func(g *Gen, n int) Sample {
			side := productSide(n)
			return shapedSample(g, []int{side, side}, []int{side, side})
		},
		OfShape: func(g *Gen, shape []int) Sample {
			return shapedSample(g, shape, []int{shape[0], shape[1], shape[3], min(shape[2], shape[3])})
		},
		Refusals: func(g *Gen) []Refusal {
			square := []int{2, 2}
			return []Refusal{
				shapeRefusal(g, "rank 0", square, nil, square),
				shapeRefusal(g, "inner dims that differ", square, []int{2, 3}, []int{4, 2}),
				shapeRefusal(g, "a vector of another length", []int{2}, []int{2, 3}, []int{2}),
				shapeRefusal(g, "a vector for a dot product's output", []int{1}, []int{3}, []int{3}),
				shapeRefusal(g, "a short output for a vector", []int{2}, []int{3, 2}, []int{2}),
				shapeRefusal(g, "batches that differ", []int{3, 2, 2}, []int{3, 2, 2}, []int{2, 2, 2}),
				shapeRefusal(g, "another shape of output", []int{2, 3}, square, square),
				{Sample{Name: "bools", In: g.As(strided.Bool).Inputs(square, square), OutShape: square}, strided.ErrDType},
				{Sample{Name: "a lower output", In: g.Inputs(square, square), OutShape: square, Out: Bools}, strided.ErrDType},
			}
		},
	}
}

func productDepth(s Sample) int { return s.In[0].Shape[len(s.In[0].Shape)-1] }

// productDomain keeps long sums within a float16.
func productDomain(dtype strided.DType, _ int) Domain {
	if dtype.Kind() < strided.KindFloat {
		return Domain{}
	}
	return Domain{Low: -2, High: 2}
}

// productSide returns the side of square matrices whose product costs about a pass over n elements.
func productSide(n int) int { return int(math.Cbrt(8*float64(n))) + 1 }

func shapedSample(g *Gen, shapes ...[]int) Sample {
	return Sample{Name: fmt.Sprint(shapes), In: g.Inputs(shapes...)}
}

func shapeRefusal(g *Gen, name string, out []int, in ...[]int) Refusal {
	return Refusal{Sample{Name: name, In: g.Inputs(in...), OutShape: out}, strided.ErrShape}
}

func matMulSamples(g *Gen) []Sample {
	samples := []Sample{
		shapedSample(g, []int{2, 7, 5}, []int{2, 5, 19}),
		shapedSample(g, []int{3, 37}, []int{37, 11}),
		shapedSample(g, []int{2, 0}, []int{0, 3}),
		shapedSample(g, []int{6, 19}, []int{19}),
	}
	if g.DType.Kind() == strided.KindFloat {
		samples = append(samples, shapedSample(g, []int{29, 9}, []int{9, 150}),
			Sample{Name: "special values", In: []*Array{g.Special(0, 9, 2), g.As(strided.Int8).Uniform(-1, 1, 2, 18).To(g.DType)}, Special: true})
	}
	if g.First() {
		samples = append(samples,
			shapedSample(g, []int{40}, []int{40}),
			shapedSample(g, []int{21}, []int{3, 21, 9}),
			shapedSample(g, []int{3, 9, 21}, []int{21}),
			shapedSample(g, []int{3, 1, 4, 4}, []int{5, 4, 4}),
			shapedSample(g, []int{2, 3, 4, 6}, []int{6, 17}),
			shapedSample(g, []int{0, 3}, []int{2, 3, 4}),
			shapedSample(g, []int{2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 3}, []int{3}),
			Sample{Name: "mixed dtypes", In: []*Array{g.As(strided.Int8).Input(0, 5, 7), g.As(strided.BFloat16).Input(1, 7, 9)}},
			Sample{Name: "int8 into int32", In: g.As(strided.Int8).Inputs([]int{5, 7}, []int{7, 9}), Out: []strided.DType{strided.Int32}},
		)
	}
	return samples
}

func matMulReference(s Sample) []*Array {
	a, b := *s.In[0], *s.In[1]
	row, column := len(a.Shape) == 1, len(b.Shape) == 1
	if row {
		a.Shape = []int{1, a.Shape[0]}
	}
	if column {
		b.Shape = []int{b.Shape[0], 1}
	}
	batch := BroadcastShape(&Array{Shape: a.Shape[:len(a.Shape)-2]}, &Array{Shape: b.Shape[:len(b.Shape)-2]})
	rank, depth := len(batch), b.Shape[len(b.Shape)-2]
	result := stridedtest.Tabulate(slices.Concat(batch, []int{a.Shape[len(a.Shape)-2], b.Shape[len(b.Shape)-1]}), func(index []int) Value {
		var whole int64
		var re float64
		var z complex128
		kind, i, j := strided.KindInt, slices.Clone(index), slices.Clone(index)
		for k := range depth {
			i[rank+1], j[rank] = k, k
			x, y := a.At(i...), b.At(j...)
			switch kind = max(x.Kind(), y.Kind()); kind {
			case strided.KindFloat:
				re += x.Float() * y.Float()
			case strided.KindComplex:
				z += x.Complex() * y.Complex()
			default:
				whole += x.Int() * y.Int()
			}
		}
		switch kind {
		case strided.KindFloat:
			return stridedtest.Float(re)
		case strided.KindComplex:
			return stridedtest.Complex(z)
		}
		return stridedtest.Int(whole)
	})
	if column {
		result.Shape = result.Shape[:rank+1]
	}
	if row {
		result.Shape = slices.Delete(result.Shape, rank, rank+1)
	}
	return []*Array{result}
}

// linearAttrs is an activation with its formula, and whether the weights are packed.
type linearAttrs struct {
	activation kernels.Activation
	formula    func(float64) float64
	packed     bool
}

func linearOp() Op {
	unfinished := func(s Sample) []*Array {
		s.Attrs = linearAttrs{}
		return linearReference(s)
	}
	return Op{
		Name: "Linear", Summary: "activation(x × wᵀ + bias + residual)",
		DTypes: Floats, Vector: Floats, Reference: linearReference, Samples: linearSamples, Refusals: linearRefusals,
		Bound:  Bound{ULPs: 1, Slack: OfMagnitudes(unfinished, 16, productDepth)},
		Domain: productDomain,
		Prepare: func(k *kernels.Engine, a Args) Args {
			if a.Attrs.(linearAttrs).packed {
				a.In = slices.Clone(a.In)
				a.In[1] = k.PackLinear(a.In[1])
			}
			return a
		},
		Call: func(k *kernels.Engine, a Args) error {
			return k.Linear(a.Out[0], a.In[0], a.In[1], a.In[2], a.In[3], kernels.LinearOptions{Activation: a.Attrs.(linearAttrs).activation})
		},
		OfLength: func(g *Gen, n int) Sample {
			return linearSample(g, linearAttrs{packed: n%2 == 0}, []int{1 + n%5, n%40 + 1}, n)
		},
		OfSize: func(g *Gen, n int) Sample {
			side := productSide(n)
			return linearSample(g, linearAttrs{packed: true}, []int{side, side}, side)
		},
	}
}

func linearSample(g *Gen, attrs linearAttrs, x []int, features int) Sample {
	last := len(x) - 1
	s := shapedSample(g, x, []int{features, x[last]}, []int{features}, append(slices.Clone(x[:last]), features))
	s.Attrs = attrs
	return s
}

func linearSamples(g *Gen) []Sample {
	clamp := linearAttrs{kernels.ClampActivation(-1, 2), func(x float64) float64 { return min(max(x, -1), 2) }, false}
	silu := linearAttrs{kernels.SiluActivation(), func(x float64) float64 { return x / (1 + math.Exp(-x)) }, true}
	leaky := linearAttrs{kernels.LeakyReluActivation(0.25), func(x float64) float64 { return max(x, x/4) }, false}
	bare := linearSample(g, linearAttrs{}, []int{37}, 21)
	bare.In[2], bare.In[3] = nil, nil
	samples := []Sample{
		linearSample(g, clamp, []int{2, 3, 7}, 19), bare,
		linearSample(g, silu, []int{27, 5}, 70),
		linearSample(g, leaky, []int{3, 70}, 9),
		linearSample(g, clamp, []int{3, 0}, 4),
	}
	if g.First() {
		for _, stored := range []strided.DType{strided.Float16, strided.BFloat16} {
			for _, s := range []Sample{linearSample(g, silu, []int{13, 9}, 67), linearSample(g, clamp, []int{1, 45}, 19)} {
				s.Name, s.In[1], s.In[2] = fmt.Sprint(s.Name, " in ", stored), s.In[1].To(stored), s.In[2].To(stored)
				samples = append(samples, s)
			}
		}
		samples = append(samples, linearSample(g, silu, []int{40, 20}, 1), linearSample(g, leaky, []int{32, 6}, 40))
	}
	return samples
}

func linearReference(s Sample) []*Array {
	w := s.In[1]
	turned := stridedtest.Tabulate([]int{w.Shape[1], w.Shape[0]}, func(i []int) Value { return w.At(i[1], i[0]) })
	product := matMulReference(Sample{In: []*Array{s.In[0], turned}})[0]
	return []*Array{stridedtest.Tabulate(product.Shape, func(index []int) Value {
		sum := product.At(index...).Float()
		for _, addend := range s.In[2:] {
			if addend != nil {
				sum += addend.At(index...).Float()
			}
		}
		if formula := s.Attrs.(linearAttrs).formula; formula != nil {
			sum = formula(sum)
		}
		return stridedtest.Float(sum)
	})}
}

func linearRefusals(g *Gen) []Refusal {
	x, w, bias, out := []int{2, 3}, []int{4, 3}, []int{4}, []int{2, 4}
	refusals := []Refusal{
		shapeRefusal(g, "weights of another depth", out, x, []int{4, 2}, bias, out),
		shapeRefusal(g, "weights of rank 3", out, x, []int{1, 4, 3}, bias, out),
		shapeRefusal(g, "a short bias", out, x, w, []int{3}, out),
		shapeRefusal(g, "a residual of another shape", out, x, w, bias, []int{3, 4}),
		{Sample{Name: "integers", In: g.As(strided.Int32).Inputs(x, w, bias, out), OutShape: out, Out: []strided.DType{strided.Int32}}, strided.ErrDType},
	}
	for i := range refusals {
		refusals[i].Attrs = linearAttrs{}
	}
	clamp := linearAttrs{activation: kernels.ClampActivation(math.NaN(), 1)}
	return append(refusals, Refusal{Sample{Name: "a NaN limit", In: g.Inputs(x, w, bias, out), OutShape: out, Attrs: clamp}, strided.ErrInvalid})
}
