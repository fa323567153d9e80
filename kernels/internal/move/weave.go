package move

import (
	"unsafe"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/internal/ints"
)

const (
	widestVector = 64 // bytes
	leastWoven   = 32 // the cells that repay working out a weave
)

// A weave makes several short cells of a join at once, from one vector of each operand: a strand.
type weave struct {
	cells   int // in a vector, or 0 if the join is not woven
	spare   int // the last cells of a row, which are left out lest a vector pass an operand's end
	loop    func(*asm.WeaveArgs)
	strands [asm.MaxStrands]strand
	count   int // of those
	index   [asm.MaxStrands][widestVector]byte
}

// A strand is the stretch of an operand that a cell reads: the segment at its start, its bytes, and the way to the next.
type strand struct{ lowest, bytes, stride int }

// plan prepares to weave along the first dim of a grid, if its cells are adjacent and whole, and that pays.
func (v *weave) plan(e *dispatch.Executor, j *join) {
	v.cells, v.count = 0, len(j.Operands)-1
	if j.bytes > widestVector || j.banded || v.count > asm.MaxStrands || j.Size[0] < leastWoven || j.Operands[0].Stride[0] != j.bytes {
		return
	}
	moves, covered, sizes := 0, 0, 0
	for s := range v.count {
		v.strands[s] = strand{lowest: -1, stride: j.Operands[1+s].Stride[0]}
		sizes |= v.strands[s].stride
	}
	for i, s := range j.segments {
		if t := &v.strands[s.operand-1]; t.lowest < 0 || s.from < j.segments[t.lowest].from {
			t.lowest = i
		}
		covered, sizes, moves = covered+s.bytes, sizes|s.bytes|s.from, moves+1+min(s.bytes&(s.bytes-1), 1)
	}
	for _, s := range j.segments {
		t := &v.strands[s.operand-1]
		t.bytes = max(t.bytes, s.from+s.bytes-j.segments[t.lowest].from)
	}
	family := weaveFamily(e, sizes)
	cells, spare := family.Bytes/j.bytes, family.Bytes/j.bytes+1
	for s, t := range v.strands[:v.count] {
		switch {
		case t.lowest < 0 || t.bytes > family.Bytes || t.stride < 0 || t.stride == 0 && 1+s != j.filler:
			return
		case t.stride > 0:
			cells, spare = min(cells, (family.Bytes-t.bytes)/t.stride+1), max(spare, ints.CeilDiv(family.Bytes, t.stride))
		}
	}
	if covered == j.bytes && cells*moves >= 2*v.count {
		v.cells, v.spare, v.loop = cells, spare, family.Loops[v.count-1]
		v.setIndex(j, family.Lane)
	}
}

// weaveFamily returns the widest loops for segments whose sizes and places have only the given bits.
func weaveFamily(e *dispatch.Executor, sizes int) *asm.Weave {
	switch loops := loopsOf(e.ISA); {
	case sizes%4 == 0 && loops.Words.Bytes > 0:
		return &loops.Words
	case e.ShuffleBytes() > loops.Bytes.Bytes:
		return &loops.WideBytes
	default:
		return &loops.Bytes
	}
}

// setIndex relies on every vector back end being little-endian.
func (v *weave) setIndex(j *join, lane int) {
	for s := range v.count {
		for i := range v.index[s] {
			v.index[s][i] = 0xff
		}
	}
	for _, s := range j.segments {
		t, index := &v.strands[s.operand-1], &v.index[s.operand-1]
		for cell := range v.cells {
			to, from := cell*j.bytes+s.to, cell*t.stride+s.from-j.segments[t.lowest].from
			for at := 0; at < s.bytes; at += lane {
				clear(index[to+at:][:lane])
				index[to+at] = byte((from + at) / lane)
			}
		}
	}
}

// begin does as many of a loop's rows as it can, and returns how many. It leaves at least one.
func (v *weave) begin(all *asm.JoinArgs) int {
	if v.cells == 0 || all.Rows < v.spare+v.cells {
		return 0
	}
	a := asm.WeaveArgs{Index: &v.index, DstStride: v.cells * all.DstRow, Count: (all.Rows - v.spare) / v.cells}
	for plane := range all.Planes {
		for s, t := range v.strands[:v.count] {
			first := &unsafe.Slice(all.Segments, all.Count)[t.lowest]
			a.Src[s], a.SrcStride[s] = unsafe.Add(first.Src, plane*first.SrcPlane), v.cells*t.stride
		}
		a.Dst = unsafe.Add(all.Dst, plane*all.DstPlane)
		dispatch.Call(v.loop, &a)
	}
	return a.Count * v.cells
}
