package vec

import "github.com/stridewise/stridewise/gen/machine"

// Load reads Lanes elements, at any alignment.
func (f *Func) Load(t Type, from Addr) Value { return f.LoadBytes(t, from, f.Lanes*t.Size()) }

// LoadBytes fills the low bytes of a vector: a power of two of them.
func (f *Func) LoadBytes(t Type, from Addr, bytes int) Value {
	return f.value(t, f.m.Load(from, bytes))
}

// LoadSplat reads one element into every lane.
func (f *Func) LoadSplat(t Type, from Addr) Value { return f.LoadRepeated(t, from, t.Size()) }

// LoadRepeated repeats a power of two of bytes across a vector.
func (f *Func) LoadRepeated(t Type, from Addr, bytes int) Value {
	return f.value(t, f.m.LoadSplat(from, bytes))
}

// Insert loads one piece of x, counted in pieces of the given bytes.
func (x Value) Insert(piece int, from Addr, bytes int) Value {
	return x.f.value(x.Type, x.f.m.Insert(x.single(), piece, from, bytes))
}

// Store writes Lanes elements from each vector of x, one after another.
func (x Value) Store(to Addr) {
	bytes := x.f.Lanes * x.Type.Size()
	for i, v := range x.Split() {
		v.StoreBytes(to.Plus(i*bytes), bytes)
	}
}

// StoreBytes writes the low bytes of a vector: a power of two of them.
func (x Value) StoreBytes(to Addr, bytes int) { x.f.m.Store(to, x.single(), bytes) }

// StoreMasked writes only where m is true. The target must have machine.Masking.
func (x Value) StoreMasked(to Addr, m Mask) { x.f.m.StoreMasked(x.Type, to, x.single(), m.regs[0]) }

// Stream writes Lanes elements, 16 bytes or more and aligned, past the caches. The target must have
// machine.Streaming, and other threads may not see it before a Fence.
func (x Value) Stream(to Addr) { x.f.m.Stream(to, x.single(), x.f.Lanes*x.Type.Size()) }

// Local returns the address of room for that many vectors on the stack. It is the same in every call of Local.
func (f *Func) Local(vectors int) Int {
	f.p.FrameBytes = max(f.p.FrameBytes, (vectors+1)*f.Bytes)
	return Int{f, f.m.Frame(f.Bytes - 1)}.And(-f.Bytes)
}

// Fence makes what was streamed visible to other threads.
func (f *Func) Fence() { f.m.Fence() }

// Prefetch asks for the line at an address, which need not exist, in cache level 1, 2 or 3.
func (f *Func) Prefetch(from Addr, level int) { f.m.Prefetch(from, level) }

// Gather returns base[index], for lanes of index's size. The target must have machine.Gathering.
func (f *Func) Gather(t Type, base Int, index Value) Value {
	return index.with(func(r ...*machine.Reg) *machine.Reg { return f.m.Gather(t, base.reg, r[0]) }).As(t)
}

// A Part moves the first lanes of a vector, and touches no byte after them.
type Part struct {
	f    *Func
	part machine.Part
}

// Part prepares to move count lanes, from 0 to below Lanes. Count must not change while it is in use.
func (f *Func) Part(count Int) Part { return Part{f, f.m.Part(count.reg, f.Lanes)} }

// Load reads the part's lanes. The others are zero.
func (p Part) Load(t Type, from Addr) Value { return p.f.value(t, p.part.Load(t, from)) }

// Store writes the part's lanes of x.
func (p Part) Store(to Addr, x Value) { p.part.Store(x.Type, to, x.single()) }

func (x Value) single() *machine.Reg {
	regs := x.registers()
	if len(regs) != 1 {
		panic("vec: a bundle where one vector is wanted")
	}
	return regs[0]
}
