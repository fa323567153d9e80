package kernels

import (
	"slices"

	"github.com/stridewise/stridewise/gen/abi"
	"github.com/stridewise/stridewise/gen/loop"
	"github.com/stridewise/stridewise/gen/machine"
	"github.com/stridewise/stridewise/gen/vec"
)

// A lineFold turns each line of a tile into one or two results.
type lineFold struct {
	// starts has the identity of each result, and filler is an element that changes none.
	starts []laneNumber
	filler laneNumber
	take   func(p partials, e lineElement) partials
	merge  func(a, b partials) partials

	widens     bool // integers become int64s
	flips      bool // elements are taken with the bits of Flip inverted, and so is the first result
	places     bool // the second result is a place in the line
	anyOrder   bool // it does not matter which lane takes an element
	idempotent bool // an element may be taken twice
	hasty      bool // it may lose NaN and +0, unless the target's maximum keeps them
	slow       bool // it has the time to prefetch for the pass that follows
}

// partials has a vector, or a bundle, for each result.
type partials []vec.Value

func (p partials) set(next partials) {
	for i := range p {
		p[i].Set(next[i])
	}
}

// split returns the partials that each vector of the bundles holds.
func (p partials) split() []partials {
	each := make([]partials, len(p[0].Split()))
	for _, bundle := range p {
		for i, v := range bundle.Split() {
			each[i] = append(each[i], v)
		}
	}
	return each
}

func (p partials) each(step func(vec.Value) vec.Value) (next partials) {
	for _, v := range p {
		next = append(next, step(v))
	}
	return next
}

// A lineElement is some vectors of a tile, with each lane's Shift and its place in its line.
type lineElement struct {
	x, shift, place vec.Value
	// emit writes to Out, unless that is nil.
	emit func(vec.Value)
}

// A folder writes one of a fold's loops.
type folder struct {
	lineFold
	f    *vec.Func
	read dtype
	lane vec.Type
	flip vec.Value
	// witness, if set, becomes NaN when some result cannot be trusted.
	witness *vec.Value
}

// on runs body with a folder, and then reports what its witness saw.
func (fold lineFold) on(f *vec.Func, d dtype, body func(folder)) {
	o := folder{lineFold: fold, f: f, read: d, lane: arithmeticLane(d)}
	if fold.widens && !d.lane.IsFloat() {
		o.lane = vec.I64
	}
	f.Fit(o.lane)
	o.flip = f.LoadSplat(o.lane, f.Field("Flip"))
	if o.lane.IsFloat() && (o.places || o.hasty && !f.Has(machine.Maximum, o.lane)) {
		witness := f.Zero(o.lane)
		o.witness = &witness
	}
	if body(o); o.witness != nil {
		setAgainIf(f, o.witness.IsNaN())
	}
}

// begin returns a variable for each result: a bundle of vectors that hold the identity.
func (o folder) begin(vectors int) (p partials) {
	for i, start := range o.starts {
		t := o.lane
		if o.places && i == 1 {
			t = t.Signed()
		}
		p = append(p, vec.Bundle(slices.Repeat([]vec.Value{o.f.Const(t, start(t))}, vectors)...).Var())
	}
	return p
}

// load reads a span of X, and moves past it.
func (o folder) load(s loop.Span, x vec.Int) vec.Value {
	for i := 0; o.slow && s.Tail == nil && i < s.Vectors*o.f.Bytes; i += loop.Line {
		o.f.Prefetch(x.Indexed(o.f.Arg("Warm"), 1).Plus(i), 2)
	}
	return loadedAs(o.lane, s, o.read, x)
}

// These are the bytes at which rows are prefetched. Hardware loses track of several read side by side.
const rowsAhead, shortRowsAhead, columnsAhead = 2048, 4096, 512

func (o folder) prefetch(s loop.Span, x vec.Int, ahead int) {
	for i := 0; s.Vectors > 1 && i < s.Vectors*o.f.Lanes*o.read.lane.Size(); i += loop.Line {
		o.f.Prefetch(x.At(ahead+i), 1)
	}
}

// loadAlongRow is load for a span whose lanes all belong to one line.
func (o folder) loadAlongRow(s loop.Span, x vec.Int) vec.Value {
	if o.read != bf16 || !o.anyOrder || s.Vectors%2 != 0 {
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

func (o folder) flipped(x vec.Value) vec.Value {
	if o.flips {
		return x.Xor(o.flip)
	}
	return x
}

// absorb takes elements into partial results. If live is set, only those lanes hold elements of the line.
func (o folder) absorb(p partials, e lineElement, live *vec.Mask) {
	if o.witness != nil {
		accumulate(*o.witness, e.x, vec.Value.Add)
	}
	e.x = o.flipped(e.x)
	if filler := o.filler(o.lane); live != nil && filler != 0 {
		e.x = live.Select(e.x, filler)
	}
	p.set(o.take(p, e))
}

// emitter returns a lineElement's emit.
func (o folder) emitter(store func(vec.Value)) func(vec.Value) {
	return func(y vec.Value) { o.f.If(o.f.Arg("Out").Is(0).Not(), func() { store(y) }) }
}

// rows folds one row at a time, into several vectors. Those start afresh before their chains grow long.
func (fold lineFold) rows(f *vec.Func, d dtype) {
	fold.on(f, d, func(o folder) {
		walk, vectors := newRowWalk(f, o.lane), f.Unroll
		eachTileRow(f, func(row, x, out vec.Int) {
			e := lineElement{shift: lineValue(f, o.lane, "Shift", row), place: lanePlaces(f, o.lane).Var()}
			along := func(n vec.Int) partials {
				p := o.begin(vectors)
				walk.run(n, vectors, func(s loop.Span) {
					if len(p) > 1 {
						o.prefetch(s, x, rowsAhead)
					} else if !o.slow && s.Vectors > 1 && d.lane.Size() >= 4 { // a light fold outruns its loads only if they miss L2
						f.If(f.Arg("Far").Above(0), func() { o.prefetch(s, x, rowsAhead) })
					}
					e.x, e.emit = o.loadAlongRow(s, x), o.emitter(func(y vec.Value) { s.Store(loop.Cursor{Type: o.lane, Ptr: out}, y) })
					o.absorb(p.each(func(v vec.Value) vec.Value { return vec.Bundle(v.Split()[:s.Vectors]...) }), e, walk.liveIn(s))
					e.place.Set(e.place.Add(s.Vectors * f.Lanes))
				})
				return o.joinVectors(p.split())
			}
			o.store(o.joinLanes([]partials{o.inChains(along)}), row, 0, 1)
		})
	})
}

// inChains returns a row's partial results, given a way to get those of its next n elements.
func (o folder) inChains(along func(n vec.Int) partials) partials {
	f, left := o.f, o.f.Arg("N")
	if !o.lane.IsFloat() || o.idempotent || o.places { // nothing is rounded
		return along(left)
	}
	total := o.begin(1)
	f.DoWhile(left.Above(0), func() {
		n := left.Min(abi.Chain * f.Unroll * f.Lanes)
		left.Set(left.Sub(n))
		total.set(o.merge(total, along(n)))
	})
	return total
}

// shortRows folds a group of rows at a time, each into one vector, so that they share
// the shuffles that join its lanes. Each of the last few takes the places of them all.
func (fold lineFold) shortRows(f *vec.Func, d dtype) {
	fold.on(f, d, func(o folder) {
		walk, group := newRowWalk(f, o.lane), f.Unroll
		first, x, out := f.Int(0), f.Arg("X"), f.Arg("Out")
		inGroup := f.Int(-1) // all ones while whole groups are left
		stride := func(field string) vec.Int { return f.Arg(field + "Stride").And(inGroup) }
		xStride := f.Arg("XStride")
		f.DoWhile(vec.Anew(func() vec.Condition { return first.Below(f.Arg("Rows")) }), func() {
			f.Rarely(first.Add(group).Above(f.Arg("Rows")), func() {
				inGroup.Set(f.Int(0))
				xStride.Set(inGroup)
			})
			var shifts []vec.Value
			for i := range group {
				shifts = append(shifts, lineValue(f, o.lane, "Shift", inGroup.And(i).Add(first)))
			}
			p, e := o.begin(group), lineElement{shift: vec.Bundle(shifts...), place: lanePlaces(f, o.lane).Var()}
			from, to, ahead := x.Copy(), out.Copy(), x.Add(shortRowsAhead)
			walk.run(f.Arg("N"), 1, func(s loop.Span) {
				for i := 0; !o.slow && i < group*f.Lanes*d.lane.Size(); i += loop.Line {
					f.Prefetch(ahead.At(i), 1)
				}
				ahead.Advance(group * f.Lanes * d.lane.Size())
				var vectors []vec.Value
				eachOfGroup(from, xStride, group, func(_ int, row vec.Int) { vectors = append(vectors, o.load(s, row)) })
				e.x, e.emit = vec.Bundle(vectors...), o.emitter(func(y vec.Value) {
					eachOfGroup(to, stride("Out"), group, func(i int, row vec.Int) { s.Store(loop.Cursor{Type: o.lane, Ptr: row}, y.Split()[i]) })
				})
				o.absorb(p, e, walk.liveIn(s))
				e.place.Set(e.place.Add(f.Lanes))
			})
			o.storeGroup(p.split(), first, inGroup)
			rows := inGroup.And(group - 1).Add(1)
			first.Advance(rows)
			x.Advance(rows.Mul(f.Arg("XStride")))
			out.Advance(rows.Mul(f.Arg("OutStride")))
		})
	})
}

// tinyRows gives each row a Block of its own, filled up with the filler, and joins the Blocks of four vectors at once.
func (fold lineFold) tinyRows(f *vec.Func, d dtype) {
	fold.on(f, d, func(o folder) {
		side, blocks := vec.Block/d.lane.Size(), f.Bytes/vec.Block
		n := f.Arg("N").Splat(vec.I32)
		place := f.Table(vec.I32, func(i int) any { return i % side })
		live, source := place.Less(n), f.Table(vec.I32, func(i int) any { return i / side }).Mul(n).Add(place)
		filler := o.flipped(f.Const(o.lane, o.filler(o.lane)))
		x, to, stride := f.Arg("X"), f.Arg("Result", 0), f.Arg("XStride").Mul(blocks)
		f.Repeat(f.Arg("Rows").Shr(loop.Log2(f.Lanes)), func() {
			var rows []vec.Value
			for range side {
				v := f.Load(d.lane, x.At(0))
				if x.Advance(stride); blocks > 1 {
					v = v.Shuffle(source)
				}
				rows = append(rows, v)
			}
			p := o.begin(side)
			o.absorb(p, lineElement{x: live.Select(vec.Bundle(rows...), filler)}, nil)
			results := o.finish(o.zipRows(p.split()))[0]
			if blocks > 1 {
				results = spreadLanes(results, func(row int) int { return row%blocks*side + row/blocks })
			}
			results.Store(to.At(0))
			to.Advance(f.Bytes)
		})
	})
}

// columns folds a band of rows at a time, a few vectors wide, and merges that with what Result has of the earlier bands.
func (fold lineFold) columns(f *vec.Func, d dtype) {
	fold.on(f, d, func(o folder) {
		eachStrip(f, func(s tileStrip) {
			p := o.begin(s.Vectors)
			e := lineElement{shift: s.Load(s.at(o.lane, f.Arg("Shift"))), place: s.top.Splat(o.lane.Signed()).Var()}
			s.down(d.lane, o.lane, func(x vec.Int, out loop.Cursor) {
				o.prefetch(s.Span, x, columnsAhead)
				e.x, e.emit = o.load(s.Span, x), o.emitter(func(y vec.Value) { s.Store(out, y) })
				o.absorb(p, e, nil)
				e.place.Set(e.place.Add(1))
			})
			result := func(i int) loop.Cursor { return s.at(p[i].Type, f.Arg("Result", i)) }
			f.If(s.top.Above(0), func() {
				var earlier partials
				for i := range p {
					earlier = append(earlier, s.Load(result(i)))
				}
				earlier[0] = o.flipped(earlier[0])
				p.set(o.merge(earlier, p))
			})
			for i, v := range o.finish(p) {
				s.Store(result(i), v)
			}
		})
	})
}
