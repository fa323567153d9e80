package dispatch

import (
	"slices"

	"github.com/stridewise/stridewise/internal/ints"
	"github.com/stridewise/stridewise/strided"
)

// tileNanos is about how long a tile that needs no scratch may take. Each end of a loop drains
// the queue to memory, but a loop must also soon let the runtime in, even on its slow path.
const tileNanos = 20_000

// A tiling cuts a Space into tiles along its first three dims, and orders them.
type tiling struct {
	Tile
	tiles int
	// The tiles form a grid. order lists the dims in which it is more than one tile long, the fastest first.
	rank  int
	order [strided.MaxRank]uint8
	count [strided.MaxRank]int
}

// extent returns a tile's size along any of the space's dims.
func (t *tiling) extent(d int) int {
	if d < len(t.Extent) {
		return t.Extent[d]
	}
	return 1
}

// cut tiles a collapsed space that takes about nanos, and may reorder all its dims but the first.
func (t *tiling) cut(e *Executor, s *Space, program *Program, nanos int) {
	t.Total = s.Len()
	t.InPlace = s.inPlace()
	t.Stream = !t.InPlace && s.overflows(e.Caches.L3/4*3)
	smallest := 16
	for i := range s.Operands {
		smallest = min(smallest, s.Operands[i].DType.Size())
	}
	crossing := s.crossing(max(2*cacheLine/smallest, 16))
	crossed := crossing.count > 0
	budget := budget(e, s, program, crossed, nanos)
	if crossed && len(program.Steps) == 0 && s.Operands[0].DType == s.Operands[1].DType && !t.Stream {
		crossing.rows[0], budget = s.spareCrowdedSets(e, crossing.dims[0], crossing.rows[0], budget)
	}

	// An operand that runs along another dim gets whole cache lines of it first.
	t.Extent = crossing.bringIn(s, budget)
	for d := range t.Extent {
		others := t.Extent[0] * t.Extent[1] * t.Extent[2] / t.Extent[d]
		room := budget / others
		if d == 0 {
			room = max(room, cacheLine/smallest)
		}
		if d == 1 && !crossed && s.leapsBetweenRuns() {
			room = min(room, 16)
		}
		t.Extent[d] = max(t.Extent[d], fit(s.Size[d], room))
		t.Ragged[d] = t.Extent[d] < s.Size[d]
	}
	t.orderGrid(s, crossed && (nanos >= nanosToWake || e.ThreadsFor(2, nanos) == 1))
}

// fit returns the extent that cuts size into pieces of about room. Pieces are
// whole vectors where they can be, and the last is not much smaller than the rest.
func fit(size, room int) int {
	if size <= room+room/2 {
		return size
	}
	for _, unit := range [...]int{64, 16} {
		if room >= unit {
			return ints.Even(size, room, unit)
		}
	}
	return ints.Even(size, room, 1)
}

func (s *Space) inPlace() bool {
	for i := 1; i < len(s.Operands); i++ {
		if s.Operands[i].Ptr == s.Operands[0].Ptr {
			return true
		}
	}
	return false
}

// stalls reports whether the space is updated in place, and in rows that tread on each other.
func (s *Space) stalls(e *Executor) bool {
	out := &s.Operands[0]
	return s.Rank > 1 && e.treads(s.Size[0]*out.Stride[0], out.Stride[1], s.Size[1]) && s.inPlace()
}

// overflows reports whether the operands are too large for a cache, so that writing through it only costs a read.
func (s *Space) overflows(cache int) bool {
	for i := range s.Operands {
		o := &s.Operands[i]
		bytes := o.DType.Size()
		for d, size := range s.Size[:s.Rank] {
			if o.Stride[d] != 0 {
				bytes *= size
			}
		}
		cache = max(cache-bytes, -1)
	}
	return cache < 0
}

// budget returns about how many elements a tile should have.
func budget(e *Executor, s *Space, program *Program, crossed bool, nanos int) int {
	size, direct := program.Compute.Size(), program.isOnePass(e.ISA, s.Operands)
	for i := range s.Operands {
		if o := &s.Operands[i]; i == 0 || o.Stride[0] != 0 {
			size, direct = max(size, o.DType.Size()), direct && o.Stride[0] == o.DType.Size()
		}
	}
	switch {
	case crossed:
		return e.Caches.L1 / 3 / size
	case direct && !s.repeatsShortRun(size) && !s.stalls(e):
		tiles := nanos/tileNanos + 1
		if threads := e.ThreadsFor(MaxThreads, nanos); threads > 1 {
			tiles = max(tiles, 4*threads)
		}
		elements := max(s.Len()/tiles, e.Caches.L1/6/size)
		if program.isErratic() {
			return min(elements, smallRun/3*2) // fit may add half
		}
		return elements
	}
	return e.Caches.L1 / 6 / size // a pass needs room for three tiles, and for what is on its way
}

// repeatsShortRun reports whether a Pipeline may join the runs into longer ones, through scratch.
func (s *Space) repeatsShortRun(size int) bool {
	run := s.Size[0] * size
	if s.Rank == 1 || run >= repeatedRun {
		return false
	}
	return run < shortRun || slices.ContainsFunc(s.Operands, func(o Operand) bool { return o.Stride[0] != 0 && slices.Contains(o.Stride[1:min(s.Rank, 3)], 0) })
}

// leapsBetweenRuns reports whether some operand's next run is a page away, though one along
// the third dim is nearer. Only a few such leaps at a time can be prefetched and stay in cache.
func (s *Space) leapsBetweenRuns() bool {
	for i := range s.Operands {
		stride := &s.Operands[i].Stride
		if ints.Abs(stride[1]) >= page && stride[2] != 0 && ints.Abs(stride[2]) < page {
			return true
		}
	}
	return false
}

// orderGrid keeps the output's order, in which threads share the fewest of its lines. For byAll, the dims go by
// the shortest jump that any operand makes, so that a line is used up while it is in cache.
func (t *tiling) orderGrid(s *Space, byAll bool) {
	var jumps [strided.MaxRank]int
	t.rank, t.tiles = 0, 1
	for d, size := range s.Size[:s.Rank] {
		extent := t.extent(d)
		if extent == size {
			continue
		}
		t.count[d] = ints.CeilDiv(size, extent)
		t.tiles *= t.count[d]
		jumps[d] = s.Operands[0].Stride[d] * extent
		for i := 1; byAll && i < len(s.Operands); i++ {
			if jump := ints.Abs(s.Operands[i].Stride[d]) * extent; jump != 0 {
				jumps[d] = min(jumps[d], jump)
			}
		}
		at := t.rank
		for ; at > 0 && jumps[d] < jumps[t.order[at-1]]; at-- {
			t.order[at] = t.order[at-1]
		}
		t.order[at] = uint8(d)
		t.rank++
	}
}
