package kerneltest

import (
	"fmt"
	"math"
	"slices"

	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
	"github.com/stridewise/stridewise/strided/stridedtest"
)

func normalizationOps() []Op {
	return []Op{
		softmaxOp("Softmax", "exp x over its sum along a dim", (*kernels.Engine).Softmax, Relative(96), math.Exp),
		softmaxOp("LogSoftmax", "the logarithm of Softmax", (*kernels.Engine).LogSoftmax, Normwise(64), func(x float64) float64 { return x }),
		lastDimsNormOp("LayerNorm", "x standardised over its last dims, times a weight, plus a bias", true,
			func(k *kernels.Engine, a Args) error {
				return k.LayerNorm(a.Out[0], a.In[0], a.In[1], a.In[2], a.Attrs.(int), normEpsilon)
			}),
		lastDimsNormOp("RMSNorm", "x over its root mean square in its last dims, times a weight", false,
			func(k *kernels.Engine, a Args) error {
				return k.RMSNorm(a.Out[0], a.In[0], a.In[1], a.Attrs.(int), normEpsilon)
			}),
		groupNormOp(),
		batchNormOp(),
	}
}

// alongDimOp completes the row of an op that rewrites each line along one dim.
func alongDimOp(op Op, call func(*kernels.Engine, *strided.Tensor, *strided.Tensor, int) error, of func(line []Value) []Value) Op {
	sample := func(g *Gen, dim int, shape ...int) Sample {
		return Sample{Name: fmt.Sprintf("%v along %d", shape, dim), In: g.Inputs(shape), Attrs: dim}
	}
	op.Call = Call1With(call)
	op.Reference = func(s Sample) []*Array {
		return []*Array{overDims{dims: []int{s.Attrs.(int)}}.rewrite(s.In[0], s.In[0].Shape, of)}
	}
	op.Samples = func(g *Gen) (samples []Sample) {
		for _, of := range lineShapes(g, false) {
			samples = append(samples, sample(g, of.dims[0], of.shape...))
		}
		return samples
	}
	op.OfLength = func(g *Gen, n int) Sample { return sample(g, n/2%2, 2+n%4, n) }
	op.OfShape = func(g *Gen, shape []int) Sample { return sample(g, -1, shape...) }
	op.OfSize = func(g *Gen, n int) Sample { return sample(g, 1, max(n/512, 1), min(n, 512)) }
	op.Refusals = func(g *Gen) []Refusal {
		far, lower := sample(g, math.MaxInt, 2, 3), sample(g, 1, 2, 3)
		far.OutShape, lower.OutShape, lower.Out = []int{2, 3}, []int{2, 3}, Bools
		return []Refusal{{far, strided.ErrDim}, {lower, strided.ErrDType}}
	}
	return op
}

// softmaxOp returns the row of an op that gives f of the logarithm of the softmax.
func softmaxOp(name, summary string, call func(*kernels.Engine, *strided.Tensor, *strided.Tensor, int) error, slack Slack, f func(float64) float64) Op {
	op := alongDimOp(Op{Name: name, Summary: summary, DTypes: Floats, Vector: Floats, Bound: Bound{ULPs: 1, Slack: slack}}, call,
		func(line []Value) []Value {
			peak := math.Inf(-1)
			for _, v := range line {
				peak = max(peak, v.Float())
			}
			logSum := math.Log(sumOver(line, func(x float64) float64 { return math.Exp(x - peak) }))
			for i, v := range line {
				line[i] = stridedtest.Float(f(v.Float() - peak - logSum))
			}
			return line
		})
	ordinary := op.Samples
	op.Samples = func(g *Gen) []Sample {
		inf := math.Inf(1)
		x := Given(g.DType, []int{6, 3}, 1, -inf, 2, -inf, -inf, -inf, 0, inf, 1, math.NaN(), 1, 2, 1000, 1001, 0, -1000, -1001, -inf)
		return append(ordinary(g), Sample{Name: "masked and infinite", In: []*Array{x}, Attrs: 1, Special: true})
	}
	return op
}

// normEpsilon is large, so that a line of equal values stays well conditioned.
const normEpsilon = 0.5

// normOp returns the row of a normalisation, but for its samples.
func normOp(name, summary string, call func(*kernels.Engine, Args) error, reference func(Sample) *Array) Op {
	return Op{
		Name: name, Summary: summary, Call: call, DTypes: Floats, Vector: Floats, Domain: Everywhere(Domain{Low: -3, High: 3}),
		Reference: func(s Sample) []*Array { return []*Array{reference(s)} },
		Bound: Bound{ULPs: 1, Slack: Slack{"64ε of the largest result, and 24ε of the largest input",
			func(s Sample, want *Array) func(int) float64 {
				epsilons := 64*max(1, Largest(want)) + 24*Largest(s.In[0])
				return func(int) float64 { return epsilons }
			}}},
	}
}

// standardize gives each run of n elements a root mean square of 1, and perhaps a mean of 0.
func standardize(x *Array, n int, centre bool) *Array {
	y := &Array{Shape: x.Shape}
	for line := range slices.Chunk(x.Values, max(n, 1)) {
		mean, spread := momentsOf(line)
		if !centre {
			mean, spread = 0, sumOver(line, func(x float64) float64 { return x * x })
		}
		for _, v := range line {
			y.Values = append(y.Values, stridedtest.Float((v.Float()-mean)/math.Sqrt(spread/float64(n)+normEpsilon)))
		}
	}
	return y
}

// scaleAndShift applies a weight and then a bias, where they are given. Each of their elements serves run in a row.
func scaleAndShift(y *Array, run int, parameters []*Array) *Array {
	for p, parameter := range parameters {
		for i := 0; parameter != nil && i < len(y.Values); i++ {
			v := parameter.Values[i/run%len(parameter.Values)].Float()
			y.Values[i] = stridedtest.Float([]func(a, b float64) float64{mul[float64], add[float64]}[p](y.Values[i].Float(), v))
		}
	}
	return y
}

func elementsIn(shape []int) int {
	n := 1
	for _, size := range shape {
		n *= size
	}
	return n
}

// normSample returns x and count parameters of the given shape.
func normSample(g *Gen, attr, count int, parameter []int, shape ...int) Sample {
	in := g.Inputs(slices.Concat([][]int{shape}, slices.Repeat([][]int{parameter}, count))...)
	return Sample{Name: fmt.Sprintf("%v with %d", shape, attr), In: in, Attrs: attr}
}

// variations returns a sample with a large mean, with a parameter left out, and with narrow parameters.
func variations(g *Gen, sample func() Sample) []Sample {
	offset, bare, narrow := sample(), sample(), sample()
	offset.Name, offset.In[0] = "around a large mean", g.Uniform(97, 103, offset.In[0].Shape...)
	bare.Name, bare.In[len(bare.In)-1] = "without the last parameter", nil
	narrow.Name, narrow.In[1] = "with a bfloat16 parameter", narrow.In[1].To(strided.BFloat16)
	return []Sample{offset, bare, narrow}
}

// refused returns a sample as a refusal.
func refused(s Sample, is error) Refusal {
	s.OutShape = s.In[0].Shape
	return Refusal{s, is}
}

func lastDimsNormOp(name, summary string, centre bool, call func(*kernels.Engine, Args) error) Op {
	count := map[bool]int{false: 1, true: 2}[centre]
	sample := func(g *Gen, lastDims int, shape ...int) Sample {
		return normSample(g, lastDims, count, shape[len(shape)-lastDims:], shape...)
	}
	op := normOp(name, summary, call, func(s Sample) *Array {
		shape := s.In[0].Shape
		first := len(shape) - s.Attrs.(int)
		return scaleAndShift(standardize(s.In[0], elementsIn(shape[first:]), centre), 1, s.In[1:])
	})
	op.Samples = func(g *Gen) []Sample {
		return append([]Sample{sample(g, 1, 2, 3, 4, 19), sample(g, 2, 5, 3, 7), sample(g, 1, 40, 3), sample(g, 1, 1, 139), sample(g, 1, 2, 0)},
			variations(g, func() Sample { return sample(g, 1, 3, 35) })...)
	}
	op.OfLength = func(g *Gen, n int) Sample { return sample(g, 1, 2+n%4, n) }
	op.OfShape = func(g *Gen, shape []int) Sample { return sample(g, 1, shape...) }
	op.OfSize = func(g *Gen, n int) Sample { return sample(g, 1, max(n/768, 1), min(n, 768)) }
	op.Refusals = func(g *Gen) []Refusal {
		return []Refusal{
			refused(normSample(g, 0, count, nil, 2, 3), strided.ErrDim),
			refused(normSample(g, 3, count, []int{2, 3}, 2, 3), strided.ErrDim),
			refused(normSample(g, 1, count, []int{2}, 2, 3), strided.ErrShape),
		}
	}
	return op
}

// byChannel completes the row of a normalisation whose parameters have an element for each channel.
func byChannel(op Op, sample func(g *Gen, groups int, shape ...int) Sample) Op {
	op.Samples = func(g *Gen) []Sample {
		return append([]Sample{sample(g, 2, 2, 6, 3, 7), sample(g, 1, 1, 3, 9, 11), sample(g, 7, 3, 21), sample(g, 2, 0, 4, 3), sample(g, 2, 9, 4, 15)},
			variations(g, func() Sample { return sample(g, 3, 2, 18, 5) })...)
	}
	op.OfLength = func(g *Gen, n int) Sample { return sample(g, 1, 1, 2+n%4, n) }
	op.OfShape = func(g *Gen, shape []int) Sample { return sample(g, 1, shape...) }
	op.OfSize = func(g *Gen, n int) Sample { return sample(g, 1, FeatureMap(n)...) }
	op.Refusals = func(g *Gen) []Refusal {
		flat, short := sample(g, 1, 2, 4), sample(g, 1, 2, 4, 3)
		flat.In[0], short.In[1] = g.Input(0, 4), g.Input(1, 3)
		return []Refusal{refused(flat, strided.ErrShape), refused(short, strided.ErrShape)}
	}
	return op
}

func groupNormOp() Op {
	sample := func(g *Gen, groups int, shape ...int) Sample { return normSample(g, groups, 2, shape[1:2], shape...) }
	op := byChannel(normOp("GroupNorm", "x standardised over groups of channels, times a weight, plus a bias",
		func(k *kernels.Engine, a Args) error {
			return k.GroupNorm(a.Out[0], a.In[0], a.In[1], a.In[2], a.Attrs.(int), normEpsilon)
		},
		func(s Sample) *Array {
			shape := s.In[0].Shape
			return scaleAndShift(standardize(s.In[0], elementsIn(shape[1:])/s.Attrs.(int), true), elementsIn(shape[2:]), s.In[1:])
		}), sample)
	shared := op.Refusals
	op.Refusals = func(g *Gen) []Refusal {
		return append(shared(g), refused(sample(g, 3, 2, 4), strided.ErrInvalid), refused(sample(g, 0, 2, 4), strided.ErrInvalid))
	}
	return op
}

func batchNormOp() Op {
	return byChannel(normOp("BatchNorm", "x standardised by each channel's given mean and variance, times a weight, plus a bias",
		func(k *kernels.Engine, a Args) error {
			return k.BatchNorm(a.Out[0], a.In[0], a.In[1], a.In[2], a.In[3], a.In[4], normEpsilon)
		},
		func(s Sample) *Array {
			y := stridedtest.Tabulate(s.In[0].Shape, func(index []int) Value {
				mean, variance := s.In[1].At(index[1]).Float(), s.In[2].At(index[1]).Float()
				return stridedtest.Float((s.In[0].At(index...).Float() - mean) / math.Sqrt(variance+normEpsilon))
			})
			return scaleAndShift(y, elementsIn(y.Shape[2:]), s.In[3:])
		}),
		func(g *Gen, _ int, shape ...int) Sample {
			s := normSample(g, 0, 4, shape[1:2], shape...)
			s.In[2] = g.Uniform(0.5, 2, shape[1])
			return s
		})
}
