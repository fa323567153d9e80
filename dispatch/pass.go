package dispatch

import (
	"unsafe"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch/scalar"
	"github.com/stridewise/stridewise/strided"
)

// A pass is one loop over one tile: an op, a conversion or a move.
type pass struct {
	nest
	now  Box // the loops' sizes in this tile
	args asm.Args
	// reads has a bit for each operand whose elements decide the result. The pass is
	// skipped on a tile where none of them has moved, which prepares a bias only once.
	reads operandSet
	// outside lists the loop's operands that are not scratch, and so move from tile to tile.
	outside  [asm.MaxOperands]struct{ slot, operand uint8 }
	outsides int

	// The first of these that is set, and can take the tile at hand, does the work.
	patterns []pattern
	stamps   []asm.Stamp
	vector   asm.Loop
	scalar   scalar.Func

	dtype      strided.DType // that scalar is given
	access     Access        // of a move
	cells      int           // indices of the first loop that the patterns cover
	whole      int           // loops after the first that the patterns cover
	alternates bool          // whether it works in place, on rows that tread on each other
	stamp      func(*asm.Walk)
	walk       asm.Walk
}

type operandSet uint32

// everyTile is in the set of what has moved on each tile, and firstTile on the first alone.
const everyTile, firstTile operandSet = 1 << 31, 1 << 30

// fit sizes the loops for tiles of the given extent.
func (m *pass) fit(extent *Box) {
	size := &m.now
	size[0], size[1], size[2] = 1, 1, 1
	for d, loop := range &m.loop {
		if loop != none {
			size[loop] *= extent[d]
		}
	}
	m.args.N, m.args.Rows = size[0], size[1]
	switch m.stamp = nil; {
	case m.patterns != nil && size[0] >= m.cells:
		m.fitShuffle()
	case m.stamps != nil:
		m.fitStamp()
	}
}

// run does one tile. It is never inlined, so that the runtime can preempt between tiles.
//
//go:noinline
func (m *pass) run(operands *[1 + MaxInputs]unsafe.Pointer) {
	a := &m.args
	for _, o := range m.outside[:m.outsides] {
		a.Ptr[o.slot%asm.MaxOperands] = operands[o.operand%(1+MaxInputs)]
	}
	if m.stamp != nil {
		m.walk.Dst, m.walk.Src = a.Ptr[0], a.Ptr[1]
		m.stamp(&m.walk)
		return
	}
	if m.patterns != nil {
		for i := range m.patterns {
			if pt := &m.patterns[i]; pt.loop != nil { // else it is all gaps
				pt.args.Dst, pt.args.Src = unsafe.Add(a.Ptr[0], pt.at), a.Ptr[1]
				pt.loop(&pt.args)
			}
		}
		return
	}
	for plane := 1; ; plane++ {
		switch {
		case m.alternates && a.Rows > 1:
			m.alternate()
		case m.vector != nil:
			m.vector(a)
		default:
			m.scalar.Run(m.dtype, a)
		}
		if plane == m.now[2] {
			break
		}
		m.advance(2, 1)
	}
	if m.now[2] > 1 {
		m.advance(2, 1-m.now[2])
	}
}

// treads reports whether the masked vector that ends each of many short rows reaches into the next. In place,
// the next row's load then waits for that store to be done, which takes longer than the row.
func (e *Executor) treads(rowBytes, stride, rows int) bool {
	vector := e.moves.Bytes
	return vector > 16 && rows >= 32 && rowBytes < 6*cacheLine && (rowBytes+vector-1)&-vector > stride
}

// alternate does the even rows and then the odd ones, so that none follows its neighbour.
func (m *pass) alternate() {
	a, rows := &m.args, m.args.Rows
	for slot := range a.Stride {
		a.Stride[slot] *= 2
	}
	a.Rows = rows - rows/2
	m.vector(a)
	m.advance(1, 1)
	a.Rows = rows / 2
	m.vector(a)
	m.advance(1, -1)
	a.Rows, a.Stride = rows, m.stride[1]
}

func (m *pass) advance(loop, by int) {
	for slot, stride := range &m.stride[loop] {
		if stride != 0 {
			m.args.Ptr[slot] = unsafe.Add(m.args.Ptr[slot], by*stride)
		}
	}
}
