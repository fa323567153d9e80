package reduce

import (
	"unsafe"

	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/strided"
)

// A port is how the loops reach one operand: in its own memory if that has the
// runs and the dtype that they take, and otherwise in a buffer.
type port struct {
	operand int
	direct  bool
	stride  int // from one run to the next, as the loops see it

	// The rest is for a buffer.
	pipeline   dispatch.Pipeline
	buffer     unsafe.Pointer
	tile       dispatch.Tile
	own, dense dispatch.Block
	// places holds the side that each of the tile's dims is cut from, or nil if it is whole.
	places [3]*place
	// held is what the buffer holds.
	held       unsafe.Pointer
	heldExtent dispatch.Box
}

// connect opens an operand's port. The operand lies along run and, unless that is nil, along rows.
func (p *panel) connect(operand int, dtype strided.DType, run, rows *side) {
	t, size := &p.ports[operand], dtype.Size()
	t.operand, t.held = operand, nil
	t.direct = p.operands[operand].dtype == dtype && run.step(operand, size) == size
	if rows != nil {
		t.stride = rows.step(operand, 0)
		t.direct = t.direct && t.stride != uneven
	}
	if t.direct {
		return
	}

	t.tile = dispatch.Tile{Extent: dispatch.Box{1, 1, 1}, Total: run.length}
	t.own, t.dense, t.places = dispatch.Block{DType: p.operands[operand].dtype}, dispatch.Block{DType: dtype}, [3]*place{}
	used := t.span(0, run, p.placeOn(run), size)
	bytes := run.span() * size
	if rows != nil {
		if t.stride = bytes; bytes%1024 == 0 && rows.span() > 4 {
			t.stride += cacheLine // or a column would crowd into a few cache sets
		}
		t.span(used, rows, p.placeOn(rows), t.stride)
		bytes, t.tile.Total = rows.span()*t.stride, run.length*rows.length
	}
	t.buffer = p.w.Scratch(bytes)
	t.compile(p.w)
}

const (
	cacheLine = 64
	uneven    = -1 << 31
)

// step returns the bytes from each of an operand's elements to the next on this side
// of a tile, or uneven. If there is only one, it returns alone.
func (s *side) step(operand, alone int) int {
	switch {
	case s.span() == 1:
		return alone
	case s.inner.size == 1:
		return s.dims[0].stride[operand]
	case s.extent == 1 || !s.hasGap(operand):
		return s.inner.stride[operand]
	}
	return uneven
}

// span gives a side the tile's dims from d on, at the given step in the buffer. It returns the next dim.
func (t *port) span(d int, s *side, at *place, step int) int {
	if s.inner.size > 1 {
		t.tile.Extent[d], t.own.Stride[d], t.dense.Stride[d] = s.inner.size, s.inner.stride[t.operand], step
		d, step = d+1, step*s.inner.size
	}
	if s.extent > 1 {
		t.tile.Extent[d], t.own.Stride[d], t.dense.Stride[d] = s.extent, s.dims[0].stride[t.operand], step
		t.tile.Ragged[d], t.places[d] = s.dims[0].size%s.extent != 0, at
		d++
	}
	return d
}

func (t *port) compile(w *dispatch.Worker) {
	to, from := t.dense, t.own
	if t.operand == output {
		to, from = from, to
	}
	t.pipeline.Compile(w, &dispatch.Program{Compute: to.DType}, t.tile, to, from)
}

// extent returns the size of the tile at hand.
func (t *port) extent() dispatch.Box {
	extent := t.tile.Extent
	for d, at := range &t.places {
		if at != nil {
			extent[d] = at.extent
		}
	}
	return extent
}

// load returns the tile that starts at an address, as the loops take it.
func (t *port) load(from unsafe.Pointer) unsafe.Pointer {
	if t.direct {
		return from
	}
	if extent := t.extent(); from != t.held || extent != t.heldExtent {
		t.held, t.heldExtent = from, extent
		t.pipeline.Run(extent, t.buffer, from)
	}
	return t.buffer
}

// target returns where the loops should write the tile that starts at an address.
func (t *port) target(to unsafe.Pointer) unsafe.Pointer {
	if t.direct {
		return to
	}
	return t.buffer
}

// store brings a tile that has the buffer's form to its address.
func (t *port) store(to, from unsafe.Pointer) {
	t.pipeline.Refresh()
	t.pipeline.Run(t.extent(), to, from)
}

func (t *port) access() dispatch.Access {
	if t.direct {
		return dispatch.Direct
	}
	return t.pipeline.Access(0) | t.pipeline.Access(1)
}

func (t *port) close() {
	if !t.direct {
		t.pipeline.Finish()
		t.held, t.buffer = nil, nil
	}
}
