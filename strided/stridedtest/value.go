package stridedtest

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"

	"github.com/x448/float16"

	"github.com/stridewise/stridewise/strided"
)

// Value is an element of any dtype, held exactly. The zero Value is 0.
type Value struct {
	kind     strided.Kind
	unsigned bool
	word     uint64 // an integer, or the bits of the real part
	imag     float64
}

// Bool returns b as a Value.
func Bool(b bool) Value {
	if b {
		return Value{kind: strided.KindBool, word: 1}
	}
	return Value{kind: strided.KindBool}
}

// Int returns i as a Value.
func Int(i int64) Value { return Value{kind: strided.KindInt, word: uint64(i)} }

// Uint returns u as a Value.
func Uint(u uint64) Value { return Value{kind: strided.KindInt, unsigned: true, word: u} }

// Float returns x as a Value.
func Float(x float64) Value { return Value{kind: strided.KindFloat, word: math.Float64bits(x)} }

// Complex returns z as a Value.
func Complex(z complex128) Value {
	return Value{kind: strided.KindComplex, word: math.Float64bits(real(z)), imag: imag(z)}
}

// Values returns elements of any type as Values.
func Values[T strided.Element](elements ...T) []Value {
	return decodeAll(strided.FromSlice(elements, len(elements)))
}

// Kind returns the kind of number that v holds.
func (v Value) Kind() strided.Kind { return max(v.kind, strided.KindBool) }

// Bool reports whether v is not zero.
func (v Value) Bool() bool { return v.Complex() != 0 }

// Int returns an integer's 64 bits, or converts any other value to an int64 as [Value.To] does.
func (v Value) Int() int64 { return int64(v.integer(strided.Int64)) }

// Uint returns an integer's 64 bits, or converts any other value to a uint64 as [Value.To] does.
func (v Value) Uint() uint64 { return v.integer(strided.Uint64) }

// Float returns the real part of v.
func (v Value) Float() float64 {
	switch {
	case v.kind >= strided.KindFloat:
		return math.Float64frombits(v.word)
	case v.unsigned:
		return float64(v.word)
	}
	return float64(int64(v.word))
}

// Complex returns v as a complex number.
func (v Value) Complex() complex128 { return complex(v.Float(), v.imag) }

// String formats v as its kind of number.
func (v Value) String() string {
	switch {
	case v.kind == strided.KindBool:
		return fmt.Sprint(v.Bool())
	case v.kind == strided.KindFloat:
		return fmt.Sprint(v.Float())
	case v.kind == strided.KindComplex:
		return fmt.Sprint(v.Complex())
	case v.unsigned:
		return fmt.Sprint(v.word)
	}
	return fmt.Sprint(int64(v.word))
}

// To converts v to the value that an element of dtype would hold. Floats round once, to
// nearest even. Into an integer, integers wrap, and floats truncate and saturate, with
// NaN giving 0. A bool is v != 0, and a real dtype drops the imaginary part.
func (v Value) To(dtype strided.DType) Value {
	switch dtype.Kind() {
	case strided.KindBool:
		return Bool(v.Bool())
	case strided.KindInt:
		return wrap(v.integer(dtype), dtype)
	case strided.KindComplex:
		return Complex(complex(v.rounded(dtype.Part()), Float(v.imag).rounded(dtype.Part())))
	}
	return Float(v.rounded(dtype))
}

// wrap keeps the bits of word that an integer dtype has room for.
func wrap(word uint64, dtype strided.DType) Value {
	spare := 64 - 8*dtype.Size()
	if dtype.Signed() {
		return Int(int64(word) << spare >> spare)
	}
	return Uint(word << spare >> spare)
}

// integer saturates a float to an integer dtype, and leaves an integer as it is.
func (v Value) integer(dtype strided.DType) uint64 {
	if v.kind < strided.KindFloat {
		return v.word
	}
	lowest, highest := Limits(dtype)
	switch x := v.Float(); {
	case math.IsNaN(x):
		return 0
	case x <= lowest.Float():
		return lowest.word
	case x >= highest.Float():
		return highest.word
	case x < 0:
		return uint64(int64(x))
	default:
		return uint64(x)
	}
}

// rounded returns the real part of v in a float dtype.
func (v Value) rounded(dtype strided.DType) float64 {
	x := v.Float()
	if dtype == strided.Float64 {
		return x
	}
	if v.kind == strided.KindInt && math.Abs(x) >= 1<<53 {
		// Folding the bits that float64 drops into its last one avoids rounding twice.
		magnitude := v.word
		if x < 0 {
			magnitude = -magnitude
		}
		dropped := bits.Len64(magnitude) - 53
		sticky := min(magnitude&(1<<dropped-1), 1)
		x = math.Copysign(float64((magnitude>>dropped|sticky)<<dropped), x)
	}
	return floatFromBits(floatBits(x, dtype), dtype)
}

// Limits returns the lowest and the highest finite value of a dtype, or of its parts.
func Limits(dtype strided.DType) (lowest, highest Value) {
	ones := uint64(math.MaxUint64) >> (64 - 8*dtype.Part().Size())
	switch {
	case dtype.Kind() == strided.KindBool:
		return Bool(false), Bool(true)
	case dtype.Kind() >= strided.KindFloat:
		part := dtype.Part()
		largest := floatFromBits(floatBits(math.Inf(1), part)-1, part)
		return Float(-largest), Float(largest)
	case dtype.Signed():
		return Int(^int64(ones >> 1)), Int(int64(ones >> 1))
	}
	return Uint(0), Uint(ones)
}

func floatBits(x float64, dtype strided.DType) uint64 {
	switch dtype {
	case strided.Float16:
		return uint64(strided.ToFloat16(x))
	case strided.BFloat16:
		return uint64(strided.ToBF16(x))
	case strided.Float32:
		return uint64(math.Float32bits(float32(x)))
	}
	return math.Float64bits(x)
}

func floatFromBits(word uint64, dtype strided.DType) float64 {
	switch dtype {
	case strided.Float16:
		return float64(float16.Float16(word).Float32())
	case strided.BFloat16:
		return float64(strided.BF16(word).Float32())
	case strided.Float32:
		return float64(math.Float32frombits(uint32(word)))
	}
	return math.Float64frombits(word)
}

// encode stores v in cell, which is one element of dtype.
func encode(cell []byte, dtype strided.DType, v Value) {
	v = v.To(dtype)
	switch dtype.Kind() {
	case strided.KindComplex:
		putWord(cell[:len(cell)/2], floatBits(v.Float(), dtype.Part()))
		putWord(cell[len(cell)/2:], floatBits(v.imag, dtype.Part()))
	case strided.KindFloat:
		putWord(cell, floatBits(v.Float(), dtype))
	default:
		putWord(cell, v.word)
	}
}

// decode is the inverse of encode.
func decode(cell []byte, dtype strided.DType) Value {
	switch dtype.Kind() {
	case strided.KindBool:
		return Bool(cell[0] != 0)
	case strided.KindInt:
		return wrap(word(cell), dtype)
	case strided.KindFloat:
		return Float(floatFromBits(word(cell), dtype))
	}
	re, im := word(cell[:len(cell)/2]), word(cell[len(cell)/2:])
	return Complex(complex(floatFromBits(re, dtype.Part()), floatFromBits(im, dtype.Part())))
}

func word(cell []byte) uint64 {
	switch len(cell) {
	case 1:
		return uint64(cell[0])
	case 2:
		return uint64(binary.NativeEndian.Uint16(cell))
	case 4:
		return uint64(binary.NativeEndian.Uint32(cell))
	}
	return binary.NativeEndian.Uint64(cell)
}

func putWord(cell []byte, word uint64) {
	switch len(cell) {
	case 1:
		cell[0] = byte(word)
	case 2:
		binary.NativeEndian.PutUint16(cell, uint16(word))
	case 4:
		binary.NativeEndian.PutUint32(cell, uint32(word))
	default:
		binary.NativeEndian.PutUint64(cell, word)
	}
}
