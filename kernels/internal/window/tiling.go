package window

import "github.com/stridewise/stridewise/internal/ints"

const (
	// maxTaps bounds a window along one dim. A longer chain of sums would lose accuracy.
	maxTaps = 64
	// bundle is how many planes a loop with lanes along a dim likes to take at once.
	bundle = 4
	// A table for lanes along a dim has an entry for each tap of each element in a row of a tile.
	leastEntries, entryBytes = 256, 16
)

// source returns a bound on the extent of the input that a tile reads.
func (s *slide) source(tile *shape) shape {
	source := *tile
	for d := row; d < planes; d++ {
		if a := &s.axes[d]; !a.isIdentity() {
			source[d] = a.longestSource(tile[d])
		}
	}
	return source
}

// footprint returns the most elements that a tile has in scratch, and at any time.
func (s *slide) footprint() (scratch, most int) {
	extent := s.source(&s.tile)
	if most = extent.volume(); s.in.dtype != s.dtype {
		scratch = most
	}
	for i, d := range s.passes {
		s.advance(&extent, &s.tile, d)
		if most = max(most, extent.volume()); i < len(s.passes)-1 || s.out.dtype != s.dtype {
			scratch = max(scratch, extent.volume())
		}
	}
	return scratch, most
}

// cut chooses the tile. It reports false if a single window is too large for one.
func (s *slide) cut() bool {
	for d := range s.tile {
		if s.tile[d] = s.axes[d].Out; s.axes[d].taps() > maxTaps {
			return false
		}
	}
	s.limitTables()
	// Neighbouring tiles repeat some work, and short runs are slow, so a tile outgrows L1 before it gets thin.
	l1, l2 := s.caches.L1/s.dtype.Size(), s.caches.L2/s.dtype.Size()
	fits := s.shrink(l1, l2/8, s.thickness) || s.shrink(l2/8, l2/2, s.thinness)
	if s.tile[row] < s.axes[row].Out {
		cycle := s.axes[row].cycle()
		if s.cyclic = cycle <= s.tile[row]; s.cyclic {
			s.tile[row] -= s.tile[row] % cycle
		}
	}
	s.tiles = 1
	for d := range s.tile {
		if s.count[d] = 1; s.tile[d] < s.axes[d].Out {
			s.count[d] = ints.CeilDiv(s.axes[d].Out, s.tile[d])
		}
		s.tiles *= s.count[d]
	}
	if fits || s.axes[row].Sampling != Pool {
		return true
	}
	_, most := s.footprint()
	return most <= max(l2, 1<<12)
}

// shrink halves the tile along each dim, the outermost first, until they are
// down to their least. It stops, and reports true, once the footprint is within bounds.
func (s *slide) shrink(scratch, most int, least func(d int) int) bool {
	for d := rank - 1; d >= 0; d-- {
		for s.tile[d] > 1 {
			if a, b := s.footprint(); a <= scratch && b <= most {
				return true
			}
			half := max((s.tile[d]+1)/2, least(d))
			if d <= row && half > 16 { // whole vectors
				half = ints.RoundUp(half, 16)
			}
			if d == planes && half > bundle {
				half = ints.RoundUp(half, bundle)
			}
			if half >= s.tile[d] {
				break
			}
			s.tile[d] = half
		}
	}
	return false
}

// thickness returns the least extent along a dim that keeps a tile efficient.
func (s *slide) thickness(d int) int {
	run := 8192 / s.dtype.Size() // long enough for the CPU to prefetch
	switch a := &s.axes[d]; {
	case d == channels:
		return run
	case d == row:
		return max(run/s.tile[channels], 8)
	case d == planes && s.paired && s.axes[channels].In < s.lanes:
		return bundle
	case d >= planes || a.isIdentity():
		return 1
	case a.Sampling == Pool && (a.reach() <= a.Stride || s.in.dtype == s.dtype && (s.passes[0] == d || s.paired)):
		return 4 // nothing is computed twice, but later passes like several rows
	case a.Sampling == Pool:
		return int(min(4*a.reach()/a.Stride, int64(a.Out)))
	case a.In/2 >= a.Out && s.in.dtype != s.dtype:
		return 1 // which spares converting the rows between taps
	default:
		return min(4*a.taps(), a.In) * max(a.Out/a.In, 1)
	}
}

// thinness returns the least extent along a dim that a tile can have.
func (s *slide) thinness(d int) int {
	if d == channels {
		return max(s.lanes, 16)
	}
	return 1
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
			entries := max(min(total/16, s.caches.L1/entryBytes), leastEntries)
			if room := max(entries/(inner*s.axes[d].taps()), 16); room < s.tile[d] {
				s.tile[d] = ints.Even(s.tile[d], room, 16)
			}
		}
		s.advance(&extent, &s.tile, d)
	}
}

// maySpread reports whether lanes can lie along a dim, and their table would be used more than a
// few times. In one long row that is resized, each tile needs a new one, unless they are cyclic.
func (s *slide) maySpread(dim int) bool {
	a, rows, uses := &s.axes[dim], 1, 8*min(s.axes[channels].In, s.lanes)
	for d := dim + 1; d < rank && rows < uses; d++ {
		rows *= min(s.axes[d].Out, uses)
	}
	return s.loops.Along.Bytes > 0 && a.isFull() && (a.Sampling == Pool || a.Out <= leastEntries || dim == row && s.cyclic || rows >= uses)
}

// chooseStaging sends an operand through scratch if it has another dtype, or lacks runs that fill a vector.
func (s *slide) chooseStaging() {
	source, first, last := s.source(&s.tile), s.passes[0], s.passes[len(s.passes)-1]
	s.in.staged = s.in.dtype != s.dtype || !s.suits(s.in.at(&shape{}), &source, first, s.shortestRow())
	s.out.staged = s.out.dtype != s.dtype || !s.suits(s.out.at(&shape{}), &s.tile, last, 0)
}

// suits reports whether a pass along a dim can work on a view, which needs rows
// of the given length at least if the lanes must lie along that dim.
func (s *slide) suits(v view, extent *shape, dim, length int) bool {
	run, dims := v.run(extent, dim+1, s.dtype.Size())
	if dims > dim {
		return run >= length || run/extent[dim] >= s.lanes
	}
	return run >= max(s.lanes, 4)
}

// shortestRow returns the least elements that a loop with lanes along a row reads from it.
func (s *slide) shortestRow() int {
	if s.loops.Along.Masked {
		return 0
	}
	return s.lanes
}

// locate sets where a tile starts in the output, and its extent. The spatial dims go
// slowest, so that their tables last, and of those the one whose table is the dearest.
func (s *slide) locate(tile int, start, extent *shape) {
	for _, d := range [...]int{channels, planes, planes + 1, column, column + 1, row} {
		if s.count[d] > 1 {
			start[d], tile = tile%s.count[d]*s.tile[d], tile/s.count[d]
		}
		extent[d] = min(s.tile[d], s.axes[d].Out-start[d])
	}
}
