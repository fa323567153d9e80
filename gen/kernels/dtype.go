package kernels

import (
	"slices"

	"github.com/stridewise/stridewise/gen/vec"
)

// A dtype is a tensor's element type, as a loop sees it.
type dtype struct {
	name  string // as package abi spells it
	lane  vec.Type
	parts int    // lanes in one element
	twin  string // another dtype that the same loop serves
}

func realType(name string, lane vec.Type) dtype { return dtype{name: name, lane: lane, parts: 1} }

var (
	boolean   = realType("Bool", vec.U8)
	i8, u8    = realType("Int8", vec.I8), realType("Uint8", vec.U8)
	i16, u16  = realType("Int16", vec.I16), realType("Uint16", vec.U16)
	i32, u32  = realType("Int32", vec.I32), realType("Uint32", vec.U32)
	i64, u64  = realType("Int64", vec.I64), realType("Uint64", vec.U64)
	f16, bf16 = realType("Float16", vec.F16), realType("BFloat16", vec.BF16)
	f32, f64  = realType("Float32", vec.F32), realType("Float64", vec.F64)

	c32  = dtype{name: "Complex32", lane: vec.F16, parts: 2}
	c64  = dtype{name: "Complex64", lane: vec.F32, parts: 2}
	c128 = dtype{name: "Complex128", lane: vec.F64, parts: 2}
)

// The sets of dtypes that ops take.
var (
	floats    = []dtype{f32, f64}
	complexes = []dtype{c64, c128}
	signed    = []dtype{i8, i16, i32, i64}
	unsigned  = []dtype{u8, u16, u32, u64}
	integers  = slices.Concat(signed, unsigned)
	reals     = slices.Concat(floats, integers)
	// signless is the integers, for an op that gives the same bits with or without a sign.
	signless = []dtype{i8.and(u8), i16.and(u16), i32.and(u32), i64.and(u64)}
	// narrow dtypes widen to float32 in registers. For an op without loops on them, the executor widens a tile.
	narrow = []dtype{f16, bf16}
)

func (d dtype) and(twin dtype) dtype {
	d.twin = twin.name
	return d
}

// isNarrow reports whether the dtype is stored in 16 bits and computed in float32.
func (d dtype) isNarrow() bool { return d.lane == vec.F16 || d.lane == vec.BF16 }

// unsignedLike returns the unsigned integer with the size of d, which is 8 bytes at most.
func unsignedLike(d dtype) dtype { return unsigned[d.lane.Log()+d.parts-1] }
