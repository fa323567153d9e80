package kerneltest

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
	"github.com/stridewise/stridewise/strided/stridedtest"
)

func reductionOps() []Op {
	type engine = kernels.Engine
	ordered := slices.Concat(Reals, Bools)
	sums := func(s Sample) []*Array { return []*Array{s.Attrs.(overDims).fold(s.In[0], lineSum)} }
	means := func(s Sample) []*Array { return []*Array{s.Attrs.(overDims).fold(s.In[0], lineMean)} }
	within := func(slack Slack) Bound { return Bound{ULPs: 1, Slack: slack} }
	return []Op{
		reduction{call: (*engine).Sum, of: lineSum, empties: true}.row(Op{
			Name: "Sum", Summary: "the sum over any dims", DTypes: Every, Vector: Every, Result: int64OrWider,
			Bound: within(OfMagnitudes(sums, 64, nil)),
		}),
		reduction{call: (*engine).Mean, of: lineMean, empties: true}.row(Op{
			Name: "Mean", Summary: "the mean over any dims", DTypes: Every, Vector: Every, Result: AtLeastFloat,
			Bound: within(OfMagnitudes(means, 64, nil)),
		}),
		reduction{call: (*engine).Prod, of: lineProduct, empties: true}.row(Op{
			Name: "Prod", Summary: "the product over any dims", DTypes: Every, Vector: Floats, Result: int64OrWider,
			Domain: nearOne, Bound: within(Relative(256)),
		}),
		reduction{call: (*engine).AMax, of: lineExtreme(1), specials: true}.row(Op{
			Name: "AMax", Summary: "the largest value over any dims", DTypes: ordered, Vector: ordered,
		}),
		reduction{call: (*engine).AMin, of: lineExtreme(-1), specials: true}.row(Op{
			Name: "AMin", Summary: "the smallest value over any dims", DTypes: ordered, Vector: ordered,
		}),
		truthReduction("Any", "whether some element is not zero, over any dims", (*engine).Any, true),
		truthReduction("All", "whether no element is zero, over any dims", (*engine).All, false),
		reduction{call: sampleVariance, of: lineVariance, empties: true}.row(Op{
			Name: "Var", Summary: "the variance over any dims", DTypes: Reals, Vector: Reals, Result: AtLeastFloat,
			Domain: Everywhere(Domain{Low: 91, High: 109}), Bound: within(Relative(256)),
		}),
		reduction{call: (*engine).Norm, of: lineNorm, empties: true, specials: true}.row(Op{
			Name: "Norm", Summary: "the Euclidean norm over any dims", DTypes: Reals, Vector: Reals, Result: AtLeastFloat,
			Bound: within(Relative(64)),
		}),
		reduction{call: (*engine).LogSumExp, of: lineLogSumExp, empties: true, specials: true}.row(Op{
			Name: "LogSumExp", Summary: "log Σ exp x over any dims", DTypes: Reals, Vector: Reals, Result: AtLeastFloat,
			Bound: within(Normwise(64)),
		}),
		placeReduction("ArgMax", "largest", (*engine).ArgMax, 1),
		placeReduction("ArgMin", "smallest", (*engine).ArgMin, -1),
		cumSumOp(),
		topKOp(),
	}
}

// A reduction holds what differs between the rows of ops that give one value for each line.
type reduction struct {
	call func(k *kernels.Engine, out, x *strided.Tensor, dims []int, keepDim bool) error
	of   func(line []Value) Value
	// draw, if set, takes the place of Gen.Input.
	draw func(g *Gen, shape []int) *Array

	oneDim, empties, specials bool
}

func (r reduction) row(op Op) Op {
	op.Call = func(k *kernels.Engine, a Args) error {
		over := a.Attrs.(overDims)
		return r.call(k, a.Out[0], a.In[0], over.dims, over.keepDim)
	}
	op.Reference = func(s Sample) []*Array { return []*Array{s.Attrs.(overDims).fold(s.In[0], r.of)} }
	op.Samples, op.Refusals = r.samples, r.refusals
	op.OfLength = func(g *Gen, n int) Sample { return r.sample(g, lineShape{[]int{2 + n%4, max(n, 2)}, []int{n / 2 % 2}}) }
	op.OfShape = func(g *Gen, shape []int) Sample { return r.sample(g, lineShape{shape, []int{3}}) }
	op.OfSize = func(g *Gen, n int) Sample { return r.sample(g, lineShape{[]int{max(n/512, 1), min(n, 512)}, []int{1}}) }
	return op
}

func (r reduction) sample(g *Gen, of lineShape) Sample {
	x := g.Input(0, of.shape...)
	if r.draw != nil {
		x = r.draw(g, of.shape)
	}
	over := overDims{of.dims, len(of.dims) > 0 && of.dims[0] == 1}
	return Sample{
		Name: fmt.Sprintf("%v over %v", of.shape, of.dims), In: []*Array{x}, Attrs: over,
		Special: slices.Contains(of.shape, 0) || slices.Contains(of.shape, 1),
	}
}

func (r reduction) samples(g *Gen) (samples []Sample) {
	shapes := lineShapes(g, !r.oneDim)
	shapes = append(shapes, lineShape{[]int{37}, []int{0}})
	if !r.oneDim {
		shapes = append(shapes, lineShape{[]int{5, 7}, nil})
	}
	if g.First() {
		shapes = append(shapes, lineShape{[]int{13, 3, 41}, []int{0}})
	}
	if r.empties {
		shapes = append(shapes, lineShape{[]int{3, 0}, []int{1}})
	}
	for _, of := range shapes {
		samples = append(samples, r.sample(g, of))
	}
	if r.specials {
		for dim, shape := range [][]int{{3, 67}, {9, 18}, {45}} {
			x := []*Array{g.Special(0, shape...)}
			samples = append(samples, Sample{Name: "special values", In: x, Attrs: overDims{dims: []int{dim % 2}}, Special: true})
		}
	}
	return samples
}

func (r reduction) refusals(g *Gen) []Refusal {
	refusal := func(is error, columns int, dims ...int) Refusal {
		s := r.sample(g, lineShape{[]int{2, columns}, dims})
		s.Attrs, s.OutShape = overDims{dims: dims}, []int{2}
		return Refusal{s, is}
	}
	refusals := []Refusal{refusal(strided.ErrDim, 3, 2), refusal(strided.ErrDim, 3, math.MinInt), refusal(strided.ErrShape, 3, 0)}
	if !r.oneDim {
		refusals = append(refusals, refusal(strided.ErrDim, 3, 1, -1))
	}
	if !r.empties {
		refusals = append(refusals, refusal(strided.ErrShape, 0, 1))
	}
	if g.op.result(g.DType) != strided.Bool {
		lower := refusal(strided.ErrDType, 3, 1)
		lower.Out = Bools
		refusals = append(refusals, lower)
	}
	return refusals
}

func int64OrWider(dtype strided.DType) strided.DType {
	if dtype.Kind() < strided.KindFloat {
		return strided.Int64
	}
	return dtype
}

// nearOne keeps long products of floats finite. Those of integers wrap.
func nearOne(dtype strided.DType, _ int) Domain {
	switch dtype.Kind() {
	case strided.KindFloat:
		return Domain{Low: 0.95, High: 1.05}
	case strided.KindComplex:
		return Domain{Low: 0.68, High: 0.73}
	}
	return Domain{NonZero: true}
}

func sampleVariance(k *kernels.Engine, out, x *strided.Tensor, dims []int, keepDim bool) error {
	return k.Var(out, x, dims, kernels.VarOptions{KeepDim: keepDim, Correction: 1})
}

// truthReduction returns the row of an op whose result is decisive if some element's truth is.
func truthReduction(name, summary string, call func(*kernels.Engine, *strided.Tensor, *strided.Tensor, []int, bool) error, decisive bool) Op {
	truth := func(b bool) Value { return stridedtest.Values(b)[0] }
	return reduction{
		call: call, empties: true,
		of: func(line []Value) Value {
			return truth(slices.ContainsFunc(line, func(v Value) bool { return v.Bool() == decisive }) == decisive)
		},
		draw: func(g *Gen, shape []int) *Array {
			return stridedtest.Tabulate(shape, func([]int) Value { return truth(g.Rand.IntN(25) == 0 == decisive) }).To(g.DType)
		},
	}.row(Op{Name: name, Summary: summary, DTypes: slices.Concat(Bools, Reals), Vector: Bools, Result: Always(strided.Bool)})
}

// placeReduction returns the row of an op that finds the first extreme: the largest for a sign of 1.
func placeReduction(name, extreme string, call func(*kernels.Engine, *strided.Tensor, *strided.Tensor, int, bool) error, sign int) Op {
	return reduction{
		oneDim: true, specials: true,
		call: func(k *kernels.Engine, out, x *strided.Tensor, dims []int, keepDim bool) error {
			return call(k, out, x, dims[0], keepDim)
		},
		of: func(line []Value) Value {
			best := lineExtreme(sign)(line)
			return stridedtest.Int(int64(slices.IndexFunc(line, func(v Value) bool { return compareValues(v, best) == 0 })))
		},
	}.row(Op{
		Name: name, Summary: "the index of the first " + extreme + " value along a dim",
		DTypes: slices.Concat(Reals, Bools), Vector: slices.Concat(Reals, Bools), Result: Always(strided.Int64),
	})
}

// combineValues joins two values of a line. Integers wrap.
func combineValues(a, b Value, ints func(a, b int64) int64, floats func(a, b float64) float64, complexes func(a, b complex128) complex128) Value {
	switch b.Kind() {
	case strided.KindComplex:
		return stridedtest.Complex(complexes(a.Complex(), b.Complex()))
	case strided.KindFloat:
		return stridedtest.Float(floats(a.Float(), b.Float()))
	}
	return stridedtest.Int(ints(a.Int(), b.Int()))
}

// lineSum adds the halves of a long line apart, so that its own error stays far below the bound.
func lineSum(line []Value) (sum Value) {
	if half := len(line) / 2; half > 4 {
		return combineValues(lineSum(line[:half]), lineSum(line[half:]), add, add, add)
	}
	for _, v := range line {
		sum = combineValues(sum, v, add, add, add)
	}
	return sum
}

func lineProduct(line []Value) Value {
	product := stridedtest.Int(1)
	for _, v := range line {
		product = combineValues(product, v, mul, mul, mul)
	}
	return product
}

func lineMean(line []Value) Value {
	sum, n := lineSum(line), float64(len(line))
	if sum.Kind() == strided.KindComplex {
		return stridedtest.Complex(sum.Complex() / complex(n, 0))
	}
	return stridedtest.Float(sum.Float() / n)
}

func lineVariance(line []Value) Value {
	_, spread := momentsOf(line)
	return stridedtest.Float(spread / max(float64(len(line)-1), 0))
}

func lineNorm(line []Value) Value {
	if slices.ContainsFunc(line, isNaNValue) { // which Hypot would lose beside an infinity
		return stridedtest.Float(math.NaN())
	}
	norm := 0.0
	for _, v := range line {
		norm = math.Hypot(norm, v.Float())
	}
	return stridedtest.Float(norm)
}

func lineLogSumExp(line []Value) Value {
	if len(line) == 0 {
		return stridedtest.Float(math.Inf(-1))
	}
	peak := lineExtreme(1)(line).Float()
	if math.IsInf(peak, 0) {
		return stridedtest.Float(peak)
	}
	return stridedtest.Float(peak + math.Log(sumOver(line, func(x float64) float64 { return math.Exp(x - peak) })))
}

func isNaNValue(v Value) bool { return math.IsNaN(v.Float()) }

// compareValues orders real numbers exactly. NaN is the largest, and the zeros are equal.
func compareValues(a, b Value) int {
	if a.Kind() == strided.KindFloat {
		return cmp.Compare(-b.Float(), -a.Float())
	}
	return cmp.Or(cmp.Compare(a.Float(), b.Float()), cmp.Compare(a.Uint(), b.Uint()))
}

// lineExtreme gives the largest for a sign of 1, and the smallest for -1. It keeps NaN, and puts -0 below +0.
func lineExtreme(sign int) func(line []Value) Value {
	return func(line []Value) Value {
		if i := slices.IndexFunc(line, isNaNValue); i >= 0 {
			return line[i]
		}
		return slices.MaxFunc(line, func(a, b Value) int {
			return sign * cmp.Or(compareValues(a, b), cmp.Compare(math.Copysign(1, a.Float()), math.Copysign(1, b.Float())))
		})
	}
}

func cumSumOp() Op {
	op := alongDimOp(Op{
		Name: "CumSum", Summary: "the running sum along a dim", DTypes: Every, Vector: Every, Result: int64OrWider,
	}, (*kernels.Engine).CumSum, func(line []Value) []Value {
		for i := range line {
			line[i] = lineSum(line[max(i-1, 0) : i+1])
		}
		return line
	})
	op.Bound = Bound{ULPs: 1, Slack: OfMagnitudes(op.Reference, 16, func(s Sample) int {
		shape := s.In[0].Shape
		return shape[(s.Attrs.(int)+len(shape))%len(shape)]
	})}
	return op
}

type topKAttrs struct {
	count, dim int
	smallest   bool
}

func topKOp() Op {
	sample := func(g *Gen, x *Array, a topKAttrs) Sample {
		return Sample{
			Name: fmt.Sprintf("%+v of %v", a, x.Shape), In: []*Array{x}, Attrs: a,
			Out: []strided.DType{g.DType, strided.Int64}, Special: true,
		}
	}
	return Op{
		Name: "TopK", Summary: "the largest or smallest values along a dim, in order, and their indices",
		DTypes: Reals, Vector: Reals, Reference: topKReference,
		Call: func(k *kernels.Engine, a Args) error {
			attrs := a.Attrs.(topKAttrs)
			return k.TopK(a.Out[0], a.Out[1], a.In[0], attrs.count, attrs.dim, kernels.TopKOptions{Smallest: attrs.smallest})
		},
		Samples: func(g *Gen) []Sample {
			return []Sample{
				sample(g, g.Input(0, 2, 3, 2, 9), topKAttrs{4, -1, false}),
				sample(g, g.Special(0, 17, 3), topKAttrs{17, 0, true}),
				sample(g, g.Special(0, 300), topKAttrs{3, 0, true}),
				sample(g, g.Input(0, 2, 270), topKAttrs{2, 1, false}),
				sample(g, g.Input(0, 2, 3), topKAttrs{0, 1, false}),
			}
		},
		OfLength: func(g *Gen, n int) Sample { return sample(g, g.Input(0, n), topKAttrs{min(n, 1), 0, n%2 == 0}) },
		OfSize: func(g *Gen, n int) Sample {
			return sample(g, g.Input(0, max(n/4096, 1), min(n, 4096)), topKAttrs{min(n, 8), 1, false})
		},
		Refusals: func(g *Gen) []Refusal {
			refusal := func(is error, a topKAttrs, indices strided.DType) Refusal {
				s := sample(g, g.Input(0, 2, 3), a)
				s.OutShape, s.Out[1] = []int{2, 3}, indices
				return Refusal{s, is}
			}
			return []Refusal{
				refusal(strided.ErrInvalid, topKAttrs{count: 4, dim: 1}, strided.Int64),
				refusal(strided.ErrInvalid, topKAttrs{count: -1, dim: 1}, strided.Int64),
				refusal(strided.ErrDim, topKAttrs{count: 3, dim: 2}, strided.Int64),
				refusal(strided.ErrDType, topKAttrs{count: 3, dim: 1}, strided.Uint8),
			}
		},
	}
}

func topKReference(s Sample) []*Array {
	a, x := s.Attrs.(topKAttrs), s.In[0]
	along, shape := overDims{dims: []int{a.dim}}, slices.Clone(x.Shape)
	shape[(a.dim+len(shape))%len(shape)] = a.count
	ranked := func(pick func(line []Value, i int) Value) *Array {
		return along.rewrite(x, shape, func(line []Value) (picked []Value) {
			order := overDims{}.lines([]int{len(line)})[0]
			slices.SortStableFunc(order, func(i, j int) int {
				if a.smallest {
					i, j = j, i
				}
				return compareValues(line[j], line[i])
			})
			for _, i := range order[:a.count] {
				picked = append(picked, pick(line, i))
			}
			return picked
		})
	}
	return []*Array{
		ranked(func(line []Value, i int) Value { return line[i] }),
		ranked(func(_ []Value, i int) Value { return stridedtest.Int(int64(i)) }),
	}
}
