package window

import (
	"unsafe"

	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/kernels/internal/grid"
)

const (
	// maxTaps bounds a window along one dim. A longer chain of sums would lose accuracy.
	maxTaps = 64
	// A table for lanes along a dim has an entry for each tap of each element in a row of a tile.
	leastEntries, mostEntries = 256, 4096
)

// source returns a bound on the extent of the input that a tile reads.
func (s *slide) source(tile *shape) shape {
	source := *tile
	for _, d := range s.passes {
		source[d] = s.axes[d].longestSource(tile[d])
	}
	return source
}

// footprint returns the most elements that a tile has, before or after any pass.
func (s *slide) footprint() int {
	source := s.source(&s.tile)
	most := 1.0 // the product of sizes from two tensors may overflow an int
	for done := 0; ; done++ {
		elements := 1.0
		for _, size := range source {
			elements *= float64(size)
		}
		if most = max(most, elements); done == len(s.passes) {
			return int(min(most, 1<<30))
		}
		source[s.passes[done]] = s.tile[s.passes[done]]
	}
}

// cut chooses the tile. It reports false if a single window is too large for one.
func (s *slide) cut(caches dispatch.Caches) bool {
	for d := range s.tile {
		if s.tile[d] = s.axes[d].Out; s.axes[d].taps() > maxTaps {
			return false
		}
	}
	s.limitTables()
	// Neighbouring tiles repeat some work, and short runs are slow, so a tile outgrows L1 before it gets thin.
	size := s.dtype.Size()
	s.shrink(caches.L1/2/size, rank-1, channels+2, s.thickness)
	s.shrink(caches.L2/8/size, channels+1, channels, s.thickness)
	s.shrink(caches.L2/4/size, planes-1, channels+1, func(int) int { return 1 })
	s.tiles = 1
	for d := range s.tile {
		s.count[d] = grid.CeilDiv(s.axes[d].Out, s.tile[d])
		s.tiles *= s.count[d]
	}
	return s.footprint() <= max(caches.L2/size, 1<<12)
}

// shrink halves the tile along some dims, the outermost first, until it fits or they are down to their least.
func (s *slide) shrink(elements, outer, inner int, least func(d int) int) {
	for d := outer; d >= inner; d-- {
		for floor := least(d); s.tile[d] > floor; {
			if s.footprint() <= elements {
				return
			}
			half := max((s.tile[d]+1)/2, floor)
			if d <= channels+1 && floor > 1 { // whole vectors
				half = min(grid.CeilDiv(half, 16)*16, s.tile[d]-1)
			}
			s.tile[d] = half
		}
	}
}

// thickness returns the least extent along a dim that keeps a tile efficient.
func (s *slide) thickness(d int) int {
	switch a := &s.axes[d]; {
	case d == channels:
		return 64
	case d == channels+1:
		return 16
	case a.Sampling == Pool && (a.reach() <= a.Stride || s.in.dtype == s.dtype && s.passes[0] == d):
		return 4 // nothing is computed twice, but later passes like several rows
	case a.Sampling == Pool:
		return int(min(4*a.reach()/a.Stride, int64(a.Out)))
	case a.In/2 >= a.Out || a.In == a.Out:
		return 1 // which leaves out the rows between taps
	default:
		return min(4*a.taps(), a.In) * max(a.Out/a.In, 1)
	}
}

// limitTables keeps a table of lanes small beside the cache, and beside the work that it serves.
func (s *slide) limitTables() {
	extent, total := s.source(&s.tile), s.tile.volume()
	for _, d := range s.passes {
		inner := 1
		for _, size := range extent[:d] {
			inner *= min(size, s.lanes)
		}
		if inner < s.lanes && inner > 0 {
			entries := min(max(total/16, leastEntries), mostEntries)
			if room := max(entries/(inner*s.axes[d].taps()), 16); room < s.tile[d] {
				s.tile[d] = min(grid.CeilDiv(grid.Even(s.tile[d], room), 16)*16, s.tile[d])
			}
		}
		extent[d] = s.tile[d]
	}
}

// chooseStaging sends an operand through scratch if it has another dtype, or lacks runs that fill a vector.
func (s *slide) chooseStaging() {
	source, first, last := s.source(&s.tile), s.passes[0], s.passes[len(s.passes)-1]
	s.in.staged = s.in.dtype != s.dtype || !s.suits(&s.in.view, &source, first, s.sources(first)*s.lanes)
	s.out.staged = s.out.dtype != s.dtype || !s.suits(&s.out.view, &s.tile, last, 0)
}

// suits reports whether a pass along a dim can work on a view, which needs rows
// of the given length at least if the lanes must lie along that dim.
func (s *slide) suits(v *view, extent *shape, dim, row int) bool {
	run, dims := v.run(extent, dim+1, s.dtype.Size())
	if dims > dim {
		return run >= row || run/extent[dim] >= s.lanes
	}
	return run >= max(s.lanes, 4)
}

// run returns the elements in the longest dense run that lies within the first dims of a view, and how many of them it covers.
func (v *view) run(extent *shape, limit, size int) (elements, dims int) {
	for elements = 1; dims < limit && (extent[dims] == 1 || v.stride[dims] == elements*size); dims++ {
		elements *= extent[dims]
	}
	return elements, dims
}

// sources returns how many vectors a tap reads, where lanes lie along a dim.
func (s *slide) sources(d int) int {
	if s.axes[d].skips() {
		return 2
	}
	return 1
}

// dense returns the view that packs an extent.
func (s *slide) dense(at unsafe.Pointer, extent *shape) view {
	v, bytes := view{ptr: at}, s.dtype.Size()
	for d, size := range extent {
		v.stride[d], bytes = bytes, bytes*size
	}
	return v
}

// locate returns where a tile starts in the output, and its extent. The innermost
// spatial dim goes slowest, since its table is the dearest to build.
func (s *slide) locate(tile int) (start, extent shape) {
	for _, d := range [...]int{0, 2, 3, 4, 5, 1} {
		if s.count[d] > 1 {
			start[d], tile = tile%s.count[d]*s.tile[d], tile/s.count[d]
		}
		extent[d] = min(s.tile[d], s.axes[d].Out-start[d])
	}
	return start, extent
}
