package kerneltest

import (
	"math"
	"math/cmplx"
	"slices"

	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
	"github.com/stridewise/stridewise/strided/stridedtest"
)

func comparisonOps() []Op {
	type engine = kernels.Engine
	ordered := slices.Concat(Reals, Bools)
	return []Op{
		comparison(Op{Name: "Eq", Summary: "a = b", Call: Call2((*engine).Eq), DTypes: Every},
			Predicate{Int: equal[int64], Float: equal[float64], Complex: equal[complex128]}),
		comparison(Op{Name: "Ne", Summary: "a ≠ b", Call: Call2((*engine).Ne), DTypes: Every},
			Predicate{Int: unequal[int64], Float: unequal[float64], Complex: unequal[complex128]}),
		comparison(Op{Name: "Lt", Summary: "a < b", Call: Call2((*engine).Lt), DTypes: ordered},
			Predicate{Int: below[int64], Uint: below[uint64], Float: below[float64]}),
		comparison(Op{Name: "Le", Summary: "a ≤ b", Call: Call2((*engine).Le), DTypes: ordered},
			Predicate{Int: notAbove[int64], Uint: notAbove[uint64], Float: notAbove[float64]}),
		comparison(Op{Name: "Gt", Summary: "a > b", Call: Call2((*engine).Gt), DTypes: ordered},
			Predicate{Int: above[int64], Uint: above[uint64], Float: above[float64]}),
		comparison(Op{Name: "Ge", Summary: "a ≥ b", Call: Call2((*engine).Ge), DTypes: ordered},
			Predicate{Int: notBelow[int64], Uint: notBelow[uint64], Float: notBelow[float64]}),
		property(Op{Name: "IsNaN", Summary: "whether x is NaN", Call: Call1((*engine).IsNaN)},
			func(z complex128) bool { return math.IsNaN(real(z)) || math.IsNaN(imag(z)) }),
		property(Op{Name: "IsInf", Summary: "whether x is infinite", Call: Call1((*engine).IsInf)}, cmplx.IsInf),
		Elementwise(Op{Name: "Minimum", Summary: "the lesser of a and b", Call: Call2((*engine).Minimum), DTypes: ordered, Vector: ordered},
			Nary{Arity: 2, Of: func(x []Value, _ any) Value { return lesserValue(x[0], x[1]) }}),
		Elementwise(Op{Name: "Maximum", Summary: "the greater of a and b", Call: Call2((*engine).Maximum), DTypes: ordered, Vector: ordered},
			Nary{Arity: 2, Of: func(x []Value, _ any) Value { return greaterValue(x[0], x[1]) }}),
		Elementwise(Op{
			Name: "Clamp", Summary: "min(max(x, low), high)", Call: call3((*engine).Clamp), DTypes: Reals, Vector: Reals,
		}, Nary{Arity: 3, Of: func(x []Value, _ any) Value { return lesserValue(greaterValue(x[0], x[1]), x[2]) }}),
		Elementwise(Op{
			Name: "Where", Summary: "a where a condition holds, else b", Call: call3((*engine).Where),
			DTypes: Every, Vector: Except(Every, strided.Complex128), Samples: mixedChoices, Refusals: badChoices,
		}, Nary{Arity: 3, DTypes: Bools, Of: func(x []Value, _ any) Value {
			if x[0].Bool() {
				return x[1]
			}
			return x[2]
		}}),
	}
}

func call3(f func(k *kernels.Engine, out, x, y, z *strided.Tensor) error) func(*kernels.Engine, Args) error {
	return func(k *kernels.Engine, a Args) error { return f(k, a.Out[0], a.In[0], a.In[1], a.In[2]) }
}

type realNumber interface{ int64 | uint64 | float64 }

func equal[T number](a, b T) bool        { return a == b }
func unequal[T number](a, b T) bool      { return a != b }
func below[T realNumber](a, b T) bool    { return a < b }
func notAbove[T realNumber](a, b T) bool { return a <= b }
func above[T realNumber](a, b T) bool    { return a > b }
func notBelow[T realNumber](a, b T) bool { return a >= b }

// comparison completes a row. Its integers lie close together, so that many are equal.
func comparison(op Op, f Predicate) Op {
	op.Vector, op.Result, op.Domain = Reals, Always(strided.Bool), Everywhere(Domain{Low: -2, High: 2})
	if f.Complex != nil {
		op.Vector = append(slices.Clone(Reals), strided.Complex32, strided.Complex64)
	}
	op.Samples = func(g *Gen) []Sample {
		if !g.First() {
			return nil
		}
		return []Sample{
			g.Mixed(strided.Bool, strided.Int8, strided.Uint8),
			g.Mixed(strided.Bool, strided.Uint32, strided.Int32),
			g.Mixed(strided.Float32, strided.Float16, strided.Int32),
		}
	}
	return Elementwise(op, f)
}

// property completes the row of an op that asks a question of each element.
func property(op Op, holds func(complex128) bool) Op {
	op.DTypes, op.Vector, op.Result = Every, Floats, Always(strided.Bool)
	return Elementwise(op, Nary{Arity: 1, Of: func(x []Value, _ any) Value { return stridedtest.Bool(holds(x[0].Complex())) }})
}

func lesserValue(a, b Value) Value {
	if a.Kind() == strided.KindFloat {
		return stridedtest.Float(min(a.Float(), b.Float()))
	}
	if isLessInteger(a, b) {
		return a
	}
	return b
}

func greaterValue(a, b Value) Value {
	if a.Kind() == strided.KindFloat {
		return stridedtest.Float(max(a.Float(), b.Float()))
	}
	if isLessInteger(a, b) {
		return b
	}
	return a
}

// isLessInteger compares integers of either sign.
func isLessInteger(a, b Value) bool {
	if negative := a.Float() < 0; negative != (b.Float() < 0) {
		return negative
	}
	return a.Uint() < b.Uint()
}

func mixedChoices(g *Gen) []Sample {
	if !g.First() {
		return nil
	}
	return []Sample{
		g.Mixed(strided.Float32, strided.Bool, strided.Float16, strided.Int32),
		g.Mixed(strided.BFloat16, strided.Bool, strided.Float64, strided.BFloat16),
		g.Mixed(strided.Complex64, strided.Bool, strided.Float32, strided.Complex32),
		g.Mixed(strided.Int16, strided.Bool, strided.Int8, strided.Bool),
	}
}

func badChoices(g *Gen) []Refusal {
	if !g.First() {
		return nil
	}
	return []Refusal{
		g.badMix(strided.Float32, strided.Uint8, strided.Float32, strided.Float32),
		g.badMix(strided.Int32, strided.Bool, strided.Int32, strided.Float32),
		g.badMix(strided.Int64, strided.Bool, strided.Uint64, strided.Int8),
	}
}
