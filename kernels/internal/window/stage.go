package window

import (
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/kernels/internal/grid"
)

// A stage is dense scratch for the tiles of an operand that the loops cannot use as it is.
type stage struct {
	view
	scratch buffer
	grid.Stage
	// slot says which of the Stage's three dims each of a tile's is part of. Those past them are looped over.
	slot shape
}

func (g *stage) open(w *dispatch.Worker, s *slide, o *operand, extent *shape) {
	if !o.staged {
		return
	}
	g.scratch.ptr = s.scratch(w, extent)
	g.view = g.scratch.pack(extent, s.dtype.Size())
	tile := dispatch.Tile{Extent: dispatch.Box{1, 1, 1}, Total: int(min(int64(extent.volume())*int64(s.tiles), 1<<30))}
	given, packed := dispatch.Block{DType: o.dtype}, dispatch.Block{DType: s.dtype}
	slot, slots := -1, len(tile.Extent)
	for d, size := range extent {
		if g.slot[d] = slots; size == 1 || slot == slots {
			continue
		}
		if slot < 0 || tile.Ragged[slot] || o.stride[d] != given.Stride[slot]*tile.Extent[slot] {
			if slot++; slot == slots {
				continue
			}
			given.Stride[slot], packed.Stride[slot] = o.stride[d], g.stride[d]
		}
		g.slot[d], tile.Ragged[slot] = slot, s.count[d] > 1
		tile.Extent[slot] *= size
	}
	g.Open(w, tile, given, packed, o == &s.out)
}

// copy fills the scratch from a tile of the input, or empties it into one of the output.
func (g *stage) copy(given view, extent *shape) {
	box, loops := dispatch.Box{1, 1, 1}, nest{dst: given.ptr, src: g.ptr}
	for d := range extent {
		if slot := g.slot[d]; slot < len(box) {
			box[slot] *= extent[d]
		} else {
			loops.add(extent[d], given.stride[d], g.stride[d])
		}
	}
	for at, packed := range loops.all {
		g.Copy(box, at, packed)
	}
}
