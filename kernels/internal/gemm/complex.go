package gemm

import (
	"unsafe"

	"github.com/stridewise/stridewise/strided"
)

func (j *job) isComplex() bool { return j.Compute.Kind() == strided.KindComplex }

// runComplex does the product as real(A) × B + i * (imag(A) × B). In both, B and C are
// real matrices with twice the columns. There is no bias or residual.
func (t *thread) runComplex() {
	p, part := &t.product, t.tiles.Size
	p.Columns, p.Start.Step = 2*p.Columns, part
	t.tiles.Run(&Product{Rows: p.Rows, Columns: p.Columns, Depth: p.Depth, A: p.A.Plus(part), B: p.B, C: t.sums})
	for row := range p.Rows {
		if sums := t.sums.At(row, 0).Ptr; t.tiles.DType == strided.Float32 {
			timesI[float32](sums, p.Columns/2)
		} else {
			timesI[float64](sums, p.Columns/2)
		}
	}
	p.Residual = t.sums
	t.tiles.Run(p)
}

func timesI[T float32 | float64](first unsafe.Pointer, count int) {
	pairs := unsafe.Slice((*[2]T)(first), count)
	for i := range pairs {
		z := &pairs[i]
		z[0], z[1] = -z[1], z[0]
	}
}
