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

	"add":  binary((*engine).Add),
	"sub":  binary((*engine).Sub),
	"mul":  binary((*engine).Mul),
	"div":  binary((*engine).Div),
	"relu": unary((*engine).Relu),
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

func triangle(op func(k *engine, out, x *strided.Tensor, diagonal int) error) binder {
	return func(k *engine, t operands, a attrs) func() error {
		return func() error { return op(k, t.out[0], t.in[0], a.Diagonal) }
	}
}
