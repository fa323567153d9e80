package kernels

import (
	"github.com/stridewise/stridewise/gen/output"
	"github.com/stridewise/stridewise/gen/vec"
)

// quantizeFile has loops for the small integers, whose sums and differences are
// exact in float32, and wide forms in float64 for the rest.
func quantizeFile() output.File {
	small := []dtype{i8, u8, i16, u16}
	return elementwiseFile("quantize",
		ternary("Quantize", quantize, small).fixing(map[int]dtype{1: f32, 2: f32, 3: f32}),
		ternary("QuantizeWide", quantize, []dtype{f64}).fixing(map[int]dtype{1: f32, 2: f32}),
		ternary("Dequantize", dequantize, small).fixing(map[int]dtype{0: f32, 2: f32, 3: f32}),
		ternary("DequantizeWide", dequantize, []dtype{i32}).fixing(map[int]dtype{0: f64, 2: f64}),
	)
}

// quantize divides, since a product with the reciprocal would round some ties the other way.
func quantize(x, scale, zero vec.Value) vec.Value {
	return x.Div(scale).Round().To(zero.Type).Add(zero)
}

func dequantize(x, scale, zero vec.Value) vec.Value {
	return x.To(scale.Type).Sub(zero.To(scale.Type)).Mul(scale)
}
