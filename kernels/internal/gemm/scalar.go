package gemm

import (
	"unsafe"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/strided"
)

type number interface {
	int32 | int64 | float32 | float64
}

// scalarWidth is the width of the scalar back end's panels. Its one loop takes any part of one.
const scalarWidth = 16

// scalarLoops is the scalar back end for one dtype.
type scalarLoops struct {
	tiles asm.Tiles
	dots  func(*asm.DotArgs)
	one   unsafe.Pointer
}

func scalarFor(dtype strided.DType) *scalarLoops { return &scalars[dtype] }

var scalars = [asm.DTypes]scalarLoops{
	strided.Int32:   {asm.Tiles{Lanes: scalarWidth, Vectors: 1, Rows: 1, Part: scalarStrip[int32]}, scalarDots[int32], unsafe.Pointer(&[1]int32{1})},
	strided.Int64:   {asm.Tiles{Lanes: scalarWidth, Vectors: 1, Rows: 1, Part: scalarStrip[int64]}, scalarDots[int64], unsafe.Pointer(&[1]int64{1})},
	strided.Float32: {asm.Tiles{Lanes: scalarWidth, Vectors: 1, Rows: 1, Part: clampedStrip[float32]}, scalarDots[float32], unsafe.Pointer(&[1]float32{1})},
	strided.Float64: {asm.Tiles{Lanes: scalarWidth, Vectors: 1, Rows: 1, Part: clampedStrip[float64]}, scalarDots[float64], unsafe.Pointer(&[1]float64{1})},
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
