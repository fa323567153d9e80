package vec

import "github.com/stridewise/stridewise/gen/machine"

// A Mask is a truth for each lane. It serves values with lanes of the size that was compared.
type Mask struct {
	f    *Func
	of   Type
	regs []*machine.Reg
}

func (x Value) compare(op machine.Op, y any) Mask {
	result := x.with(func(r ...*machine.Reg) *machine.Reg { return x.f.m.Compare(op, x.Type, r[0], r[1]) }, y)
	return Mask{x.f, x.Type, result.regs}
}

// Of the comparisons, only NotEqual is true of NaN.

func (x Value) Equal(y any) Mask        { return x.compare(machine.Equal, y) }
func (x Value) NotEqual(y any) Mask     { return x.compare(machine.NotEqual, y) }
func (x Value) Less(y any) Mask         { return x.compare(machine.Less, y) }
func (x Value) LessEqual(y any) Mask    { return x.compare(machine.LessEqual, y) }
func (x Value) Greater(y any) Mask      { return x.Like(y).Less(x) }
func (x Value) GreaterEqual(y any) Mask { return x.Like(y).LessEqual(x) }
func (x Value) IsNaN() Mask             { return x.NotEqual(x) }

func (m Mask) combine(op machine.Op, n Mask) Mask {
	m.serve(n.of)
	m.regs = each(func(r ...*machine.Reg) *machine.Reg { return m.f.m.Combine(op, r[0], r[1]) }, m.regs, n.regs)
	return m
}

func (m Mask) serve(t Type) {
	if t.Size() != m.of.Size() {
		panic("vec: a mask of " + m.of.String() + " used on " + t.String())
	}
}

// Masks combine as bits do.

func (m Mask) And(n Mask) Mask    { return m.combine(machine.And, n) }
func (m Mask) Or(n Mask) Mask     { return m.combine(machine.Or, n) }
func (m Mask) Xor(n Mask) Mask    { return m.combine(machine.Xor, n) }
func (m Mask) AndNot(n Mask) Mask { return m.combine(machine.AndNot, n) }
func (m Mask) Not() Mask          { return m.combine(machine.Not, m) }

// Select returns yes where m is true and no elsewhere. Between two numbers, it
// gives the type that was compared.
func (m Mask) Select(yes, no any) Value {
	like := m.f.value(m.of)
	for _, choice := range []any{yes, no} {
		if v, ok := choice.(Value); ok {
			like = v
		}
	}
	m.serve(like.Type)
	if !m.f.Has(machine.Masking, like.Type) { // the mask is a vector, and a bitwise step is lighter than a blend
		switch ones := m.f.value(like.Type, m.regs...); {
		case like.Like(no).repeats(0) && like.Like(yes).repeats(0xff):
			return ones
		case like.Like(no).repeats(0):
			return ones.And(yes)
		case like.Like(yes).repeats(0):
			return like.Like(no).AndNot(ones)
		}
	}
	step := func(r ...*machine.Reg) *machine.Reg { return m.f.m.Select(like.Type, r[0], r[1], r[2]) }
	return m.f.value(like.Type, each(step, m.regs, like.Like(yes).registers(), like.Like(no).registers())...)
}

// Bool returns a byte for each lane: 1 where m is true, else 0.
func (m Mask) Bool() Value { return m.Select(m.f.Const(m.of.Unsigned(), 1), 0).To(U8) }

// Some joins a bundle of masks into one, which is true in each lane where one of them is. That frees their registers.
func (m Mask) Some() Mask {
	some := m.regs[0]
	for _, r := range m.regs[1:] {
		some = m.f.m.Combine(machine.Or, some, r)
	}
	m.regs = []*machine.Reg{some}
	return m
}

// Any asks whether m is true in some lane of some vector of its bundle.
func (m Mask) Any() Condition {
	return func(want bool, to *machine.Label) { m.f.m.BranchAny(m.of, m.Some().regs[0], want, to) }
}
