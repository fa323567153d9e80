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

func windowFile() output.File {
	return output.File{Name: "window", Descriptors: []output.Descriptor{
		slider("Pick", abi.PickTap), slider("Max", abi.MaxOfTaps), slider("Weigh", abi.WeighTaps),
	}}
}

func slider(name string, combiner int) output.Descriptor {
	entry := func(b *output.Backend) (all output.Literal) {
		for _, d := range floats {
			var loops, across, along output.Literal
			begin := func(f *vec.Func) taps {
				f.Fit(d.lane)
				return taps{f, d, combiner}
			}
			for sources := 1; sources <= 2; sources++ {
				stem := fmt.Sprint("along", name, d.name, "From", sources)
				along.Set(sources-1, output.Loop[abi.AlongArgs](b, stem, func(f *vec.Func) { begin(f).along(sources) }))
			}
			for outer := 1; outer <= abi.MaxOuterTaps && (outer == 1 || combiner != abi.PickTap); outer++ {
				stem := fmt.Sprint("across", name, d.name, "By", outer)
				across.Set(outer-1, output.Loop[abi.AcrossArgs](b, stem, func(f *vec.Func) { begin(f).across(outer) }))
			}
			loops.Set("Across", across.Of("[MaxOuterTaps]func(*AcrossArgs)"))
			loops.Set("Along", along.Of("[2]func(*AlongArgs)"))
			all.Set(d.name, loops)
		}
		return all
	}
	return output.Descriptor{Name: "Slide" + name, Doc: "holds that combiner's loops.", Type: "[Backends][DTypes]WindowLoops", Entry: entry}
}

// taps writes the loops of one combiner.
type taps struct {
	*vec.Func
	dtype
	combiner int
}

// neutral returns what a missing tap counts as.
func (t taps) neutral() vec.Value {
	if t.combiner == abi.MaxOfTaps {
		return t.Const(t.lane, math.Inf(-1))
	}
	return t.Const(t.lane, 0)
}

func (t taps) first(x, weight vec.Value) vec.Value {
	if t.combiner == abi.WeighTaps {
		return x.Mul(weight)
	}
	return x
}

func (t taps) next(sum, x, weight vec.Value) vec.Value {
	if t.combiner == abi.WeighTaps {
		return x.MulAdd(weight, sum)
	}
	return sum.Maximum(x)
}

// weights loads those of a window.
func (t taps) weights(window vec.Int) [2]vec.Value {
	at := window.At(int(unsafe.Offsetof(abi.Window{}.Float32)))
	if t.lane == vec.F64 {
		at = window.At(int(unsafe.Offsetof(abi.Window{}.Float64)))
	}
	return [2]vec.Value{t.LoadSplat(t.lane, at), t.LoadSplat(t.lane, at.Plus(t.lane.Size()))}
}

func (t taps) across(outer int) {
	var w abi.Window
	dst, window := t.Arg("Dst"), t.Arg("Windows")
	bytes, stride := t.Arg("N").Shl(t.lane.Log()), t.Arg("DstStride")
	outerWeights := t.weights(t.Arg("Outer"))
	usualTaps := []int{outer} // the counts whose loop over the taps is unrolled
	if outer == 1 {
		usualTaps = []int{2, 3}
	}

	// each runs cover on every window.
	each := func(unrolled []int, arg func(name string) vec.Int, cover func(combine combination)) {
		t.Repeat(t.Arg("Count"), func() {
			src := t.LoadInt(vec.I64, window.At(int(unsafe.Offsetof(w.First)))).Mul(arg("SrcStride")).Add(arg("Src"))
			count := func() vec.Int { return t.LoadInt(vec.I64, window.At(int(unsafe.Offsetof(w.Count)))) }
			weights := t.weights(window)
			t.byCount(unrolled, count, func(known int) {
				combine := t.combination(known, count, src, func() vec.Int { return arg("TapStride") }, weights)
				cover(func(at *vec.Int, load func(vec.Int) vec.Value) vec.Value {
					return combine(at, func(from vec.Int) vec.Value {
						if outer == 1 {
							return load(from)
						}
						return t.combination(outer, nil, from, func() vec.Int { return arg("OuterStride") }, outerWeights)(nil, load)
					})
				})
			})
			window.Advance(int(unsafe.Sizeof(w)))
			dst.Advance(stride)
		})
	}
	reload := func(name string) vec.Int { return t.Arg(name) }
	partly := func() {
		part := t.Part(t.Arg("N"))
		each(nil, reload, func(combine combination) {
			part.Store(dst.At(0), combine(nil, func(from vec.Int) vec.Value { return part.Load(t.lane, from.At(0)) }))
		})
	}
	// Runs of up to two vectors, which may overlap, need no loop.
	twice := func() {
		last := bytes.Sub(t.Bytes)
		held := map[string]vec.Int{}
		for _, name := range []string{"Src", "SrcStride", "TapStride", "OuterStride"} {
			held[name] = t.Arg(name)
		}
		each(usualTaps, func(name string) vec.Int { return held[name] }, func(combine combination) {
			x := combine(nil, func(from vec.Int) vec.Value {
				return vec.Bundle(t.Load(t.lane, from.At(0)), t.Load(t.lane, from.Indexed(last, 1)))
			}).Split()
			x[0].Store(dst.At(0))
			x[1].Store(dst.Indexed(last, 1))
		})
	}
	looped := func() { each(usualTaps, reload, func(combine combination) { t.coverRun(dst, bytes, combine) }) }
	t.IfElse(bytes.Below(t.Bytes), partly, func() { t.IfElse(bytes.AtMost(2*t.Bytes), twice, looped) })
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
		t.While(left.Above(1), func() {
			sum.Set(more())
			left.Advance(-1)
		})
		return sum
	}
}

// coverRun fills a run of at least one vector. The last vector overlaps the one before it.
func (t taps) coverRun(dst, bytes vec.Int, combine combination) {
	at := t.Int(0)
	turn := func(vectors int) {
		combine(&at, func(from vec.Int) vec.Value {
			loaded := make([]vec.Value, vectors)
			for i := range loaded {
				loaded[i] = t.Load(t.lane, from.At(i*t.Bytes))
			}
			return vec.Bundle(loaded...)
		}).Store(dst.Indexed(at, 1))
		at.Advance(vectors * t.Bytes)
	}
	if t.Unroll > 2 {
		last := bytes.Sub(t.Unroll * t.Bytes)
		t.While(at.AtMost(last), func() { turn(t.Unroll) })
	}
	last := bytes.Sub(2 * t.Bytes)
	t.If(at.AtMost(last), func() { t.DoWhile(at.AtMost(last), func() { turn(2) }) })
	t.If(at.Below(bytes), func() {
		t.DoWhile(at.Below(bytes), func() {
			at.Set(at.Min(bytes.Sub(t.Bytes)))
			turn(1)
		})
	})
}

// along takes several rows at a time, which share the loads from the tables. It learns
// where a group goes before it stores the last one, so that no store waits for its address.
func (t taps) along(sources int) {
	dst, src, dstStride := t.Arg("Dst"), t.Arg("Src"), t.Arg("DstStride")
	inTurns(t.Func, t.Arg("Rows"), t.Unroll, func(rows int) {
		offsets, vectors, to := t.Arg("Offsets"), t.Arg("Vectors"), dst.Copy()
		read := t.reader(src, rows, sources)
		t.DoWhile(to.AtLeast(dst), func() {
			x := t.group(read, offsets, vectors).Split()
			lanes, next := t.LoadInt(vec.I32, offsets.At(0)), t.LoadInt(vec.I32, offsets.At(4))
			each := func(store func(vec.Addr, vec.Value)) {
				for row, at := range rowsAt(to, dstStride, rows) {
					store(at, x[row])
				}
			}
			t.IfElse(lanes.Is(0),
				func() { each(func(at vec.Addr, x vec.Value) { x.Store(at) }) },
				func() { each(t.Part(lanes).Store) })
			to.Set(next.Add(dst))
			offsets.Advance(8)
		})
		dst.Advance(dstStride.Shl(loop.Log2(rows)))
		src.Advance(t.Arg("SrcStride").Shl(loop.Log2(rows)))
	})
}

// reader returns what loads a tap's vectors from some rows, as a bundle for each source.
func (t taps) reader(src vec.Int, rows, sources int) func(place vec.Int) []vec.Value {
	read := func(place vec.Int) (loaded []vec.Value) {
		from := place.Add(src)
		for range sources {
			var vectors []vec.Value
			for _, at := range rowsAt(from, t.Arg("SrcStride"), rows) {
				vectors = append(vectors, t.LoadBytes(vec.I32, at, t.Bytes))
			}
			loaded, from = append(loaded, vec.Bundle(vectors...)), from.Add(t.Arg("Second"))
		}
		return loaded
	}
	if t.combiner != abi.PickTap {
		return read
	}
	kept := make([]vec.Value, sources) // an enlargement makes several groups from the same vectors
	for i := range kept {
		kept[i] = vec.Bundle(slices.Repeat([]vec.Value{t.Const(vec.I32, 0)}, rows)...).Var()
	}
	return func(place vec.Int) []vec.Value {
		t.If(place.AtLeast(0), func() {
			for i, x := range read(place) {
				kept[i].Set(x)
			}
		})
		return kept
	}
}

// group combines the taps of one vector in each row, and moves the tables past them.
func (t taps) group(read func(place vec.Int) []vec.Value, offsets, vectors vec.Int) vec.Value {
	tap := func() (x, weight vec.Value) {
		loaded, index := read(t.LoadInt(vec.I32, offsets.At(0))), t.LoadBytes(vec.I32, vectors.At(0), t.Bytes)
		x, weight = t.pick(loaded, index), t.Load(t.lane, vectors.At(t.Bytes))
		if t.combiner != abi.PickTap {
			x = index.Less(0).Select(t.neutral().As(vec.I32), x)
		}
		offsets.Advance(4)
		if vectors.Advance(t.Bytes); t.combiner == abi.WeighTaps {
			vectors.Advance(t.Bytes)
		}
		return x.As(t.lane), weight
	}
	sum := t.first(tap())
	if t.combiner == abi.PickTap {
		return sum
	}
	sum, left := sum.Var(), t.Arg("Taps")
	t.While(left.Above(1), func() {
		x, weight := tap()
		sum.Set(t.next(sum, x, weight))
		left.Advance(-1)
	})
	return sum
}

// pick returns the lanes that an index names, among those of one or two sources.
func (t taps) pick(sources []vec.Value, index vec.Value) vec.Value {
	if len(sources) == 2 && t.Has(machine.Shuffle2, vec.I32) {
		return sources[0].Apply(machine.Shuffle2, sources[1], index)
	}
	unit, within := vec.I32, index
	if t.Bytes == vec.Block {
		unit, within = vec.I8, index.As(vec.I8).And(vec.Block-1)
	}
	second, picked := index.As(unit).Greater(t.Bytes/unit.Size()-1), sources[0].As(unit).Split()
	for row, x := range picked {
		if picked[row] = x.Shuffle(within); len(sources) == 2 {
			picked[row] = second.Select(sources[1].As(unit).Split()[row].Shuffle(within), picked[row])
		}
	}
	return vec.Bundle(picked...).As(vec.I32)
}
