package kernels

import (
	"github.com/stridewise/stridewise/gen/loop"
	"github.com/stridewise/stridewise/gen/vec"
)

// These are the walks over the tile of an abi.ReduceArgs.

// arithmeticLane returns the type in which floats of a dtype are computed.
func arithmeticLane(d dtype) vec.Type {
	if d.isNarrow() {
		return vec.F32
	}
	return d.lane
}

// loadedAs reads a span of a tile, as lanes of type t, and moves past it.
func loadedAs(t vec.Type, s loop.Span, d dtype, from vec.Int) vec.Value {
	x := s.Load(loop.Cursor{Type: d.lane, Ptr: from})
	if d.lane == t {
		return x
	}
	return convert(x, d, realType("", t))
}

// lanePlaces returns each lane's number, as a signed integer of t's size.
func lanePlaces(f *vec.Func, t vec.Type) vec.Value {
	return f.Table(t.Signed(), func(i int) any { return i })
}

// liveLanes returns the mask of the first count lanes.
func liveLanes(f *vec.Func, t vec.Type, count vec.Int) vec.Mask {
	return lanePlaces(f, t).Less(count.Splat(t.Signed()))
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

// A rowWalk covers runs of N elements. They all have the same tail, which it prepares once.
type rowWalk struct {
	f    *vec.Func
	tail vec.Part
	live vec.Mask // the tail's lanes
}

func newRowWalk(f *vec.Func, lane vec.Type) rowWalk {
	count := f.Arg("N").And(f.Lanes - 1)
	return rowWalk{f, f.Part(count), liveLanes(f, lane, count)}
}

// run is loop.Run, with at most that many vectors in a span.
func (w rowWalk) run(n vec.Int, vectors int, body func(loop.Span)) {
	defer func(unroll int) { w.f.Unroll = unroll }(w.f.Unroll)
	w.f.Unroll = vectors
	loop.Run(w.f, n, func(s loop.Span) {
		if s.Tail != nil {
			s.Tail = &w.tail
		}
		body(s)
	})
}

// liveIn returns the lanes of a span that hold elements, or nil if all do.
func (w rowWalk) liveIn(s loop.Span) *vec.Mask {
	if s.Tail == nil {
		return nil
	}
	return &w.live
}

// eachOfGroup runs body on the addresses of some rows. Only what it does to the first lasts.
func eachOfGroup(first, stride vec.Int, rows int, body func(i int, row vec.Int)) {
	row := first.Copy()
	body(0, first)
	for i := 1; i < rows; i++ {
		row.Advance(stride)
		body(i, row.Copy())
	}
}

// eachTileRow runs body on each row's number, and on its addresses in X and in Out, which body may change.
func eachTileRow(f *vec.Func, body func(row, x, out vec.Int)) {
	row, x, out := f.Int(0), f.Arg("X"), f.Arg("Out")
	f.DoWhile(vec.Anew(func() vec.Condition { return row.Below(f.Arg("Rows")) }), func() {
		body(row, x.Copy(), out.Copy())
		row.Advance(1)
		x.Advance(f.Arg("XStride"))
		out.Advance(f.Arg("OutStride"))
	})
}

// lineValue returns a row's element of a field in every lane.
func lineValue(f *vec.Func, t vec.Type, field string, row vec.Int) vec.Value {
	return f.LoadSplat(t, f.Arg(field).Indexed(row, t.Size()))
}

// A tileStrip is a span of columns in a band of rows.
type tileStrip struct {
	loop.Span
	f                   *vec.Func
	top, height, column vec.Int
}

// eachStrip covers a tile with strips, one band after another.
func eachStrip(f *vec.Func, body func(tileStrip)) {
	top := f.Int(0)
	f.DoWhile(vec.Anew(func() vec.Condition { return top.Below(f.Arg("Rows")) }), func() {
		column, height := f.Int(0), f.Arg("Rows").Sub(top).Min(f.Arg("Band"))
		loop.Run(f, f.Arg("N"), func(s loop.Span) {
			body(tileStrip{s, f, top, height, column})
			column.Advance(s.Vectors * f.Lanes)
		})
		top.Advance(height)
	})
}

// at returns the strip's part of an array that has an element for each column.
func (s tileStrip) at(t vec.Type, start vec.Int) loop.Cursor {
	start.AdvanceTimes(s.column, t.Size())
	return loop.Cursor{Type: t, Ptr: start}
}

// down runs body on each of the strip's rows in X and in Out, which have the given types.
func (s tileStrip) down(in, out vec.Type, body func(x vec.Int, out loop.Cursor)) {
	f := s.f
	inStride, outStride := f.Arg("XStride"), f.Arg("OutStride")
	from, to := s.at(in, inStride.Mul(s.top).Add(f.Arg("X"))).Ptr, s.at(out, outStride.Mul(s.top).Add(f.Arg("Out"))).Ptr
	f.Repeat(s.height.Copy(), func() {
		body(from.Copy(), loop.Cursor{Type: out, Ptr: to.Copy()})
		from.Advance(inStride)
		to.Advance(outStride)
	})
}

// accumulate merges terms into a variable, which has a vector for each of theirs or one for them all.
func accumulate(total, terms vec.Value, merge func(a vec.Value, b any) vec.Value) {
	vectors := terms.Split()
	for len(vectors) > len(total.Split()) {
		vectors = append(vectors[2:], merge(vectors[0], vectors[1]))
	}
	total.Set(merge(total, vec.Bundle(vectors...)))
}

// storedAway is stored with bfloat16's ties away from zero, in fewer steps. It is for results
// that have a rounded factor, and so meet a tie only by chance.
func storedAway(x vec.Value, out vec.Type) vec.Value {
	if out != vec.BF16 {
		return stored(x, out)
	}
	return x.IsNaN().Select(x.Func().Const(vec.I32, -1), x.As(vec.I32).Add(0x8000).Shr(16)).Pack(vec.I16)
}
