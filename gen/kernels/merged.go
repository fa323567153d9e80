package kernels

import (
	"github.com/stridewise/stridewise/gen/output"
	"github.com/stridewise/stridewise/gen/vec"
)

// mergedFile has the loops that do several steps of a chain, and give the bits of those steps.
func mergedFile() output.File {
	single := []dtype{f32}
	mulThenAdd := ternary("MulThenAdd", func(a, b, c vec.Value) vec.Value { return a.Mul(b).Add(c) }, floats)
	add := binary("Add", vec.Value.Add)
	return elementwiseFile("merged",
		mulThenAdd,
		add.then("AddThenRelu", relu, floats, narrow),
		mulThenAdd.then("MulAddThenRelu", relu, floats),
		add.then("AddThenGelu", gelu, single, narrow).weighty(),
		add.then("AddThenGeluTanh", geluTanh, single).weighty(),
		add.then("AddThenSilu", silu, single).weighty(),
		mulThenAdd.then("MulAddThenSilu", silu, single).weighty(),
		mulThenAdd.then("MulAddThenHardswish", hardswish, single),
		gate("SiluThenMul", silu, single, narrow),
		gate("GeluThenMul", gelu, single, narrow),
		gate("GeluTanhThenMul", geluTanh, single, narrow),
		gate("SigmoidThenMul", sigmoid, single),
		gate("TanhThenMul", tanh, single),
	)
}

// then returns the op followed by an activation.
func (op elementwise) then(name string, activation func(vec.Value) vec.Value, dtypes ...[]dtype) elementwise {
	next := unary(name, activation, dtypes...).exactly()
	next.arity, next.body = op.arity, func(in ...vec.Value) vec.Value { return activation(op.body(in...)) }
	return next
}

// gate returns the product of an activation and a second input.
func gate(name string, activation func(vec.Value) vec.Value, dtypes ...[]dtype) elementwise {
	return binary(name, func(x, y vec.Value) vec.Value { return activation(x).Mul(y) }, dtypes...).exactly().weighty()
}
