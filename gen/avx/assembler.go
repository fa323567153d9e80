package avx

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	. "github.com/stridewise/stridewise/gen/machine"
)

// generals leaves out SP, the frame pointer, and R15, which plugin builds clobber.
var generals = []reg.GPPhysical{
	reg.RAX, reg.RBX, reg.RCX, reg.RDX, reg.RSI, reg.RDI, reg.R8, reg.R9, reg.R10, reg.R11, reg.R12, reg.R13, reg.R14,
}

// An assembler is the Machine of one function. An instruction's operands come in
// Go's order, destination last. Each is a *Reg, a low, an Addr, an int for an
// 8-bit immediate, or one of Avo's.
type assembler struct {
	*Program
	file    *File
	set     Set
	bytes   int
	atLabel bool // whether a label was the last thing written
}

// low is the narrowest name for the low bytes of a register.
type low struct {
	reg   *Reg
	bytes int
}

// evex reports whether masks live in predicate registers.
func (a *assembler) evex() bool { return a.bytes == 64 }

// vector adds an instruction, with a new vector register as its last operand.
func (a *assembler) vector(mnemonic string, operands ...any) *Reg {
	return a.into(low{a.New(Vector), a.bytes}, mnemonic, operands...)
}

// short is vector for a result that fills only the given bytes.
func (a *assembler) short(bytes int, mnemonic string, operands ...any) *Reg {
	return a.into(low{a.New(Vector), bytes}, mnemonic, operands...)
}

func (a *assembler) general(mnemonic string, operands ...any) *Reg {
	return a.into(low{a.New(General), 8}, mnemonic, operands...)
}

func (a *assembler) predicate(mnemonic string, operands ...any) *Reg {
	return a.into(low{a.New(Predicate), 8}, mnemonic, operands...)
}

func (a *assembler) into(dst low, mnemonic string, operands ...any) *Reg {
	return a.Define(dst.reg, func() { a.write(mnemonic, append(operands, dst)...) }, uses(operands)...)
}

// over adds an instruction that overwrites its last operand, which is a copy of x.
func (a *assembler) over(x *Reg, mnemonic string, operands ...any) *Reg {
	dst := a.New(x.Class)
	a.Copy(dst, x)
	operands = append(operands, dst)
	return a.Define(dst, func() { a.write(mnemonic, operands...) }, uses(operands)...)
}

func (a *assembler) effect(mnemonic string, operands ...any) {
	a.Effect(func() { a.write(mnemonic, operands...) }, uses(operands)...)
}

func uses(operands []any) (regs []*Reg) {
	for _, o := range operands {
		switch o := o.(type) {
		case *Reg:
			regs = append(regs, o)
		case low:
			regs = append(regs, o.reg)
		case Addr:
			regs = append(regs, o.Base, o.Index)
		}
	}
	return regs
}

// write hands an instruction to Avo, if the set allows it.
func (a *assembler) write(mnemonic string, operands ...any) {
	if err := a.check(mnemonic, operands...); err != nil {
		panic(err)
	}
	a.call(a.file.ctx, mnemonic, operands)
	a.atLabel = false
}

// check returns an error unless the set has the instruction and all its registers.
// Avo alone would take Y16 in an AVX2 kernel.
func (a *assembler) check(mnemonic string, operands ...any) error {
	for _, r := range uses(operands) {
		if r != nil && !slices.Contains(a.Registers[r.Class], r.N) {
			return Lacks("%s has no register %s", a.set.name, a.operand(r).Asm())
		}
	}
	trial := build.NewContext()
	trial.Function("trial")
	found := a.call(trial, mnemonic, operands)
	file, err := trial.Result()
	if !found || err != nil {
		return Lacks("%s has no %s for these operands", a.set.name, mnemonic)
	}
	for _, feature := range file.Functions()[0].Instructions()[0].ISA {
		if !slices.Contains(a.set.features, feature) {
			return Lacks("%s needs %s, which %s lacks", mnemonic, feature, a.set.name)
		}
	}
	return nil
}

// call finds Avo's builder by name, so that mnemonics can be put together from
// a stem and a lane type. It reports whether there is one.
func (a *assembler) call(ctx *build.Context, mnemonic string, operands []any) bool {
	builder := reflect.ValueOf(ctx).MethodByName(mnemonic)
	if !builder.IsValid() {
		return false
	}
	args := make([]reflect.Value, len(operands))
	for i, o := range operands {
		args[i] = reflect.ValueOf(a.operand(o))
	}
	builder.Call(args)
	return true
}

func (a *assembler) operand(o any) operand.Op {
	switch o := o.(type) {
	case *Reg:
		return register(o, a.bytes)
	case low:
		return register(o.reg, o.bytes)
	case Addr:
		mem := operand.Mem{Base: generals[o.Base.N], Disp: o.Offset}
		if o.Index != nil {
			mem.Index, mem.Scale = generals[o.Index.N], uint8(o.Scale)
		}
		return mem
	case int:
		return operand.U8(o)
	case operand.Op:
		return o
	}
	panic(fmt.Sprintf("avx: %T is no operand", o))
}

func register(r *Reg, bytes int) reg.Register {
	switch r.Class {
	case General:
		g := generals[r.N]
		return map[int]reg.Register{1: g.As8L(), 2: g.As16(), 4: g.As32(), 8: g}[min(bytes, 8)]
	case Vector:
		return reg.Vector.Lookup(reg.Index(r.N), map[int]reg.Spec{16: reg.S128, 32: reg.S256, 64: reg.S512}[max(bytes, 16)])
	}
	return reg.Opmask.Lookup(reg.Index(r.N), reg.S64)
}
