package machine

import (
	"errors"
	"fmt"
	"math/bits"
)

// Type is the type of a vector's lanes. F16 and BF16 are for storage only.
type Type uint8

// The lane types.
const (
	I8 Type = iota
	I16
	I32
	I64
	U8
	U16
	U32
	U64
	F16
	BF16
	F32
	F64
)

// Unsigned returns the unsigned type with lanes of the given bytes.
func Unsigned(size int) Type { return U8 + Type(bits.TrailingZeros(uint(size))) }

// Size returns the bytes in one lane.
func (t Type) Size() int { return [...]int{1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8}[t] }

// Log returns the base-2 logarithm of Size.
func (t Type) Log() int { return bits.TrailingZeros(uint(t.Size())) }

// IsFloat reports whether t is a floating-point type.
func (t Type) IsFloat() bool { return t >= F16 }

// IsSigned reports whether t is a signed integer type.
func (t Type) IsSigned() bool { return t <= I64 }

// Signed returns the signed integer type of t's size.
func (t Type) Signed() Type { return I8 + Type(t.Log()) }

// Unsigned returns the unsigned integer type of t's size.
func (t Type) Unsigned() Type { return Unsigned(t.Size()) }

func (t Type) String() string {
	return [...]string{"I8", "I16", "I32", "I64", "U8", "U16", "U32", "U64", "F16", "BF16", "F32", "F64"}[t]
}

// Op names one step of the vocabulary. Its arguments are a, b and c.
type Op string

// Steps that every machine has, though not for every integer type.
const (
	Add        Op = "Add"
	Sub        Op = "Sub"
	Mul        Op = "Mul"
	Div        Op = "Div"
	Sqrt       Op = "Sqrt"
	MulAdd     Op = "MulAdd"    // a*b + c, rounded once
	NegMulAdd  Op = "NegMulAdd" // c - a*b, rounded once
	Min        Op = "Min"       // NaN if b is; b or NaN if a is; either of two zeros
	Max        Op = "Max"       // as Min
	Floor      Op = "Floor"
	Ceil       Op = "Ceil"
	Trunc      Op = "Trunc"
	Round      Op = "Round" // ties to even
	And        Op = "And"
	Or         Op = "Or"
	Xor        Op = "Xor"
	AndNot     Op = "AndNot" // a &^ b
	Not        Op = "Not"
	ShiftLeft  Op = "ShiftLeft"  // b is from 0 to 127
	ShiftRight Op = "ShiftRight" // keeps the sign of a signed type
	Shuffle    Op = "Shuffle"    // a[b], with b modulo the number of lanes; bytes must be in range

	Equal     Op = "Equal"
	NotEqual  Op = "NotEqual" // true of NaN
	Less      Op = "Less"
	LessEqual Op = "LessEqual"
)

// Better ways, which only some machines have.
const (
	Abs         Op = "Abs"
	Neg         Op = "Neg"
	MulSub      Op = "MulSub"      // a*b - c, rounded once
	MulHalves   Op = "MulHalves"   // the whole product of the low halves of unsigned lanes
	Minimum     Op = "Minimum"     // keeps NaN, and -0 is below +0
	Maximum     Op = "Maximum"     // as Minimum
	Blend       Op = "Blend"       // the bits of b where a has a 1, else those of c
	AndElseOr   Op = "AndElseOr"   // the bits of b&c where a has a 1, else those of b|c
	Scale       Op = "Scale"       // a * 2**floor(b), rounded once
	Reciprocal  Op = "Reciprocal"  // 1/a, to 14 bits that all CPUs agree on
	InverseRoot Op = "InverseRoot" // 1/sqrt(a), likewise
	Exponent    Op = "Exponent"    // floor(log2(|a|)), as a float
	Mantissa    Op = "Mantissa"    // a / 2**Exponent, but ±1 for ±0, 1 for +Inf and NaN below 0
	MinAbs      Op = "MinAbs"      // the lesser of |a| and |b|, where a quiet NaN counts as neither
	Fraction    Op = "Fraction"    // a - floor(a), but 0 for an infinity
	SubOrZero   Op = "SubOrZero"   // a - b on unsigned lanes, or 0 if that is negative
	Weave       Op = "Weave"       // the low halves of a's lanes, and the high halves of b's
	Shuffle2    Op = "Shuffle2"    // as Shuffle, c indexing the lanes of a and then b

	Saturating Op = "Saturating" // Convert saturates at an integer's range, and gives 0 for NaN
	LongFloats Op = "LongFloats" // Convert works between 64-bit integers and the float type
	Masking    Op = "Masking"
	Gathering  Op = "Gathering"
	Streaming  Op = "Streaming"
)

// Lacks is the error that a Machine panics with when it has no way to do a step.
func Lacks(format string, args ...any) error {
	return fmt.Errorf("%w: %s", errors.ErrUnsupported, fmt.Sprintf(format, args...))
}
