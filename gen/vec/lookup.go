package vec

import "github.com/stridewise/stridewise/gen/machine"

// TableSize returns how many entries of type t one instruction can choose among.
func (f *Func) TableSize(t Type) int {
	switch lanes := f.Bytes / t.Size(); {
	case f.Has(machine.Shuffle2, t):
		return 2 * lanes
	case t.Size() == 4:
		return lanes
	}
	return 1
}

// inHalves reports whether a table of type t is two, of the low and the high halves of its entries.
func (f *Func) inHalves(t Type) bool { return t.Size() == 8 && f.Has(machine.Weave, U64) }

// An Index chooses an entry for each lane, from any number of tables held in registers.
type Index struct {
	of Type
	// choices has the lanes' indices or, where a vector is one Block, their bytes' indices into each Block of a table.
	choices []Value
}

// Index takes the low bits of x's lanes as a choice among TableSize entries.
// Where a vector is one Block, there may be a larger power of two of them, and
// a target with machine.Weave has as many entries of 8 bytes as of 4.
func (x Value) Index(entries int) Index {
	if x.f.inHalves(x.Type) {
		first, _ := x.As(F32).Parts()
		return Index{x.Type, []Value{first}}
	}
	if x.f.Bytes > Block {
		return Index{x.Type, []Value{x}}
	}
	first := x.As(U32).And(entries - 1).Mul(0x04040404)
	index := Index{of: x.Type}
	for block := range entries / 4 {
		index.choices = append(index.choices, first.Xor(0x03020100^block*0x10101010).As(U8))
	}
	return index
}

// Lookup returns entry(i) for each lane's choice i.
func (i Index) Lookup(entry func(i int) any) Value {
	f := i.choices[0].f
	vector := func(n int) Value {
		return f.Table(i.of, func(lane int) any { return entry(n*f.Bytes/i.of.Size() + lane) })
	}
	switch {
	case f.Has(machine.Shuffle2, i.of):
		return vector(0).Apply(machine.Shuffle2, vector(1), i.choices[0])
	case f.inHalves(i.of):
		half := func(shift int) Value {
			return f.Table(U32, func(lane int) any { return Bits(bitsOf(i.of, entry(lane)) >> shift) }).Shuffle(i.choices[0]).As(U64)
		}
		return half(0).Apply(machine.Weave, half(32)).As(i.of)
	case f.Bytes > Block:
		return vector(0).Shuffle(i.choices[0])
	}
	found := vector(0).As(U8).Shuffle(i.choices[0])
	for block := 1; block < len(i.choices); block++ {
		found = found.Or(vector(block).As(U8).Shuffle(i.choices[block])) // an index past the Block gives 0
	}
	return found.As(i.of)
}
