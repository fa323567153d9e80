package conv

import (
	"unsafe"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/strided"
)

// The scalar back end has no lanes to fill with pixels, and sums every term directly.
var (
	scalar32 = asm.Convolutions{Depthwise: scalarDepthwise[float32]}
	scalar64 = asm.Convolutions{Depthwise: scalarDepthwise[float64]}
)

func loopsFor(isa dispatch.ISA, compute strided.DType) *asm.Convolutions {
	switch {
	case isa == dispatch.Scalar && compute == strided.Float32:
		return &scalar32
	case isa == dispatch.Scalar:
		return &scalar64
	case compute == strided.Float32:
		return &asm.Conv32[isa]
	}
	return &asm.Conv64[isa]
}

// scalarDepthwise is the loop that asm.Convolutions describes.
func scalarDepthwise[T float32 | float64](a *asm.TileArgs) {
	run := func(base unsafe.Pointer, offset int) []T {
		return unsafe.Slice((*T)(unsafe.Add(base, offset)), a.Columns)
	}
	var room [depthwiseWidth]T
	sums := room[:a.Columns]
	for r := range a.Rows {
		copy(sums, run(a.Start, 0))
		for _, tap := range unsafe.Slice(a.Taps, a.TapCount) {
			for k := range a.Depth {
				weights := run(a.B, k*a.BStride+tap.B)
				for c, x := range run(a.A, (r+k)*a.AStride+tap.A) {
					sums[c] += x * weights[c]
				}
			}
		}
		if a.Residual != nil {
			for c, x := range run(a.Residual, r*a.ResidualStride) {
				sums[c] += x
			}
		}
		for c := 0; c < len(sums) && a.Clamps != 0; c++ {
			sums[c] = min(max(sums[c], T(a.Limits64[0])), T(a.Limits64[1]))
		}
		copy(run(a.C, r*a.CStride), sums)
	}
}
