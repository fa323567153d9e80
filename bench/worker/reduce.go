//go:build unix

package main

import (
	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
)

var reduceOps = map[string]binder{
	"sum":       overDims((*engine).Sum),
	"mean":      overDims((*engine).Mean),
	"prod":      overDims((*engine).Prod),
	"amax":      overDims((*engine).AMax),
	"amin":      overDims((*engine).AMin),
	"any":       overDims((*engine).Any),
	"all":       overDims((*engine).All),
	"norm":      overDims((*engine).Norm),
	"logsumexp": overDims((*engine).LogSumExp),
	"var": func(k *engine, t operands, a attrs) func() error {
		options := kernels.VarOptions{KeepDim: a.KeepDim, Correction: a.Correction}
		return func() error { return k.Var(t.out[0], t.in[0], a.Dims, options) }
	},

	"argmax": overDim((*engine).ArgMax),
	"argmin": overDim((*engine).ArgMin),
	"topk": func(k *engine, t operands, a attrs) func() error {
		options := kernels.TopKOptions{Smallest: !a.Largest}
		return func() error { return k.TopK(t.out[0], t.out[1], t.in[0], a.K, a.Dim, options) }
	},

	"cumsum":      alongDim((*engine).CumSum),
	"softmax":     alongDim((*engine).Softmax),
	"log_softmax": alongDim((*engine).LogSoftmax),
	"layer_norm": func(k *engine, t operands, a attrs) func() error {
		return func() error { return k.LayerNorm(t.out[0], t.in[0], t.optional(1), t.optional(2), a.NDims, a.Eps) }
	},
	"rms_norm": func(k *engine, t operands, a attrs) func() error {
		return func() error { return k.RMSNorm(t.out[0], t.in[0], t.optional(1), a.NDims, a.Eps) }
	},
	"group_norm": func(k *engine, t operands, a attrs) func() error {
		return func() error { return k.GroupNorm(t.out[0], t.in[0], t.optional(1), t.optional(2), a.Groups, a.Eps) }
	},
	"batch_norm": func(k *engine, t operands, a attrs) func() error {
		return func() error {
			return k.BatchNorm(t.out[0], t.in[0], t.in[1], t.in[2], t.optional(3), t.optional(4), a.Eps)
		}
	},
}

func overDims(op func(k *engine, out, x *strided.Tensor, dims []int, keepDim bool) error) binder {
	return func(k *engine, t operands, a attrs) func() error {
		return func() error { return op(k, t.out[0], t.in[0], a.Dims, a.KeepDim) }
	}
}

func overDim(op func(k *engine, out, x *strided.Tensor, dim int, keepDim bool) error) binder {
	return func(k *engine, t operands, a attrs) func() error {
		return func() error { return op(k, t.out[0], t.in[0], a.Dim, a.KeepDim) }
	}
}

func alongDim(op func(k *engine, out, x *strided.Tensor, dim int) error) binder {
	return func(k *engine, t operands, a attrs) func() error {
		return func() error { return op(k, t.out[0], t.in[0], a.Dim) }
	}
}
