package move

import (
	"math"
	"sync"
	"unsafe"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/kernels/internal/grid"
	"github.com/stridewise/stridewise/strided"
)

const indexBytes = 8

// An indexReader gives one thread each tile of an index as int64s.
type indexReader struct {
	dispatch.Block // of what read returns
	scratch        unsafe.Pointer
	grid.Stage
}

// open prepares to read an operand, which is converted or packed only if need be.
func (r *indexReader) open(w *dispatch.Worker, g *grid.Grid, operand int, pack bool) {
	given := g.Block(operand)
	if r.Block, r.scratch = given, nil; given.DType != strided.Int64 || pack {
		r.Block, r.scratch = grid.Dense(w, strided.Int64, g.Tile.Extent, given.Stride)
		r.Open(w, g.Tile, given, r.Block, false)
	}
}

func (r *indexReader) read(extent dispatch.Box, at unsafe.Pointer) unsafe.Pointer {
	if r.scratch == nil {
		return at
	}
	r.Copy(extent, at, r.scratch)
	return r.scratch
}

// A scan is the Task that finds the range of an index.
type scan struct {
	grid.Grid
	mutex     sync.Mutex
	low, high int64
}

var scans dispatch.Pool[scan]

// Range returns the least and the greatest element of a tensor of integers, which
// is not empty. A uint64 wraps. What the tensor repeats is read once.
func Range(e *dispatch.Executor, index *strided.Tensor) (low, high int64) {
	if n := index.Len(); n <= e.Caches.L1/indexBytes && index.DType() == strided.Int64 && index.IsDense() && index.UnsafePointer() != nil {
		a := asm.RangeArgs{Index: index.UnsafePointer(), Count: n, Low: math.MaxInt64, High: math.MinInt64}
		dispatch.Call(loopsOf(e.ISA).Range, &a)
		return a.Low, a.High
	}
	s := scans.Get()
	s.Reset(index)
	s.Add(index)
	for d := range s.Rank {
		if s.Operands[0].Stride[d] == 0 {
			s.Size[d] = 1
		}
	}
	s.Collapse()
	s.Cut(e.Caches.L1 / indexBytes)
	s.low, s.high = math.MaxInt64, math.MinInt64
	s.Share(e, s, indexBytes*picosPerByte/2)
	low, high = s.low, s.high
	s.Forget()
	scans.Put(s)
	return low, high
}

// Work packs each tile, unless it is one run already.
func (s *scan) Work(w *dispatch.Worker) {
	var t indexReader
	loop, extent := loopsOf(w.ISA).Range, s.Tile.Extent
	t.open(w, &s.Grid, 0, extent[0] > 1 && s.Operands[0].Stride[0] != indexBytes || extent[1]*extent[2] > 1)
	a := asm.RangeArgs{Low: math.MaxInt64, High: math.MinInt64}
	var spot grid.Spot
	s.Each(w, &spot, func() {
		// Only the outermost dim of a tile can fall short, so what is packed has no gaps.
		a.Index, a.Count = t.read(spot.Extent, spot.At[0]), spot.Extent[0]*spot.Extent[1]*spot.Extent[2]
		dispatch.Call(loop, &a)
	})
	t.Close()
	s.mutex.Lock()
	s.low, s.high = min(s.low, a.Low), max(s.high, a.High)
	s.mutex.Unlock()
}
