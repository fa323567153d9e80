package abi

import "unsafe"

// Convolutions holds the loops, for one dtype, that a convolution needs beside the register tiles.
type Convolutions struct {
	// Depthwise is the loop that SlideArgs describes.
	Depthwise func(*SlideArgs)
	// These may be nil. They are Depthwise for an A and a C of a narrow dtype, and whole vectors.
	DepthwiseFloat16, DepthwiseBFloat16 func(*SlideArgs)
	// Mixing, which may be nil, first shuffles each vector of A by the int32 indices at Keys + slide.Key.
	Mixing func(*SlideArgs)
	// Planar takes Start[0] and (B + slide.B)[k][0] for all the columns. It reads whole vectors of A, and keeps
	// the bits of column c that are set at Keys + slide.Key: in element c if KeyBits is -1, or in the first vector if it is 0.
	Planar func(*SlideArgs)
	// These are the steps of Winograd's method. The weights take only the Larger schemes.
	TransformWeights, TransformInput, TransformOutput func(*TransformArgs)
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

// A Scheme is a way to do a kernel along one axis. The products of some inputs and
// weights, each transformed into as many points, give a tile of outputs.
type Scheme int

// The first is for a kernel of size 1, and the rest for size 3.
const (
	Untransformed Scheme = iota
	TwoOutputs
	FourOutputs
	TwoAtStride2
	FourAtStride2
)

// MaxPoints is the most that a scheme has.
const MaxPoints = 9

// Points returns how many a tile has, which is also how many inputs it reads.
func (s Scheme) Points() int { return [...]int{1, 4, 6, 5, MaxPoints}[s] }

// Outputs returns how many a tile has.
func (s Scheme) Outputs() int { return [...]int{1, 2, 4, 2, 4}[s] }

// Smaller returns the scheme for two outputs, and Larger that for four. They share the weights' points.
func (s Scheme) Smaller() Scheme { return [...]Scheme{s, s, TwoOutputs, s, TwoAtStride2}[s] }

func (s Scheme) Larger() Scheme { return [...]Scheme{s, FourOutputs, s, FourAtStride2, s}[s] }

// First returns which of the Larger scheme's points is the first of these. The rest follow it.
func (s Scheme) First() int { return [...]int{0, 2, 0, 2, 0}[s] }

// Weights returns how many points the weights have. Any further points of a tile share the last.
func (s Scheme) Weights() int { return [...]int{1, 6, 6, 6, 6}[s] }

// TransformArgs describes Rows tiles of Columns channels, from A + Shift on, whose transforms go to C. Each
// pair is for a tile's columns and then its rows. Points are read and written as whole vectors.
type TransformArgs struct {
	TileArgs
	Shift   int
	Room    unsafe.Pointer // for MaxPoints² vectors
	Schemes [2]Scheme
	// Between is a tile's size once the scheme of its rows is applied. For outputs it may leave out the last rows.
	Between                       [2]int
	AApart, CApart, ResidualApart [2]int

	// Column j of tile i is at First + i*Step + j*Dilation, where outputs take Dilation to be 1. An
	// input is zero unless that is from 0 to below Limit and its row is among RowBits.
	First, Step, Dilation, Limit, RowBits int

	// Outputs below Limit get Start[c], a residual and a clamp as in a register tile.
	// Spoiled is set to 1 if one comes out infinite or NaN before those, and is otherwise left alone.
	Spoiled int
}
