//go:build unix

package main

import "github.com/stridewise/stridewise/kernels"

var gemmOps = map[string]binder{
	"matmul":    binary((*engine).MatMul),
	"linear":    linear,
	"attention": attention,
}

// activations holds those that a request may name. The empty name is none.
var activations = map[string]kernels.Activation{
	"relu": kernels.ReluActivation(),
	"gelu": kernels.GeluActivation(),
	"silu": kernels.SiluActivation(),
}

func linear(k *engine, t operands, a attrs) func() error {
	w, options := t.in[1], kernels.LinearOptions{Activation: activations[a.Activation]}
	if t.isConst[1] {
		w = k.PackLinear(w)
	}
	return func() error { return k.Linear(t.out[0], t.in[0], w, t.optional(2), t.optional(3), options) }
}

func attention(k *engine, t operands, a attrs) func() error {
	options := kernels.AttentionOptions{Causal: a.Causal}
	if a.Scale != nil {
		options.Scale = *a.Scale
	}
	return func() error { return k.Attention(t.out[0], t.in[0], t.in[1], t.in[2], t.optional(3), options) }
}
