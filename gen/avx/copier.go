package avx

import (
	"slices"

	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	. "github.com/stridewise/stridewise/gen/machine"
)

// CopyBytes borrows the instruction's fixed registers through the stack, as the allocator has no way to ask for them.
func (a *assembler) CopyBytes(to, from, bytes *Reg) {
	a.Effect(func() {
		fixed := []operand.Op{reg.RDI, reg.RSI, reg.RCX}
		pop := func() {
			for _, r := range slices.Backward(fixed) {
				a.write("POPQ", r)
			}
		}
		for _, r := range slices.Concat(fixed, []operand.Op{a.operand(to), a.operand(from), a.operand(bytes)}) {
			a.write("PUSHQ", r)
		}
		pop()
		a.file.ctx.Instruction(&ir.Instruction{Opcode: "REP"})
		a.file.ctx.Instruction(&ir.Instruction{Opcode: "MOVSB"})
		pop()
	}, to, from, bytes)
}
