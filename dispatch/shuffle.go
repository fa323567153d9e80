package dispatch

import (
	"encoding/binary"
	"math"
	"unsafe"

	"github.com/stridewise/stridewise/asm"
)

// A shuffle moves elements whose runs are short, reversed or a few apart. It
// takes the short inner loops whole, as a cell, and the next loop one vector's
// lanes at a time. Such a group of cells fills a whole number of vectors, and
// each of those is the same pattern of a few vectors of the source, in every group.
type pattern struct {
	loop func(*asm.ShuffleArgs)
	args asm.ShuffleArgs
	at   int // bytes from the start of the group
}

const (
	// maxCell is the most elements from the start of one cell of the output to the next.
	maxCell = 32
	// groupsToRepay is how often patterns must be used to repay working them out.
	groupsToRepay = 6
	// gap marks an element of the output that is not part of it.
	gap = math.MinInt
)

// planShuffle makes m a shuffle, if it can be one.
func (p *Pipeline) planShuffle(m *pass) bool {
	size, family := m.dtype.Size(), &p.worker.moves.ShuffleWords
	if size < family.Lane {
		family = &p.worker.moves.ShuffleBytes
	}
	lanes, along, cell := family.Bytes/size, 0, 1
	for ; m.size[along] < lanes; along++ {
		if along == 2 || m.ragged[along] {
			return false
		}
		cell *= m.size[along]
	}
	pitch, srcPitch := m.stride[along][0]/size, m.stride[along][1]
	if lanes < 4 || pitch > maxCell || pitch > 8*cell || pitch != cell && !family.Masked ||
		p.tile.Total < groupsToRepay*lanes*pitch {
		return false
	}

	// Find the source of each element of the first cell, and what the first group may read.
	var sources [maxCell]int
	for i := range pitch {
		sources[i] = gap
	}
	low, high := 0, 0
	for i := range cell {
		dst, src := 0, 0
		for loop := range along {
			dst += i % m.size[loop] * m.stride[loop][0] / size
			src += i % m.size[loop] * m.stride[loop][1]
			i /= m.size[loop]
		}
		if dst >= pitch {
			return false
		}
		sources[dst], low, high = src, min(low, src), max(high, src)
	}
	low, high = low+min(0, (lanes-1)*srcPitch), high+max(0, (lanes-1)*srcPitch)+size
	if high-low < family.Bytes {
		return false
	}

	first, at, start := len(p.patterns), 0, 0
	for vector := range pitch {
		var offsets [64]int
		for lane := range lanes {
			if offsets[lane] = sources[at]; sources[at] != gap {
				offsets[lane] += start
			}
			if at++; at == pitch {
				at, start = 0, start+srcPitch
			}
		}
		p.patterns = append(p.patterns, pattern{at: vector * family.Bytes})
		if !p.patterns[len(p.patterns)-1].pick(family, offsets[:lanes], size, high) {
			p.patterns = p.patterns[:first]
			return false
		}
	}
	m.patterns, m.lanes = p.patterns[first:], lanes
	m.takeCell(along)
	return true
}

// pick covers the offsets with vectors of the source that end by high. It reports whether few enough do.
func (pt *pattern) pick(family *asm.Shuffle, offsets []int, size, high int) bool {
	for source := 0; ; source++ {
		start := math.MaxInt
		for _, offset := range offsets {
			if offset != gap {
				start = min(start, offset)
			}
		}
		if start == math.MaxInt {
			return true
		}
		// One source for each element would be no better than scalar moves.
		if source == min(asm.MaxSources, len(offsets)-1) {
			return false
		}
		start = min(start, high-family.Bytes)
		pt.loop, pt.args.Offset[source] = family.Loops[source], start
		index := pt.args.Index[source][:]
		for i, offset := range offsets {
			taken := offset != gap && offset < start+family.Bytes
			for part := 0; part < size; part += family.Lane {
				from := -1
				if taken {
					from, offsets[i] = offset-start+part, gap
				}
				if family.Lane == 1 {
					index[i*size+part] = byte(from)
				} else {
					binary.LittleEndian.PutUint32(index[i*size+part:], uint32(from>>2))
				}
			}
		}
	}
}

// takeCell makes the given loop the first. The loops that were inside it are now the patterns' business.
func (m *pass) takeCell(along int) {
	m.cell = along
	for loop := along; loop > 0; loop-- {
		m.swap(loop, loop-1)
	}
}

// shuffle runs the patterns over a tile, whose first loop holds at least one group.
func (m *pass) shuffle() {
	size := &m.now
	for loop := 1; loop <= m.cell; loop++ {
		size[loop] = 1
	}
	long, other := 1, 2
	if size[2] > size[1] {
		long, other = 2, 1
	}
	step, groups, last := &m.stride[0], size[0]/m.lanes, size[0]-m.lanes
	for i := range size[other] {
		dst, src := i*m.stride[other][0], i*m.stride[other][1]
		// The assembly takes the longer way through the groups and rows.
		at := 0
		if groups > size[long] {
			for row := range size[long] {
				m.repeat(dst+row*m.stride[long][0], src+row*m.stride[long][1], groups, step[0]*m.lanes, step[1]*m.lanes)
			}
			at = groups * m.lanes
		}
		for ; at < size[0]; at += m.lanes {
			from := min(at, last) // the last group overlaps the one before
			m.repeat(dst+from*step[0], src+from*step[1], size[long], m.stride[long][0], m.stride[long][1])
		}
	}
}

// repeat moves count groups, the first of which is at the given offsets.
func (m *pass) repeat(dst, src, count, dstStride, srcStride int) {
	for i := range m.patterns {
		pt := &m.patterns[i]
		if pt.loop == nil { // all gaps
			continue
		}
		a := &pt.args
		a.Dst, a.Src = unsafe.Add(m.args.Ptr[0], dst+pt.at), unsafe.Add(m.args.Ptr[1], src)
		a.Count, a.DstStride, a.SrcStride = count, dstStride, srcStride
		pt.loop(a)
	}
}
