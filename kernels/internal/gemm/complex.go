package gemm

import (
	"unsafe"

	"github.com/stridewise/stridewise/strided"
)

func (j *job) isComplex() bool { return j.Compute.Kind() == strided.KindComplex }

// runComplex does the product as real(A) × B + i * (imag(A) × B). In both, B and C are
// real matrices with twice the columns. There is no bias or residual.
func (t *thread) runComplex() {
	p, part := t.product, t.tiles.Size
	p.Columns, p.Start.Step = 2*p.Columns, part
	imaginary := Product{Rows: p.Rows, Columns: p.Columns, Depth: p.Depth, A: p.A.Plus(part), B: p.B, C: t.sums, Count: p.Count, Next: p.Next}
	imaginary.Next.C = t.sumsNext
	t.tiles.Run(&imaginary)
	for i := range p.Count {
		for row := range p.Rows {
			if sums := t.sums.Plus(i*t.sumsNext).At(row, 0).Ptr; t.tiles.DType == strided.Float32 {
				timesI[float32](sums, p.Columns/2)
			} else {
				timesI[float64](sums, p.Columns/2)
			}
		}
	}
	p.Residual, p.Next.Residual = t.sums, t.sumsNext
	t.tiles.Run(&p)
}

func timesI[T float32 | float64](first unsafe.Pointer, count int) {
	numbers := unsafe.Slice((*[2]T)(first), count)
	for i, z := range numbers {
		numbers[i] = [2]T{-z[1], z[0]}
	}
}

// runComplexDots does a product of one row with real dot products.
func (t *thread) runComplexDots(b Matrix) {
	if t.job.Compute == strided.Complex64 {
		complexDots[float32](t, b)
	} else {
		complexDots[float64](t, b)
	}
}

// complexDots takes each column, as twice as many reals, against one row for the real part and one for the imaginary.
func complexDots[T float32 | float64](t *thread, b Matrix) {
	p, part := &t.product, t.job.Compute.Part()
	forReal, forImaginary := unsafe.Slice((*[2]T)(t.factors.Ptr), p.Depth), unsafe.Slice((*[2]T)(t.factors.At(1, 0).Ptr), p.Depth)
	for k, z := range unsafe.Slice((*[2]T)(p.A.Ptr), p.Depth) {
		forReal[k], forImaginary[k] = [2]T{z[0], -z[1]}, [2]T{z[1], z[0]}
	}
	Dots(t.job.isa, part, Matrix{Ptr: t.sums.Ptr, Stride: p.Columns * part.Size()}, t.factors, b, 2, p.Columns, 2*p.Depth)
	sums, results := unsafe.Slice((*T)(t.sums.Ptr), 2*p.Columns), unsafe.Slice((*[2]T)(p.C.Ptr), p.Columns)
	if p.Start.Ptr == nil { // else it is C
		clear(results)
	}
	for c, z := range results {
		results[c] = [2]T{z[0] + sums[c], z[1] + sums[p.Columns+c]}
	}
}
