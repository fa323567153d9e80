package window

import (
	"math"
	"unsafe"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/strided"
)

// scalarAcross returns the plain Go loop, which takes runs of any length and so needs no twin with lanes along the dim.
func scalarAcross(combiner int, dtype strided.DType) func(*asm.AcrossArgs) {
	switch single := dtype == strided.Float32; {
	case combiner == asm.PickTap:
		return pick
	case combiner == asm.WeighTaps && single:
		return func(a *asm.AcrossArgs) { weigh[float32](a) }
	case combiner == asm.WeighTaps:
		return func(a *asm.AcrossArgs) { weigh[float64](a) }
	case single:
		return func(a *asm.AcrossArgs) { largest[float32](a) }
	}
	return func(a *asm.AcrossArgs) { largest[float64](a) }
}

func runAt[T any](a *asm.AcrossArgs, base unsafe.Pointer, offset int) []T {
	first := (*T)(unsafe.Add(base, offset))
	return unsafe.Slice(first, uintptr(a.Bytes)/unsafe.Sizeof(*first))
}

func pick(a *asm.AcrossArgs) {
	for at, w := range unsafe.Slice(a.Windows, a.Count) {
		copy(runAt[byte](a, a.Dst, at*a.DstStride), runAt[byte](a, a.Src, w.First*a.SrcStride))
	}
}

func largest[T float32 | float64](a *asm.AcrossArgs) {
	for at, w := range unsafe.Slice(a.Windows, a.Count) {
		dst := runAt[T](a, a.Dst, at*a.DstStride)
		for i := range dst {
			tap := func(t int) T { return runAt[T](a, a.Src, w.First*a.SrcStride+t*a.TapStride)[i] }
			most := tap(0)
			if w.Count == 0 {
				most = T(math.Inf(-1))
			}
			for t := 1; t < w.Count; t++ {
				most = max(most, tap(t))
			}
			dst[i] = most
		}
	}
}

func weigh[T float32 | float64](a *asm.AcrossArgs) {
	for at, w := range unsafe.Slice(a.Windows, a.Count) {
		dst := runAt[T](a, a.Dst, at*a.DstStride)
		for i := range dst {
			sum := 0.0
			if w.Count > 0 {
				sum = math.Copysign(0, -1) // which, unlike +0, changes no term
			}
			for t := range w.Count {
				sum += float64(w.Float64[min(t, 1)] * float64(runAt[T](a, a.Src, w.First*a.SrcStride+t*a.TapStride)[i]))
			}
			dst[i] = T(sum)
		}
	}
}
