package dispatch

import (
	"math"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch/scalar"
)

const (
	// shortRun is the bytes below which a run is not worth a turn of a vector loop.
	shortRun = 32
	// repeatedRun is the bytes below which it pays to repeat an operand that is the same in every run.
	repeatedRun = 256
)

// move adds the pass that copies src to dst, which have one dtype, by the best means that their strides allow.
func (p *Pipeline) move(dst, src place) {
	places := [...]place{dst, src}
	m := p.add(p.reads(dst, src))
	m.plan(&p.tile, inwardOut(dst.Stride), places[:])
	m.scalar, m.dtype = scalar.Move{}, dst.DType
	m.access = p.chooseMove(m)
	p.note(served(dst, src), m.access)
	p.bind(m, places[:])
}

func (p *Pipeline) chooseMove(m *pass) Access {
	size, moves := m.dtype.Size(), &p.worker.moves
	stamps := moves.Stamps[log2(size)]
	dstStep, srcStep := m.stride[0][0], m.stride[0][1]
	run := m.size[0] * size
	// Masked stores around gaps are slower than a turn of the loop for each run.
	short := m.size[1] > 1 && (run < shortRun/2 || run < shortRun && m.stride[1][0] == run)

	across := 0 // the loop along which src is contiguous, if dst is along the first
	for loop := 1; loop < 3 && dstStep == size && srcStep != size && srcStep != 0; loop++ {
		if m.stride[loop][1] == size && moves.Bytes > 0 && cheapest(stamps, m.size[0], m.size[loop]).Rows > 1 {
			across = loop
		}
	}
	runs := dstStep == size && (srcStep == size || srcStep == 0)
	atOnce := 1
	if runs {
		atOnce = max(m.size[0]/4, 1) // a run costs as much as four single moves
	}
	roomy := across > 0 && min(m.size[0], m.size[across]) >= asm.MaxSources

	switch {
	case moves.Bytes == 0:
	case (short || !runs) && !roomy && p.planShuffle(m, atOnce):
		return Shuffle
	case across > 0:
		m.swap(1, across)
		m.stamps = stamps
		return Transpose
	case runs && (m.size[0] > 2 || !short):
		if m.vector = moves.Copy[log2(size)]; srcStep == 0 {
			return Splat
		}
		if !p.tile.Stream {
			m.vector = p.worker.copyLoop(size, m.size[0], m.size[1])
		}
		return Pack
	default:
		m.stamps = stamps[:asm.PlainStamps]
	}
	if m.size[0] < 4 && m.size[1] > m.size[0] {
		m.swap(0, 1)
	}
	return Gather
}

// copyLoop returns the best loop for rows of n adjacent elements. That for long ones gains by not reading
// the lines that it writes, which shows only outside L1.
func (e *Executor) copyLoop(size, n, rows int) asm.Loop {
	if e.moves.CopyLong != nil && n*size >= page && n*size*rows > e.Caches.L1 {
		return e.moves.CopyLong
	}
	return e.moves.Copy[log2(size)]
}

// inwardOut returns the dims in order of stride.
func inwardOut(stride Box) Box {
	order := Box{0, 1, 2}
	for _, i := range [...]int{0, 1, 0} {
		if stride[order[i]] > stride[order[i+1]] {
			order[i], order[i+1] = order[i+1], order[i]
		}
	}
	return order
}

// cheapest returns the stamp that covers some rows in the least time. Stamps' sides are powers of two.
func cheapest(stamps []asm.Stamp, n, rows int) (best *asm.Stamp) {
	least := math.MaxInt
	for i := range stamps {
		if s := &stamps[i]; s.N <= n && s.Rows <= rows {
			if cost := ((n-1)>>log2(s.N) + 1) * ((rows-1)>>log2(s.Rows) + 1) * s.Cost; cost < least {
				best, least = s, cost
			}
		}
	}
	return best
}

// fitStamp chooses the stamp for the tile at hand, and its way through it.
func (m *pass) fitStamp() {
	stamp, order := cheapest(m.stamps, m.now[0], m.now[1]), Box{0, 1, 2}
	// Lines that crowd the cache are used up before they are pushed out. The output's come first.
	halfWritten := stamp.N*m.dtype.Size() < cacheLine && crowds(m.stride[1][0], page/4)
	if stamp.Rows > 1 && crowds(m.stride[0][1], page/8) && !halfWritten {
		order = Box{1, 0, 2}
	}
	m.stamp = stamp.Loop
	m.walk.Step, m.walk.Stride, m.walk.Stream = [2]int(m.stride[0][:]), [2]int(m.stride[1][:]), m.args.Stream
	m.route(&m.walk, Box{stamp.N, stamp.Rows, 1}, order)
}

// route sets a walk to cover the tile at hand, taking its loops in the given order, and unit indices of each at a turn.
func (m *pass) route(walk *asm.Walk, unit, order Box) {
	var count Box
	for loop, size := range m.now {
		if count[loop] = 1; size > unit[loop] {
			count[loop] = (size-1)>>log2(unit[loop]) + 1
		}
	}
	// A loop of a turn or two is better outside.
	for _, i := range [...]int{1, 0, 1} {
		if inner, outer := count[order[i]], count[order[i+1]]; inner == 1 || inner == 2 && outer > 4 && unit[1] == 1 {
			order[i], order[i+1] = order[i+1], order[i]
		}
	}
	var gone [2]int // where the loop inside ends
	for level, loop := range order {
		walk.Count[level] = count[loop]
		for i := range gone {
			stride := m.stride[loop][i]
			walk.Next[level][i] = unit[loop]*stride - gone[i]
			walk.Back[level][i] = (m.now[loop] - count[loop]*unit[loop]) * stride
			gone[i] = m.now[loop] * stride
		}
	}
}
