package vec

import (
	"slices"

	"github.com/stridewise/stridewise/gen/machine"
)

// Pack is To for integers that fit the narrower type t, on their way to memory.
// If the bundle has enough vectors to fill whole ones, it joins them. The result
// then keeps x's type, since that is how many bytes each of its vectors stores.
func (x Value) Pack(t Type) Value {
	regs, count := x.registers(), x.Type.Size()/t.Size()
	if count < 2 || len(regs)%count != 0 || x.Type.Size() > 4 || x.f.Lanes*x.Type.Size() < x.f.Bytes {
		return x.To(t)
	}
	packed := x.f.value(x.Type)
	for group := range slices.Chunk(regs, count) {
		packed.regs = append(packed.regs, x.f.m.(machine.Packer).Pack(x.Type, t, group...))
	}
	return packed
}

// Bools is Bool for a result on its way to memory; see Pack.
func (m Mask) Bools() Value {
	if m.f.Has(machine.Masking, U8) { // such a mask counts lanes, and so serves bytes as it is
		m.of = U8
		return m.Select(1, 0)
	}
	ones := m.f.value(m.of.Signed(), m.regs...).Pack(I8)
	return ones.As(U8).And(1).As(ones.Type.Unsigned())
}

// Parts returns the real part, and the imaginary part, in both lanes of each complex number.
func (x Value) Parts() (re, im Value) {
	duplicate := func(second bool) Value {
		return x.with(func(r ...*machine.Reg) *machine.Reg { return x.f.m.(machine.Packer).Duplicate(x.Type, r[0], second) })
	}
	return duplicate(false), duplicate(true)
}
