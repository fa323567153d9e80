package window

import (
	"math"
	"slices"

	"github.com/stridewise/stridewise/asm"
)

// A table holds the windows of a tile along one dim. It is kept for as long as the next tiles, of this call or a later one, have the same.
type table struct {
	key           tableKey
	windows       []asm.Window // whose First counts from the start of the tile's source
	first         int          // output
	start, length int          // of the source
	interior      bool

	// The same windows, for lanes along the dim; see asm.AlongArgs.
	run, taps int // run is the elements at each place along the dim, or 0 before they are spread
	offsets   []int32
	vectors   []uint32
}

// A tableKey is all that a table depends on, beside which outputs it is for.
type tableKey struct {
	Axis
	combiner, lanes, size int
}

// open empties the table, unless it is of use along a dim of s.
func (t *table) open(s *slide, dim int) {
	if key := (tableKey{s.axes[dim], s.op.Combiner, s.lanes, s.dtype.Size()}); key != t.key {
		t.key, t.windows = key, t.windows[:0]
	}
}

// describe sets the table to some outputs.
func (t *table) describe(a *Axis, first, count int) {
	same := count == len(t.windows)
	if same && first == t.first {
		return
	}
	interior := a.isInterior(first, count)
	same = same && interior && t.interior
	t.first, t.interior = first, interior
	if t.start, t.length = a.source(first, count); same {
		return
	}
	t.windows, t.run, t.taps = slices.Grow(t.windows[:0], count)[:count], 0, 1
	for at := range t.windows {
		w := &t.windows[at]
		a.Window(w, first+at)
		if w.First -= t.start; w.Count == 0 {
			w.First = 0
		}
		t.taps = max(t.taps, w.Count)
	}
}

// A spreader deals the elements of a row to vectors. Each takes as many as it can
// without any of their taps lying further apart than the vectors that a tap reads.
type spreader struct {
	*table
	lanes, size, width int // the elements in a vector, the bytes in one, and the elements that a tap reads
	spacing            int // elements between taps
	combiner           int
	last               int          // where the last tap's vectors start
	low, high          [maxTaps]int // the first and the last element of each tap of a group
}

// spread fills in the tables of a loop with lanes along the dim, which has run elements at each place.
func (t *table) spread(s *slide, dim, run int, a *asm.AlongArgs) {
	if t.run != run {
		t.run, t.offsets, t.vectors = run, t.offsets[:0], t.vectors[:0]
		p := spreader{
			table: t, lanes: s.lanes, size: s.dtype.Size(), width: s.sources(dim) * s.lanes,
			spacing: s.axes[dim].Spacing() * run, combiner: s.op.Combiner,
		}
		p.deal()
	}
	a.Second = t.second(s.lanes) * s.dtype.Size()
	a.Offsets, a.Vectors, a.Taps = &t.offsets[0], &t.vectors[0], t.taps
}

// second returns the elements from a tap's first vector to its second, which overlap if the row is short.
func (t *table) second(lanes int) int { return min(max(t.length*t.run-lanes, 0), lanes) }

func (p *spreader) deal() {
	row := len(p.windows) * p.run
	for at := 0; at < row; {
		// A last vector that overlaps the one before needs no mask, which only the widest vectors have for free.
		count := p.lanes
		if back := row - p.lanes; at > back && back >= 0 && p.lanes*p.size < 64 && p.measure(back, count) == count {
			at = back
		} else {
			count = p.measure(at, min(count, row-at))
		}
		stored := 0 // the next group will overwrite any lanes too many
		if at+p.lanes > row {
			stored = count
		}
		if len(p.offsets) > 0 {
			p.offsets[len(p.offsets)-1] = int32(at * p.size)
		}
		for tap := range p.taps {
			p.addTap(tap, at, count)
		}
		p.offsets = append(p.offsets, int32(stored), -1)
		at += count
	}
}

// measure returns how many elements from at on, up to limit, can share a vector. It sets low and high for them.
func (p *spreader) measure(at, limit int) int {
	for tap := range p.taps {
		p.low[tap], p.high[tap] = math.MaxInt32, 0
	}
	place, within := at/p.run, at%p.run
	for count := range limit {
		w := &p.windows[place]
		first := w.First*p.run + within
		for tap := range w.Count {
			if element := first + tap*p.spacing; max(p.high[tap], element)-min(p.low[tap], element) >= p.width {
				return count
			}
		}
		for tap := range w.Count {
			element := first + tap*p.spacing
			p.low[tap], p.high[tap] = min(p.low[tap], element), max(p.high[tap], element)
		}
		if within++; within == p.run {
			place, within = place+1, 0
		}
	}
	return limit
}

// place adds where a tap's vectors start, and returns it. That is a whole vector
// if it can be, and they stay within the row unless it is shorter than one.
func (p *spreader) place(tap int) int {
	from := p.low[tap]
	if p.combiner == asm.PickTap && len(p.offsets) > 0 && from >= p.last && p.high[tap] < p.last+p.width {
		p.offsets = append(p.offsets, -1)
		return p.last
	}
	if aligned := from &^ (p.lanes - 1); p.high[tap] < aligned+p.width {
		from = aligned
	}
	p.last = max(min(from, p.length*p.run-p.width), 0)
	p.offsets = append(p.offsets, int32(p.last*p.size))
	return p.last
}

func (p *spreader) addTap(tap, at, count int) {
	from, overlap := p.place(tap), p.lanes-p.second(p.lanes)
	words := p.size / 4
	index, weights := p.newVector(math.MaxUint32), []uint32(nil)
	if p.combiner == asm.WeighTaps {
		weights = p.newVector(0)
	}
	place, within := at/p.run, at%p.run
	for lane := range count {
		if w := &p.windows[place]; tap < w.Count {
			element := w.First*p.run + within + tap*p.spacing - from
			if element >= p.lanes {
				element += overlap
			}
			for word := range words {
				index[lane*words+word] = p.index(element*words + word)
			}
			switch which := min(tap, 1); {
			case weights == nil:
			case words == 1:
				weights[lane] = math.Float32bits(w.Float32[which])
			default: // every vector back end is little-endian
				bits := math.Float64bits(w.Float64[which])
				weights[2*lane], weights[2*lane+1] = uint32(bits), uint32(bits>>32)
			}
		}
		if within++; within == p.run {
			place, within = place+1, 0
		}
	}
}

// newVector adds a vector of one word. There is room after it for another, whose addition will not move it.
func (p *spreader) newVector(word uint32) []uint32 {
	start, words := len(p.vectors), p.lanes*p.size/4
	if word != 0 {
		p.vectors = slices.Grow(p.vectors, 2*words)
	}
	p.vectors = p.vectors[:start+words]
	vector := p.vectors[start:]
	for i := range vector {
		vector[i] = word
	}
	return vector
}

// index returns what a shuffle takes to mean a 32-bit word.
func (p *spreader) index(word int) uint32 {
	if p.lanes*p.size == 16 {
		return uint32(word)*0x04040404 + 0x03020100
	}
	return uint32(word)
}
