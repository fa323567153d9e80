package kernels

import (
	"fmt"
	"slices"

	"github.com/stridewise/stridewise/gen/abi"
	"github.com/stridewise/stridewise/gen/loop"
	"github.com/stridewise/stridewise/gen/machine"
	"github.com/stridewise/stridewise/gen/output"
	"github.com/stridewise/stridewise/gen/vec"
)

func indexFile() output.File {
	return output.File{Name: "index", Descriptors: []output.Descriptor{{
		Name: "Indexed", Doc: "holds each back end's loops that follow indices.", Type: "[Backends]Indexing", Entry: indexing,
	}}}
}

func indexing(b *output.Backend) (all output.Literal) {
	all.Set("Range", output.Loop[abi.RangeArgs](b, "indexRange", indexRange))
	for _, way := range []struct {
		name, dense string
		put         bool
	}{{"Take", "Gather", false}, {"Put", "Scatter", true}} {
		var sizes output.Literal
		for log := range 4 {
			var loops output.Literal
			add := func(name string, write func(elementMover)) { // they use no vectors, so wide back ends share them
				loops.Set(name, output.Loop[abi.ItemArgs](narrowest(b), fmt.Sprint(way.dense, name, 1<<log), func(f *vec.Func) {
					write(elementMover{f, machine.Unsigned(1 << log), way.put})
				}))
			}
			add("Along", func(m elementMover) { m.rows(false) })
			if add("Across", func(m elementMover) { m.rows(true) }); !way.put {
				add("Alike", elementMover.alike)
			}
			sizes.Set(log, loops)
		}
		all.Set(way.name, output.Loop[abi.ItemArgs](b, way.name+"Items", func(f *vec.Func) { moveItems(f, way.put) }))
		all.Set(way.dense, sizes.Of("[4]ElementLoops"))
	}
	all.Set("Join", output.Loop[abi.JoinArgs](b, "joinSegments", joinSegments))
	if all.Set("Bytes", weaves(narrowest(b), vec.I8)); b.Bytes > vec.Block {
		all.Set("Words", weaves(b, vec.I32))
	}
	if b.Richer != nil {
		all.Set("WideBytes", weaves(b.Richer, vec.I8))
	}
	return all
}

func indexRange(f *vec.Func) {
	f.Fit(vec.I64)
	index, n := loop.Cursor{Type: vec.I64, Ptr: f.Arg("Index")}, f.Arg("Count")
	low, high := f.Arg("Low"), f.Arg("High")
	f.If(n.AtLeast(f.Unroll*f.Lanes), func() {
		var lows, highs []vec.Value
		for range f.Unroll {
			lows, highs = append(lows, low.Splat(vec.I64).Var()), append(highs, high.Splat(vec.I64).Var())
		}
		f.While(n.AtLeast(f.Unroll*f.Lanes), func() {
			for i := range f.Unroll {
				x := f.Load(vec.I64, index.Ptr.At(i*f.Bytes))
				lows[i].Set(lows[i].AtMost(x))
				highs[i].Set(highs[i].AtLeast(x))
			}
			index.Ptr.Advance(f.Unroll * f.Bytes)
			n.Advance(-f.Unroll * f.Lanes)
		})
		for i := 1; i < f.Unroll; i++ {
			lows[0], highs[0] = lows[0].AtMost(lows[i]), highs[0].AtLeast(highs[i])
		}
		low.Set(lows[0].Fold(vec.Value.AtMost).First())
		high.Set(highs[0].Fold(vec.Value.AtLeast).First())
	})
	f.While(n.Above(0), func() {
		x := f.LoadInt(vec.I64, index.Ptr.At(0))
		low.Set(low.Min(x))
		high.Set(high.Max(x))
		index.Ptr.Advance(8)
		n.Advance(-1)
	})
	low.Store(vec.I64, f.Field("Low"))
	high.Store(vec.I64, f.Field("High"))
}

// A mover copies one item. If it is unrolled, it may be given the way to it on each side.
type mover func(dst, src vec.Int, ways ...vec.Int)

// byWidth writes body once for each way to move items of the given bytes, with the number of them
// worth moving in one turn. An item takes the widest move that fits it, and its last move overlaps
// the one before, so that none needs a mask. It uses up bytes.
func byWidth(f *vec.Func, bytes vec.Int, body func(unroll int, move mover)) {
	var from func(width int)
	from = func(width int) {
		one := func() {
			body(4, func(dst, src vec.Int, ways ...vec.Int) {
				if ways == nil {
					movePiece(f, dst.At(0), src.At(0), width)
				} else {
					movePiece(f, dst.Indexed(ways[0], 1), src.Indexed(ways[1], 1), width)
				}
			})
		}
		several := func() {
			bytes.Advance(-width)
			body(1, func(dst, src vec.Int, _ ...vec.Int) { moveRun(f, dst, src, bytes, width) })
		}
		if width == 1 {
			one()
			return
		}
		f.IfElse(bytes.Below(width), func() { from(width / 2) }, func() { f.IfElse(bytes.Is(width), one, several) })
	}
	from(loop.Line)
}

// movePiece copies a power of two of bytes, and loads them all before it stores any.
func movePiece(f *vec.Func, to, from vec.Addr, bytes int) {
	if bytes <= 8 {
		f.LoadInt(machine.Unsigned(bytes), from).Store(machine.Unsigned(bytes), to)
		return
	}
	var vectors []vec.Value
	for at := 0; at < bytes; at += f.Bytes {
		vectors = append(vectors, f.LoadBytes(vec.U8, from.Plus(at), min(bytes, f.Bytes)))
	}
	for i, x := range vectors {
		x.StoreBytes(to.Plus(i*f.Bytes), min(bytes, f.Bytes))
	}
}

// moveRun copies pieces of the given width, of which the last starts at last. Only lines come more than two to a run.
func moveRun(f *vec.Func, dst, src, last vec.Int, width int) {
	piece := func(at vec.Int, offset, bytes int) {
		movePiece(f, dst.Indexed(at, 1).Plus(offset), src.Indexed(at, 1).Plus(offset), bytes)
	}
	pieces := func() {
		if movePiece(f, dst.At(0), src.At(0), width); width == loop.Line {
			at := f.Int(4 * width)
			briefly(f, at.Below(last), func() {
				piece(at, -3*width, 4*width)
				at.Advance(4 * width)
			})
			at.Advance(-3 * width)
			briefly(f, at.Below(last), func() {
				piece(at, 0, width)
				at.Advance(width)
			})
		}
		piece(last, 0, width)
	}
	if width < loop.Line || f.Bytes == vec.Block {
		pieces()
		return
	}
	// The CPU's own copy is slow to start, and on some CPUs if the two sides are aligned differently.
	const page = 4096
	f.RarelyElse(last.AtLeast(page-width), func() {
		f.IfElse(dst.Sub(src).HasBits(loop.Line-1), pieces, func() { f.CopyBytes(dst, src, last.Add(width)) })
	}, pieces)
}

// inTurns runs body until it has covered count, unroll at a time and then singly. It uses up count.
func inTurns(f *vec.Func, count vec.Int, unroll int, body func(items int)) {
	for _, items := range slices.Compact([]int{unroll, 1}) {
		briefly(f, count.AtLeast(items), func() {
			body(items)
			count.Advance(-items)
		})
	}
}

// rowsAt returns the addresses of up to four rows, with one addition for them all.
func rowsAt(first, stride vec.Int, rows int) []vec.Addr {
	second := first.Add(stride)
	return []vec.Addr{first.At(0), second.At(0), first.Indexed(stride, 2), second.Indexed(stride, 2)}[:rows]
}

// itemRows runs body on the given number of rows of an abi.ItemArgs at a time, from row on, while there are as many.
func itemRows(f *vec.Func, row vec.Int, rows int, body func(near, far, index vec.Int)) {
	start := func(field string) vec.Int { return f.Arg(field + "Row").Mul(row).Add(f.Arg(field)) }
	briefly(f, vec.Anew(func() vec.Condition { return row.Add(rows).AtMost(f.Arg("Rows")) }), func() {
		body(start("Near"), start("Far"), start("Index"))
		row.Advance(rows)
	})
}

// moveItems finds the addresses of several items before it stores any. A CPU that is
// set not to speculate past stores would otherwise wait for each index in turn.
func moveItems(f *vec.Func, put bool) {
	byWidth(f, f.Arg("Bytes"), func(unroll int, move mover) {
		itemRows(f, f.Int(0), 1, func(near, far, index vec.Int) {
			inTurns(f, f.Arg("Count"), unroll, func(items int) {
				places := findItems(f, far, index, items)
				step := f.Arg("NearStep")
				for _, place := range places {
					if put {
						move(place, near)
					} else {
						move(near, place)
					}
					near.Advance(step)
				}
			})
		})
	})
}

// findItems returns the far addresses of the next items, and moves far and index past them.
func findItems(f *vec.Func, far, index vec.Int, items int) []vec.Int {
	places := make([]vec.Int, items)
	each := func(field string, do func(n int, by vec.Int)) {
		by := f.Arg(field)
		for n := range places {
			do(n, by)
		}
	}
	each("IndexStep", func(n int, step vec.Int) {
		places[n] = f.LoadInt(vec.I64, index.At(0))
		index.Advance(step)
	})
	each("Size", func(n int, size vec.Int) { places[n] = places[n].Shr(63).And(size).Add(places[n]) })
	each("Scale", func(n int, scale vec.Int) { places[n] = places[n].Mul(scale) })
	each("FarStep", func(n int, step vec.Int) {
		places[n] = places[n].Add(far)
		far.Advance(step)
	})
	return places
}

// An elementMover goes one element at a time, which a gather instruction beats by little on some CPUs, and loses to on others.
type elementMover struct {
	*vec.Func
	lane vec.Type
	put  bool
}

func (m elementMover) move(near, far vec.Addr) {
	if m.put {
		near, far = far, near
	}
	m.LoadInt(m.lane, far).Store(m.lane, near)
}

func (m elementMover) rows(across bool) {
	const batch = 4
	size := m.lane.Size()
	itemRows(m.Func, m.Int(0), 1, func(near, far, index vec.Int) {
		// Random reads within a row hide from the CPU that the next row follows.
		count, scale, ahead := m.Arg("Count"), m.Arg("Scale"), m.Arg("FarRow").Add(far).Sub(near)
		turn := func(items int) {
			if items > batch && !across {
				m.Prefetch(near.Indexed(ahead, 1), 1)
			}
			for first := 0; first < items; first += batch {
				places := make([]vec.Addr, min(batch, items))
				for i := range places {
					at := m.LoadInt(vec.I64, index.At(8*(first+i)))
					if places[i] = far.Indexed(at, size); across {
						places[i] = far.Indexed(at.Mul(scale), 1).Plus((first + i) * size)
					}
				}
				for i, place := range places {
					m.move(near.At((first+i)*size), place)
				}
			}
			near.Advance(items * size)
			if index.Advance(items * 8); across {
				far.Advance(items * size)
			}
			count.Advance(-items)
		}
		for _, items := range []int{4 * batch, batch, 1} {
			briefly(m.Func, count.AtLeast(items), func() { turn(items) })
		}
	})
}

// alike shares each index among four rows.
func (m elementMover) alike() {
	size := m.lane.Size()
	itemRows(m.Func, m.Int(0), 4, func(near, far, index vec.Int) {
		fars, nearRow := []vec.Int{far}, m.Arg("NearRow")
		for range 3 {
			fars = append(fars, fars[len(fars)-1].Add(m.Arg("FarRow")))
		}
		end := m.Arg("Count").Shl(3).Add(index)
		m.DoWhile(index.Below(end), func() {
			at := m.LoadInt(vec.I64, index.At(0))
			for row, to := range rowsAt(near, nearRow, 4) {
				m.move(to, fars[row].Indexed(at, size))
			}
			near.Advance(size)
			index.Advance(8)
		})
	})
}
