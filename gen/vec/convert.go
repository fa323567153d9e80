package vec

import (
	"math"

	"github.com/stridewise/stridewise/gen/machine"
)

// To converts x, rounding at most once. Integers extend or wrap. A float
// truncates to an integer, and must be in its range; Saturate takes any.
func (x Value) To(t Type) Value {
	switch from := x.Type; {
	case from == t || !from.IsFloat() && !t.IsFloat() && from.Size() == t.Size():
		return x.As(t)
	case from == BF16:
		return x.As(U16).To(U32).Shl(16).As(F32).To(t)
	case from == F32 && t == BF16:
		// A NaN is made quiet, lest it round to an infinity or carry into the sign.
		return x.IsNaN().Select(Bits(0x7fc00000), x).RoundToBF16()
	case from == F64 && t.IsFloat() && t.Size() == 2:
		return x.As(U64).sticky(40).As(F64).To(F32).To(t)
	case isLong(from) && t.IsFloat() && (t.Size() == 2 || !x.f.Has(machine.LongFloats, t)):
		return x.longToFloat(t)
	case from.IsFloat() && isLong(t) && !x.f.Has(machine.LongFloats, F64):
		return x.To(F64).floatToLong().As(t)
	case from == I32 && t == F16: // what float32 rounds is infinite anyway
		return x.To(F32).To(t)
	case from == I32 && t == BF16:
		return x.stickyBeyond(24).To(F32).RoundToBF16()
	case from == F16 && t != F32, from.Size() < 4 && t.IsFloat() && t.Size() == 2:
		return x.To(F32).To(t)
	case !from.IsFloat() && from.Size() < 4 && t.IsFloat(), from.IsFloat() && !t.IsFloat() && t.Size() < 4:
		return x.To(I32).To(t)
	}
	return x.convert(t)
}

func isLong(t Type) bool { return t == I64 || t == U64 }

// sticky folds an integer's low bits into the next one. A later rounding that drops that too then goes the same way.
func (x Value) sticky(bits int) Value {
	low := Bits(1)<<bits - 1
	return x.And(low).Add(low).Or(x).AndNot(low)
}

// stickyBeyond leaves an integer with no more significant bits than given, and is sticky if it drops any.
func (x Value) stickyBeyond(digits int) Value {
	biased := x.As(x.Type.Unsigned())
	if x.Type.IsSigned() {
		biased = biased.Add(Bits(1) << (digits - 1))
	}
	return biased.Shr(digits).Equal(0).Select(x, x.sticky(8*x.Type.Size()-digits))
}

// longToFloat converts 64-bit integers by way of float64, into which each half fits.
func (x Value) longToFloat(t Type) Value {
	if t != F64 {
		return x.stickyBeyond(53).To(F64).To(t)
	}
	bias := 0.0
	if x.Type.IsSigned() {
		bias = 0x1p63
	}
	high := x.As(U64).Shr(32).Xor(Bits(math.Float64bits(0x1p84 + bias))).As(F64)
	low := x.And(Bits(math.MaxUint32)).Or(Bits(math.Float64bits(0x1p52))).As(F64)
	return high.Sub(0x1p84 + bias + 0x1p52).Add(low)
}

// floatToLong truncates float64s to 64-bit integers, a half at a time.
func (x Value) floatToLong() Value {
	const rounder = 0x1.8p52 // leaves a whole number in the low bits of a sum
	whole := x.Trunc()
	high := whole.Mul(0x1p-32).Floor()
	low := high.NegMulAdd(0x1p32, whole).Add(rounder).As(U64).Sub(Bits(math.Float64bits(rounder)))
	return high.Add(rounder).As(U64).Shl(32).Or(low)
}

// RoundToBF16 is To(BF16) for float32s whose NaNs have no payload in their low
// 16 bits, as holds for the results of arithmetic on bfloat16s.
func (x Value) RoundToBF16() Value { return x.roundHighHalf().convert(BF16) }

// roundHighHalf rounds the high 16 bits of each float32 to nearest even, and leaves anything in the low ones.
func (x Value) roundHighHalf() Value {
	bits := x.As(U32)
	return bits.Shr(16).And(1).Add(bits.Add(0x7fff))
}

const highHalf = Bits(0xffff0000)

// SplitBF16 widens a whole vector of bfloat16s with no shuffle, as its even lanes and its odd ones.
func (x Value) SplitBF16() (even, odd Value) {
	return x.As(U32).Shl(16).As(F32), x.As(U32).And(highHalf).As(F32)
}

// JoinBF16 undoes SplitBF16, and rounds as RoundToBF16 does.
func JoinBF16(even, odd Value) Value {
	kept := weave(even.As(U32).Shr(16), odd.As(U32))
	lost := weave(even.As(U32), odd.As(U32).Shl(16))
	// A tie is taken below a half where the last kept bit is even.
	carry := lost.Apply(machine.SubOrZero, kept.Like(1).AndNot(kept)).Shr(15)
	return kept.Add(carry).As(BF16)
}

// JoinBF16Away is JoinBF16 with ties away from zero, in half the steps.
func JoinBF16Away(even, odd Value) Value {
	return weave(even.As(U32).Add(0x8000).Shr(16), odd.As(U32).Add(0x8000)).As(BF16)
}

// weave returns the low 16 bits of each lane of low, and the high 16 of high.
func weave(low, high Value) Value {
	if low.has(machine.Weave) {
		return low.Apply(machine.Weave, high).As(U16)
	}
	return high.Like(highHalf).Blend(high, low).As(U16)
}

// PackBF16 is To(BF16) for float32s on their way to memory; see Pack.
func (x Value) PackBF16() Value {
	if x.has(machine.Masking) { // one shuffle narrows a vector
		return x.To(BF16)
	}
	return x.roundHighHalf().As(I32).Shr(16).Or(x.IsNaN().Select(x.f.Const(I32, -1), 0)).Pack(I16)
}

func (x Value) convert(t Type) Value {
	return x.with(func(r ...*machine.Reg) *machine.Reg { return x.f.m.Convert(x.Type, t, r[0]) }).As(t)
}

// Saturate truncates a float to an integer type. What is past its range gives
// the nearer end, and NaN gives 0.
func (x Value) Saturate(t Type) Value {
	if x.Type.Size() == 2 {
		x = x.To(F32)
	}
	if x.has(machine.Saturating) && t.Size() >= 4 {
		return x.To(t)
	}
	if t.Size() < x.Type.Size() {
		return x.Confine(t).To(t)
	}
	low, end := Limits(t)
	x = x.IsNaN().Select(0, x).AtLeast(low)
	if t.Size() > x.Type.Size() {
		x = x.To(F64)
	}
	return x.Less(end).Select(x.To(t), Bits(uint64(end/2)*2-1))
}

// Confine is Saturate without the conversion, for an integer type whose every value the float can hold.
func (x Value) Confine(t Type) Value {
	low, end := Limits(t)
	if !t.IsSigned() {
		return x.NumberAtLeast(low).AtMost(end - 1)
	}
	return x.IsNaN().Select(0, x).AtLeast(low).AtMost(end - 1)
}

// NumberAtLeast is AtLeast that gives the limit for NaN.
func (x Value) NumberAtLeast(limit any) Value {
	if x.has(machine.Maximum) {
		return x.Greater(limit).Select(x, limit)
	}
	return x.Apply(machine.Max, limit) // on such a machine it gives its second operand for NaN
}

// Limits returns the least integer of a type, and one more than the greatest.
func Limits(t Type) (low, end float64) {
	end = math.Ldexp(1, 8*t.Size())
	if t.IsSigned() {
		return -end / 2, end / 2
	}
	return 0, end
}
