package avx

import (
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"

	. "github.com/stridewise/stridewise/gen/machine"
)

func (a *assembler) Argument() *Reg { return a.general("MOVQ", operand.NewParamAddr("a", 0)) }

func (a *assembler) Frame(offset int) *Reg { return a.general("LEAQ", operand.NewStackAddr(offset)) }

func (a *assembler) Int(value int) *Reg {
	if value != int(int32(value)) {
		return a.general("MOVQ", operand.I64(value))
	}
	return a.general("MOVQ", operand.I32(value))
}

func source(b Source) any {
	if b.Reg != nil {
		return b.Reg
	}
	return operand.I32(b.Imm)
}

// orMemory returns where x was loaded from, if that has only just happened, and else x. The load may then be dropped.
func (a *assembler) orMemory(x any) any {
	if r, ok := x.(*Reg); ok {
		if from, ok := a.JustLoaded(r, 8); ok {
			return from
		}
	}
	return x
}

func (a *assembler) IntOp(op Op, x *Reg, y Source) *Reg {
	switch op {
	case ShiftLeft, ShiftRight:
		stem := map[Op]string{ShiftLeft: "SHL", ShiftRight: "SAR"}[op]
		if y.Reg != nil {
			return a.general(stem+"XQ", y.Reg, x)
		}
		return a.over(x, stem+"Q", y.Imm)
	case Min, Max:
		other, dst := y.Reg, a.New(General)
		if other == nil {
			other = a.Int(y.Imm)
		}
		a.Copy(dst, x)
		return a.Define(dst, func() {
			a.write("CMPQ", dst, other)
			a.write(map[Op]string{Min: "CMOVQGT", Max: "CMOVQLT"}[op], other, dst)
		}, dst, other)
	case Mul:
		if y.Reg == nil {
			return a.general("IMUL3Q", source(y), x)
		}
	}
	return a.over(x, map[Op]string{Add: "ADDQ", Sub: "SUBQ", Mul: "IMULQ", And: "ANDQ", Or: "ORQ"}[op], a.orMemory(source(y)))
}

func (a *assembler) Address(at Addr) *Reg { return a.general("LEAQ", at) }

func (a *assembler) Data(bytes []byte) *Reg {
	dst := a.New(General)
	return a.Define(dst, func() { a.write("LEAQ", a.file.constant(bytes), dst) })
}

func (a *assembler) LoadInt(t Type, from Addr) *Reg {
	if t.Size() == 8 {
		defer a.Loaded(from, 8)
	}
	if t.IsSigned() {
		return a.general([]string{"MOVBQSX", "MOVWQSX", "MOVLQSX", "MOVQ"}[t.Log()], from)
	}
	return a.into(low{a.New(General), max(t.Size(), 4)}, []string{"MOVBLZX", "MOVWLZX", "MOVL", "MOVQ"}[t.Log()], from)
}

func (a *assembler) StoreInt(t Type, to Addr, x *Reg) {
	a.effect("MOV"+"BWLQ"[t.Log():][:1], low{x, t.Size()}, to)
}

func (a *assembler) Copy(dst, src *Reg) {
	mnemonic := map[Class]string{General: "MOVQ", Vector: "VMOVAPS", Predicate: "KMOVQ"}[dst.Class]
	a.Move(dst, src, func() { a.write(mnemonic, src, dst) })
}

func (a *assembler) Place(l *Label) {
	a.Mark(l, func() {
		if l.Hot {
			if a.atLabel { // Go's assembler never finishes if a jump leads straight to a PCALIGN
				a.write("NOP")
			}
			a.file.ctx.Instruction(&ir.Instruction{Opcode: "PCALIGN", Operands: []operand.Op{operand.U8(64)}})
		}
		a.file.ctx.Label(l.Name)
		a.atLabel = true
	})
}

func (a *assembler) Jump(to *Label) {
	a.Leap(to, func() { a.write("JMP", operand.LabelRef(to.Name)) })
}

// jumps holds each comparison's jump, and then its opposite.
var jumps = map[Op][2]string{
	Equal: {"JEQ", "JNE"}, NotEqual: {"JNE", "JEQ"}, Less: {"JLT", "JGE"}, LessEqual: {"JLE", "JGT"}, And: {"JNE", "JEQ"},
}

func (a *assembler) Branch(op Op, x *Reg, y Source, want bool, to *Label) {
	if op == And {
		a.branch(op, want, to, "TESTQ", source(y), x)
		return
	}
	a.branch(op, want, to, "CMPQ", a.orMemory(x), a.orMemory(source(y)))
}

func (a *assembler) BranchAny(t Type, mask *Reg, want bool, to *Label) {
	test := "VPTEST"
	if a.evex() {
		test = "KORTEST" + "QDWB"[t.Log():][:1] // only the lanes that exist
	}
	a.branch(And, want, to, test, mask, mask)
}

func (a *assembler) branch(op Op, want bool, to *Label, test string, operands ...any) {
	jump := jumps[op][1]
	if want {
		jump = jumps[op][0]
	}
	a.Leap(to, func() {
		a.write(test, operands...)
		a.write(jump, operand.LabelRef(to.Name))
	}, uses(operands)...)
}
