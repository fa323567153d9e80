package kernels

import (
	"math"
	"slices"

	"github.com/stridewise/stridewise/gen/abi"
	"github.com/stridewise/stridewise/gen/output"
	"github.com/stridewise/stridewise/gen/vec"
)

func reduceFile() output.File {
	return output.File{Name: "reduce", Descriptors: slices.Concat(lineFolds(), lineMaps(), lineSoftmaxes(), lineStatistics())}
}

// A lineLoop describes one field of an abi.LineLoops, for each of some dtypes.
type lineLoop struct {
	field    string
	describe func(f *vec.Func, d dtype)
	dtypes   []dtype
}

// lineOp returns a descriptor. The first loop has all of its dtypes.
func lineOp(name, doc string, loops ...lineLoop) output.Descriptor {
	return output.Descriptor{Name: name, Doc: doc, Type: "LineOp", Entry: func(b *output.Backend) (table output.Literal) {
		for _, d := range loops[0].dtypes {
			compile := output.Loop[abi.ReduceArgs]
			if !d.lane.IsFloat() {
				compile = output.LoopIfAble[abi.ReduceArgs]
			}
			var entry output.Literal
			for _, l := range loops {
				if slices.Contains(l.dtypes, d) {
					entry.Set(l.field, compile(b, name+l.field+d.name, func(f *vec.Func) { l.describe(f, d) }))
				}
			}
			table.Set(d.name, entry)
			if d.twin != "" {
				table.Set(d.twin, entry)
			}
			if d.twin == u8.name {
				table.Set(boolean.name, entry)
			}
		}
		return table
	}}
}

// op returns a fold's descriptor, given the dtypes that it takes and those for which the optional loops are worth their code.
func (fold lineFold) op(name, doc string, dtypes, short, tiny []dtype) output.Descriptor {
	return lineOp(name, doc, lineLoop{"Rows", fold.rows, dtypes}, lineLoop{"Columns", fold.columns, dtypes},
		lineLoop{"ShortRows", fold.shortRows, short}, lineLoop{"TinyRows", fold.tinyRows, tiny})
}

func lineFolds() []output.Descriptor {
	single, anyFloat := []dtype{f32}, slices.Concat(floats, narrow)
	words, singles := slices.Concat(floats, []dtype{i64}), slices.Concat(single, narrow)
	ranked := slices.Concat(floats, []dtype{i32, i64.and(u64)})

	sum := foldBy(vec.Value.Add, zeroOf)
	sum.widens, sum.anyOrder = true, true
	least := foldBy(vec.Value.Minimum, highestOf)
	least.flips, least.anyOrder, least.idempotent = true, true, true
	peak := foldBy(vec.Value.AtLeast, lowestOf)
	peak.idempotent, peak.hasty = true, true

	return []output.Descriptor{
		sum.op("FoldSum", "sets Result[0] to the sum of each line: a float32 for narrow floats, and an int64 for integers.",
			slices.Concat(words, narrow, []dtype{boolean, u8, i32}), anyFloat, single),
		foldBy(vec.Value.Mul, oneOf).op("FoldProduct", "sets Result[0] to the product of each line.", floats, single, nil),
		least.op("FoldExtreme", "sets Result[0] to the element of each line that is the least once flipped. It keeps NaN,\n"+
			"// and puts -0 below +0. It also serves the dtypes that differ from its own only in their order.",
			slices.Concat(ranked, narrow, []dtype{i8.and(u8)}), slices.Concat(anyFloat, []dtype{i32}), single),
		peak.op("FoldPeak", "sets Result[0] to the largest of each line. It may lose NaN or +0, but then sets Again.", single, single, single),
		placeFold.op("FoldPlace", "sets Result[0] as FoldExtreme does, and Result[1] to the first place that equals it, as\n"+
			"// a signed integer of an element's size. It passes over NaN, but then sets Again.", ranked, single, nil),
		squaresFold.op("FoldSquares", "sets Result[0] to the sum of the squares.", anyFloat, singles, single),
		momentsFold.op("FoldMoments", "sets Result to the sum and to the sum of the squares.", anyFloat, singles, nil),
		expFold.op("FoldExp", "sets Result[0] to the sum of exp(x-Shift), and writes the terms to Out unless that is nil.\n"+
			"// No x is above Shift.", floats, single, nil),
		lineOp("FoldScan", "sets Out to Shift plus the running sum of each line, and Result[0] to that sum's end.",
			lineLoop{"Rows", scanRows, words}, lineLoop{"Columns", scanColumns, words}),
	}
}

// foldBy returns the fold that takes elements just as it merges partial results.
func foldBy(merge func(a vec.Value, b any) vec.Value, identity laneNumber) lineFold {
	return lineFold{
		starts: []laneNumber{identity}, filler: identity, merge: pairwise(merge),
		take: func(p partials, e lineElement) partials { return partials{merge(p[0], e.x)} },
	}
}

func pairwise(merge func(a vec.Value, b any) vec.Value) func(a, b partials) partials {
	return func(a, b partials) (merged partials) {
		for i := range a {
			merged = append(merged, merge(a[i], b[i]))
		}
		return merged
	}
}

var (
	squaresFold = lineFold{
		starts: []laneNumber{zeroOf}, filler: zeroOf, merge: pairwise(vec.Value.Add),
		take: func(p partials, e lineElement) partials { return partials{e.x.MulAdd(e.x, p[0])} },
	}
	momentsFold = lineFold{
		starts: []laneNumber{zeroOf, zeroOf}, filler: zeroOf, merge: pairwise(vec.Value.Add),
		take: func(p partials, e lineElement) partials { return partials{p[0].Add(e.x), e.x.MulAdd(e.x, p[1])} },
	}
	expFold = lineFold{
		starts: []laneNumber{zeroOf}, filler: lowestOf, merge: pairwise(vec.Value.Add), slow: true,
		take: func(p partials, e lineElement) partials {
			term := expNonPositive(e.x.Sub(e.shift))
			e.emit(term)
			return partials{p[0].Add(term)}
		},
	}
	placeFold = lineFold{
		starts: []laneNumber{highestOf, zeroOf}, filler: highestOf, flips: true, places: true,
		take: func(p partials, e lineElement) partials {
			place := e.x.Less(p[0]).Select(e.place, p[1])
			return partials{p[0].AtMost(e.x), place}
		},
		merge: func(a, b partials) partials {
			better := b[0].Less(a[0]).Or(b[0].Equal(a[0]).And(b[1].Less(a[1])))
			return partials{a[0].AtMost(b[0]), better.Select(b[1], a[1])}
		},
	}
)

// A laneNumber returns a constant for lanes of a type.
type laneNumber func(vec.Type) any

func zeroOf(vec.Type) any { return 0 }
func oneOf(vec.Type) any  { return 1 }

// highestOf and lowestOf take floats and signed integers.
func highestOf(t vec.Type) any {
	if t.IsFloat() {
		return math.Inf(1)
	}
	return vec.Bits(math.MaxInt64) >> (64 - 8*t.Size())
}

func lowestOf(t vec.Type) any {
	if t.IsFloat() {
		return math.Inf(-1)
	}
	return ^highestOf(t).(vec.Bits)
}

func lineMaps() []output.Descriptor {
	anyFloat := slices.Concat(floats, narrow)
	scale := func(x vec.Value, get fieldReader) vec.Value { return x.Mul(get("Scale")) }
	affine := func(x vec.Value, get fieldReader) vec.Value {
		return x.Sub(get("Shift")).MulAdd(get("Scale"), get("Offset"))
	}
	weigh := func(x vec.Value, get fieldReader) vec.Value { return scale(x, get).Mul(get("Weight")) }
	bias := func(x vec.Value, get fieldReader) vec.Value {
		return scale(x.Sub(get("Shift")), get).MulAdd(get("Weight"), get("Bias"))
	}
	return []output.Descriptor{
		lineMap{scale, stored}.op("MapScale", "sets Out to x*Scale.", floats, floats),
		lineMap{affine, stored}.op("MapAffine", "sets Out to (x-Shift)*Scale + Offset.", anyFloat, anyFloat),
		lineMap{weigh, storedAway}.op("MapWeight", "sets Out to x*Scale*Weight.", anyFloat, floats),
		lineMap{bias, storedAway}.op("MapWeightBias", "sets Out to (x-Shift)*Scale*Weight + Bias.", anyFloat, floats),
	}
}
