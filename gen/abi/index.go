package abi

import "unsafe"

// Indexing holds one back end's loops that follow int64 indices.
type Indexing struct {
	// Range widens Low and High to take in Count adjacent indices.
	Range func(*RangeArgs)
	// Take copies each item from Far to Near, and Put from Near to Far, in order.
	Take, Put func(*ItemArgs)
	// Gather is Take where Near, Index and the items of Far are dense, FarStep is 0,
	// and no index is negative. It is indexed by the base-2 logarithm of Bytes, and may be nil.
	Gather [5]func(*ItemArgs)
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
}
