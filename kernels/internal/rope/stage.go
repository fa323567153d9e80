package rope

import (
	"unsafe"

	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/kernels/internal/grid"
)

// A stage is an operand's tile as the loop sees it: in the operand's own memory, or in scratch.
type stage struct {
	stride dispatch.Box // the first is from pair to pair
	apart  int          // bytes between the elements of a pair

	scratch unsafe.Pointer
	grid.Stage
	// Each run that is copied has width elements for each pair. If a tile is split,
	// as when it takes only part of each half of a row, the second half is copied apart, from far bytes on.
	width, far int
	split      bool
}

func (s *stage) open(w *dispatch.Worker, r *rotation, operand int) {
	given, tile := r.Block(operand), r.Tile
	s.stride, s.apart, s.scratch = given.Stride, r.apart(operand), nil
	if r.isDirect(operand) {
		return
	}
	s.width, s.far, s.split = 1, s.apart, false
	room := tile.Extent
	if operand <= input {
		if room[0] *= 2; r.interleaved || !tile.Ragged[0] {
			s.width = 2
		} else {
			s.split = true
		}
	}
	given.Stride[0] = r.step[operand]
	var packed dispatch.Block
	packed, s.scratch = grid.Dense(w, r.dtype, room, dispatch.Box{1, given.Stride[1], given.Stride[2]})
	if s.stride, s.apart = packed.Stride, tile.Extent[0]*r.dtype.Size(); r.interleaved && operand <= input {
		s.stride[0], s.apart = 2*r.dtype.Size(), r.dtype.Size()
	}
	tile.Extent[0] *= s.width
	s.Open(w, tile, given, packed, operand == output)
}

// copy fills the scratch from an input's tile, or empties it into the output's.
func (s *stage) copy(extent dispatch.Box, at unsafe.Pointer) {
	extent[0] *= s.width
	if s.Copy(extent, at, s.scratch); s.split {
		s.Copy(extent, unsafe.Add(at, s.far), unsafe.Add(s.scratch, s.apart))
	}
}
