package main

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/advancedclimatesystems/gonnx/onnx"
)

// A builder makes a model with random weights. Its methods return the names of values.
type builder struct {
	graph  *onnx.GraphProto
	random *rand.Rand
}

// build makes a model from one float32 input, x, to one output. A dim of 0 is left open.
func build(shape []int64, body func(b *builder, x string) string) *onnx.ModelProto {
	input := &onnx.TypeProto_Tensor{ElemType: int32(onnx.TensorProto_FLOAT), Shape: &onnx.TensorShapeProto{}}
	for _, size := range shape {
		dim := &onnx.TensorShapeProto_Dimension{Value: &onnx.TensorShapeProto_Dimension_DimValue{DimValue: size}}
		input.Shape.Dim = append(input.Shape.Dim, dim)
	}
	b := builder{graph: &onnx.GraphProto{}, random: rand.New(rand.NewPCG(3, 4))}
	b.graph.Input = []*onnx.ValueInfoProto{{Name: "x", Type: &onnx.TypeProto{Value: &onnx.TypeProto_TensorType{TensorType: input}}}}
	b.graph.Output = []*onnx.ValueInfoProto{{Name: body(&b, "x")}}
	return &onnx.ModelProto{Graph: b.graph, OpsetImport: []*onnx.OperatorSetIdProto{{Version: 13}}}
}

type attributes map[string]any

func (b *builder) node(op string, with attributes, inputs ...string) string {
	node := &onnx.NodeProto{OpType: op, Input: inputs, Output: []string{fmt.Sprint(op, len(b.graph.Node))}}
	for name, value := range with {
		attribute := &onnx.AttributeProto{Name: name}
		switch v := value.(type) {
		case int:
			attribute.I = int64(v)
		case float64:
			attribute.F = float32(v)
		case string:
			attribute.S = []byte(v)
		case []int64:
			attribute.Ints = v
		}
		node.Attribute = append(node.Attribute, attribute)
	}
	b.graph.Node = append(b.graph.Node, node)
	return node.Output[0]
}

func (b *builder) constant(t *onnx.TensorProto) string {
	t.Name = fmt.Sprint("constant", len(b.graph.Initializer))
	b.graph.Initializer = append(b.graph.Initializer, t)
	return t.Name
}

func (b *builder) ints(values ...int64) string {
	return b.constant(&onnx.TensorProto{DataType: int32(onnx.TensorProto_INT64), Dims: []int64{int64(len(values))}, Int64Data: values})
}

// weights are scaled so that a layer's outputs are about as large as its inputs.
func (b *builder) weights(shape ...int64) string {
	fanIn := int64(1)
	for _, size := range shape[1:] {
		fanIn *= size
	}
	values := make([]float32, shape[0]*fanIn)
	for i := range values {
		values[i] = float32(b.random.NormFloat64() / math.Sqrt(float64(fanIn)))
	}
	return b.constant(&onnx.TensorProto{DataType: int32(onnx.TensorProto_FLOAT), Dims: shape, FloatData: values})
}

func (b *builder) conv(x string, in, out, stride int64) string {
	with := attributes{"pads": []int64{1, 1, 1, 1}, "strides": []int64{stride, stride}}
	return b.node("Conv", with, x, b.weights(out, in, 3, 3), b.weights(out))
}

func (b *builder) dense(x string, in, out int64) string {
	return b.node("Gemm", attributes{"transB": 1}, x, b.weights(out, in), b.weights(out))
}

// residualNet takes channels-last images, and has one block that halves their size.
func residualNet(side, width int64) *onnx.ModelProto {
	return build([]int64{0, side, side, 3}, func(b *builder, x string) string {
		x = b.node("Transpose", attributes{"perm": []int64{0, 3, 1, 2}}, x)
		x = b.node("Mul", nil, b.node("Sub", nil, x, b.weights(3, 1, 1)), b.weights(3, 1, 1))
		x = b.node("Relu", nil, b.conv(x, 3, width, 1))
		y := b.conv(b.node("Relu", nil, b.conv(x, width, 2*width, 2)), 2*width, 2*width, 1)
		x = b.node("Slice", nil, x, b.ints(0, 0), b.ints(math.MaxInt32, math.MaxInt32), b.ints(2, 3), b.ints(2, 2))
		x = b.node("Pad", nil, x, b.ints(0, 0, 0, 0, 0, width, 0, 0))
		x = b.node("GlobalAveragePool", nil, b.node("Relu", nil, b.node("Add", nil, x, y)))
		return b.dense(b.node("Flatten", nil, x), 2*width, 10)
	})
}

func perceptron(in, hidden int64) *onnx.ModelProto {
	return build([]int64{0, in}, func(b *builder, x string) string {
		x = b.node("Relu", nil, b.dense(x, in, hidden))
		x = b.node("Tanh", nil, b.node("MatMul", nil, x, b.weights(hidden, hidden)))
		return b.node("Softmax", nil, b.dense(x, hidden, 10))
	})
}
