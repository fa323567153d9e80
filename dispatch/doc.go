// Package dispatch joins strides to loops. It detects the CPU, collapses an op's
// operands into runs, and feeds those to a vector loop, through tiles in L1 where
// the layouts disagree, and on several threads where that pays. It knows no op
// by name: it is handed a descriptor.
//
// Programs may rely on [ISA] and [Plan]. The rest serves package kernels, checks
// nothing, and may change in any release.
package dispatch
