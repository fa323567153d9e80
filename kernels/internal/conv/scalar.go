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

// scalarDepthwise is the loop that asm.SlideArgs describes, where only A, C and Residual move on between repeats.
func scalarDepthwise[T float32 | float64](a *asm.SlideArgs) {
	run := func(base unsafe.Pointer, offset int) []T {
		return unsafe.Slice((*T)(unsafe.Add(base, offset)), a.Columns)
	}
	var room [depthwiseWidth]T
	sums := room[:a.Columns]
	for i := range (a.Repeats + 1) * a.Rows {
		line, r := i/a.Rows, i%a.Rows
		copy(sums, run(a.Start, 0))
		for _, s := range unsafe.Slice(a.Slides, a.SlideCount) {
			for k := max(s.Low-a.First-r, 0); k < min(s.Depth, s.High-a.First-r); k++ {
				weights := run(a.B, k*a.BStride+s.B)
				for c, x := range run(a.A, a.Shift+line*a.ANext+(r+k)*a.AStride+s.A) {
					sums[c] += x * weights[c]
				}
			}
		}
		if a.Residual != nil {
			for c, x := range run(a.Residual, line*a.ResidualNext+r*a.ResidualStride) {
				sums[c] += x
			}
		}
		for c := 0; c < len(sums) && a.Clamps != 0; c++ {
			sums[c] = min(max(sums[c], T(a.Limits64[0])), T(a.Limits64[1]))
		}
		copy(run(a.C, line*a.CNext+r*a.CStride), sums)
	}
}
