package gemm

import (
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/strided"
)

// Weights is a Linear's weights as panels, in their own dtype. It never changes.
type Weights struct {
	shape  Shape
	dtype  strided.DType
	panels Panels
	bytes  int
}

// PackWeights packs a matrix of columns by depth, which is not empty, for tiles that compute on a dtype.
// It returns nil if that would take more memory than a tensor may.
func PackWeights(e *dispatch.Executor, compute strided.DType, weights *strided.Tensor) *Weights {
	p := &Weights{shape: ShapeFor(e.ISA, compute), dtype: weights.DType()}
	columns, depth, size := weights.Dim(0), weights.Dim(1), p.dtype.Size()
	if float64(columns+p.shape.Width)*float64(depth)*float64(size) > strided.MaxAlloc {
		return nil
	}
	p.panels, p.bytes = p.shape.Packed(p.dtype, depth, columns)
	p.panels.Ptr = Allocate(p.bytes)

	var space dispatch.Space
	space.Reset(weights)
	space.Add(weights)
	src := OperandOf(&space.Operands[0]).T()
	w, mover := e.Acquire(), new(Mover)
	defer w.Release()
	mover.Prepare(w, p.panels.Of(p.dtype), src.Of(p.dtype), depth, min(columns, p.shape.Width), nil)
	p.shape.Pack(mover, p.panels, src, depth, columns)
	return p
}
