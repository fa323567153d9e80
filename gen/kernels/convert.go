package kernels

import (
	"slices"

	"github.com/stridewise/stridewise/gen/abi"
	"github.com/stridewise/stridewise/gen/loop"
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
	{boolean, []dtype{i8.and(u8), i32.and(u32), f32}},
	{i8, []dtype{boolean, i16.and(u16), i32.and(u32), f32}},
	{u8, []dtype{boolean, i16.and(u16), i32.and(u32), f32}},
	{i16, []dtype{i32.and(u32), f32}},
	{u16, []dtype{i32.and(u32), f32}},
	{i32, slices.Concat([]dtype{boolean, i8.and(u8), i16.and(u16), i64.and(u64)}, floats)},
	{u32, slices.Concat([]dtype{i64.and(u64)}, floats)},
	{i64, slices.Concat([]dtype{boolean, i8.and(u8), i16.and(u16), i32.and(u32)}, floats)},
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
	case from == f64 && to.isNarrow():
		// The bits that no narrow float has are folded into one, so that float32 holds the rest exactly.
		const low = vec.Bits(1<<40 - 1)
		bits := x.As(vec.U64)
		return bits.And(low).Add(low).Or(bits).AndNot(low).As(vec.F64).To(vec.F32).To(to.lane)
	case from == f32 && !to.lane.IsFloat() && to.lane.Size() < 4:
		return stored(x, to.lane)
	case from.lane.IsFloat() && !to.lane.IsFloat():
		return x.Saturate(to.lane)
	}
	return x.To(to.lane)
}
