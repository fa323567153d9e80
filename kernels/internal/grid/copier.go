package grid

import (
	"unsafe"

	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/strided"
)

// A Copier copies and converts tiles between any two layouts, on one thread.
// Along a dim in which the destination repeats, it copies only once.
type Copier struct {
	pipeline dispatch.Pipeline
	dst, src dispatch.Box // strides
}

// Compile prepares to copy on w.
func (c *Copier) Compile(w *dispatch.Worker, tile dispatch.Tile, dst, src dispatch.Block) {
	c.dst, c.src = dst.Stride, src.Stride
	for d, stride := range dst.Stride {
		switch {
		case stride == 0:
			tile.Extent[d], tile.Ragged[d] = 1, false
		case stride < 0: // a pipeline writes forwards
			dst.Stride[d], src.Stride[d] = -stride, -src.Stride[d]
		}
	}
	c.pipeline.Compile(w, &dispatch.Program{Compute: dst.DType}, tile, dst, src)
}

// Run copies one tile, given its first element in each place.
func (c *Copier) Run(extent dispatch.Box, dst, src unsafe.Pointer) {
	for d, stride := range c.dst {
		switch {
		case stride == 0:
			extent[d] = 1
		case stride < 0:
			dst, src = unsafe.Add(dst, (extent[d]-1)*stride), unsafe.Add(src, (extent[d]-1)*c.src[d])
		}
	}
	c.pipeline.Refresh() // scratch changes without moving
	c.pipeline.Run(extent, dst, src)
}

// Finish must follow the last tile.
func (c *Copier) Finish() { c.pipeline.Finish() }

// Access returns what is done to the elements on their way.
func (c *Copier) Access() dispatch.Access { return c.pipeline.Access(0) | c.pipeline.Access(1) }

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
