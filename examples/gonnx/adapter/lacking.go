package adapter

import (
	"errors"
	"fmt"

	"github.com/advancedclimatesystems/gonnx/onnx"
	"github.com/advancedclimatesystems/gonnx/ops"
	"gorgonia.org/tensor"

	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
)

var floats = []tensor.Dtype{tensor.Float32, tensor.Float64}

// lacking holds the operators that gonnx does not have.
var lacking = map[string]*signature{
	"Pad":               {"Pad", 2, [][]tensor.Dtype{floats, {tensor.Int64}, floats}, (*operator).pad},
	"GlobalAveragePool": {"GlobalAveragePool", 1, [][]tensor.Dtype{floats}, (*operator).globalAveragePool},
}

// A signature lets gonnx check the inputs of an operator that it does not have.
type signature struct {
	name     string
	required int
	inputs   [][]tensor.Dtype
	run      kernel
}

func (s *signature) String() string                            { return s.name }
func (s *signature) Init(*onnx.NodeProto) error                { return nil }
func (s *signature) GetMinInputs() int                         { return s.required }
func (s *signature) GetMaxInputs() int                         { return len(s.inputs) }
func (s *signature) GetInputTypeConstraints() [][]tensor.Dtype { return s.inputs }

func (s *signature) ValidateInputs(inputs []tensor.Tensor) ([]tensor.Tensor, error) {
	return ops.ValidateInputs(s, inputs)
}

// Apply is reached only by a node that the kernel has passed over.
func (s *signature) Apply([]tensor.Tensor) ([]tensor.Tensor, error) {
	return nil, fmt.Errorf("this form of %s: %w", s.name, errors.ErrUnsupported)
}

func (o *operator) pad(out *strided.Tensor, in []*strided.Tensor) error {
	if mode := o.attribute("mode"); mode != nil && string(mode.GetS()) != "constant" {
		return errors.ErrUnsupported
	}
	pads, err := integers(o.engine, in[1])
	if err != nil {
		return err
	}
	return o.engine.Pad(out, in[0], in[2], kernels.PadOptions{Before: pads[:len(pads)/2], After: pads[len(pads)/2:]})
}

func (o *operator) globalAveragePool(out *strided.Tensor, in []*strided.Tensor) error {
	spatial := []int{2}
	for dim := 3; dim < in[0].Rank(); dim++ {
		spatial = append(spatial, dim)
	}
	return o.engine.Mean(out, in[0], spatial, true)
}

// byteCast widens bytes before gonnx's Cast, which refuses them, sees its input.
type byteCast struct {
	ops.Operator
	engine *kernels.Engine
}

func (c byteCast) ValidateInputs(inputs []tensor.Tensor) ([]tensor.Tensor, error) {
	if len(inputs) == 1 && inputs[0] != nil && inputs[0].Dtype() == tensor.Uint8 {
		wide := tensor.New(tensor.Of(tensor.Float32), tensor.WithShape(inputs[0].Shape()...))
		if err := c.engine.Copy(wrap(wide), wrap(inputs[0])); err != nil {
			return nil, err
		}
		inputs[0] = wide
	}
	return c.Operator.ValidateInputs(inputs)
}
