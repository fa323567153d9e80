package dispatch

import (
	"slices"
	"unsafe"

	"github.com/stridewise/stridewise/internal/ints"
	"github.com/stridewise/stridewise/strided"
)

// Apply runs one op for the named call, on a dtype that it can compute on; see Run.
func (e *Executor) Apply(name string, op *Op, compute strided.DType, out *strided.Tensor, in ...*strided.Tensor) {
	w := e.Acquire()
	c := &w.call
	c.step[0] = OneStep(op, len(in))
	c.program.Name, c.program.Compute, c.program.Constants, c.program.Steps = name, compute, nil, c.step[:]
	c.run(w, out, in)
	w.Release()
}

// Copy converts and broadcasts in to out, for the named op; see Run.
func (e *Executor) Copy(name string, out, in *strided.Tensor) {
	e.Apply(name, &e.Identity, out.DType(), out, in)
}

// Run computes each element of out from those of the inputs, which broadcast to
// its shape, by a program that has steps. Each input is either disjoint from out or identical to it.
func (e *Executor) Run(program Program, out *strided.Tensor, in ...*strided.Tensor) {
	w := e.Acquire()
	w.call.program = program
	w.call.run(w, out, in)
	w.Release()
}

// elementwise is the Task of one call: a program over a tiled space.
type elementwise struct {
	program Program
	step    [1]Step // holds the program's, for a single op
	space   Space
	tiling
	perPart int // tiles
}

func (c *elementwise) run(w *Worker, out *strided.Tensor, in []*strided.Tensor) {
	if out.Len() == 0 || w.runSmall(&c.program, tiny, out, in) {
		return
	}
	s := &c.space
	s.Reset(out)
	s.Add(out)
	bytes, picos := out.DType().Size(), 0
	for _, x := range in {
		s.Add(x)
		bytes += x.DType().Size()
	}
	for i := range c.program.Steps {
		picos += c.program.Steps[i].Op.picos(w.Executor, c.program.Compute)
	}
	s.Collapse()
	time := nanos(out.Len(), bytes, picos)
	if !c.runWhole(w, time) && !w.runSmall(&c.program, smallAny, out, in) {
		c.runTiles(w, time)
	}
	s.Forget()
}

// isBrief reports whether work of about nanos may be one call of a loop: it needs no other thread, and no pause for the runtime.
func (e *Executor) isBrief(nanos int) bool { return nanos <= 50_000 && e.ThreadsFor(2, nanos) == 1 }

// runWhole makes one call of the loop, if the operands are rows that it takes as they
// are and the work is brief, and reports whether so. That spares a pipeline's preparation.
func (c *elementwise) runWhole(w *Worker, nanos int) bool {
	s, a, p := &c.space, &w.Args, &c.program
	if s.Rank > 2 || !w.isBrief(nanos) || len(p.Steps) != 1 || p.isErratic() && s.Len() > smallRun {
		return false
	}
	s.Pad(2)
	step := &p.Steps[0]
	loop := step.Op.VectorLoop(w.ISA, p.Compute)
	if step.Op == &w.Identity && s.Operands[1].Stride[0] != 0 {
		loop = w.copyLoop(p.Compute.Size(), s.Size[0], s.Size[1])
	}
	if loop == nil || !step.takesInOrder(len(s.Operands)-1) || s.Size[1] > 1 && s.Size[0]*p.Compute.Size() < shortRun {
		return false
	}
	for i := range s.Operands {
		o := &s.Operands[i]
		if o.DType != step.Op.DType(i, p.Compute) || o.Stride[0] != o.DType.Size() && o.Stride[0] != 0 {
			return false
		}
		a.Ptr[i], a.Step[i], a.Stride[i] = o.Ptr, o.Stride[0], o.Stride[1]
	}
	if s.Size[1] > 4*repeatedRun/p.Compute.Size() && s.repeatsShortRun(p.Compute.Size()) || s.stalls(w.Executor) {
		return false
	}
	a.N, a.Rows, a.Stream = s.Size[0], s.Size[1], 0
	Call(loop, a)
	if w.Trace != nil {
		w.traceDirect(p.Name, p.Compute, c.shape(), a.Step[1:len(s.Operands)])
	}
	return true
}

func (c *elementwise) runTiles(w *Worker, nanos int) {
	if c.program.Steps[0].Op == &w.Identity {
		c.program.Steps = nil // a pipeline moves and converts without a step
	}
	c.space.Pad(1)
	c.cut(w.Executor, &c.space, &c.program, nanos)
	parts := 1
	if c.perPart = c.tiles; w.ThreadsFor(c.tiles, nanos) > 1 {
		c.perPart = ints.CeilDiv(c.tiles, min(c.tiles, nanos/nanosPerThread))
		parts = ints.CeilDiv(c.tiles, c.perPart)
	}
	w.Share(c, parts, nanos)
	if w.Trace != nil {
		w.Trace(c.plan(w, w.ThreadsFor(parts, nanos)))
	}
}

// Work compiles the program anew on each thread, which so gets scratch of its own.
func (c *elementwise) Work(w *Worker) {
	var blocks [1 + MaxInputs]Block
	operands := c.space.Operands
	for i := range operands {
		blocks[i] = Block{operands[i].DType, Box(operands[i].Stride[:3])}
	}
	w.pipeline.Compile(w, &c.program, c.Tile, blocks[:len(operands)]...)
	for part := range w.Parts {
		c.walk(&w.pipeline, part*c.perPart, min(c.perPart, c.tiles-part*c.perPart))
	}
	w.pipeline.Finish()
}

// walk runs the pipeline on some tiles in a row.
func (c *elementwise) walk(p *Pipeline, first, tiles int) {
	var index [strided.MaxRank]int
	for i := range c.space.Operands {
		p.at[i] = c.space.Operands[i].Ptr
	}
	for d := range c.Extent {
		p.setExtent(d, c.Extent[d])
	}
	order := c.order[:c.rank]
	for i := 0; first > 0; i++ {
		d := int(order[i])
		index[d], first = first%c.count[d], first/c.count[d]
		c.move(p, d, 0, index[d])
	}
	for moved := ^firstTile; ; {
		p.run(moved)
		if tiles--; tiles == 0 {
			return
		}
		moved = 0
		for _, d := range order {
			from := index[d]
			if index[d]++; index[d] == c.count[d] {
				index[d] = 0
			}
			if moved |= c.move(p, int(d), from, index[d]); index[d] > 0 {
				break
			}
		}
	}
}

// move takes the pipeline from one tile along a dim to another, and returns the operands that this moves.
func (c *elementwise) move(p *Pipeline, d, from, to int) (moved operandSet) {
	whole := c.extent(d)
	for i := range c.space.Operands {
		if stride := c.space.Operands[i].Stride[d]; stride != 0 {
			p.at[i] = unsafe.Add(p.at[i], (to-from)*whole*stride)
			moved |= 1 << (i % 32)
		}
	}
	if d < len(c.Extent) {
		p.setExtent(d, min(whole, c.space.Size[d]-to*whole))
	}
	return moved
}

func (c *elementwise) plan(w *Worker, threads int) Plan {
	plan := Plan{
		Op: c.program.Name, ISA: w.pipeline.isa, DType: c.program.Compute, Shape: c.shape(), Threads: threads,
		Operands: slices.Clone(w.pipeline.access[:len(c.space.Operands)]),
	}
	if c.tiles > 1 {
		plan.Tile = c.eachDim(c.extent)
	}
	return plan
}

func (c *elementwise) shape() []int { return c.eachDim(func(d int) int { return c.space.Size[d] }) }

// eachDim lists a number for each dim that a Plan shows, the outermost first.
func (c *elementwise) eachDim(number func(d int) int) (numbers []int) {
	for d, size := range slices.Backward(c.space.Size[:c.space.Rank]) {
		if size > 1 || d == 0 {
			numbers = append(numbers, number(d))
		}
	}
	return numbers
}
