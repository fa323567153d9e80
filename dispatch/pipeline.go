package dispatch

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch/scalar"
	"github.com/stridewise/stridewise/strided"
)

// A Pipeline runs a Program on one tile at a time, on one thread. It brings each
// input into the form that the loops take, runs the steps, and puts the result
// into the output's form. The zero value is ready, and reuse keeps it from allocating.
type Pipeline struct {
	worker *Worker
	tile   Tile
	// flat is how many of the tile's dims make up one run. Short rows are joined into longer runs.
	flat int

	blocks    [1 + MaxInputs]Block
	backwards [3]bool // the dims that are walked from their far ends

	passes   []pass
	patterns []pattern
	values   []value
	spare    []place // results of steps that no later step reads

	isa    ISA
	access [1 + MaxInputs]Access

	// The last tile.
	extent Box
	at     [1 + MaxInputs]unsafe.Pointer
	fresh  bool // nothing that was prepared for it still holds
	refit  bool // the passes are sized for another extent
}

// A value is one of a Program's, as it is given and in the form that a step last wanted.
type value struct {
	given, ready place
	lastStep     int
}

// Compile prepares to run a program on w. The first block is the output's. Along a dim
// in which that repeats, only the first index is computed.
func (p *Pipeline) Compile(w *Worker, program *Program, tile Tile, blocks ...Block) {
	p.worker, p.tile, p.isa, p.refit = w, tile, w.ISA, true
	p.passes, p.patterns, p.values, p.spare = p.passes[:0], p.patterns[:0], p.values[:0], p.spare[:0]
	clear(p.access[:len(blocks)])
	blocks = p.orient(blocks)
	p.flatten(blocks, program.Compute)

	out := place{Block: blocks[0]}
	if len(program.Steps) == 0 {
		p.deliver(out, place{Block: blocks[1], operand: 1})
		if m := &p.passes[len(p.passes)-1]; (m.access == Gather || m.vector == nil && m.stamps == nil) && p.access[0]&Convert == 0 {
			p.isa = Scalar
		}
		return
	}
	for i := 1; i < len(blocks); i++ {
		p.values = append(p.values, value{given: place{Block: blocks[i], operand: i}})
	}
	for _, c := range program.Constants {
		at := place{Block{DType: strided.Float64}, noOperand, w.Scratch(8)}
		*(*float64)(at.scratch) = c
		p.values = append(p.values, value{given: at})
	}
	results := len(p.values)
	for i, step := range program.Steps {
		p.values = append(p.values, value{})
		for _, v := range step.In[:step.Arity] {
			p.values[v].lastStep = i
		}
	}
	for i := range program.Steps {
		p.step(program, i, results, out)
	}
}

// orient returns the blocks as the passes see them: the output runs forwards, and nothing moves along a dim of size 1.
func (p *Pipeline) orient(given []Block) []Block {
	blocks := p.blocks[:copy(p.blocks[:], given)]
	for d, stride := range given[0].Stride {
		sign := cmp.Compare(stride, 0)
		if sign == 0 || p.tile.Extent[d] == 1 {
			p.tile.Extent[d], p.tile.Ragged[d], sign = 1, false, 0
		}
		p.backwards[d] = sign < 0
		for i := 0; sign != 1 && i < len(blocks); i++ {
			blocks[i].Stride[d] *= sign
		}
	}
	return blocks
}

// Run does one tile, given the address of its first element in each operand.
// An input that has not moved since the last tile must not have changed.
func (p *Pipeline) Run(extent Box, operands ...unsafe.Pointer) {
	var moved operandSet
	for i, ptr := range operands {
		for d, backwards := range p.backwards {
			if backwards {
				ptr = unsafe.Add(ptr, (1-extent[d])*p.blocks[i].Stride[d])
			}
		}
		if ptr != p.at[i] {
			moved |= 1 << i
			p.at[i] = ptr
		}
	}
	for d := range extent {
		p.setExtent(d, extent[d])
	}
	p.run(moved)
}

func (p *Pipeline) setExtent(d, extent int) {
	if p.extent[d] != extent {
		p.extent[d], p.refit = extent, true
	}
}

// run does the tile that extent and at describe.
func (p *Pipeline) run(moved operandSet) {
	moved |= everyTile
	if p.fresh || p.refit {
		moved = ^operandSet(0)
	}
	for i := range p.passes {
		m := &p.passes[i]
		if p.refit {
			m.fit(&p.extent)
		}
		if m.reads&moved != 0 {
			m.run(&p.at)
		}
	}
	p.fresh, p.refit = false, false
}

// Refresh says that the inputs may have changed, though they have not moved.
func (p *Pipeline) Refresh() { p.fresh = true }

// Finish must follow the last tile. It drops the pointers to the operands.
func (p *Pipeline) Finish() {
	if p.access[0]&Stream != 0 {
		p.worker.moves.Fence(nil)
	}
	clear(p.at[:])
	for i := range p.passes {
		pass := &p.passes[i]
		clear(pass.args.Ptr[:])
		pass.walk.Dst, pass.walk.Src = nil, nil
		for j := range pass.patterns {
			pass.patterns[j].args.Dst, pass.patterns[j].args.Src = nil, nil
		}
	}
}

// Access returns how the pipeline reaches an operand.
func (p *Pipeline) Access(operand int) Access { return p.access[operand] }

// step adds the passes of one of the program's steps, whose results are the values from results on.
func (p *Pipeline) step(program *Program, i, results int, out place) {
	step := &program.Steps[i]
	vector := step.Op.VectorLoop(p.worker.ISA, program.Compute)
	if vector == nil {
		p.isa = Scalar
	}
	var places [asm.MaxOperands]place
	for slot, v := range step.In[:step.Arity] {
		places[1+slot] = p.prepare(&p.values[v], step.Op.DType(1+slot, program.Compute), vector != nil)
	}
	for _, v := range step.In[:step.Arity] {
		if value := &p.values[v]; v >= results && value.lastStep == i {
			p.spare, value.lastStep = append(p.spare, value.given), -1
		}
	}

	dtype, last := step.Op.DType(0, program.Compute), i == len(program.Steps)-1
	direct := last && dtype == out.DType && p.writable(out, vector != nil)
	if places[0] = out; !direct {
		places[0] = p.temporary(dtype)
	}
	p.values[results+i].given = places[0]
	p.loop(everyTile, vector, step.Op.Scalar, program.Compute, places[:1+step.Arity])
	if last && !direct {
		p.deliver(out, places[0])
	}
}

// loop adds an elementwise pass. Without a vector loop, it runs the scalar one.
func (p *Pipeline) loop(reads operandSet, vector asm.Loop, fallback scalar.Func, dtype strided.DType, places []place) {
	m := p.add(reads)
	m.plan(&p.tile, Box{0, 1, 2}, places)
	m.vector, m.scalar, m.dtype = vector, fallback, dtype
	if vector == nil && m.size[0] < 4 && m.size[1] > m.size[0] {
		m.swap(0, 1)
	}
	p.bind(m, places)
	if vector != nil && p.worker.treads(m.size[0]*m.stride[0][0], m.stride[1][0], m.size[1]) {
		inPlace := func(in place) bool { return in.scratch == places[0].scratch && (in.scratch != nil || p.tile.InPlace) }
		m.alternates = slices.ContainsFunc(places[1:], inPlace)
	}
}

// bind points a pass at its places. Its first loop must be settled.
func (p *Pipeline) bind(m *pass, places []place) {
	// Rows are the assembly's loop, and planes Go's.
	if m.stamps == nil && m.size[1] < m.size[2] && m.size[0]*m.size[1]*m.dtype.Size() < 8*repeatedRun {
		m.swap(1, 2)
	}
	m.args.Step, m.args.Stride = m.stride[0], m.stride[1]
	for slot := range places {
		at := &places[slot]
		if m.args.Ptr[slot] = at.scratch; at.scratch == nil {
			m.outside[m.outsides].slot, m.outside[m.outsides].operand = uint8(slot), uint8(at.operand)
			m.outsides++
		}
	}
	if p.tile.Stream && places[0].scratch == nil && (m.vector != nil || m.access == Transpose) && p.worker.moves.Fence != nil {
		m.args.Stream = 1
		p.access[0] |= Stream
	}
}

func (p *Pipeline) add(reads operandSet) *pass {
	p.passes = append(p.passes, pass{})
	m := &p.passes[len(p.passes)-1]
	m.reads = reads
	return m
}

// reads returns what must have moved for a pass from src to dst to need running again.
func (p *Pipeline) reads(dst, src place) operandSet {
	switch {
	case dst.scratch == nil || src.operand == 0:
		return everyTile
	case src.operand == noOperand:
		return firstTile
	}
	return 1 << src.operand
}

// served returns the operand that a pass from src to dst is done for.
func served(dst, src place) int {
	if dst.scratch == nil {
		return 0
	}
	return src.operand
}

func (p *Pipeline) note(operand int, access Access) {
	if operand != noOperand {
		p.access[operand] |= access
	}
}
