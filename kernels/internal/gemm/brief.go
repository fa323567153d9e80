package gemm

import (
	"unsafe"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/strided"
)

// briefSteps is the most multiply-adds in a product that needs neither blocks nor threads.
const briefSteps = 1 << 18

// A brief is one small product whose operands the loops can take as they lie. Planning it would take longer than doing it.
type brief struct {
	rows, columns, depth int
	a, b, c              Matrix
}

// multiplyBriefly is Multiply for a brief, and reports whether this is one.
func multiplyBriefly(e *dispatch.Executor, call *Call, c, a, b, biases, residuals *strided.Tensor) bool {
	var p brief
	var activate asm.Loop
	dtype, how := call.Compute, byDots
	if op := call.Activation.Op; op != nil {
		if activate = op.VectorLoop(e.ISA, dtype); activate == nil || call.Activation.Count > 0 {
			return false
		}
	}
	if !p.gather(call, c, a, b) || !isRun(biases, dtype, p.columns) || !isRun(residuals, dtype, c.Len()) {
		return false
	}

	size := p.c.Step
	runs := p.a.Step == size && p.b.Stride == size && biases == nil && residuals == nil && !call.Activation.Clamp.On
	switch packed := packedFor(e.ISA, call, b); {
	case runs && p.columns == 1:
		Dots(e.ISA, dtype, p.c, p.b.T(), p.a.T(), 1, p.rows, p.depth)
	case packed != nil && packed.depth == p.depth && p.columns > 1:
		how = byWeights
		p.runTiles(e.ISA, call, packed, biases, residuals)
	case runs && p.rows == 1:
		Dots(e.ISA, dtype, p.c, p.a, p.b, 1, p.columns, p.depth)
	case p.b.Step == size && p.columns > 1:
		how = inPlace
		p.runTiles(e.ISA, call, nil, biases, residuals)
	default:
		return false
	}
	if activate != nil {
		dispatch.Call(activate, &asm.Args{
			N: c.Len(), Rows: 1, Ptr: [asm.MaxOperands]unsafe.Pointer{p.c.Ptr, p.c.Ptr}, Step: [asm.MaxOperands]int{size, size},
		})
	}
	if e.Trace != nil {
		e.Trace(p.report(e, call, how, min(biases.Len(), 1)+min(residuals.Len(), 1)))
	}
	return true
}

func (p *brief) report(e *dispatch.Executor, call *Call, how method, addends int) dispatch.Plan {
	return dispatch.Plan{
		Op: call.Name, ISA: e.ISA, DType: call.Compute, Method: how.String(), Threads: 1,
		Shape: []int{1, p.rows, p.depth, p.columns}, Operands: make([]dispatch.Access, 3+addends),
	}
}

// TimesVector does MatMul and reports so, if a is a small dense matrix or vector, b a dense vector, and c ready
// for the result. The tensors need no checks first: the general ones would take as long as the product.
func TimesVector(e *dispatch.Executor, c, a, b *strided.Tensor) bool {
	dtype, rank, rows, depth := c.DType(), c.Rank(), c.Len(), b.Len()
	fits := b.Rank() == 1 && rank <= 1 && a.Rank() == rank+1 && a.Dim(rank) == depth && (rank == 0 || a.Dim(0) == rows)
	dense := a.IsContiguous() && b.IsContiguous() && c.IsContiguous() && c.IsStatic() && !c.IsReadOnly()
	if !fits || !dense || a.Len() > briefSteps/32 || a.DType() != dtype || b.DType() != dtype || dtype.Size() < 4 {
		return false
	}
	loop, x, y, result := asm.Dot[e.ISA][dtype], a.UnsafePointer(), b.UnsafePointer(), c.UnsafePointer()
	if loop == nil || x == nil || y == nil || result == nil || strided.Overlap(a, c) != strided.Disjoint || strided.Overlap(b, c) != strided.Disjoint {
		return false
	}
	var args asm.DotArgs
	args.Rows, args.Columns, args.Depth = 1, rows, depth
	args.A, args.B, args.C, args.BStride = y, x, result, depth*dtype.Size()
	dispatch.Call(loop, &args)
	if e.Trace != nil {
		e.Trace((&brief{rows: rows, columns: 1, depth: depth}).report(e, &Call{Name: "MatMul", Compute: dtype}, byDots, 0))
	}
	return true
}

// isRun reports whether an addend is left out, or is one run of elements that do not repeat.
func isRun(t *strided.Tensor, dtype strided.DType, count int) bool {
	return t == nil || t.DType() == dtype && t.Len() == count && t.IsContiguous() && t.UnsafePointer() != nil
}

// gather takes the matrices out of the tensors, and reports whether they are a brief's.
func (p *brief) gather(call *Call, c, a, b *strided.Tensor) bool {
	dtype := call.Compute
	if a.DType() != dtype || b.DType() != dtype || c.DType() != dtype || dtype.Kind() == strided.KindComplex ||
		a.Rank() > 2 && !a.IsContiguous() || b.Rank() > 2 || !c.IsContiguous() {
		return false
	}
	size := dtype.Size()
	p.rows, p.columns, p.depth = 1, 1, a.Dim(-1)
	for d := range a.Rank() - 1 {
		p.rows *= a.Dim(d)
	}
	p.a.Ptr, p.a.Stride, p.a.Step = a.UnsafePointer(), a.Stride(-2)*size, a.Stride(-1)*size
	if a.Rank() > 2 {
		p.a.Stride, p.a.Step = p.depth*size, size
	}
	p.b.Ptr, p.b.Stride = b.UnsafePointer(), b.Stride(0)*size
	switch {
	case call.Transposed:
		p.columns, p.b.Step, p.b.Stride = b.Dim(0), p.b.Stride, b.Stride(1)*size
	case b.Rank() == 2:
		p.columns, p.b.Step = b.Dim(1), b.Stride(1)*size
	}
	p.c.Ptr, p.c.Stride, p.c.Step = c.UnsafePointer(), p.columns*size, size
	// A product that is thin in some dim takes as long as a thicker one.
	return p.a.Ptr != nil && p.b.Ptr != nil && float64(max(p.rows, 4))*float64(max(p.columns, 2))*float64(max(p.depth, 16)) <= briefSteps
}

// runTiles reads b in place unless it is packed.
func (p *brief) runTiles(isa dispatch.ISA, call *Call, packed *Weights, biases, residuals *strided.Tensor) {
	var tiles Tiles
	var q Product
	tiles.Reset(isa, call.Compute)
	q.Rows, q.Columns, q.Depth, q.A, q.C, q.Clamp = p.rows, p.columns, p.depth, p.a, p.c, call.Activation.Clamp
	if q.B = tiles.InPlace(p.b); packed != nil {
		q.B = packed.panels
	}
	q.Start.Ptr, q.Start.Step = biases.UnsafePointer(), p.c.Step
	q.Residual.Ptr, q.Residual.Stride = residuals.UnsafePointer(), p.c.Stride
	tiles.Run(&q)
}
