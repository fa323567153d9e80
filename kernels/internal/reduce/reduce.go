// Package reduce drives the reductions and the normalisations.
//
// An op sees its input as lines: one for each index of the dims that it keeps,
// running through the dims that it reduces. A panel is some neighbouring lines,
// and is cut along them into tiles. In a tile the lines are either the rows or the
// columns, so that lanes lie along whichever is contiguous. Where that is too short
// to fill a vector, or an operand has gaps or another dtype, a dispatch.Pipeline
// stages the tile in scratch.
//
// An op is a few passes over a panel, unless one loop can do them all. A fold gives
// each line a result, and a map writes the output. The results of a line's tiles are
// joined in a tree that does not depend on the threads, which share either the panels
// or the branches of that tree.
//
// Nothing here checks its arguments.
package reduce

import (
	"unsafe"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/strided"
)

// An Op says what to do with each panel.
type Op struct {
	Name string

	run func(*panel)
	// main is the step whose loops decide how the input is read.
	main *step
	// whole, if set, does all of the op's passes, on tiles that hold whole lines.
	whole *asm.LineOp
	// finish, if set, lets RunBrief do the op.
	finish finisher
	// cost is the time that an element takes, in about that of a sum.
	cost int

	maps      bool // the output has the input's shape
	revisits  bool // there are several passes, so a panel should stay in cache
	ordered   bool // places in a line matter, so it is one dim and is not reversed
	serial    bool // a line's tiles cannot be shared among threads
	byChannel bool // parameters lie along dim 1, not along the lines
	selects   bool // Go code writes the outputs
}

// A Call is an op and its attributes.
type Call struct {
	Op *Op
	// Compute is the dtype of the arithmetic. If the input is complex and this is
	// not, each of its parts is a line of its own.
	Compute strided.DType
	// Dims has a bit for each dim that is reduced.
	Dims uint

	Epsilon    float64
	Correction int
	Groups     int
	K          int
}

// The operands. TopK's indices take the place of the weight.
const (
	input = iota
	output
	weight
	bias
	mean
	variance
	maxOperands

	indices = weight
)

type operand struct {
	ptr   unsafe.Pointer
	dtype strided.DType
	value [16]byte // a Scalar's, which has no memory of its own
}

// A job is one call, and the Task whose parts are panels.
type job struct {
	Call
	tiling
	exec     *dispatch.Executor
	isa      dispatch.ISA
	operands [maxOperands]operand
	count    int // of the operands

	leader panel // the calling thread's
	// shared is set if threads share each pass over a panel, and not the panels.
	shared   bool
	nanos    int // that one pass over a panel takes
	branches branches
}

var (
	jobs    dispatch.Pool[job]
	helpers dispatch.Pool[panel]
)

// Run does a call on an input that is not empty. The other operands are the weight,
// the bias, the mean and the variance, as far as the op takes them; the first two may be
// nil. The output is disjoint from them all, unless the op maps and it is identical to x.
func Run(e *dispatch.Executor, call Call, out, x *strided.Tensor, others ...*strided.Tensor) {
	if runSmall(e, &call, out, x, others) {
		return
	}
	j, w := jobs.Get(), e.Acquire()
	j.Call, j.exec, j.isa = call, e, e.ISA
	if j.Groups > 0 && (x.Dim(1)/j.Groups > maxLines || x.Len()/x.Dim(0) < 4*smallTile && x.Dim(0) > 8) {
		j.Op = &groupsAsLines
	}
	j.gather(out, x, others)
	j.cut(e)
	j.leader.open(j, w)

	parts, nanos := j.kept.tiles, j.estimate()
	if j.nanos = nanos / j.kept.tiles; j.Op.revisits {
		j.nanos /= 2
	}
	threads := e.ThreadsFor(parts, nanos)
	sharing := e.ThreadsFor(min(j.reduced.tiles, fanIn), j.nanos)
	// Whole panels cost less to share, if there are enough to go round evenly.
	j.shared = !j.Op.serial && !j.isStack(j.reduced.tiles) && sharing > 1 && parts < 4*e.Threads && parts%e.Threads != 0
	if j.shared {
		threads = sharing
		for part := range parts {
			j.leader.do(part)
		}
	} else {
		w.Share(j, parts, nanos)
	}

	if e.Trace != nil {
		e.Trace(j.plan(threads))
	}
	j.leader.close()
	j.exec, j.operands, j.branches = nil, [maxOperands]operand{}, branches{}
	w.Release()
	jobs.Put(j)
}

// estimate returns the nanoseconds that the call would take on one thread.
func (j *job) estimate() int {
	const perRow, perRank = 400, 8000 // picoseconds
	picos := 8 * j.Compute.Size() * j.Op.cost
	if j.isScalar() {
		picos = 700 * j.Op.cost
	}
	if j.stages(input) {
		picos += 80
	}
	line := float64(j.reduced.length)*float64(picos) + float64(j.K)*perRank
	if !j.columns {
		line += float64(perRow * j.Op.cost)
	}
	return int(min(line*float64(j.kept.length)/1000, 1<<30))
}

func (j *job) isScalar() bool { return j.Op.main.vector[j.isa][j.Compute].Columns == nil }

// Work does whole panels.
func (j *job) Work(w *dispatch.Worker) {
	p := j.enter(w)
	for part := range w.Parts {
		p.do(part)
	}
	j.leave(p)
}

// enter returns the panel that a thread works on until it leaves.
func (j *job) enter(w *dispatch.Worker) *panel {
	if w == j.leader.w {
		return &j.leader
	}
	p := helpers.Get()
	p.open(j, w)
	return p
}

func (j *job) leave(p *panel) {
	if p != &j.leader {
		p.close()
		helpers.Put(p)
	}
}

// branches is the Task whose parts are the branches of one pass over the leader's panel.
type branches struct {
	*job
	pass     pass
	panel    int
	args     asm.ReduceArgs
	partials unsafe.Pointer
}

func (b *branches) Work(w *dispatch.Worker) {
	p := b.enter(w)
	p.seek(b.panel)
	p.pass, p.args = b.pass, b.args
	for branch := range w.Parts {
		p.branch(0, b.partials, 0, b.reduced.tiles, branch)
	}
	b.leave(p)
}

func (j *job) plan(threads int) dispatch.Plan {
	rows, run := j.sides()
	plan := dispatch.Plan{
		Op: j.Op.Name, ISA: j.isa, DType: j.Compute, Method: "rows", Threads: threads,
		Shape: []int{rows.length, run.length}, Tile: []int{rows.span(), run.span()},
	}
	if j.columns {
		plan.Method = "columns"
	}
	if j.isScalar() {
		plan.ISA = dispatch.Scalar
	}
	for i := range j.count {
		plan.Operands = append(plan.Operands, j.leader.ports[i].access())
	}
	plan.Operands[input], plan.Operands[output] = plan.Operands[output], plan.Operands[input]
	return plan
}
