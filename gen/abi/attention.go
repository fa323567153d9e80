package abi

import "unsafe"

// A Strip is Count whole vectors for each of some groups.
type Strip struct {
	Ptr          unsafe.Pointer
	Count        int // may be 0
	Stride, Next int // bytes between vectors, and between groups
}

// AttentionArgs describes a softmax that takes its scores a block at a time. Each lane of
// each group is one query, unless Folds is 1: then all the lanes of a group are.
type AttentionArgs struct {
	Groups, Folds int
	Scores, Sums  Strip
	// State holds two vectors for each group: its highest score so far, and the total of its weights.
	State unsafe.Pointer
	// Strange is set to 1 if Divide gives a result that is not finite.
	Strange int
}

// AttentionLoops holds the steps of that softmax, for one dtype.
type AttentionLoops struct {
	// Weigh raises the highest score to cover Scores, replaces each of those with
	// exp(score - highest), and adds them to the total. It scales the old total, and Sums, to match.
	Weigh func(*AttentionArgs)
	// Divide divides Sums by the total, unless that is 0.
	Divide func(*AttentionArgs)
}
