//go:build unix

package main

import "github.com/stridewise/stridewise/kernels"

var mathOps = map[string]binder{
	"exp":   unary((*engine).Exp),
	"expm1": unary((*engine).Expm1),
	"log":   unary((*engine).Log),
	"log1p": unary((*engine).Log1p),
	"rsqrt": unary((*engine).Rsqrt),
	"pow":   binary((*engine).Pow),
	"sin":   unary((*engine).Sin),
	"cos":   unary((*engine).Cos),
	"atan2": binary((*engine).Atan2),
	"tanh":  unary((*engine).Tanh),
	"erf":   unary((*engine).Erf),

	"sigmoid":     unary((*engine).Sigmoid),
	"silu":        unary((*engine).Silu),
	"softplus":    unary((*engine).Softplus),
	"gelu":        unary((*engine).Gelu),
	"gelu_tanh":   unary((*engine).GeluTanh),
	"hardsigmoid": unary((*engine).Hardsigmoid),
	"hardswish":   unary((*engine).Hardswish),
	"elu": func(k *kernels.Engine, t operands, a attrs) func() error {
		return func() error { return k.Elu(t.out[0], t.in[0], a.Alpha) }
	},
	"leaky_relu": func(k *kernels.Engine, t operands, a attrs) func() error {
		return func() error { return k.LeakyRelu(t.out[0], t.in[0], a.Slope) }
	},
}
