package kernels

import (
	"slices"

	"github.com/stridewise/stridewise/gen/loop"
	"github.com/stridewise/stridewise/gen/output"
	"github.com/stridewise/stridewise/gen/vec"
)

// A lineSearch tells which elements are wanted, given their line's Shift.
type lineSearch func(x, shift vec.Value) vec.Mask

func lineSearches() []output.Descriptor {
	ranked := slices.Concat(floats, []dtype{i32, i64, u64})
	equal := lineSearch(func(x, shift vec.Value) vec.Mask {
		if x.Type.IsFloat() {
			return x.Equal(shift).Or(x.IsNaN())
		}
		return x.Equal(shift)
	})
	notBelow := lineSearch(func(x, shift vec.Value) vec.Mask { return x.Less(shift).Not() })
	notAbove := lineSearch(func(x, shift vec.Value) vec.Mask { return x.Greater(shift).Not() })
	whole := lineFold{given: "Shift", term: equal.placeIfWanted, merge: vec.Value.AtMost, start: highestOf, indices: true}
	return []output.Descriptor{
		lineOp("FindEqual", "sets Result[0] to the first place in each line that equals Shift, or else to the largest value.\n"+
			"// NaN equals NaN, and only a line whose Shift is NaN may hold one. Places are signed integers of an element's size.", ranked,
			lineLoop{"Rows", findEqualRows, nil}, lineLoop{"ShortRows", whole.shortRows, []dtype{f32}}, lineLoop{"Columns", whole.columns, nil}),
		lineOp("FindNotBelow", "is FindEqual for an element that is not below Shift. It takes only rows.", ranked,
			lineLoop{"Rows", notBelow.rows, nil}),
		lineOp("FindNotAbove", "is FindNotBelow for one that is not above it.", ranked, lineLoop{"Rows", notAbove.rows, nil}),
	}
}

func (wanted lineSearch) placeIfWanted(e lineElement) vec.Value {
	return wanted(e.x, e.given).Select(e.place, highestOf(e.place.Type))
}

// rows reads each row only as far as it must.
func (wanted lineSearch) rows(f *vec.Func, d dtype) { eachSearchedRow(f, d, wanted.along) }

// findEqualRows asks each element one question, and not two.
func findEqualRows(f *vec.Func, d dtype) {
	equal := lineSearch(func(x, shift vec.Value) vec.Mask { return x.Equal(shift) })
	isNaN := lineSearch(func(x, _ vec.Value) vec.Mask { return x.IsNaN() })
	eachSearchedRow(f, d, func(x loop.Cursor, shift, first vec.Value) {
		if !d.lane.IsFloat() {
			equal.along(x, shift, first)
			return
		}
		f.IfElse(shift.IsNaN().Any(), func() { isNaN.along(x, shift, first) }, func() { equal.along(x, shift, first) })
	})
}

// eachSearchedRow stores the least of the places that search leaves in first.
func eachSearchedRow(f *vec.Func, d dtype, search func(x loop.Cursor, shift, first vec.Value)) {
	f.Fit(d.lane)
	t := d.lane.Signed()
	eachTileRow(f, 1, func(row vec.Int) {
		first, shift := f.Const(t, highestOf(t)).Var(), f.LoadSplat(d.lane, f.Arg("Shift").Indexed(row, t.Size()))
		search(loop.Cursor{Type: d.lane, Ptr: rowStart(f, "X", row)}, shift, first)
		first.Fold(vec.Value.AtMost).StoreBytes(f.Arg("Result", 0).Indexed(row, t.Size()), t.Size())
	})
}

// along stops at the first span of a row that holds what is wanted, and leaves those places in first.
func (wanted lineSearch) along(x loop.Cursor, shift, first vec.Value) {
	f, t := first.Func(), first.Type
	n := f.Arg("N")
	loop.Run(f, n, func(s loop.Span) {
		found := wanted(s.Load(x), shift)
		if s.Tail != nil {
			found = found.And(liveLanes(f, t, n))
		}
		f.If(found.Any(), func() {
			var places []vec.Value
			for i, start := 0, f.Arg("N").Sub(n).Splat(t).Add(lanePlaces(f, t)); i < s.Vectors; i++ {
				places, start = append(places, start), start.Add(f.Lanes)
			}
			for _, place := range found.Select(vec.Bundle(places...), highestOf(t)).Split() {
				first.Set(first.AtMost(place))
			}
			n.Set(f.Int(0)) // which ends the run
		})
	})
}
