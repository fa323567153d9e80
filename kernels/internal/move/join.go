// Package move drives the ops that rearrange elements: it joins and pads tensors, and follows indices.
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
	// These estimate the time that a copy takes.
	picosPerByte, picosPerMove = 20, 300
	// mostSegments bounds those in a cell. It leaves room for one from each operand of a grid.
	mostSegments = max(24, dispatch.MaxInputs)
	// blockBytes, for each segment, is enough to repay choosing its loop, and little enough that the output is written nearly in order.
	blockBytes = 1024
	// short is the length below which a dim is not worth a call of a loop.
	short = 8
)

// A join is the Task that fills an output in one pass, cell by cell. A cell is one dim and those
// inside it, and is made of segments of the inputs. The grid covers the other dims, except
// that the cells along one of them may be dealt to bands, each with segments of its own.
type join struct {
	grid.Grid
	cell
	segments   []segment
	bands      []band
	banded     bool // whether the bands lie along a dim, rather than one holding a single cell
	bandStride int  // in the output
	filler     int  // the operand that holds a vector or more of one element, or 0
	weave      weave
	repeats    []byte              // the filler's memory
	picks      [mostSegments]int64 // room for a Select's index
}

// A band is a number of cells, from an offset in the output. Its segments end where those of the next begin.
type band struct{ cells, to, end int }

// A segment is a run of bytes from an operand of the grid. It lies at from there and at to in the
// cell, and moves by stride from one of a band's cells to the next.
type segment struct{ operand, from, to, bytes, stride int }

var joins dispatch.Pool[join]

// A cell describes a dim of an output, with those inside it.
type cell struct {
	dims  uint // a bit for each
	bytes int
	slice int // the bytes at each index of the outermost
}

// cellOf returns the cell that ends at a dim of out, and whether it is dense, and short enough to be worth filling in one pass.
func cellOf(e *dispatch.Executor, out *strided.Tensor, dim int) (cell, bool) {
	elements, span, dims := 1, 1, uint(0)
	for d := range out.Rank() {
		if n := out.Dim(d); d == dim || n > 1 && ints.Abs(out.Stride(d)) < ints.Abs(out.Stride(dim)) {
			elements, span, dims = elements*n, span+(n-1)*out.Stride(d), dims|1<<d
		}
		if dims&(1<<d) != 0 && out.Stride(d) < 0 {
			return cell{}, false
		}
	}
	bytes := elements * out.DType().Size()
	return cell{dims, bytes, bytes / out.Dim(dim)}, span == elements && out.Stride(dim)*out.Dim(dim) == elements && bytes <= e.Caches.L2/4
}

// suits reports whether x is laid out as out is, within the cell.
func (c *cell) suits(out, x *strided.Tensor) bool {
	for d := range out.Rank() {
		if c.dims&(1<<d) != 0 && x.Dim(d) > 1 && x.Stride(d) != out.Stride(d) {
			return false
		}
	}
	return true
}

// newJoin starts a join whose grid has the dims of out that lie outside the cell.
func newJoin(out *strided.Tensor, c cell) *join {
	j := joins.Get()
	j.cell, j.segments, j.bands, j.banded, j.filler = c, j.segments[:0], j.bands[:0], false, 0
	j.Reset(out)
	j.Add(out)
	for d := range j.Rank {
		if c.dims&(1<<d) != 0 {
			j.Size[j.Rank-1-d] = 1
		}
	}
	return j
}

// run does the join, and ends the use of j. If it has no bands, all its segments make one.
func (j *join) run(e *dispatch.Executor, op string) {
	if len(j.bands) == 0 {
		j.bands = append(j.bands, band{cells: 1, end: len(j.segments)})
	}
	bytes, moves, first := 0, 0, 0
	for _, b := range j.bands {
		bytes, moves, first = bytes+b.cells*j.bytes, moves+b.cells*(b.end-first), b.end
	}
	j.Collapse()
	j.Pad(3)
	extent, rows, room := dispatch.Box{j.Size[0], j.Size[1], 1}, j.Size[0], e.Caches.L2/8
	if j.banded {
		extent[1], rows = 1, bytes/j.bytes
	}
	if rows < short { // then the loop will go across the tile several times
		room = e.Caches.L1 / 3
	}
	j.CutInto(grid.Fit(extent, room/bytes))
	if j.weave.plan(e, j); j.weave.cells > 0 {
		moves = 0
	}
	j.Share(e, j, bytes*picosPerByte+moves*picosPerMove)
	if e.Trace != nil {
		plan := j.Plan(op, e.ISA, j.Operands[0].DType)
		plan.Method, plan.Operands = "whole cells", make([]dispatch.Access, len(j.Operands))
		if j.weave.cells > 0 {
			plan.Operands[0] = dispatch.Shuffle
		}
		e.Trace(plan)
	}
	j.Forget()
	joins.Put(j)
}

// Work copies the cells of each tile.
func (j *join) Work(w *dispatch.Worker) {
	var spot grid.Spot
	var runs [mostSegments]asm.Segment
	j.Each(w, &spot, func() {
		first := 0
		for i := range j.bands {
			b := &j.bands[i]
			j.copyBand(w.ISA, &spot, b, j.segments[first:b.end], runs[:b.end-first])
			first = b.end
		}
	})
}

// copyBand loops over the band's cells and the first dim of the tile, or without bands over its first two.
func (j *join) copyBand(isa dispatch.ISA, spot *grid.Spot, b *band, segments []segment, runs []asm.Segment) {
	rows, planes := spot.Extent[0], spot.Extent[1]
	if j.banded {
		rows, planes = b.cells, rows
	}
	swapped := rows < short && planes > rows && j.weave.cells == 0
	if swapped {
		rows, planes = planes, rows
	}
	strides := func(operand, band int) (row, plane int) {
		stride := &j.Operands[operand].Stride
		if row, plane = stride[0], stride[1]; j.banded {
			row, plane = band, row
		}
		if swapped {
			return plane, row
		}
		return row, plane
	}
	for i := range segments {
		s, run := &segments[i], &runs[i]
		run.Src, run.Offset, run.Bytes = unsafe.Add(spot.At[s.operand], s.from), s.to, s.bytes
		run.SrcRow, run.SrcPlane = strides(s.operand, s.stride)
	}
	var a asm.JoinArgs
	a.Dst, a.Segments, a.Count, a.Rows, a.Planes = unsafe.Add(spot.At[0], b.to), &runs[0], len(runs), rows, planes
	a.DstRow, a.DstPlane = strides(0, j.bandStride)
	if a.Block = max(blockBytes*len(runs)/j.bytes, 1); a.Block > 1 {
		a.Block = ints.RoundUp(a.Block, 4)
	}
	if done := j.weave.begin(&a); done > 0 {
		a.Dst, a.Rows = unsafe.Add(a.Dst, done*a.DstRow), rows-done
		for i := range runs {
			runs[i].Src = unsafe.Add(runs[i].Src, done*runs[i].SrcRow)
		}
	}
	dispatch.Call(loopsOf(isa).Join, &a)
}
