package kerneltest

import (
	"math"
	"slices"

	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
	"github.com/stridewise/stridewise/strided/stridedtest"
)

func attentionOp() Op {
	return Op{
		Name: "Attention", Summary: "softmax(scale × q × kᵀ + mask) × v, with grouped queries",
		DTypes: Floats, Vector: Floats, Reference: attentionReference, Samples: attentionSamples, Refusals: attentionRefusals,
		Bound:  Bound{ULPs: 1, Slack: Normwise(192)},
		Domain: Everywhere(Domain{Low: -1, High: 1}),
		Call: func(k *kernels.Engine, a Args) error {
			return k.Attention(a.Out[0], a.In[0], a.In[1], a.In[2], a.In[3], a.Attrs.(kernels.AttentionOptions))
		},
		OfLength: func(g *Gen, n int) Sample {
			return attentionShape{1, 1, 1 + n%11, n, 1 + n%19, 1 + n%23}.sample(g, n%2 == 0)
		},
		OfSize: func(g *Gen, n int) Sample {
			side := int(math.Sqrt(float64(n)/32)) + 1
			return attentionShape{4, 4, side, side, 32, 32}.sample(g, false)
		},
	}
}

type attentionShape struct{ heads, shared, queries, keys, depth, features int }

func (a attentionShape) sample(g *Gen, causal bool) Sample {
	s := shapedSample(g, []int{1, a.heads, a.queries, a.depth}, []int{1, a.shared, a.keys, a.depth}, []int{1, a.shared, a.keys, a.features})
	s.In, s.Attrs = append(s.In, nil), kernels.AttentionOptions{Causal: causal}
	return s
}

// masked returns a sample whose mask hides the first key and a third of the others. That key and its value are NaN.
func (a attentionShape) masked(g *Gen, causal bool, dtype strided.DType, shape ...int) Sample {
	s := a.sample(g, causal)
	s.Name, s.Fixed = s.Name+" masked by "+dtype.String(), true
	s.In[3] = stridedtest.Tabulate(shape, func(index []int) Value {
		switch seen := index[len(index)-1] > 0 && g.Rand.IntN(3) > 0; {
		case dtype == strided.Bool:
			return stridedtest.Bool(seen)
		case seen:
			return stridedtest.Float(g.Rand.Float64())
		}
		return stridedtest.Float(math.Inf(-1))
	}).To(dtype)
	s.In[1].Values[0], s.In[2].Values[0] = stridedtest.Float(math.NaN()), stridedtest.Float(math.NaN())
	return s
}

func attentionSamples(g *Gen) []Sample {
	samples := []Sample{
		attentionShape{4, 2, 3, 5, 4, 6}.masked(g, false, strided.Bool, 4, 3, 5),
		attentionShape{1, 1, 19, 21, 3, 5}.masked(g, true, g.DType, 19, 21),
		attentionShape{6, 2, 1, 19, 17, 17}.sample(g, true),
	}
	if !g.First() {
		return samples
	}
	scaled := attentionShape{1, 1, 70, 9, 2, 3}.sample(g, true)
	scaled.Attrs = kernels.AttentionOptions{Causal: true, Scale: -3}
	flat := shapedSample(g, []int{3, 4}, []int{5, 4}, []int{5, 2})
	flat.In, flat.Attrs = append(flat.In, nil), kernels.AttentionOptions{}
	samples = append(samples, scaled, flat,
		attentionShape{2, 1, 11, 9, 3, 3}.masked(g, false, strided.Bool, 9),
		attentionShape{2, 2, 3, 0, 4, 4}.sample(g, false),
		attentionShape{2, 2, 3, 4, 0, 4}.sample(g, true),
	)
	for _, queries := range []int{2, 17} {
		s := attentionShape{1, 1, queries, 9, 18, 18}.sample(g, true)
		s.Name, s.In[1], s.In[2] = s.Name+" with a narrow cache", s.In[1].To(strided.Float16), s.In[2].To(strided.BFloat16)
		samples = append(samples, s)
	}
	return samples
}

func attentionReference(s Sample) []*Array {
	q, v := s.In[0], s.In[2]
	last := len(q.Shape) - 1
	var weights []float64
	var from []int
	return []*Array{stridedtest.Tabulate(append(slices.Clone(q.Shape[:last]), v.Shape[last]), func(index []int) Value {
		if index[last] == 0 {
			if from = slices.Clone(index); last > 1 {
				from[last-2] /= q.Shape[last-2] / v.Shape[last-2]
			}
			weights = attentionWeights(s, slices.Clone(index), from)
		}
		sum := 0.0
		for key, weight := range weights {
			if from[last-1], from[last] = key, index[last]; weight != 0 {
				sum += weight * v.At(from...).Float()
			}
		}
		return stridedtest.Float(sum)
	})}
}

// attentionWeights returns one query's weight for each key, given an index into the queries and one into the keys.
func attentionWeights(s Sample, at, from []int) []float64 {
	q, k, mask, options := s.In[0], s.In[1], s.In[3], s.Attrs.(kernels.AttentionOptions)
	last := len(at) - 1
	if options.Scale == 0 {
		options.Scale = 1 / math.Sqrt(float64(max(q.Shape[last], 1)))
	}
	weights, total := make([]float64, k.Shape[last-1]), 0.0
	for key := range weights {
		score := 0.0
		if at[last] = key; mask != nil {
			given := mask.At(at...)
			if score = given.Float(); given.Kind() == strided.KindBool {
				score = math.Log(score)
			}
		}
		if math.IsInf(score, -1) || options.Causal && key > at[last-1]+len(weights)-q.Shape[last-1] {
			continue
		}
		for d := range q.Shape[last] {
			at[last], from[last-1], from[last] = d, key, d
			score += options.Scale * q.At(at...).Float() * k.At(from...).Float()
		}
		weights[key] = math.Exp(score)
		total += weights[key]
	}
	for key := 0; key < len(weights) && total != 0; key++ {
		weights[key] /= total
	}
	return weights
}

func attentionRefusals(g *Gen) []Refusal {
	q, k, mask := []int{1, 4, 2, 3}, []int{1, 2, 5, 3}, []int{2, 5}
	integers := shapeRefusal(g, "a mask of integers", q, q, k, k, mask)
	integers.In[3], integers.Is = g.As(strided.Int32).Input(3, mask...), strided.ErrDType
	refusals := []Refusal{
		integers,
		shapeRefusal(g, "ranks that differ", q, q, k[1:], k[1:], mask),
		shapeRefusal(g, "keys of another depth", q, q, []int{1, 2, 5, 4}, k, mask),
		shapeRefusal(g, "too few values", q, q, k, []int{1, 2, 4, 3}, mask),
		shapeRefusal(g, "heads that do not divide", q, q, []int{1, 3, 5, 3}, []int{1, 3, 5, 3}, mask),
		shapeRefusal(g, "a larger batch of keys", q, q, []int{2, 2, 5, 3}, []int{2, 2, 5, 3}, mask),
		shapeRefusal(g, "a mask of another shape", q, q, k, k, []int{5, 2}),
	}
	for i := range refusals {
		refusals[i].Attrs = kernels.AttentionOptions{}
	}
	return refusals
}
