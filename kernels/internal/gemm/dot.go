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
	dispatch.Call(dotLoop(isa, stored), &asm.DotArgs{
		Rows: rows, Columns: columns, Depth: depth,
		A: a.Ptr, B: b.Ptr, C: c.Ptr, AStride: a.Stride, BStride: b.Step, CStride: c.Stride,
	})
}

func dotLoop(isa dispatch.ISA, stored strided.DType) func(*asm.DotArgs) {
	if loop := asm.Dot[isa][stored]; loop != nil {
		return loop
	}
	return scalarFor(stored).dots
}

// Blends reports whether [Blend] beats the tiles at multiplying one row by that many adjacent columns.
func Blends(isa dispatch.ISA, stored strided.DType, columns int) bool {
	tile := &asm.Tile[isa][stored] // which keeps the sums of a single panel in registers
	return asm.Blend[isa][stored] != nil && columns >= 4*tile.Lanes && columns > tile.Vectors*tile.Lanes
}

// Blend adds each row of b, times its element of the row a, to the row c.
// It reads b from end to end, where tiles would read it a panel at a time.
func Blend(isa dispatch.ISA, stored strided.DType, c, a, b Matrix, columns, depth int) {
	dispatch.Call(asm.Blend[isa][stored], &asm.DotArgs{Columns: columns, Depth: depth, A: a.Ptr, B: b.Ptr, C: c.Ptr, BStride: b.Stride})
}

// runDots does the product with dot products, or by blending rows. Those loops cannot add or clamp,
// so if that is needed the tiles finish each row, as the product of 1 and its sums.
func (t *thread) runDots(b Matrix) {
	j, p := t.job, &t.product
	sums, next := t.sums, t.sumsNext
	bare := p.Start.Ptr == nil && p.Residual.Ptr == nil && !p.Clamp.On
	if bare {
		sums, next = p.C, p.Next.C
	}
	loop, args := dotLoop(j.isa, j.operand[right].DType), asm.DotArgs{
		Rows: p.Rows, Columns: p.Columns, Depth: p.Depth, A: p.A.Ptr, B: b.Ptr, C: sums.Ptr, AStride: p.A.Stride, BStride: b.Step, CStride: sums.Stride,
		Repeats: p.Count - 1, ANext: p.Next.A, BNext: p.Next.B, CNext: next,
	}
	if j.method == byBlending {
		loop, args.BStride = asm.Blend[j.isa][j.operand[right].DType], b.Stride
		clear(unsafe.Slice((*byte)(sums.Ptr), p.Columns*j.shape.Size))
	}
	if dispatch.Call(loop, &args); bare {
		return
	}
	row := *p
	row.Rows, row.Depth, row.A, row.Next.A, row.Next.B = 1, 1, Matrix{Ptr: scalarFor(j.Compute).one}, 0, next
	for r := range p.Rows {
		row.B, row.C, row.Start, row.Residual = t.tiles.InPlace(sums.At(r, 0)), p.C.At(r, 0), p.Start.At(r, 0), p.Residual.At(r, 0)
		t.tiles.Run(&row)
	}
}

// scalarDots is the loop that asm.DotArgs describes.
func scalarDots[T number](a *asm.DotArgs) {
	for i := range a.Repeats + 1 {
		for column := range a.Columns {
			for row := range a.Rows {
				x := unsafe.Slice(cell[T](a.A, i*a.ANext+row*a.AStride), a.Depth)
				y := unsafe.Slice(cell[T](a.B, i*a.BNext+column*a.BStride), a.Depth)
				*cell[T](a.C, i*a.CNext+row*a.CStride+column*int(unsafe.Sizeof(x[0]))) = dot(x, y)
			}
		}
	}
}

// dot has four sums, to hide the latency of each.
func dot[T number](x, y []T) T {
	var s0, s1, s2, s3 T
	k := 0
	for ; k+4 <= len(x); k += 4 {
		u, v := (*[4]T)(x[k:]), (*[4]T)(y[k:])
		s0, s1, s2, s3 = s0+u[0]*v[0], s1+u[1]*v[1], s2+u[2]*v[2], s3+u[3]*v[3]
	}
	for ; k < len(x); k++ {
		s0 += x[k] * y[k]
	}
	return s0 + s1 + (s2 + s3)
}
