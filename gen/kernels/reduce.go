package kernels

import (
	"math"
	"slices"

	"github.com/stridewise/stridewise/gen/abi"
	"github.com/stridewise/stridewise/gen/loop"
	"github.com/stridewise/stridewise/gen/machine"
	"github.com/stridewise/stridewise/gen/output"
	"github.com/stridewise/stridewise/gen/vec"
)

func reduceFile() output.File {
	return output.File{Name: "reduce", Descriptors: slices.Concat(lineFolds(), lineSearches(), lineMaps(), lineStatistics())}
}

// A lineLoop describes one of an abi.LineLoops, which reads a dtype.
type lineLoop struct {
	field    string
	describe func(f *vec.Func, d dtype)
	// only, if not nil, lists the dtypes for which an optional loop is worth its code.
	only []dtype
}

// loadedAs reads a span of a tile, as lanes of type t, and moves past it.
func loadedAs(t vec.Type, s loop.Span, d dtype, from vec.Int) vec.Value {
	x := s.Load(loop.Cursor{Type: d.lane, Ptr: from})
	if d.lane == t {
		return x
	}
	return convert(x, d, realType("", t))
}

// arithmeticLane returns the type in which floats of a dtype are computed.
func arithmeticLane(d dtype) vec.Type {
	if d.isNarrow() {
		return vec.F32
	}
	return d.lane
}

func lineOp(name, doc string, dtypes []dtype, loops ...lineLoop) output.Descriptor {
	return output.Descriptor{Name: name, Doc: doc, Type: "LineOp", Entry: func(b *output.Backend) (table output.Literal) {
		for _, d := range dtypes {
			compile := output.Loop[abi.ReduceArgs]
			if !d.lane.IsFloat() {
				compile = output.LoopIfAble[abi.ReduceArgs]
			}
			var entry output.Literal
			for _, l := range loops {
				if l.only == nil || slices.Contains(l.only, d) {
					entry.Set(l.field, compile(b, name+l.field+d.name, func(f *vec.Func) { l.describe(f, d) }))
				}
			}
			table.Set(d.name, entry)
			if d.twin != "" {
				table.Set(d.twin, entry)
			}
		}
		return table
	}}
}

func lineFolds() []output.Descriptor {
	add := func(sum, x vec.Value) vec.Value { return sum.Add(x) }
	addSquare := func(sum, x vec.Value) vec.Value { return x.MulAdd(x, sum) }
	shiftedExp := func(e lineElement) vec.Value { return expNonPositive(e.x.Sub(e.given)) }
	sumExp := lineFold{given: "Shift", term: shiftedExp, merge: vec.Value.Add, warmsOut: true}
	emitExp := lineFold{
		given: "Shift", term: shiftedExp, merge: vec.Value.Add,
		emit: func(_ lineElement, term, _ vec.Value) vec.Value { return term },
	}
	ordered := slices.Concat(floats, []dtype{u8.and(boolean), i8, i32, i64, u64})
	words := slices.Concat(floats, []dtype{i64})

	return []output.Descriptor{
		lineFold{merge: vec.Value.Add, widens: true, ignoresZeros: true}.op(
			"FoldSum", "sets Result[0] to the sum of each line: a float32 for narrow floats, and an int64 for integers.",
			slices.Concat(words, narrow, []dtype{boolean, u8, i32})),
		lineFold{merge: vec.Value.Mul, start: func(vec.Type) any { return 1 }}.op(
			"FoldProduct", "sets Result[0] to the product of each line.", words),
		lineFold{merge: vec.Value.Maximum, start: lowestOf, idempotent: true, mirror: &leastFold}.op(
			"FoldMax", "sets Result[0] to the largest of each line. It keeps NaN, and puts -0 below +0.", ordered),
		leastFold.op("FoldMin", "is FoldMax for the smallest.", ordered),
		peakFold.op("FoldPeak", "is a quicker FoldMax, which may lose NaN.", floats),
		lineFold{
			term:  func(e lineElement) vec.Value { return e.x.Mul(e.scale) },
			steps: []foldStep{addSquare}, merge: vec.Value.Add, ignoresZeros: true,
		}.op("FoldSquares", "sets Result[0] to the sum of (x*Scale)².", slices.Concat(floats, narrow)),
		lineFold{
			given: "Shift", term: func(e lineElement) vec.Value { return e.x.MulSub(e.scale, e.given) },
			steps: []foldStep{add, addSquare}, merge: vec.Value.Add,
		}.op("FoldMoments", "sets Result to the sums of x*Scale-Shift and of its square.", slices.Concat(floats, narrow)),
		sumExp.op("FoldExp", "sets Result[0] to the sum of exp(x-Shift). No x is far above Shift.", floats),
		emitExp.op("FoldExpOut", "is FoldExp, and writes the terms to Out.", floats),
		sumExp.and(&peakFold).op("FoldExpPeak", "is FoldExp, and sets Result[1] as FoldPeak would.", []dtype{f32}),
		emitExp.and(&peakFold).op("FoldExpOutPeak", "is FoldExpPeak, and writes the terms to Out.", []dtype{f32}),
		lineOp("FoldScan", "sets Out to Shift plus the running sum of each line, and Result[0] to that sum's end.", words,
			lineLoop{"Rows", scanRows, nil},
			lineLoop{"Columns", lineFold{
				given: "Shift", merge: vec.Value.Add,
				emit: func(e lineElement, _, sum vec.Value) vec.Value { return sum.Add(e.given) },
			}.columns, nil}),
	}
}

var (
	leastFold = lineFold{merge: vec.Value.Minimum, start: highestOf, idempotent: true}
	peakFold  = lineFold{merge: vec.Value.AtLeast, start: lowestOf, idempotent: true}
)

// and returns a fold whose second result is that of another.
func (fold lineFold) and(second *lineFold) lineFold {
	fold.second = second
	return fold
}

// each returns, for each result, the folder that starts and merges it.
func (o folder) each() []folder {
	folders := slices.Repeat([]folder{o}, len(o.steps))
	if o.second != nil {
		folders = append(folders, o.second.on(o.f, o.read))
	}
	return folders
}

func highestOf(t vec.Type) any {
	ones := vec.Bits(math.MaxUint64) >> (64 - 8*t.Size())
	switch {
	case t.IsFloat():
		return math.Inf(1)
	case t.IsSigned():
		return ones >> 1
	}
	return ones
}

func lowestOf(t vec.Type) any {
	if t.IsFloat() {
		return math.Inf(-1)
	}
	return ^highestOf(t).(vec.Bits)
}

// mirrors reports whether a maximum is cheaper as the minimum of the negatives.
func mirrors(f *vec.Func, t vec.Type) bool { return t.IsFloat() && !f.Has(machine.Maximum, t) }

func lineMaps() []output.Descriptor {
	return []output.Descriptor{
		lineMap(func(x vec.Value, get fieldReader) vec.Value { return x.Mul(get("Scale")) }).op(
			"MapScale", "sets Out to x*Scale.", floats),
		lineMap(func(x vec.Value, get fieldReader) vec.Value {
			return x.Sub(get("Shift")).MulAdd(get("Scale"), get("Offset"))
		}).op("MapAffine", "sets Out to (x-Shift)*Scale + Offset.", floats, narrow),
		lineMap(func(x vec.Value, get fieldReader) vec.Value { return x.Mul(get("Scale")).Mul(get("Weight")) }).op(
			"MapWeight", "sets Out to x*Scale*Weight.", floats, narrow),
		lineMap(func(x vec.Value, get fieldReader) vec.Value {
			return x.Sub(get("Shift")).Mul(get("Scale")).MulAdd(get("Weight"), get("Bias"))
		}).op("MapWeightBias", "sets Out to (x-Shift)*Scale*Weight + Bias.", floats, narrow),
	}
}
