package gemm

import (
	"github.com/klauspost/cpuid/v2"

	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/internal/ints"
	"github.com/stridewise/stridewise/strided"
)

// A method is how a job reaches its right-hand matrix.
type method uint8

const (
	byPacking  method = iota // the tiles read panels that are packed a block at a time
	byWeights                // they read panels that were packed beforehand
	inPlace                  // they read the caller's memory
	byDots                   // dot products read the caller's memory
	byBlending               // the rows in the caller's memory are added up, for one row of the result
)

func (m method) String() string {
	return [...]string{"tiles on packed blocks", "tiles on packed weights", "tiles in place", "dot products", "weighted rows"}[m]
}

func (m method) usesTiles() bool { return m < byDots }

// A plan cuts a job into parts. Each is one block of the result, in a group of the batch's products.
// What decides the order of a sum, the method and blockDepth, does not depend on the threads.
type plan struct {
	shape   Shape
	isa     dispatch.ISA
	caches  dispatch.Caches
	method  method
	pairing pairing
	turned  bool           // the job computes the transpose, as bᵀ × aᵀ
	staged  [operands]bool // which operands go through scratch

	blockRows, blockColumns, blockDepth int
	chunkRows                           int // of a block, that are staged and finished at a time
	group                               int
	rowBlocks, columnBlocks, groups     int // groups are counted along the batch's first dim
	parts, nanos                        int
}

const (
	// fewRows is the most rows for which the right-hand matrix is worth neither packing nor keeping in a cache.
	fewRows = 24
	// streams is how many rows of a wide matrix the hardware prefetches well at once.
	streams = 8
	// page is the bytes beyond which the hardware does not prefetch.
	page = 4096
	// farApart is the bytes beyond which evenly spaced lines crowd into few of a cache's sets.
	farApart = 512
	// shallow is the most depth at which writing the results rivals working them out.
	shallow = 16
	// tallChunk is about the most rows that are staged and finished at a time.
	tallChunk = 192
	// readAtOnce is the most bytes of the right-hand matrix that one call of a loop streams through.
	readAtOnce = 4 << 20
	// partNanos is about the least that a part should take.
	partNanos = 2000
)

func (j *job) choose(e *dispatch.Executor) {
	j.plan = plan{shape: ShapeFor(e.ISA, j.Compute), isa: e.ISA, caches: e.Caches}
	cycles := j.consider()
	if j.rows > 1 && (j.packed == nil || j.staged[out]) || j.columns < j.shape.Lanes {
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
	each := cycles/3 + 4 // nanoseconds for one of the batch's products
	j.nanos = int(min(each*float64(j.batch.Len()), 1e9))
	j.cut()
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
	for _, i := range [...]int{out, residual, bias} {
		o := &j.operand[i]
		fits := j.columns == 1 || o.Step == s.Size || i == bias && o.Step == 0
		j.staged[i] = o.Ptr != nil && (o.DType != j.Compute || !fits)
	}
	rows, columns, depth, lanes := float64(j.rows), float64(j.columns), float64(j.depth), float64(s.Lanes)
	reads := b.DType == j.Compute || (j.rows <= fewRows || j.widensFreely()) && Reads(j.isa, j.Compute, b.DType)
	cycles := j.considerTiles(reads)
	if j.pairing == unpaired {
		// Each step of a sum takes a new line of a transposed a, so those must not crowd the cache.
		j.staged[left] = a.DType != j.Compute || ints.Abs(a.Step) > farApart && j.rows > fewRows && j.columns > s.Width
	} else {
		j.staged[left] = a.DType != j.leftType() || a.Step != a.DType.Size() || j.depth%2 == 1
	}
	if reads && j.rows <= fewRows && b.Stride == b.DType.Size() && (!j.isComplex() || j.rows == 1 && j.columns > 8) {
		// Adding up the lanes costs each result a few steps.
		dots := rows * columns * (float64(ints.CeilDiv(j.depth, s.Lanes))*0.6 + 2)
		// Where both wait for memory, their several streams are the faster, at least for one row.
		streamed := j.rows == 1 && columns*depth*float64(b.DType.Size()) > float64(j.caches.L2)
		if dots < cycles && (streamed || j.readCycles() < cycles) {
			cycles, j.method, j.pairing, j.staged[right] = dots, byDots, unpaired, false
		}
	}
	if j.method == inPlace && j.rows == 1 && Blends(j.isa, b.DType, j.columns) {
		j.method = byBlending
	}
	if !j.method.usesTiles() {
		j.staged[left] = a.DType != j.Compute || a.Step != s.Size && j.depth > 1
	}
	if j.staged[left] {
		cycles += j.moveCycles(a, rows*depth, lanes)
	}
	if j.staged[out] {
		cycles += j.moveCycles(&j.operand[out], rows*columns, lanes)
	}
	return cycles
}

// considerTiles is the part of consider that takes the right-hand matrix to the tiles, if they can read its dtype or not.
func (j *job) considerTiles(reads bool) float64 {
	s, b := &j.shape, &j.operand[right]
	j.pairing = unpaired
	switch runs := j.columns == 1 || b.Step == b.DType.Size(); {
	case j.packed != nil && j.packed.dtype == pairType:
		if j.method, j.pairing, j.staged[right] = byWeights, widePairs, false; j.mayPair {
			j.pairing = narrowPairs
		}
	case j.packed != nil:
		j.method, j.staged[right] = byWeights, !reads
	case j.mayPair && pairs(j.isa, j.Compute, b):
		j.method, j.pairing, j.staged[right] = byPacking, narrowPairs, true
	case reads && runs && (j.rows <= fewRows || !j.isWide()):
		j.method, j.staged[right] = inPlace, false
	default:
		j.method, j.staged[right] = byPacking, true
	}
	// Two multiply-adds start in a cycle, but a tile with few sums waits four for each.
	steps := max(float64(j.rows)*float64(ints.CeilDiv(j.columns, s.Lanes))/2, 4*float64(ints.CeilDiv(j.columns, s.Width)))
	if j.pairing == narrowPairs {
		steps /= 2
	}
	cycles := max(float64(j.depth)*steps, j.readCycles())
	if j.staged[right] {
		cycles += j.moveCycles(b, float64(j.depth)*float64(j.columns), float64(s.Lanes))
	}
	return cycles
}

// leftType returns the dtype in which the loops read the left-hand matrix.
func (j *job) leftType() strided.DType {
	if j.pairing == narrowPairs {
		return strided.BFloat16
	}
	return j.Compute
}

// widensFreely reports whether the tiles can widen narrow panels at no cost. AMD's cores
// do that beside their multipliers; on others it takes a turn from them.
func (j *job) widensFreely() bool { return j.packed != nil && cpuid.CPU.VendorID == cpuid.AMD }

// isWide reports whether the rows of the right-hand matrix lie much further apart than a panel's.
func (j *job) isWide() bool { return ints.Abs(j.operand[right].Stride) > 2*j.shape.Width*j.shape.Size }

// readCycles is the least that reading the right-hand matrix from a far cache takes.
func (j *job) readCycles() float64 {
	return float64(j.depth) * float64(j.columns) * float64(j.operand[right].DType.Size()) / 24
}

// moveCycles estimates the cost of staging some of an operand's elements.
func (j *job) moveCycles(o *Operand, elements, lanes float64) float64 {
	setup := 100.0
	if j.batch.Size[0] > 4 { // small products share it
		setup = 15
	}
	switch size := o.DType.Size(); {
	case o.Step == size:
		return setup + 2*elements/lanes
	case o.Stride == size:
		return setup + 5*elements/lanes
	}
	return setup + elements
}

// depthFor returns the depth at which a few panels and a chunk of rows share the second cache.
func (s Shape) depthFor(caches dispatch.Caches) int { return min(max(caches.L2/512/s.Size, 64), 1024) }

// cut sizes the blocks for the caches.
func (j *job) cut() {
	s, b, caches := &j.shape, &j.operand[right], j.caches
	j.blockRows, j.chunkRows = j.rows, Even(j.rows, tallChunk, 2*s.Height)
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
		depth, room = readAtOnce/run, readAtOnce
	case j.method == byWeights: // their depth is fixed
	case j.pairing != unpaired:
		depth, panelRow = 2*depth, panelRow/2
	case j.rows <= fewRows && j.isWide() && b.Step == b.DType.Size():
		depth = min(2*j.rows, 8) * streams // each row of b is read in long runs, and the sums wait in the cache
	}
	if j.blockDepth = Even(j.depth, depth, min(s.Lanes, depth)); j.method == byWeights {
		j.blockDepth = j.packed.depth
	}
	panels := min(room/j.blockDepth/panelRow, caches.L2/2/j.chunkRows/(s.Width*s.Size))
	j.blockColumns = Even(j.columns, max(panels*s.Width, s.Width, 64), s.Width)
	if j.depth <= shallow && j.columns > s.Width && ints.Abs(j.operand[out].Stride) > farApart {
		j.chunkRows = min(j.rows, fewRows) // writing takes most of the time, and should go along the rows
	}
	if j.staged[out] && j.blockDepth < j.depth { // the whole block's sums wait in scratch
		j.blockRows = Even(j.rows, max(caches.L2/(j.blockColumns*s.Size), tallChunk), 2*s.Height)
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
	if j.group = 1; j.batch.Size[0] > 1 && j.mayGroup() {
		j.group = min(int(partNanos/nanosEach)+1, j.batch.Size[0])
		if j.staged != [operands]bool{} || j.Activation.Op != nil {
			j.group = min(j.group, max(j.caches.L1/s.Size/(j.depth*(j.rows+max(j.columns, s.Lanes))+j.rows*j.columns), 1))
		}
	}
	j.groups = ints.CeilDiv(j.batch.Size[0], j.group)
	j.parts = products / j.batch.Size[0] * j.groups * j.rowBlocks * j.columnBlocks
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
