package vec

import "github.com/stridewise/stridewise/gen/machine"

// These are one instruction everywhere. Floats round once, and integers wrap.

func (x Value) Add(y any) Value    { return x.Apply(machine.Add, y) }
func (x Value) Sub(y any) Value    { return x.Apply(machine.Sub, y) }
func (x Value) Div(y any) Value    { return x.Apply(machine.Div, y) }
func (x Value) Sqrt() Value        { return x.Apply(machine.Sqrt) }
func (x Value) Floor() Value       { return x.Apply(machine.Floor) }
func (x Value) Ceil() Value        { return x.Apply(machine.Ceil) }
func (x Value) Trunc() Value       { return x.Apply(machine.Trunc) }
func (x Value) Round() Value       { return x.Apply(machine.Round) }
func (x Value) And(y any) Value    { return x.Apply(machine.And, y) }
func (x Value) Or(y any) Value     { return x.Apply(machine.Or, y) }
func (x Value) Xor(y any) Value    { return x.Apply(machine.Xor, y) }
func (x Value) AndNot(y any) Value { return x.Apply(machine.AndNot, y) }
func (x Value) Not() Value         { return x.Apply(machine.Not) }

// Mul returns x*y. Integers that have no multiply take several of another size.
func (x Value) Mul(y any) Value {
	switch {
	case x.Type.IsFloat() || x.has(machine.Mul):
		return x.Apply(machine.Mul, y)
	case x.Type.Size() == 1:
		a, b := x.As(U16), x.Like(y).As(U16)
		return a.Mul(b).And(0x00ff).Or(a.Shr(8).Mul(b.And(0xff00))).As(x.Type)
	}
	a, b := x.As(U64), x.Like(y).As(U64)
	across := a.As(U32).Mul(b.Swap(4).As(U32)).As(U64)
	return across.Shr(32).Add(across).Shl(32).Add(a.Apply(machine.MulHalves, b)).As(x.Type)
}

// MulAdd returns x*y + z, rounded once.
func (x Value) MulAdd(y, z any) Value { return x.Apply(machine.MulAdd, y, z) }

// NegMulAdd returns z - x*y, rounded once.
func (x Value) NegMulAdd(y, z any) Value { return x.Apply(machine.NegMulAdd, y, z) }

// MulSub returns x*y - z, rounded once.
func (x Value) MulSub(y, z any) Value {
	if x.has(machine.MulSub) {
		return x.Apply(machine.MulSub, y, z)
	}
	return x.MulAdd(y, x.Like(z).Neg())
}

// Horner returns the polynomial in x whose coefficients are given from the constant up.
func (x Value) Horner(coefficients ...float64) Value {
	sum := x.Like(coefficients[len(coefficients)-1])
	for i := len(coefficients) - 2; i >= 0; i-- {
		sum = sum.MulAdd(x, coefficients[i])
	}
	return sum
}

// SignBit returns the constant with only the top bit of x's type set.
func (x Value) SignBit() Value { return x.Like(Bits(1) << (8*x.Type.Size() - 1)) }

// Neg returns -x.
func (x Value) Neg() Value {
	switch {
	case x.has(machine.Neg):
		return x.Apply(machine.Neg)
	case x.Type.IsFloat():
		return x.Xor(x.SignBit())
	}
	return x.Like(0).Sub(x)
}

// Abs returns |x|, for floats and signed integers.
func (x Value) Abs() Value {
	switch {
	case x.has(machine.Abs):
		return x.Apply(machine.Abs)
	case x.Type.IsFloat():
		return x.AndNot(x.SignBit())
	}
	return x.Less(0).Select(x.Neg(), x)
}

// AtMost is the cheap minimum. It keeps a NaN of x, but perhaps not one of
// limit, and may give either of two zeros.
func (x Value) AtMost(limit any) Value {
	if x.has(machine.Min) {
		return x.Like(limit).Apply(machine.Min, x)
	}
	return x.Greater(limit).Select(x.Like(limit), x)
}

// AtLeast is the cheap maximum; see AtMost.
func (x Value) AtLeast(limit any) Value {
	if x.has(machine.Max) {
		return x.Like(limit).Apply(machine.Max, x)
	}
	return x.Less(limit).Select(x.Like(limit), x)
}

// Minimum keeps a NaN of either side, and puts -0 below +0.
func (x Value) Minimum(y any) Value {
	switch {
	case !x.Type.IsFloat():
		return x.AtMost(y)
	case x.has(machine.Minimum):
		return x.Apply(machine.Minimum, y)
	}
	// The two orders differ only on zeros and NaN, whose bits survive an or.
	return x.AtMost(y).Or(x.Like(y).AtMost(x))
}

// Maximum keeps a NaN of either side, and puts -0 below +0.
func (x Value) Maximum(y any) Value {
	switch {
	case !x.Type.IsFloat():
		return x.AtLeast(y)
	case x.has(machine.Maximum):
		return x.Apply(machine.Maximum, y)
	}
	a, b := x.AtLeast(y), x.Like(y).AtLeast(x)
	if x.has(machine.AndElseOr) {
		return x.SignBit().Apply(machine.AndElseOr, a, b)
	}
	// This subtracts +0, except from a NaN, or -0 from -0 where the two zeros differ.
	return a.Or(b).Sub(a.Xor(b))
}

// Blend returns the bits of ones where x has a 1, and those of zeros elsewhere.
func (x Value) Blend(ones, zeros any) Value {
	if x.has(machine.Blend) {
		return x.Apply(machine.Blend, ones, zeros)
	}
	return x.And(ones).Or(x.Like(zeros).AndNot(x))
}

// Shl shifts the bits of each lane left, by a number from 1 to below its width or by a Value.
func (x Value) Shl(by any) Value { return x.shift(machine.ShiftLeft, by) }

// Shr is Shl to the right. It keeps the sign of a signed integer type only.
func (x Value) Shr(by any) Value { return x.shift(machine.ShiftRight, by) }

func (x Value) shift(op machine.Op, by any) Value {
	bits, ok := by.(int)
	if !ok {
		return x.Apply(op, by)
	}
	return x.with(func(r ...*machine.Reg) *machine.Reg { return x.f.m.ShiftBy(op, x.Type, r[0], bits) })
}
