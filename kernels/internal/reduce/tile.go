package reduce

import (
	"unsafe"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch"
)

// visit does the pass on one tile.
func (p *panel) visit(tile int, results unsafe.Pointer) {
	if p.moveTo(tile); p.pass.fold != nil {
		p.foldTile(results)
	}
	if p.pass.then != nil {
		p.mapTile()
	}
}

func (p *panel) moveTo(tile int) {
	if tile != p.tileIndex {
		p.tileIndex = tile
		p.reduced.locate(&p.tile, tile)
	}
}

// address returns the start of the tile at hand in an operand.
func (p *panel) address(o int) unsafe.Pointer {
	return unsafe.Add(p.operands[o].ptr, p.lines.offsets[o]+p.tile.offsets[o])
}

// load returns the tile at hand in an operand, as the loops take it.
func (p *panel) load(o int) (tile unsafe.Pointer, stride int) {
	return p.ports[o].load(p.address(o)), p.ports[o].stride
}

// target returns where the loops write the output's tile.
func (p *panel) target() (tile unsafe.Pointer, stride int) {
	return p.ports[output].target(p.address(output)), p.ports[output].stride
}

// flush brings the tile that the loops wrote to the output.
func (p *panel) flush() {
	if out := &p.ports[output]; !out.direct {
		out.store(p.address(output), out.buffer)
	}
}

// aside returns room for a tile of the dtype computed on, without gaps.
func (p *panel) aside() (tile unsafe.Pointer, stride int) {
	rows, run := p.sides()
	stride = run.span() * p.Compute.Size()
	return p.scratch(&p.terms, rows.span()*stride), stride
}

// setSize gives the loops the size of the tile at hand.
func (p *panel) setSize() {
	a := &p.args
	if a.N, a.Rows, a.Band, a.Columns = p.tile.span, p.lines.span, p.band, p.columns; p.columns {
		a.N, a.Rows = a.Rows, a.N
	}
}

func (p *panel) foldTile(results unsafe.Pointer) {
	a, s, read := &p.args, p.pass.fold, p.read
	p.setSize()
	if a.X, a.XStride = p.load(input); p.pass.adjusts {
		p.adjust()
		read = p.Compute
	}
	if a.Out, a.OutStride = nil, 0; p.pass.emits {
		a.Out, a.OutStride = p.target()
	}
	if a.Warm = 0; p.Op.maps && s == &foldExp {
		a.Warm = int(uintptr(p.address(output)) - uintptr(a.X))
	}
	if p.repeats > 1 {
		p.foldWide(read, results)
		return
	}
	if a.Result[0] = results; s.pair {
		a.Result[1] = unsafe.Add(results, p.pitch)
	}
	if s.places {
		p.search(s)
	} else {
		p.call(s, read)
	}
}

// adjust puts in the place of the loops' input a copy that MapAffine has been applied to.
func (p *panel) adjust() {
	a := &p.args
	if a.Out, a.OutStride = p.aside(); p.read != p.Compute {
		dispatch.Call(asm.Convert[p.isa][p.read][p.Compute], &asm.Args{
			N: a.N, Rows: a.Rows, Ptr: [asm.MaxOperands]unsafe.Pointer{a.Out, a.X},
			Step: [asm.MaxOperands]int{p.Compute.Size(), p.read.Size()}, Stride: [asm.MaxOperands]int{a.OutStride, a.XStride},
		})
		a.X, a.XStride = a.Out, a.OutStride
	}
	p.call(&mapAffine, p.Compute)
	a.X, a.XStride = a.Out, a.OutStride
}

// mapTile writes the tile at hand to the output.
func (p *panel) mapTile() {
	a := &p.args
	if p.setSize(); p.pass.emits {
		a.X, a.XStride = p.target()
	} else {
		a.X, a.XStride = p.load(input)
	}
	a.Out, a.OutStride = p.target()
	if p.count > weight && !p.Op.byChannel {
		if a.Weight, _ = p.load(weight); p.count > bias {
			a.Bias, _ = p.load(bias)
		}
	}
	if p.repeats > 1 {
		p.callWide(p.pass.then, p.read)
	} else {
		p.call(p.pass.then, p.read)
	}
	p.flush()
}
