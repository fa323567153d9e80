package kernels

import (
	"github.com/stridewise/stridewise/gen/loop"
	"github.com/stridewise/stridewise/gen/vec"
)

// scanRows writes the running sums of rows.
func scanRows(f *vec.Func, d dtype) {
	f.Fit(d.lane)
	eachTileRow(f, 1, func(row vec.Int) {
		x := loop.Cursor{Type: d.lane, Ptr: rowStart(f, "X", row)}
		out := loop.Cursor{Type: d.lane, Ptr: rowStart(f, "Out", row)}
		base, total := f.LoadSplat(d.lane, f.Arg("Shift").Indexed(row, d.lane.Size())), f.Const(d.lane, 0).Var()
		loop.Run(f, f.Arg("N"), func(s loop.Span) {
			var sums []vec.Value
			for _, v := range scanLanes(s.Load(x)).Split() {
				sums = append(sums, v.Add(total))
				total.Set(total.Add(spreadLanes(v, func(int) int { return f.Lanes - 1 })))
			}
			s.Store(out, vec.Bundle(sums...).Add(base))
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

// spreadLanes returns x[from(i)] in lane i, by the narrowest shuffle that every vector of its width has.
func spreadLanes(x vec.Value, from func(i int) int) vec.Value {
	f, piece := x.Func(), vec.I32
	if f.Bytes == vec.Block {
		piece = vec.I8
	}
	pieces := x.Type.Size() / piece.Size()
	return x.As(piece).Shuffle(f.Table(piece, func(i int) any { return from(i/pieces)*pieces + i%pieces })).As(x.Type)
}
