package dispatch

import (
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
	p.note(served(dst, src), p.chooseMove(m))
	p.bind(m, places[:])
}

func (p *Pipeline) chooseMove(m *pass) Access {
	size, moves := m.dtype.Size(), &p.worker.moves
	log := log2(size)
	dstStep, srcStep := m.stride[0][0], m.stride[0][1]
	short := m.size[0]*size < shortRun && m.size[1] > 1

	across := 0 // the loop along which src is contiguous, if dst is along the first
	for loop := 1; loop < 3 && dstStep == size && srcStep != size && srcStep != 0; loop++ {
		if m.stride[loop][1] == size && largestTranspose(&moves.Transposes[log], m.size[0], m.size[loop]) != nil {
			across = loop
		}
	}
	runs := dstStep == size && (srcStep == size || srcStep == 0)
	roomy := across > 0 && min(m.size[0], m.size[across]) > asm.MaxSources

	switch {
	case moves.Bytes == 0:
	case (short || !runs) && !roomy && p.planShuffle(m):
		return Shuffle
	case across > 0:
		m.swap(1, across)
		m.transposes = &moves.Transposes[log]
		return Transpose
	case runs && (m.size[0] > 2 || !short):
		if m.vector = moves.Copy[log]; srcStep == 0 {
			return Splat
		}
		return Pack
	}
	if m.size[0] < 4 && m.size[1] > m.size[0] {
		m.swap(0, 1)
	}
	return Gather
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

// largestTranspose returns the loop with the largest tile that fits, or nil.
func largestTranspose(tiles *[4]asm.Transpose, n, rows int) asm.Loop {
	for i := range tiles {
		if t := &tiles[i]; t.N <= n && t.Rows <= rows {
			return t.Loop
		}
	}
	return nil
}
