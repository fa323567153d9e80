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
	case from == F16 && t != F32, from.Size() < 4 && t.IsFloat() && t.Size() == 2:
		return x.To(F32).To(t)
	case !from.IsFloat() && from.Size() < 4 && t.IsFloat(), from.IsFloat() && !t.IsFloat() && t.Size() < 4:
		return x.To(I32).To(t)
	}
	return x.convert(t)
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
	low, high := even.roundHighHalf().Shr(16), odd.roundHighHalf()
	if !high.has(machine.Blend) {
		return high.And(highHalf).Or(low).As(BF16)
	}
	return high.Like(highHalf).Blend(high, low).As(BF16)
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
