// Package adapter runs the heavy operators of gonnx, an ONNX runtime, on Stridewise's kernels.
//
// It goes in through the runtime's own hook, Model.GetOperator. gonnx still loads the model,
// walks the graph, checks each node, and runs whatever the kernels here do not take.
package adapter

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/advancedclimatesystems/gonnx"
	"github.com/advancedclimatesystems/gonnx/onnx"
	"github.com/advancedclimatesystems/gonnx/ops"
	"gorgonia.org/tensor"

	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
)

// Accelerate makes the model run its heavy float operators on k, and adds those of [Complete].
// The first run packs the weights.
func Accelerate(model *gonnx.Model, k *kernels.Engine) {
	Complete(model, k)
	a, host := newAdapter(model, k), model.GetOperator
	model.GetOperator = func(name string) (ops.Operator, error) {
		op, err := host(name)
		if run := heavy[name]; run != nil && err == nil {
			return &operator{Operator: op, adapter: a, run: run}, nil
		}
		return op, err
	}
}

// Complete adds only what gonnx lacks and image models need: Pad, GlobalAveragePool, and Cast from uint8.
func Complete(model *gonnx.Model, k *kernels.Engine) {
	a, host := newAdapter(model, k), model.GetOperator
	model.GetOperator = func(name string) (ops.Operator, error) {
		if op, ok := lacking[name]; ok {
			return &operator{Operator: op, adapter: a, run: op.run}, nil
		}
		op, err := host(name)
		if name == "Cast" && err == nil {
			op = byteCast{op, k}
		}
		return op, err
	}
}

// An adapter holds what outlives a run: gonnx makes its operators afresh for each.
type adapter struct {
	engine    *kernels.Engine
	constants []string // the names of the model's weights
	packed    sync.Map // from a node to its packed weights
}

func newAdapter(model *gonnx.Model, k *kernels.Engine) *adapter {
	return &adapter{engine: k, constants: model.ParamNames()}
}

// A kernel computes a node. It leaves the node to gonnx by returning errors.ErrUnsupported.
type kernel func(o *operator, out *strided.Tensor, in []*strided.Tensor) error

// An operator is one of gonnx's, with another Apply.
type operator struct {
	ops.Operator
	*adapter
	run  kernel
	node *onnx.NodeProto
}

func (o *operator) Init(node *onnx.NodeProto) error {
	o.node = node
	return o.Operator.Init(node)
}

func (o *operator) Apply(inputs []tensor.Tensor) ([]tensor.Tensor, error) {
	result, err := o.compute(inputs)
	if errors.Is(err, errors.ErrUnsupported) {
		return o.Operator.Apply(inputs)
	} else if err != nil {
		return nil, fmt.Errorf("the node that makes %q: %w", o.node.GetOutput(), err)
	}
	return []tensor.Tensor{result}, nil
}

func (o *operator) compute(inputs []tensor.Tensor) (tensor.Tensor, error) {
	in := make([]*strided.Tensor, len(inputs))
	for i, input := range inputs {
		in[i] = wrap(input)
	}
	if in[0].DType().Kind() != strided.KindFloat {
		return nil, errors.ErrUnsupported
	}
	out := strided.AutoContiguous(in[0].DType()) // gonnx's own operators assume row-major
	if err := o.run(o, out, in); err != nil {
		return nil, err
	}
	return unwrap(out, inputs[0].Dtype())
}

// isConstant reports whether the node's input i is one of the model's weights.
func (o *operator) isConstant(i int) bool { return slices.Contains(o.constants, o.node.GetInput()[i]) }

// weights returns the node's second input, w, which it packs once if that is a constant.
func (o *operator) weights(w *strided.Tensor, pack func(*strided.Tensor) *strided.Tensor) *strided.Tensor {
	if packed, ok := o.packed.Load(o.node); ok {
		return packed.(*strided.Tensor)
	}
	if o.isConstant(1) {
		w = pack(w)
		o.packed.Store(o.node, w)
	}
	return w
}

// attribute returns nil if the node has none of that name. Its getters then return zeros.
func (o *operator) attribute(name string) *onnx.AttributeProto {
	for _, attribute := range o.node.GetAttribute() {
		if attribute.GetName() == name {
			return attribute
		}
	}
	return nil
}
