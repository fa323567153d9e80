package kernels

import (
	"fmt"
	"slices"
	"unsafe"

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
		var dense output.Literal
		for log := range 4 {
			dense.Set(log, output.Loop[abi.ItemArgs](b, fmt.Sprint(way.dense, "Items", 1<<log), func(f *vec.Func) {
				moveDenseItems(f, machine.Unsigned(1<<log), way.put)
			}))
		}
		all.Set(way.name, output.Loop[abi.ItemArgs](b, way.name+"Items", func(f *vec.Func) { moveItems(f, way.put) }))
		all.Set(way.dense, dense.Of("[5]func(*ItemArgs)"))
	}
	all.Set("Join", output.Loop[abi.JoinArgs](b, "joinSegments", joinSegments))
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

// A mover copies one item. Its addresses may have an index only if it is unrolled.
type mover func(dst, src vec.Addr)

// byWidth writes body once for each way to move items of the given bytes, with the number of them
// worth moving in one turn. An item takes the widest move that fits it, and its last move overlaps
// the one before, so that none needs a mask. It uses up bytes.
func byWidth(f *vec.Func, bytes vec.Int, body func(unroll int, move mover)) {
	piece := func(to, from vec.Addr, width int) {
		if width <= 8 {
			f.LoadInt(machine.Unsigned(width), from).Store(machine.Unsigned(width), to)
			return
		}
		for at := 0; at < width; at += f.Bytes {
			f.LoadBytes(vec.U8, from.Plus(at), min(width, f.Bytes)).StoreBytes(to.Plus(at), min(width, f.Bytes))
		}
	}
	var from func(width int)
	from = func(width int) {
		one := func() { body(4, func(dst, src vec.Addr) { piece(dst, src, width) }) }
		several := func() {
			bytes.Advance(-width)
			body(1, func(dst, src vec.Addr) {
				pieceAt := func(at vec.Int) {
					to, from := at.Indexed(at, 1), at.Indexed(at, 1)
					to.Base, from.Base = dst.Base, src.Base
					piece(to, from, width)
				}
				piece(dst, src, width)
				if width == loop.Line {
					at := f.Int(width)
					f.While(at.Below(bytes), func() {
						pieceAt(at)
						at.Advance(width)
					})
				}
				pieceAt(bytes)
			})
		}
		if width == 1 {
			one()
			return
		}
		f.IfElse(bytes.Below(width), func() { from(width / 2) }, func() { f.IfElse(bytes.Is(width), one, several) })
	}
	from(loop.Line)
}

// inTurns runs body until it has covered count, unroll at a time and then singly. It uses up count.
func inTurns(f *vec.Func, count vec.Int, unroll int, body func(items int)) {
	for _, items := range slices.Compact([]int{unroll, 1}) {
		f.If(count.AtLeast(items), func() {
			f.DoWhile(count.AtLeast(items), func() {
				body(items)
				count.Advance(-items)
			})
		})
	}
}

// rowsAt returns the addresses of up to four rows, with one addition for them all.
func rowsAt(first, stride vec.Int, rows int) []vec.Addr {
	second := first.Add(stride)
	return []vec.Addr{first.At(0), second.At(0), first.Indexed(stride, 2), second.Indexed(stride, 2)}[:rows]
}

// moveItems finds the addresses of several items before it stores any. A CPU that is
// set not to speculate past stores would otherwise wait for each index in turn.
func moveItems(f *vec.Func, put bool) {
	near, far, index, step := f.Arg("Near"), f.Arg("Far"), f.Arg("Index"), f.Arg("NearStep")
	byWidth(f, f.Arg("Bytes"), func(unroll int, move mover) {
		inTurns(f, f.Arg("Count"), unroll, func(items int) {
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
			for _, place := range places {
				if put {
					move(place.At(0), near.At(0))
				} else {
					move(near.At(0), place.At(0))
				}
				near.Advance(step)
			}
		})
	})
}

func joinSegments(f *vec.Func) {
	var s abi.Segment
	row, dstStride := f.Int(0), f.Arg("DstStride")
	f.DoWhile(row.Below(f.Arg("Rows")), func() {
		segment := f.Arg("Segments")
		field := func(offset uintptr) vec.Int { return f.LoadInt(vec.I64, segment.At(int(offset))) }
		f.Repeat(f.Arg("Count"), func() {
			srcStride, rows := field(unsafe.Offsetof(s.SrcStride)), f.Arg("Rows").Sub(row).Min(f.Arg("Block"))
			src := row.Mul(srcStride).Add(field(unsafe.Offsetof(s.Src)))
			dst := row.Mul(dstStride).Add(f.Arg("Dst")).Add(field(unsafe.Offsetof(s.Offset)))
			byWidth(f, field(unsafe.Offsetof(s.Bytes)), func(unroll int, move mover) {
				inTurns(f, rows, unroll, func(items int) {
					from := rowsAt(src, srcStride, items)
					for i, to := range rowsAt(dst, dstStride, items) {
						move(to, from[i])
					}
					dst.Advance(dstStride.Shl(loop.Log2(items)))
					src.Advance(srcStride.Shl(loop.Log2(items)))
				})
			})
			segment.Advance(int(unsafe.Sizeof(s)))
		})
		row.Advance(f.Arg("Block"))
	})
}

// moveDenseItems goes one element at a time, which a gather instruction beats by little on some CPUs, and loses to on others.
func moveDenseItems(f *vec.Func, t vec.Type, put bool) {
	near, far, index := f.Arg("Near"), f.Arg("Far"), f.Arg("Index")
	ahead := f.Arg("Ahead").Add(far).Sub(near)
	const batch = 4
	inTurns(f, f.Arg("Count"), 4*batch, func(items int) {
		f.Prefetch(near.Indexed(ahead, 1), 1)
		for first := 0; first < items; first += batch {
			places := make([]vec.Addr, min(batch, items))
			for i := range places {
				places[i] = far.Indexed(f.LoadInt(vec.I64, index.At(8*(first+i))), t.Size())
			}
			for i, from := range places {
				to := near.At((first + i) * t.Size())
				if put {
					to, from = from, to
				}
				f.LoadInt(t, from).Store(t, to)
			}
		}
		near.Advance(items * t.Size())
		index.Advance(items * 8)
	})
}
