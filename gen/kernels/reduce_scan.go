package kernels

import (
	"github.com/stridewise/stridewise/gen/loop"
	"github.com/stridewise/stridewise/gen/vec"
)

// scanRows writes the running sums of rows.
func scanRows(f *vec.Func, d dtype) {
	f.Fit(d.lane)
	walk := newRowWalk(f, d.lane)
	eachTileRow(f, func(row, x, out vec.Int) {
		base, total := lineValue(f, d.lane, "Shift", row), f.Zero(d.lane)
		walk.run(f.Arg("N"), 2, func(s loop.Span) {
			var sums []vec.Value
			for _, v := range scanLanes(s.Load(loop.Cursor{Type: d.lane, Ptr: x})).Split() {
				sums = append(sums, v.Add(total))
				total.Set(total.Add(spreadLanes(v, func(int) int { return f.Lanes - 1 })))
			}
			s.Store(loop.Cursor{Type: d.lane, Ptr: out}, vec.Bundle(sums...).Add(base))
		})
		total.StoreBytes(f.Arg("Result", 0).Indexed(row, d.lane.Size()), d.lane.Size())
	})
}

// scanLanes returns the running sums within each vector. Each round adds the end
// of a group of lanes to all of the next group, and doubles the groups' size.
func scanLanes(x vec.Value) vec.Value {
	f := x.Func()
	for group := 1; group < f.Lanes; group *= 2 {
		ends := spreadLanes(x, func(i int) int { return i&^(2*group-1) + group - 1 })
		x = x.Add(ends.And(f.Table(x.Type.Signed(), func(i int) any { return -(i / group & 1) }).As(x.Type)))
	}
	return x
}

// scanColumns writes the running sums of columns, which wait in Result between bands.
func scanColumns(f *vec.Func, d dtype) {
	f.Fit(d.lane)
	eachStrip(f, func(s tileStrip) {
		base := s.Load(s.at(d.lane, f.Arg("Shift")))
		total := base.Var()
		total.Set(0)
		f.If(s.top.Above(0), func() { total.Set(s.Load(s.at(d.lane, f.Arg("Result", 0)))) })
		s.down(d.lane, d.lane, func(x vec.Int, out loop.Cursor) {
			for i := 0; s.Vectors > 1 && i < s.Vectors*f.Bytes; i += loop.Line {
				f.Prefetch(x.At(columnsAhead+i), 1)
				f.Prefetch(out.Ptr.At(columnsAhead+i), 1)
			}
			total.Set(total.Add(s.Load(loop.Cursor{Type: d.lane, Ptr: x})))
			s.Store(out, total.Add(base))
		})
		s.Store(s.at(d.lane, f.Arg("Result", 0)), total)
	})
}
