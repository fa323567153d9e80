package adapter

import (
	"errors"
	"fmt"

	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
)

// heavy holds the kernels that take the place of gonnx's own.
var heavy = map[string]kernel{
	"Add":       binary((*kernels.Engine).Add),
	"Sub":       binary((*kernels.Engine).Sub),
	"Mul":       binary((*kernels.Engine).Mul),
	"Div":       binary((*kernels.Engine).Div),
	"Relu":      unary((*kernels.Engine).Relu),
	"Sigmoid":   unary((*kernels.Engine).Sigmoid),
	"Tanh":      unary((*kernels.Engine).Tanh),
	"Softmax":   (*operator).softmax,
	"Conv":      (*operator).conv,
	"Gemm":      (*operator).gemm,
	"MatMul":    (*operator).matMul,
	"Concat":    (*operator).concat,
	"Transpose": (*operator).transpose,
	"Slice":     (*operator).slice,
}

func unary(op func(k *kernels.Engine, out, x *strided.Tensor) error) kernel {
	return func(o *operator, out *strided.Tensor, in []*strided.Tensor) error {
		return op(o.engine, out, in[0])
	}
}

func binary(op func(k *kernels.Engine, out, a, b *strided.Tensor) error) kernel {
	return func(o *operator, out *strided.Tensor, in []*strided.Tensor) error {
		return op(o.engine, out, in[0], in[1])
	}
}

func (o *operator) softmax(out *strided.Tensor, in []*strided.Tensor) error {
	dim := -1
	if axis := o.attribute("axis"); axis != nil {
		dim = int(axis.GetI())
	}
	return o.engine.Softmax(out, in[0], dim)
}

func (o *operator) conv(out *strided.Tensor, in []*strided.Tensor) error {
	if mode := o.attribute("auto_pad"); mode != nil && string(mode.GetS()) != "NOTSET" {
		return errors.ErrUnsupported
	}
	pads := ints(o.attribute("pads").GetInts())
	options := kernels.ConvOptions{
		Stride:       ints(o.attribute("strides").GetInts()),
		Dilation:     ints(o.attribute("dilations").GetInts()),
		Padding:      pads[:len(pads)/2],
		PaddingAfter: pads[len(pads)/2:],
	}
	w := o.weights(in[1], func(w *strided.Tensor) *strided.Tensor { return o.engine.PackConv(w, options) })
	return o.engine.Conv(out, in[0], w, in[2], nil, options)
}

func (o *operator) gemm(out *strided.Tensor, in []*strided.Tensor) error {
	for _, name := range []string{"alpha", "beta"} {
		if factor := o.attribute(name); factor != nil && factor.GetF() != 1 {
			return errors.ErrUnsupported
		}
	}
	x, w := in[0], in[1]
	if o.attribute("transA").GetI() != 0 {
		x = x.Transpose(0, 1)
	}
	if o.attribute("transB").GetI() == 0 {
		w = w.Transpose(0, 1)
	}
	return o.linear(out, x, w, in[2])
}

func (o *operator) matMul(out *strided.Tensor, in []*strided.Tensor) error {
	if in[1].Rank() == 2 && o.isConstant(1) {
		return o.linear(out, in[0], in[1].Transpose(0, 1), nil)
	}
	return o.engine.MatMul(out, in[0], in[1])
}

// linear passes the addend as the residual, which may have any shape that broadcasts.
func (o *operator) linear(out, x, w, addend *strided.Tensor) error {
	return o.engine.Linear(out, x, o.weights(w, o.engine.PackLinear), nil, addend, kernels.LinearOptions{})
}

func (o *operator) concat(out *strided.Tensor, in []*strided.Tensor) error {
	return o.engine.Cat(out, in, int(o.attribute("axis").GetI()))
}

func (o *operator) transpose(out *strided.Tensor, in []*strided.Tensor) error {
	return o.engine.Copy(out, in[0].Permute(ints(o.attribute("perm").GetInts())...))
}

func (o *operator) slice(out *strided.Tensor, in []*strided.Tensor) error {
	var lists [4][]int
	for i := range lists {
		var err error
		if lists[i], err = integers(o.engine, in[1+i]); err != nil {
			return err
		}
		if lists[i] != nil && len(lists[i]) != len(lists[0]) {
			return fmt.Errorf("a slice has the starts %v, but also the list %v", lists[0], lists[i])
		}
	}
	x, starts, ends, axes, steps := in[0], lists[0], lists[1], lists[2], lists[3]
	for i := range ends {
		dim, step := i, 1
		if axes != nil {
			dim = axes[i]
		}
		if steps != nil {
			step = steps[i]
		}
		if step < 0 {
			return errors.ErrUnsupported
		}
		size := x.Dim(dim) // ONNX clamps a bound that is out of range
		x = x.Slice(dim, min(max(starts[i], -size), size), min(max(ends[i], -size), size)).Step(dim, step)
	}
	return o.engine.Copy(out, x)
}
