package abi

import "unsafe"

// Convolutions holds the loops, for one dtype, that a convolution needs beside the register tiles.
type Convolutions struct {
	// Depthwise takes any number of Columns, and each has a sum of its own. It equals
	//
	//	for r := range Rows {
	//		for c := range Columns {
	//			sum := Start[c]
	//			for _, tap := range Taps[:TapCount] {
	//				for k := range Depth {
	//					sum += (A + tap.A)[r+k][c] * (B + tap.B)[k][c]
	//				}
	//			}
	//			C[r][c] = clamp(sum + Residual[r][c])
	//		}
	//	}
	//
	// Columns are adjacent in every operand. Planar is the same, but takes Start[0] and
	// (B + tap.B)[k][0] for all the columns. Both need a Start.
	Depthwise, Planar func(*TileArgs)
	// Winograd is indexed by the convolution's stride less one.
	Winograd [2]Transforms
}

// DepthwiseRows is a number of rows that those two loops take at their full speed.
const DepthwiseRows = 14

// WinogradTile is how many outputs along an axis come of one set of points.
const WinogradTile = 4

// Transforms are the steps of Winograd's method along one axis, for a kernel of size 3. The
// products of Points inputs and Points weights, each transformed, give WinogradTile outputs.
type Transforms struct {
	Points                int
	Input, Weight, Output func(*TransformArgs)
	// Finish is Output for the last axis.
	Finish func(*FinishArgs)
}

// TransformArgs describes three nested loops, the innermost first. Each turn reads a few whole
// vectors that lie SrcPoint bytes apart, and writes their transform DstPoint bytes apart.
type TransformArgs struct {
	Dst, Src             unsafe.Pointer
	DstPoint, SrcPoint   int
	Count                [3]int
	DstStride, SrcStride [3]int
}

// FinishArgs describes Rows runs of Columns elements, each transformed from points that lie APoint
// bytes apart. The first Outputs of the results get Start[c], a residual and a clamp as in a tile.
type FinishArgs struct {
	TileArgs
	APoint, CPoint, ResidualPoint int
	Outputs                       int
	// Spoiled is set to 1 if a transform comes out infinite or NaN, and is otherwise left alone.
	Spoiled int
}
