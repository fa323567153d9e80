package avx

import (
	"github.com/mmcloughlin/avo/operand"

	. "github.com/stridewise/stridewise/gen/machine"
)

func (a *assembler) CountDown(count *Reg, to *Label) {
	a.Define(count, func() { a.write("DECQ", count) }, count)
	a.Leap(to, func() { a.write("JNE", operand.LabelRef(to.Name)) }, count)
}
