package gemm

import (
	"unsafe"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/strided"
)

// Dots sets c to a × b, for a few rows and a b whose columns each lie in one run, as those of a Linear's
// weights do. It reads b where it is, in a dtype that it [Reads]. The elements of each row of a and c are adjacent.
func Dots(isa dispatch.ISA, stored strided.DType, c, a, b Matrix, rows, columns, depth int) {
	loop := asm.Dot[isa][stored]
	if loop == nil {
		loop = scalarFor(stored).dots
	}
	dispatch.CallLocal(loop, &asm.DotArgs{
		Rows: rows, Columns: columns, Depth: depth,
		A: a.Ptr, B: b.Ptr, C: c.Ptr, AStride: a.Stride, BStride: b.Step, CStride: c.Stride,
	})
}

// scalarDots is the loop that asm.DotArgs describes. Four sums hide the latency of each.
func scalarDots[T number](a *asm.DotArgs) {
	for column := range a.Columns {
		for row := range a.Rows {
			x := unsafe.Slice(cell[T](a.A, row*a.AStride), a.Depth)
			y := unsafe.Slice(cell[T](a.B, column*a.BStride), a.Depth)
			var s0, s1, s2, s3 T
			k := 0
			for ; k+4 <= len(x); k += 4 {
				u, v := (*[4]T)(x[k:]), (*[4]T)(y[k:])
				s0, s1, s2, s3 = s0+u[0]*v[0], s1+u[1]*v[1], s2+u[2]*v[2], s3+u[3]*v[3]
			}
			for ; k < len(x); k++ {
				s0 += x[k] * y[k]
			}
			*cell[T](a.C, row*a.CStride+column*int(unsafe.Sizeof(s0))) = s0 + s1 + (s2 + s3)
		}
	}
}
