package dispatch

import (
	"encoding/binary"
	"math"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/internal/ints"
)

// A shuffle moves elements whose runs are short, reversed or a few apart. It takes the
// short inner loops whole, as a cell, and the next loop at most one vector's lanes at a
// time. Such a group of cells fills a whole number of vectors, and every group is alike.

// A pattern makes a few of each group's vectors from a few vectors of the source.
type pattern struct {
	loop func(*asm.ShuffleArgs)
	args asm.ShuffleArgs
	at   int // bytes from the start of the group
}

const (
	// maxCell is the most elements from the start of one cell of the output to the next.
	maxCell = 32
	// groupsToRepay is how often patterns must be used to repay working them out, in place of single moves.
	groupsToRepay = 24
	// gap marks an element of the output that is not part of it.
	gap = math.MinInt
)

// A group is what a shuffle moves at a turn. Offsets are in bytes from its first element.
type group struct {
	family      *asm.Shuffles
	size, lanes int
	// cell holds the source of each element from one cell to the next, and pitch is how many there are.
	cell            [maxCell]int
	pitch, srcPitch int
	gapped          bool
	filled          int // lanes of a vector, on average
	// cells is how many the group has, and vectors how many they fill.
	cells, vectors int
	// planes is how many indices of one more loop the group takes, which are these bytes apart.
	planes, dstPlane, srcPlane int
	// The group may read from low up to high.
	low, high int
}

// planShuffle makes m a shuffle, if it can be one and that beats moving the given elements at a time.
func (p *Pipeline) planShuffle(m *pass, atOnce int) bool {
	g := group{family: &p.worker.moves.ShuffleWords, size: m.dtype.Size()}
	if g.size < g.family.Lane {
		g.family = &p.worker.moves.ShuffleBytes
	}
	g.lanes = g.family.Bytes / g.size
	along, ok := g.describe(m)
	if !ok || p.tile.Total < groupsToRepay*g.lanes*g.vectors*atOnce {
		return false
	}
	first := len(p.patterns)
	outputs := asm.MaxOutputs // what was too many for one pattern is for the next
	if g.gapped {
		outputs = 1
	}
	for vector := 0; vector < g.vectors; {
		p.patterns = append(p.patterns, pattern{})
		outputs = g.pick(&p.patterns[len(p.patterns)-1], vector, min(outputs, g.vectors-vector))
		if vector += outputs; outputs == 0 {
			p.patterns = p.patterns[:first]
			return false
		}
	}
	m.patterns, m.cells, m.whole = p.patterns[first:], g.cells, along
	if g.planes > 1 {
		m.whole++
	}
	for loop := along; loop > 0; loop-- {
		m.swap(loop, loop-1)
	}
	m.stamps = p.worker.moves.Stamps[log2(g.size)][:asm.PlainStamps] // for a tile that is too short
	return true
}

// describe finds the group of a pass, and the loop that its lanes run along. It reports whether there is one.
func (g *group) describe(m *pass) (along int, ok bool) {
	cell := 1
	for ; m.size[along] < g.lanes; along++ {
		if along == 2 || m.ragged[along] {
			return 0, false
		}
		cell *= m.size[along]
	}
	g.pitch, g.srcPitch, g.planes = m.stride[along][0]/g.size, m.stride[along][1], 1
	if g.gapped = g.pitch != cell; g.lanes < 4 || g.pitch > maxCell {
		return 0, false
	}
	// A masked store takes about as long as that many plain ones.
	if g.filled = g.lanes * cell / g.pitch; g.gapped && (!g.family.Masked || g.filled < 8) {
		return 0, false
	}
	for i := range g.pitch {
		g.cell[i] = gap
	}
	for i := range cell {
		dst, src := 0, 0
		for loop := range along {
			dst += i % m.size[loop] * m.stride[loop][0] / g.size
			src += i % m.size[loop] * m.stride[loop][1]
			i /= m.size[loop]
		}
		if dst >= g.pitch {
			return 0, false
		}
		g.cell[dst], g.low, g.high = src, min(g.low, src), max(g.high, src)
	}
	// Channels that interleave in the source are parted together, from one read.
	if next := along + 1; next < 3 && !m.ragged[next] && m.size[next] <= asm.MaxSources && ints.Abs(m.stride[next][1]) < ints.Abs(g.srcPitch) {
		g.planes, g.dstPlane, g.srcPlane = m.size[next], m.stride[next][0], m.stride[next][1]
	}
	// Half as many cells need half the patterns, if they still fill whole vectors on both sides.
	g.cells, g.vectors = g.lanes, g.pitch
	for g.vectors%2 == 0 && (g.gapped || g.vectors > asm.MaxOutputs) && g.high-g.low+(g.cells/2-1)*ints.Abs(g.srcPitch)+g.size >= g.family.Bytes && g.cells > 1 {
		g.cells, g.vectors = g.cells/2, g.vectors/2
	}
	g.vectors *= g.planes
	for _, reach := range [...]int{(g.cells - 1) * g.srcPitch, (g.planes - 1) * g.srcPlane} {
		g.low, g.high = g.low+min(reach, 0), g.high+max(reach, 0)
	}
	g.high += g.size
	return along, g.high-g.low >= g.family.Bytes
}

// vector lists the sources of one of the group's vectors, and returns where it goes.
func (g *group) vector(v int, offsets []int) (at int) {
	plane, v := v%g.planes, v/g.planes
	i, start := v*g.lanes%g.pitch, v*g.lanes/g.pitch*g.srcPitch+plane*g.srcPlane
	for lane := range offsets {
		if offsets[lane] = g.cell[i]; g.cell[i] != gap {
			offsets[lane] += start
		}
		if i++; i == g.pitch {
			i, start = 0, start+g.srcPitch
		}
	}
	return v*g.family.Bytes + plane*g.dstPlane
}

// pick makes pt write as many vectors as it can up to most, from the given one on, and returns how many.
func (g *group) pick(pt *pattern, first, most int) int {
	var room [asm.MaxOutputs * 64]int
	for o := range most {
		at := g.vector(first+o, room[o*g.lanes:][:g.lanes])
		if o == 0 {
			pt.at = at
		}
		pt.args.To[o] = at - pt.at
	}
	sources, covered := 0, 0
	for _, loop := range g.family.Loops {
		if loop.Outputs > most {
			continue
		}
		offsets := room[:loop.Outputs*g.lanes]
		if covered != loop.Outputs {
			sources, covered = g.cover(&pt.args.From, offsets), loop.Outputs
		}
		// One source for each element would be no better than moving them one by one.
		if sources <= loop.Sources && sources < g.filled*loop.Outputs {
			if sources > 0 {
				pt.loop = loop.Loop
				g.index(&pt.args, offsets, sources)
			}
			return loop.Outputs
		}
	}
	return 0
}

// cover finds vectors of the source that hold all the offsets, in rising order. It returns how many, or one too many.
func (g *group) cover(from *[asm.MaxSources]int, offsets []int) int {
	for sources, end := 0, g.low; ; sources++ {
		ahead := uint(math.MaxUint) // what lies before the end wraps round, and so needs no branch
		for _, offset := range offsets {
			ahead = min(ahead, uint(offset-end))
		}
		switch {
		case ahead >= uint(g.high-end):
			return sources
		case sources == len(from):
			return sources + 1
		}
		start := min(end+int(ahead), g.high-g.family.Bytes)
		for rest := sources; rest < len(from); rest++ { // a loop may read more than it needs
			from[rest] = start
		}
		end = start + g.family.Bytes
	}
}

// index tells each lane of the outputs its source, and its place there.
func (g *group) index(a *asm.ShuffleArgs, offsets []int, sources int) {
	lane, bytes := g.family.Lane, g.family.Bytes
	perVector := log2(bytes)
	for i, offset := range offsets {
		source := -1 // the last that starts by the offset
		for _, from := range a.From[:sources] {
			if from <= offset {
				source++
			}
		}
		place := source&1*bytes + offset - a.From[source&(asm.MaxSources-1)]
		for part := 0; part < g.size; part += lane {
			at := i*g.size + part
			if o, at := at>>perVector%asm.MaxOutputs, at&(bytes-1)%64; lane == 1 {
				a.Source[o][at], a.Index[o][at] = byte(source), byte(place+part)
			} else {
				binary.LittleEndian.PutUint32(a.Source[o][at:], uint32(source))
				binary.LittleEndian.PutUint32(a.Index[o][at:], uint32(place+part)/4)
			}
		}
	}
}

// fitShuffle routes the patterns through the tile at hand, whose first loop holds at least one group.
func (m *pass) fitShuffle() {
	unit := Box{m.cells, 1, 1}
	for loop := 1; loop <= m.whole; loop++ {
		unit[loop] = m.now[loop]
	}
	m.route(&m.walk, unit, Box{0, 1, 2})
	for i := range m.patterns {
		m.patterns[i].args.Walk = m.walk
	}
}
