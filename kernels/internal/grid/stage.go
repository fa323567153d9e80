package grid

import (
	"unsafe"

	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/strided"
)

// A Stage copies and converts an operand's tiles to scratch, or an output's from it, on one thread.
type Stage struct {
	pipeline *dispatch.Pipeline // nil unless it is open
	isOutput bool
}

var pipelines dispatch.Pool[dispatch.Pipeline]

// Open prepares to copy on w.
func (s *Stage) Open(w *dispatch.Worker, tile dispatch.Tile, given, packed dispatch.Block, isOutput bool) {
	dst, src := packed, given
	if s.pipeline, s.isOutput = pipelines.Get(), isOutput; isOutput {
		dst, src = src, dst
	}
	s.pipeline.Compile(w, &dispatch.Program{Compute: dst.DType}, tile, dst, src)
}

// Copy does one tile, given its first element in each place.
func (s *Stage) Copy(extent dispatch.Box, given, packed unsafe.Pointer) {
	if s.pipeline.Refresh(); s.isOutput { // scratch changes without moving
		s.pipeline.Run(extent, given, packed)
	} else {
		s.pipeline.Run(extent, packed, given)
	}
}

// Close must follow the last tile. It does nothing unless the stage is open.
func (s *Stage) Close() {
	if s.pipeline != nil {
		s.pipeline.Finish()
		pipelines.Put(s.pipeline)
		s.pipeline = nil
	}
}

// Dense returns a Block that packs a tile, and scratch for it. It repeats along the dims in which like does.
func Dense(w *dispatch.Worker, dtype strided.DType, extent, like dispatch.Box) (dispatch.Block, unsafe.Pointer) {
	block, bytes := dispatch.Block{DType: dtype}, dtype.Size()
	for d := range extent {
		if like[d] != 0 {
			block.Stride[d], bytes = bytes, bytes*extent[d]
		}
	}
	return block, w.Scratch(bytes)
}
