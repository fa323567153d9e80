package gemm

import (
	"unsafe"

	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/internal/ints"
	"github.com/stridewise/stridewise/strided"
)

// Weights is a Linear's weights as panels, in their own dtype. It never changes. Each
// stretch of depth has its own panels, so that a block is one run of memory.
type Weights struct {
	isa          dispatch.ISA
	shape        Shape
	dtype        strided.DType // it may be pairType
	exponent     int           // of pairs, the least
	panels       Panels        // of the first stretch
	depth, bytes int           // of a stretch
}

// packedFor returns b's packed form, if it has one that serves a call.
func packedFor(isa dispatch.ISA, call *Call, b *strided.Tensor) *Weights {
	if p, ok := b.Packed().(*Weights); ok && call.Transposed && p.isa == isa && p.shape.DType == call.Compute {
		return p
	}
	return nil
}

// at returns the panels that start at a multiple of a stretch's depth, and of a panel's width.
func (p *Weights) at(k, column int) Panels {
	panels := p.panels.At(0, column/p.shape.Width)
	panels.Ptr = unsafe.Add(panels.Ptr, k/p.depth*p.bytes)
	return panels
}

// PackWeights packs a matrix of columns by depth, which is not empty, for tiles that compute on a dtype.
// It returns nil if that would take more memory than a tensor may.
func PackWeights(e *dispatch.Executor, compute strided.DType, weights *strided.Tensor) *Weights {
	var space dispatch.Space
	space.Reset(weights)
	space.Add(weights)
	src := OperandOf(&space.Operands[0])
	src.Matrix = src.T()
	p := &Weights{isa: e.ISA, shape: ShapeFor(e.ISA, compute), dtype: src.DType}
	columns, depth := weights.Dim(0), weights.Dim(1)
	most := 2 * p.shape.depthFor(e.Caches) // a block of packed weights needs fewer panels
	p.depth = ints.Even(depth, most, 2)
	stretches := ints.CeilDiv(depth, p.depth)
	if float64(columns+p.shape.Width)*float64(stretches)*float64(p.depth+1)*float64(p.dtype.Size()) > strided.MaxAlloc {
		return nil
	}
	if pairs(e.ISA, compute, &src) {
		p.dtype, p.exponent = pairType, leastExponent(e.ISA, weights, new(dispatch.Space))
	}

	w, packer := e.Acquire(), new(packer)
	defer w.Release()
	p.panels, p.bytes = packer.prepare(w, p.shape, p.dtype, src.Layout(), p.depth, columns, group{count: 1})
	p.panels.Ptr = Allocate(stretches * p.bytes)
	for k := 0; k < depth; k += p.depth {
		packer.pack(p.at(k, 0), src.At(k, 0), min(p.depth, depth-k), columns)
	}
	return p
}
