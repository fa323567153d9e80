package avx

import (
	"fmt"

	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"

	. "github.com/stridewise/stridewise/gen/machine"
)

func (a *assembler) CountDown(count *Reg, to *Label) {
	a.Define(count, func() { a.write("DECQ", count) }, count)
	a.Leap(to, func() { a.write("JNE", operand.LabelRef(to.Name)) }, count)
}

// MulAddPairs is VDPBF16PS, which neither Avo nor Go's assembler knows. Its caller must check for AVX512-BF16.
func (a *assembler) MulAddPairs(x, y, z *Reg) *Reg {
	if !a.evex() {
		panic(Lacks("products of bfloat16 pairs on %s", a.set.name))
	}
	dst := a.New(Vector)
	a.Copy(dst, z)
	return a.Define(dst, func() {
		prefix, rest := encodePairs(dst.N, x.N, y.N)
		text := fmt.Sprintf("$%#08x; WORD $%#04x // VDPBF16PS Z%d, Z%d, Z%d", prefix, rest, y.N, x.N, dst.N)
		a.file.ctx.Instruction(&ir.Instruction{Opcode: "LONG", Operands: []operand.Op{operand.LabelRef(text)}}) // which Avo prints as it is
	}, dst, x, y)
}

// encodePairs returns EVEX.512.F3.0F38.W0 52 /r on three registers: the prefix, and then the opcode with its ModRM byte.
func encodePairs(dst, x, y int) (prefix, rest int) {
	inverse := func(n, bit int) int { return ^n >> bit & 1 }
	p0 := inverse(dst, 3)<<7 | inverse(y, 4)<<6 | inverse(y, 3)<<5 | inverse(dst, 4)<<4 | 0b10
	p1 := ^x&15<<3 | 0b110
	p2 := 0b10<<5 | inverse(x, 4)<<3
	return 0x62 | p0<<8 | p1<<16 | p2<<24, 0x52 | (0xc0|dst&7<<3|y&7)<<8
}
