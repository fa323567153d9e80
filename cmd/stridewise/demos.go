package main

import (
	"math"
	"math/rand/v2"

	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
)

// A demo is one op on one awkward layout.
type demo struct {
	name     string
	op       op
	operands func() operands
}

// operands are a float32 output, and inputs of float32 or uint8. A unary op has no b.
type operands struct{ out, a, b *strided.Tensor }

// An op is a call of the library, and what it should give for one element.
type op struct {
	call      func(k *kernels.Engine, t operands) error
	want      func(a, b float64) float64
	tolerance float64 // relative; 0 asks for the nearest float32
}

func unary(call func(k *kernels.Engine, out, x *strided.Tensor) error, want func(float64) float64, tolerance float64) op {
	return op{
		call:      func(k *kernels.Engine, t operands) error { return call(k, t.out, t.a) },
		want:      func(a, _ float64) float64 { return want(a) },
		tolerance: tolerance,
	}
}

func binary(call func(k *kernels.Engine, out, a, b *strided.Tensor) error, want func(a, b float64) float64) op {
	return op{call: func(k *kernels.Engine, t operands) error { return call(k, t.out, t.a, t.b) }, want: want}
}

var (
	copyOp = unary((*kernels.Engine).Copy, func(x float64) float64 { return x }, 0)
	relu   = unary((*kernels.Engine).Relu, func(x float64) float64 { return max(x, 0) }, 0)
	exp    = unary((*kernels.Engine).Exp, math.Exp, 1e-6)
	add    = binary((*kernels.Engine).Add, func(a, b float64) float64 { return a + b })
	sub    = binary((*kernels.Engine).Sub, func(a, b float64) float64 { return a - b })
	mul    = binary((*kernels.Engine).Mul, func(a, b float64) float64 { return a * b })
)

var demos = []demo{
	{"Copy, NHWC to NCHW", copyOp, func() operands {
		return into(floats(1, 56, 56, 64).Permute(0, 3, 1, 2), nil)
	}},
	{"Copy, matrix transposed", copyOp, func() operands {
		return into(floats(1000, 1000).Transpose(0, 1), nil)
	}},
	{"Add, one side transposed", add, func() operands {
		return into(floats(384, 384), floats(384, 384).Transpose(0, 1))
	}},
	{"Add, bias on 7x7 planes", add, func() operands {
		return into(floats(8, 512, 7, 7), floats(512, 1, 1))
	}},
	{"Mul, by a row of 3", mul, func() operands {
		return into(floats(224, 224, 3), floats(3))
	}},
	{"Sub, RGBA bytes to planes", sub, func() operands {
		rgba := random(func(r *rand.Rand) uint8 { return uint8(r.Uint32()) }, 224, 224, 4)
		return into(rgba.Slice(2, 0, 3).Permute(2, 0, 1), floats(3, 1, 1))
	}},
	{"Relu, every other column", relu, func() operands {
		return into(floats(384, 768).Step(1, 2), nil)
	}},
	{"Exp, cropped and mirrored", exp, func() operands {
		return into(floats(384, 400).Slice(1, 7, 390).Flip(1), nil)
	}},
}

// into adds a row-major output of a's shape.
func into(a, b *strided.Tensor) operands {
	return operands{strided.New(strided.Float32, a.Shape()...), a, b}
}

func floats(shape ...int) *strided.Tensor {
	return random(func(r *rand.Rand) float32 { return 8*r.Float32() - 4 }, shape...)
}

// source is seeded, so that a wrong answer comes back on the next run.
var source = rand.New(rand.NewPCG(1, 2))

func random[T strided.Element](draw func(*rand.Rand) T, shape ...int) *strided.Tensor {
	t := strided.New(strided.DTypeOf[T](), shape...)
	data, _ := strided.Data[T](t) // if New has failed, t carries the error to the op
	for i := range data {
		data[i] = draw(source)
	}
	return t
}
