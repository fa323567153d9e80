package kernels

import (
	"fmt"
	"math"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/dispatch/scalar"
	"github.com/stridewise/stridewise/strided"
)

// Quantize sets out, of any integer dtype, to round(x / scale) + zeroPoint. The quotient is
// a float32, and its ties go to even. The sum saturates at the output's range, and NaN gives 0.
//
// The scale and the zero point, an integer, broadcast: give them rank 0 for one pair
// for the tensor, or a shape such as [channels, 1, 1] for one pair for each channel.
func (k *Engine) Quantize(out, x, scale, zeroPoint *strided.Tensor) error {
	if err := k.checkAffine("the output", out, out, x, scale, zeroPoint); err != nil {
		return named("Quantize", err)
	}
	if quantize.VectorLoop(k.exec.ISA, out.DType()) != nil && isSmall(zeroPoint) {
		return k.run("Quantize", &quantize, out.DType(), out, x, scale, zeroPoint)
	}
	return k.run("Quantize", &quantizeWide, strided.Float64, out, x, scale, zeroPoint)
}

var (
	// quantize is a shorter way to the small integers, and has vector loops only.
	quantize = elementwise{Op: dispatch.Op{
		Vector: &asm.Quantize, Cost: 4, Fixed: dtypes{0, strided.Float32, strided.Float32, strided.Float32},
	}}
	// quantizeWide gives a float64, which saturates on its way to the output.
	quantizeWide = elementwise{Op: dispatch.Op{
		Vector: &asm.QuantizeWide, Cost: 4, Fixed: dtypes{0, strided.Float32, strided.Float32},
		Scalar: scalar.Loop(func(_ strided.DType, a *asm.Args) {
			scalar.Each3(a, func(x, scale float32, zero float64) float64 { return math.RoundToEven(float64(x/scale)) + zero })
		}),
	}}
)

// Dequantize sets out, a float, to (x - zeroPoint) * scale, for integers x and zeroPoint.
// Their difference is exact and never wraps. The inputs broadcast, as for [Engine.Quantize].
func (k *Engine) Dequantize(out, x, scale, zeroPoint *strided.Tensor) error {
	err := k.checkAffine("input 1", x, out, x, scale, zeroPoint)
	if err == nil {
		err = checkKind(out.DType(), strided.Float32)
	}
	if err != nil {
		return named("Dequantize", err)
	}
	op, compute := &dequantize, x.DType()
	inFloat64 := out.DType().Part() == strided.Float64 || scale.DType() == strided.Float64 && scale.Rank() > 0
	switch {
	case inFloat64 || compute.Size() > 2 || !isSmall(zeroPoint):
		if compute, err = resultType(x, zeroPoint); err != nil {
			return named("Dequantize", err)
		}
		op, compute = &dequantizeWide, max(compute, strided.Int32)
		if compute == strided.Uint32 {
			compute = strided.Int64
		}
	case op.VectorLoop(k.exec.ISA, compute) == nil:
		compute = strided.Float32
	}
	return k.run("Dequantize", op, compute, out, x, scale, zeroPoint)
}

var (
	dequantize = elementwise{Op: dispatch.Op{
		Vector: &asm.Dequantize, Fixed: dtypes{strided.Float32, 0, strided.Float32, strided.Float32},
		Scalar: &scalar.Ternary{Float: func(x, scale, zero float64) float64 { return (x - zero) * scale }},
	}}
	dequantizeWide = elementwise{Op: dispatch.Op{
		Vector: &asm.DequantizeWide, Fixed: dtypes{strided.Float64, 0, strided.Float64},
		Scalar: scalar.Loop(func(dtype strided.DType, a *asm.Args) {
			switch dtype {
			case strided.Int32:
				scalar.Each3(a, scaledDifference[int32])
			case strided.Int64:
				scalar.Each3(a, scaledDifference[int64])
			default:
				scalar.Each3(a, scaledDifference[uint64])
			}
		}),
	}}
)

func scaledDifference[T int32 | int64 | uint64](x T, scale float64, zero T) float64 {
	if x < zero {
		return -float64(uint64(zero)-uint64(x)) * scale
	}
	return float64(uint64(x)-uint64(zero)) * scale
}

// isSmall reports whether an integer tensor is sure to fit in 16 bits, so that float32 sums with it are exact.
func isSmall(x *strided.Tensor) bool {
	return x.DType().Size() <= 2 || x.Len() == 1 && (holds(strided.Int16, x) || holds(strided.Uint16, x))
}

// checkAffine checks the operands of Quantize or Dequantize, one of which, in the given role, is the quantized one.
func (k *Engine) checkAffine(role string, quantized, out, x, scale, zeroPoint *strided.Tensor) error {
	if err := k.check(out, x, scale, zeroPoint); err != nil {
		return err
	}
	switch {
	case quantized.DType().Kind() != strided.KindInt:
		return fmt.Errorf("%w: %s is %v, not an integer", strided.ErrDType, role, quantized.DType())
	case zeroPoint.DType().Kind() != strided.KindInt:
		return fmt.Errorf("%w: the zero point is %v, not an integer", strided.ErrDType, zeroPoint.DType())
	}
	return allReal([]*strided.Tensor{x, scale})
}
