package kerneltest

import (
	"fmt"
	"math"
	"slices"

	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
	"github.com/stridewise/stridewise/strided/stridedtest"
)

// convAttrs is the attributes of either convolution.
type convAttrs struct {
	stride, dilation, before, after, extra []int
	groups                                 int
	transposed, packed                     bool
	activation                             kernels.Activation
	activate                               func(float64) float64 // what activation does, if anything
}

func (a *convAttrs) options() kernels.ConvOptions {
	return kernels.ConvOptions{
		Stride: a.stride, Dilation: a.dilation, Padding: a.before, PaddingAfter: a.after, Groups: a.groups, Activation: a.activation,
	}
}

func convOps() []Op {
	conv := convolution(false, Op{
		Name: "Conv", Summary: "activation(conv(x, w) + bias + residual), in one to three dims", Samples: convSamples,
		Bound: Bound{ULPs: 1, Slack: sharedWithNeighbours(OfMagnitudes(convSums, 128, convTerms))},
		Call: func(k *kernels.Engine, a Args) error {
			attrs := a.Attrs.(convAttrs)
			return k.Conv(a.Out[0], a.In[0], a.In[1], a.In[2], a.In[3], attrs.options())
		},
		Prepare: func(k *kernels.Engine, a Args) Args {
			if attrs := a.Attrs.(convAttrs); attrs.packed {
				a.In = slices.Clone(a.In)
				a.In[1] = k.PackConv(a.In[1], attrs.options())
			}
			return a
		},
	})
	transpose := convolution(true, Op{
		Name: "ConvTranspose", Summary: "the transposed convolution of x with w, plus bias", Samples: convTransposeSamples,
		Bound: Bound{ULPs: 1, Slack: OfMagnitudes(convSums, 16, convTerms)},
		Call: func(k *kernels.Engine, a Args) error {
			c := a.Attrs.(convAttrs)
			return k.ConvTranspose(a.Out[0], a.In[0], a.In[1], a.In[2], kernels.ConvTransposeOptions{
				Stride: c.stride, Dilation: c.dilation, Padding: c.before, PaddingAfter: c.after, OutputPadding: c.extra, Groups: c.groups,
			})
		},
	})
	return []Op{conv, transpose}
}

// convolution completes the row of either convolution.
func convolution(transposed bool, op Op) Op {
	op.DTypes, op.Vector, op.Domain = Floats, Floats, Everywhere(Domain{Low: -2, High: 2})
	op.Reference = func(s Sample) []*Array {
		sums, activate := convSums(s), s.Attrs.(convAttrs).activate
		if activate != nil {
			sums[0] = sums[0].Map(func(v Value) Value { return stridedtest.Float(activate(v.Float())) })
		}
		return sums
	}
	op.OfLength = func(g *Gen, n int) Sample {
		n = max(n, 1)
		return convSample(g, []int{1, n, 3}, []int{n, 1, 2}, convAttrs{transposed: transposed, groups: n})
	}
	op.OfSize = func(g *Gen, n int) Sample {
		side, same := max(int(math.Sqrt(float64(n)/256)), 1), []int{1, 1}
		return convSample(g, []int{1, 16, side, side}, []int{16, 16, 3, 3}, convAttrs{transposed: transposed, before: same, packed: true})
	}
	op.OfShape = func(g *Gen, shape []int) Sample {
		return convSample(g, shape, []int{shape[1], 1, 3, 3}, convAttrs{transposed: transposed, before: []int{1, 1}, groups: shape[1], packed: true})
	}
	op.Refusals = func(g *Gen) []Refusal { return convRefusals(g, transposed) }
	return op
}

// entry returns one dim's number from an attribute, or its default.
func entry(attribute []int, dim, otherwise int) int {
	if attribute == nil {
		return otherwise
	}
	return attribute[dim]
}

func (a *convAttrs) resultShape(x, w []int) []int {
	shape := []int{x[0], w[0]}
	if a.transposed {
		shape[1] = w[1] * max(a.groups, 1)
	}
	for d, size := range x[2:] {
		reach, stride := (w[2+d]-1)*entry(a.dilation, d, 1)+1, entry(a.stride, d, 1)
		padding := entry(a.before, d, 0) + entry(a.after, d, entry(a.before, d, 0))
		if a.transposed {
			shape = append(shape, (size-1)*stride+reach+entry(a.extra, d, 0)-padding)
		} else {
			shape = append(shape, (size+padding-reach)/stride+1)
		}
	}
	return shape
}

// meets returns the place in one of x's planes that an output and a tap meet, or -1 if there is none.
func (a *convAttrs) meets(plane, output, tap []int) (place int) {
	for d, size := range plane {
		stride, shift := entry(a.stride, d, 1), tap[d]*entry(a.dilation, d, 1)-entry(a.before, d, 0)
		input := output[d]*stride + shift
		if a.transposed {
			input = (output[d] - shift) / stride
		}
		if input < 0 || input >= size || a.transposed && input*stride+shift != output[d] {
			return -1
		}
		place = place*size + input
	}
	return place
}

func elements(shape []int) int {
	n := 1
	for _, size := range shape {
		n *= size
	}
	return n
}

// convSums is either convolution, without its activation.
func convSums(s Sample) []*Array {
	a, x, w := s.Attrs.(convAttrs), s.In[0], s.In[1]
	shape, groups := a.resultShape(x.Shape, w.Shape), max(a.groups, 1)
	inputs, outputs, plane, taps := x.Shape[1]/groups, shape[1]/groups, elements(x.Shape[2:]), elements(w.Shape[2:])
	return []*Array{stridedtest.Tabulate(shape, func(index []int) Value {
		filter, sum := index[1], 0.0
		for tap, at := range stridedtest.Indices(w.Shape[2:]) {
			place := a.meets(x.Shape[2:], index[2:], at)
			for c := range inputs {
				channel, kernel := filter/outputs*inputs+c, filter*inputs+c
				if a.transposed {
					kernel = channel*outputs + filter%outputs
				}
				if weight := w.Values[kernel*taps+tap].Float(); place >= 0 {
					sum += weight * x.Values[(index[0]*x.Shape[1]+channel)*plane+place].Float()
				} else if !a.transposed {
					sum += weight * 0 // the padding is zeros, which an infinite weight makes NaN
				}
			}
		}
		if bias := s.In[2]; bias != nil {
			sum += bias.At(filter).Float()
		}
		if !a.transposed && s.In[3] != nil {
			sum += s.In[3].At(index...).Float()
		}
		return stridedtest.Float(sum)
	})}
}

func convTerms(s Sample) int {
	return s.In[0].Shape[1] / max(s.Attrs.(convAttrs).groups, 1) * elements(s.In[1].Shape[2:])
}

// sharedWithNeighbours allows each result the most that any in its Winograd tile could have.
func sharedWithNeighbours(own Slack) Slack {
	const reach = 3
	text := own.Text + ", at its largest within 3 pixels where the kernel has size 3"
	return Slack{text, func(s Sample, want *Array) func(int) float64 {
		of, slack := own.Of(s, want), make([]float64, len(want.Values))
		for i := range slack {
			if slack[i] = of(i); math.IsNaN(slack[i]) || math.IsInf(slack[i], 0) {
				slack[i] = 0
			}
		}
		for d := 2; d < len(want.Shape); d++ {
			size, step, before := want.Shape[d], elements(want.Shape[d+1:]), slices.Clone(slack)
			for i := 0; i < len(slack) && s.In[1].Shape[d] == 3; i++ {
				at := i / step % size
				for near := max(at-reach, 0); near < min(at+reach+1, size); near++ {
					slack[i] = max(slack[i], before[i+(near-at)*step])
				}
			}
		}
		return func(i int) float64 { return slack[i] }
	}}
}

// convSample has a bias, and no residual.
func convSample(g *Gen, x, w []int, a convAttrs) Sample {
	s := Sample{In: g.Inputs(x, w, a.resultShape(x, w)[1:2]), Attrs: a}
	s.Name = fmt.Sprintf("%v by %v, stride %v, dilation %v, padding %v %v, packed %t", x, w, a.stride, a.dilation, a.before, a.after, a.packed)
	if !a.transposed {
		s.In = append(s.In, nil)
	}
	return s
}

// withResidual gives a sample one of the result's shape.
func withResidual(g *Gen, s Sample) Sample {
	a := s.Attrs.(convAttrs)
	s.In[3] = g.Input(3, a.resultShape(s.In[0].Shape, s.In[1].Shape)...)
	return s
}

// withSpecial gives one input special values, but none so large that the order of a sum decides whether it overflows.
func withSpecial(g *Gen, input int, s Sample) Sample {
	s.In[input] = g.Special(input, s.In[input].Shape...).Map(func(v Value) Value {
		if math.Abs(v.Float()) > 1000 {
			return stridedtest.Float(math.Copysign(math.Inf(1), v.Float()))
		}
		return v
	})
	s.Special, s.Name = true, fmt.Sprintf("special input %d in %s", input+1, s.Name)
	return s
}

func convSamples(g *Gen) []Sample {
	same, twos := []int{1, 1}, []int{2, 2}
	relu6 := convAttrs{before: same, activation: kernels.ClampActivation(0, 6), activate: func(x float64) float64 { return min(max(x, 0), 6) }}
	silu := convAttrs{before: same, packed: true, activation: kernels.SiluActivation(), activate: func(x float64) float64 { return x / (1 + math.Exp(-x)) }}
	samples := []Sample{
		withResidual(g, convSample(g, []int{2, 3, 4, 5}, []int{3, 3, 3, 3}, relu6)),
		withResidual(g, convSample(g, []int{1, 9, 7, 10}, []int{17, 9, 3, 3}, silu)),
		convSample(g, []int{1, 18, 5, 11}, []int{18, 1, 3, 3}, convAttrs{groups: 18, before: same, packed: true}),
		withSpecial(g, 0, convSample(g, []int{1, 2, 3, 20}, []int{3, 2, 1, 2}, convAttrs{})),
	}
	if !g.First() {
		return samples
	}
	narrow := convSample(g, []int{1, 8, 8, 8}, []int{16, 8, 3, 3}, convAttrs{before: same, packed: true})
	narrow.In[1], narrow.Name = narrow.In[1].To(strided.BFloat16), "narrow weights in "+narrow.Name
	huge := math.MaxInt / 4
	return append(samples, narrow,
		convSample(g, []int{1, 16, 8, 15}, []int{32, 16, 3, 3}, convAttrs{stride: twos, before: same, packed: true}),
		convSample(g, []int{2, 6, 21}, []int{10, 3, 4}, convAttrs{groups: 2, stride: []int{3}, dilation: []int{2}, before: []int{3}, after: []int{0}}),
		convSample(g, []int{1, 2, 4, 3, 5}, []int{5, 2, 2, 3, 3}, convAttrs{before: []int{1, 0, 2}}),
		convSample(g, []int{1, 5, 4, 6}, []int{10, 1, 2, 2}, convAttrs{groups: 5, stride: twos}),
		withResidual(g, convSample(g, []int{2, 7, 4, 8}, []int{7, 7, 1, 1}, convAttrs{})),
		convSample(g, []int{1, 2, 3}, []int{2, 2, 3}, convAttrs{stride: []int{huge}, dilation: []int{huge}, before: []int{2 * huge}, after: []int{huge}}),
		convSample(g, []int{1, 2, 3}, []int{2, 2, 1}, convAttrs{stride: []int{math.MaxInt}, dilation: []int{math.MaxInt}}),
		convSample(g, []int{2, 5, 3, 4, 7}, []int{6, 5, 1, 1, 1}, convAttrs{stride: []int{3, 1, 2}, packed: true}),
		convSample(g, []int{1, 5, 7}, []int{6, 5, 1}, convAttrs{stride: []int{2}, before: []int{0}, after: []int{2}, packed: true}),
		convSample(g, []int{1, 0, 3}, []int{2, 0, 1}, convAttrs{}),
		convSample(g, []int{0, 2, 3}, []int{2, 2, 1}, convAttrs{}),
		convSample(g, []int{1, 0, 3}, []int{2, 0, 2}, convAttrs{packed: true}),
		convSample(g, []int{1, 2, 0}, []int{2, 2, 2}, convAttrs{before: []int{2}}),
		withSpecial(g, 1, convSample(g, []int{1, 3, 4, 4}, []int{3, 1, 2, 2}, convAttrs{groups: 3, before: same})),
	)
}

func convTransposeSamples(g *Gen) []Sample {
	same, twos := []int{1, 1}, []int{2, 2}
	sample := func(x, w []int, a convAttrs) Sample {
		a.transposed = true
		return convSample(g, x, w, a)
	}
	samples := []Sample{
		sample([]int{2, 3, 2, 3}, []int{3, 4, 3, 3}, convAttrs{stride: twos, before: same, extra: same}),
		sample([]int{1, 17, 3, 3}, []int{17, 1, 4, 4}, convAttrs{stride: twos, before: same, groups: 17}),
		withSpecial(g, 1, sample([]int{1, 1, 5}, []int{1, 6, 3}, convAttrs{stride: []int{2}})),
	}
	if !g.First() {
		return samples
	}
	huge := math.MaxInt / 4
	return append(samples,
		sample([]int{1, 4, 9}, []int{4, 18, 2}, convAttrs{stride: []int{3}, dilation: []int{2}, before: []int{1}, after: []int{0}, groups: 2}),
		sample([]int{1, 2, 2, 3, 2}, []int{2, 3, 2, 1, 3}, convAttrs{stride: []int{2, 1, 2}}),
		sample([]int{1, 2, 3}, []int{2, 2, 3}, convAttrs{stride: []int{huge}, dilation: []int{huge}, before: []int{2*huge - 1}}),
		sample([]int{1, 0, 3}, []int{0, 2, 2}, convAttrs{}),
	)
}

func convRefusals(g *Gen, transposed bool) (refusals []Refusal) {
	x, w := []int{1, 4, 5}, []int{4, 4, 3}
	add := func(name string, is error, x, w, bias []int, a convAttrs) {
		s := Sample{Name: name, In: g.Inputs(x, w, bias), Attrs: a, OutShape: []int{1, 4, 3}}
		if !transposed {
			s.In = append(s.In, nil)
		}
		refusals = append(refusals, Refusal{s, is})
	}
	shapes := func(name string, x, w []int) { add(name, strided.ErrShape, x, w, []int{4}, convAttrs{}) }
	attrs := func(name string, is error, a convAttrs) { add(name, is, x, w, []int{4}, a) }
	shapes("no spatial dim", []int{1, 4}, []int{4, 4})
	shapes("four spatial dims", []int{1, 4, 1, 1, 1, 1}, []int{4, 4, 1, 1, 1, 1})
	shapes("ranks that differ", []int{1, 4, 5, 5}, w)
	shapes("channels that differ", []int{1, 3, 5}, w)
	shapes("an empty kernel", x, []int{4, 4, 0})
	shapes("an empty input", []int{1, 4, 0}, w)
	shapes("an output of another size", []int{1, 4, 6}, w)
	add("a short bias", strided.ErrShape, x, w, []int{3}, convAttrs{})
	attrs("groups that do not divide", strided.ErrShape, convAttrs{groups: 3})
	attrs("negative groups", strided.ErrInvalid, convAttrs{groups: -1})
	attrs("a stride of 0", strided.ErrInvalid, convAttrs{stride: []int{0}})
	attrs("a negative dilation", strided.ErrInvalid, convAttrs{dilation: []int{math.MinInt}})
	attrs("negative padding", strided.ErrInvalid, convAttrs{after: []int{-1}})
	attrs("padding for two dims", strided.ErrInvalid, convAttrs{before: []int{0, 0}})
	attrs("padding that overflows", nil, convAttrs{before: []int{math.MaxInt}})
	attrs("a dilation that overflows", nil, convAttrs{dilation: []int{math.MaxInt}})
	return refusals
}
