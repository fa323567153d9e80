package avx

import (
	"bytes"
	"encoding/binary"

	. "github.com/stridewise/stridewise/gen/machine"
)

// conversions holds those that have a float on either side.
var conversions = map[[2]Type]string{
	{F16, F32}: "VCVTPH2PS", {F32, F64}: "VCVTPS2PD", {F64, F32}: "VCVTPD2PS",
	{I32, F32}: "VCVTDQ2PS", {U32, F32}: "VCVTUDQ2PS", {I64, F32}: "VCVTQQ2PS", {U64, F32}: "VCVTUQQ2PS",
	{I32, F64}: "VCVTDQ2PD", {U32, F64}: "VCVTUDQ2PD", {I64, F64}: "VCVTQQ2PD", {U64, F64}: "VCVTUQQ2PD",
	{F32, I32}: "VCVTTPS2DQ", {F32, U32}: "VCVTTPS2UDQ", {F32, I64}: "VCVTTPS2QQ", {F32, U64}: "VCVTTPS2UQQ",
	{F64, I32}: "VCVTTPD2DQ", {F64, U32}: "VCVTTPD2UDQ", {F64, I64}: "VCVTTPD2QQ", {F64, U64}: "VCVTTPD2UQQ",
}

func (a *assembler) Convert(from, to Type, x *Reg) *Reg {
	lanes := a.bytes / max(from.Size(), to.Size())
	src, dst := low{x, lanes * from.Size()}, low{a.New(Vector), lanes * to.Size()}
	sizes := sizeLetter(from.Size()) + sizeLetter(to.Size())
	var mnemonic string
	switch {
	case from == F32 && to == F16:
		const toNearest = 0
		return a.into(dst, "VCVTPS2PH", toNearest, src)
	case from == U32 && to == BF16:
		return a.highHalves(x)
	case from.IsFloat() || to.IsFloat():
		mnemonic = conversions[[2]Type{from, to}]
		if from.Size() > to.Size() && !a.evex() {
			mnemonic += "Y" // Go's name says how wide the source is
		}
	case from.Size() < to.Size() && from.IsSigned():
		mnemonic = "VPMOVSX" + sizes
	case from.Size() < to.Size():
		mnemonic = "VPMOVZX" + sizes
	case a.evex():
		mnemonic = "VPMOV" + sizes
	default:
		return a.pack(x, from.Size(), to.Size(), 0)
	}
	if err := a.check(mnemonic, src, dst); err != nil {
		panic(err)
	}
	if from.Size() < to.Size() { // from memory, the lanes need no shuffle into their places
		if wide := a.Fold(x, src.bytes, func(at Addr) *Reg { return a.into(dst, mnemonic, at) }); wide != nil {
			return wide
		}
	}
	return a.into(dst, mnemonic, src)
}

func (a *assembler) highHalves(x *Reg) *Reg {
	if !a.evex() {
		return a.pack(x, 4, 2, 2)
	}
	var odd []byte
	for i := range a.bytes / 4 {
		odd = binary.LittleEndian.AppendUint16(odd, uint16(2*i+1))
	}
	return a.Apply(Shuffle, U16, x, a.Constant(odd))
}

// pack keeps the bytes from skip to skip+keep of each lane of the given size.
// AVX2 shuffles bytes within each half, so the halves are packed apart and then joined.
func (a *assembler) pack(x *Reg, size, keep, skip int) *Reg {
	const zero = 0x80
	index := bytes.Repeat([]byte{zero}, 32)
	for i := range 32 / size * keep {
		at := i/keep*size + skip + i%keep
		index[at/16*16+i] = byte(at % 16)
	}
	halves := a.vector("VPSHUFB", a.Constant(index), x)
	return a.short(16, "VPOR", low{a.ShiftOut(halves, 16), 16}, low{halves, 16})
}
