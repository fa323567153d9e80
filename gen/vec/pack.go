package vec

import (
	"slices"

	"github.com/stridewise/stridewise/gen/machine"
)

// Pack is To for integers that fit the narrower type t, on their way to memory.
// If the bundle has enough vectors to fill whole ones, it joins them. The result
// then keeps x's type, since that is how many bytes each of its vectors stores.
func (x Value) Pack(t Type) Value {
	regs := x.registers()
	if !x.f.packs(x.Type, t, len(regs)) {
		return x.To(t)
	}
	packed := x.f.value(x.Type)
	for group := range slices.Chunk(regs, x.Type.Size()/t.Size()) {
		packed.regs = append(packed.regs, x.f.m.(machine.Packer).Pack(x.Type, t, group...))
	}
	return packed
}

// packs reports whether so many vectors narrow to whole ones.
func (f *Func) packs(from, to Type, vectors int) bool {
	each := from.Size() / to.Size()
	return each > 1 && vectors%each == 0 && from.Size() <= 4 && f.Lanes*from.Size() == f.Bytes
}

// Bools is Bool for a result on its way to memory; see Pack.
func (m Mask) Bools() Value {
	switch {
	case !m.f.Has(machine.Masking, U8) && m.of.Size() == 8 && len(m.regs) == 4:
		twice := m.f.m.(machine.Packer).Pack(I32, I8, m.regs...) // each half of a lane is a truth
		return m.f.value(U16, twice).To(U8).And(1).As(U32)
	case !m.f.Has(machine.Masking, U8): // the mask is a vector, with -1 for true
		ones := m.f.value(m.of.Signed(), m.regs...).Pack(I8)
		return ones.As(U8).And(1).As(ones.Type.Unsigned())
	case !m.f.packs(m.of, U8, len(m.regs)):
		m.of = U8 // the mask counts lanes, and so serves bytes as it is
	}
	return m.Select(m.f.Const(m.of.Unsigned(), 1), 0).Pack(U8)
}

// Parts returns the real part, and the imaginary part, in both lanes of each complex number.
func (x Value) Parts() (re, im Value) {
	duplicate := func(second bool) Value {
		return x.with(func(r ...*machine.Reg) *machine.Reg { return x.f.m.(machine.Packer).Duplicate(x.Type, r[0], second) })
	}
	return duplicate(false), duplicate(true)
}
