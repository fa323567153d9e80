package abi

import "unsafe"

// Indexing holds one back end's loops that follow int64 indices, or a list of segments.
type Indexing struct {
	// Range widens Low and High to take in Count adjacent indices.
	Range func(*RangeArgs)
	// Take copies each item from Far to Near, and Put from Near to Far, in order.
	Take, Put func(*ItemArgs)
	// Gather and Scatter are those two where Near and Index are dense, and no index is negative.
	// They are indexed by the base-2 logarithm of Bytes.
	Gather, Scatter [4]ElementLoops
	// Join copies segments side by side.
	Join func(*JoinArgs)
	// Words weaves lanes of 4 bytes, if it can. WideBytes replaces Bytes on a CPU that has AVX512-VBMI.
	Words, Bytes, WideBytes Weave
}

// ElementLoops holds the loops that move single elements of one size.
type ElementLoops struct {
	Along  func(*ItemArgs) // for a FarStep of 0 and a Scale of Bytes
	Across func(*ItemArgs) // for a FarStep of Bytes
	Alike  func(*ItemArgs) // Along for an IndexRow of 0, and Rows that are a multiple of 4; it may be nil
}

// RangeArgs describes at least one index.
type RangeArgs struct {
	Index     unsafe.Pointer
	Count     int
	Low, High int64
}

// ItemArgs describes Rows rows of Count pairs of items, each of the given Bytes; all are at least 1. Pair i of row r is at
//
//	Near + r*NearRow + i*NearStep
//	Far + r*FarRow + i*FarStep + index*Scale
//
// where index is at Index + r*IndexRow + i*IndexStep, and has Size added to it if it is negative.
type ItemArgs struct {
	Near, Far, Index                unsafe.Pointer
	NearStep, FarStep, IndexStep    int
	NearRow, FarRow, IndexRow       int
	Scale, Size, Bytes, Count, Rows int
}

// JoinArgs describes Planes planes of Rows rows, each made of Count segments; all are at least 1. In each plane, the loop equals
//
//	for row := range Rows {
//		for _, s := range Segments[:Count] {
//			copy s.Bytes from s.Src + row*s.SrcRow to Dst + row*DstRow + s.Offset
//		}
//	}
//
// but takes each segment down a Block of rows before the next.
type JoinArgs struct {
	Dst                        unsafe.Pointer
	Segments                   *Segment
	DstRow, DstPlane           int
	Planes, Rows, Count, Block int
}

// A Segment is the same run of bytes in each row.
type Segment struct {
	Src                             unsafe.Pointer
	SrcRow, SrcPlane, Offset, Bytes int
}

// MaxStrands is the most sources that a Weave takes.
const MaxStrands = 4

// A Weave is a family of loops, by their number of strands less one, each equal to
//
//	for i := range Count {
//		for s := range strands {
//			for lane, index := range Index[s] {
//				if index >= 0 {
//					(Dst + i*DstStride)[lane] = (Src[s] + i*SrcStride[s])[index]
//				}
//			}
//		}
//	}
//
// except that it reads and writes whole vectors. Lanes that have no source get anything.
type Weave struct {
	Lane, Bytes int // the sizes of a lane and of a vector
	Loops       [MaxStrands]func(*WeaveArgs)
}

// WeaveArgs describes Count vectors of output; Count is at least 1.
type WeaveArgs struct {
	Index            *[MaxStrands][64]byte // signed lanes
	Dst              unsafe.Pointer
	Src              [MaxStrands]unsafe.Pointer
	SrcStride        [MaxStrands]int
	DstStride, Count int
}
