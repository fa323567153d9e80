package dispatch

import (
	"unsafe"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/strided"
)

// A Box has a number for each of a tile's dims, the innermost first.
type Box [3]int

// A Tile is the piece of a Space that a Pipeline takes at a time.
type Tile struct {
	Extent Box
	// Ragged marks the dims in which some tiles fall short of Extent.
	Ragged [3]bool
	// Total is the elements in all the tiles, which says how much preparation pays.
	Total int
	// Stream asks for the output to be written past the caches.
	Stream bool
	// InPlace says that the output is also an input.
	InPlace bool
}

// A Block is how one operand's elements lie within a tile.
type Block struct {
	DType  strided.DType
	Stride Box // in bytes
}

// A nest is the three loops of one pass: a tile's dims, reordered and merged.
type nest struct {
	size   Box                     // in a whole tile
	ragged [3]bool                 // whether size may fall short
	stride [3][asm.MaxOperands]int // by loop, then by operand
	loop   Box                     // the loop that each of the tile's dims is part of, or none
}

const none = 3

// plan takes the tile's dims in the given order. It leaves out those along which
// the output does not move, since what is broadcast need be prepared only once.
func (n *nest) plan(tile *Tile, order Box, places []place) {
	*n = nest{size: Box{1, 1, 1}, loop: Box{none, none, none}}
	at := -1
	for _, d := range order {
		if tile.Extent[d] == 1 || places[0].Stride[d] == 0 {
			continue
		}
		merges := at >= 0 && !n.ragged[at]
		for i := range places {
			merges = merges && places[i].Stride[d] == n.stride[at][i]*n.size[at]
		}
		if !merges {
			at++
			for i := range places {
				n.stride[at][i] = places[i].Stride[d]
			}
		}
		n.loop[d], n.ragged[at] = at, tile.Ragged[d]
		n.size[at] *= tile.Extent[d]
	}
	if at < 0 {
		for i := range places {
			n.stride[0][i] = places[i].DType.Size()
		}
	}
}

func (n *nest) swap(a, b int) {
	n.size[a], n.size[b] = n.size[b], n.size[a]
	n.ragged[a], n.ragged[b] = n.ragged[b], n.ragged[a]
	n.stride[a], n.stride[b] = n.stride[b], n.stride[a]
	for d, loop := range n.loop {
		switch loop {
		case a:
			n.loop[d] = b
		case b:
			n.loop[d] = a
		}
	}
}

// A place is a Block in an operand's own memory, or in scratch.
type place struct {
	Block
	operand int            // whose elements it holds, or noOperand
	scratch unsafe.Pointer // nil for the operand's own memory
}

const noOperand = -1
