package neon

import (
	"fmt"
	"math/bits"

	. "github.com/stridewise/stridewise/gen/machine"
)

func (a *assembler) Argument() *Reg { return a.line(General, "MOVD a+0(FP), R%d") }

// Frame skips the word at the stack pointer, which holds the link register.
func (a *assembler) Frame(offset int) *Reg { return a.line(General, "ADD $%d, RSP, R%d", 8+offset) }

func (a *assembler) Int(value int) *Reg { return a.line(General, "MOVD $%d, R%d", value) }

// source returns the format of an operand, and its argument.
func source(b Source) (string, any) {
	if b.Reg != nil {
		return "R%d", b.Reg
	}
	return "$%d", b.Imm
}

var intOps = map[Op]string{Add: "ADD", Sub: "SUB", Mul: "MUL", And: "AND", Or: "ORR", ShiftLeft: "LSL", ShiftRight: "ASR"}

func (a *assembler) IntOp(op Op, x *Reg, y Source) *Reg {
	if y.Reg == nil && (op == Mul || op == Min || op == Max) {
		y.Reg = a.Int(y.Imm)
	}
	if op == Min || op == Max {
		condition := map[Op]string{Min: "LT", Max: "GT"}[op]
		return a.line(General, "CMP R%d, R%d\n\tCSEL %s, R%d, R%d, R%d", y.Reg, x, condition, x, y.Reg)
	}
	format, arg := source(y)
	return a.line(General, intOps[op]+" "+format+", R%d, R%d", arg, x)
}

func intMove(t Type) string { return "MOV" + "BHWD"[t.Log():][:1] }

func (a *assembler) LoadInt(t Type, from Addr) *Reg {
	mnemonic := intMove(t)
	if !t.IsSigned() && t.Size() < 8 {
		mnemonic += "U"
	}
	return a.line(General, mnemonic+" %d(R%d), R%d", from.Offset, a.base(from))
}

func (a *assembler) StoreInt(t Type, to Addr, x *Reg) {
	a.effect(intMove(t)+" R%d, %d(R%d)", x, to.Offset, a.base(to))
}

func (a *assembler) Copy(dst, src *Reg) {
	format := map[Class]string{General: "MOVD R%d, R%d", Vector: "VMOV V%d.B16, V%d.B16"}[dst.Class]
	a.Move(dst, src, func() { a.write(format, src, dst) })
}

func (a *assembler) Place(l *Label) {
	a.Mark(l, func() {
		if l.Hot {
			a.write("PCALIGN $16")
		}
		fmt.Fprintf(&a.file.text, "\n%s:\n", l.Name)
	})
}

func (a *assembler) Jump(to *Label) { a.Leap(to, func() { a.write("B %s", to.Name) }) }

// branches holds each comparison's branch, and then its opposite.
var branches = map[Op][2]string{
	Equal: {"BEQ", "BNE"}, NotEqual: {"BNE", "BEQ"}, Less: {"BLT", "BGE"}, LessEqual: {"BLE", "BGT"}, And: {"BNE", "BEQ"},
}

func (a *assembler) Branch(op Op, x *Reg, y Source, want bool, to *Label) {
	test, branch := "CMP ", branches[op][1]
	if op == And {
		test = "TST "
	}
	if want {
		branch = branches[op][0]
	}
	format, arg := source(y)
	a.Leap(to, func() {
		switch zero := map[string]string{"BEQ": "Z", "BNE": "NZ"}[branch]; {
		case zero != "" && op != And && y == Source{}:
			a.write("CB%s R%d, %s", zero, x, to.Name)
		case op == And && bits.OnesCount(uint(y.Imm)) == 1:
			a.write("TB%s $%d, R%d, %s", zero, bits.TrailingZeros(uint(y.Imm)), x, to.Name)
		default:
			a.write(test+format+", R%d", arg, x)
			a.write("%s %s", branch, to.Name)
		}
	}, x, y.Reg)
}

func (a *assembler) BranchAny(_ Type, mask *Reg, want bool, to *Label) {
	halved := a.word(encoding{"umaxp", 0x6ea0a400}, mask, mask)
	a.Branch(NotEqual, a.First(U64, halved), Source{}, want, to)
}
