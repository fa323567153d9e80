package vec

import "github.com/stridewise/stridewise/gen/machine"

// These steps serve kernels that fill the registers with sums, and have none to spare.

// Zero returns a new variable that is 0. Unlike a constant, it keeps no second register.
func (f *Func) Zero(t Type) Value { return f.value(t, f.p.LoadConstant([]byte{0})) }

// AddScaled adds to the variable x the product of y and one element in memory, rounded once.
func (x Value) AddScaled(y Value, factor Addr) {
	f, ys := x.f, y.Split()
	m, byLane := f.m.(machine.LaneMultiplier)
	var scale Value
	if byLane {
		scale = f.LoadBytes(x.Type, factor, x.Type.Size())
	} else {
		scale = f.LoadSplat(x.Type, factor)
	}
	for i, sum := range x.Split() {
		if byLane {
			sum.Set(f.value(x.Type, m.MulAddFirst(x.Type, ys[i].single(), scale.single(), sum.single())))
		} else {
			sum.Set(ys[i].MulAdd(scale, sum))
		}
	}
}

// Lazily returns a condition whose operands are worked out at each test, and so hold no registers between tests.
func (f *Func) Lazily(condition func() Condition) Condition {
	return func(want bool, to *machine.Label) { condition()(want, to) }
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
