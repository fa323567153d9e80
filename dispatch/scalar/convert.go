package scalar

import (
	"math"
	"math/bits"
	"unsafe"

	"github.com/x448/float16"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/strided"
)

// Route returns the next dtype on the way from one to another, for ConvertTo.
// Those that Go has no arithmetic for go through one that holds all their values.
func Route(from, to strided.DType) strided.DType {
	switch from {
	case strided.Float16, strided.BFloat16:
		return strided.Float32
	case strided.Complex32:
		return strided.Complex64
	case strided.Bool:
		return strided.Uint8
	}
	return to
}

// ConvertTo is the Func that converts to a dtype, from one that Route leads to
// it. Floats round once, truncate and saturate to integers, and integers wrap.
type ConvertTo strided.DType

// Takes reports true.
func (ConvertTo) Takes(strided.Kind) bool { return true }

// Run converts from the given dtype.
func (c ConvertTo) Run(from strided.DType, a *asm.Args) {
	to := strided.DType(c)
	switch from {
	case strided.Bool:
		Each1(a, func(x uint8) uint8 { return min(x, 1) })
	case strided.Int8:
		convert[int8](a, to)
	case strided.Uint8:
		convert[uint8](a, to)
	case strided.Int16:
		convert[int16](a, to)
	case strided.Uint16:
		convert[uint16](a, to)
	case strided.Int32:
		convert[int32](a, to)
	case strided.Uint32:
		convert[uint32](a, to)
	case strided.Int64:
		convert[int64](a, to)
	case strided.Uint64:
		convert[uint64](a, to)
	case strided.Float16:
		Each1(a, float16.Float16.Float32)
	case strided.BFloat16:
		Each1(a, strided.BF16.Float32)
	case strided.Float32:
		convert[float32](a, to)
	case strided.Float64:
		convert[float64](a, to)
	case strided.Complex32:
		Each1(a, strided.C32.Complex64)
	case strided.Complex64:
		convertComplex[complex64](a, to)
	case strided.Complex128:
		convertComplex[complex128](a, to)
	}
}

func convert[From Real](a *asm.Args, to strided.DType) {
	switch to {
	case strided.Bool:
		Each1(a, func(x From) bool { return x != 0 })
	case strided.Int8:
		toInteger[int8, From](a)
	case strided.Uint8:
		toInteger[uint8, From](a)
	case strided.Int16:
		toInteger[int16, From](a)
	case strided.Uint16:
		toInteger[uint16, From](a)
	case strided.Int32:
		toInteger[int32, From](a)
	case strided.Uint32:
		toInteger[uint32, From](a)
	case strided.Int64:
		toInteger[int64, From](a)
	case strided.Uint64:
		toInteger[uint64, From](a)
	case strided.Float16:
		Each1(a, func(x From) float16.Float16 { return strided.ToFloat16(sticky(x)) })
	case strided.BFloat16:
		Each1(a, func(x From) strided.BF16 { return strided.ToBF16(sticky(x)) })
	case strided.Float32:
		Each1(a, func(x From) float32 { return float32(sticky(x)) })
	case strided.Float64:
		cast[float64, From](a)
	case strided.Complex32:
		Each1(a, func(x From) strided.C32 { return strided.C32{Re: strided.ToFloat16(sticky(x))} })
	case strided.Complex64:
		Each1(a, func(x From) complex64 { return complex(float32(sticky(x)), 0) })
	case strided.Complex128:
		Each1(a, func(x From) complex128 { return complex(float64(x), 0) })
	}
}

func convertComplex[From complex64 | complex128](a *asm.Args, to strided.DType) {
	switch to {
	case strided.Complex32:
		Each1(a, func(x From) strided.C32 { return strided.ToC32(complex128(x)) })
	case strided.Complex64:
		Each1(a, func(x From) complex64 { return complex64(x) })
	default:
		Each1(a, func(x From) complex128 { return complex128(x) })
	}
}

func cast[To, From Real](a *asm.Args) {
	for row := range a.Rows {
		out, x := Row[To](a, 0, row), Row[From](a, 1, row)
		for i := range a.N {
			*out.At(i) = To(*x.At(i))
		}
	}
}

func isFloat[T Real]() bool { return T(1)/2 != 0 }

// toInteger saturates floats by hand, since Go leaves those out of range to the architecture.
func toInteger[To, From Real](a *asm.Args) {
	if !isFloat[From]() {
		cast[To, From](a)
		return
	}
	top := uint64(math.MaxUint64) >> (64 - 8*unsafe.Sizeof(To(0)))
	least := To(0)
	if least-1 < 0 {
		top >>= 1
		least = -To(top) - 1
	}
	Each1(a, func(x From) To {
		switch f := float64(x); {
		case f >= float64(top):
			return To(top)
		case f > float64(least):
			return To(f)
		case math.IsNaN(f):
			return 0
		}
		return least
	})
}

// sticky returns x as a float64 that rounds to any narrower float as x itself
// would: the bits of an integer that do not fit are folded into the last that does.
func sticky[T Real](x T) float64 {
	if isFloat[T]() || unsafe.Sizeof(x) < 8 {
		return float64(x)
	}
	magnitude, sign := uint64(x), 1.0
	if x < 0 {
		magnitude, sign = -magnitude, -1
	}
	lost := uint64(1)<<max(bits.Len64(magnitude)-53, 0) - 1
	if magnitude&lost != 0 {
		magnitude = magnitude&^lost | (lost + 1)
	}
	return sign * float64(magnitude)
}
