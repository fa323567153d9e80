package neon

import (
	"bytes"

	. "github.com/stridewise/stridewise/gen/machine"
)

// A family is one step for float, signed and unsigned lanes, encoded for the smallest of each.
type family struct{ float, signed, unsigned encoding }

func signless(float, integer encoding) family { return family{float, integer, integer} }

var families = map[Op]family{
	Add:       signless(encoding{"fadd", 0x4e20d400}, encoding{"add", 0x4e208400}),
	Sub:       signless(encoding{"fsub", 0x4ea0d400}, encoding{"sub", 0x6e208400}),
	Mul:       signless(encoding{"fmul", 0x6e20dc00}, encoding{"mul", 0x4e209c00}),
	Neg:       signless(encoding{"fneg", 0x6ea0f800}, encoding{"neg", 0x6e20b800}),
	Equal:     signless(encoding{"fcmeq", 0x4e20e400}, encoding{"cmeq", 0x6e208c00}),
	ShiftLeft: {signed: encoding{"sshl", 0x4e204400}, unsigned: encoding{"ushl", 0x6e204400}},
	SubOrZero: {unsigned: encoding{"uqsub", 0x6e202c00}},
	Abs:       {float: encoding{"fabs", 0x4ea0f800}, signed: encoding{"abs", 0x4e20b800}},
	Min:       {encoding{"fmin", 0x4ea0f400}, encoding{"smin", 0x4e206c00}, encoding{"umin", 0x6e206c00}},
	Max:       {encoding{"fmax", 0x4e20f400}, encoding{"smax", 0x4e206400}, encoding{"umax", 0x6e206400}},
	Minimum:   {float: encoding{"fmin", 0x4ea0f400}},
	Maximum:   {float: encoding{"fmax", 0x4e20f400}},
	Div:       {float: encoding{"fdiv", 0x6e20fc00}},
	Sqrt:      {float: encoding{"fsqrt", 0x6ea1f800}},
	MulAdd:    {float: encoding{"fmla", 0x4e20cc00}},
	NegMulAdd: {float: encoding{"fmls", 0x4ea0cc00}},
	Round:     {float: encoding{"frintn", 0x4e218800}},
	Floor:     {float: encoding{"frintm", 0x4e219800}},
	Ceil:      {float: encoding{"frintp", 0x4ea18800}},
	Trunc:     {float: encoding{"frintz", 0x4ea19800}},
	// These two ask whether Rn is greater, so Compare turns their operands round.
	Less:      {encoding{"fcmgt", 0x6ea0e400}, encoding{"cmgt", 0x4e203400}, encoding{"cmhi", 0x6e203400}},
	LessEqual: {encoding{"fcmge", 0x6e20e400}, encoding{"cmge", 0x4e203c00}, encoding{"cmhs", 0x6e203c00}},
}

var bitwise = map[Op]encoding{
	And: {"and", 0x4e201c00}, AndNot: {"bic", 0x4e601c00}, Or: {"orr", 0x4ea01c00}, Xor: {"eor", 0x6e201c00},
	Not: {"mvn", 0x6e205800},
}

const sizeField = 22

func find(op Op, t Type) (e encoding, ok bool) {
	switch f := families[op]; {
	case t.IsFloat():
		e = f.float.with((t.Log() - 2) << sizeField)
	case t.Size() == 8 && (op == Mul || op == Min || op == Max):
	case t.IsSigned():
		e = f.signed.with(t.Log() << sizeField)
	default:
		e = f.unsigned.with(t.Log() << sizeField)
	}
	return e, e.mnemonic != ""
}

func (a *assembler) Has(op Op, t Type) bool {
	switch op {
	case Blend, Saturating:
		return true
	case MulHalves:
		return t == U64
	case LongFloats:
		return t == F64
	case ShiftRight:
		op = ShiftLeft
	}
	_, ok := find(op, t)
	return ok
}

func (a *assembler) Apply(op Op, t Type, x ...*Reg) *Reg {
	switch op {
	case And, AndNot, Or, Xor, Not:
		return a.word(bitwise[op], x...)
	case Blend:
		return a.Select(t, x[0], x[1], x[2])
	case ShiftRight:
		return a.Apply(ShiftLeft, t, x[0], a.Apply(Neg, t, x[1]))
	case MulHalves:
		return a.word(encoding{"umull", 0x2ea0c000}, a.resize(U64, U32, x[0]), a.resize(U64, U32, x[1]))
	case Shuffle:
		return a.word(encoding{"tbl", 0x4e000000}, x[0], a.byteIndex(t, x[1]))
	}
	e, ok := find(op, t)
	switch {
	case !ok:
		panic(Lacks("%s of %v on NEON", op, t))
	case op == MulAdd || op == NegMulAdd:
		return a.over(x[2], e, x[0], x[1])
	}
	return a.word(e, x...)
}

// byteIndex turns the index of each lane into the indices of its bytes.
func (a *assembler) byteIndex(t Type, index *Reg) *Reg {
	size := t.Size()
	if size == 1 {
		return index
	}
	last := append([]byte{byte(vectorBytes/size - 1)}, make([]byte, size-1)...)
	spread := a.Constant(bytes.Repeat([]byte{byte(size)}, size))
	starts := a.Apply(Mul, t.Unsigned(), a.Apply(And, t, index, a.Constant(last)), spread)
	return a.Apply(Or, t, starts, a.Constant([]byte{0, 1, 2, 3}[:size]))
}

func (a *assembler) ShiftBy(op Op, t Type, x *Reg, bits int) *Reg {
	const shiftField = 16
	width := 8 * t.Size()
	switch {
	case op == ShiftLeft:
		return a.word(encoding{"shl", 0x4f005400}.with((width+bits)<<shiftField), x)
	case t.IsSigned():
		return a.word(encoding{"sshr", 0x4f000400}.with((2*width-bits)<<shiftField), x)
	}
	return a.word(encoding{"ushr", 0x6f000400}.with((2*width-bits)<<shiftField), x)
}

func (a *assembler) Splat(t Type, x *Reg) *Reg {
	return a.line(Vector, "VDUP R%d, V%[4]d.%[2]s%[3]d", x, laneLetters[t.Size()], vectorBytes/t.Size())
}

func (a *assembler) First(t Type, x *Reg) *Reg {
	return a.line(General, "VMOV V%d.%s[0], R%d", x, laneLetters[t.Size()])
}

func (a *assembler) Compare(op Op, t Type, x, y *Reg) *Reg {
	if op == NotEqual {
		return a.Apply(Not, t, a.Compare(Equal, t, x, y))
	}
	return a.Apply(op, t, y, x)
}

func (a *assembler) Combine(op Op, x, y *Reg) *Reg {
	if op == Not {
		return a.Apply(op, U8, x)
	}
	return a.Apply(op, U8, x, y)
}

// Select picks the form that overwrites the operand whose register the result got.
func (a *assembler) Select(_ Type, mask, yes, no *Reg) *Reg {
	dst := a.New(Vector)
	return a.Define(dst, func() {
		switch dst.N {
		case no.N:
			a.encode(encoding{"bit", 0x6ea01c00}, dst, yes, mask)
		case yes.N:
			a.encode(encoding{"bif", 0x6ee01c00}, dst, no, mask)
		default:
			if dst.N != mask.N {
				a.encode(bitwise[Or], dst, mask, mask)
			}
			a.encode(encoding{"bsl", 0x6e601c00}, dst, yes, no)
		}
	}, no, yes, mask)
}

func (a *assembler) Swap(x *Reg, bytes int) *Reg {
	if bytes == 8 {
		return a.rotate(x, bytes)
	}
	return a.word(map[int]encoding{4: {"rev64", 0x4ea00800}, 2: {"rev32", 0x6e600800}, 1: {"rev16", 0x4e201800}}[bytes], x)
}

func (a *assembler) Zip(x, y *Reg, size int, high bool) *Reg {
	e := map[bool]encoding{false: {"zip1", 0x4e003800}, true: {"zip2", 0x4e007800}}[high]
	return a.word(e.with(Unsigned(size).Log()<<sizeField), x, y)
}

func (a *assembler) Unzip(*Reg, *Reg, bool) *Reg {
	panic(Lacks("more than one block in a NEON vector"))
}
