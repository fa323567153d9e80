package kernels

import (
	"fmt"
	"math"
	"slices"
	"unsafe"

	"github.com/stridewise/stridewise/gen/abi"
	"github.com/stridewise/stridewise/gen/loop"
	"github.com/stridewise/stridewise/gen/machine"
	"github.com/stridewise/stridewise/gen/output"
	"github.com/stridewise/stridewise/gen/vec"
)

func alongLoops(b *output.Backend, name string, combiner int, d dtype) string {
	var family, loops output.Literal
	for sources := 1; sources <= 2; sources++ {
		loops.Set(sources-1, output.Loop[abi.AlongArgs](b, fmt.Sprint("along", name, d.name, "From", sources), func(f *vec.Func) {
			withTaps(f, d, combiner, func(t taps) { t.along(sources) })
		}))
	}
	family.Set("Unit", shuffleUnit(b.Bytes, d.lane).Size())
	family.Set("Bytes", b.Bytes)
	family.Set("Masked", b.Bytes == loop.Line)
	family.Set("Loops", loops.Of("[2]func(*AlongArgs)"))
	return family.Of("Along")
}

// shuffleUnit returns the lanes by which a vector of the given bytes is shuffled.
func shuffleUnit(bytes int, lane vec.Type) vec.Type {
	if bytes == vec.Block || lane.Size() == 1 {
		return vec.I8
	}
	return vec.I32
}

// along takes several planes at a time, which share the loads from the tables.
func (t taps) along(sources int) {
	to, dstPlane := t.Arg("Dst"), t.Arg("DstPlane")
	load := func(at vec.Addr) vec.Value { return t.Load(t.lane, at) }
	if sources == 1 && t.Bytes == loop.Line {
		part := t.Part(t.elements(t.Arg("Width")))
		load = func(at vec.Addr) vec.Value { return part.Load(t.lane, at) }
	}
	bump := func(field string, by any) { t.Arg(field).Add(by).Store(vec.I64, t.Field(field)) }
	for _, planes := range slices.Compact([]int{t.Unroll, 1}) {
		briefly(t.Func, vec.Anew(func() vec.Condition { return t.Arg("Planes").AtLeast(planes) }), func() {
			window := t.Arg("Outer")
			t.DoWhile(vec.Anew(func() vec.Condition { return window.AtMost(t.Arg("LastOuter")) }), func() {
				dstRow := t.Arg("DstRow")
				t.alongRow(to, dstPlane, t.reader(window, planes, sources, load))
				to.Advance(dstRow)
				window.Advance(int(unsafe.Sizeof(abi.Window{})))
			})
			to.Advance(dstPlane.Shl(loop.Log2(planes)).Sub(t.Arg("DstSpan")))
			bump("Passed", t.Arg("SrcPlane").Shl(loop.Log2(planes)))
			bump("Planes", -planes)
		})
	}
}

// alongRow learns where a group goes before it stores the last one, so that no store waits for its address.
func (t taps) alongRow(to, dstPlane vec.Int, read func(place vec.Int) []vec.Value) {
	offsets, vectors := t.Arg("Offsets"), t.Arg("Vectors")
	var way vec.Int
	t.DoWhile(vec.Anew(func() vec.Condition { return way.Above(0) }), func() {
		x := t.result(t.group(read, offsets, vectors)).Split()
		end := t.LoadInt(vec.I32, offsets.At(0))
		way = t.LoadInt(vec.I32, offsets.At(4))
		each := func(store func(vec.Addr, vec.Value)) {
			for plane, at := range rowsAt(to, dstPlane, len(x)) {
				store(at, x[plane])
			}
		}
		t.IfElse(end.Is(abi.GroupEnd),
			func() { each(func(at vec.Addr, x vec.Value) { x.Store(at) }) },
			func() { each(t.Part(t.elements(t.Int(abi.GroupEnd).Sub(end))).Store) })
		to.Advance(way)
		offsets.Advance(8)
	})
}

// lead is the bytes by which a prefetch goes before a read. Amid the stores of an enlargement, the CPU loses track of short rows.
const lead = 1024

// reader returns what gives a tap's vectors in some planes, as a bundle for each source.
func (t taps) reader(window vec.Int, planes, sources int, load func(vec.Addr) vec.Value) func(place vec.Int) []vec.Value {
	var w abi.Window
	field := func(offset uintptr) vec.Int { return t.LoadInt(vec.I64, window.At(int(offset))) }
	start := field(unsafe.Offsetof(w.First)).Mul(t.Arg("SrcRow")).Add(t.Arg("Src")).Add(t.Arg("Passed"))
	kept := make([]vec.Value, sources)
	for i := range kept {
		kept[i] = vec.Bundle(slices.Repeat([]vec.Value{t.Const(t.lane, 0)}, planes)...).Var()
	}
	return func(place vec.Int) []vec.Value {
		t.If(place.AtLeast(0), func() {
			from, srcPlane := place.Add(start), t.Arg("SrcPlane")
			combine := func(with func(sum, x vec.Value) vec.Value) {
				for i, sums := range kept {
					first := from.Copy()
					if i > 0 {
						first.Advance(t.Arg("Second"))
					}
					for plane, sum := range sums.Split() {
						if plane == 2 {
							first.AdvanceTimes(srcPlane, 2)
						}
						at := [...]vec.Addr{first.At(0), first.Indexed(srcPlane, 1)}[plane%2]
						if t.combiner == abi.PickTap && t.Bytes == loop.Line {
							t.Prefetch(at.Plus(lead), 1)
						}
						sum.Set(with(sum, t.noted(load(at), plane)))
					}
				}
			}
			weights := t.weights(window)
			combine(func(_, x vec.Value) vec.Value { return t.first(x, weights[0]) })
			if t.combiner == abi.PickTap {
				return
			}
			left := field(unsafe.Offsetof(w.Count))
			briefly(t.Func, left.Above(1), func() {
				from.Advance(t.Arg("SrcRow"))
				combine(func(sum, x vec.Value) vec.Value { return t.next(sum, x, weights[1]) })
				left.Advance(-1)
			})
		})
		return kept
	}
}

// group combines the taps of one vector in each plane, and moves the tables past them.
func (t taps) group(read func(place vec.Int) []vec.Value, offsets, vectors vec.Int) vec.Value {
	place := t.LoadInt(vec.I32, offsets.At(0))
	tap := func() (x, weight vec.Value) {
		loaded := read(place)
		index := t.LoadBytes(shuffleUnit(t.Bytes, t.lane), vectors.At(0), t.Bytes)
		x = pickLanes(loaded, index)
		if vectors.Advance(t.Bytes); t.combiner == abi.WeighTaps {
			missing := t.Const(t.lane, math.Copysign(0, -1)) // which, unlike +0, changes no sum
			x = index.As(vec.I32).Less(0).Select(missing.As(vec.I32), x.As(vec.I32))
			weight = t.Load(t.lane, vectors.At(0))
			vectors.Advance(t.Bytes)
		}
		offsets.Advance(4)
		place.Set(t.LoadInt(vec.I32, offsets.At(0)))
		return x.As(t.lane), weight
	}
	sum := t.first(tap())
	if t.combiner == abi.PickTap {
		return sum
	}
	sum = sum.Var()
	briefly(t.Func, place.Above(abi.GroupEnd), func() {
		x, weight := tap()
		sum.Set(t.next(sum, x, weight))
	})
	return sum
}

// pickLanes returns the lanes that an index names, among those of one or two bundles.
func pickLanes(sources []vec.Value, index vec.Value) vec.Value {
	f, unit := index.Func(), index.Type
	if len(sources) == 2 && f.Has(machine.Shuffle2, unit) {
		return sources[0].As(unit).Apply(machine.Shuffle2, sources[1].As(unit), index)
	}
	within := index
	if f.Bytes == vec.Block {
		within = index.And(vec.Block - 1)
	}
	second, picked := index.Greater(f.Bytes/unit.Size()-1), sources[0].As(unit).Split()
	for i, x := range picked {
		if picked[i] = x.Shuffle(within); len(sources) == 2 {
			picked[i] = second.Select(sources[1].As(unit).Split()[i].Shuffle(within), picked[i])
		}
	}
	return vec.Bundle(picked...)
}
