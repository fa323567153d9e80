package avx

import (
	"encoding/binary"
	"slices"

	. "github.com/stridewise/stridewise/gen/machine"
)

func (a *assembler) Pack(from, to Type, vectors ...*Reg) *Reg {
	count := len(vectors)
	for size := from.Size(); size > to.Size(); size /= 2 {
		stem := "VPACKSS"
		if size == 2*to.Size() && !to.IsSigned() {
			stem = "VPACKUS"
		}
		var halved []*Reg
		for pair := range slices.Chunk(vectors, 2) {
			halved = append(halved, a.vector(stem+sizeLetter(size)+sizeLetter(size/2), pair[1], pair[0]))
		}
		vectors = halved
	}

	// The instructions work within blocks of 16 bytes, so each block now has a piece of every vector.
	blocks, words := a.bytes/16, 4/count
	var index []byte
	for i := range a.bytes / 4 {
		piece := i / words
		index = binary.LittleEndian.AppendUint32(index, uint32(piece%blocks*4+piece/blocks*words+i%words))
	}
	return a.Apply(Shuffle, U32, vectors[0], a.Constant(index))
}

func (a *assembler) Duplicate(t Type, x *Reg, second bool) *Reg {
	switch {
	case t.Size() == 8:
		return a.Zip(x, x, 8, second)
	case second:
		return a.vector("VMOVSHDUP", x)
	}
	return a.vector("VMOVSLDUP", x)
}
