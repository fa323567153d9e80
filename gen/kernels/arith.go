package kernels

import (
	"github.com/stridewise/stridewise/gen/output"
	"github.com/stridewise/stridewise/gen/vec"
)

func exactFiles() []output.File { return []output.File{arithFile()} }

func arithFile() output.File {
	return elementwiseFile("arith",
		binary("Add", vec.Value.Add, floats, narrow, complexes, signless),
		binary("Sub", vec.Value.Sub, floats, narrow, complexes, signless),
		binary("Mul", vec.Value.Mul, floats, narrow, signless),
		binary("Div", vec.Value.Div, floats, narrow),
		unary("Relu", relu, floats, narrow, integers),
		binary("BitwiseAnd", vec.Value.And, signless),
	)
}

// relu keeps NaN, and gives the same zero on every back end.
func relu(x vec.Value) vec.Value {
	if !x.Type.IsFloat() {
		return x.AtLeast(0)
	}
	return x.Less(0).Select(0, x)
}
