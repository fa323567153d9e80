package reduce

import (
	"math/bits"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/internal/ints"
	"github.com/stridewise/stridewise/strided"
)

// How a line is cut decides the order of its sum, so that depends on these
// constants and the layout alone. How many lines share a panel changes no bit.
const (
	chain = asm.Chain
	// stagedTile is the bytes in a tile that goes through scratch.
	stagedTile = 16 << 10
	// longTile bounds the elements in any tile, so that a loop soon lets the runtime in.
	longTile = 1 << 17
	// longRow bounds the elements in a tile's row, so that threads can share a long line.
	longRow = 1 << 15
	// longWhole bounds a row that is done whole, so that what waits for its passes stays in L1.
	longWhole = 1 << 12
	// smallTile is the elements below which a tile does not repay a call.
	smallTile = 512
	// maxLines bounds a panel, so that its lines' values stay in L1.
	maxLines = 1024
	// shortRow is the most vectors in a row that is folded together with others.
	shortRow = 16
	// tinyRow is the most elements in a row that shares its vector with others.
	tinyRow = 4
	// band is how many rows far apart in memory a prefetcher can follow at once.
	band = 8
)

// A tiling cuts the input into panels, and those into tiles.
type tiling struct {
	kept, reduced side
	// columns says that a tile's lines are its columns, so that each has a lane.
	columns bool
	// whole says that the op's loops for whole lines take the tiles.
	whole bool
	// stacks says that a panel is one line, whose tiles the loops take as the rows of one.
	stacks bool
	// band is as for asm.ReduceArgs, and repeats is how many rows of columns the loops take as one.
	band, repeats int
	lanes         int
	// read is the dtype in which the loops take the input, and a map writes the output.
	read strided.DType
	// channels is how many neighbouring lines pool their moments. A panel has them all.
	channels int
}

// sides returns the side that numbers a tile's rows, and the one that they run along.
func (t *tiling) sides() (rows, run *side) {
	if t.columns {
		return &t.reduced, &t.kept
	}
	return &t.kept, &t.reduced
}

// cut plans the tiles.
func (j *job) cut(e *dispatch.Executor) {
	j.lanes, j.read, j.band, j.channels = lanesOf(e, j.Compute), j.Compute, chain, 1
	if x := j.operands[input].dtype; j.Op.main.reads(x, j.Compute, e.ISA) && (!j.Op.maps || j.operands[output].dtype == x) {
		j.read = x
	}
	if j.pools() {
		j.channels = j.kept.dims[0].size / j.Groups
	}
	if j.repeats = j.rowsAsOne(); j.repeats > 1 {
		j.columns, j.whole, j.stacks, j.band = true, false, false, chain/2
		j.reduced.cut(min(longTile/2/j.kept.dims[0].size, chain*j.band*j.repeats), j.repeats)
		j.kept.cut(maxLines, 1)
		return
	}
	j.orient()
	if j.columns && j.Op.main.vector[j.isa][j.read].Columns == nil {
		j.read = j.Compute
	}
	j.stacks = j.canStack()
	j.extend()
	j.chooseWhole()
	lines := max(min(j.cutLines(e.Caches), maxLines, j.fairShare(e)), j.channels)
	switch {
	case j.stacks:
		j.kept.cut(1, 1)
	case j.channels > 1:
		j.kept.cut(lines, j.channels)
	case j.columns || j.reduced.length <= tinyRow:
		j.kept.cut(lines, 4*j.lanes)
	default:
		j.kept.cut(lines, 4)
	}
}

// chooseWhole decides whether the op's loops for whole lines serve, and lets them read a narrow dtype.
func (j *job) chooseWhole() {
	if j.whole = j.Op.whole != nil && j.hasWhole(j.Compute); j.whole {
		if x := j.operands[input].dtype; x == j.operands[output].dtype && j.hasWhole(x) {
			j.read = x
		}
	}
}

func (j *job) hasWhole(dtype strided.DType) bool {
	switch loops, n := &j.Op.whole[j.isa][dtype], j.reduced.length; {
	case j.columns:
		return loops.Columns != nil && n <= chain
	case j.Op == &LogSoftmax && n <= 8*j.lanes: // the passes take one logarithm for a whole vector of lines
		return false
	default:
		return loops.Rows != nil && n <= min(4*chain*j.lanes, longWhole)
	}
}

// rowsAsOne returns how many rows make whole spans of vectors, if the lines are a few long columns without gaps. Otherwise it returns 1.
func (j *job) rowsAsOne() int {
	across, along, size := &j.kept.dims[0], &j.reduced.dims[0], j.read.Size()
	isDense := func(o int) bool {
		return j.operands[o].dtype == j.read && across.stride[o] == size && along.stride[o] == across.size*size
	}
	if across.size > 8*j.lanes || !isDense(input) || j.Op.maps && !isDense(output) || j.Op.main.positional || j.isScalar() {
		return 1
	}
	repeats := max(4*j.lanes>>bits.TrailingZeros(uint(across.size)), 1)
	for repeats*across.size > maxLines || repeats > chain/2 || repeats*repeats > 2*along.size {
		repeats /= 2
	}
	// The extra calls are soon repaid only if most lanes would be idle.
	if along.size < chain/2 || across.size > j.lanes && along.size*across.size < longTile/8 {
		return 1
	}
	return repeats
}

// cutLines cuts the lines into tiles, and returns how many lines a panel should have.
func (j *job) cutLines(caches dispatch.Caches) int {
	// A panel stays in L1 if it goes through scratch, and otherwise in L2, unless it is read only once.
	staged, bytes := j.stages(input) || j.Op.maps && j.stages(output), min(caches.L2/8, longTile)
	if staged {
		bytes = caches.L1 / 3
	} else if j.whole {
		bytes = longTile * j.Compute.Size()
	}
	switch {
	case j.whole || j.Op.selects:
		if j.reduced.cut(longTile, 1); j.Op.selects {
			bytes = caches.L1 / 3
		}
		if j.columns {
			return j.fitting(bytes, 4*j.lanes, false)
		}
		return j.fitting(bytes, 4, j.interleaved() || j.whole && j.interleaves(output))
	case j.columns:
		return j.cutColumns(bytes, staged)
	}
	return j.cutRows(bytes, staged)
}

// fitting returns how many whole lines fit in some bytes. If they are transposed, it tries for whole vectors of them.
func (j *job) fitting(bytes, least int, transposed bool) int {
	if transposed {
		least = max(least, j.lanes)
	}
	return min(max(bytes/j.Compute.Size()/j.reduced.length, least), longTile/j.reduced.length)
}

// fairShare returns how many lines a panel may have, if each thread is to get two, or one
// of columns, whose slivers are slow to read. Long columns are shared by their tiles instead.
func (j *job) fairShare(e *dispatch.Executor) int {
	threads := e.Threads
	if threads > 1 {
		threads = e.ThreadsFor(threads, j.estimate())
	}
	if threads == 1 || j.reduced.tiles >= 2*threads && (j.columns || j.interleaved()) {
		return maxLines
	}
	least := ints.CeilDiv(stagedTile/j.read.Size(), j.reduced.span())
	if j.columns || j.interleaved() {
		return max(ints.CeilDiv(j.kept.length, 4*j.lanes*threads)*4*j.lanes, least)
	}
	return max(ints.CeilDiv(j.kept.length, 4*2*threads)*4, least)
}

// interleaved reports whether neighbouring lines are nearer in memory than a line's elements.
func (j *job) interleaved() bool { return j.kept.innermost().reach() < j.reduced.innermost().reach() }

// interleaves is interleaved for an operand that does not repeat.
func (j *job) interleaves(o int) bool {
	return ints.Abs(j.kept.innermost().stride[o]) < ints.Abs(j.reduced.innermost().stride[o])
}

// foldsShortRows reports whether the op is one fold, and has a loop that takes short rows where they lie.
func (j *job) foldsShortRows() bool {
	return !j.columns && !j.Op.revisits && !j.Op.maps && !j.Op.ordered && !j.stages(input) && j.Op.main.vector[j.isa][j.read].ShortRows != nil
}

// orient decides which way the lines lie in a tile.
func (j *job) orient() {
	j.columns = j.interleaved() || j.reduced.length == 1
	if n := j.reduced.length; j.Op.whole != nil && !j.interleaves(output) && n > chain && n <= longWhole {
		j.columns = false // one operand is transposed either way, and this way a line is one tile
	}
	rows, run := j.sides()
	short := j.shortRun()
	if j.foldsShortRows() && run.rank == 1 {
		short = 1
	} else if j.Op.main.places && !j.columns { // the lanes of a row would cost more to join than a transpose does
		short = max(short, 2*j.lanes)
	}
	// A run too short for the lanes is transposed, unless its side goes on and the other is short too.
	if n, other := run.dims[0].size, rows.dims[0].size; n <= short && other > n && (other >= 2*j.lanes || run.length <= short) {
		j.columns = !j.columns
	}
	j.columns = j.columns && (!j.Op.selects || j.reduced.length <= chain && j.knocksOut())
}

func (j *job) shortRun() int { return max(j.lanes/2, 3) }

// extend gives tiles a third dim, if two would make them small, or if the input has no gap at it.
func (j *job) extend() {
	rows, run := j.sides()
	deepens := func(s *side) bool { return s.rank > 1 && (s != &j.kept || j.Groups == 0 && !j.Op.selects) }
	n, least := run.dims[0].size, smallTile
	if j.Op.revisits { // it has several calls to repay
		least *= 2
	} else if j.Op.maps { // two operands would be staged
		least /= 4
	}
	gapless := func(s *side, most int) bool {
		return deepens(s) && s.dims[0].size <= most && s.dims[1].stride[input] == s.dims[0].size*s.dims[0].stride[input]
	}
	switch small := n*rows.dims[0].size < least; {
	case j.stacks:
	case (small || n <= j.shortRun()) && deepens(run):
		run.deepen(4 * j.lanes)
	case small && deepens(rows) && rows.dims[0].size <= chain/2:
		rows.deepen(4 * j.lanes)
	case !j.Op.maps && gapless(&j.kept, maxLines/4):
		j.kept.deepen(0)
	case j.Groups > 0 && gapless(&j.reduced, maxLines/4): // only the weights kept these dims apart
		j.reduced.deepen(0)
	}
}

// canStack reports whether there are only a few lines, each of many runs that a fold of rows can take where they lie.
func (j *job) canStack() bool {
	n := j.reduced.dims[0].size
	return !j.columns && !j.Op.maps && !j.Op.revisits && !j.stages(input) && j.reduced.rank > 1 && j.lanes > 1 &&
		n > j.shortRun() && n*j.kept.dims[0].size < 8*smallTile && j.reduced.length/n >= 4*j.kept.dims[0].size
}

// stages guesses whether an operand will go through scratch.
func (j *job) stages(o int) bool {
	rows, run := j.sides()
	return j.operands[o].dtype != j.read || run.innermost().stride[o] != j.read.Size() || run.hasGap(o) || rows.hasGap(o)
}

func lanesOf(e *dispatch.Executor, compute strided.DType) int {
	return max(e.VectorBytes()>>bits.TrailingZeros(uint(compute.Size())), 1)
}

// longestRow returns the most elements in a tile's row. A running sum, and a loop in Go, is one chain.
func longestRow(op *Op, lanes int) int {
	switch {
	case lanes == 1:
		return chain
	case op.serial:
		return 4 * chain * lanes
	case op.ordered:
		return 2 * longRow
	}
	return longRow
}

// cutRows cuts the lines, which are rows, and returns how many a panel should have.
func (j *job) cutRows(bytes int, staged bool) (lines int) {
	size, longest := j.Compute.Size(), min(longestRow(j.Op, j.lanes), longTile/j.channels)
	if staged && !j.Op.revisits {
		longest = min(longest, stagedTile/size)
	}
	// Lines that an operand interleaves are taken together, so that whole vectors are transposed.
	switch lines = 1; {
	case j.interleaved():
		lines = min(j.kept.innermost().size, 4*j.lanes)
		longest = min(longest, max(stagedTile/size/lines, 4*j.lanes))
	case j.Op.maps && j.interleaves(output):
		lines = j.lanes
		longest = min(longest, longTile/lines)
	}
	j.reduced.cut(longest, 4*j.lanes)
	if j.Op.revisits { // then the whole panel should fit, so long as its tiles repay their calls
		return max(lines, bytes/size/j.reduced.length, 4*smallTile/j.reduced.span())
	}
	return max(lines, bytes/size/j.reduced.span())
}

// cutColumns is cutRows for lines that are columns.
func (j *job) cutColumns(bytes int, staged bool) (lines int) {
	size := j.Compute.Size()
	switch {
	case staged && j.Op.main == &foldExp && j.reduced.length <= maxLines && j.lanes > 1: // so that the exponentials can wait in it
		j.reduced.cut(maxLines, 1)
	case staged && j.reduced.length > chain:
		j.reduced.cut(chain/2, j.lanes)
	case staged || j.lanes == 1 || j.Op.serial:
		j.reduced.cut(chain, 1)
	default:
		j.reduced.cut(min(chain*band, max(longTile/2/j.kept.dims[0].size/j.kept.inner.size, chain)), band)
	}
	if !j.stages(input) && ints.Abs(j.reduced.innermost().stride[input]) > 8*cacheLine {
		j.band = band
	}
	if !staged && (!j.Op.revisits || j.reduced.length > chain) {
		return min(maxLines, longTile/j.reduced.span())
	}
	return max(bytes/size/j.reduced.span(), 4*cacheLine/size)
}
