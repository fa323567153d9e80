//go:build unix

package main

import "github.com/stridewise/stridewise/kernels"

var convOps = map[string]binder{
	"conv":           conv,
	"conv_transpose": convTranspose,
}

func conv(k *engine, t operands, a attrs) func() error {
	w, options := t.in[1], kernels.ConvOptions{
		Stride: a.Stride, Dilation: a.Dilation, Padding: a.Before, PaddingAfter: a.After,
		Groups: a.Groups, Activation: activations[a.Activation],
	}
	if t.isConst[1] {
		w = k.PackConv(w, options)
	}
	return func() error { return k.Conv(t.out[0], t.in[0], w, t.optional(2), t.optional(3), options) }
}

func convTranspose(k *engine, t operands, a attrs) func() error {
	options := kernels.ConvTransposeOptions{Stride: a.Stride, Dilation: a.Dilation, Padding: a.Before, Groups: a.Groups}
	for _, after := range a.After { // a request gives output padding as a negative crop
		options.PaddingAfter = append(options.PaddingAfter, max(after, 0))
		options.OutputPadding = append(options.OutputPadding, -min(after, 0))
	}
	return func() error { return k.ConvTranspose(t.out[0], t.in[0], t.in[1], t.optional(2), options) }
}
