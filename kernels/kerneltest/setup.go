package kerneltest

import (
	"slices"

	"github.com/stridewise/stridewise/strided/stridedtest"
)

// A setup is one way to lay a sample out.
type setup struct {
	layouts []stridedtest.Layout // of each operand: the outputs, then the inputs
	output  output
	over    int // the operand under the first output, if that is inPlace or reversed
}

// output says where the results go.
type output uint8

const (
	separate output = iota
	inPlace         // the first output is an input
	reversed        // the first output is an input with a dim flipped
	auto            // the outputs are Auto tensors
)

// coverage is how many combinations of layouts to try.
type coverage uint8

const (
	aFew coverage = iota
	eachLayout
	everyPair
	product
)

// wheel holds the layouts that any operand can have. Their number must be prime, for turn.
var wheel = [...]stridedtest.Layout{
	stridedtest.Contiguous, stridedtest.Doubled, stridedtest.ChannelsLast, stridedtest.Transposed,
	stridedtest.Sliced, stridedtest.ChannelsLastSliced, stridedtest.Permuted, stridedtest.Flipped,
	stridedtest.Misaligned, stridedtest.GuardAfter, stridedtest.GuardBefore,
}

// each returns the setup in which each operand has the layout that choose gives it.
func (t *trial) each(choose func(operand int) stridedtest.Layout) setup {
	layouts := make([]stridedtest.Layout, t.operands())
	for i := range layouts {
		layouts[i] = choose(i)
	}
	return setup{layouts: layouts}
}

// all gives every operand the same layout.
func (t *trial) all(layout stridedtest.Layout) setup {
	return t.each(func(int) stridedtest.Layout { return layout })
}

// turn hands out layouts from start on the wheel, moving on by step for each operand. Over all
// starts and steps, any two operands meet in every pair of layouts, as the wheel's size is prime.
func (t *trial) turn(start, step int) setup {
	return t.each(func(i int) stridedtest.Layout { return wheel[(start+i*step)%len(wheel)] })
}

// alone gives one operand a layout, and leaves the others contiguous.
func (t *trial) alone(operand int, layout stridedtest.Layout) setup {
	s := t.all(stridedtest.Contiguous)
	s.layouts[operand] = layout
	return s
}

// separately returns setups whose outputs have memory of their own. The first is all contiguous.
func (t *trial) separately(cover coverage) []setup {
	r := t.gen.Rand
	steps, alone := []int{0, 1 + r.IntN(len(wheel)-1)}, []stridedtest.Layout{stridedtest.ChannelsLast, stridedtest.Transposed}
	switch cover {
	case aFew:
		return []setup{t.turn(0, 0), t.turn(r.IntN(len(wheel)), r.IntN(len(wheel))), t.alone(r.IntN(t.operands()), stridedtest.Transposed)}
	case everyPair, product:
		steps, alone = []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10}, wheel[:]
	}

	var setups []setup
	for _, step := range steps {
		for start := range wheel {
			setups = append(setups, t.turn(start, step))
		}
	}
	// Fast paths often serve the case in which just one operand is odd.
	for operand := range t.operands() {
		for _, layout := range alone {
			setups = append(setups, t.alone(operand, layout))
		}
	}
	if cover == product {
		const mostOperands = 5 // any more repeat the layouts of the first, or there would be millions
		for _, picks := range stridedtest.Indices(slices.Repeat([]int{len(wheel)}, min(t.operands(), mostOperands))) {
			setups = append(setups, t.each(func(i int) stridedtest.Layout { return wheel[picks[i%len(picks)]] }))
		}
	}
	return setups
}

// setups returns every way in which to try the sample as it is.
func (t *trial) setups(cover coverage) []setup {
	setups := t.separately(cover)
	some := func() []setup {
		if cover < everyPair {
			return t.separately(aFew)[:2]
		}
		return t.separately(eachLayout)
	}
	add := func(output output, over int, from []setup) {
		for _, s := range from {
			s.output, s.over = output, over
			setups = append(setups, s)
		}
	}
	engine := t.op.Call != nil
	for i, x := range t.inputs {
		if !t.op.NoInPlace && x.DType() == t.sample.Out[0] && x.SameShape(t.got[0]) {
			add(inPlace, len(t.got)+i, some())
			if engine && x.Len() > 1 {
				add(reversed, len(t.got)+i, t.separately(aFew)[:2])
			}
		}
	}
	if engine && t.sample.OutShape == nil {
		add(auto, 0, []setup{t.all(stridedtest.ChannelsLast), t.separately(aFew)[1]})
	}
	if engine {
		setups = append(setups, t.all(stridedtest.Inline))
	}
	return setups
}

// broadcasting returns setups in which some inputs are broadcast. The first is all contiguous,
// for the others to be held against.
func (t *trial) broadcasting(inputs []int, others coverage) []setup {
	setups := t.separately(others)
	for _, s := range setups {
		for _, i := range inputs {
			s.layouts[len(t.got)+i] = stridedtest.Broadcast
		}
	}
	return append([]setup{t.all(stridedtest.Contiguous)}, setups...)
}
