package kernels

import (
	"slices"

	"github.com/stridewise/stridewise/gen/loop"
	"github.com/stridewise/stridewise/gen/machine"
	"github.com/stridewise/stridewise/gen/output"
	"github.com/stridewise/stridewise/gen/vec"
)

// A lineFold turns each line of a tile into one or two results.
type lineFold struct {
	// merge joins two partial results. Its identity is start, or else 0.
	merge func(a vec.Value, b any) vec.Value
	start func(vec.Type) any
	// given names a field that holds a value for each line, if the fold needs one.
	given string
	// term, if set, returns what an element contributes.
	term func(lineElement) vec.Value
	// steps has one step for each result. Without any, terms are merged into one result.
	steps []foldStep
	// emit, if set, returns what goes to Out.
	emit func(e lineElement, term, result vec.Value) vec.Value
	// mirror, if set, is a fold that gives the negative result on negative elements.
	mirror *lineFold
	// second, if set, is a fold of the same elements that gives the second result.
	second *lineFold

	widens       bool // integers become int64s
	indices      bool // results are places in the line
	idempotent   bool // an element may be taken twice
	warmsOut     bool // it is slow enough to prefetch long rows of Out, for a map that follows
	ignoresZeros bool // a tail needs no mask
}

// A foldStep takes a term into a partial result.
type foldStep func(result, term vec.Value) vec.Value

// A lineElement is some vectors of a tile, with each lane's given value, its Scale and its place in its line.
type lineElement struct{ x, given, scale, place vec.Value }

func (fold lineFold) op(name, doc string, dtypes []dtype) output.Descriptor {
	loops := []lineLoop{
		{"Rows", fold.rows, nil}, {"Columns", fold.columns, nil},
		{"ShortRows", fold.shortRows, []dtype{f32, f16, bf16}},
	}
	if fold.term == nil {
		loops = append(loops, lineLoop{"TinyRows", fold.tinyRows, []dtype{f32}})
	}
	return lineOp(name, doc, dtypes, loops...)
}

// A folder writes one of a fold's loops.
type folder struct {
	lineFold
	f             *vec.Func
	read          dtype
	lane, results vec.Type
	negated       bool
}

func (fold lineFold) on(f *vec.Func, d dtype) folder {
	o := folder{lineFold: fold, f: f, read: d, lane: arithmeticLane(d)}
	switch {
	case fold.mirror != nil && mirrors(f, d.lane):
		o.lineFold, o.negated = *fold.mirror, true
	case fold.widens && !d.lane.IsFloat():
		o.lane = vec.I64
	}
	if o.results = o.lane; o.indices {
		o.results = o.lane.Signed()
	}
	if merge := o.merge; o.steps == nil {
		o.steps = []foldStep{func(result, term vec.Value) vec.Value { return merge(result, term) }}
	}
	f.Fit(o.lane)
	return o
}

func (o folder) identity() vec.Value {
	if o.start == nil {
		return o.f.Const(o.results, 0)
	}
	return o.f.Const(o.results, o.start(o.results))
}

// begin returns a variable for each result: a bundle of vectors that hold the identity.
func (o folder) begin(vectors int) (partials []vec.Value) {
	for _, o := range o.each() {
		partials = append(partials, vec.Bundle(slices.Repeat([]vec.Value{o.identity()}, vectors)...).Var())
	}
	return partials
}

// load reads a span of X, and moves past it.
func (o folder) load(s loop.Span, x vec.Int) vec.Value { return loadedAs(o.lane, s, o.read, x) }

// loadInAnyOrder is load for a fold that minds no element's lane, as holds of all that read narrow floats.
func (o folder) loadInAnyOrder(s loop.Span, x vec.Int) vec.Value {
	if o.read != bf16 || s.Vectors%2 != 0 {
		return o.load(s, x)
	}
	var halves []vec.Value
	for i := range s.Vectors / 2 {
		even, odd := o.f.LoadBytes(vec.BF16, x.At(i*o.f.Bytes), o.f.Bytes).SplitBF16()
		halves = append(halves, even, odd)
	}
	x.Advance(s.Vectors / 2 * o.f.Bytes)
	return vec.Bundle(halves...)
}

// turned undoes, or does, the negation of a mirrored fold.
func (o folder) turned(x vec.Value) vec.Value {
	if o.negated {
		return x.Neg()
	}
	return x
}

// take adds elements to the partial results, and hands what the fold emits to
// store. If live is set, it counts the lanes that hold elements of the line.
func (o folder) take(partials []vec.Value, e lineElement, live *vec.Int, store func(vec.Value)) {
	if o.second != nil {
		o.each()[1].take(partials[1:], e, live, nil)
	}
	term := o.turned(e.x)
	if o.term != nil {
		term = o.term(e)
	}
	for i, step := range o.steps {
		next := step(partials[i], term)
		if live != nil && !o.ignoresZeros {
			next = liveLanes(o.f, o.lane, *live).Select(next, partials[i])
		}
		partials[i].Set(next)
	}
	if o.emit != nil {
		store(o.emit(e, term, partials[0]))
	}
}

// valueFor returns a row's value of a field in every lane. The loads of one that a fold never uses are dropped.
func (o folder) valueFor(field string, row vec.Int) vec.Value {
	if field == "" {
		return o.f.Const(o.lane, 0)
	}
	return o.f.LoadSplat(o.lane, o.f.Arg(field).Indexed(row, o.lane.Size()))
}

// rowStart returns the address of a row of the field X or Out.
func rowStart(f *vec.Func, field string, row vec.Int) vec.Int {
	return f.Arg(field + "Stride").Mul(row).Add(f.Arg(field))
}

// eachTileRow runs body for each row that is a multiple of step.
func eachTileRow(f *vec.Func, step int, body func(row vec.Int)) {
	row := f.Int(0)
	f.DoWhile(row.Below(f.Arg("Rows")), func() {
		body(row)
		row.Advance(step)
	})
}

// rows folds one row at a time, into several vectors.
func (fold lineFold) rows(f *vec.Func, d dtype) {
	o := fold.on(f, d)
	eachTileRow(f, 1, func(row vec.Int) {
		x := rowStart(f, "X", row)
		out := loop.Cursor{Type: o.lane, Ptr: rowStart(f, "Out", row)}
		partials, given, next, n := o.begin(f.Unroll), o.valueFor(o.given, row), lanePlaces(f, o.lane).Var(), f.Arg("N")
		scale := o.valueFor("Scale", row)
		if o.idempotent {
			o.align(partials[0].Split()[0], x, n)
		}
		loop.Run(f, n, func(s loop.Span) {
			for i := 0; o.warmsOut && i < s.Vectors*f.Bytes; i += loop.Line {
				f.Prefetch(out.Ptr.At(0), 2)
				out.Ptr.Advance(min(loop.Line, s.Vectors*f.Bytes))
			}
			for i := 0; o.second != nil && i < s.Vectors*f.Bytes; i += loop.Line { // no earlier pass brought X in
				f.Prefetch(x.At(shortRowsAhead+i), 1)
			}
			var places, some []vec.Value
			for range s.Vectors {
				places = append(places, next.Var())
				next.Set(next.Add(f.Lanes))
			}
			for _, p := range partials {
				some = append(some, vec.Bundle(p.Split()[:s.Vectors]...))
			}
			var live *vec.Int
			if s.Tail != nil {
				live = &n
			}
			e := lineElement{o.loadInAnyOrder(s, x), given, scale, vec.Bundle(places...)}
			o.take(some, e, live, func(y vec.Value) { s.Store(out, y) })
		})
		for i, o := range o.each() {
			vectors := partials[i].Split()
			for len(vectors) > 1 {
				vectors = append(vectors[2:], o.merge(vectors[0], vectors[1]))
			}
			o.joinLanes(vectors).StoreBytes(o.resultOf(i, row), o.results.Size())
		}
	})
}

// align takes a long row's first vector, and moves to where no later load straddles two cache lines.
func (o folder) align(partial vec.Value, x, n vec.Int) {
	f := o.f
	f.If(n.AtLeast(8*f.Lanes), func() {
		partial.Set(o.turned(f.Load(o.lane, x.At(0))))
		skip := f.Int(0).Sub(x).And(f.Bytes - o.lane.Size())
		x.Advance(skip)
		n.Set(n.Sub(skip.Shr(o.lane.Log())))
	})
}

// shortRowsAhead is the bytes at which short rows are prefetched. Hardware loses track of several read side by side.
const shortRowsAhead = 4096

// shortRows folds several rows at a time, each into one vector, so that they share
// the shuffles that join its lanes. Each of the last few takes the places of them all.
func (fold lineFold) shortRows(f *vec.Func, d dtype) {
	o, first := fold.on(f, d), f.Int(0)
	f.DoWhile(first.Below(f.Arg("Rows")), func() {
		// apart is all ones if a whole group of rows is left, and otherwise 0.
		apart := func() vec.Int { return first.Add(f.Unroll - 1).Sub(f.Arg("Rows")).Shr(63) }
		starts := func(field string) []vec.Int {
			rows, stride := []vec.Int{rowStart(f, field, first)}, f.Arg(field+"Stride").And(apart())
			for i := range f.Unroll - 1 {
				rows = append(rows, rows[i].Add(stride))
			}
			return rows
		}
		var givens, scales []vec.Value
		for i, some := 0, apart(); i < f.Unroll; i++ {
			row := some.And(i).Add(first)
			givens, scales = append(givens, o.valueFor(o.given, row)), append(scales, o.valueFor("Scale", row))
		}
		xs, outs := starts("X"), starts("Out")
		partials, place, n := o.begin(f.Unroll), lanePlaces(f, o.lane).Var(), f.Arg("N")
		turn := func(s loop.Span, live *vec.Int) {
			var vectors []vec.Value
			for _, x := range xs {
				f.Prefetch(x.At(shortRowsAhead), 1)
				vectors = append(vectors, o.load(s, x))
			}
			o.take(partials, lineElement{vec.Bundle(vectors...), vec.Bundle(givens...), vec.Bundle(scales...), place}, live, func(y vec.Value) {
				for i, v := range y.Split() {
					s.Store(loop.Cursor{Type: o.lane, Ptr: outs[i]}, v)
				}
			})
			place.Set(place.Add(f.Lanes))
		}
		runSingly(f, n, turn)
		for i, o := range o.each() {
			results, to := o.joinLanes(partials[i].Split()), o.resultOf(i, first)
			size := o.results.Size()
			f.IfElse(apart().Is(0), func() { results.StoreBytes(to, size) }, func() { results.StoreBytes(to, f.Unroll*size) })
		}
		first.Advance(apart().And(f.Unroll - 1).Add(1))
	})
}

// tinyRows gives each row a Block of its own, filled up with the identity, and joins the Blocks of four vectors at once.
func (fold lineFold) tinyRows(f *vec.Func, d dtype) {
	o := fold.on(f, d)
	side, blocks := vec.Block/d.lane.Size(), f.Bytes/vec.Block
	n := f.Arg("N").Splat(vec.I32)
	place := f.Table(vec.I32, func(i int) any { return i % side })
	live, source := place.Less(n), f.Table(vec.I32, func(i int) any { return i / side }).Mul(n).Add(place)
	x, to, stride := f.Arg("X"), f.Arg("Result", 0), f.Arg("XStride").Mul(blocks)
	f.Repeat(f.Arg("Rows").Shr(loop.Log2(f.Lanes)), func() {
		var rows []vec.Value
		for range side {
			f.Prefetch(x.At(shortRowsAhead), 1)
			v := o.turned(f.Load(d.lane, x.At(0)))
			if x.Advance(stride); blocks > 1 {
				v = v.Shuffle(source)
			}
			rows = append(rows, live.Select(v, o.identity()))
		}
		results := o.zipRows(rows)
		if blocks > 1 {
			results = spreadLanes(results, func(row int) int { return row%blocks*side + row/blocks })
		}
		o.turned(o.merge(results, o.identity())).Store(to.At(0))
		to.Advance(f.Bytes)
	})
}

// runSingly is loop.Run without unrolling. It tells the tail how many lanes are live.
func runSingly(f *vec.Func, n vec.Int, body func(s loop.Span, live *vec.Int)) {
	defer func(unroll int) { f.Unroll = unroll }(f.Unroll)
	f.Unroll = 1
	loop.Run(f, n, func(s loop.Span) {
		if s.Tail != nil {
			body(s, &n)
		} else {
			body(s, nil)
		}
	})
}

// zipRows interleaves a vector for each of some rows, and merges the lanes that meet.
// Lane i of the result is for row i, modulo their count. One lane of each must fit in a Block.
func (o folder) zipRows(rows []vec.Value) vec.Value {
	for bytes := o.results.Size(); len(rows) > 1; bytes *= 2 {
		var pairs []vec.Value
		for pair := range slices.Chunk(rows, 2) {
			lane := machine.Unsigned(bytes)
			low, high := pair[0].As(lane).Zip(pair[1].As(lane))
			pairs = append(pairs, o.merge(low.As(o.results), high.As(o.results)))
		}
		rows = pairs
	}
	return rows[0]
}

// joinLanes returns the results of some rows in its first lanes, given a vector of partial ones for each.
func (o folder) joinLanes(rows []vec.Value) vec.Value {
	x := o.zipRows(rows)
	for apart := o.f.Bytes / 2; apart >= len(rows)*o.results.Size(); apart /= 2 {
		x = o.merge(x, x.Swap(apart))
	}
	return o.turned(x)
}

func (o folder) resultOf(result int, row vec.Int) vec.Addr {
	return o.f.Arg("Result", result).Indexed(row, o.results.Size())
}

// columns folds a band of rows at a time, a few vectors wide, and keeps the partial results in Result between bands.
func (fold lineFold) columns(f *vec.Func, d dtype) {
	o := fold.on(f, d)
	eachStrip(f, func(s tileStrip) {
		partials, given := o.begin(s.Vectors), f.Const(o.lane, 0)
		f.If(s.top.Above(0), func() {
			for i, p := range partials {
				p.Set(o.turned(s.Load(s.at(o.results, f.Arg("Result", i)))))
			}
		})
		if o.given != "" {
			given = s.Load(s.at(o.lane, f.Arg(o.given)))
		}
		scale := s.Load(s.at(o.lane, f.Arg("Scale")))
		place := s.top.Splat(o.lane.Signed()).Var()
		s.down(d.lane, o.lane, func(x vec.Int, out loop.Cursor) {
			o.take(partials, lineElement{o.load(s.Span, x), given, scale, place}, nil, func(y vec.Value) { s.Store(out, y) })
			place.Set(place.Add(1))
		})
		for i, p := range partials {
			s.Store(s.at(o.results, f.Arg("Result", i)), o.turned(p))
		}
	})
}

// A tileStrip is a span of columns in a band of rows.
type tileStrip struct {
	loop.Span
	f                   *vec.Func
	top, height, column vec.Int
}

// eachStrip covers a tile with strips, one band after another.
func eachStrip(f *vec.Func, body func(tileStrip)) {
	top := f.Int(0)
	f.DoWhile(top.Below(f.Arg("Rows")), func() {
		column, height := f.Int(0), f.Arg("Rows").Sub(top).Min(f.Arg("Band"))
		loop.Run(f, f.Arg("N"), func(s loop.Span) {
			body(tileStrip{s, f, top, height, column})
			column.Advance(s.Vectors * f.Lanes)
		})
		top.Advance(height)
	})
}

// at returns the strip's part of an array that has an element for each column.
func (s tileStrip) at(t vec.Type, start vec.Int) loop.Cursor {
	return loop.Cursor{Type: t, Ptr: s.column.Shl(t.Log()).Add(start)}
}

// down runs body on each of the strip's rows in X and in Out, which have the given types.
func (s tileStrip) down(in, out vec.Type, body func(x vec.Int, out loop.Cursor)) {
	f := s.f
	from, to := s.at(in, rowStart(f, "X", s.top)).Ptr, s.at(out, rowStart(f, "Out", s.top)).Ptr
	left, inStride, outStride := s.height.Copy(), f.Arg("XStride"), f.Arg("OutStride")
	f.While(left.Above(0), func() {
		left.Advance(-1)
		body(from.Copy(), loop.Cursor{Type: out, Ptr: to.Copy()})
		from.Advance(inStride)
		to.Advance(outStride)
	})
}
