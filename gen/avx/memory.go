package avx

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/operand"

	. "github.com/stridewise/stridewise/gen/machine"
)

func (a *assembler) loadConstant(pattern []byte) *Reg {
	if !slices.ContainsFunc(pattern, func(b byte) bool { return b != 0 }) {
		dst := a.New(Vector)
		return a.Define(dst, func() { a.write("VXORPS", low{dst, 16}, low{dst, 16}, low{dst, 16}) })
	}
	pattern = bytes.Repeat(pattern, max(4/len(pattern), 1))
	dst := a.New(Vector)
	return a.Define(dst, func() { a.write(a.splatter(len(pattern)), a.file.constant(pattern), dst) })
}

// constant returns the address of a pattern. A single lane is named by its bits.
func (f *File) constant(pattern []byte) operand.Mem {
	bits := slices.Clone(pattern)
	slices.Reverse(bits)
	name := fmt.Sprintf("bits_%x", bits)
	if len(pattern) > 8 {
		name = fmt.Sprintf("table_%.6x", sha256.Sum256(pattern))
	}
	if !f.constants[name] {
		f.constants[name] = true
		f.ctx.StaticGlobal(name)
		f.ctx.DataAttributes(attr.RODATA | attr.NOPTR)
		for word := range slices.Chunk(pattern, 8) {
			if len(word) == 4 {
				f.ctx.AppendDatum(operand.U32(binary.LittleEndian.Uint32(word)))
			} else {
				f.ctx.AppendDatum(operand.U64(binary.LittleEndian.Uint64(word)))
			}
		}
	}
	return operand.NewDataAddr(operand.NewStaticSymbol(name), 0)
}

// splatter returns the load that repeats the given bytes across a vector.
func (a *assembler) splatter(bytes int) string {
	switch {
	case bytes == a.bytes:
		return "VMOVUPS"
	case bytes == 16 && !a.evex():
		return "VBROADCASTF128"
	}
	return map[int]string{
		1: "VPBROADCASTB", 2: "VPBROADCASTW", 4: "VBROADCASTSS", 8: "VPBROADCASTQ", 16: "VBROADCASTF32X4", 32: "VBROADCASTF64X4",
	}[bytes]
}

func (a *assembler) LoadSplat(from Addr, bytes int) *Reg { return a.vector(a.splatter(bytes), from) }

func (a *assembler) Load(from Addr, bytes int) *Reg {
	defer a.Loaded(from, bytes)
	return a.short(bytes, mover(bytes, "VPBROADCAST"), from)
}

func (a *assembler) Store(to Addr, x *Reg, bytes int) {
	if mnemonic := mover(bytes, "VPEXTR"); bytes < 4 {
		a.effect(mnemonic, 0, low{x, bytes}, to)
	} else {
		a.effect(mnemonic, low{x, bytes}, to)
	}
}

// mover returns the move of the given size. Those under 4 bytes have no plain one, and use a stem.
func mover(bytes int, stem string) string {
	switch {
	case bytes < 4:
		return stem + sizeLetter(bytes)
	case bytes < 16:
		return "VMOV" + sizeLetter(bytes)
	}
	return "VMOVUPS"
}

func (a *assembler) Insert(x *Reg, piece int, from Addr, bytes int) *Reg {
	switch {
	case bytes < 16:
		if a.bytes > 16 {
			panic(Lacks("an insert of %d bytes into %d", bytes, a.bytes))
		}
		return a.vector("VPINSR"+sizeLetter(bytes), piece, from, x)
	case !a.evex():
		return a.vector("VINSERTF128", piece, from, x)
	}
	return a.vector(map[int]string{16: "VINSERTF32X4", 32: "VINSERTF64X4"}[bytes], piece, from, x)
}

func (a *assembler) ShiftUp(x *Reg, bytes int) *Reg {
	if bytes == 16 {
		return a.vector("VINSERTI128", 1, low{x, 16}, x)
	}
	return a.short(16, "VPSLLDQ", bytes, low{x, 16})
}

func (a *assembler) LoadBelow(x *Reg, from Addr, bytes int) *Reg {
	if bytes == 16 {
		return a.Insert(x, 0, from, bytes)
	}
	return a.short(16, "VPINSR"+sizeLetter(bytes), 0, from, low{x, 16})
}

func (a *assembler) ShiftOut(x *Reg, bytes int) *Reg {
	if bytes == 16 {
		return a.short(16, "VEXTRACTI128", 1, x)
	}
	return a.short(16, "VPSRLDQ", bytes, low{x, 16})
}

func (a *assembler) Part(count *Reg, lanes int) Part {
	if a.evex() {
		return predicatePart{a, lanes, a.predicate("KMOVQ", a.general("BZHIQ", count, a.Int(-1)))}
	}
	// Both masks are made here, where they serve every later use; an unused one is dropped.
	part := maskPart{a, Pieces{Program: a.Program, Machine: a, Count: count, Lanes: lanes}, map[int]*Reg{}}
	counts := a.Splat(I32, count)
	for _, size := range []int{4, 8} {
		var ramp []byte
		for at := 0; at < a.bytes; at += 4 {
			ramp = binary.LittleEndian.AppendUint32(ramp, uint32(at/size))
		}
		part.masks[size] = a.Compare(Less, I32, a.loadConstant(ramp), counts)
	}
	return part
}

// A predicatePart uses AVX-512's masks, which count lanes and so serve every size.
type predicatePart struct {
	*assembler
	lanes int
	mask  *Reg
}

func (p predicatePart) Load(t Type, from Addr) *Reg {
	return p.short(p.lanes*t.Size(), fmt.Sprintf("VMOVDQU%d_Z", 8*t.Size()), from, p.mask)
}

func (p predicatePart) Store(t Type, to Addr, x *Reg) {
	p.effect(fmt.Sprint("VMOVDQU", 8*t.Size()), low{x, p.lanes * t.Size()}, p.mask, to)
}

// A maskPart uses AVX2's masked moves, which exist for lanes of 4 and 8 bytes.
type maskPart struct {
	*assembler
	pieces Pieces
	masks  map[int]*Reg
}

func (p maskPart) Load(t Type, from Addr) *Reg {
	bytes := p.pieces.Lanes * t.Size()
	if mask := p.masks[t.Size()]; mask != nil {
		return p.short(bytes, "VMASKMOVPS", from, low{mask, bytes})
	}
	return p.pieces.Load(t, from)
}

func (p maskPart) Store(t Type, to Addr, x *Reg) {
	bytes := p.pieces.Lanes * t.Size()
	if mask := p.masks[t.Size()]; mask != nil {
		p.effect("VMASKMOVPS", low{x, bytes}, low{mask, bytes}, to)
		return
	}
	p.pieces.Store(t, to, x)
}

func (a *assembler) StoreMasked(t Type, to Addr, x, mask *Reg) {
	a.effect(fmt.Sprint("VMOVDQU", 8*t.Size()), x, mask, to)
}

func (a *assembler) Gather(t Type, base, index *Reg) *Reg {
	// The instruction clears its mask, and faults if any two of its registers are the same.
	dst, mask := a.loadConstant([]byte{0}), a.loadConstant([]byte{0xff})
	if a.evex() {
		mask = a.predicate("KMOVQ", a.Int(-1))
	}
	mnemonic := "VPGATHER" + sizeLetter(t.Size()) + sizeLetter(t.Size())
	return a.Define(dst, func() {
		from := operand.Mem{Base: generals[base.N], Index: register(index, a.bytes), Scale: uint8(t.Size())}
		if a.evex() {
			a.write(mnemonic, from, mask, dst)
		} else {
			a.write(mnemonic, mask, from, dst)
		}
	}, dst, base, index, mask)
}

func (a *assembler) Stream(to Addr, x *Reg, bytes int) { a.effect("VMOVNTPS", low{x, bytes}, to) }

func (a *assembler) Fence() { a.effect("SFENCE") }

func (a *assembler) Prefetch(from Addr, level int) { a.effect(fmt.Sprint("PREFETCHT", level-1), from) }
