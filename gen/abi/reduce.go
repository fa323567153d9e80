package abi

import "unsafe"

// ReduceArgs describes a tile of Rows runs of N adjacent elements; both are at
// least 1. The tile is made of lines, which are either its rows or its columns.
type ReduceArgs struct {
	N, Rows            int
	X, Out             unsafe.Pointer
	XStride, OutStride int // bytes from one run to the next

	// These have an element for each line.
	Result               [2]unsafe.Pointer
	Shift, Scale, Offset unsafe.Pointer
	// These have an element for each place along a line.
	Weight, Bias unsafe.Pointer

	// Band is how many rows a loop over columns reads side by side. It is Chain at most.
	Band int
	// Warm is the bytes from X to what a slow loop should prefetch as it goes.
	Warm int
	// Far is 1 if X is unlikely to be in a near cache, and else 0.
	Far int
	// Flip has, in its low bytes, the bits to invert so that the element which is
	// wanted becomes the least, as a float or as a signed integer.
	Flip           uint64
	Count, Epsilon Number
	// Again is set by a loop that finds a result which must be computed anew.
	Again int
	// Columns says what the lines are, to a loop in Go that serves both cases.
	Columns bool
}

// Chain is the most terms that a fold of rows takes one after another, before it adds them to its total.
const Chain = 128

// A Number is one value at both precisions.
type Number struct {
	Float64 float64
	Float32 float32
}

// LineLoops holds one step of a reduction or a normalisation, for each way that
// lines may lie in a tile. No line's result depends on another's elements, or on its place.
type LineLoops struct {
	Rows func(*ReduceArgs)
	// ShortRows, if set, is quicker than Rows on a few vectors. It may add in another order.
	ShortRows func(*ReduceArgs)
	// TinyRows, if set, takes adjacent rows of 2 to 4 elements, in whole vectors of
	// results. It reads up to a vector past the last, and agrees with ShortRows.
	TinyRows func(*ReduceArgs)
	// Columns is the only loop of a step that reads no tile. That takes N lines.
	Columns func(*ReduceArgs)
}

// A LineOp holds a step's loops, by back end and by the dtype that they read.
type LineOp [Backends][DTypes]LineLoops
