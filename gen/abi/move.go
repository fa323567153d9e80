package abi

import "unsafe"

// Moves holds one back end's loops that move elements without looking at them.
// Arrays are indexed by the base-2 logarithm of an element's size.
type Moves struct {
	// Bytes is the size of a vector.
	Bytes int
	// Copy is the elementwise identity.
	Copy [5]Loop
	// Fence ignores its argument. It is nil on a back end that never streams.
	Fence Loop
	// Transposes lists the largest tile first.
	Transposes [5][4]Transpose
	// Gather packs a few cells into a run, and Scatter is its inverse.
	Gather, Scatter [5]func(*Cells)
	// ShuffleBytes has lanes of 1 byte, and ShuffleWords of 4. ShuffleWide
	// replaces ShuffleBytes on a CPU that has AVX512-VBMI.
	ShuffleBytes, ShuffleWords, ShuffleWide Shuffle
}

// A Transpose copies an input whose Stride is the element's size, at any Step.
// The last tile of a run, or of the rows, overlaps the one before it.
type Transpose struct {
	N, Rows int // of one tile, and so the least that the loop takes
	Loop    Loop
}

// Cells describes elements along four dims, the innermost first, and a run of as many. Each Size is at least 1.
type Cells struct {
	First, Run   unsafe.Pointer
	Size, Stride [4]int // Stride is in bytes
}

// MaxSources is the most vectors that a Shuffle picks one vector's lanes from.
const MaxSources = 6

// A Shuffle is a family of loops, by their number of sources less one, each equal to
//
//	for range Count {
//		for lane := range lanes {
//			for s, index := range Index[:sources] {
//				if index[lane] >= 0 {
//					Dst[lane] = (Src + Offset[s])[index[lane]]
//				}
//			}
//		}
//		Dst, Src = Dst+DstStride, Src+SrcStride
//	}
//
// A loop reads the whole of each source. Unless it is Masked, every lane must have a source.
type Shuffle struct {
	Lane, Bytes int // the sizes of a lane and of a vector
	Masked      bool
	Loops       [MaxSources]func(*ShuffleArgs)
}

// ShuffleArgs describes Count vectors of output; Count is at least 1.
type ShuffleArgs struct {
	Index                       [MaxSources][64]byte // signed lanes
	Offset                      [MaxSources]int
	Dst, Src                    unsafe.Pointer
	DstStride, SrcStride, Count int
}
