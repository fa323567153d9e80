package kernels

import (
	"fmt"

	"github.com/stridewise/stridewise/gen/abi"
	"github.com/stridewise/stridewise/gen/loop"
	"github.com/stridewise/stridewise/gen/machine"
	"github.com/stridewise/stridewise/gen/output"
	"github.com/stridewise/stridewise/gen/vec"
)

func moveFile() output.File {
	return output.File{Name: "move", Descriptors: []output.Descriptor{{
		Name: "Move", Doc: "holds each back end's moves.", Type: "[Backends]Moves", Entry: moves,
	}}}
}

func moves(b *output.Backend) (all output.Literal) {
	var copies, stamps, gathers, scatters output.Literal
	for log := range 5 {
		size := 1 << log
		lane := machine.Unsigned(min(size, 8))
		copies.Set(log, output.Loop[abi.Args](b, fmt.Sprint("copy", size), func(f *vec.Func) {
			f.Fit(lane)
			loop.Copy(f, lane, size/lane.Size())
		}))
		gathers.Set(log, cellLoop(narrowest(b), size, true))
		scatters.Set(log, cellLoop(narrowest(b), size, false))
		stamps.Set(log, stampsOf(b, size))
	}
	all.Set("Bytes", b.Bytes)
	all.Set("Copy", copies.Of("[5]Loop"))
	all.Set("CopyLong", output.LoopIfAble[abi.Args](b, "copyLong", copyLong))
	all.Set("Fence", output.LoopIfAble[abi.Args](b, "fence", (*vec.Func).Fence))
	all.Set("Stamps", stamps.Of("[5][]Stamp"))
	all.Set("Gather", gathers.Of("[5]func(*Cells)"))
	all.Set("Scatter", scatters.Of("[5]func(*Cells)"))

	all.Set("ShuffleBytes", shuffles(narrowest(b), vec.I8))
	if b.Bytes > vec.Block {
		all.Set("ShuffleWords", shuffles(b, vec.I32))
	} else {
		all.Set("ShuffleWords", shuffles(b, vec.I8))
	}
	if b.Richer != nil {
		all.Set("ShuffleWide", shuffles(b.Richer, vec.I8))
	}
	return all
}

// copyLong uses the CPU's own instruction, unless the two sides are aligned differently, which makes it slow on some CPUs.
func copyLong(f *vec.Func) {
	f.Fit(vec.U8)
	loop.Rows(f, func(start func(int) vec.Int) {
		dst, src := loop.Cursor{Type: vec.U8, Ptr: start(0)}, loop.Cursor{Type: vec.U8, Ptr: start(1)}
		bytes := f.Arg("N").Mul(f.Arg("Step", 0))
		f.IfElse(dst.Ptr.Sub(src.Ptr).HasBits(loop.Line-1), func() {
			loop.Run(f, bytes, func(s loop.Span) { s.Store(dst, s.Load(src)) })
		}, func() { f.CopyBytes(dst.Ptr, src.Ptr, bytes) })
	})
}

// stampsOf returns stamps of several sizes, so that short dims need no masks.
func stampsOf(b *output.Backend, size int) (stamps output.Literal) {
	add := func(b *output.Backend, n, rows, cost int, describe func(*vec.Func)) {
		var stamp output.Literal
		stamp.Set("N", n)
		stamp.Set("Rows", rows)
		stamp.Set("Cost", cost)
		stamp.Set("Loop", output.Loop[abi.Walk](b, fmt.Sprintf("stamp%dx%dOf%d", n, rows, size), describe))
		stamps.Set(len(stamps), stamp)
	}
	for _, n := range []int{1, 4} {
		add(narrowest(b), n, 1, 2+n, func(f *vec.Func) { moveElements(f, size, n) })
	}
	if size == vec.Block {
		return stamps
	}
	lane := machine.Unsigned(size)
	transposing := func(b *output.Backend, n, rows int, move func(f *vec.Func, to, from, stride, step vec.Int)) {
		add(b, n, rows, 4+(n+rows)/2+n*rows*size/b.Bytes*(4-lane.Log())/2, func(f *vec.Func) {
			f.Fit(lane)
			step, stride := f.Arg("Step", 1), f.Arg("Stride", 0)
			loop.Walk(f, false, func(dst, src vec.Int) { move(f, dst, src, stride, step) })
		})
	}
	for b := b; b != nil; b = b.Narrower {
		// The largest has as many columns as half the registers hold, and the smallest a Block of them.
		for bytes := max(min(b.Vectors/2*size, b.Bytes), vec.Block); bytes >= vec.Block; bytes /= 2 {
			transposing(b, b.Bytes/size, bytes/size, func(f *vec.Func, to, from, stride, step vec.Int) {
				transposeTile(f, lane, bytes, to, from, stride, step)
			})
		}
	}
	if side := vec.Block / 2 / size; side >= 4 {
		transposing(narrowest(b), side, side, func(f *vec.Func, to, from, stride, step vec.Int) {
			transposeSmall(f, lane, to.Copy(), from.Copy(), stride, step)
		})
	}
	return stamps
}

// moveElements moves 1 or 4 elements at each turn.
func moveElements(f *vec.Func, size, n int) {
	dstStep, srcStep := f.Arg("Step", 0), f.Arg("Step", 1)
	loop.Walk(f, true, func(dst, src vec.Int) {
		for i := range n {
			if i == 2 {
				dst, src = dst.Copy(), src.Copy()
				dst.AdvanceTimes(dstStep, 2)
				src.AdvanceTimes(srcStep, 2)
			}
			if i%2 == 0 {
				moveElement(f, size, dst.At(0), src.At(0))
			} else {
				moveElement(f, size, dst.Indexed(dstStep, 1), src.Indexed(srcStep, 1))
			}
		}
	})
}

func narrowest(b *output.Backend) *output.Backend {
	for b.Narrower != nil {
		b = b.Narrower
	}
	return b
}

// transposeTile moves the given bytes from each of as many rows as a vector has lanes.
func transposeTile(f *vec.Func, lane vec.Type, bytes int, to, from, stride, step vec.Int) {
	if bytes == loop.Line { // more rows than the hardware follows, each of which needs its next line soon
		ahead := from.Copy()
		for range f.Lanes {
			f.Prefetch(ahead.At(loop.Line), 1)
			ahead.Advance(step)
		}
	}
	// Where the columns would fill the registers, each half of them is loaded apart.
	for at, rows := 0, bytes/lane.Size(); at < rows; at += f.Vectors / 2 {
		columns := f.LoadTransposed(lane, from, step, bytes)[at:min(at+f.Vectors/2, rows)]
		to := to.Copy()
		if at > 0 {
			to.Advance(stride.Mul(at))
		}
		loop.StoreOrStream(f, to.Or(stride), f.Bytes == loop.Line, func(store func(vec.Value, vec.Addr)) {
			for _, column := range columns {
				store(column, to.At(0))
				to.Advance(stride)
			}
		})
	}
}

// transposeSmall moves a square whose side is half a Block.
func transposeSmall(f *vec.Func, lane vec.Type, to, from, stride, step vec.Int) {
	const half = vec.Block / 2
	rows := make([]vec.Value, half/lane.Size())
	for i := range rows {
		rows[i] = f.LoadBytes(lane, from.At(0), half)
		from.Advance(step)
	}
	pairs := make([]vec.Value, len(rows)/2)
	for i := range pairs {
		pairs[i], _ = rows[i].Zip(rows[i+len(pairs)])
	}
	for n := len(pairs); n > 1; n /= 2 {
		pairs = vec.ZipRound(pairs)
	}
	for _, pair := range pairs {
		for _, column := range []vec.Value{pair, pair.Swap(half)} {
			column.StoreBytes(to.At(0), half)
			to.Advance(stride)
		}
	}
}
