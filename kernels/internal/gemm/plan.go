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
	// farBytes is about what a cycle brings from a far cache.
	farBytes = 24
	// readAtOnce is the most bytes of the right-hand matrix that one call of a loop streams through.
	readAtOnce = 4 << 20
	// runsAtOnce is the most runs of it that such a call reads. Each may start with a miss, however short it is.
	runsAtOnce = 1 << 13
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
	b := &j.operand[right]
	reads := b.DType == j.Compute || (j.rows <= fewRows || j.widensFreely()) && Reads(j.isa, j.Compute, b.DType)
	cycles := j.considerTiles(reads)
	if reads && j.rows <= fewRows && b.Stride == b.DType.Size() {
		cycles = j.considerDots(cycles)
	}
	if j.method == inPlace && j.rows == 1 && Blends(j.isa, b.DType, j.columns) {
		j.method = byBlending
	}
	for _, i := range [...]int{out, residual, bias} {
		o := &j.operand[i]
		fits := j.columns == 1 || o.Step == j.shape.Size || i == bias && o.Step == 0
		j.staged[i] = o.Ptr != nil && (o.DType != j.Compute || !fits)
	}
	if j.staged[left] = !j.readsLeft(); j.staged[left] {
		cycles += j.moveCycles(left, j.rows, j.depth)
	}
	if j.staged[out] {
		cycles += j.moveCycles(out, j.rows, j.columns)
	}
	return cycles
}

// readsLeft reports whether the method should read the left-hand matrix where it is.
func (j *job) readsLeft() bool {
	a := &j.operand[left]
	switch runs := a.Step == a.DType.Size(); {
	case a.DType != j.leftType():
		return false
	case !j.method.usesTiles():
		return runs || j.depth == 1
	case j.pairing != unpaired:
		return runs && j.depth%2 == 0
	}
	// Each step of a sum takes a new line of a transposed a, so those must not crowd the cache.
	return ints.Abs(a.Step) <= farApart || j.rows <= fewRows || j.columns <= j.shape.Width
}

// considerDots changes to dot products if they beat the tiles' cycles, and returns the winner's.
func (j *job) considerDots(tiles float64) float64 {
	if j.isComplex() && (j.rows > 1 || j.columns <= 8) { // preparing a row takes as long as several dot products
		return tiles
	}
	// Adding up the lanes costs each result a few steps.
	dots := float64(j.rows) * float64(j.columns) * (float64(ints.CeilDiv(j.depth, j.shape.Lanes))*0.6 + 2)
	// Where both wait for memory, their several streams are the faster, at least for one row. Pairs keep up, as they take fewer instructions.
	streamed := j.rows == 1 && j.pairing == unpaired && j.rightBytes() > float64(j.caches.L2)
	if dots >= tiles || !streamed && j.rightBytes()/farBytes >= tiles {
		return tiles
	}
	j.method, j.pairing, j.staged[right] = byDots, unpaired, false
	return dots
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
	cycles := max(float64(j.depth)*steps, j.rightBytes()/farBytes)
	if j.staged[right] {
		cycles += j.moveCycles(right, j.depth, j.columns)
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

func (j *job) rightBytes() float64 {
	return float64(j.depth) * float64(j.columns) * float64(j.operand[right].DType.Size())
}

// moveCycles estimates the cost of staging some of an operand's elements.
func (j *job) moveCycles(operand, rows, columns int) float64 {
	o, elements, lanes, setup := &j.operand[operand], float64(rows)*float64(columns), float64(j.shape.Lanes), 100.0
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
