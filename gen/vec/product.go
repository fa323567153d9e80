package vec

import "github.com/stridewise/stridewise/gen/machine"

// These steps serve kernels that fill the registers with sums, and have none to spare.

// Zero returns a new variable that is 0. Unlike a constant, it keeps no second register.
func (f *Func) Zero(t Type) Value { return f.value(t, f.p.LoadConstant([]byte{0})) }

// AddProduct adds y*z to the variable x. Floats round once.
func (x Value) AddProduct(y, z Value) {
	if x.Type.IsFloat() {
		x.Set(y.MulAdd(z, x))
	} else {
		x.Set(x.Add(y.Mul(z)))
	}
}

// AddScaled is AddProduct for a z that is one element in memory. It does each vector of a bundle in turn.
func (x Value) AddScaled(y Value, factor Addr) {
	f, t := x.f, x.Type
	scale := f.LoadSplat(t, factor)
	step := func(sum, y Value) { sum.AddProduct(y, scale) }
	if m, ok := f.m.(machine.LaneMultiplier); ok && t.IsFloat() {
		scale = f.LoadBytes(t, factor, t.Size())
		step = func(sum, y Value) { sum.Set(f.value(t, m.MulAddFirst(t, y.single(), scale.single(), sum.single()))) }
	}
	for i, sum := range x.Split() {
		step(sum, y.Split()[i])
	}
}

// AddScaledPairs is AddScaled for pairs of bfloat16s, in each lane of y and in memory; see [machine.PairMultiplier].
func (x Value) AddScaledPairs(y Value, factors Addr) {
	scale := x.f.LoadSplat(U32, factors).single()
	for i, sum := range x.Split() {
		sum.Set(x.f.value(F32, x.f.m.(machine.PairMultiplier).MulAddPairs(y.Split()[i].single(), scale, sum.single())))
	}
}

// CountDown is Repeat for an inner loop, which it aligns.
func (f *Func) CountDown(count Int, body func()) {
	head := f.p.Label("loop")
	head.Hot = true
	f.m.Place(head)
	body()
	if m, ok := f.m.(machine.Counter); ok {
		m.CountDown(count.reg, head)
		return
	}
	count.Advance(-1)
	count.Above(0)(true, head)
}
