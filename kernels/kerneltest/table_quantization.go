package kerneltest

import (
	"math"
	"math/big"
	"slices"

	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
	"github.com/stridewise/stridewise/strided/stridedtest"
)

// The dtypes of these rows are those of the quantized tensor and its zero point.
func quantizationOps() []Op {
	const f16, f32, f64 = strided.Float16, strided.Float32, strided.Float64
	small := []strided.DType{strided.Uint8, strided.Int8, strided.Int16, strided.Uint16}
	all := slices.Concat(small, Except(Integers, small...))
	domain := func(_ strided.DType, input int) Domain {
		if input == 1 {
			return Domain{Low: 0.01, High: 0.1}
		}
		return Domain{}
	}
	return []Op{
		Elementwise(Op{
			Name: "Quantize", Summary: "round(x ÷ scale) + zero point, saturated", Call: call3((*kernels.Engine).Quantize),
			DTypes: all, Vector: all, Domain: domain,
			Samples: func(g *Gen) []Sample {
				return []Sample{g.Mixed(g.DType, f16, f16, strided.Int8), g.Mixed(g.DType, f32, f32, strided.Int64)}
			},
			Refusals: func(g *Gen) []Refusal {
				return []Refusal{g.badMix(f32, f32, f32, g.DType), g.badMix(g.DType, f32, f32, f32), g.badMix(g.DType, strided.Complex64, f32, g.DType)}
			},
		}, Nary{Arity: 3, DTypes: []strided.DType{f32, f32}, Of: func(x []Value, _ any) Value {
			return stridedtest.Float(math.RoundToEven(float64(float32(x[0].Float()/x[1].Float()))) + x[2].Float())
		}}),
		Elementwise(Op{
			Name: "Dequantize", Summary: "(x − zero point) × scale", Call: call3((*kernels.Engine).Dequantize),
			DTypes: all, Vector: slices.Concat(small, []strided.DType{strided.Int32}), Domain: domain,
			Result: Always(f32), Bound: CorrectlyRounded,
			Samples: func(g *Gen) []Sample {
				return []Sample{g.Mixed(f16, g.DType, f16, strided.Uint8), g.Mixed(f64, g.DType, f64, g.DType)}
			},
			Refusals: func(g *Gen) []Refusal {
				return []Refusal{g.badMix(f32, f32, f32, g.DType), g.badMix(f32, g.DType, f32, f32), g.badMix(g.DType, g.DType, f32, g.DType)}
			},
		}, Nary{Arity: 3, DTypes: []strided.DType{0, f32}, Of: func(x []Value, _ any) Value {
			difference, _ := new(big.Int).Sub(bigOf(x[0]), bigOf(x[2])).Float64()
			return stridedtest.Float(difference * x[1].Float())
		}}),
	}
}

func bigOf(integer Value) *big.Int {
	if integer.Float() < 0 {
		return big.NewInt(integer.Int())
	}
	return new(big.Int).SetUint64(integer.Uint())
}
