package abi

import "unsafe"

// A Tap is one stretch of a tile's sum: byte offsets into A and into B.
type Tap struct{ A, B int }

// TileArgs describes a strip of a matrix product, as wide as the loop that takes it. A loop equals
//
//	for r := range Rows {
//		for c := range Columns {
//			sum := Start[r][c] // or 0
//			for _, tap := range Taps[:TapCount] {
//				for k := range Depth {
//					sum += (A + tap.A)[r][k] * (B + tap.B)[k][c]
//				}
//			}
//			C[r][c] = clamp(sum + Residual[r][c])
//		}
//	}
//
// Counts are at least 1. A Stride is the bytes between rows, and a Step those between columns.
type TileArgs struct {
	Rows, Columns, Depth int

	A              unsafe.Pointer
	AStride, AStep int
	B              unsafe.Pointer
	BStride        int
	C              unsafe.Pointer
	CStride        int

	Taps     *Tap
	TapCount int

	Height, NextTap int // the loop's own, as it has no registers to spare

	Start                  unsafe.Pointer // may be nil
	StartStride, StartStep int            // the step is 0, or an element's size
	Residual               unsafe.Pointer // may be nil
	ResidualStride         int

	Clamps   int // 0 or 1; integers are never clamped
	Limits32 [2]float32
	Limits64 [2]float64

	// The loop runs Repeats more times. Before each, it adds to the pointers here, if they are not nil.
	Repeats                                      int
	ANext, BNext, CNext, StartNext, ResidualNext int

	// The widest loop asks for the memory from Ahead on, AheadStep bytes for each step of a tile's sum.
	// That memory need not exist, so the collector must not take its address for a pointer.
	Ahead     uintptr
	AheadStep int
	// Its short tiles instead ask for what lies Lead bytes past each row of B.
	Lead int
}

// Tiles is the family of register tiles for one dtype of B. Beside a narrow one, all else is float32.
type Tiles struct {
	Lanes int
	// Vectors and Rows are the size of the widest tile.
	Vectors, Rows int
	// Whole holds the loops for strips of 1 to Vectors vectors; those for 2 and 3 may be nil. The
	// columns need not fill the last vector of several, which then overlaps the one before.
	Whole [4]func(*TileArgs)
	// Part is the loop for fewer columns than Lanes.
	Part func(*TileArgs)
}

// PairLoops take a B of bfloat16s in which each element of an even row is followed by the one below it.
// Their tiles count Depth, AStep and BStride in such pairs, and the two factors in A are adjacent.
type PairLoops struct {
	// Narrow is for an A of bfloat16s. It needs AVX512-BF16, and takes subnormal factors and sums for zeros.
	// It adds Start after the sum, and so keeps a subnormal one.
	Narrow Tiles
	// Wide is for an A of float32s.
	Wide Tiles
	// Zip makes pairs of its two inputs.
	Zip   Loop
	Least func(*LeastArgs)
}

// LeastArgs describes a search of some runs of bfloat16s for the least magnitude that is not zero.
type LeastArgs struct {
	Ptr             unsafe.Pointer
	N, Rows, Stride int
	// Least is lowered to one less than twice that magnitude's bits.
	Least int
}

// DotArgs describes the dot products of some rows of A with some of B. A loop equals
//
//	for r := range Rows {
//		for c := range Columns {
//			C[r][c] = sum of A[r][k] * B[c][k], for k below Depth
//		}
//	}
//
// Counts are at least 1, and the elements of a row are adjacent. A and C are float32 beside a narrow B.
// A loop of Blend takes one row of A, and B[k][c] for B[c][k].
type DotArgs struct {
	Rows, Columns, Depth      int
	A, B, C                   unsafe.Pointer
	AStride, BStride, CStride int

	Repeats, ANext, BNext, CNext int // as in TileArgs
}

// Dots holds loops by back end and by the dtype of B.
type Dots [Backends][DTypes]func(*DotArgs)
