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
	// band is how many rows far apart in memory a prefetcher can follow at once.
	band = 8
	// fewLines is the most whose places Go widens sooner than a pipeline could be compiled to.
	fewLines = 256
)

// A panel is one thread's state: the lines that it is working on, and their values.
type panel struct {
	*job
	w     *dispatch.Worker
	ports [maxOperands]port
	args  asm.ReduceArgs
	pass  pass

	index       int
	lines, tile place
	// shifted says that a line's exponentials have needed a shift in this call.
	shifted bool

	// These arrays have an element for each line. They lie pitch bytes apart, in this order.
	result, second, shift, scale, offset unsafe.Pointer
	pitch                                int
	// These are made when first needed.
	ones        unsafe.Pointer
	partials    [maxDepth]unsafe.Pointer
	best, terms unsafe.Pointer
}

// A pass is what is done to each tile of a panel: a fold, a map, or a map of what the fold emits.
type pass struct {
	fold, then *step
	// rereads says that the map's input is what an earlier fold emitted.
	rereads bool
	// aside says that what the fold emits goes to the panel's terms, and not to the output.
	aside bool
}

func (p *panel) open(j *job, w *dispatch.Worker) {
	p.job, p.w, p.shifted = j, w, false
	pitch := ints.CeilDiv(j.kept.span()*max(j.Compute.Size(), j.resultType().Size()), cacheLine) * cacheLine
	p.setValues(w.Scratch(5*pitch), pitch)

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
	p.result, p.second, p.shift, p.scale, p.offset, p.pitch = at(0), at(1), at(2), at(3), at(4), pitch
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
	p.job, p.w, p.args = nil, nil, asm.ReduceArgs{}
	p.ones, p.best, p.terms, p.partials = nil, nil, nil, [maxDepth]unsafe.Pointer{}
}

func (p *panel) placeOn(s *side) *place {
	if s == &p.kept {
		return &p.lines
	}
	return &p.tile
}

// do runs the op on one part.
func (p *panel) do(part int) {
	p.seek(part * p.together)
	p.Op.run(p)
}

// seek moves to a panel, and points the loops at its lines' values.
func (p *panel) seek(index int) {
	p.index = index
	p.kept.locate(&p.lines, index)
	p.args.Shift, p.args.Scale, p.args.Offset = p.shift, p.scale, p.offset
}

// address returns the start of the tile at hand in an operand.
func (p *panel) address(o int) unsafe.Pointer {
	return unsafe.Add(p.operands[o].ptr, p.lines.offsets[o]+p.tile.offsets[o])
}

// perLine returns an operand that has an element for each line.
func (p *panel) perLine(o int) unsafe.Pointer {
	return p.ports[o].load(unsafe.Add(p.operands[o].ptr, p.lines.offsets[o]))
}

// deliver writes each line's result to the output.
func (p *panel) deliver(results unsafe.Pointer) {
	t, to := &p.ports[output], unsafe.Add(p.operands[output].ptr, p.lines.offsets[output])
	if !t.direct {
		t.store(to, results)
		return
	}
	bytes := p.lines.span * p.operands[output].dtype.Size()
	copy(array[byte](to, bytes), array[byte](results, bytes))
}

// fold puts each line's results at an address.
func (p *panel) fold(s *step, results unsafe.Pointer) { p.sweep(pass{fold: s}, results) }

// apply writes the output.
func (p *panel) apply(s *step) { p.sweep(pass{then: s}, p.result) }

// sweep does a pass over every tile.
func (p *panel) sweep(pass pass, results unsafe.Pointer) {
	p.pass = pass
	tiles := p.reduced.tiles
	if !p.shared {
		p.tree(0, results, 0, tiles)
		return
	}
	count, _ := fork(tiles)
	p.branches = branches{p.job, pass, p.index, p.args, p.level(0)}
	p.w.Share(&p.branches, count, p.nanos)
	p.merge(results, p.level(0), count)
}

// fork cuts tiles into a count of branches, of which all but the last have that many each.
func fork(tiles int) (count, each int) {
	each = ints.CeilDiv(tiles, fanIn)
	return ints.CeilDiv(tiles, each), each
}

// tree does the pass on some tiles in a row.
func (p *panel) tree(depth int, results unsafe.Pointer, first, tiles int) {
	if tiles == 1 {
		p.visit(first, results)
		return
	}
	count, _ := fork(tiles)
	partials := p.level(depth)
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
	if p.partials[depth] == nil {
		p.partials[depth] = p.w.Scratch(min(p.reduced.tiles, fanIn) * 2 * p.pitch)
	}
	return p.partials[depth]
}

// merge joins the partial results of the pass's branches, if it has results.
func (p *panel) merge(results, partials unsafe.Pointer, count int) {
	if p.pass.fold == nil {
		return
	}
	s := p.pass.fold
	if !s.mergesItself {
		s = &foldSum
	}
	p.foldArrays(s, results, partials, count, 2*p.pitch)
	if p.pass.fold.peaks {
		s = &foldPeak
	}
	if p.pass.fold.pair {
		p.foldArrays(s, unsafe.Add(results, p.pitch), unsafe.Add(partials, p.pitch), count, 2*p.pitch)
	}
}

// foldArrays folds count arrays that have an element for each line, and lie stride bytes apart.
func (p *panel) foldArrays(s *step, results, first unsafe.Pointer, count, stride int) {
	a := &p.args
	a.X, a.XStride, a.Result[0] = first, stride, results
	a.N, a.Rows, a.Band, a.Columns = p.lines.span, count, count, true
	p.call(s, p.Compute)
}

// loadTile moves to one of the panel's tiles, and makes it the loops' input.
func (p *panel) loadTile(tile int) {
	p.reduced.locate(&p.tile, tile)
	a, x := &p.args, &p.ports[input]
	if a.N, a.Rows, a.Columns = p.tile.span, p.lines.span, p.columns; p.columns {
		a.N, a.Rows = a.Rows, a.N
	}
	if !p.pass.rereads {
		a.X, a.XStride = x.load(p.address(input)), x.stride
	}
	if a.Band = a.Rows; ints.Abs(a.XStride) > 8*cacheLine && x.direct {
		a.Band = band
	}
}

// visit does the pass on one tile.
func (p *panel) visit(tile int, results unsafe.Pointer) {
	if p.pass.fold == nil && p.Op.revisits && !p.shared {
		tile = p.reduced.tiles - 1 - tile // what was read last is the likeliest to be in cache
	}
	p.loadTile(tile)
	a := &p.args
	switch {
	case p.pass.aside:
		p.pointAside()
	case p.Op.maps:
		p.pointAtOutput()
	default: // a fold may prefetch it
		a.Out, a.OutStride = a.X, a.XStride
	}
	if p.pass.fold != nil {
		if a.Result[0] = results; p.pass.fold.pair {
			a.Result[1] = unsafe.Add(results, p.pitch)
		}
		if p.tiny {
			p.foldTinyRows()
		}
		p.call(p.pass.fold, p.read)
	}
	if p.pass.then != nil {
		p.mapTile()
	}
}

// mapTile writes the tile at hand to the output.
func (p *panel) mapTile() {
	a := &p.args
	if p.pass.fold != nil || p.pass.rereads {
		a.X, a.XStride = a.Out, a.OutStride
		p.pointAtOutput()
	}
	if p.count > weight && !p.Op.byChannel {
		a.Weight = p.perPlace(weight)
		if p.count > bias {
			a.Bias = p.perPlace(bias)
		}
	}
	p.call(p.pass.then, p.read)
	p.flush()
}

func (p *panel) pointAtOutput() {
	out := &p.ports[output]
	p.args.Out, p.args.OutStride = out.target(p.address(output)), out.stride
}

// pointAside makes the loops write rows that each start on a cache line of scratch.
func (p *panel) pointAside() {
	stride := ints.CeilDiv(p.reduced.span()*p.Compute.Size(), cacheLine) * cacheLine
	if p.terms == nil {
		p.terms = p.w.Scratch(p.kept.span() * stride)
	}
	p.args.Out, p.args.OutStride = p.terms, stride
}

// foldTinyRows folds all the rows that it can without reading past the tile, and leaves the rest in the arguments.
func (p *panel) foldTinyRows() {
	a, rows := &p.args, p.args.Rows
	if a.Rows = (rows - p.lanes/2) &^ (p.lanes - 1); a.Rows <= 0 {
		a.Rows = rows
		return
	}
	dispatch.Call(p.pass.fold.vector[p.isa][p.read].TinyRows, a)
	a.X, a.Result[0] = unsafe.Add(a.X, a.Rows*a.XStride), unsafe.Add(a.Result[0], a.Rows*p.Compute.Size())
	a.Rows = rows - a.Rows
}

// perPlace returns an operand that has an element for each place along the tile's lines.
func (p *panel) perPlace(o int) unsafe.Pointer { return p.ports[o].load(p.address(o)) }

// flush brings the tile that the loops wrote to the output.
func (p *panel) flush() {
	if out := &p.ports[output]; !out.direct {
		out.store(p.address(output), out.buffer)
	}
}

// update runs a step on the lines' values.
func (p *panel) update(s *step) {
	a := &p.args
	a.N, a.Columns, a.Result = p.lines.span, true, [2]unsafe.Pointer{p.result, p.second}
	p.call(s, p.Compute)
}

// call runs the best of a step's loops for the arguments.
func (p *panel) call(s *step, dtype strided.DType) {
	a, loops := &p.args, &s.vector[p.isa][dtype]
	loop := loops.Rows
	switch {
	case loops.Columns == nil:
		loop = s.scalar[dtype]
	case a.Columns:
		loop = loops.Columns
	case loops.ShortRows != nil && a.N <= shortRow*p.lanes:
		loop = loops.ShortRows
	}
	dispatch.Call(loop, a)
}

// zero clears an array of the lines' values.
func (p *panel) zero(values unsafe.Pointer) {
	clear(array[byte](values, p.lines.span*p.Compute.Size()))
}

// unit returns an array with a 1 for each line.
func (p *panel) unit() unsafe.Pointer {
	if p.ones == nil {
		p.ones = p.w.Scratch(p.pitch)
		if p.Compute == strided.Float32 {
			fill(array[float32](p.ones, p.kept.span()), 1)
		} else {
			fill(array[float64](p.ones, p.kept.span()), 1)
		}
	}
	return p.ones
}

func array[T any](first unsafe.Pointer, n int) []T { return unsafe.Slice((*T)(first), n) }

func fill[T any](values []T, v T) {
	for i := range values {
		values[i] = v
	}
}

func number(x float64) asm.Number { return asm.Number{Float64: x, Float32: float32(x)} }
