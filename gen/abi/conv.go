package abi

import "unsafe"

// Convolutions holds the loops, for one dtype, that a convolution needs beside the register tiles.
type Convolutions struct {
	// Depthwise is the loop that SlideArgs describes.
	Depthwise func(*SlideArgs)
	// Mixing, which may be nil, first shuffles each vector of A by the int32 indices at Keys + slide.Key.
	Mixing func(*SlideArgs)
	// Planar takes Start[0] and (B + slide.B)[k][0] for all the columns. It reads whole vectors of A, and keeps
	// the bits of column c that are set at Keys + slide.Key: in element c if KeyBits is -1, or in the first vector if it is 0.
	Planar func(*SlideArgs)
	// Winograd is indexed by the convolution's stride less one.
	Winograd [2]Transforms
}

// SlideArgs describes sums that each have a column to themselves. Columns are adjacent in every operand. A loop equals
//
//	for r := range Rows {
//		for c := range Columns {
//			sum := Start[c]
//			for _, slide := range Slides[:SlideCount] {
//				for k := range slide.Depth {
//					if i := First + r + k; i >= slide.Low && i < slide.High {
//						sum += (A + Shift + slide.A)[r+k][c] * (B + slide.B)[k][c]
//					}
//				}
//			}
//			C[r][c] = clamp(sum + Residual[r][c])
//		}
//	}
//
// It repeats as a tile does. SlideCount may be 0, and ResidualNext is 0 if there is no Residual.
type SlideArgs struct {
	TileArgs
	Slides       *Slide
	SlideCount   int
	Shift, First int
	Keys         unsafe.Pointer
	KeyBits      int
}

// A Slide is up to MaxSlide taps, each of which meets the input that the one before meets for the next
// output. Low and High may leave out up to MaxSkipped rows at each end.
type Slide struct{ A, B, Depth, Low, High, Key int }

const (
	MaxSlide   = 4
	MaxSkipped = 3
	// SlideRows is a number of rows that the loops take at their full speed.
	SlideRows = 14
)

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
