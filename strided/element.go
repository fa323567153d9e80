package strided

import (
	"fmt"
	"math"
	"math/bits"

	"github.com/x448/float16"
)

// Element is the Go type of some dtype's elements. An int is an Int64, or an
// Int32 on a 32-bit platform.
type Element interface {
	bool | int | int8 | uint8 | int16 | uint16 | int32 | uint32 | int64 | uint64 |
		float16.Float16 | BF16 | float32 | float64 | C32 | complex64 | complex128
}

// DTypeOf returns the dtype whose elements have type T.
func DTypeOf[T Element]() DType {
	switch any((*T)(nil)).(type) {
	case *bool:
		return Bool
	case *int:
		if bits.UintSize == 32 {
			return Int32
		}
		return Int64
	case *int8:
		return Int8
	case *uint8:
		return Uint8
	case *int16:
		return Int16
	case *uint16:
		return Uint16
	case *int32:
		return Int32
	case *uint32:
		return Uint32
	case *int64:
		return Int64
	case *uint64:
		return Uint64
	case *float16.Float16:
		return Float16
	case *BF16:
		return BFloat16
	case *float32:
		return Float32
	case *float64:
		return Float64
	case *C32:
		return Complex32
	case *complex64:
		return Complex64
	default:
		return Complex128
	}
}

// BF16 holds the bits of a bfloat16, which are the upper half of a float32's.
type BF16 uint16

// Float32 returns b's value, exactly.
func (b BF16) Float32() float32 { return math.Float32frombits(uint32(b) << 16) }

// String formats b's value.
func (b BF16) String() string { return fmt.Sprint(b.Float32()) }

// C32 is a complex number with float16 parts.
type C32 struct{ Re, Im float16.Float16 }

// Complex64 returns c's value, exactly.
func (c C32) Complex64() complex64 { return complex(c.Re.Float32(), c.Im.Float32()) }

// String formats c's value.
func (c C32) String() string { return fmt.Sprint(c.Complex64()) }

// ToFloat16 rounds x once, to nearest even. Going through float32 would round twice.
func ToFloat16(x float64) float16.Float16 { return float16.Float16(narrow(x, 10, 15)) }

// ToBF16 rounds x once, to nearest even.
func ToBF16(x float64) BF16 { return BF16(narrow(x, 7, 127)) }

// ToC32 rounds each part of z once, to nearest even.
func ToC32(z complex128) C32 { return C32{ToFloat16(real(z)), ToFloat16(imag(z))} }

// narrow rounds x to the 16-bit float format with that many fraction bits and that exponent bias.
func narrow(x float64, fraction, bias uint64) uint16 {
	const wideFraction, wideBias = 52, 1023
	fraction &= 15 // spares the shifts their range checks
	var (
		sign      = uint16(math.Float64bits(x)>>48) & 0x8000
		magnitude = math.Float64bits(x) &^ (1 << 63)
		dropped   = wideFraction - fraction
		infinity  = (2*bias + 1) << fraction
		rebias    = (wideBias - bias) << wideFraction
	)
	switch {
	case math.IsNaN(x):
		quiet := uint64(1) << fraction >> 1
		return sign | uint16(infinity|quiet|magnitude>>dropped&(quiet-1))
	case magnitude < rebias+1<<wideFraction:
		// The last place of this power of two is the smallest subnormal, so adding it rounds.
		anchor := math.Float64frombits(rebias + (dropped+1)<<wideFraction)
		return sign | uint16(math.Float64bits(math.Abs(x)+anchor))
	}
	magnitude -= rebias
	magnitude += 1<<(dropped-1) - 1 + magnitude>>dropped&1
	return sign | uint16(min(magnitude>>dropped, infinity))
}
