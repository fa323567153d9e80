package kernels

import (
	"slices"

	"github.com/stridewise/stridewise/gen/abi"
	"github.com/stridewise/stridewise/gen/loop"
	"github.com/stridewise/stridewise/gen/output"
	"github.com/stridewise/stridewise/gen/vec"
)

func dotLoops(b *output.Backend) (loops output.Literal) {
	for _, d := range slices.Concat(floats, narrow, summedIntegers) {
		loops.Set(d.name, output.Loop[abi.DotArgs](b, "dot"+d.name, func(f *vec.Func) {
			repeatedly(f, []string{"A", "B", "C"}, func() { dots(f, d) })
		}))
	}
	return loops
}

func blendLoops(b *output.Backend) (loops output.Literal) {
	for _, d := range slices.Concat(floats, narrow) {
		loops.Set(d.name, output.Loop[abi.DotArgs](b, "blend"+d.name, func(f *vec.Func) { blend(f, d) }))
	}
	return loops
}

// dotStreams is how many rows of B are read at once. They are spread evenly over B, so that
// each stream runs on from one row into the next, and the hardware goes on prefetching it.
const dotStreams = 4

// dots covers the result with blocks of dotStreams columns, and then with single columns.
func dots(f *vec.Func, stored dtype) {
	d := dotBlock{f: f, t: summedIn(stored), stored: stored.lane, row: f.Int(0)}
	f.Fit(d.t)
	tallest := f.Vectors / 8
	if !d.t.IsFloat() { // a slow multiply leaves time to load B again for each row
		tallest = 1
	}
	for height := tallest; height > 0; height /= 2 {
		f.While(vec.Anew(func() vec.Condition { return d.row.Add(height).AtMost(f.Arg("Rows")) }), func() {
			d.column = f.Int(0)
			cover := func(width int, end func() vec.Int) {
				f.While(vec.Anew(func() vec.Condition { return d.column.Below(end()) }), func() {
					d.store(d.accumulate(height, width))
					d.column.Advance(1)
				})
			}
			cover(dotStreams, d.spread)
			d.column.Set(d.column.Mul(dotStreams))
			cover(1, func() vec.Int { return f.Arg("Columns") })
			d.row.Advance(height)
		})
	}
}

// blend adds the rows of B to C, each by its element of A: dotStreams at a time, and then the rest singly.
func blend(f *vec.Func, stored dtype) {
	t, k, spread := summedIn(stored), f.Int(0), f.Arg("Depth").Shr(loop.Log2(dotStreams))
	f.Fit(t)
	cover := func(streams int, end vec.Int) {
		f.While(k.Below(end), func() {
			var weights []vec.Value
			for _, at := range fourPlaces(k.Shl(t.Log()).Add(f.Arg("A")), spread.Shl(t.Log()))[:streams] {
				weights = append(weights, f.LoadSplat(t, at))
			}
			b, c, left := f.Arg("BStride").Mul(k).Add(f.Arg("B")), f.Arg("C"), f.Arg("Columns")
			rows := fourPlaces(b, f.Arg("BStride").Mul(spread))
			step := func(load func(vec.Type, vec.Addr) vec.Value) vec.Value {
				sum := load(t, c.At(0))
				for i, weight := range weights {
					sum = load(stored.lane, rows[i]).To(t).MulAdd(weight, sum)
				}
				return sum
			}
			f.While(left.AtLeast(f.Lanes), func() {
				step(f.Load).Store(c.At(0))
				b.Advance(f.Lanes * stored.lane.Size())
				c.Advance(f.Bytes)
				left.Advance(-f.Lanes)
			})
			loop.Tail(f, left, func(s loop.Span) { s.Tail.Store(c.At(0), step(s.Tail.Load)) })
			k.Advance(1)
		})
	}
	cover(dotStreams, spread)
	k.Set(k.Mul(dotStreams))
	cover(1, f.Arg("Depth"))
}

// A dotBlock is some rows of A against some of B, with a vector of partial sums for each pair.
type dotBlock struct {
	f           *vec.Func
	t, stored   vec.Type
	row, column vec.Int
}

// spread returns the columns from one of a block's to the next.
func (d dotBlock) spread() vec.Int { return d.f.Arg("Columns").Shr(loop.Log2(dotStreams)) }

// fourPlaces returns the addresses that are 0 to 3 strides past a pointer, and that move with it.
func fourPlaces(p, stride vec.Int) []vec.Addr {
	return []vec.Addr{p.At(0), p.Indexed(stride, 1), p.Indexed(stride, 2), p.Indexed(stride.Mul(3), 1)}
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
	a, b := f.Arg("AStride").Mul(d.row).Add(f.Arg("A")), f.Arg("BStride").Mul(d.column).Add(f.Arg("B"))
	rows, columns, left := fourPlaces(a, f.Arg("AStride")), fourPlaces(b, f.Arg("BStride").Mul(d.spread())), f.Arg("Depth")
	if height*width == 1 {
		sums[0][0] = d.alone(a, b, left)
	}
	step := func(load func(vec.Type, vec.Addr) vec.Value) {
		x := make([]vec.Value, height)
		for r := range x {
			x[r] = load(d.t, rows[r])
		}
		for c := range width {
			y := load(d.stored, columns[c]).To(d.t)
			for r := range x {
				sums[r][c].AddProduct(x[r], y)
			}
		}
	}
	f.While(left.AtLeast(f.Lanes), func() {
		step(f.Load)
		a.Advance(f.Bytes)
		b.Advance(f.Lanes * d.stored.Size())
		left.Advance(-f.Lanes)
	})
	loop.Tail(f, left, func(s loop.Span) { step(s.Tail.Load) })
	return sums
}

// alone starts a single dot product, with several sums lest each step wait for the last. It leaves a few vectors undone.
func (d dotBlock) alone(a, b, left vec.Int) vec.Value {
	f := d.f
	sums := []vec.Value{f.Zero(d.t), f.Zero(d.t), f.Zero(d.t), f.Zero(d.t)}
	bytes := f.Lanes * d.stored.Size()
	f.While(left.AtLeast(len(sums)*f.Lanes), func() {
		for i, sum := range sums {
			sum.AddProduct(f.Load(d.t, a.At(i*f.Bytes)), f.Load(d.stored, b.At(i*bytes)).To(d.t))
		}
		a.Advance(len(sums) * f.Bytes)
		b.Advance(len(sums) * bytes)
		left.Advance(-len(sums) * f.Lanes)
	})
	return sums[0].Add(sums[1]).Add(sums[2].Add(sums[3])).Var()
}

// store adds up the lanes of each sum. Neighbours share the steps, as many as fill a Block.
func (d dotBlock) store(sums [][]vec.Value) {
	f, size := d.f, d.t.Size()
	stride := f.Arg("CStride")
	at := stride.Mul(d.row).Add(d.column.Shl(d.t.Log())).Add(f.Arg("C"))
	results := fourPlaces(at, d.spread().Shl(d.t.Log()))
	for _, row := range sums {
		var totals []vec.Value // each has a result in its first lane
		for group := range slices.Chunk(row, vec.Block/size) {
			total := sumWithinBlocks(group, vec.Block/size)
			for bytes := f.Bytes / 2; bytes >= vec.Block; bytes /= 2 {
				total = total.Add(total.Swap(bytes))
			}
			lanes := []vec.Value{total}
			for n := 1; n < len(group); n *= 2 {
				lanes = append(lanes, vec.Bundle(lanes...).Swap(n*size).Split()...)
			}
			totals = append(totals, lanes...)
		}
		for c, total := range totals {
			total.StoreBytes(results[c], size)
		}
		at.Advance(stride)
	}
}

// sumWithinBlocks returns, in lane i of each Block, the sum of that Block of values[i].
// One value alone stands for them all.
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
