// Package move drives the ops that rearrange elements: it joins tensors, and follows indices.
package move

import (
	"unsafe"

	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/kernels/internal/grid"
	"github.com/stridewise/stridewise/strided"
)

// picosPerByte estimates the time that a copy takes.
const picosPerByte = 20

// A Join copies inputs to an output, one after another along a dim. A cell is
// that dim and those inside it. The grid covers the other dims, and each tile of
// whole cells is filled from several inputs while it is in L1.
type Join struct {
	grid.Grid
	exec       *dispatch.Executor
	op         string
	dim, start int
	inside     uint // a bit for each of a Space's dims that is in a cell
	cellBytes  int

	columns [dispatch.MaxInputs]column // of the inputs that wait to be copied
	rank    int                        // the most dims in one of them
	cell    dispatch.Space             // for planning

	owner  *dispatch.Worker
	access []dispatch.Access // for the trace, as the owner found it
}

// A column is one input's share of a cell.
type column struct {
	size   [2]int
	stride [2][2]int // in the output, and in the input
	offset [2]int    // likewise, in bytes
}

var (
	joins   dispatch.Pool[Join]
	copiers dispatch.Pool[[dispatch.MaxInputs]grid.Copier]
)

// NewJoin starts to fill out along dim, for the named op.
func NewJoin(e *dispatch.Executor, op string, out *strided.Tensor, dim int) *Join {
	j := joins.Get()
	j.exec, j.op, j.dim, j.start = e, op, dim, 0
	j.inside, j.cellBytes, j.Operands = 0, out.DType().Size(), j.Operands[:0]
	for d := range out.Rank() {
		if abs(out.Stride(d)) <= abs(out.Stride(dim)) {
			j.inside, j.cellBytes = j.inside|1<<(out.Rank()-1-d), j.cellBytes*out.Dim(d)
		}
	}
	return j
}

// Append adds the next input, which has the dtype of out and is either disjoint from it or already in its place.
func (j *Join) Append(out, x *strided.Tensor) {
	place := out.Slice(j.dim, j.start, j.start+x.Dim(j.dim))
	// Long cells share few cache lines among the inputs, and a small output stays in cache anyway.
	l1 := j.exec.Caches.L1
	tiled := j.cellBytes <= l1/8 && out.Len()*out.DType().Size() > l1/2 && x.Len() < out.Len()
	switch {
	case x.Len() == 0 || strided.Overlap(place, x) == strided.Identical:
	case !tiled || !j.add(out, x):
		j.exec.Copy(j.op, place, x)
	case len(j.Operands) > len(j.columns):
		j.flush()
	}
	j.start += x.Dim(j.dim)
}

// Finish copies the inputs that are still waiting, and ends the use of j.
func (j *Join) Finish() {
	if len(j.Operands) > 0 {
		j.flush()
	}
	j.exec = nil
	joins.Put(j)
}

func abs(n int) int { return max(n, -n) }

// collapseOnly collapses some dims of a space, and drops the others.
func collapseOnly(s *dispatch.Space, dims uint) {
	for d := range s.Rank {
		if dims&(1<<d) == 0 {
			s.Size[d] = 1
		}
	}
	s.Collapse()
}

// add makes an input wait, unless its column has too many dims for a tile.
func (j *Join) add(out, x *strided.Tensor) bool {
	s, c := &j.cell, &j.columns[max(len(j.Operands)-1, 0)]
	defer s.Forget()
	s.Reset(x)
	s.Add(out)
	s.Add(x)
	origin := [...]unsafe.Pointer{s.Operands[0].Ptr, s.Operands[1].Ptr}
	if collapseOnly(s, j.inside); s.Rank > len(c.size) {
		return false
	}
	if len(j.Operands) == 0 {
		j.Reset(out)
		j.Add(out)
		j.rank = 1
	}
	j.rank = max(j.rank, s.Rank)
	s.Pad(len(c.size))
	c.size = [2]int(s.Size[:])
	for i := range origin {
		c.stride[i], c.offset[i] = [2]int(s.Operands[i].Stride[:]), int(uintptr(s.Operands[i].Ptr)-uintptr(origin[i]))
	}
	c.offset[0] += j.start * out.Stride(j.dim) * out.DType().Size()
	j.Add(x)
	return true
}

func (j *Join) flush() {
	const leastCells = 16 // so that an input that lies the other way can be transposed
	e := j.exec
	collapseOnly(&j.Space, ^j.inside)
	j.Pad(3)
	cells := max(e.Caches.L1/2/j.cellBytes, leastCells)
	extent := dispatch.Box{min(j.Size[0], cells&^(leastCells-1)), 1, 1}
	if j.rank == 1 {
		extent[1] = grid.Even(j.Size[1], cells/extent[0])
	}
	j.CutInto(extent)

	w := e.Acquire()
	j.owner, j.access = w, nil
	j.Share(w, j, j.cellBytes*picosPerByte)
	if e.Trace != nil {
		plan := j.Plan(j.op, e.ISA, j.Operands[0].DType)
		plan.Method, plan.Operands = "whole cells", j.access
		e.Trace(plan)
	}
	j.Forget()
	j.owner, j.Operands = nil, j.Operands[:0]
	w.Release()
}

// beside returns a tile's numbers, from those of a column and of the grid.
func (j *Join) beside(column [2]int, outer dispatch.Box) (box dispatch.Box) {
	if j.rank == 1 {
		return dispatch.Box{column[0], outer[0], outer[1]}
	}
	return dispatch.Box{column[0], column[1], outer[0]}
}

// Work copies each input by a Copier of its own.
func (j *Join) Work(w *dispatch.Worker) {
	all := copiers.Get()
	copies := all[:len(j.Operands)-1]
	for i := range copies {
		c, dst, src := &j.columns[i], j.Block(0), j.Block(1+i)
		dst.Stride, src.Stride = j.beside(c.stride[0], dst.Stride), j.beside(c.stride[1], src.Stride)
		tile := dispatch.Tile{Extent: j.beside(c.size, j.Tile.Extent), Total: j.Tile.Total * c.size[0] * c.size[1]}
		copy(tile.Ragged[j.rank:], j.Tile.Ragged[:])
		copies[i].Compile(w, tile, dst, src)
	}
	j.Each(w, func(spot grid.Spot) {
		for i := range copies {
			c := &j.columns[i]
			copies[i].Run(j.beside(c.size, spot.Extent), unsafe.Add(spot.At[0], c.offset[0]), unsafe.Add(spot.At[1+i], c.offset[1]))
		}
	})
	for i := range copies {
		copies[i].Finish()
	}
	if w.Trace != nil && w == j.owner {
		j.access = []dispatch.Access{dispatch.Direct}
		for i := range copies {
			j.access = append(j.access, copies[i].Access())
		}
	}
	copiers.Put(all)
}
