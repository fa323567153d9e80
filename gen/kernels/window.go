package kernels

import (
	"fmt"
	"math"
	"slices"
	"unsafe"

	"github.com/stridewise/stridewise/gen/abi"
	"github.com/stridewise/stridewise/gen/output"
	"github.com/stridewise/stridewise/gen/vec"
)

func windowFile() output.File {
	return output.File{Name: "window", Descriptors: []output.Descriptor{
		{Name: "SlidePick", Doc: "holds that combiner's loops.", Type: "[Backends]Pickers", Entry: pickers},
		slider("Max", abi.MaxOfTaps), slider("HastyMax", abi.HastyMax), slider("Weigh", abi.WeighTaps),
	}}
}

func pickers(b *output.Backend) (all output.Literal) {
	all.Set("Across", acrossLoop(b, "Pick", abi.PickTap, u8, 1))
	all.Set("Bytes", alongLoops(narrowest(b), "Pick", abi.PickTap, u8))
	if b.Bytes == vec.Block {
		all.Set("Words", alongLoops(b, "Pick", abi.PickTap, u8))
	} else {
		all.Set("Words", alongLoops(b, "Pick", abi.PickTap, u32))
	}
	if b.Richer != nil {
		all.Set("WideBytes", alongLoops(b.Richer, "Pick", abi.PickTap, u8))
	}
	return all
}

// slider unrolls only the loops that float32 usually takes, and gives narrow floats just the general one. NEON's own maximum is exact.
func slider(name string, combiner int) output.Descriptor {
	entry := func(b *output.Backend) (all output.Literal) {
		hastens := b.Name != "NEON"
		for _, d := range slices.Concat(floats, narrow) {
			if combiner == abi.HastyMax && (d != f32 || !hastens) {
				continue
			}
			var loops, across output.Literal
			across.Set(0, acrossLoop(b, name, combiner, d, 0))
			for outer := 1; outer <= abi.MaxOuterTaps && d == f32 && (combiner != abi.MaxOfTaps || !hastens); outer++ {
				across.Set(outer, acrossLoop(b, name, combiner, d, outer))
			}
			if loops.Set("Across", across.Of("[1 + MaxOuterTaps]func(*AcrossArgs)")); !d.isNarrow() {
				loops.Set("Along", alongLoops(b, name, combiner, d))
			}
			all.Set(d.name, loops)
		}
		return all
	}
	return output.Descriptor{Name: "Slide" + name, Doc: "holds that combiner's loops.", Type: "[Backends][DTypes]WindowLoops", Entry: entry}
}

func acrossLoop(b *output.Backend, name string, combiner int, d dtype, outer int) string {
	return output.Loop[abi.AcrossArgs](b, fmt.Sprint("across", name, d.name, "By", outer), func(f *vec.Func) {
		withTaps(f, d, combiner, func(t taps) { t.across(outer) })
	})
}

// taps writes the loops of one combiner.
type taps struct {
	*vec.Func
	dtype
	stored   vec.Type // narrow, or that of the lanes
	combiner int
	// For HastyMax, sums of what is read, which keep any NaN, and the least bits that are written, which are those of -0.
	sums  []vec.Value
	least vec.Value
}

func withTaps(f *vec.Func, d dtype, combiner int, body func(taps)) {
	t := taps{Func: f, dtype: d, stored: d.lane, combiner: combiner}
	if d.isNarrow() {
		t.dtype = f32
	}
	f.Fit(t.lane)
	if combiner != abi.HastyMax {
		body(t)
		return
	}
	for range f.Unroll {
		t.sums = append(t.sums, f.Const(d.lane, 0).Var())
	}
	t.least = f.Const(vec.I32, 0).Var()
	body(t)
	doubts := vec.Bundle(t.sums...).IsNaN().Or(t.least.Equal(math.MinInt32))
	f.If(doubts.Any(), func() { f.Int(1).Store(vec.I64, f.Field("Doubtful")) })
}

// noted is for each vector that is read, and returns it. Neighbours should be given different numbers.
func (t taps) noted(x vec.Value, number int) vec.Value {
	if t.combiner == abi.HastyMax {
		sum := t.sums[number%len(t.sums)]
		sum.Set(sum.Add(x))
	}
	return x
}

// result is for each bundle that is written, and returns it in the stored type.
func (t taps) result(x vec.Value) vec.Value {
	for _, v := range x.Split() {
		if t.combiner == abi.HastyMax {
			t.least.Set(t.least.AtMost(v.As(vec.I32)))
		}
	}
	if t.stored == vec.BF16 {
		return x.RoundToBF16()
	}
	return x.To(t.stored)
}

// neutral returns the result of an empty window.
func (t taps) neutral() vec.Value {
	if t.combiner == abi.WeighTaps {
		return t.Const(t.lane, 0)
	}
	return t.Const(t.lane, math.Inf(-1))
}

func (t taps) first(x, weight vec.Value) vec.Value {
	if t.combiner == abi.WeighTaps {
		return x.Mul(weight)
	}
	return x
}

func (t taps) next(sum, x, weight vec.Value) vec.Value {
	switch t.combiner {
	case abi.WeighTaps:
		return x.MulAdd(weight, sum)
	case abi.HastyMax:
		return sum.AtLeast(x)
	}
	return sum.Maximum(x)
}

// elements returns how many fill the given bytes.
func (t taps) elements(bytes vec.Int) vec.Int {
	return bytes.Shr(t.stored.Log())
}

// span returns the bytes that a vector has in memory.
func (t taps) span() int { return t.Lanes * t.stored.Size() }

// weights loads those of a window.
func (t taps) weights(window vec.Int) [2]vec.Value {
	if t.combiner != abi.WeighTaps {
		return [2]vec.Value{}
	}
	at := window.At(int(unsafe.Offsetof(abi.Window{}.Float32)))
	if t.lane == vec.F64 {
		at = window.At(int(unsafe.Offsetof(abi.Window{}.Float64)))
	}
	return [2]vec.Value{t.LoadSplat(t.lane, at), t.LoadSplat(t.lane, at.Plus(t.lane.Size()))}
}

// across unrolls the given outer taps, or loops over them if that is 0.
func (t taps) across(outer int) {
	if outer == 0 && t.stored == vec.F32 { // it takes only odd windows and doubtful tiles
		t.Unroll = min(t.Unroll, 2)
	}
	var w abi.Window
	dst, window := t.Arg("Dst"), t.Arg("Windows")
	bytes := t.Arg("Bytes")
	outerWeights := t.weights(t.Arg("Outer"))
	usualTaps := [...][]int{nil, {2, 3}, {2}, {3}}[outer] // the counts whose loop over the taps is unrolled
	countOf := func(window vec.Int) vec.Int { return t.LoadInt(vec.I64, window.At(int(unsafe.Offsetof(w.Count)))) }
	reads := 0
	load := func(at vec.Addr) vec.Value {
		reads++
		return t.noted(t.Load(t.stored, at).To(t.lane), reads)
	}

	// each runs cover on every window.
	each := func(arg func(name string) vec.Int, cover func(combine combination)) {
		stride := t.Arg("DstStride") // no store should wait for a load to learn its address, if a register can be spared
		t.Repeat(t.Arg("Count"), func() {
			src := t.LoadInt(vec.I64, window.At(int(unsafe.Offsetof(w.First)))).Mul(arg("SrcStride")).Add(arg("Src"))
			count := func() vec.Int { return countOf(window) }
			weights := t.weights(window)
			t.byCount(usualTaps, count, func(known int) {
				combine := t.combination(known, count, src, func() vec.Int { return arg("TapStride") }, weights)
				cover(func(at *vec.Int, load func(vec.Int) vec.Value) vec.Value {
					return t.result(combine(at, func(from vec.Int) vec.Value {
						if outer == 1 {
							return load(from)
						}
						count := func() vec.Int { return countOf(t.Arg("Outer")) }
						return t.combination(outer, count, from, func() vec.Int { return arg("OuterStride") }, outerWeights)(nil, load)
					}))
				})
			})
			window.Advance(int(unsafe.Sizeof(w)))
			if outer == 0 {
				stride = t.Arg("DstStride")
			}
			dst.Advance(stride)
		})
	}
	reload := func(name string) vec.Int { return t.Arg(name) }
	partly := func() {
		part := t.Part(t.elements(t.Arg("Bytes")))
		each(reload, func(combine combination) {
			part.Store(dst.At(0), combine(nil, func(from vec.Int) vec.Value { return t.noted(part.Load(t.stored, from.At(0)).To(t.lane), 0) }))
		})
	}
	// Runs of up to two vectors, which may overlap, need no loop.
	twice := func() {
		last := bytes.Sub(t.span())
		held := map[string]vec.Int{}
		for _, name := range []string{"Src", "SrcStride", "TapStride", "OuterStride"} {
			held[name] = t.Arg(name)
		}
		each(func(name string) vec.Int { return held[name] }, func(combine combination) {
			x := combine(nil, func(from vec.Int) vec.Value { return vec.Bundle(load(from.At(0)), load(from.Indexed(last, 1))) }).Split()
			x[0].Store(dst.At(0))
			x[1].Store(dst.Indexed(last, 1))
		})
	}
	looped := func() { each(reload, func(combine combination) { t.coverRun(dst, bytes, load, combine) }) }
	whole := func() { t.IfElse(bytes.AtMost(2*t.span()), twice, looped) }
	switch outer {
	case 0:
		t.IfElse(bytes.Below(t.span()), partly, looped)
	case 1:
		t.IfElse(bytes.Below(t.span()), partly, whole)
	default:
		whole()
	}
}

// A combination returns the result of a window's taps, each of which load reads, from
// the start of its run or that many bytes into it.
type combination func(at *vec.Int, load func(from vec.Int) vec.Value) vec.Value

// byCount writes body once for each usual count of taps, and once with 0 for any other.
func (t taps) byCount(usual []int, count func() vec.Int, body func(known int)) {
	switch {
	case t.combiner == abi.PickTap:
		body(1)
	case len(usual) == 0:
		body(0)
	default:
		t.IfElse(count().Is(usual[0]), func() { body(usual[0]) }, func() { t.byCount(usual[1:], count, body) })
	}
}

func (t taps) combination(known int, count func() vec.Int, src vec.Int, stride func() vec.Int, weights [2]vec.Value) combination {
	return func(at *vec.Int, load func(vec.Int) vec.Value) vec.Value {
		from := src.Copy()
		if at != nil {
			from.Advance(*at)
		}
		sum := t.first(load(from), weights[0]) // even an empty window has a First that can be read
		more := func() vec.Value {
			from.Advance(stride())
			return t.next(sum, load(from), weights[1])
		}
		for range known - 1 {
			sum = more()
		}
		if known > 0 {
			return sum
		}
		left := count()
		sum = sum.Var()
		t.If(left.Is(0), func() { sum.Set(t.neutral()) })
		briefly(t.Func, left.Above(1), func() {
			sum.Set(more())
			left.Advance(-1)
		})
		return sum
	}
}

// coverRun fills a run of at least one vector. The last vector overlaps the one before it.
func (t taps) coverRun(dst, bytes vec.Int, load func(vec.Addr) vec.Value, combine combination) {
	at := t.Int(0)
	turn := func(vectors int) {
		combine(&at, func(from vec.Int) vec.Value {
			loaded := make([]vec.Value, vectors)
			for i := range loaded {
				loaded[i] = load(from.At(i * t.span()))
			}
			return vec.Bundle(loaded...)
		}).Store(dst.Indexed(at, 1))
		at.Advance(vectors * t.span())
	}
	if t.Unroll > 2 {
		last := bytes.Sub(t.Unroll * t.span())
		briefly(t.Func, at.AtMost(last), func() { turn(t.Unroll) })
	}
	last := bytes.Sub(2 * t.span())
	briefly(t.Func, at.AtMost(last), func() { turn(2) })
	briefly(t.Func, at.Below(bytes), func() {
		at.Set(at.Min(bytes.Sub(t.span())))
		turn(1)
	})
}

// briefly is While for a loop with too few turns to repay aligning it.
func briefly(f *vec.Func, c vec.Condition, body func()) { f.If(c, func() { f.DoWhile(c, body) }) }
