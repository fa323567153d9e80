package kernels

import (
	"math"

	"github.com/stridewise/stridewise/gen/output"
	"github.com/stridewise/stridewise/gen/vec"
)

// quantizeFile has loops for the small integers, whose sums and differences are
// exact in float32, and wide forms in float64 for the rest.
func quantizeFile() output.File {
	small := []dtype{i8, u8, i16, u16}
	return elementwiseFile("quantize",
		ternary("Quantize", quantize, small).fixing(map[int]dtype{1: f32, 2: f32, 3: f32}).
			taking(shortcut{dtypes: small[:2], prepare: quantizeByOneScale, serves: isModestScale}),
		ternary("QuantizeWide", quantize, []dtype{f64}).fixing(map[int]dtype{1: f32, 2: f32}),
		ternary("Dequantize", dequantize, small).fixing(map[int]dtype{0: f32, 2: f32, 3: f32}).
			taking(shortcut{dtypes: small[:2], prepare: dequantizeByOneScale}),
		ternary("DequantizeWide", dequantize, []dtype{i32}).fixing(map[int]dtype{0: f64, 2: f64}),
	)
}

// quantize divides, since a product with the reciprocal would round some ties the other way.
func quantize(x, scale, zero vec.Value) vec.Value {
	return x.Div(scale).Round().To(zero.Type).Add(zero)
}

func isModestScale(numbers ...vec.Value) vec.Mask {
	return isOutside(numbers[0], 0x1p-64, 0x1p64).Not()
}

// quantizeByOneScale gives the bits of quantize with no division in its loop. A product with the
// reciprocal, corrected once by what it leaves over, is the correctly rounded quotient as
// long as nothing overflows or underflows. So x is first confined to what does not saturate.
func quantizeByOneScale(out vec.Type, numbers ...vec.Value) formula {
	scale, zero := numbers[0], numbers[1]
	inverse := reciprocal(scale)
	standsFor := func(integer float64) vec.Value { return zero.Like(integer).Sub(zero).Mul(scale) }
	least, end := vec.Limits(out)
	low, high, forNaN := standsFor(least), standsFor(end-1), standsFor(0)

	// A sum with this is rounded to a whole number, which its low bits then hold.
	const rounder = 0x1.8p23
	offset := zero.To(vec.I32).Sub(int(math.Float32bits(rounder)))
	return func(in ...vec.Value) vec.Value {
		x := in[0]
		if out.IsSigned() {
			x = x.IsNaN().Select(forNaN, x)
		}
		x = x.NumberAtLeast(low).AtMost(high)
		q := x.Mul(inverse)
		q = q.NegMulAdd(scale, x).MulAdd(inverse, q)
		return q.Add(rounder).As(vec.I32).Add(offset).Pack(out)
	}
}

func dequantize(x, scale, zero vec.Value) vec.Value {
	return x.To(scale.Type).Sub(zero.To(scale.Type)).Mul(scale)
}

func dequantizeByOneScale(_ vec.Type, numbers ...vec.Value) formula {
	scale, zero := numbers[0], numbers[1].To(vec.I32)
	return func(in ...vec.Value) vec.Value { return in[0].To(vec.I32).Sub(zero).To(vec.F32).Mul(scale) }
}
