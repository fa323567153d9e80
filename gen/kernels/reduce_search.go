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
		lineOp("FindEqual", "sets Result[0] to the first place in each line that is NaN or equals Shift, or else to the\n"+
			"// largest value. Places are signed integers of an element's size.", ranked,
			lineLoop{"Rows", equal.rows, nil}, lineLoop{"ShortRows", whole.shortRows, []dtype{f32}}, lineLoop{"Columns", whole.columns, nil}),
		lineOp("FindNotBelow", "is FindEqual for an element that is not below Shift. It takes only rows.", ranked,
			lineLoop{"Rows", notBelow.rows, nil}),
		lineOp("FindNotAbove", "is FindNotBelow for one that is not above it.", ranked, lineLoop{"Rows", notAbove.rows, nil}),
	}
}

func (wanted lineSearch) placeIfWanted(e lineElement) vec.Value {
	return wanted(e.x, e.given).Select(e.place, highestOf(e.place.Type))
}

// rows reads each row only as far as it must.
func (wanted lineSearch) rows(f *vec.Func, d dtype) {
	f.Fit(d.lane)
	t := d.lane.Signed()
	absent := f.Const(t, highestOf(t))
	eachTileRow(f, 1, func(row vec.Int) {
		x, n, first := loop.Cursor{Type: d.lane, Ptr: rowStart(f, "X", row)}, f.Arg("N"), absent.Var()
		shift := f.LoadSplat(d.lane, f.Arg("Shift").Indexed(row, t.Size()))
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
				for _, place := range found.Select(vec.Bundle(places...), absent).Split() {
					first.Set(first.AtMost(place))
				}
				n.Set(f.Int(0)) // which ends the run
			})
		})
		first.Fold(vec.Value.AtMost).StoreBytes(f.Arg("Result", 0).Indexed(row, t.Size()), t.Size())
	})
}
