package avx

import . "github.com/stridewise/stridewise/gen/machine"

// The immediates of VCMP, in their quiet forms, and of VPCMP.
var (
	floatTests = map[Op]int{Equal: 0x00, Less: 0x11, LessEqual: 0x12, NotEqual: 0x04}
	intTests   = map[Op]int{Equal: 0, Less: 1, LessEqual: 2, NotEqual: 4}
)

func (a *assembler) Compare(op Op, t Type, x, y *Reg) *Reg {
	switch {
	case a.evex() && t.IsFloat():
		return a.predicate("VCMP"+suffix(t), floatTests[op], y, x)
	case a.evex() && t.IsSigned():
		return a.predicate("VPCMP"+suffix(t), intTests[op], y, x)
	case a.evex():
		return a.predicate("VPCMPU"+suffix(t), intTests[op], y, x)
	case t.IsFloat():
		return a.vector("VCMP"+suffix(t), floatTests[op], y, x)
	}
	// AVX2 compares integers only for == and a signed >.
	switch op {
	case Equal:
		return a.vector("VPCMPEQ"+suffix(t), y, x)
	case NotEqual:
		return a.Combine(Not, a.Compare(Equal, t, x, y), nil)
	case LessEqual:
		return a.Combine(Not, a.Compare(Less, t, y, x), nil)
	}
	if !t.IsSigned() {
		sign := a.Constant(append(make([]byte, t.Size()-1), 0x80))
		x, y = a.Apply(Xor, t, x, sign), a.Apply(Xor, t, y, sign)
	}
	return a.vector("VPCMPGT"+suffix(t), x, y)
}

func (a *assembler) Combine(op Op, x, y *Reg) *Reg {
	switch {
	case !a.evex():
		return a.Apply(op, U8, x, y)
	case op == Not:
		return a.predicate("KNOTQ", x)
	}
	return a.predicate(map[Op]string{And: "KANDQ", Or: "KORQ", Xor: "KXORQ", AndNot: "KANDNQ"}[op], x, y)
}

func (a *assembler) Select(t Type, mask, yes, no *Reg) *Reg {
	switch {
	case a.evex():
		return a.vector("VPBLENDM"+sizeLetter(t.Size()), yes, no, mask)
	case t.Size() < 4:
		return a.vector("VPBLENDVB", mask, yes, no)
	}
	return a.vector("VBLENDVPS", mask, yes, no)
}
