package dispatch

import (
	"slices"

	"github.com/stridewise/stridewise/dispatch/scalar"
	"github.com/stridewise/stridewise/strided"
)

// flatten decides how many dims make up a run. Joining a dim is worth packing
// any operand while the run is short, and worth repeating a small one, which is
// done only once, until the run is a few vectors long.
func (p *Pipeline) flatten(blocks []Block, compute strided.DType) {
	tile, run := &p.tile, compute.Size()
	p.flat = 1
	worthRepeating := tile.Extent[0]*run < repeatedRun && tile.Total >= 4*tile.Extent[0]*tile.Extent[1]*tile.Extent[2]
	for d := 1; d < 3 && !tile.Ragged[d-1]; d++ {
		if run *= tile.Extent[d-1]; run < shortRun || worthRepeating && joinsOrRepeats(blocks, tile, d) {
			p.flat = d + 1
		}
	}
}

// joinsOrRepeats reports whether each block is one run up to dim d, or repeats from there on.
func joinsOrRepeats(blocks []Block, tile *Tile, d int) bool {
	for i := range blocks {
		stride := &blocks[i].Stride
		joins := stride[1] == stride[0]*tile.Extent[0] && (d == 1 || stride[2] == stride[1]*tile.Extent[1])
		if !joins && (stride[d] != 0 || stride[2] != 0 || tile.Extent[d] == 1) {
			return false
		}
	}
	return true
}

// hasRuns reports whether a vector loop can take the place as it is. Unless
// whole is set, the loop need not cover the dims along which the place repeats.
func (p *Pipeline) hasRuns(at place, whole bool) bool {
	next, started := at.DType.Size(), false
	for d, stride := range at.Stride {
		extent := p.tile.Extent[d]
		switch {
		case d >= p.flat && started:
			return true
		case extent == 1 || stride == 0 && !whole:
			continue
		case stride != next:
			return false
		}
		next, started = next*extent, true
	}
	return true
}

// constantAlongRun reports whether the place repeats one element for the whole of each run.
func (p *Pipeline) constantAlongRun(at place) bool {
	return !slices.ContainsFunc(at.Stride[:p.flat], func(stride int) bool { return stride != 0 })
}

// writable reports whether a loop should write straight to the output.
func (p *Pipeline) writable(out place, vector bool) bool {
	return !vector || p.hasRuns(out, true)
}

// buffer returns dense scratch for the elements of like. Past the first whole
// dims, it leaves out those along which like repeats.
func (p *Pipeline) buffer(dtype strided.DType, like place, whole int) place {
	at, bytes := place{Block: Block{DType: dtype}, operand: like.operand}, dtype.Size()
	for d, extent := range p.tile.Extent {
		if extent > 1 && (d < whole || like.Stride[d] != 0) {
			at.Stride[d], bytes = bytes, bytes*extent
		}
	}
	at.scratch = p.worker.Scratch(bytes)
	return at
}

// temporary returns a whole tile for a step's result. It may be one that the step reads.
func (p *Pipeline) temporary(dtype strided.DType) place {
	for i, at := range slices.Backward(p.spare) {
		if at.DType == dtype {
			p.spare = slices.Delete(p.spare, i, i+1)
			return at
		}
	}
	return p.buffer(dtype, place{operand: 0}, 3)
}

// prepare returns a value in the given dtype and, for a vector loop, in runs.
func (p *Pipeline) prepare(v *value, dtype strided.DType, vector bool) place {
	if v.ready.DType == dtype && vector {
		return v.ready
	}
	at := v.given
	for at.DType != dtype {
		at = p.convert(nil, at, dtype)
	}
	switch {
	case !vector:
		return at
	case p.hasRuns(at, true):
	case p.constantAlongRun(at):
		p.note(at.operand, Splat)
	default:
		at = p.pack(at, p.flat)
	}
	v.ready = at
	return at
}

func (p *Pipeline) pack(src place, whole int) place {
	dst := p.buffer(src.DType, src, whole)
	p.move(dst, src)
	return dst
}

// deliver adds the passes that bring src to the output.
func (p *Pipeline) deliver(out, src place) {
	for src.DType != out.DType {
		if src = p.convert(&out, src, out.DType); src == out {
			return
		}
	}
	if p.detours(out, src) {
		src = p.pack(src, 0)
	}
	p.move(out, src)
}

// detours reports whether a transpose from src to out should go through scratch.
func (p *Pipeline) detours(out, src place) bool {
	size, across := out.DType.Size(), slices.Index(src.Stride[:], out.DType.Size())
	return !p.tile.Stream && out.Stride[0] == size && p.tile.Extent[0]*size >= 2*cacheLine &&
		across > 0 && p.tile.Extent[across] >= 16 && p.worker.collides(out.Stride[across], src.Stride[0], size)
}

// convert adds the next conversion on the way to a dtype. The last one goes straight to out, if given and if it can.
func (p *Pipeline) convert(out *place, src place, dtype strided.DType) place {
	next, vector := route(p.worker.ISA, src.DType, dtype)
	if vector != nil && !p.hasRuns(src, false) {
		src = p.pack(src, 0)
	}
	var dst place
	if out != nil && next == dtype && p.writable(*out, vector != nil) && sameDims(*out, src) {
		dst = *out
	} else {
		dst = p.buffer(next, src, 0)
	}
	if out != nil && vector == nil && src.operand != 0 && src.Stride != (Box{}) {
		p.isa = Scalar // the conversion is the whole op
	}
	p.loop(p.reads(dst, src), vector, scalar.ConvertTo(next), src.DType, []place{dst, src})
	p.note(served(dst, src), Convert)
	return dst
}

// sameDims reports whether a and b move along the same dims.
func sameDims(a, b place) bool {
	for d := range a.Stride {
		if (a.Stride[d] == 0) != (b.Stride[d] == 0) {
			return false
		}
	}
	return true
}
