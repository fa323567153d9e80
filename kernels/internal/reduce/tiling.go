package reduce

import (
	"math/bits"

	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/internal/ints"
	"github.com/stridewise/stridewise/strided"
)

// How a line is cut decides the order of its sum, so that depends on these
// constants and the layout alone. How many lines share a panel changes no bit.
const (
	// chain is the most terms that are added one after another.
	chain = 128
	// stagedTile is the bytes in a tile that goes through scratch.
	stagedTile = 16 << 10
	// longTile bounds the elements in any tile, so that a loop soon lets the runtime in.
	longTile = 1 << 17
	// smallTile is the elements below which a tile does not repay a call.
	smallTile = 512
	// maxLines bounds a panel, so that its lines' values stay in L1.
	maxLines = 1024
	// shortRow is the most vectors in a row that is folded together with others.
	shortRow = 16
	// tinyRow is the most elements in a row that shares its vector with others.
	tinyRow = 4
)

// A tiling cuts the input into panels, and those into tiles.
type tiling struct {
	kept, reduced side
	// columns says that a tile's lines are its columns, so that each has a lane.
	columns bool
	// tiny says that the lines are adjacent rows, of which a vector holds several.
	tiny  bool
	lanes int
	// read is the dtype in which the loops take the input, and a map writes the output.
	read strided.DType
	// channels is the size of a group, and together how many panels in a row it takes. They make up one part.
	channels, together int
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
	j.lanes, j.read, j.together = lanesOf(e, j.Compute), j.Compute, 1
	if x := j.operands[input].dtype; j.Op.first.reads(x, j.Compute, e.ISA) && (!j.Op.maps || j.operands[output].dtype == x) {
		j.read = x
	}
	if j.tiny = j.hasTinyRows(); j.tiny {
		j.columns = false
	} else {
		j.orient()
	}

	lines := max(min(j.cutLines(e.Caches), maxLines, j.fairShare(e.Threads)), 1)
	switch {
	case j.Groups > 0:
		j.cutGroups(lines)
	case j.columns || j.tiny:
		j.kept.cut(lines, 4*j.lanes)
	default:
		j.kept.cut(lines, 4)
	}
}

// cutLines cuts the lines into tiles, and returns how many lines a panel should have.
func (j *job) cutLines(caches dispatch.Caches) int {
	// A panel stays in L1 if it goes through scratch, and otherwise in L2.
	staged, bytes := j.stages(input) || j.Op.maps && j.stages(output), min(caches.L2/8, longTile)
	if staged {
		bytes = caches.L1 / 3
	}
	switch {
	case j.Op.selects:
		j.reduced.cut(longTile, 1)
		return min(max(caches.L1/16/j.reduced.length, j.lanes), longTile/j.reduced.length)
	case j.columns:
		return j.cutColumns(bytes, staged)
	}
	return j.cutRows(bytes)
}

// fairShare returns how many lines a panel may have, if each thread is to get a few.
// Columns are not cut into slivers, as long ones can be shared by their tiles.
func (j *job) fairShare(threads int) int {
	if threads == 1 || j.reduced.tiles >= 2*threads && (j.columns || j.interleaved()) {
		return maxLines
	}
	least := ints.CeilDiv(stagedTile/j.read.Size(), j.reduced.length)
	if j.columns || j.interleaved() {
		least = max(least, 4*j.lanes)
	}
	return max(ints.CeilDiv(j.kept.length, 4*threads), least)
}

// interleaved reports whether neighbouring lines are nearer in memory than a line's elements.
func (j *job) interleaved() bool { return j.kept.innermost().reach() < j.reduced.innermost().reach() }

// hasTinyRows reports whether the op is one fold, and has a loop for lines as short and as close as these.
func (j *job) hasTinyRows() bool {
	line, size := &j.reduced.dims[0], j.read.Size()
	return line.size == j.reduced.length && line.size > 1 && line.size <= tinyRow && line.stride[input] == size &&
		j.kept.dims[0].stride[input] == line.size*size && j.kept.dims[0].size >= 4*j.lanes &&
		j.operands[input].dtype == j.read && j.Op.first.vector[j.isa][j.read].TinyRows != nil && !j.Op.revisits && !j.Op.selects
}

// orient decides which way the lines lie in a tile, and which dims it spans.
func (j *job) orient() {
	short := max(j.lanes/2, 3)
	j.columns = j.interleaved() || j.reduced.length == 1
	rows, run := j.sides()
	// A run too short for the lanes is transposed, unless its side goes on and the other is short too.
	if n, other := run.dims[0].size, rows.dims[0].size; n <= short && other > n && (other >= 2*j.lanes || run.length <= short) {
		j.columns = !j.columns
	}
	j.columns = j.columns && !j.Op.selects

	rows, run = j.sides()
	deepens := func(s *side) bool { return s.rank > 1 && (s != &j.kept || j.Groups == 0 && !j.Op.selects) }
	n := run.dims[0].size
	switch small := n*rows.dims[0].size < smallTile; {
	case (small || n <= short) && deepens(run):
		run.deepen(4 * j.lanes)
	case small && deepens(rows) && rows.dims[0].size <= chain/2:
		rows.deepen(4 * j.lanes)
	}
}

// stages guesses whether an operand will go through scratch.
func (j *job) stages(o int) bool {
	rows, run := j.sides()
	return j.operands[o].dtype != j.read || run.dims[0].stride[o] != j.read.Size() || run.inner.size*rows.inner.size > 1
}

func lanesOf(e *dispatch.Executor, compute strided.DType) int {
	return max(e.VectorBytes()>>bits.TrailingZeros(uint(compute.Size())), 1)
}

// longestRow returns the most elements in a tile's row. A vector loop has four chains in each lane, and Go's has one.
func longestRow(lanes int) int {
	if lanes == 1 {
		return chain
	}
	return 4 * chain * lanes
}

// cutRows cuts the lines, which are rows, and returns how many a panel should have.
func (j *job) cutRows(bytes int) (lines int) {
	size, longest := j.Compute.Size(), longestRow(j.lanes)
	// Lines that an operand interleaves are taken together, so that whole vectors are transposed.
	switch lines = 1; {
	case j.interleaved():
		lines = min(j.kept.innermost().size, 4*j.lanes)
		longest = min(longest, max(stagedTile/size/lines, 4*j.lanes))
	case j.Op.maps && ints.Abs(j.kept.innermost().stride[output]) < ints.Abs(j.reduced.innermost().stride[output]):
		lines = j.lanes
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
	if staged && j.reduced.length > chain {
		j.reduced.cut(chain/2, j.lanes)
	} else {
		j.reduced.cut(chain, 1)
	}
	if !staged && (!j.Op.revisits || j.reduced.tiles > 1) {
		return maxLines
	}
	return max(bytes/size/j.reduced.span(), 4*cacheLine/size)
}

// cutGroups gives a panel whole groups of channels, or else gives a group whole panels.
func (j *job) cutGroups(lines int) {
	s := &j.kept
	channels := s.dims[0].size / j.Groups
	if j.channels = channels; channels <= lines {
		s.cut(lines, channels)
		return
	}
	s.dims[2], s.rank = s.dims[1], 3
	s.dims[1] = dim{j.Groups, s.dims[0].times(channels)}
	s.dims[0].size = channels
	s.cut(lines, 1)
	j.together = s.pieces
}
