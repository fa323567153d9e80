package abi

import "unsafe"

// The ways to combine the taps of a window.
const (
	PickTap   = iota // the only one
	MaxOfTaps        // the largest, which is NaN if any is, and -Inf if there are none
	WeighTaps        // their weighted sum
)

// MaxOuterTaps is the most taps along a second dim that a loop takes in the same pass.
const MaxOuterTaps = 3

// WindowLoops holds one back end's loops that slide a window along one dim, for one dtype and one combiner.
type WindowLoops struct {
	// Across has its lanes in the dims inside the windowed one. It is indexed by
	// the taps of the Outer window, less one.
	Across [MaxOuterTaps]func(*AcrossArgs)
	// Along has them in the windowed dim too. It is indexed by the vectors that a tap reads, less one.
	Along [2]func(*AlongArgs)
}

// A Window is the taps of one output: Count evenly spaced elements, from First on.
type Window struct {
	First, Count int
	// The weights, in each dtype, are that of the first tap and that of each other one.
	Float32 [2]float32
	Float64 [2]float64
}

// AcrossArgs describes Count runs of N elements; both are at least 1. The loop equals
//
//	for w, window := range Windows[:Count] {
//		for i := range N {
//			(Dst + w*DstStride)[i] = combine over t < window.Count of (Src + window.First*SrcStride + t*TapStride)[i]
//		}
//	}
//
// If Outer has several taps, OuterStride apart, their combination stands for each element of Src.
type AcrossArgs struct {
	Dst, Src                                     unsafe.Pointer
	Windows, Outer                               *Window
	DstStride, SrcStride, TapStride, OuterStride int
	N, Count                                     int
}

// AlongArgs describes Rows rows, made of groups of lanes that have Taps taps
// each; both are at least 1.
//
// For each group, Offsets holds each tap's place in the row of Src, the lanes to
// store or 0 for all, and the next group's place in the row of Dst or -1 if there
// is none. Places are in bytes, and the first group's is 0. For PickTap, a
// tap's place is -1 if it is that of the group before.
//
// For each tap, Vectors holds a vector of indices into what lies at its place, and
// for WeighTaps then one of weights. The indices count bytes if a vector has 16,
// and otherwise 32-bit words. They are all ones in a lane that lacks the tap.
type AlongArgs struct {
	Dst, Src             unsafe.Pointer
	Offsets              *int32
	Vectors              *uint32
	DstStride, SrcStride int
	Second               int // bytes from a tap's first vector to its second, which may overlap it
	Rows, Taps           int
}
