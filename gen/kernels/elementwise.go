package kernels

import (
	"slices"

	"github.com/stridewise/stridewise/gen/abi"
	"github.com/stridewise/stridewise/gen/loop"
	"github.com/stridewise/stridewise/gen/output"
	"github.com/stridewise/stridewise/gen/vec"
)

// An elementwise op has a loop for each of its dtypes, on each back end.
type elementwise struct {
	name   string
	arity  int
	dtypes []dtype
	body   func(in ...vec.Value) vec.Value
	// fixed holds the operands, the output first, that have one dtype in all the op's loops.
	fixed map[int]dtype
}

func unary(name string, body func(x vec.Value) vec.Value, dtypes ...[]dtype) elementwise {
	spread := func(in ...vec.Value) vec.Value { return body(in[0]) }
	return elementwise{name: name, arity: 1, dtypes: slices.Concat(dtypes...), body: spread}
}

// binary takes a method of vec.Value, whose operand is an any, or a function of two Values.
func binary[Y any](name string, body func(x vec.Value, y Y) vec.Value, dtypes ...[]dtype) elementwise {
	spread := func(in ...vec.Value) vec.Value { return body(in[0], any(in[1]).(Y)) }
	return elementwise{name: name, arity: 2, dtypes: slices.Concat(dtypes...), body: spread}
}

// elementwiseFile returns a family of elementwise ops.
func elementwiseFile(name string, ops ...elementwise) output.File {
	file := output.File{Name: name}
	for _, op := range ops {
		file.Descriptors = append(file.Descriptors,
			output.Descriptor{Name: op.name, Doc: "holds that op's loops.", Type: "Op", Entry: op.loops})
	}
	return file
}

func (op elementwise) loops(b *output.Backend) (loops output.Literal) {
	for _, d := range op.dtypes {
		compile := output.Loop[abi.Args]
		if !d.lane.IsFloat() { // an integer op has the loops that the hardware has instructions for
			compile = output.LoopIfAble[abi.Args]
		}
		name := compile(b, op.name+d.name, func(f *vec.Func) { op.describe(f, d) })
		loops.Set(d.name, name)
		if d.twin != "" {
			loops.Set(d.twin, name)
		}
	}
	return loops
}

func (op elementwise) describe(f *vec.Func, d dtype) {
	types := slices.Repeat([]vec.Type{d.lane}, 1+op.arity)
	for i, fixed := range op.fixed {
		types[i] = fixed.lane
	}
	body := op.body
	f.Fit(types...)
	if d.isNarrow() {
		f.Fit(vec.F32)
		body = inFloat32(op.body, types[0])
	}
	loop.Elementwise(f, types[0], types[1:], d.parts, body)
}

// inFloat32 runs the float32 body on narrow inputs, and rounds its result once.
func inFloat32(body func(in ...vec.Value) vec.Value, out vec.Type) func(in ...vec.Value) vec.Value {
	return func(in ...vec.Value) vec.Value {
		for i, x := range in {
			if x.Type.IsFloat() {
				in[i] = x.To(vec.F32)
			}
		}
		if out == vec.BF16 {
			return body(in...).RoundToBF16()
		}
		return body(in...).To(out)
	}
}
