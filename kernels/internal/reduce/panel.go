package reduce

import (
	"unsafe"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/internal/ints"
	"github.com/stridewise/stridewise/strided"
)

const (
	// fanIn is the most branches at a fork of the tree that joins a line's tiles.
	fanIn = 32
	// maxDepth is enough forks for any number of tiles.
	maxDepth = 10
	// fewLines is the most whose places Go widens sooner than a pipeline could be compiled to.
	fewLines = 256
	// lineArrays is how many arrays of the lines' values a panel has.
	lineArrays = 6
)

// A panel is one thread's state: the lines that it is working on, and their values.
type panel struct {
	*job
	w     *dispatch.Worker
	ports [maxOperands]port
	args  asm.ReduceArgs
	pass  pass

	index, tileIndex int
	lines, tile      place

	// These arrays have an element for each line. They lie pitch bytes apart, in this order.
	result, second, shift, scale, offset, spare unsafe.Pointer
	pitch                                       int
	// blocks has room for the extremes of a long row's blocks.
	blocks [16]uint64
	rooms
}

// rooms holds the scratch that is made when first needed.
type rooms struct {
	partials          [maxDepth]unsafe.Pointer
	ones, terms, wide unsafe.Pointer
	// These are for TopK.
	places, rounds, entries unsafe.Pointer
}

// A pass is what is done to each tile of a panel: a fold, a map, or a map of what the fold emits.
type pass struct {
	fold, then *step
	// emits says that the fold writes to the output, or that the map reads what one wrote.
	emits bool
	// adjusts says that the fold takes (x-Shift)*Scale + Offset.
	adjusts bool
}

func (p *panel) open(j *job, w *dispatch.Worker) {
	p.job, p.w, p.tileIndex = j, w, -1
	pitch := ints.CeilDiv(j.kept.span()*max(j.Compute.Size(), j.resultType().Size()), cacheLine) * cacheLine
	p.setValues(w.Scratch(lineArrays*pitch), pitch)

	if j.kept.length*j.reduced.length > 2*w.Caches.L2/j.read.Size() {
		p.args.Far = 1
	}

	rows, run := j.sides()
	p.connect(input, j.read, run, rows)
	for o := output; o < j.count; o++ {
		switch {
		case j.Op.selects:
			p.ports[o].direct = true
		case o == output && j.Op.maps:
			p.connect(o, j.read, run, rows)
		case o == output:
			p.connect(o, j.resultType(), &j.kept, nil)
		case j.Op.byChannel:
			p.connect(o, j.Compute, &j.kept, nil)
		default:
			p.connect(o, j.Compute, &j.reduced, nil)
		}
	}
}

func (p *panel) setValues(first unsafe.Pointer, pitch int) {
	at := func(i int) unsafe.Pointer { return unsafe.Add(first, i*pitch) }
	p.result, p.second, p.shift, p.scale, p.offset, p.spare, p.pitch = at(0), at(1), at(2), at(3), at(4), at(5), pitch
}

// resultType returns the dtype of what an op that does not map gives for each line.
func (j *job) resultType() strided.DType {
	switch {
	case !j.Op.ordered || j.Op.maps:
		return j.Compute
	case j.Compute.Size() == 4 && j.reduced.tiles == 1 && j.kept.length > fewLines:
		return strided.Int32
	}
	return strided.Int64
}

// close drops the pointers to the operands and to scratch.
func (p *panel) close() {
	for o := range p.count {
		p.ports[o].close()
	}
	p.job, p.w, p.args, p.rooms = nil, nil, asm.ReduceArgs{}, rooms{}
}

// scratch sets a pointer to that many bytes, unless it has them already, and returns it.
func (p *panel) scratch(room *unsafe.Pointer, bytes int) unsafe.Pointer {
	if *room == nil {
		if p.w == nil { // a small job seldom needs one
			p.w = p.exec.Acquire()
		}
		*room = p.w.Scratch(bytes)
	}
	return *room
}

func (p *panel) placeOn(s *side) *place {
	if s == &p.kept {
		return &p.lines
	}
	return &p.tile
}

// do runs the op on one panel.
func (p *panel) do(index int) {
	p.seek(index)
	p.Op.run(p)
}

// seek moves to a panel, and points the loops at its lines' values.
func (p *panel) seek(index int) {
	p.index = index
	p.kept.locate(&p.lines, index)
	p.args.Shift, p.args.Scale, p.args.Offset = p.shift, p.scale, p.offset
}

// perLine returns an operand that has an element for each line.
func (p *panel) perLine(o int) unsafe.Pointer {
	return p.ports[o].load(unsafe.Add(p.operands[o].ptr, p.lines.offsets[o]))
}

// results returns where to work out each line's result: in the output, if the loops can reach that.
func (p *panel) results() unsafe.Pointer {
	if p.ports[output].direct {
		return p.perLine(output)
	}
	return p.result
}

// deliver writes each line's result to the output, unless it is there already.
func (p *panel) deliver(results unsafe.Pointer) {
	switch t, to := &p.ports[output], unsafe.Add(p.operands[output].ptr, p.lines.offsets[output]); {
	case !t.direct:
		t.store(to, results)
	case to != results:
		move(to, results, p.lines.span*p.operands[output].dtype.Size())
	}
}

// fold puts each line's results at an address.
func (p *panel) fold(s *step, results unsafe.Pointer) { p.sweep(pass{fold: s}, results) }

// apply writes the output.
func (p *panel) apply(s *step) { p.sweep(pass{then: s}, p.result) }

// sweep does a pass over every tile.
func (p *panel) sweep(pass pass, results unsafe.Pointer) {
	switch p.pass = pass; {
	case p.reduced.tiles == 1:
		p.visit(0, results)
	case p.shared:
		count := forks(p.reduced.tiles)
		p.branches = branches{p.job, pass, p.index, p.args, p.level(0)}
		p.w.Share(&p.branches, count, p.nanos)
		p.merge(results, p.level(0), count)
	case pass.fold != nil:
		p.tree(0, results, 0, p.reduced.tiles)
	case p.Op.revisits: // what was read last is the likeliest to be in cache
		for tile := p.reduced.tiles - 1; tile >= 0; tile-- {
			p.visit(tile, results)
		}
	default:
		for tile := range p.reduced.tiles {
			p.visit(tile, results)
		}
	}
}

// forks returns how many branches some tiles are cut into. All but the last have as many tiles.
func forks(tiles int) int { return ints.Even(tiles, fanIn, 1) }

// tree does the pass on some tiles in a row.
func (p *panel) tree(depth int, results unsafe.Pointer, first, tiles int) {
	if tiles == 1 {
		p.visit(first, results)
		return
	}
	if p.isStack(tiles) && !p.pass.adjusts {
		p.foldStack(results, first, tiles)
		return
	}
	count, partials := forks(tiles), p.level(depth)
	for branch := range count {
		p.branch(depth, partials, first, tiles, branch)
	}
	p.merge(results, partials, count)
}

// branch does one branch of a tree, and puts its results among the tree's partial ones.
func (p *panel) branch(depth int, partials unsafe.Pointer, first, tiles, branch int) {
	each := ints.CeilDiv(tiles, fanIn)
	p.tree(depth+1, unsafe.Add(partials, branch*2*p.pitch), first+branch*each, min(each, tiles-branch*each))
}

// level returns room for the partial results of a fork's branches.
func (p *panel) level(depth int) unsafe.Pointer {
	return p.scratch(&p.partials[depth], min(p.reduced.tiles, fanIn)*2*p.pitch)
}

// merge joins the partial results of the pass's branches, if it has results.
func (p *panel) merge(results, partials unsafe.Pointer, count int) {
	switch s := p.pass.fold; {
	case s == nil:
	case s.places:
		p.mergePlaces(results, partials, count)
	default:
		p.mergeArrays(results, partials, count, 2*p.pitch, p.pitch)
	}
}

// mergeArrays joins count arrays of the pass's partial results. Those of a second result lie some bytes further on.
func (p *panel) mergeArrays(results, first unsafe.Pointer, count, stride, second int) {
	s := p.pass.fold.merger()
	if p.foldArrays(s, results, first, count, stride); p.pass.fold.pair {
		p.foldArrays(s, unsafe.Add(results, p.pitch), unsafe.Add(first, second), count, stride)
	}
}

// foldArrays folds count arrays that have an element for each line, and lie stride bytes apart.
func (p *panel) foldArrays(s *step, results, first unsafe.Pointer, count, stride int) {
	a := &p.args
	a.X, a.XStride, a.Result[0] = first, stride, results
	a.N, a.Rows, a.Band, a.Columns = p.lines.span, count, chain, true
	p.call(s, p.Compute)
}

// update runs a step on the lines' values, with the first result at an address. It reports whether that set Again.
func (p *panel) update(s *step, results unsafe.Pointer) bool {
	a := &p.args
	a.N, a.Columns, a.Result[0], a.Result[1] = p.lines.span, true, results, p.second
	p.call(s, p.Compute)
	return a.Again != 0
}

// zero clears an array of the lines' values.
func (p *panel) zero(values unsafe.Pointer) {
	clear(array[byte](values, p.lines.span*p.Compute.Size()))
}

// unit returns an array with a 1 for each line.
func (p *panel) unit() unsafe.Pointer {
	if p.ones == nil {
		p.scratch(&p.ones, p.pitch)
		for line := range p.kept.span() {
			p.setValue(p.ones, line, 1)
		}
	}
	return p.ones
}

// value and setValue reach one element of an array of the lines' values.
func (p *panel) value(values unsafe.Pointer, line int) float64 {
	if p.Compute == f32 {
		return float64(*element[float32](values, line))
	}
	return *element[float64](values, line)
}

func (p *panel) setValue(values unsafe.Pointer, line int, x float64) {
	if p.Compute == f32 {
		*element[float32](values, line) = float32(x)
	} else {
		*element[float64](values, line) = x
	}
}

func array[T any](first unsafe.Pointer, n int) []T { return unsafe.Slice((*T)(first), n) }

func move(to, from unsafe.Pointer, bytes int) { copy(array[byte](to, bytes), array[byte](from, bytes)) }

func number(x float64) asm.Number { return asm.Number{Float64: x, Float32: float32(x)} }
