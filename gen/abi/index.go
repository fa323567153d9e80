package abi

import "unsafe"

// Indexing holds one back end's loops that follow int64 indices, or a list of segments.
type Indexing struct {
	// Range widens Low and High to take in Count adjacent indices.
	Range func(*RangeArgs)
	// Take copies each item from Far to Near, and Put from Near to Far, in order.
	Take, Put func(*ItemArgs)
	// Gather and Scatter are those two where Near, Index and the items of Far are dense, FarStep
	// is 0, and no index is negative. They are indexed by the base-2 logarithm of Bytes, and may be nil.
	Gather, Scatter [5]func(*ItemArgs)
	// Join copies segments side by side.
	Join func(*JoinArgs)
}

// RangeArgs describes at least one index.
type RangeArgs struct {
	Index     unsafe.Pointer
	Count     int
	Low, High int64
}

// ItemArgs describes Count pairs of items, each of the given Bytes; both are at least 1. Pair i is at
//
//	Near + i*NearStep
//	Far + i*FarStep + index*Scale
//
// where index is at Index + i*IndexStep, and has Size added to it if it is negative.
type ItemArgs struct {
	Near, Far, Index             unsafe.Pointer
	NearStep, FarStep, IndexStep int
	Scale, Size, Bytes, Count    int
	// Gather and Scatter prefetch as many bytes as they move, from this far past Far.
	Ahead int
}

// JoinArgs describes Rows rows, each made of Count segments; both are at least 1. The loop equals
//
//	for row := range Rows {
//		for _, s := range Segments[:Count] {
//			copy s.Bytes from s.Src + row*s.SrcStride to Dst + row*DstStride + s.Offset
//		}
//	}
//
// but takes each segment down a Block of rows before the next.
type JoinArgs struct {
	Dst                           unsafe.Pointer
	Segments                      *Segment
	DstStride, Rows, Count, Block int
}

// A Segment is the same run of bytes in each row.
type Segment struct {
	Src                      unsafe.Pointer
	SrcStride, Offset, Bytes int
}
