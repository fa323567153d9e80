package gemm

import (
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/internal/ints"
)

// depthFor returns the depth at which a few panels and a chunk of rows share the second cache.
func (s Shape) depthFor(caches dispatch.Caches) int { return min(max(caches.L2/512/s.Size, 64), 1024) }

// cut sizes the blocks for the caches.
func (j *job) cut() {
	s, b, caches := &j.shape, &j.operand[right], j.caches
	j.blockRows, j.chunkRows = j.rows, ints.Even(j.rows, tallChunk, 2*s.Height)
	panelRow := s.Width * s.Size
	depth, room := s.depthFor(caches), caches.L2/4
	switch {
	case j.method == byDots:
		depth = max(caches.L1/2/min(j.rows, 4)/s.Size, 256)
		if j.rows <= 2 { // b is read only once, and the longer its runs the better
			room = readAtOnce
		}
		if j.rows == 1 && j.columns <= 4 { // so is a
			depth = caches.L2 / 8 / s.Size
		}
	case j.method == byBlending:
		run := min(j.columns*s.Size, caches.L1/3) // of sums, which stay in the nearest cache
		depth, room = min(readAtOnce/run, runsAtOnce), readAtOnce
	case j.method == byWeights: // their depth is fixed
	case j.pairing != unpaired:
		depth, panelRow = 2*depth, panelRow/2
	case j.rows <= fewRows && j.isWide() && b.Step == b.DType.Size():
		depth = min(2*j.rows, 8) * streams // each row of b is read in long runs, and the sums wait in the cache
	}
	if j.blockDepth = ints.Even(j.depth, depth, min(s.Lanes, depth)); j.method == byWeights {
		j.blockDepth = j.packed.depth
	}
	panels := min(room/j.blockDepth/panelRow, caches.L2/2/j.chunkRows/(s.Width*s.Size))
	if j.method == byDots {
		panels = min(panels, runsAtOnce/s.Width)
	}
	j.blockColumns = ints.Even(j.columns, max(panels*s.Width, s.Width, 64), s.Width)
	if j.depth <= shallow && j.columns > s.Width && ints.Abs(j.operand[out].Stride) > farApart {
		j.chunkRows = min(j.rows, fewRows) // writing takes most of the time, and should go along the rows
	}
	if j.staged[out] && j.blockDepth < j.depth { // the whole block's sums wait in scratch
		j.blockRows = ints.Even(j.rows, max(caches.L2/(j.blockColumns*s.Size), tallChunk), 2*s.Height)
	}
}

// share cuts the blocks smaller until each thread has several, or groups small products.
func (j *job) share(e *dispatch.Executor, nanosEach float64) {
	s, products := &j.shape, j.batch.Len()
	if threads := e.ThreadsFor(e.Threads, j.nanos); threads > 1 && products < 4*threads {
		wanted := ints.CeilDiv(4*threads, products)
		if j.method == byBlending { // its runs should be long
			wanted = ints.CeilDiv(threads, products)
		}
		if panels := ints.CeilDiv(j.columns, s.Width); panels >= wanted || j.rows <= fewRows {
			j.blockColumns = min(j.blockColumns, ints.CeilDiv(panels, wanted)*s.Width)
		} else {
			across := ints.CeilDiv(j.columns, j.blockColumns)
			j.blockRows = min(j.blockRows, ints.RoundUp(ints.CeilDiv(j.rows, ints.CeilDiv(wanted, across)), 4))
		}
	}
	j.chunkRows = min(j.chunkRows, j.blockRows)
	j.rowBlocks, j.columnBlocks = ints.CeilDiv(j.rows, j.blockRows), ints.CeilDiv(j.columns, j.blockColumns)
	j.group = j.groupSize(nanosEach)
	j.groups = ints.CeilDiv(j.batch.Size[0], j.group)
	j.parts = products / j.batch.Size[0] * j.groups * j.rowBlocks * j.columnBlocks
}

// groupSize returns how many products make a part. Their scratch must fit the nearest cache.
func (j *job) groupSize(nanosEach float64) int {
	if j.batch.Size[0] == 1 || !j.mayGroup() {
		return 1
	}
	size := min(int(partNanos/nanosEach)+1, j.batch.Size[0])
	if size > 1 && (j.staged != [operands]bool{} || j.Activation.Op != nil) {
		elements := j.depth*(j.rows+max(j.columns, j.shape.Lanes)) + j.rows*j.columns
		size = min(size, max(j.caches.L1/j.shape.Size/elements, 1))
	}
	return size
}

// mayGroup reports whether each step of a product is one call, which can then take several products.
func (j *job) mayGroup() bool {
	if j.chunkRows < j.rows || j.blockColumns < j.columns || j.blockDepth < j.depth {
		return false
	}
	switch j.method {
	case byDots:
		return !j.isComplex()
	case byPacking:
		return j.pairing == unpaired && j.columns <= j.shape.Width
	}
	return j.method == inPlace
}
