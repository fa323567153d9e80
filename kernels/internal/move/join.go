// Package move drives the ops that rearrange elements: it joins tensors, and follows indices.
package move

import (
	"unsafe"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/internal/ints"
	"github.com/stridewise/stridewise/kernels/internal/grid"
	"github.com/stridewise/stridewise/strided"
)

const (
	// picosPerByte estimates the time that a copy takes.
	picosPerByte = 20
	// mostSegments bounds the runs of one input in a cell. With more, it is better off with a transposing copy.
	mostSegments = 12
	// blockBytes is enough rows to repay choosing a loop for each segment, and few enough that the output is written nearly in order.
	blockBytes = 2048
)

// A Join copies inputs to an output, one after another along a dim. A cell is that
// dim and those inside it, and the grid covers the others. Inputs that share the
// cache lines of short cells are copied together, in one pass over the output.
type Join struct {
	grid.Grid
	exec       *dispatch.Executor
	op         string
	dim, start int
	inside     uint // a bit for each of a Space's dims that is in a cell
	cellBytes  int

	segments []segment      // of the inputs that wait to be copied
	cell     dispatch.Space // for planning
}

// A segment is a run of bytes from an operand of the grid, and where it lies within a cell there and in the output.
type segment struct{ operand, from, to, bytes int }

// A joiner is one thread's part in a Join.
type joiner struct {
	segments []asm.Segment
	args     asm.JoinArgs
}

var (
	joins   dispatch.Pool[Join]
	joiners dispatch.Pool[joiner]
)

// NewJoin starts to fill out along dim, for the named op.
func NewJoin(e *dispatch.Executor, op string, out *strided.Tensor, dim int) *Join {
	j := joins.Get()
	j.exec, j.op, j.dim, j.start = e, op, dim, 0
	j.inside, j.cellBytes = 0, out.DType().Size()
	for d := range out.Rank() {
		if ints.Abs(out.Stride(d)) <= ints.Abs(out.Stride(dim)) {
			j.inside, j.cellBytes = j.inside|1<<(out.Rank()-1-d), j.cellBytes*out.Dim(d)
		}
	}
	return j
}

// Append adds the next input, which has the dtype of out and is either disjoint from it or already in its place.
func (j *Join) Append(out, x *strided.Tensor) {
	place := out.Slice(j.dim, j.start, j.start+x.Dim(j.dim))
	together := j.cellBytes <= j.exec.Caches.L1 && x.Len() < out.Len()
	switch {
	case x.Len() == 0 || strided.Overlap(place, x) == strided.Identical:
	case !together || !j.add(out, x):
		j.exec.Copy(j.op, place, x)
	case len(j.Operands) > dispatch.MaxInputs:
		j.flush()
	}
	j.start += x.Dim(j.dim)
}

// Finish copies the inputs that are still waiting, and ends the use of j.
func (j *Join) Finish() {
	if len(j.segments) > 0 {
		j.flush()
	}
	j.exec = nil
	joins.Put(j)
}

// collapseOnly collapses some dims of a space, and drops the others.
func collapseOnly(s *dispatch.Space, dims uint) {
	for d := range s.Rank {
		if dims&(1<<d) == 0 {
			s.Size[d] = 1
		}
	}
	s.Collapse()
}

// add makes an input wait, unless its share of a cell is in too many pieces.
func (j *Join) add(out, x *strided.Tensor) bool {
	s, size := &j.cell, out.DType().Size()
	defer s.Forget()
	s.Reset(x)
	s.Add(out)
	s.Add(x)
	dst, src := &s.Operands[0], &s.Operands[1]
	dstOrigin, srcOrigin := dst.Ptr, src.Ptr
	collapseOnly(s, j.inside)
	run := segment{
		from: int(uintptr(src.Ptr) - uintptr(srcOrigin)), bytes: size,
		to: int(uintptr(dst.Ptr)-uintptr(dstOrigin)) + j.start*out.Stride(j.dim)*size,
	}
	if s.Rank > 0 && dst.Stride[0] == size && src.Stride[0] == size {
		run.bytes, s.Size[0] = s.Size[0]*size, 1
	}
	if s.Len() > mostSegments {
		return false
	}
	if len(j.segments) == 0 {
		j.Reset(out)
		j.Add(out)
	}
	run.operand = len(j.Operands)
	j.Add(x)
	for i := range s.Len() {
		next := run
		for d, extent := range s.Size[:s.Rank] {
			next.to, next.from, i = next.to+i%extent*dst.Stride[d], next.from+i%extent*src.Stride[d], i/extent
		}
		j.segments = append(j.segments, next)
	}
	return true
}

func (j *Join) flush() {
	e := j.exec
	collapseOnly(&j.Space, ^j.inside)
	j.Pad(2)
	room := e.Caches.L2 / 8
	if j.Size[0] < short { // then the loop will go across the tile several times
		room = e.Caches.L1 / 2
	}
	j.Cut(room / j.cellBytes)

	w := e.Acquire()
	j.Share(w, j, j.cellBytes*picosPerByte)
	w.Release()
	if e.Trace != nil {
		plan := j.Plan(j.op, e.ISA, j.Operands[0].DType)
		plan.Method, plan.Operands = "whole cells", make([]dispatch.Access, len(j.Operands))
		e.Trace(plan)
	}
	j.Forget()
	j.segments = j.segments[:0]
}

// Work copies the cells of each tile.
func (j *Join) Work(w *dispatch.Worker) {
	t, loop, order := joiners.Get(), loopsOf(w.ISA).Join, loopOrder(j.Tile.Extent)
	t.segments = t.segments[:0]
	for _, s := range j.segments {
		t.segments = append(t.segments, asm.Segment{SrcStride: j.Operands[s.operand].Stride[order[0]], Offset: s.to, Bytes: s.bytes})
	}
	a := &t.args
	a.Segments, a.Count, a.DstStride, a.Block = &t.segments[0], len(t.segments), j.Operands[0].Stride[order[0]], max(blockBytes/j.cellBytes&^3, 1)

	var spot grid.Spot
	j.Each(w, &spot, func() {
		a.Rows = spot.Extent[order[0]]
		for plane := range spot.Extent[order[2]] {
			for row := range spot.Extent[order[1]] {
				at := func(operand, offset int) unsafe.Pointer {
					stride := &j.Operands[operand].Stride
					return unsafe.Add(spot.At[operand], plane*stride[order[2]]+row*stride[order[1]]+offset)
				}
				a.Dst = at(0, 0)
				for i := range t.segments {
					t.segments[i].Src = at(j.segments[i].operand, j.segments[i].from)
				}
				dispatch.Call(loop, a)
			}
		}
	})
	clear(t.segments)
	a.Dst = nil
	joiners.Put(t)
}

// short is the length below which a dim is not worth a call of a loop.
const short = 16

// loopOrder returns a tile's dims from the one that a loop should take. That is the innermost, unless it is short.
func loopOrder(extent dispatch.Box) dispatch.Box {
	order := dispatch.Box{0, 1, 2}
	for d := 1; d < len(order); d++ {
		if inner := extent[order[0]]; inner < short && extent[d] > inner {
			order[0], order[d] = order[d], order[0]
		}
	}
	return order
}
