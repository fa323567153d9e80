package abi

import "unsafe"

// The ways to combine the taps of a window.
const (
	PickTap   = iota // the only one
	MaxOfTaps        // the largest, which is NaN if any is, and -Inf if there are none
	WeighTaps        // their weighted sum
	// HastyMax is MaxOfTaps by the CPU's own maximum, which may lose a NaN or prefer -0 to +0.
	// Its loops set Doubtful to 1 if they read a NaN or write a -0, and seldom otherwise.
	HastyMax
)

// MaxOuterTaps is the most taps along a second dim for which an Across loop is unrolled.
const MaxOuterTaps = 3

// WindowLoops holds one back end's loops that slide a window along one dim, for one dtype and one combiner.
type WindowLoops struct {
	// Across has its lanes in the dims inside the windowed one. The first takes any Outer window. The
	// others, which may be nil, take one of that many taps, whose weight is 1 if it has only one.
	// Those of several taps need runs that fill a vector.
	Across [1 + MaxOuterTaps]func(*AcrossArgs)
	// Along is missing for narrow floats, which Across widens in registers.
	Along Along
}

// Pickers holds one back end's loops for PickTap, which move bits of any dtype.
type Pickers struct {
	Across func(*AcrossArgs)
	// Words is for elements of 4 bytes or more. WideBytes replaces Bytes on a CPU that has AVX512-VBMI.
	Words, Bytes, WideBytes Along
}

// An Along is a family of loops that have lanes in the windowed dim too.
type Along struct {
	Unit, Bytes int  // the sizes of what an index counts, and of a vector
	Masked      bool // whether the first loop reads only the Width of a row
	// Loops is indexed by the vectors that a tap picks from, less one.
	Loops [2]func(*AlongArgs)
}

// A Window is the taps of one output: Count evenly spaced elements, from First on.
type Window struct {
	First, Count int
	// The weights, in each dtype, are that of the first tap and that of each other one.
	Float32 [2]float32
	Float64 [2]float64
}

// AcrossArgs describes Count runs of the given Bytes; both are at least 1. The loop equals
//
//	for w, window := range Windows[:Count] {
//		for each element i {
//			(Dst + w*DstStride)[i] = combine over t < window.Count of (Src + window.First*SrcStride + t*TapStride)[i]
//		}
//	}
//
// The combination of the taps of Outer, which are OuterStride apart, stands for each element of Src.
type AcrossArgs struct {
	Dst, Src                                     unsafe.Pointer
	Windows, Outer                               *Window
	DstStride, SrcStride, TapStride, OuterStride int
	Bytes, Count, Doubtful                       int
}

// AlongArgs describes Planes planes, at least one. Each has a row for each window from Outer to
// LastOuter, none of which is empty. The combination of that window's rows of Src is the source
// of the row, which is made of groups of lanes. The loop counts Planes down, and Passed up from 0.
//
// For each group, Offsets holds each tap's place in the source, or SamePlace. Then come
// GroupEnd less the bytes to store, if not all, and the way to the next group in the row of
// Dst. From the last group, that leads back to the first. All count bytes.
//
// For each tap, Vectors holds a vector of indices into what lies at its place, and for
// WeighTaps then one of weights. There, the indices are all ones in a lane that lacks the tap.
type AlongArgs struct {
	Dst, Src           unsafe.Pointer
	Offsets            *int32
	Vectors            *byte
	Outer, LastOuter   *Window
	DstPlane, SrcPlane int
	DstRow, SrcRow     int
	DstSpan            int // DstRow times the rows
	Second             int // bytes from a tap's first vector to its second, which may overlap it
	Width              int // bytes in a row of Src, if they do not fill a vector, and else those that do
	Passed             int // bytes from Src to the next plane
	Planes, Doubtful   int
}

// The marks in AlongArgs.Offsets.
const (
	SamePlace = -1 // the tap picks from the vectors that the one before did
	GroupEnd  = -2
)
