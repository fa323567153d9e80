package neon

import (
	"bytes"
	"math/bits"
	"slices"

	. "github.com/stridewise/stridewise/gen/machine"
)

func (a *assembler) loadConstant(pattern []byte) *Reg {
	all := bytes.Repeat(pattern, vectorBytes/len(pattern))
	if bytes.Count(all, all[:1]) == vectorBytes {
		return a.line(Vector, "VMOVI $%d, V%d.B16", all[0])
	}
	dst := a.New(Vector)
	return a.Define(dst, func() { a.write("FMOVQ %d("+poolRegister+"), F%d", a.pooled(all), dst) })
}

func (a *assembler) Data(bytes []byte) *Reg {
	dst := a.New(General)
	return a.Define(dst, func() { a.write("ADD $%d, "+poolRegister+", R%d", a.pooled(bytes), dst) })
}

// pooled returns the offset of some bytes among the file's constants, whose address the function then loads on entry.
func (a *assembler) pooled(data []byte) int {
	f := a.file
	if !a.hasPool {
		body := string(f.text.Bytes()[a.entry:])
		f.text.Truncate(a.entry)
		a.write("MOVD $constants<>(SB), " + poolRegister)
		f.text.WriteString(body)
		a.hasPool = true
	}
	for at := 0; at < len(f.pool); at += vectorBytes {
		if bytes.HasPrefix(f.pool[at:], data) {
			return at
		}
	}
	at := len(f.pool)
	f.pool = slices.Concat(f.pool, data, make([]byte, -len(data)&(vectorBytes-1)))
	return at
}

// base returns a register with all of an address but its offset.
func (a *assembler) base(at Addr) *Reg {
	if at.Index == nil {
		return at.Base
	}
	if at.Scale == 1 {
		return a.IntOp(Add, at.Base, Source{Reg: at.Index})
	}
	return a.line(General, "ADD R%d<<%d, R%d, R%d", at.Index, bits.TrailingZeros(uint(at.Scale)), at.Base)
}

func (a *assembler) Address(at Addr) *Reg {
	if at.Offset == 0 {
		return a.base(at)
	}
	return a.IntOp(Add, a.base(at), Source{Imm: at.Offset})
}

var (
	moves       = map[int]string{4: "FMOVS", 8: "FMOVD", 16: "FMOVQ"}
	laneLetters = map[int]string{1: "B", 2: "H", 4: "S", 8: "D"}
)

func (a *assembler) Load(from Addr, bytes int) *Reg {
	if bytes < 4 {
		return a.LoadSplat(from, bytes)
	}
	return a.line(Vector, moves[bytes]+" %d(R%d), F%d", from.Offset, a.base(from))
}

func (a *assembler) Store(to Addr, x *Reg, bytes int) {
	if bytes < 4 {
		a.effect("VST1 V%d.%s[0], (R%d)", x, laneLetters[bytes], a.Address(to))
		return
	}
	a.effect(moves[bytes]+" F%d, %d(R%d)", x, to.Offset, a.base(to))
}

func (a *assembler) LoadSplat(from Addr, bytes int) *Reg {
	if bytes == vectorBytes {
		return a.Load(from, bytes)
	}
	return a.line(Vector, "VLD1R (R%d), [V%[4]d.%[2]s%[3]d]", a.Address(from), laneLetters[bytes], vectorBytes/bytes)
}

func (a *assembler) Insert(x *Reg, piece int, from Addr, bytes int) *Reg {
	at, dst := a.Address(from), a.New(Vector)
	a.Copy(dst, x)
	return a.Define(dst, func() { a.write("VLD1 (R%d), V%d.%s[%d]", at, dst, laneLetters[bytes], piece) }, at, dst)
}

// rotate moves x down by the given bytes, and what falls out comes in at the top.
func (a *assembler) rotate(x *Reg, bytes int) *Reg {
	return a.word(encoding{"ext", 0x6e000000}.with(bytes<<11), x, x)
}

func (a *assembler) ShiftUp(x *Reg, bytes int) *Reg { return a.rotate(x, vectorBytes-bytes) }

func (a *assembler) LoadBelow(x *Reg, from Addr, bytes int) *Reg { return a.Insert(x, 0, from, bytes) }

func (a *assembler) ShiftOut(x *Reg, bytes int) *Reg { return a.rotate(x, bytes) }

func (a *assembler) Part(count *Reg, lanes int) Part {
	return Pieces{Program: a.Program, Machine: a, Count: count, Lanes: lanes}
}

func (a *assembler) StoreMasked(Type, Addr, *Reg, *Reg) { panic(Lacks("masked stores on NEON")) }

func (a *assembler) Gather(Type, *Reg, *Reg) *Reg { panic(Lacks("gathers on NEON")) }

// Arm cores notice runs of whole lines, and stream them unasked.
func (a *assembler) Stream(Addr, *Reg, int) { panic(Lacks("streaming stores on NEON")) }

func (a *assembler) Fence() { panic(Lacks("streaming stores on NEON")) }

func (a *assembler) Prefetch(from Addr, level int) {
	a.effect("PRFM (R%d), PLDL%dKEEP", a.Address(from), level)
}
