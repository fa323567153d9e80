//go:build unix

package main

import (
	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
)

var windowOps = map[string]binder{
	"cat": func(k *engine, t operands, a attrs) func() error {
		return func() error { return k.Cat(t.out[0], t.in, a.Dim) }
	},
	"pad": func(k *engine, t operands, a attrs) func() error {
		modes := map[string]kernels.PadMode{"reflect": kernels.PadReflect, "replicate": kernels.PadReplicate}
		value, options := strided.Scalar(a.Value), kernels.PadOptions{Before: a.Before, After: a.After, Mode: modes[a.Mode]}
		return func() error { return k.Pad(t.out[0], t.in[0], value, options) }
	},
	"index_select": func(k *engine, t operands, a attrs) func() error {
		return func() error { return k.IndexSelect(t.out[0], t.in[0], t.in[1], a.Dim) }
	},
	"gather": func(k *engine, t operands, a attrs) func() error {
		return func() error { return k.Gather(t.out[0], t.in[0], t.in[1], a.Dim) }
	},
	"scatter": func(k *engine, t operands, a attrs) func() error {
		return func() error { return k.Scatter(t.out[0], t.in[0], t.in[1], t.in[2], a.Dim) }
	},
	"max_pool": pool((*engine).MaxPool),
	"avg_pool": pool((*engine).AvgPool),
	"resize": func(k *engine, t operands, a attrs) func() error {
		options := kernels.ResizeOptions{Size: a.Size, AlignCorners: a.AlignCorners}
		if a.Mode == "linear" {
			options.Mode = kernels.ResizeLinear
		}
		return func() error { return k.Resize(t.out[0], t.in[0], options) }
	},
	"rope": func(k *engine, t operands, a attrs) func() error {
		return func() error { return k.Rope(t.out[0], t.in[0], t.in[1], t.in[2], a.Interleaved) }
	},
}

func pool(op func(k *engine, out, x *strided.Tensor, options kernels.PoolOptions) error) binder {
	return func(k *engine, t operands, a attrs) func() error {
		options := kernels.PoolOptions{
			Kernel: a.Kernel, Stride: a.Stride, Dilation: a.Dilation, Padding: a.Padding,
			CeilMode: a.CeilMode, CountPadding: a.CountIncludePad,
		}
		return func() error { return op(k, t.out[0], t.in[0], options) }
	}
}
