//go:build unix

package main

import (
	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
)

type engine = kernels.Engine

var elementwiseOps = map[string]binder{
	"copy": unary((*engine).Copy),
	"tril": triangle((*engine).Tril),
	"triu": triangle((*engine).Triu),

	"neg":         unary((*engine).Neg),
	"abs":         unary((*engine).Abs),
	"sign":        unary((*engine).Sign),
	"sqrt":        unary((*engine).Sqrt),
	"reciprocal":  unary((*engine).Reciprocal),
	"conj":        unary((*engine).Conj),
	"relu":        unary((*engine).Relu),
	"floor":       unary((*engine).Floor),
	"ceil":        unary((*engine).Ceil),
	"round":       unary((*engine).Round),
	"trunc":       unary((*engine).Trunc),
	"isnan":       unary((*engine).IsNaN),
	"isinf":       unary((*engine).IsInf),
	"logical_not": unary((*engine).LogicalNot),
	"bitwise_not": unary((*engine).BitwiseNot),

	"add":          binary((*engine).Add),
	"sub":          binary((*engine).Sub),
	"mul":          binary((*engine).Mul),
	"div":          binary((*engine).Div),
	"floor_divide": binary((*engine).FloorDivide),
	"trunc_divide": binary((*engine).TruncDivide),
	"remainder":    binary((*engine).Remainder),
	"fmod":         binary((*engine).Fmod),
	"minimum":      binary((*engine).Minimum),
	"maximum":      binary((*engine).Maximum),
	"eq":           binary((*engine).Eq),
	"ne":           binary((*engine).Ne),
	"lt":           binary((*engine).Lt),
	"le":           binary((*engine).Le),
	"gt":           binary((*engine).Gt),
	"ge":           binary((*engine).Ge),
	"logical_and":  binary((*engine).LogicalAnd),
	"logical_or":   binary((*engine).LogicalOr),
	"logical_xor":  binary((*engine).LogicalXor),
	"bitwise_and":  binary((*engine).BitwiseAnd),
	"bitwise_or":   binary((*engine).BitwiseOr),
	"bitwise_xor":  binary((*engine).BitwiseXor),
	"shift_left":   binary((*engine).ShiftLeft),
	"shift_right":  binary((*engine).ShiftRight),

	"where":      ternary((*engine).Where),
	"clamp":      ternary((*engine).Clamp),
	"quantize":   ternary((*engine).Quantize),
	"dequantize": ternary((*engine).Dequantize),

	"fuse": fuse,
}

func unary(op func(k *engine, out, x *strided.Tensor) error) binder {
	return func(k *engine, t operands, _ attrs) func() error {
		return func() error { return op(k, t.out[0], t.in[0]) }
	}
}

func binary(op func(k *engine, out, a, b *strided.Tensor) error) binder {
	return func(k *engine, t operands, _ attrs) func() error {
		return func() error { return op(k, t.out[0], t.in[0], t.in[1]) }
	}
}

func ternary(op func(k *engine, out, a, b, c *strided.Tensor) error) binder {
	return func(k *engine, t operands, _ attrs) func() error {
		a, b, c := t.in[0], t.optional(1), t.optional(2)
		return func() error { return op(k, t.out[0], a, b, c) }
	}
}

func triangle(op func(k *engine, out, x *strided.Tensor, diagonal int) error) binder {
	return func(k *engine, t operands, a attrs) func() error {
		return func() error { return op(k, t.out[0], t.in[0], a.Diagonal) }
	}
}
