package dispatch

import (
	"slices"
	"unsafe"

	"github.com/stridewise/stridewise/strided"
)

// Apply runs one op for the named call, on a dtype that it can compute on; see Run.
func (e *Executor) Apply(name string, op *Op, compute strided.DType, out *strided.Tensor, in ...*strided.Tensor) {
	if e.applyDense(op, compute, out, in) {
		return
	}
	w := e.Acquire()
	if !w.applySmall(name, op, compute, out, in) {
		c := &w.call
		c.step[0] = OneStep(op, len(in))
		c.program = Program{Name: name, Compute: compute, Steps: c.step[:]}
		c.run(w, out, in)
	}
	w.Release()
}

// Copy converts and broadcasts in to out, for the named op; see Run.
func (e *Executor) Copy(name string, out, in *strided.Tensor) {
	w, inputs := e.Acquire(), []*strided.Tensor{in}
	if !w.applySmall(name, &e.identity, out.DType(), out, inputs) {
		w.call.program = Program{Name: name, Compute: out.DType()}
		w.call.run(w, out, inputs)
	}
	w.Release()
}

// Run computes each element of out from those of the inputs, which broadcast to
// its shape. Each input is either disjoint from out or identical to it.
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
	if out.Len() == 0 {
		return
	}
	s := &c.space
	s.Reset(out)
	s.Add(out)
	bytes := out.DType().Size()
	for _, x := range in {
		s.Add(x)
		bytes += x.DType().Size()
	}
	s.Collapse()
	s.Pad(1)
	c.cut(w.Executor, s, &c.program)

	parts, time := 1, 0
	if c.perPart = c.tiles; c.tiles > 1 && w.Threads > 1 {
		picos := 0
		for _, step := range c.program.Steps {
			picos += step.Op.picos(w.Executor, c.program.Compute)
		}
		time = nanos(c.Total, bytes, picos)
		c.perPart = ceilDiv(c.tiles, min(c.tiles, max(time/(nanosPerThread/2), 1)))
		parts = ceilDiv(c.tiles, c.perPart)
	}
	w.Share(c, parts, time)
	if w.Trace != nil {
		w.Trace(c.plan(w, w.ThreadsFor(parts, time)))
	}
	s.Forget()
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
		Op: c.program.Name, ISA: w.pipeline.isa, DType: c.program.Compute, Threads: threads,
		Operands: slices.Clone(w.pipeline.access[:len(c.space.Operands)]),
	}
	for d, size := range slices.Backward(c.space.Size[:c.space.Rank]) {
		if size > 1 || d == 0 {
			plan.Shape, plan.Tile = append(plan.Shape, size), append(plan.Tile, c.extent(d))
		}
	}
	if c.tiles == 1 {
		plan.Tile = nil
	}
	return plan
}
