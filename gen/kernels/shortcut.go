package kernels

import (
	"cmp"
	"math"

	"github.com/stridewise/stridewise/gen/machine"
	"github.com/stridewise/stridewise/gen/vec"
)

// A shortcut works on its numbers once, and then loops over the first input alone.
type shortcut struct {
	dtypes []dtype
	// prepare returns the formula of the first input.
	prepare func(out vec.Type, numbers ...vec.Value) formula
	// always is for an op that is called in no other way, and has no general loop.
	always bool
	// unroll, if set, keeps the two loops from holding each other's unrolling down.
	unroll int
	// serves, if set, is false of numbers that need the op's general loop after all.
	serves func(numbers ...vec.Value) vec.Mask
}

// taking gives the op a shortcut.
func (op elementwise) taking(s shortcut) elementwise {
	op.shortcut = &s
	return op
}

// byScalar returns the op on a narrow float and one float32 for the whole call.
func (op elementwise) byScalar() elementwise {
	prepare := func(_ vec.Type, numbers ...vec.Value) formula {
		y := numbers[0].IsNaN().Select(math.NaN(), numbers[0]) // whose payload could upset the rounding
		return func(in ...vec.Value) vec.Value { return op.body(in[0], y) }
	}
	return elementwise{
		name: op.name + "Scalar", arity: 2, dtypes: narrow, fixed: map[int]dtype{2: f32}, exact: op.exact,
		shortcut: &shortcut{dtypes: narrow, prepare: prepare, always: true},
	}
}

// write writes the choice between the short loop, which it gives a body, and the general one.
func (s *shortcut) write(f *vec.Func, types []vec.Type, loop func(formula), general func()) {
	numbers := func() (numbers []vec.Value) {
		for i := 2; i < len(types); i++ {
			numbers = append(numbers, f.LoadSplat(types[i], f.Arg("Ptr", i).At(0)))
		}
		return numbers
	}
	short := func() {
		was := f.Unroll
		f.Unroll = cmp.Or(s.unroll, was)
		loop(s.prepare(types[0], numbers()...))
		f.Unroll = was
	}
	if s.always {
		short()
		return
	}
	applies := hasOneOfEach(f, len(types))
	if s.serves != nil {
		applies = f.Both(applies, func(want bool, to *machine.Label) {
			f.Scope(func() { s.serves(numbers()...).Any()(want, to) })
		})
	}
	f.IfElse(applies, func() { f.Scope(short) }, func() { f.Scope(general) })
}

// hasOneOfEach asks whether each input but the first is one number for the whole call.
func hasOneOfEach(f *vec.Func, operands int) vec.Condition {
	strides, steps := f.Arg("Stride", 2), f.Arg("Step", 2)
	for i := 3; i < operands; i++ {
		strides, steps = strides.Or(f.Arg("Stride", i)), steps.Or(f.Arg("Step", i))
	}
	return strides.Mul(f.Arg("Rows").Sub(1)).Or(steps).Is(0)
}
