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
	"rope": func(k *engine, t operands, a attrs) func() error {
		return func() error { return k.Rope(t.out[0], t.in[0], t.in[1], t.in[2], a.Interleaved) }
	},
}
