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
	body   formula
	// others holds the dtypes that have another body.
	others map[dtype]formula
	// fixed holds the operands, the output first, that have one dtype in all the op's loops.
	fixed map[int]dtype
	// loopOf, if set, gives the dtype whose loop serves another.
	loopOf func(dtype) dtype
	// unchanged lists more dtypes, on which the op is a copy.
	unchanged []dtype
	// wide lists the dtypes whose inputs reach the body as float64s.
	wide []dtype
	// shortcut, if set, writes a loop for some calls, and calls general to write that for the rest.
	shortcut func(f *vec.Func, d dtype, general func())
}

// A formula computes a bundle of results from a bundle of each input.
type formula = func(in ...vec.Value) vec.Value

func unary(name string, body func(x vec.Value) vec.Value, dtypes ...[]dtype) elementwise {
	spread := func(in ...vec.Value) vec.Value { return body(in[0]) }
	return elementwise{name: name, arity: 1, dtypes: slices.Concat(dtypes...), body: spread}
}

// binary takes a method of vec.Value, whose operand is an any, or a function of two Values.
func binary[Y any](name string, body func(x vec.Value, y Y) vec.Value, dtypes ...[]dtype) elementwise {
	spread := func(in ...vec.Value) vec.Value { return body(in[0], any(in[1]).(Y)) }
	return elementwise{name: name, arity: 2, dtypes: slices.Concat(dtypes...), body: spread}
}

func ternary(name string, body func(x, y, z vec.Value) vec.Value, dtypes ...[]dtype) elementwise {
	spread := func(in ...vec.Value) vec.Value { return body(in[0], in[1], in[2]) }
	return elementwise{name: name, arity: 3, dtypes: slices.Concat(dtypes...), body: spread}
}

// fixing gives some operands, where 0 is the output, the same dtype in every loop.
func (op elementwise) fixing(fixed map[int]dtype) elementwise {
	op.fixed = fixed
	return op
}

// besides adds dtypes that have a body of their own.
func (op elementwise) besides(body formula, dtypes ...dtype) elementwise {
	op.dtypes, op.others = slices.Concat(op.dtypes, dtypes), map[dtype]formula{}
	for _, d := range dtypes {
		op.others[d] = body
	}
	return op
}

// keeping adds dtypes whose values the op leaves as they are.
func (op elementwise) keeping(dtypes []dtype) elementwise {
	op.unchanged = dtypes
	return op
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
	add := func(d dtype, name string) {
		loops.Set(d.name, name)
		if d.twin != "" {
			loops.Set(d.twin, name)
		}
	}
	for _, d := range op.dtypes {
		add(d, op.compile(b, d))
	}
	same := unary("Same", func(x vec.Value) vec.Value { return x })
	for _, d := range op.unchanged {
		add(d, same.compile(b, unsignedLike(d)))
	}
	return loops
}

// compile returns the name of the op's loop for a dtype, or "" if there is none.
func (op elementwise) compile(b *output.Backend, d dtype) string {
	if op.loopOf != nil {
		d = op.loopOf(d)
	}
	compile := output.Loop[abi.Args]
	if !d.lane.IsFloat() { // an integer op has the loops that the hardware has instructions for
		compile = output.LoopIfAble[abi.Args]
	}
	return compile(b, op.name+d.name, func(f *vec.Func) {
		if op.shortcut != nil {
			op.shortcut(f, d, func() { op.describe(f, d) })
			return
		}
		op.describe(f, d)
	})
}

func (op elementwise) describe(f *vec.Func, d dtype) {
	types := slices.Repeat([]vec.Type{d.lane}, 1+op.arity)
	for i, fixed := range op.fixed {
		types[i] = fixed.lane
	}
	if d == wholeC64 {
		types[0] = vec.F32
	}
	body := op.others[d]
	if body == nil {
		body = op.body
	}
	f.Fit(types...)
	switch {
	case slices.Contains(op.wide, d):
		f.Fit(vec.F64)
		body = widened(body, vec.F64)
	case d == bf16 && op.fixed == nil:
		f.Unroll = max(f.Unroll/2, 1)
		body = evenAndOdd(body)
	case d.isNarrow():
		f.Fit(vec.F32)
		if op.arity > 1 {
			f.Unroll = min(f.Unroll, 2) // more conversions in a row queue for their few ports
		}
		body = widened(body, vec.F32)
	case !d.lane.IsFloat() && op.fixed == nil:
		f.Unroll = min(f.Unroll, 2) // integer steps have little latency to hide
	}
	loop.Elementwise(f, types[0], types[1:], d.parts, func(in ...vec.Value) vec.Value {
		return stored(body(in...), types[0])
	})
}

// widened runs body on floats of a wider type.
func widened(body formula, wide vec.Type) formula {
	return func(in ...vec.Value) vec.Value {
		for i, x := range in {
			in[i] = x.To(wide)
		}
		return body(in...)
	}
}

// evenAndOdd runs the float32 body on whole vectors of bfloat16s.
func evenAndOdd(body formula) formula {
	return func(in ...vec.Value) vec.Value {
		for i, x := range in {
			in[i] = vec.Bundle(x.SplitBF16())
		}
		results := body(in...).Split()
		half := len(results) / 2
		return vec.JoinBF16(vec.Bundle(results[:half]...), vec.Bundle(results[half:]...))
	}
}

// stored brings a float result to the output's type. It rounds once, or saturates at a small integer's range.
func stored(x vec.Value, out vec.Type) vec.Value {
	switch {
	case !x.Type.IsFloat() || x.Type == out:
		return x
	case out == vec.BF16:
		return x.RoundToBF16()
	case out.IsFloat():
		return x.To(out)
	}
	return x.Confine(out).To(vec.I32).Pack(out)
}
