package neon

import . "github.com/stridewise/stridewise/gen/machine"

// conversions holds the single steps that have a float on either side.
var conversions = map[[2]Type]encoding{
	{F16, F32}: {"fcvtl", 0x0e217800}, {F32, F64}: {"fcvtl", 0x0e617800},
	{F32, F16}: {"fcvtn", 0x0e216800}, {F64, F32}: {"fcvtn", 0x0e616800},
	{I32, F32}: {"scvtf", 0x4e21d800}, {I64, F64}: {"scvtf", 0x4e61d800},
	{U32, F32}: {"ucvtf", 0x6e21d800}, {U64, F64}: {"ucvtf", 0x6e61d800},
	{F32, I32}: {"fcvtzs", 0x4ea1b800}, {F64, I64}: {"fcvtzs", 0x4ee1b800},
	{F32, U32}: {"fcvtzu", 0x6ea1b800}, {F64, U64}: {"fcvtzu", 0x6ee1b800},
	{U32, BF16}: {"shrn", 0x0f108400},
}

func (a *assembler) Convert(from, to Type, x *Reg) *Reg {
	if e, ok := conversions[[2]Type{from, to}]; ok {
		return a.word(e, x)
	}
	switch {
	case !from.IsFloat() && !to.IsFloat():
		return a.resize(from, to, x)
	case !from.IsFloat() && from.Size() == 4 && to == F64:
		return a.Convert(I64, to, a.resize(from, I64, x))
	case from == F32 && to.Size() == 8:
		return a.Convert(F64, to, a.Convert(from, F64, x))
	case from == F64 && to == I32:
		return a.word(encoding{"sqxtn", 0x0ea14800}, a.Convert(from, I64, x))
	case from == F64 && to == U32:
		return a.word(encoding{"uqxtn", 0x2ea14800}, a.Convert(from, U64, x))
	}
	panic(Lacks("a conversion from %v to %v on NEON", from, to))
}

// resize doubles or halves integer lanes until they have the new size.
func (a *assembler) resize(from, to Type, x *Reg) *Reg {
	extend := encoding{"uxtl", 0x2f00a400}
	if from.IsSigned() {
		extend = encoding{"sxtl", 0x0f00a400}
	}
	for size := from.Size(); size < to.Size(); size *= 2 {
		x = a.word(extend.with(size<<19), x)
	}
	for log := from.Log(); log > to.Log(); log-- {
		x = a.word(encoding{"xtn", 0x0e212800}.with((log-1)<<sizeField), x)
	}
	return x
}
