package kernels

import (
	"math"
	"slices"

	"github.com/stridewise/stridewise/gen/loop"
	"github.com/stridewise/stridewise/gen/output"
	"github.com/stridewise/stridewise/gen/vec"
)

// A lineMap computes each element of Out from that of X, and from fields of an abi.ReduceArgs.
type lineMap func(x vec.Value, get fieldReader) vec.Value

// A fieldReader returns a field's values for the lanes at hand.
type fieldReader func(field string) vec.Value

var (
	lineFields  = []string{"Shift", "Scale", "Offset"}
	placeFields = []string{"Weight", "Bias"}
)

// op returns a map's descriptor. Out has the dtype of X.
func (m lineMap) op(name, doc string, dtypes ...[]dtype) output.Descriptor {
	return lineOp(name, doc, slices.Concat(dtypes...), lineLoop{"Rows", m.rows, nil}, lineLoop{"Columns", m.columns, nil})
}

// In both loops, the fields that a map does not read are dropped as dead code.

func (m lineMap) rows(f *vec.Func, d dtype) {
	t := arithmeticLane(d)
	f.Fit(t)
	eachTileRow(f, 1, func(row vec.Int) {
		x, out := rowStart(f, "X", row), loop.Cursor{Type: d.lane, Ptr: rowStart(f, "Out", row)}
		held, places := map[string]vec.Value{}, map[string]vec.Int{}
		for _, field := range lineFields {
			held[field] = f.LoadSplat(t, f.Arg(field).Indexed(row, t.Size()))
		}
		for _, field := range placeFields {
			places[field] = f.Arg(field)
		}
		loop.Run(f, f.Arg("N"), func(s loop.Span) {
			s.Store(out, m.of(loadedAs(t, s, d, x), held, func(field string) vec.Value {
				return s.Load(loop.Cursor{Type: t, Ptr: places[field]})
			}).To(d.lane))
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
			s.Store(out, m.of(loadedAs(t, s.Span, d, x), held, func(field string) vec.Value {
				return f.LoadSplat(t, f.Arg(field).Indexed(place, t.Size()))
			}).To(d.lane))
			place.Advance(1)
		})
	})
}

// of applies the map, given the lines' values and a way to read those that change along a line.
func (m lineMap) of(x vec.Value, held map[string]vec.Value, changing fieldReader) vec.Value {
	return m(x, func(field string) vec.Value {
		if v, ok := held[field]; ok {
			return v
		}
		return changing(field)
	})
}

// modestPeak bounds the peak of a line whose exponentials need no shift. Their sum is far from
// overflow, and expNonPositive is as accurate up to here as it is at the negative of this.
const modestPeak = 32

// lineStatistics returns the steps between a fold and a map, which work on the values that each line has.
func lineStatistics() []output.Descriptor {
	return []output.Descriptor{
		lineStatistic("StatMean", "divides Result[0] by Count.", func(l lineValues) {
			l.set("Result", l.get("Result").Div(l.number("Count")))
		}),
		lineStatistic("StatRecentre", "follows FoldMoments at a Shift of 0. Where the mean is so large that the variance\n"+
			"// would lose its digits, it sets Shift to the mean, and sets Again.", func(l lineValues) {
			mean, spread := l.moments()
			sound := l.get("Result", 1).Mul(0.125).LessEqual(spread).And(spread.Less(math.Inf(1)))
			l.set("Shift", sound.Select(0, mean))
			l.againIf(sound.Not())
		}),
		lineStatistic("StatSpread", "follows FoldMoments. It sets Shift to the mean, and Result[0] to the sum of the\n"+
			"// squared distances from it. It sets Again if that is not finite.", func(l lineValues) {
			mean, spread := l.moments()
			l.set("Shift", l.get("Shift").Add(mean))
			l.set("Result", spread.AtLeast(0))
			l.againIf(spread.Abs().Less(math.Inf(1)).Not())
		}),
		lineStatistic("StatInverseRoot", "sets Scale to 1/sqrt(Result[0]/Count + Epsilon), and Again if Result[0] is not finite.", func(l lineValues) {
			l.againIf(l.get("Result").Less(math.Inf(1)).Not())
			root := l.get("Result").Div(l.number("Count")).Add(l.number("Epsilon")).Sqrt()
			l.set("Scale", root.Like(1).Div(root))
		}),
		lineStatistic("StatWeigh", "multiplies Scale by Weight, which here has an element for each line.", func(l lineValues) {
			l.set("Scale", l.get("Scale").Mul(l.get("Weight")))
		}),
		lineStatistic("StatRescale", "follows FoldSquares at a Scale of 1. Where the sum is infinite it sets Scale to\n"+
			"// Epsilon, and where it is below Epsilon to Count; either sets Again.", func(l lineValues) {
			sum := l.get("Result")
			large, small := sum.Equal(math.Inf(1)), sum.Less(l.number("Epsilon"))
			l.set("Scale", large.Select(l.number("Epsilon"), small.Select(l.number("Count"), 1)))
			l.againIf(large.Or(small))
		}),
		lineStatistic("StatRoot", "sets Result[0] to its square root over Scale.", func(l lineValues) {
			l.set("Result", l.get("Result").Sqrt().Div(l.get("Scale")))
		}),
		lineStatistic("StatInvert", "sets Scale to 1/Result[0].", func(l lineValues) {
			sum := l.get("Result")
			l.set("Scale", sum.Like(1).Div(sum))
		}),
		lineStatistic("StatShift", "sets Shift to 0 where the peak in Result[1] is modest. Elsewhere it sets Shift to\n"+
			"// the peak, and sets Again.", func(l lineValues) {
			peak := l.get("Result", 1)
			modest := peak.Like(0).LessEqual(peak).And(peak.Less(modestPeak))
			l.set("Shift", modest.Select(0, peak))
			l.againIf(modest.Not())
		}),
		lineStatistic("StatRebase", "follows StatShift and FoldExp. It sets Shift to the peak, and Result[0] to match.", func(l lineValues) {
			peak := l.get("Result", 1)
			l.set("Result", l.get("Result").Div(expNonPositive(peak.Sub(l.get("Shift")))))
			l.set("Shift", peak)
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
	live  *vec.Int
}

func lineStatistic(name, doc string, body func(lineValues)) output.Descriptor {
	return lineOp(name, doc, floats, lineLoop{"Columns", func(f *vec.Func, d dtype) {
		f.Fit(d.lane)
		first := f.Int(0)
		runSingly(f, f.Arg("N"), func(s loop.Span, live *vec.Int) {
			body(lineValues{f, d.lane, s, first, live})
			first.Advance(f.Bytes)
		})
	}, nil})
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

// moments returns the mean, and the sum of the squared distances from it.
func (l lineValues) moments() (mean, spread vec.Value) {
	sum := l.get("Result", 0)
	mean = sum.Div(l.number("Count"))
	return mean, sum.NegMulAdd(mean, l.get("Result", 1))
}

func (l lineValues) againIf(m vec.Mask) {
	if l.live != nil {
		m = m.And(liveLanes(l.f, l.lane, *l.live))
	}
	l.f.If(m.Any(), func() { l.f.Int(1).Store(vec.I64, l.f.Field("Again")) })
}

// lanePlaces returns each lane's number, as a signed integer of t's size.
func lanePlaces(f *vec.Func, t vec.Type) vec.Value {
	return f.Table(t.Signed(), func(i int) any { return i })
}

// liveLanes returns the mask of the first count lanes.
func liveLanes(f *vec.Func, t vec.Type, count vec.Int) vec.Mask {
	return lanePlaces(f, t).Less(count.Splat(t.Signed()))
}
