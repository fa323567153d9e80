package gemm

import "github.com/stridewise/stridewise/dispatch"

// A method is how a job reaches its right-hand matrix.
type method uint8

const (
	byPacking method = iota // the tiles read panels that are packed a block at a time
	byWeights               // they read panels that were packed beforehand
	inPlace                 // they read the caller's memory
	byDots                  // dot products read the caller's memory
)

func (m method) String() string {
	return [...]string{"tiles on packed blocks", "tiles on packed weights", "tiles in place", "dot products"}[m]
}

// A plan cuts a job into parts. Each is one block of the result, in a group of the batch's products.
// What decides the order of a sum, the method and blockDepth, does not depend on the threads.
type plan struct {
	shape  Shape
	isa    dispatch.ISA
	method method
	turned bool           // the job computes the transpose, as bᵀ × aᵀ
	staged [operands]bool // which operands go through scratch

	blockRows, blockColumns, blockDepth int
	chunkRows                           int // of a block, that are staged and finished at a time
	group                               int
	rowBlocks, columnBlocks, groups     int // groups are counted along the batch's first dim
	parts, nanos                        int
}

const (
	// fewRows is the most rows for which the right-hand matrix is worth neither packing nor keeping in a cache.
	fewRows = 24
	// streamDepth is how many rows of a wide matrix the hardware can prefetch at once.
	streamDepth = 16
	// tallChunk is a multiple of every tile's height.
	tallChunk = 96
	// partNanos is about the least that a part should take.
	partNanos = 2000
)

func (j *job) choose(e *dispatch.Executor) {
	j.plan = plan{shape: ShapeFor(e.ISA, j.Compute), isa: e.ISA}
	if j.packed != nil && (j.packed.shape != j.shape || !j.Transposed) {
		j.packed = nil
	}
	cycles := j.consider()
	if j.rows > 1 && j.packed == nil || j.columns < j.shape.Lanes {
		packed := j.packed
		j.packed = nil
		j.turn()
		if turned := j.consider(); turned < 0.9*cycles {
			cycles = turned
		} else {
			j.turn()
			j.packed = packed
			j.consider()
		}
	}
	each := cycles/3 + 20 // nanoseconds for one of the batch's products
	j.nanos = int(min(each*float64(j.batch.Len()), 1e9))
	j.cut(e.Caches)
	j.share(e, each)
}

// turn changes the job to its transpose.
func (j *job) turn() {
	for i := range j.operand {
		j.operand[i].Matrix = j.operand[i].T()
	}
	j.operand[left], j.operand[right] = j.operand[right], j.operand[left]
	j.slot[left], j.slot[right] = j.slot[right], j.slot[left]
	j.rows, j.columns, j.turned = j.columns, j.rows, !j.turned
}

// consider picks the method and what to stage, and estimates the cycles that one product then takes.
func (j *job) consider() float64 {
	s, a, b := &j.shape, &j.operand[left], &j.operand[right]
	rows, columns, depth, lanes := float64(j.rows), float64(j.columns), float64(j.depth), float64(s.Lanes)
	for _, i := range [...]int{out, right, residual, bias} {
		o := &j.operand[i]
		fits := j.columns == 1 || o.Step == s.Size || i == bias && o.Step == 0
		j.staged[i] = o.Ptr != nil && (o.DType != j.Compute || !fits)
	}
	j.staged[left] = a.DType != j.Compute

	// A tile with few sums waits for each, and two multiply-adds start in a cycle.
	vectors := float64(ceilDiv(j.columns, s.Lanes))
	cycles := depth * max(rows*vectors/2, 4*float64(ceilDiv(j.columns, s.Width)))
	switch {
	case j.packed != nil:
		j.method, j.staged[right] = byWeights, j.packed.dtype != j.Compute
	case !j.staged[right] && (j.rows <= fewRows || abs(b.Stride) <= 2*s.Width*s.Size):
		j.method = inPlace
	default:
		j.method, j.staged[right] = byPacking, true
	}
	if j.staged[right] {
		cycles += moveCycles(b, depth*columns, lanes)
	}

	if j.rows <= fewRows && b.Stride == b.DType.Size() && HasDots(j.isa, j.Compute, b.DType) {
		// Adding up the lanes costs each result a few steps. Packed panels are the faster to read for several rows.
		dots := rows * columns * (float64(ceilDiv(j.depth, s.Lanes))*0.6 + 2)
		if dots < cycles {
			cycles, j.method, j.staged[right] = dots, byDots, false
			j.staged[left] = j.staged[left] || a.Step != s.Size
		}
	}
	if j.staged[left] {
		cycles += moveCycles(a, rows*depth, lanes)
	}
	if j.staged[out] {
		cycles += moveCycles(&j.operand[out], rows*columns, lanes)
	}
	return cycles
}

// moveCycles estimates the cost of staging some of an operand's elements.
func moveCycles(o *Operand, elements, lanes float64) float64 {
	const setup = 100
	switch size := o.DType.Size(); {
	case o.Step == size:
		return setup + 2*elements/lanes
	case o.Stride == size:
		return setup + 5*elements/lanes
	}
	return setup + elements
}

// cut sizes the blocks for the caches.
func (j *job) cut(caches dispatch.Caches) {
	s := &j.shape
	panelRow := s.Width * s.Size
	depth, room := min(max(caches.L2/1024, 128), 1024)*4/max(s.Size, 4), caches.L2/4
	j.blockRows, j.chunkRows = j.rows, min(j.rows, tallChunk)
	columns := 0
	switch wide := abs(j.operand[right].Stride) > 2*panelRow; {
	case j.method == byDots:
		depth, columns = 16<<10/s.Size, max(s.Width, 64)
	case j.rows <= fewRows && j.method != byWeights && wide && j.operand[right].Step == j.operand[right].DType.Size():
		// Each row of b is read in long runs, and the sums wait in the cache.
		if depth, room = streamDepth, caches.L1/2; j.method == inPlace {
			room = caches.L2 / 4
		}
	case j.rows <= fewRows && j.staged[right]:
		depth, room = caches.L1/2/panelRow, caches.L1/2
	}
	j.blockDepth = Even(j.depth, depth, s.Lanes)
	if columns == 0 {
		columns = min(max(room/(j.blockDepth*panelRow), 1)*s.Width, max(caches.L2/4/j.chunkRows/panelRow, 1)*s.Width)
	}
	j.blockColumns = Even(j.columns, columns, s.Width)
	if j.staged[out] && j.blockDepth < j.depth { // the whole block's sums wait in scratch
		j.blockRows = Even(j.rows, max(caches.L2/4/(j.blockColumns*s.Size), tallChunk), tallChunk)
	}
}

// share cuts the blocks smaller until each thread has several, or groups small products.
func (j *job) share(e *dispatch.Executor, nanosEach float64) {
	s, products := &j.shape, j.batch.Len()
	if threads := e.ThreadsFor(e.Threads, j.nanos); threads > 1 && products < 4*threads {
		wanted := ceilDiv(4*threads, products)
		if panels := ceilDiv(j.columns, s.Width); panels >= wanted || j.rows <= fewRows {
			j.blockColumns = min(j.blockColumns, ceilDiv(panels, wanted)*s.Width)
		} else {
			across := ceilDiv(j.columns, j.blockColumns)
			j.blockRows = min(j.blockRows, roundUp(ceilDiv(j.rows, ceilDiv(wanted, across)), 2*s.Height))
		}
	}
	j.chunkRows = min(j.chunkRows, j.blockRows)
	j.rowBlocks, j.columnBlocks = ceilDiv(j.rows, j.blockRows), ceilDiv(j.columns, j.blockColumns)
	j.group = min(int(partNanos/nanosEach)+1, j.batch.Size[0])
	j.groups = ceilDiv(j.batch.Size[0], j.group)
	j.parts = products / j.batch.Size[0] * j.groups * j.rowBlocks * j.columnBlocks
}
