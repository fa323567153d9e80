package kerneltest

import (
	"fmt"
	"slices"

	"github.com/stridewise/stridewise/strided"
	"github.com/stridewise/stridewise/strided/stridedtest"
)

// Elementwise completes the row of an op that applies a formula at each index of its
// broadcast inputs. It supplies the reference, and standard samples and refusals, which come
// before any that op has already. The runner also requires the same bits on every layout.
func Elementwise(op Op, f Formula) Op {
	e := elementwise{f}
	own := op
	op.elementwise, op.Reference = true, e.reference
	op.OfShape = func(g *Gen, shape []int) Sample { return e.sample("large", g, (*Gen).Input, shape) }
	op.OfSize = func(g *Gen, n int) Sample { return op.OfShape(g, FeatureMap(n)) }
	op.Samples = func(g *Gen) []Sample {
		if own.Samples == nil {
			return e.samples(g)
		}
		return append(e.samples(g), own.Samples(g)...)
	}
	op.Refusals = func(g *Gen) []Refusal {
		if own.Refusals == nil {
			return e.refusals(g)
		}
		return append(e.refusals(g), own.Refusals(g)...)
	}
	return op
}

type elementwise struct{ Formula }

func (e elementwise) reference(s Sample) []*Array {
	shape := s.OutShape
	if shape == nil {
		shape = BroadcastShape(s.In...)
	}
	x, class := make([]Value, len(s.In)), classOf(s)
	return []*Array{stridedtest.Tabulate(shape, func(index []int) Value {
		for i, in := range s.In {
			if in != nil {
				x[i] = in.At(index...)
			}
		}
		return e.at(x, class, s.Attrs)
	})}
}

// BroadcastShape returns the shape that the arrays which are not nil broadcast to.
func BroadcastShape(arrays ...*Array) []int {
	var shape []int
	for _, a := range arrays {
		if a == nil {
			continue
		}
		for len(shape) < len(a.Shape) {
			shape = slices.Insert(shape, 0, 1)
		}
		for d, n := range a.Shape {
			if n != 1 {
				shape[len(shape)-len(a.Shape)+d] = n
			}
		}
	}
	return shape
}

// sample draws each input in its shape. If there are fewer shapes than inputs, they repeat.
func (e elementwise) sample(name string, g *Gen, draw func(*Gen, int, ...int) *Array, shapes ...[]int) Sample {
	nary, _ := e.Formula.(Nary)
	s := Sample{Name: name, Attrs: nary.Attrs}
	for i := range e.arity() {
		from := g
		if i < len(nary.DTypes) && nary.DTypes[i] != 0 {
			from = g.As(nary.DTypes[i])
		}
		s.In = append(s.In, draw(from, i, shapes[i%len(shapes)]...))
	}
	return s
}

func (e elementwise) samples(g *Gen) []Sample {
	ordinary := func(name string, shapes ...[]int) Sample { return e.sample(name, g, (*Gen).Input, shapes...) }
	tile := max(vectorBytes/g.DType.Size(), 16) // the side of a tile that is transposed in registers
	lengths := ordinary("every length", []int{longestRun(g.op, g.DType)})
	lengths.Prefixes = true
	samples := []Sample{
		ordinary("four dims", []int{2, 3, 5, 7}),
		ordinary("whole tiles and their edges", []int{tile + 3, tile + 18}),
		ordinary("rank 0", []int{}),
		ordinary("empty", []int{3, 0, 2}),
		ordinary("random shape", g.Shape(3+g.Rand.IntN(4), 400)),
		lengths,
	}
	if e.arity() > 1 {
		samples = append(samples,
			ordinary("a bias on three channels", []int{1, 3, 5, 9}, []int{3, 1, 1}),
			ordinary("a row against a column", []int{19}, []int{5, 1}),
			ordinary("a scalar second", []int{3, 23}, []int{}),
			ordinary("a scalar first", []int{}, []int{3, 23}),
		)
	}
	return append(samples, e.specialSamples(g)...)
}

func (e elementwise) specialSamples(g *Gen) []Sample {
	var samples []Sample
	switch kind := g.DType.Kind(); {
	case kind == strided.KindInt && g.op.result(g.DType).Kind() >= strided.KindFloat:
		// Large integers would be rounded on their way in, which the formula knows nothing of.
	case kind == strided.KindComplex && g.op.Bound.ULPsIfComplex() > 0:
		// Complex arithmetic on infinities has no one right answer, but finite values can overflow.
		if size := g.domain(0).Overflow; size > 0 && g.DType == strided.Complex32 {
			large := func(g *Gen, _ int, shape ...int) *Array { return g.Uniform(-size, size, shape...) }
			samples = append(samples, e.sample("overflow", g, large, []int{99}))
		}
	default:
		samples = append(samples,
			e.sample("special values", g, e.everyPair(g), nil),
			e.sample("overflow and underflow", g, (*Gen).WholeRange, []int{299}))
		if e.arity() > 1 { // a loop may hold a constant operand in another way
			samples = append(samples, e.sample("every magnitude against a column", g, (*Gen).WholeRange, []int{3, 83}, []int{3, 1}))
		}
	}
	for i := range samples {
		samples[i].Special = true
	}
	return samples
}

// everyPair returns a way to draw inputs in which each special value of the first meets each of every other.
func (e elementwise) everyPair(g *Gen) func(*Gen, int, ...int) *Array {
	n := len(g.specials(0))
	for i := range e.arity() {
		n = max(n, len(g.specials(i)))
	}
	rounds := n
	if e.arity() == 1 {
		rounds = 3 // enough to reach both the body of a loop and its tail
	}
	return func(g *Gen, input int, _ ...int) *Array {
		specials := g.specials(input)
		a := &Array{DType: g.DType, Shape: []int{rounds * n}}
		for i := range rounds * n {
			a.Values = append(a.Values, specials[(i+input*(i/n))%n%len(specials)])
		}
		return a
	}
}

func (e elementwise) refusals(g *Gen) []Refusal {
	if e.arity() < 2 || g.op.Call == nil || !g.First() {
		return nil
	}
	s := e.sample("shapes that do not broadcast", g, (*Gen).Input, []int{2, 3}, []int{4})
	s.OutShape = []int{2, 3}
	return []Refusal{{s, strided.ErrShape}}
}

// Mixed returns a sample for an elementwise op whose output and inputs have these dtypes.
func (g *Gen) Mixed(out strided.DType, in ...strided.DType) Sample {
	s := Sample{Name: fmt.Sprintf("%v into %v", in, out), Out: []strided.DType{out}}
	for i, dtype := range in {
		s.In = append(s.In, g.As(dtype).Input(i, 2, 3, 19))
	}
	return s
}
