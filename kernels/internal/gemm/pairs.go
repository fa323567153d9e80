package gemm

import (
	"math"
	"unsafe"

	"github.com/klauspost/cpuid/v2"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/strided"
)

// Some CPUs multiply bfloat16s twice as fast as float32s, two steps of a sum at a time. For
// them a panel holds pairs: each element of an even row, and then the one below it.

// A pairing says whether a job's panels hold pairs, and if so which of [asm.PairLoops] take them.
type pairing uint8

const (
	unpaired    pairing = iota
	widePairs           // the tiles widen them, and the left-hand matrix holds float32s
	narrowPairs         // they multiply them as they are, by pairs of the left-hand matrix
)

const (
	pairType = strided.Uint32 // for moving pairs
	half     = 2              // the bytes in a bfloat16
	// pairedRows is the fewest rows, and columns, that repay pairing a matrix for one product.
	pairedRows = 13
)

// pairs reports whether a right-hand matrix can go faster as pairs. Intel's cores start
// half as many products of pairs as of float32s in a cycle, and so gain nothing.
func pairs(isa dispatch.ISA, compute strided.DType, b *Operand) bool {
	return b.DType == strided.BFloat16 && compute == strided.Float32 && (b.Step == half || liesInPairs(b.Matrix)) &&
		asm.Pairs[isa].Zip != nil && cpuid.CPU.VendorID == cpuid.AMD && cpuid.CPU.Has(cpuid.AVX512BF16)
}

// liesInPairs reports whether a Mover can take a matrix of bfloat16s for one of pairs.
func liesInPairs(b Matrix) bool { return b.Stride == half && b.Step%(2*half) == 0 }

// allowsNarrowPairs reports whether a and b are worth multiplying as pairs, and would lose
// nothing by it. The instruction takes subnormals for zeros, so no factor and no sum may be one.
func (j *job) allowsNarrowPairs(isa dispatch.ISA, a, b *strided.Tensor) bool {
	var second int
	switch {
	case a.DType() != strided.BFloat16:
	case j.packed != nil:
		second = j.packed.exponent
	case min(j.rows, j.columns) >= pairedRows && j.repaysPairing() && pairs(isa, j.Compute, &j.operand[right]):
		second = leastExponent(isa, b, &j.searched)
	}
	if second == 0 {
		return false
	}
	// Each sum is a multiple of the product of the two least factors' last places.
	const bias, fraction, leastNormal = 127, 7, -126
	first := leastExponent(isa, a, &j.searched)
	return first > 0 && first+second-2*(bias+fraction) >= leastNormal
}

// repaysPairing reports whether a product is too large to go in a group, which pairs cannot.
func (j *job) repaysPairing() bool {
	return float64(j.rows)*float64(j.columns)*float64(j.depth) >= 1<<16
}

// runPairs does the product two steps at a time. If one is left over, A is staged, and gets a zero to go with it.
func (t *thread) runPairs() {
	p := &t.product
	for row := 0; row < p.Rows && p.Depth%2 == 1; row++ {
		clear(unsafe.Slice((*byte)(p.A.At(row, p.Depth).Ptr), p.A.Step))
	}
	p.Depth, p.A.Step = (p.Depth+1)/2, 2*p.A.Step
	t.tiles.Run(p)
}

// leastExponent returns the lowest biased exponent of the elements that are not zero.
// That is 0 for a subnormal, and it is also 0 if the elements do not lie in runs. It overwrites space.
func leastExponent(isa dispatch.ISA, t *strided.Tensor, space *dispatch.Space) int {
	const perCall = 1 << 17
	space.Reset(t)
	space.Add(t)
	space.Collapse()
	space.Pad(2)
	o, run, rows := &space.Operands[0], space.Size[0], space.Size[1]
	defer space.Forget()
	if o.Stride[0] != half {
		return 0
	}
	a := asm.LeastArgs{Least: math.MaxUint16, Stride: o.Stride[1]}
	for first := 0; first < space.Len(); first += a.Rows * a.N {
		a.Ptr = unsafe.Add(o.Ptr, Offset(space, 0, first))
		a.N, a.Rows = min(run-first%run, perCall), min(rows-first/run%rows, max(perCall/run, 1))
		dispatch.Call(asm.Pairs[isa].Least, &a)
	}
	return (a.Least + 1) >> 8
}
