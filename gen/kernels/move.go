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
	var copies, transposes, gathers, scatters output.Literal
	for log := range 5 {
		size := 1 << log
		lane := machine.Unsigned(min(size, 8))
		copies.Set(log, output.Loop[abi.Args](b, fmt.Sprint("copy", size), func(f *vec.Func) {
			f.Fit(lane)
			loop.Copy(f, lane, size/lane.Size())
		}))
		gathers.Set(log, cellLoop(narrowest(b), size, true))
		scatters.Set(log, cellLoop(narrowest(b), size, false))
		if size == lane.Size() {
			transposes.Set(log, transposeTiles(b, lane))
		}
	}
	all.Set("Bytes", b.Bytes)
	all.Set("Copy", copies.Of("[5]Loop"))
	all.Set("Fence", output.LoopIfAble[abi.Args](b, "fence", (*vec.Func).Fence))
	all.Set("Transposes", transposes.Of("[5][4]Transpose"))
	all.Set("Gather", gathers.Of("[5]func(*Cells)"))
	all.Set("Scatter", scatters.Of("[5]func(*Cells)"))

	all.Set("ShuffleBytes", shuffles(narrowest(b), vec.I8))
	all.Set("ShuffleWords", shuffles(b, vec.I32))
	if b.Richer != nil {
		all.Set("ShuffleWide", shuffles(b.Richer, vec.I8))
	}
	return all
}

// transposeTiles returns a loop for each width of vector, so that short dims need no masks.
func transposeTiles(b *output.Backend, lane vec.Type) (tiles output.Literal) {
	add := func(b *output.Backend, stem string, n, rows int, move func(f *vec.Func, to, from, stride, step vec.Int)) {
		var tile output.Literal
		tile.Set("N", n)
		tile.Set("Rows", rows)
		tile.Set("Loop", output.Loop[abi.Args](b, fmt.Sprint(stem, lane.Size()), func(f *vec.Func) {
			f.Fit(lane)
			step, stride := f.Arg("Step", 1), f.Arg("Stride", 0)
			cover(f, "Rows", rows, func(row vec.Int) {
				to, from := row.Mul(stride).Add(f.Arg("Ptr", 0)), row.Shl(lane.Log()).Add(f.Arg("Ptr", 1))
				cover(f, "N", n, func(i vec.Int) {
					move(f, i.Shl(lane.Log()).Add(to), i.Mul(step).Add(from), stride, step)
				})
			})
		}))
		tiles.Set(len(tiles), tile)
	}
	for b := b; b != nil; b = b.Narrower {
		// A tile is as many columns as half the registers hold, and at least a Block of them.
		bytes := max(min(b.Vectors/2*lane.Size(), b.Bytes), vec.Block)
		add(b, "transpose", b.Bytes/lane.Size(), bytes/lane.Size(), func(f *vec.Func, to, from, stride, step vec.Int) {
			transposeTile(f, lane, bytes, to, from, stride, step)
		})
	}
	if side := vec.Block / 2 / lane.Size(); side >= 4 {
		add(narrowest(b), "transposeSmall", side, side, func(f *vec.Func, to, from, stride, step vec.Int) {
			transposeSmall(f, lane, to, from, stride, step)
		})
	}
	return tiles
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

// cover runs body at each multiple of tile below a field's value, but moves the last tile back to end there.
func cover(f *vec.Func, field string, tile int, body func(at vec.Int)) {
	at, last := f.Int(-tile), func() vec.Int { return f.Arg(field).Sub(tile) }
	f.DoWhile(vec.Anew(func() vec.Condition { return at.Below(last()) }), func() {
		at.Set(at.Add(tile).Min(last()))
		body(at)
	})
}

func shuffles(b *output.Backend, lane vec.Type) string {
	var family, loops output.Literal
	masked := false
	for sources := 1; sources <= abi.MaxSources; sources++ {
		stem := fmt.Sprintf("shuffle%dFrom%d", lane.Size(), sources)
		loops.Set(sources-1, output.Loop[abi.ShuffleArgs](b, stem, func(f *vec.Func) {
			masked = f.Has(machine.Masking, lane)
			shuffle(f, lane, sources)
		}))
	}
	family.Set("Lane", lane.Size())
	family.Set("Bytes", b.Bytes)
	family.Set("Masked", masked)
	family.Set("Loops", loops.Of("[MaxSources]func(*ShuffleArgs)"))
	return family.Of("Shuffle")
}

func shuffle(f *vec.Func, lane vec.Type, sources int) {
	f.Fit(lane)
	indices, taken, offsets := make([]vec.Value, sources), make([]vec.Mask, sources), make([]vec.Int, sources)
	none := f.Const(lane, -1)
	for s := range sources {
		indices[s], offsets[s] = f.Load(lane, f.Field("Index", s)), f.Arg("Offset", s)
		taken[s], none = indices[s].Greater(-1), none.And(indices[s])
	}
	some := none.Greater(-1)
	dst, src, dstStride, srcStride := f.Arg("Dst"), f.Arg("Src"), f.Arg("DstStride"), f.Arg("SrcStride")
	f.Repeat(f.Arg("Count"), func() {
		pick := func(s int) vec.Value { return f.Load(lane, src.Indexed(offsets[s], 1)).Shuffle(indices[s]) }
		result := pick(0)
		for s := 1; s < sources; s++ {
			result = taken[s].Select(pick(s), result)
		}
		if f.Has(machine.Masking, lane) {
			result.StoreMasked(dst.At(0), some)
		} else {
			result.Store(dst.At(0))
		}
		dst.Advance(dstStride)
		src.Advance(srcStride)
	})
}
