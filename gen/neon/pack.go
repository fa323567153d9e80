package neon

import (
	"slices"

	. "github.com/stridewise/stridewise/gen/machine"
)

func (a *assembler) Pack(from, to Type, vectors ...*Reg) *Reg {
	for log := from.Log(); log > to.Log(); log-- {
		var halved []*Reg
		for pair := range slices.Chunk(vectors, 2) {
			halved = append(halved, a.word(encoding{"uzp1", 0x4e001800}.with((log-1)<<sizeField), pair...))
		}
		vectors = halved
	}
	return vectors[0]
}

func (a *assembler) Duplicate(t Type, x *Reg, second bool) *Reg {
	e := map[bool]encoding{false: {"trn1", 0x4e002800}, true: {"trn2", 0x4e006800}}[second]
	return a.word(e.with(t.Log()<<sizeField), x, x)
}
