package abi

import "unsafe"

// Moves holds one back end's loops that move elements without looking at them.
// Arrays are indexed by the base-2 logarithm of an element's size.
type Moves struct {
	// Bytes is the size of a vector.
	Bytes int
	// Copy is the elementwise identity.
	Copy [5]Loop
	// CopyLong is Copy for runs of some pages, of any Step that is the elements' size. It may be nil.
	CopyLong Loop
	// Fence ignores its argument. It is nil on a back end that never streams.
	Fence Loop
	// Stamps holds the loops for any strides, and then those that transpose.
	Stamps [5][]Stamp
	// Gather packs a few cells into a run, and Scatter is its inverse.
	Gather, Scatter [5]func(*Cells)
	// ShuffleBytes has lanes of 1 byte, and ShuffleWords of 4. ShuffleWide
	// replaces ShuffleBytes on a CPU that has AVX512-VBMI.
	ShuffleBytes, ShuffleWords, ShuffleWide Shuffles
}

// A Walk is three nested loops, the innermost first, that move Dst and Src. Pairs of numbers are bytes, for those two.
// Each loop equals
//
//	for left := Count; left > 0; left-- {
//		inner()
//		if Dst, Src = Dst+Next[0], Src+Next[1]; left == 2 {
//			Dst, Src = Dst+Back[0], Src+Back[1]
//		}
//	}
//
// where Count is at least 1, and Back lets the last turn overlap the one before it.
type Walk struct {
	Dst, Src   unsafe.Pointer
	Count      [3]int
	Next, Back [3][2]int
	// Step and Stride lead to the next element and the next row of a Stamp. Stream is as in Args.
	Step, Stride [2]int
	Stream       int
}

// PlainStamps is how many of a list of stamps take any strides.
const PlainStamps = 2

// A Stamp copies Rows rows of N elements at each turn of a Walk. One with several
// rows transposes: Dst's Step and Src's Stride must be the element's size.
type Stamp struct {
	N, Rows int
	Cost    int // about the cycles of a turn
	Loop    func(*Walk)
}

// Cells describes elements along four dims, the innermost first, and a run of as many. Each Size is at least 1.
type Cells struct {
	First, Run   unsafe.Pointer
	Size, Stride [4]int // Stride is in bytes
}

// The most vectors that a Shuffle reads and writes in a turn.
const MaxSources, MaxOutputs = 8, 4

// Shuffles is a family of loops for one size of lane. It lists first those with the most outputs, and of those, the fewest sources.
type Shuffles struct {
	Lane, Bytes int // the sizes of a lane and of a vector
	// Masked says that a loop with one output leaves a lane alone if its Source is negative.
	Masked bool
	Loops  []Shuffle
}

// A Shuffle reads whole vectors, and at each turn of its Walk does
//
//	for o := range Outputs {
//		for lane := range lanes {
//			(Dst + To[o])[lane] = (Src + From[Source[o][lane]])[Index[o][lane]%lanes]
//		}
//	}
//
// An Index is at least lanes if its Source is odd, and To[0] is 0.
type Shuffle struct {
	Sources, Outputs int
	Loop             func(*ShuffleArgs)
}

// ShuffleArgs describes the same rearrangement of vectors at each turn.
type ShuffleArgs struct {
	Walk
	To            [MaxOutputs]int
	From          [MaxSources]int
	Source, Index [MaxOutputs][64]byte // signed lanes
}
