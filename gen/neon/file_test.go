package neon

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/stridewise/stridewise/gen/machine"
)

// encoded returns the text of an instruction from V1 and V2 to the given register, or why it is refused.
func encoded(e encoding, register int) (text string) {
	file := NewFile("!purego")
	_, m := file.Target().Begin("trial", "Args")
	defer func() {
		if refusal := recover(); refusal != nil {
			text = fmt.Sprint(refusal, file.text.String())
		}
	}()
	m.(*assembler).encode(e, &Reg{Class: Vector, N: register}, &Reg{Class: Vector, N: 1}, &Reg{Class: Vector, N: 2})
	return strings.TrimSpace(file.text.String())
}

func TestOnlyBaseNEONIsEncoded(t *testing.T) {
	fadd := encoding{"fadd", 0x4e20d400}
	for _, c := range []struct {
		encoding
		register int
		want     string
	}{
		{fadd, 31, "WORD $0x4e22d43f // fadd v31.4s, v1.4s, v2.4s"},
		{encoding{"fmls", 0x4ea0cc00}, 3, "VFMLS V2.S4, V1.S4, V3.S4"},
		{fadd, 32, "unsupported operation: NEON has no register 32"},
		{encoding{"sdot", 0x4e809400}, 0, "unsupported operation: sdot as 0x4e829420 is not base NEON"},
		{encoding{"fadd", 0x4e401400}, 0, "unsupported operation: fadd as 0x4e421420 is not base NEON"}, // on float16
		{encoding{"fsub", fadd.bits}, 0, `0x4e22d420 is "fadd v0.4s, v1.4s, v2.4s", not fsub`},
	} {
		if got := encoded(c.encoding, c.register); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
