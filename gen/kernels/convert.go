package kernels

import (
	"slices"

	"github.com/stridewise/stridewise/gen/abi"
	"github.com/stridewise/stridewise/gen/loop"
	"github.com/stridewise/stridewise/gen/machine"
	"github.com/stridewise/stridewise/gen/output"
	"github.com/stridewise/stridewise/gen/vec"
)

func convertFile() output.File {
	return output.File{Name: "convert", Descriptors: []output.Descriptor{{
		Name: "Convert", Doc: "holds the conversions that take one pass. Others go through one of these dtypes.",
		Type: "Conversions", Entry: conversions,
	}}}
}

// targets lists what each dtype converts to. Most pairs meet at float32 or
// int32, which keeps the loops to a few for each dtype.
var targets = []struct {
	from dtype
	to   []dtype
}{
	{boolean, []dtype{i8.and(u8), i16.and(u16), i32.and(u32), f32}},
	{i8, []dtype{boolean, i16.and(u16), i32.and(u32), f32}},
	{u8, []dtype{boolean, i16.and(u16), i32.and(u32), f32}},
	{i16, []dtype{boolean, i8.and(u8), i32.and(u32), f32}},
	{u16, []dtype{i32.and(u32), f32}},
	{i32, slices.Concat([]dtype{boolean, i8.and(u8), i16.and(u16), i64.and(u64)}, narrow, floats)},
	{u32, slices.Concat([]dtype{i64.and(u64)}, floats)},
	{i64, slices.Concat([]dtype{boolean, i8.and(u8), i16.and(u16), i32.and(u32)}, narrow, floats)},
	{u64, floats},
	{f16, []dtype{f32}},
	{bf16, []dtype{f32}},
	{f32, slices.Concat([]dtype{boolean, f64}, narrow, integers)},
	{f64, []dtype{boolean, f16, bf16, f32, i8, u8, i16, u16, i32, i64}},
	{c32, []dtype{c64}},
	{c64, []dtype{c32, c128}},
	{c128, []dtype{c64}},
}

func conversions(b *output.Backend) (table output.Literal) {
	for _, row := range targets {
		var loops output.Literal
		for _, to := range row.to {
			name := output.LoopIfAble[abi.Args](b, row.from.name+"To"+to.name, func(f *vec.Func) {
				f.Fit(row.from.lane, to.lane)
				loop.Elementwise(f, to.lane, []vec.Type{row.from.lane}, to.parts, func(in ...vec.Value) vec.Value {
					return convert(in[0], row.from, to)
				})
			})
			loops.Set(to.name, name)
			if to.twin != "" {
				loops.Set(to.twin, name)
			}
		}
		table.Set(row.from.name, loops)
	}
	return table
}

func convert(x vec.Value, from, to dtype) vec.Value {
	switch {
	case to == boolean:
		return x.NotEqual(0).Bools()
	case from == boolean:
		return x.AtMost(1).To(to.lane)
	case (from == i16 || from == i32) && to.lane.IsSigned() && to.lane.Size() < from.lane.Size():
		return x.And(1<<(8*to.lane.Size()) - 1).Pack(to.lane.Unsigned())
	case from == f32 && to.lane.Size() < 4:
		return stored(x, to.lane)
	case from.lane.IsFloat() && to.lane.Size() == 8 && !to.lane.IsFloat() && !x.Func().Has(machine.LongFloats, vec.F64):
		return floatToLong(x, to.lane)
	case from.lane.IsFloat() && !to.lane.IsFloat():
		return x.Saturate(to.lane)
	case from == i32 && to == bf16, from == i64 && (to.isNarrow() || to == f32 && !x.Func().Has(machine.LongFloats, vec.F32)):
		return stored(roundedInteger(x, to.lane), to.lane)
	}
	return x.To(to.lane)
}

// floatToLong is Saturate for a target that converts only to int32, which most numbers fit.
func floatToLong(x vec.Value, to vec.Type) vec.Value {
	size := bitsOf(x) // of a negative number too, if the integer has no sign
	if to.IsSigned() {
		size = bitsOf(x.Abs())
	}
	large := size.Shr(1).As(x.Type.Signed()).Greater(formatOf(x).bits(0x1p30) >> 1)
	return large.Either(func(in ...vec.Value) vec.Value { return in[0].Saturate(to) },
		func() vec.Value { return x.To(vec.I32).To(to) }, x)
}

// roundedInteger returns a float32 that rounds to the given float as x does. Most integers are one exactly.
func roundedInteger(x vec.Value, to vec.Type) vec.Value {
	large := bitsOf(x).Add(1 << 24).Shr(25).As(x.Type).Greater(0)
	return large.Either(func(in ...vec.Value) vec.Value { return in[0].To(to).To(vec.F32) },
		func() vec.Value { return x.To(vec.I32).To(vec.F32) }, x)
}
