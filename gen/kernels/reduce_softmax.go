package kernels

import (
	"math"
	"slices"

	"github.com/stridewise/stridewise/gen/loop"
	"github.com/stridewise/stridewise/gen/output"
	"github.com/stridewise/stridewise/gen/vec"
)

func lineSoftmaxes() []output.Descriptor {
	single := []dtype{f32}
	op := func(name, doc string, logarithm bool, short, long []dtype) output.Descriptor {
		describe := func(shape groupShape) func(*vec.Func, dtype) {
			return func(f *vec.Func, d dtype) { softmaxer{f, d, arithmeticLane(d), shape, f.Unroll, logarithm}.write() }
		}
		return lineOp(name, doc, lineLoop{"Rows", describe(oneRow), long},
			lineLoop{"ShortRows", describe(someRows), short}, lineLoop{"Columns", describe(someColumns), single})
	}
	return []output.Descriptor{
		op("WholeSoftmax", "sets Out to the softmax of each line. ShortRows takes 4 lines or more, and Columns 4 vectors\n"+
			"// of them or more. It uses Shift and Scale, and Result[0] as room for twice the vectors of that many lines.", false,
			slices.Concat(single, narrow), slices.Concat(floats, narrow)),
		op("WholeLogSoftmax", "is WholeSoftmax for the logarithm.", true, nil, single),
	}
}

// A groupShape says which lines the vectors of a span hold.
type groupShape int

const (
	oneRow      groupShape = iota // they follow each other in one row
	someRows                      // each is of another row
	someColumns                   // they follow each other across columns
)

// A softmaxer writes a loop that works on three groups of lines at once: it reads one and finds
// its peaks, takes the exponentials of the one before, and writes out the one before that. So memory
// is read and written while the arithmetic goes on. The last group may overlap the one before it.
type softmaxer struct {
	f         *vec.Func
	d         dtype
	lane      vec.Type
	shape     groupShape
	vectors   int // in a span
	logarithm bool
}

// The bits that say which stages have a group. The first always has, or repeats the last.
const exponentiating, writing = 1, 2

func (m softmaxer) write() {
	f := m.f
	f.Fit(m.lane)
	size, count, sums := 1, "Rows", 1
	switch m.shape {
	case someRows:
		size, sums = m.vectors, m.vectors
	case someColumns:
		size, count, sums = m.vectors*f.Lanes, "N", m.vectors
	}
	walk, first := newRowWalk(f, m.lane), f.Int(-size)
	group := func(field string, ahead int) vec.Int {
		line := first.Add(ahead * size).Min(f.Arg(count).Sub(size)).Max(0)
		if m.shape == someColumns {
			return line.Shl(m.d.lane.Log()).Add(f.Arg(field))
		}
		return line.Mul(f.Arg(field + "Stride")).Add(f.Arg(field))
	}
	peak := folder{lineFold: foldBy(vec.Value.AtLeast, lowestOf), f: f, lane: m.lane}
	sum := folder{lineFold: foldBy(vec.Value.Add, zeroOf), f: f, lane: m.lane}
	f.DoWhile(vec.Anew(func() vec.Condition { return first.Sub(size).Below(f.Arg(count)) }), func() {
		stages := f.Int(0)
		f.If(first.AtLeast(0), func() { f.If(first.Below(f.Arg(count)), func() { stages.Set(f.Int(exponentiating)) }) })
		f.If(first.Above(0), func() { stages.Advance(writing) })
		s := softmaxStreams{
			x: group("X", 1), out: group("Out", -1), room: f.Arg("Result", 0),
			stages: stages, peaks: peak.begin(sums)[0], sums: sum.begin(sums)[0],
		}
		m.along(walk, s)
		m.keep("Shift", m.join(peak, s.peaks))
		f.If(stages.HasBits(exponentiating), func() { m.keep("Scale", m.factors(m.join(sum, s.sums))) })
		first.Advance(size)
	})
}

// softmaxStreams holds what changes along the lines of a group.
type softmaxStreams struct {
	x, out, room, stages vec.Int
	peaks, sums          vec.Value
}

func (m softmaxer) along(walk rowWalk, s softmaxStreams) {
	f := m.f
	step := func(span loop.Span) { m.step(span, walk.liveIn(span), s) }
	switch m.shape {
	case oneRow:
		walk.run(f.Arg("N"), m.vectors, step)
	case someRows:
		walk.run(f.Arg("N"), 1, step)
	default:
		bytes := m.vectors * f.Bytes
		f.CountDown(f.Arg("Rows"), func() {
			for i := 0; i < bytes; i += loop.Line { // hardware cannot follow so many rows
				f.Prefetch(s.x.At(bytes+i), 1)
				f.Prefetch(s.out.At(bytes+i), 1)
			}
			row := s
			row.x, row.out = s.x.Copy(), s.out.Copy()
			m.step(loop.WholeSpan(f, m.vectors), nil, row)
			s.x.Advance(f.Arg("XStride"))
			s.out.Advance(f.Arg("OutStride"))
		})
	}
}

// step does one span of each stage. The room holds the span's elements of one group, and then its terms of another.
func (m softmaxer) step(span loop.Span, live *vec.Mask, s softmaxStreams) {
	f, vectors := m.f, span.Vectors
	if m.shape == someRows {
		vectors = m.vectors
	}
	elements, terms := s.room.At(0), s.room.At(vectors*f.Bytes)
	f.If(s.stages.HasBits(writing), func() {
		y := m.finish(m.loadVectors(terms, vectors), m.kept("Scale"))
		m.eachRow(s.out, "Out", func(i int, row vec.Int) {
			part := y
			if m.shape == someRows {
				part = y.Split()[i]
			}
			span.Store(loop.Cursor{Type: m.d.lane, Ptr: row}, storedAway(part, m.d.lane))
		})
	})
	shifted := m.loadVectors(elements, vectors).Sub(m.kept("Shift"))
	x := m.read(span, live, s.x)
	x.Store(elements)
	accumulate(s.peaks, x, vec.Value.AtLeast)
	f.If(s.stages.HasBits(exponentiating), func() {
		if m.logarithm {
			shifted.Store(terms)
		}
		powers := expNonPositive(shifted)
		if !m.logarithm {
			powers.Store(terms)
		}
		accumulate(s.sums, powers, vec.Value.Add)
	})
	s.room.Advance(2 * vectors * f.Bytes)
}

// read loads a span of X, with -Inf past the end of a row.
func (m softmaxer) read(span loop.Span, live *vec.Mask, x vec.Int) vec.Value {
	var parts []vec.Value
	m.eachRow(x, "X", func(_ int, row vec.Int) { parts = append(parts, loadedAs(m.lane, span, m.d, row)) })
	if live != nil {
		return live.Select(vec.Bundle(parts...), math.Inf(-1))
	}
	return vec.Bundle(parts...)
}

func (m softmaxer) finish(terms, factors vec.Value) vec.Value {
	if m.logarithm {
		return terms.Add(factors)
	}
	return terms.Mul(factors)
}

// eachRow runs body on the address of each row that a span has a part of.
func (m softmaxer) eachRow(first vec.Int, field string, body func(i int, row vec.Int)) {
	if m.shape == someRows {
		eachOfGroup(first, m.f.Arg(field+"Stride"), m.vectors, body)
	} else {
		body(0, first)
	}
}

// join returns each line's result, given partial ones.
func (m softmaxer) join(o folder, partial vec.Value) vec.Value {
	if m.shape == someColumns {
		return partial
	}
	return o.joinLanes(partials{partial}.split())[0]
}

// factors returns what brings the terms of lines with those sums to their results.
func (m softmaxer) factors(sums vec.Value) vec.Value {
	if !m.logarithm {
		return sums.Like(1).Div(sums)
	}
	var factors []vec.Value
	for _, sum := range sums.Split() {
		factors = append(factors, log(sum).Neg())
	}
	return vec.Bundle(factors...)
}

// keep stores the values of a group's lines in a field.
func (m softmaxer) keep(field string, values vec.Value) {
	if to := m.f.Arg(field).At(0); m.shape == someColumns {
		values.Store(to)
	} else {
		values.StoreBytes(to, vec.Block)
	}
}

// kept returns them for a span.
func (m softmaxer) kept(field string) vec.Value {
	f, from := m.f, m.f.Arg(field)
	if m.shape == someColumns {
		return m.loadVectors(from.At(0), m.vectors)
	}
	var values []vec.Value
	m.eachRow(from.Copy(), "X", func(i int, _ vec.Int) { values = append(values, f.LoadSplat(m.lane, from.At(i*m.lane.Size()))) })
	return vec.Bundle(values...)
}

func (m softmaxer) loadVectors(from vec.Addr, count int) vec.Value {
	var vectors []vec.Value
	for i := range count {
		vectors = append(vectors, m.f.Load(m.lane, from.Plus(i*m.f.Bytes)))
	}
	return vec.Bundle(vectors...)
}
