package kernels

import (
	"math"

	"github.com/stridewise/stridewise/gen/loop"
	"github.com/stridewise/stridewise/gen/output"
	"github.com/stridewise/stridewise/gen/vec"
)

// A lineMap computes each element of Out from that of X, and from fields of an abi.ReduceArgs.
type lineMap struct {
	formula func(x vec.Value, get fieldReader) vec.Value
	store   func(x vec.Value, out vec.Type) vec.Value
}

// A fieldReader returns a field's values for the lanes at hand.
type fieldReader func(field string) vec.Value

var (
	lineFields  = []string{"Shift", "Scale", "Offset"}
	placeFields = []string{"Weight", "Bias"}
)

// op returns a map's descriptor, given the dtypes of each loop. Out has the dtype of X.
func (m lineMap) op(name, doc string, rows, columns []dtype) output.Descriptor {
	return lineOp(name, doc, lineLoop{"Rows", m.rows, rows}, lineLoop{"Columns", m.columns, columns})
}

// In both loops, the fields that a map does not read are dropped as dead code.

func (m lineMap) rows(f *vec.Func, d dtype) {
	t := arithmeticLane(d)
	f.Fit(t)
	walk := newRowWalk(f, t)
	eachTileRow(f, func(row, x, out vec.Int) {
		held, places := map[string]vec.Value{}, map[string]vec.Int{}
		for _, field := range lineFields {
			held[field] = lineValue(f, t, field, row)
		}
		for _, field := range placeFields {
			places[field] = f.Arg(field)
		}
		walk.run(f.Arg("N"), f.Unroll, func(s loop.Span) {
			s.Store(loop.Cursor{Type: d.lane, Ptr: out}, m.store(m.of(loadedAs(t, s, d, x), held, func(field string) vec.Value {
				return s.Load(loop.Cursor{Type: t, Ptr: places[field]})
			}), d.lane))
		})
	})
}

func (m lineMap) columns(f *vec.Func, d dtype) {
	t := arithmeticLane(d)
	f.Fit(t)
	eachStrip(f, func(s tileStrip) {
		held, place := map[string]vec.Value{}, s.top.Copy()
		for _, field := range lineFields {
			held[field] = s.Load(s.at(t, f.Arg(field)))
		}
		s.down(d.lane, d.lane, func(x vec.Int, out loop.Cursor) {
			s.Store(out, m.store(m.of(loadedAs(t, s.Span, d, x), held, func(field string) vec.Value {
				return lineValue(f, t, field, place)
			}), d.lane))
			place.Advance(1)
		})
	})
}

// of applies the map, given the lines' values and a way to read those that change along a line.
func (m lineMap) of(x vec.Value, held map[string]vec.Value, changing fieldReader) vec.Value {
	return m.formula(x, func(field string) vec.Value {
		if v, ok := held[field]; ok {
			return v
		}
		return changing(field)
	})
}

// lineStatistics returns the steps between a fold and a map, which work on the values that each line has.
func lineStatistics() []output.Descriptor {
	return []output.Descriptor{
		lineStatistic("StatMean", "divides Result[0] by Count, and sets Again if that is not finite.", func(l lineValues) {
			mean := l.get("Result").Div(l.number("Count"))
			l.set("Result", mean)
			l.againIf(mean.Abs().Less(math.Inf(1)).Not())
		}),
		lineStatistic("StatSpread", "follows FoldMoments of elements to which Offset was added. It sets Shift to the mean,\n"+
			"// Result[0] to the sum of the squared distances from it, and Scale as StatInverseRoot would. Where that sum is not\n"+
			"// finite, or has lost its digits to a large mean, it sets Offset to -Shift, and sets Again.", func(l lineValues) {
			sum, squares, offset := l.get("Result", 0), l.get("Result", 1), l.get("Offset")
			mean := sum.Div(l.number("Count"))
			spread := sum.NegMulAdd(mean, squares)
			sound := squares.Mul(0.125).LessEqual(spread).And(spread.Less(math.Inf(1)))
			l.set("Shift", mean.Sub(offset))
			l.set("Offset", sound.Select(offset, offset.Sub(mean)))
			l.againIf(sound.Not())
			spread = spread.Abs()
			l.set("Result", spread)
			l.setInverseRoot(spread)
		}),
		lineStatistic("StatInverseRoot", "sets Scale to 1/sqrt(Result[0]/Count + Epsilon), and Again if Result[0] is not finite.", func(l lineValues) {
			sum := l.get("Result")
			l.againIf(sum.Less(math.Inf(1)).Not())
			l.setInverseRoot(sum)
		}),
		lineStatistic("StatWeigh", "multiplies Scale by Weight, which here has an element for each line.", func(l lineValues) {
			l.set("Scale", l.get("Scale").Mul(l.get("Weight")))
		}),
		lineStatistic("StatRoot", "sets Scale to the square root of Result[0], and Again if that is infinite or below Epsilon.", func(l lineValues) {
			sum := l.get("Result")
			l.set("Scale", sum.Sqrt())
			l.againIf(sum.Equal(math.Inf(1)).Or(sum.Less(l.number("Epsilon"))))
		}),
		lineStatistic("StatInvert", "sets Scale to 1/Result[0].", func(l lineValues) {
			sum := l.get("Result")
			l.set("Scale", sum.Like(1).Div(sum))
		}),
		lineStatistic("StatLog", "sets Offset to -log(Result[0]), and Result[0] to Shift-Offset, or to Shift if that is\n"+
			"// not finite.", func(l lineValues) {
			logarithm, shift := log(l.get("Result")), l.get("Shift")
			l.set("Offset", logarithm.Neg())
			l.set("Result", shift.Abs().Less(math.Inf(1)).Select(shift.Add(logarithm), shift))
		}),
	}
}

// lineValues reaches the values of one vector of lines.
type lineValues struct {
	f     *vec.Func
	lane  vec.Type
	span  loop.Span
	first vec.Int
	live  *vec.Mask
}

func lineStatistic(name, doc string, body func(lineValues)) output.Descriptor {
	return lineOp(name, doc, lineLoop{"Columns", func(f *vec.Func, d dtype) {
		f.Fit(d.lane)
		walk, first := newRowWalk(f, d.lane), f.Int(0)
		walk.run(f.Arg("N"), 1, func(s loop.Span) {
			body(lineValues{f, d.lane, s, first, walk.liveIn(s)})
			first.Advance(f.Bytes)
		})
	}, floats})
}

func (l lineValues) cursor(field string, index ...int) loop.Cursor {
	return loop.Cursor{Type: l.lane, Ptr: l.f.Arg(field, index...).Add(l.first)}
}

func (l lineValues) get(field string, index ...int) vec.Value {
	return l.span.Load(l.cursor(field, index...))
}

func (l lineValues) set(field string, x vec.Value) { l.span.Store(l.cursor(field), x) }

// number reads an abi.Number.
func (l lineValues) number(field string) vec.Value {
	at := l.f.Field(field)
	if l.lane == vec.F32 {
		at = at.Plus(vec.F64.Size())
	}
	return l.f.LoadSplat(l.lane, at)
}

func (l lineValues) setInverseRoot(sum vec.Value) {
	root := sum.Div(l.number("Count")).Add(l.number("Epsilon")).Sqrt()
	l.set("Scale", root.Like(1).Div(root))
}

func (l lineValues) againIf(m vec.Mask) {
	if l.live != nil {
		m = m.And(*l.live)
	}
	setAgainIf(l.f, m)
}

func setAgainIf(f *vec.Func, m vec.Mask) {
	f.If(m.Any(), func() { f.Int(1).Store(vec.I64, f.Field("Again")) })
}
