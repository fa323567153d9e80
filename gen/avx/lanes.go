package avx

import (
	"slices"

	. "github.com/stridewise/stridewise/gen/machine"
)

// stems holds the steps that are one instruction, with the operands in Intel's
// order. A stem is for float, signed or unsigned lanes, and takes their suffix.
var stems = map[Op]struct{ float, signed, unsigned string }{
	Add:         {"VADD", "VPADD", "VPADD"},
	Sub:         {"VSUB", "VPSUB", "VPSUB"},
	Mul:         {"VMUL", "VPMULL", "VPMULL"},
	Div:         {float: "VDIV"},
	Sqrt:        {float: "VSQRT"},
	Min:         {"VMIN", "VPMINS", "VPMINU"},
	Max:         {"VMAX", "VPMAXS", "VPMAXU"},
	SubOrZero:   {unsigned: "VPSUBUS"},
	Abs:         {signed: "VPABS"},
	ShiftLeft:   {"", "VPSLLV", "VPSLLV"},
	ShiftRight:  {"", "VPSRAV", "VPSRLV"},
	Scale:       {float: "VSCALEF"},
	Reciprocal:  {float: "VRCP14"},
	InverseRoot: {float: "VRSQRT14"},
	Exponent:    {float: "VGETEXP"},
}

var (
	bitwise   = map[Op]string{And: "VANDPS", Or: "VORPS", Xor: "VXORPS", AndNot: "VANDNPS"}
	fused     = map[Op]string{MulAdd: "VFMADD", NegMulAdd: "VFNMADD", MulSub: "VFMSUB"}
	roundings = map[Op]int{Round: 0, Floor: 1, Ceil: 2, Trunc: 3}
)

// quietly keeps a rounding from raising a flag.
const quietly = 8

func sizeLetter(bytes int) string { return map[int]string{1: "B", 2: "W", 4: "D", 8: "Q"}[bytes] }

func suffix(t Type) string {
	if t.IsFloat() {
		return map[Type]string{F32: "PS", F64: "PD"}[t]
	}
	return sizeLetter(t.Size())
}

func mnemonic(op Op, t Type) string {
	switch stem := stems[op]; {
	case t.IsFloat():
		return stem.float + suffix(t)
	case t.IsSigned():
		return stem.signed + suffix(t)
	default:
		return stem.unsigned + suffix(t)
	}
}

func (a *assembler) Has(op Op, t Type) bool {
	switch op {
	case Streaming:
		return true
	case MulHalves:
		return t == U64
	case Weave:
		return (t == U32 || t == U64) && !a.evex()
	case MulSub:
		return t.IsFloat()
	case Gathering:
		return t.Size() >= 4
	case Masking, LongFloats, Blend, AndElseOr, Mantissa, MinAbs, Fraction:
		return a.evex()
	case Shuffle2:
		return a.evex() && (t.Size() > 1 || slices.Contains(a.set.features, "AVX512VBMI"))
	}
	v := &Reg{Class: Vector}
	operands := []any{v, v, v}
	if slices.Contains([]Op{Sqrt, Abs, Reciprocal, InverseRoot, Exponent}, op) {
		operands = operands[:2]
	}
	return a.check(mnemonic(op, t), operands...) == nil
}

func (a *assembler) Apply(op Op, t Type, x ...*Reg) *Reg {
	switch op {
	case And, Or, Xor, AndNot:
		return a.vector(bitwise[op], x[0], x[1]) // VANDN negates what Go writes second
	case Not:
		return a.Apply(Xor, t, x[0], a.Constant([]byte{0xff}))
	case Blend:
		return a.over(x[2], "VPTERNLOGD", 0xb8, x[1], x[0])
	case AndElseOr:
		return a.over(x[2], "VPTERNLOGD", 0xb2, x[1], x[0])
	case MulAdd, NegMulAdd, MulSub:
		return a.fuse(fused[op], t, x[0], x[1], x[2])
	case Round, Floor, Ceil, Trunc:
		if a.evex() {
			return a.vector("VRNDSCALE"+suffix(t), roundings[op]|quietly, x[0])
		}
		return a.vector("VROUND"+suffix(t), roundings[op]|quietly, x[0])
	case MinAbs:
		const lesserMagnitude, noSign = 2, 8
		return a.vector("VRANGE"+suffix(t), lesserMagnitude|noSign, x[1], x[0])
	case Fraction:
		return a.vector("VREDUCE"+suffix(t), roundings[Floor]|quietly, x[0])
	case MulHalves:
		return a.vector("VPMULUDQ", x[1], x[0])
	case Weave:
		return a.vector("VPBLEND"+sizeLetter(t.Size()/2), 0b10101010, x[1], x[0])
	case Mantissa:
		const nanIfNegative = 8
		return a.vector("VGETMANT"+suffix(t), nanIfNegative, x[0])
	case Shuffle:
		if t.Size() == 1 && a.bytes == 16 {
			return a.vector("VPSHUFB", x[1], x[0])
		}
		if t.Size() == 8 && !a.evex() {
			panic(Lacks("a shuffle of %v on %s", t, a.set.name))
		}
		return a.vector("VPERM"+sizeLetter(t.Size()), x[0], x[1])
	case Shuffle2:
		return a.shuffle2(t, x[0], x[1], x[2])
	}
	if !a.Has(op, t) {
		panic(Lacks("%s of %v on %s", op, t, a.set.name))
	}
	var operands []any
	for _, r := range slices.Backward(x) {
		operands = append(operands, r)
	}
	return a.vector(mnemonic(op, t), operands...)
}

// fuse picks the form of x*y + z that overwrites the operand whose register the result got.
func (a *assembler) fuse(stem string, t Type, x, y, z *Reg) *Reg {
	dst := a.New(Vector)
	return a.Define(dst, func() {
		switch dst.N {
		case x.N:
			a.write(stem+"213"+suffix(t), z, y, dst)
		case y.N:
			a.write(stem+"213"+suffix(t), z, x, dst)
		default:
			a.settle(dst, z)
			a.write(stem+"231"+suffix(t), y, x, dst)
		}
	}, z, x, y)
}

func (a *assembler) shuffle2(t Type, first, second, index *Reg) *Reg {
	return a.over(index, "VPERMI2"+sizeLetter(t.Size()), second, first)
}

// settle writes a copy, unless both registers have the same number.
func (a *assembler) settle(dst, src *Reg) {
	if dst.N != src.N {
		a.write("VMOVAPS", src, dst)
	}
}

func (a *assembler) ShiftBy(op Op, t Type, x *Reg, bits int) *Reg {
	stem := "VPSLL"
	if op == ShiftRight {
		stem = map[bool]string{true: "VPSRA", false: "VPSRL"}[t.IsSigned()]
	}
	if err := a.check(stem+sizeLetter(t.Size()), bits, x, x); err != nil {
		panic(err)
	}
	return a.vector(stem+sizeLetter(t.Size()), bits, x)
}

func (a *assembler) Splat(t Type, x *Reg) *Reg {
	return a.vector("VPBROADCAST"+sizeLetter(t.Size()), low{a.short(16, "VMOVQ", x), 16})
}

func (a *assembler) First(t Type, x *Reg) *Reg {
	return a.into(low{a.New(General), max(t.Size(), 4)}, "VPEXTR"+sizeLetter(t.Size()), 0, low{x, 16})
}

func (a *assembler) Swap(x *Reg, bytes int) *Reg {
	const neighbours, halves = 0b10_11_00_01, 0b01_00_11_10
	switch {
	case bytes == 32:
		return a.vector("VSHUFF64X2", halves, x, x)
	case bytes == 16 && a.evex():
		return a.vector("VSHUFF64X2", neighbours, x, x)
	case bytes == 16:
		return a.vector("VPERMPD", halves, x)
	case bytes == 8:
		return a.vector("VSHUFPS", halves, x, x)
	case bytes == 4:
		return a.vector("VSHUFPS", neighbours, x, x)
	}
	index := make([]byte, 16)
	for i := range index {
		index[i] = byte(i ^ bytes)
	}
	return a.vector("VPSHUFB", a.Constant(index), x)
}

func (a *assembler) Zip(x, y *Reg, size int, high bool) *Reg {
	stem := map[bool]string{false: "VPUNPCKL", true: "VPUNPCKH"}[high]
	return a.vector(stem+map[int]string{1: "BW", 2: "WD", 4: "DQ", 8: "QDQ"}[size], y, x)
}

func (a *assembler) Unzip(x, y *Reg, odd bool) *Reg {
	if a.evex() {
		return a.vector("VSHUFI64X2", map[bool]int{false: 0x88, true: 0xdd}[odd], y, x)
	}
	return a.vector("VPERM2I128", map[bool]int{false: 0x20, true: 0x31}[odd], y, x)
}
