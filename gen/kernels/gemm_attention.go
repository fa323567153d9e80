package kernels

import (
	"fmt"
	"math"
	"reflect"

	"github.com/stridewise/stridewise/gen/abi"
	"github.com/stridewise/stridewise/gen/output"
	"github.com/stridewise/stridewise/gen/vec"
)

func attentionFile() output.File {
	// Both select, so that a hidden score is gone even if it is NaN.
	file := elementwiseFile("attention",
		binary("KeepScore", func(score, keep vec.Value) vec.Value { return keep.Equal(0).Select(math.Inf(-1), score) }, floats),
		binary("BiasScore", func(score, bias vec.Value) vec.Value { return bias.Equal(math.Inf(-1)).Select(bias, score.Add(bias)) }, floats),
	)
	for _, t := range []vec.Type{vec.F32, vec.F64} {
		file.Descriptors = append(file.Descriptors, output.Descriptor{
			Name: fmt.Sprint("Attention", 8*t.Size()), Doc: "holds the steps of attention's softmax.", Type: "[Backends]AttentionLoops",
			Entry: func(b *output.Backend) (loops output.Literal) {
				loops.Set("Weigh", output.Loop[abi.AttentionArgs](b, fmt.Sprint("weighScores", t), func(f *vec.Func) { weighScores(f, t) }))
				loops.Set("Divide", output.Loop[abi.AttentionArgs](b, fmt.Sprint("divideSums", t), func(f *vec.Func) { divideSums(f, t) }))
				return loops
			},
		})
	}
	return file
}

// A queryGroup is the queries whose softmax shares one vector.
type queryGroup struct {
	f            *vec.Func
	t            vec.Type
	index, state vec.Int
}

func eachQueryGroup(f *vec.Func, t vec.Type, body func(queryGroup)) {
	f.Fit(t)
	g := queryGroup{f, t, f.Int(0), f.Arg("State")}
	f.DoWhile(g.index.Below(f.Arg("Groups")), func() {
		body(g)
		g.index.Advance(1)
		g.state.Advance(2 * f.Bytes)
	})
}

// walk gives body the group's vectors in a strip, as bundles. It may call store with others to replace them.
func (g queryGroup) walk(strip string, body func(x vec.Value, store func(vec.Value))) {
	f := g.f
	arg := func(name string) vec.Int {
		field, _ := reflect.TypeFor[abi.Strip]().FieldByName(name)
		return f.LoadInt(vec.I64, f.Field(strip).Plus(int(field.Offset)))
	}
	at, left, stride := arg("Next").Mul(g.index).Add(arg("Ptr")), arg("Count"), arg("Stride")
	four := fourPlaces(at, stride)
	for _, n := range []int{f.Unroll, 1} {
		f.While(left.AtLeast(n), func() {
			places := four[:n]
			vectors := make([]vec.Value, n)
			for i, place := range places {
				vectors[i] = f.Load(g.t, place)
			}
			body(vec.Bundle(vectors...), func(y vec.Value) {
				for i, v := range y.Split() {
					v.Store(places[i])
				}
			})
			at.Advance(stride.Mul(n))
			left.Advance(-n)
		})
	}
}

// gatherInto combines the vectors of a bundle as a tree, and then that into the variable x.
func gatherInto(x, bundle vec.Value, combine func(vec.Value, any) vec.Value) {
	vectors := bundle.Split()
	for len(vectors) > 1 {
		vectors = append(vectors[2:], combine(vectors[0], vectors[1]))
	}
	x.Set(combine(x, vectors[0]))
}

func (g queryGroup) foldIfAsked(x vec.Value, combine func(vec.Value, any) vec.Value) {
	g.f.If(g.f.Arg("Folds").Above(0), func() { x.Set(x.Fold(combine)) })
}

// weighScores may pass over a NaN as it looks for the highest score. Its weight is NaN all the same.
func weighScores(f *vec.Func, t vec.Type) {
	eachQueryGroup(f, t, func(g queryGroup) {
		highest := f.Load(t, g.state.At(0)).Var()
		g.walk("Scores", func(x vec.Value, _ func(vec.Value)) { gatherInto(highest, x, vec.Value.AtLeast) })
		g.foldIfAsked(highest, vec.Value.AtLeast)

		decay := expNonPositive(f.Load(t, g.state.At(0)).Sub(highest))
		highest.Store(g.state.At(0))
		g.walk("Sums", func(x vec.Value, store func(vec.Value)) { store(x.Mul(decay)) })

		total := f.Load(t, g.state.At(f.Bytes)).Mul(decay).Var()
		g.walk("Scores", func(x vec.Value, store func(vec.Value)) {
			weights := expNonPositive(x.Sub(highest))
			store(weights)
			gatherInto(total, weights, vec.Value.Add)
		})
		total.Store(g.state.At(f.Bytes))
	})
}

func divideSums(f *vec.Func, t vec.Type) {
	eachQueryGroup(f, t, func(g queryGroup) {
		total := f.Load(t, g.state.At(f.Bytes)).Var()
		g.foldIfAsked(total, vec.Value.Add)
		scale, witness := total.Like(1).Div(total.Equal(0).Select(1, total)), f.Zero(t)
		g.walk("Sums", func(x vec.Value, store func(vec.Value)) {
			x = x.Mul(scale)
			store(x)
			gatherInto(witness, x.Sub(x), vec.Value.Or)
		})
		f.If(witness.IsNaN().Any(), func() { f.Int(1).Store(vec.I64, f.Field("Strange")) })
	})
}
