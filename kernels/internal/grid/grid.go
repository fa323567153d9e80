// Package grid cuts a dispatch.Space into tiles and shares them among threads,
// for ops that move elements in ways that an elementwise Program cannot express.
package grid

import (
	"slices"
	"unsafe"

	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/internal/ints"
	"github.com/stridewise/stridewise/strided"
)

// A Grid is a Space, cut along its first three dims.
type Grid struct {
	dispatch.Space
	Tile dispatch.Tile

	count          [strided.MaxRank]int // tiles along each dim
	first          int                  // the dim that is walked fastest
	tiles, perPart int
	threads        int
}

// A Spot is one tile: its extent, and its first element in each operand.
type Spot struct {
	Extent dispatch.Box
	At     [1 + dispatch.MaxInputs]unsafe.Pointer
}

// Cut makes tiles of about the given elements at most, which are whole along the inner dims where they can be.
func (g *Grid) Cut(elements int) {
	g.Pad(len(g.Tile.Extent))
	g.CutInto(Fit(dispatch.Box(g.Size[:3]), elements))
}

// Fit returns an extent of about the given elements at most, which cuts a size evenly.
func Fit(size dispatch.Box, elements int) dispatch.Box {
	if size[0]*size[1]*size[2] > elements {
		for d := range size {
			size[d] = ints.Even(size[d], elements, 1)
			elements /= size[d]
		}
	}
	return size
}

// CutInto makes tiles of the given extent. The space must have three dims or more.
func (g *Grid) CutInto(extent dispatch.Box) {
	g.Tile, g.tiles, g.first = dispatch.Tile{Extent: extent, Total: g.Len()}, 1, 0
	for d, size := range g.Size[:g.Rank] {
		switch {
		case d >= len(extent):
			g.count[d] = size
		case extent[d] < size:
			g.count[d], g.Tile.Ragged[d] = ints.CeilDiv(size, extent[d]), true
		default:
			g.count[d] = 1
		}
		g.tiles *= g.count[d]
	}
	g.perPart = 1
}

// InOrder has one thread do all the tiles that lie in a line along a dim, from first to last.
func (g *Grid) InOrder(dim int) { g.first, g.perPart = dim, g.count[dim] }

// Share runs a task, whose Work calls Each, and which takes about picos for each index of the space.
func (g *Grid) Share(e *dispatch.Executor, task dispatch.Task, picos int) {
	nanos, parts := Nanos(g.Tile.Total, picos), 1
	if g.tiles > 1 {
		g.perPart *= PerPart(g.tiles/g.perPart, nanos)
		parts = ints.CeilDiv(g.tiles, g.perPart)
	}
	g.threads = e.ThreadsFor(parts, nanos)
	w := e.Acquire()
	w.Share(task, parts, nanos)
	w.Release()
}

// Each sets spot to each tile that falls to a thread, and calls visit.
func (g *Grid) Each(w *dispatch.Worker, spot *Spot, visit func()) {
	for part := range w.Parts {
		for tile := part * g.perPart; tile < min((part+1)*g.perPart, g.tiles); tile++ {
			g.locate(spot, tile)
			visit()
		}
	}
}

func (g *Grid) locate(spot *Spot, tile int) {
	spot.Extent = g.Tile.Extent
	for i := range g.Operands {
		spot.At[i] = g.Operands[i].Ptr
	}
	for turn := -1; turn < g.Rank && g.tiles > 1; turn++ {
		d := turn
		if turn < 0 {
			d = g.first
		}
		if turn == g.first || g.count[d] == 1 {
			continue
		}
		start := tile % g.count[d]
		tile /= g.count[d]
		if d < len(spot.Extent) {
			start *= spot.Extent[d]
			spot.Extent[d] = min(spot.Extent[d], g.Size[d]-start)
		}
		for i := range g.Operands {
			spot.At[i] = unsafe.Add(spot.At[i], start*g.Operands[i].Stride[d])
		}
	}
}

// Block returns how an operand lies within a tile.
func (g *Grid) Block(operand int) dispatch.Block {
	o := &g.Operands[operand]
	return dispatch.Block{DType: o.DType, Stride: dispatch.Box(o.Stride[:3])}
}

// Plan describes the grid, once it has been shared.
func (g *Grid) Plan(op string, isa dispatch.ISA, dtype strided.DType) dispatch.Plan {
	plan := dispatch.Plan{Op: op, ISA: isa, DType: dtype, Threads: g.threads}
	for d, size := range slices.Backward(g.Size[:g.Rank]) {
		if size == 1 && d > 0 {
			continue
		}
		extent := 1
		if d < len(g.Tile.Extent) {
			extent = g.Tile.Extent[d]
		}
		if plan.Shape = append(plan.Shape, size); g.tiles > 1 {
			plan.Tile = append(plan.Tile, extent)
		}
	}
	return plan
}

// Nanos returns the time for n steps of the given picoseconds. It saturates at a second.
func Nanos(n, picos int) int { return int(min(float64(n)*float64(picos)/1000, 1e9)) }

// PerPart returns how many of the tiles make a part of a Task, if all of them take the given time.
func PerPart(tiles, nanos int) int {
	const nanosPerPart = 3000
	return ints.CeilDiv(tiles, max(nanos/nanosPerPart, 1))
}
