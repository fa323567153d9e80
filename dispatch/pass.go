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
	args asm.Args
	// reads has a bit for each operand whose elements decide the result. The pass is
	// skipped on a tile where none of them has moved, which prepares a bias only once.
	reads operandSet
	// outside lists the loop's operands that are not scratch, and so move from tile to tile.
	outside  [asm.MaxOperands]struct{ slot, operand uint8 }
	outsides int

	// The first of these that is set does the work.
	patterns   []pattern
	transposes *[3]asm.Transpose
	vector     asm.Loop
	scalar     scalar.Func

	dtype strided.DType // that scalar is given
	lanes int           // elements in a pattern's vector
	cell  int           // loops after the first that the patterns cover
	scale int           // if not 0, the loop counts this many for each element of the run
}

type operandSet uint32

// everyTile is in the set of what has moved on each tile, and firstTile on the first alone.
const everyTile, firstTile operandSet = 1 << 31, 1 << 30

// bind points the pass at its places. The nest must be in its final order.
func (p *pass) bind(places []place) {
	p.args.Step, p.args.Stride = p.stride[0], p.stride[1]
	for slot := range places {
		at := &places[slot]
		if p.args.Ptr[slot] = at.scratch; at.scratch == nil {
			p.outside[p.outsides].slot, p.outside[p.outsides].operand = uint8(slot), uint8(at.operand)
			p.outsides++
		}
	}
}

func (p *pass) run(extent *Box, operands []unsafe.Pointer) {
	a, size := &p.args, p.fit(extent)
	for _, o := range p.outside[:p.outsides] {
		a.Ptr[o.slot%asm.MaxOperands] = operands[o.operand]
	}
	if p.patterns != nil && size[0] >= p.lanes {
		p.shuffle(size)
		return
	}
	a.N, a.Rows = size[0]*max(p.scale, 1), size[1]
	vector := p.vector
	if p.transposes != nil {
		vector = largestTranspose(p.transposes, size)
	}
	first := a.Ptr
	for plane := 1; ; plane++ {
		if vector != nil {
			Call(vector, a)
		} else {
			p.scalar.Run(p.dtype, a)
		}
		if plane == size[2] {
			break
		}
		for slot, stride := range p.stride[2] {
			a.Ptr[slot] = unsafe.Add(a.Ptr[slot], stride)
		}
	}
	if size[2] > 1 {
		a.Ptr = first
	}
}
