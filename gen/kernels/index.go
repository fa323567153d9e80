package kernels

import (
	"fmt"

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
	var gathers output.Literal
	for log := range 4 {
		gathers.Set(log, output.Loop[abi.ItemArgs](b, fmt.Sprint("gatherItems", 1<<log), func(f *vec.Func) {
			gatherItems(f, machine.Unsigned(1<<log))
		}))
	}
	all.Set("Range", output.Loop[abi.RangeArgs](b, "indexRange", indexRange))
	all.Set("Take", output.Loop[abi.ItemArgs](b, "takeItems", func(f *vec.Func) { moveItems(f, false) }))
	all.Set("Put", output.Loop[abi.ItemArgs](b, "putItems", func(f *vec.Func) { moveItems(f, true) }))
	all.Set("Gather", gathers.Of("[5]func(*ItemArgs)"))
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

// moveItems has a loop for each width of move. An item takes the widest that
// fits it, and its last move overlaps the one before, so none needs a mask.
func moveItems(f *vec.Func, put bool) {
	near, far, index := f.Arg("Near"), f.Arg("Far"), f.Arg("Index")
	each := func(body func(move func(offset *vec.Int, bytes int))) {
		f.Repeat(f.Arg("Count"), func() {
			i := f.LoadInt(vec.I64, index.At(0))
			dst, src := near, i.Shr(63).And(f.Arg("Size")).Add(i).Mul(f.Arg("Scale")).Add(far)
			if put {
				dst, src = src, dst
			}
			body(func(offset *vec.Int, bytes int) {
				to, from := dst.At(0), src.At(0)
				if offset != nil {
					to, from = dst.Indexed(*offset, 1), src.Indexed(*offset, 1)
				}
				for at := 0; at < bytes; at += f.Bytes {
					f.LoadBytes(vec.U8, from.Plus(at), min(bytes, f.Bytes)).StoreBytes(to.Plus(at), min(bytes, f.Bytes))
				}
			})
			near.Advance(f.Arg("NearStep"))
			far.Advance(f.Arg("FarStep"))
			index.Advance(f.Arg("IndexStep"))
		})
	}
	const widest = 64
	var from func(width int)
	from = func(width int) {
		last := f.Arg("Bytes").Sub(width)
		several := func() {
			each(func(move func(*vec.Int, int)) {
				at := f.Int(0)
				if width < widest {
					move(nil, width)
				} else {
					f.DoWhile(at.Below(last), func() {
						move(&at, width)
						at.Advance(width)
					})
				}
				move(&last, width)
			})
		}
		one := func() { each(func(move func(*vec.Int, int)) { move(nil, width) }) }
		if width == 1 {
			one()
			return
		}
		f.IfElse(last.Below(0), func() { from(width / 2) }, func() { f.IfElse(last.Is(0), one, several) })
	}
	from(widest)
}

func gatherItems(f *vec.Func, t vec.Type) {
	near, far, index, n := f.Arg("Near"), f.Arg("Far"), f.Arg("Index"), f.Arg("Count")
	for _, unroll := range []int{8, 1} {
		f.While(n.AtLeast(unroll), func() {
			for i := range unroll {
				f.LoadInt(t, far.Indexed(f.LoadInt(vec.I64, index.At(8*i)), t.Size())).Store(t, near.At(i*t.Size()))
			}
			near.Advance(unroll * t.Size())
			index.Advance(unroll * 8)
			n.Advance(-unroll)
		})
	}
}
