package vec

import (
	"math/bits"

	"github.com/stridewise/stridewise/gen/machine"
)

// Block is the bytes within which every target shuffles cheaply.
const Block = 16

// Shuffle returns x[index], with index modulo the lanes in a vector; an index
// of bytes must be in range. Every target takes lanes of 4 bytes, and lanes of 1
// if its vector is one Block.
func (x Value) Shuffle(index Value) Value { return x.Apply(machine.Shuffle, index.As(x.Type)) }

// Swap exchanges each group of bytes with its neighbour.
func (x Value) Swap(bytes int) Value {
	return x.with(func(r ...*machine.Reg) *machine.Reg { return x.f.m.Swap(r[0], bytes) })
}

// Fold combines all the lanes of x as a tree, and leaves the result in each.
func (x Value) Fold(combine func(a Value, b any) Value) Value {
	for bytes := x.f.Bytes / 2; bytes >= x.Type.Size(); bytes /= 2 {
		x = combine(x, x.Swap(bytes))
	}
	return x
}

// First returns the bits of the first lane.
func (x Value) First() Int { return Int{x.f, x.f.m.First(x.Type, x.single())} }

// Zip interleaves the lanes of x and y within each Block: their low halves, then their high halves.
func (x Value) Zip(y Value) (low, high Value) {
	zip := func(high bool) Value {
		return x.with(func(r ...*machine.Reg) *machine.Reg { return x.f.m.Zip(r[0], r[1], x.Type.Size(), high) }, y)
	}
	return zip(false), zip(true)
}

// Unzip returns the even Blocks of x and then y, and their odd Blocks.
func (x Value) Unzip(y Value) (even, odd Value) {
	unzip := func(odd bool) Value {
		return x.with(func(r ...*machine.Reg) *machine.Reg { return x.f.m.Unzip(r[0], r[1], odd) }, y)
	}
	return unzip(false), unzip(true)
}

// LoadTransposed reads the given bytes, a multiple of Block, from each of as
// many rows as a vector has lanes. It returns the columns.
func (f *Func) LoadTransposed(t Type, first, stride Int, bytes int) []Value {
	side := Block / t.Size() // of a square that fits one Block
	pieces, squares := f.Bytes/bytes, bytes/Block

	// A load puts each piece of a vector in place for nothing, so narrow rows save shuffles.
	zipped := make([][]Value, squares)
	row, apart := first.Copy(), stride.Shl(bits.TrailingZeros(uint(side/2)))
	for s := range zipped {
		var at Int
		for i := range side / 2 {
			at = row.Copy()
			var pair [2]Value
			for piece := range 2 * pieces {
				if piece < 2 {
					pair[piece] = f.LoadBytes(t, at.At(0), bytes)
				} else {
					pair[piece%2] = pair[piece%2].Insert(piece/2, at.At(0), bytes)
				}
				if piece < 2*pieces-1 {
					at.Advance(apart)
				}
			}
			low, high := pair[0].Zip(pair[1])
			zipped[s] = append(zipped[s], low, high)
			if i < side/2-1 {
				row.Advance(stride)
			}
		}
		row = at.Add(stride)
		for n := side; n > 2; n /= 2 {
			zipped[s] = ZipRound(zipped[s])
		}
	}

	columns := make([]Value, squares*side)
	for i := range side {
		var blocks []Value
		for _, square := range zipped {
			blocks = append(blocks, square[i])
		}
		for n := squares; n > 1; n /= 2 {
			blocks = unzipRound(blocks)
		}
		for s, column := range blocks {
			columns[s*side+i] = column
		}
	}
	return columns
}

// ZipRound is a perfect shuffle. As many as log2(len(rows)) of them transpose each Block.
func ZipRound(rows []Value) (next []Value) {
	for i, row := range rows[:len(rows)/2] {
		low, high := row.Zip(rows[i+len(rows)/2])
		next = append(next, low, high)
	}
	return next
}

// unzipRound is the inverse of a perfect shuffle, on whole Blocks.
func unzipRound(rows []Value) []Value {
	next := make([]Value, len(rows))
	for i := range len(rows) / 2 {
		next[i], next[i+len(rows)/2] = rows[2*i].Unzip(rows[2*i+1])
	}
	return next
}
