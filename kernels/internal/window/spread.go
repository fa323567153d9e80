package window

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/stridewise/stridewise/asm"
)

// reading returns how many vectors a tap picks from, where lanes lie along a dim that
// has run elements at each place, and whether they serve all the taps of a group.
func (s *slide) reading(dim, run int) (sources int, shared bool) {
	a := &s.axes[dim]
	width, span := int64(a.In)*int64(run), int64(a.taps()-1)*int64(a.Spacing())*int64(run)
	switch lanes := int64(s.lanes); {
	case width <= lanes:
		return 1, true
	case a.period > 0 && width <= 2*lanes: // then a vector can run on from one copy of the row into the next
		return 2, true
	case !a.skips() && (4*span <= lanes || !s.loops.Along.Masked): // narrow vectors pick from two at thrice the cost
		return 1, 4*span <= lanes
	case span <= lanes || width <= 2*lanes:
		return 2, true
	case a.skips():
		return 2, false
	}
	return 1, false
}

// A spreader deals the elements of a row to vectors. Each takes as many as it can
// without any of their taps lying further apart than the vectors that a tap reads.
type spreader struct {
	*table
	*asm.Along
	lanes, size, width int // the elements in a vector, the bytes in one, and the elements that a tap reads
	taps, spacing      int // the most in a window, and the elements between them
	combiner           int
	shared             bool
	last               int          // where the last tap's vectors start
	low, high          [maxTaps]int // the first and the last element of each tap of a group
}

// spread fills in the tables of a loop with lanes along the dim, which has run elements at each place.
func (t *table) spread(s *slide, dim, run int, a *asm.AlongArgs) {
	size := s.dtype.Size()
	if t.run != run {
		p := spreader{
			table: t, Along: &s.loops.Along, lanes: s.lanes, size: size,
			spacing: s.axes[dim].Spacing() * run, combiner: s.op.Combiner,
		}
		t.run, t.offsets, t.vectors = run, t.offsets[:0], t.vectors[:0]
		t.sources, p.shared = s.reading(dim, run)
		p.width = t.sources * s.lanes
		for i := range t.windows {
			p.taps = max(p.taps, t.windows[i].Count)
		}
		p.deal()
	}
	a.Second, a.Width = t.second(s.lanes)*size, min(t.length*run, s.lanes)*size
	a.Offsets, a.Vectors = &t.offsets[0], &t.vectors[0]
}

// second returns the elements from a tap's first vector to its second, which overlap if the row is short.
func (t *table) second(lanes int) int { return min(max(t.length*t.run-lanes, 0), lanes) }

func (p *spreader) deal() {
	row := len(p.windows) * p.run
	p.vectors = slices.Grow(p.vectors, (row+p.lanes)*p.size*p.taps*2)
	for at := 0; at < row; {
		// A last vector that overlaps the one before needs no mask, which only some machines have for free.
		count := p.lanes
		if back := row - p.lanes; at > back && back >= 0 && !p.Masked && p.measure(back, count) == count {
			at = back
		} else {
			count = p.measure(at, min(count, row-at))
		}
		end := asm.GroupEnd // the next group will overwrite any lanes too many
		if at+p.lanes > row {
			end -= count * p.size
		}
		if len(p.offsets) > 0 {
			p.offsets[len(p.offsets)-1] += int32(at * p.size)
		}
		for tap := range p.taps {
			p.addTap(tap, at, count)
		}
		p.offsets = append(p.offsets, int32(end), int32(-at*p.size))
		at += count
	}
}

// element returns where in the source a lane finds a tap. It repeats its last for those that it lacks.
func (p *spreader) element(w *asm.Window, within, tap int) int {
	return w.First*p.run + within + min(tap, w.Count-1)*p.spacing
}

// measure returns how many elements from at on, up to limit, can share a vector. It sets low and high for them.
func (p *spreader) measure(at, limit int) int {
	reads, more := p.taps, 0
	if p.shared {
		reads, more = 1, p.taps
	}
	for tap := range reads {
		p.low[tap], p.high[tap] = math.MaxInt32, 0
	}
	place, within := at/p.run, at%p.run
	for count := range limit {
		w := &p.windows[place]
		for tap := range reads {
			if max(p.high[tap], p.element(w, within, tap+more))-min(p.low[tap], p.element(w, within, tap)) >= p.width {
				return count
			}
		}
		for tap := range reads {
			p.low[tap], p.high[tap] = min(p.low[tap], p.element(w, within, tap)), max(p.high[tap], p.element(w, within, tap+more))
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
	if p.shared {
		tap = 0
	}
	from := p.low[tap]
	if len(p.offsets) > 0 && from >= p.last && p.high[tap] < p.last+p.width {
		p.offsets = append(p.offsets, asm.SamePlace)
		return p.last
	}
	if aligned := from &^ (p.lanes - 1); p.high[tap] < aligned+p.width && p.shared {
		from = aligned
	}
	p.last = max(min(from, p.length*p.run-p.width), 0)
	p.offsets = append(p.offsets, int32(p.last*p.size))
	return p.last
}

// addTap relies on every vector back end being little-endian.
func (p *spreader) addTap(tap, at, count int) {
	from, overlap := p.place(tap), p.lanes-p.second(p.lanes)
	start, bytes, weighs := len(p.vectors), p.Bytes, p.combiner == asm.WeighTaps
	if weighs {
		bytes *= 2
	}
	p.vectors = slices.Grow(p.vectors, bytes)[:start+bytes]
	index, weights, units := p.vectors[start:], p.vectors[start+p.Bytes:], p.size/p.Unit
	clear(index)
	place, within := at/p.run, at%p.run
	for lane := 0; lane < count*p.size; lane += p.size {
		w := &p.windows[place]
		element := p.element(w, within, tap) - from
		if element >= p.lanes {
			element += overlap
		}
		first, step := element*units, 1
		switch which := min(tap, 1); {
		case !weighs:
		case tap >= w.Count:
			first, step = -1, 0
		case p.size == 4:
			binary.LittleEndian.PutUint32(weights[lane:], math.Float32bits(w.Float32[which]))
		default:
			binary.LittleEndian.PutUint64(weights[lane:], math.Float64bits(w.Float64[which]))
		}
		for unit := range units {
			putIndex(index[lane+unit*p.Unit:], p.Unit, first+unit*step)
		}
		if within++; within == p.run {
			place, within = place+1, 0
		}
	}
}

func putIndex(to []byte, unit, index int) {
	if unit == 1 {
		to[0] = byte(index)
	} else {
		binary.LittleEndian.PutUint32(to, uint32(index))
	}
}
