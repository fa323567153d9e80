package kernels

import (
	"slices"

	"github.com/stridewise/stridewise/gen/abi"
	"github.com/stridewise/stridewise/gen/loop"
	"github.com/stridewise/stridewise/gen/output"
	"github.com/stridewise/stridewise/gen/vec"
)

func dotLoops(b *output.Backend) (loops output.Literal) {
	for _, d := range slices.Concat(floats, narrow) {
		loops.Set(d.name, output.Loop[abi.DotArgs](b, "dot"+d.name, func(f *vec.Func) { dots(f, d) }))
	}
	return loops
}

// dots covers the result with blocks that have enough sums to hide the latency of each.
func dots(f *vec.Func, stored dtype) {
	d := dotBlock{f: f, t: summedIn(stored), stored: stored.lane, row: f.Int(0)}
	f.Fit(d.t)
	for height := f.Vectors / 8; height > 0; height /= 2 {
		f.While(f.Lazily(func() vec.Condition { return d.row.Add(height).AtMost(f.Arg("Rows")) }), func() {
			d.column = f.Int(0)
			for _, width := range []int{max(8/height, 4), 1} {
				f.While(f.Lazily(func() vec.Condition { return d.column.Add(width).AtMost(f.Arg("Columns")) }), func() {
					d.store(d.accumulate(height, width))
					d.column.Advance(width)
				})
			}
			d.row.Advance(height)
		})
	}
}

// A dotBlock is some rows of A against some of B, with a vector of partial sums for each pair.
type dotBlock struct {
	f           *vec.Func
	t, stored   vec.Type
	row, column vec.Int
}

// rowCursor reaches several rows of a matrix, four from each pointer.
type rowCursor struct {
	pointers       []vec.Int
	stride, thrice vec.Int
}

func newRowCursor(f *vec.Func, matrix string, first vec.Int, rows int) rowCursor {
	stride := f.Arg(matrix + "Stride")
	c := rowCursor{[]vec.Int{stride.Mul(first).Add(f.Arg(matrix))}, stride, stride.Mul(3)}
	if rows > 4 {
		c.pointers = append(c.pointers, stride.Shl(2).Add(c.pointers[0]))
	}
	return c
}

func (c rowCursor) at(row int) vec.Addr {
	p := c.pointers[row/4]
	return [...]vec.Addr{p.At(0), p.Indexed(c.stride, 1), p.Indexed(c.stride, 2), p.Indexed(c.thrice, 1)}[row%4]
}

func (c rowCursor) advance(bytes int) {
	for _, p := range c.pointers {
		p.Advance(bytes)
	}
}

// accumulate returns the partial sums, by row and then by column.
func (d dotBlock) accumulate(height, width int) [][]vec.Value {
	f := d.f
	sums := make([][]vec.Value, height)
	for r := range sums {
		for range width {
			sums[r] = append(sums[r], f.Zero(d.t))
		}
	}
	a, b, left := newRowCursor(f, "A", d.row, height), newRowCursor(f, "B", d.column, width), f.Arg("Depth")
	step := func(load func(vec.Type, vec.Addr) vec.Value) {
		x := make([]vec.Value, height)
		for r := range x {
			x[r] = load(d.t, a.at(r))
		}
		for c := range width {
			y := load(d.stored, b.at(c)).To(d.t)
			for r := range x {
				sums[r][c].Set(x[r].MulAdd(y, sums[r][c]))
			}
		}
	}
	f.While(left.AtLeast(f.Lanes), func() {
		step(f.Load)
		a.advance(f.Bytes)
		b.advance(f.Lanes * d.stored.Size())
		left.Advance(-f.Lanes)
	})
	loop.Tail(f, left, func(s loop.Span) { step(s.Tail.Load) })
	return sums
}

// store adds up the lanes of each sum. Neighbours share the steps, as many as fill a Block.
func (d dotBlock) store(sums [][]vec.Value) {
	f, size := d.f, d.t.Size()
	stride := f.Arg("CStride")
	at := stride.Mul(d.row).Add(d.column.Shl(d.t.Log())).Add(f.Arg("C"))
	for _, row := range sums {
		offset := 0
		for group := range slices.Chunk(row, vec.Block/size) {
			total := sumWithinBlocks(group, vec.Block/size)
			for bytes := f.Bytes / 2; bytes >= vec.Block; bytes /= 2 {
				total = total.Add(total.Swap(bytes))
			}
			total.StoreBytes(at.At(offset), len(group)*size)
			offset += vec.Block
		}
		at.Advance(stride)
	}
}

// sumWithinBlocks returns, in lane i of each Block, the sum of that Block of values[i].
// One value alone stands for them all, and so is added up in the same order.
func sumWithinBlocks(values []vec.Value, lanes int) vec.Value {
	for ; lanes > 1; lanes /= 2 {
		next := make([]vec.Value, (len(values)+1)/2)
		for i := range next {
			low, high := values[i].Zip(values[i+len(values)/2])
			next[i] = low.Add(high)
		}
		values = next
	}
	return values[0]
}
