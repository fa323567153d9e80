package gemm

import (
	"unsafe"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/strided"
)

type number interface {
	int32 | int64 | float32 | float64 | complex64 | complex128
}

// scalarWidth is the width of the scalar back end's panels. Its one loop takes any part of one.
const scalarWidth = 16

var (
	scalarInt32      = asm.Tiles{Lanes: scalarWidth, Vectors: 1, Rows: 1, Part: scalarStrip[int32]}
	scalarInt64      = asm.Tiles{Lanes: scalarWidth, Vectors: 1, Rows: 1, Part: scalarStrip[int64]}
	scalarFloat32    = asm.Tiles{Lanes: scalarWidth, Vectors: 1, Rows: 1, Part: clampedStrip[float32]}
	scalarFloat64    = asm.Tiles{Lanes: scalarWidth, Vectors: 1, Rows: 1, Part: clampedStrip[float64]}
	scalarComplex64  = asm.Tiles{Lanes: scalarWidth, Vectors: 1, Rows: 1, Part: scalarStrip[complex64]}
	scalarComplex128 = asm.Tiles{Lanes: scalarWidth, Vectors: 1, Rows: 1, Part: scalarStrip[complex128]}
)

func scalarFamily(dtype strided.DType) *asm.Tiles {
	switch dtype {
	case strided.Int32:
		return &scalarInt32
	case strided.Int64:
		return &scalarInt64
	case strided.Float32:
		return &scalarFloat32
	case strided.Float64:
		return &scalarFloat64
	case strided.Complex64:
		return &scalarComplex64
	}
	return &scalarComplex128
}

func cell[T any](base unsafe.Pointer, offset int) *T { return (*T)(unsafe.Add(base, offset)) }

// scalarStrip is the loop that asm.TileArgs describes, but for the clamp.
func scalarStrip[T number](a *asm.TileArgs) {
	for row := range a.Rows {
		var room [scalarWidth]T
		sums := room[:a.Columns]
		for c := 0; c < len(sums) && a.Start != nil; c++ {
			sums[c] = *cell[T](a.Start, row*a.StartStride+c*a.StartStep)
		}
		for _, tap := range unsafe.Slice(a.Taps, a.TapCount) {
			accumulate(sums, a, row*a.AStride+tap.A, tap.B)
		}
		if a.Residual != nil {
			for c, x := range unsafe.Slice(cell[T](a.Residual, row*a.ResidualStride), len(sums)) {
				sums[c] += x
			}
		}
		copy(unsafe.Slice(cell[T](a.C, row*a.CStride), len(sums)), sums)
	}
}

// accumulate adds one tap to one row. It takes four columns at a time, whose sums fit in registers.
func accumulate[T number](sums []T, a *asm.TileArgs, fromA, fromB int) {
	size := int(unsafe.Sizeof(sums[0]))
	left, step, right, stride, depth := a.A, a.AStep, a.B, a.BStride, a.Depth
	for ; len(sums) >= 4; sums, fromB = sums[4:], fromB+4*size {
		s0, s1, s2, s3 := sums[0], sums[1], sums[2], sums[3]
		for k, i, j := 0, fromA, fromB; k < depth; k, i, j = k+1, i+step, j+stride {
			x, y := *cell[T](left, i), cell[[4]T](right, j)
			s0, s1, s2, s3 = s0+x*y[0], s1+x*y[1], s2+x*y[2], s3+x*y[3]
		}
		sums[0], sums[1], sums[2], sums[3] = s0, s1, s2, s3
	}
	for c, sum := range sums {
		for k := range depth {
			sum += *cell[T](left, fromA+k*step) * *cell[T](right, fromB+k*stride+c*size)
		}
		sums[c] = sum
	}
}

func clampedStrip[T float32 | float64](a *asm.TileArgs) {
	scalarStrip[T](a)
	low, high := T(a.Limits64[0]), T(a.Limits64[1])
	for row := 0; row < a.Rows && a.Clamps != 0; row++ {
		results := unsafe.Slice(cell[T](a.C, row*a.CStride), a.Columns)
		for c, x := range results {
			results[c] = min(max(x, low), high)
		}
	}
}
