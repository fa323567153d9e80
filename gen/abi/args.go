package abi

import "unsafe"

// The back ends, which index every descriptor. The scalar one has no loops here.
const (
	Scalar = iota + 1
	AVX2
	AVX512
	NEON
	Backends
)

// The dtypes, in the order of package strided.
const (
	Bool = iota + 1
	Int8
	Uint8
	Int16
	Uint16
	Int32
	Uint32
	Int64
	Uint64
	Float16
	BFloat16
	Float32
	Float64
	Complex32
	Complex64
	Complex128
	DTypes
)

// MaxOperands is the most that a Loop takes, the output included.
const MaxOperands = 4

// Args describes Rows runs of N elements; both are at least 1. Operand 0 is the output.
type Args struct {
	N, Rows int
	Ptr     [MaxOperands]unsafe.Pointer
	Step    [MaxOperands]int // bytes from one element of a run to the next
	Stride  [MaxOperands]int // bytes from one run to the next
	// Stream is 1 if the output should go past the caches where it is aligned, and else 0.
	// Other threads may not see it before Moves.Fence.
	Stream int
}

// A Loop is unchecked, and touches no byte outside its runs. An elementwise one equals
//
//	for r := range Rows {
//		for i := range N {
//			out[r][i] = f(a[r][i], b[r][i], ...)
//		}
//	}
//
// Each Step must be the element's size, or for an input 0.
type Loop func(*Args)

// An Op holds an elementwise op's loops, by back end and by the dtype that they
// compute on. A missing one is nil.
type Op [Backends][DTypes]Loop

// Conversions holds loops by back end, by the dtype that they read, and by the one that they write.
type Conversions [Backends][DTypes][DTypes]Loop
