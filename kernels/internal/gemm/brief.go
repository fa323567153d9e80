package gemm

import (
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/strided"
)

// briefSteps is the most multiply-adds in a product that needs neither blocks nor threads.
const briefSteps = 1 << 18

// multiplyBriefly is Multiply for one small product whose operands the loops can take as
// they lie. Planning would take longer than the product. It reports whether this is one.
func multiplyBriefly(e *dispatch.Executor, call *Call, c, a, b, biases *strided.Tensor) bool {
	compute := call.Compute
	if a.DType() != compute || b.DType() != compute || c.DType() != compute || compute.Kind() == strided.KindComplex ||
		a.Rank() > 2 && !a.IsContiguous() || b.Rank() > 2 || !c.IsContiguous() || call.Activation.Op != nil {
		return false
	}
	size, rows, columns, depth := compute.Size(), 1, 1, a.Dim(-1)
	for d := range a.Rank() - 1 {
		rows *= a.Dim(d)
	}
	x, y := Matrix{a.UnsafePointer(), a.Stride(-2) * size, a.Stride(-1) * size}, Matrix{b.UnsafePointer(), b.Stride(0) * size, size}
	if a.Rank() > 2 {
		x.Stride = depth * size
	}
	switch {
	case call.Transposed:
		columns, y.Step, y.Stride = b.Dim(0), y.Stride, b.Stride(1)*size
	case b.Rank() == 2:
		columns, y.Step = b.Dim(1), b.Stride(1)*size
	}
	// A product that is thin in some dim takes as long as a thicker one.
	if x.Ptr == nil || y.Ptr == nil || float64(max(rows, 4))*float64(max(columns, 2))*float64(max(depth, 16)) > briefSteps {
		return false
	}

	result, how := Matrix{c.UnsafePointer(), columns * size, size}, byDots
	runs := x.Step == size && y.Stride == size && biases == nil && !call.Activation.Clamp.On
	switch packed := packedFor(e.ISA, call, b); {
	case runs && columns == 1:
		Dots(e.ISA, compute, result, y.T(), x.T(), 1, rows, depth)
	case runs && rows == 1:
		Dots(e.ISA, compute, result, x, y, 1, columns, depth)
	case columns == 1 || biases != nil && (biases.DType() != compute || biases.Len() == 1 || biases.Stride(0) != 1):
		return false
	default:
		var tiles Tiles
		tiles.Reset(e.ISA, compute)
		p := Product{Rows: rows, Columns: columns, Depth: depth, A: x, C: result, Clamp: call.Activation.Clamp}
		if p.B, how = tiles.InPlace(y), inPlace; packed != nil && packed.depth == depth {
			p.B, how = packed.panels, byWeights
		} else if y.Step != size {
			return false
		}
		p.Start = Matrix{Ptr: biases.UnsafePointer(), Step: size}
		tiles.Run(&p)
	}
	if e.Trace != nil {
		e.Trace(dispatch.Plan{
			Op: call.Name, ISA: isaFor(e.ISA, compute), DType: compute, Method: how.String(), Threads: 1,
			Shape: []int{1, rows, depth, columns}, Operands: make([]dispatch.Access, 3+min(biases.Len(), 1)),
		})
	}
	return true
}
