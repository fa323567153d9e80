package neon

import . "github.com/stridewise/stridewise/gen/machine"

func (a *assembler) MulAddFirst(t Type, x, y, z *Reg) *Reg {
	return a.over(z, encoding{"fmla", 0x4f801000}.with((t.Log()-2)<<sizeField), x, y)
}
