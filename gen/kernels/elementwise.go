package kernels

import (
	"maps"
	"slices"

	"github.com/stridewise/stridewise/gen/abi"
	"github.com/stridewise/stridewise/gen/loop"
	"github.com/stridewise/stridewise/gen/machine"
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
	// wide lists the dtypes whose inputs reach the body as float64s, and raw the narrow ones that reach it as they are.
	wide, raw []dtype
	// exact is for an op whose narrow result is the float32 one, rounded to nearest even. Others may be rough, and round ties away.
	exact bool
	// heavy is for an op whose arithmetic takes far longer than its loads and stores.
	// divides is for a heavy one that waits on the divider.
	heavy, divides bool
	// realResult is for an op whose result on complex numbers has the dtype of their parts.
	realResult bool
	// shortcut, if set, serves the calls in which each input but the first is one number.
	shortcut *shortcut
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
	others := map[dtype]formula{}
	maps.Copy(others, op.others)
	for _, d := range dtypes {
		others[d] = body
	}
	op.dtypes, op.others = slices.Concat(op.dtypes, dtypes), others
	return op
}

// onBits adds narrow dtypes whose body needs no float32s.
func (op elementwise) onBits(body formula, dtypes ...dtype) elementwise {
	op.raw = dtypes
	return op.besides(body, dtypes...)
}

// exactly marks an op as exact.
func (op elementwise) exactly() elementwise {
	op.exact = true
	return op
}

// weighty marks an op as heavy.
func (op elementwise) weighty() elementwise {
	op.heavy = true
	return op
}

// keeping adds dtypes whose values the op leaves as they are.
func (op elementwise) keeping(dtypes []dtype) elementwise {
	op.unchanged = dtypes
	return op
}

// heavyFile is elementwiseFile for heavy ops.
func heavyFile(name string, ops ...elementwise) output.File {
	for i := range ops {
		ops[i] = ops[i].weighty()
	}
	return elementwiseFile(name, ops...)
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
	return compile(b, op.name+d.name, func(f *vec.Func) { op.describe(f, d) })
}

func (op elementwise) describe(f *vec.Func, d dtype) {
	types := slices.Repeat([]vec.Type{d.lane}, 1+op.arity)
	for i, fixed := range op.fixed {
		types[i] = fixed.lane
	}
	if op.realResult && d.parts == 2 { // the loop sees each result as two halves
		types[0] = machine.Unsigned(d.lane.Size() / 2)
	}
	body := op.others[d]
	if body == nil {
		body = op.body
	}
	general := func() { op.write(f, d, types, body) }
	if s := op.shortcut; s != nil && slices.Contains(s.dtypes, d) {
		s.write(f, types, func(body formula) { op.write(f, d, types[:2], body) }, general)
		return
	}
	general()
}

// write writes the loop of a body, given the types of the output and of its inputs.
func (op elementwise) write(f *vec.Func, d dtype, types []vec.Type, body formula) {
	f.Fit(types...)
	if op.gainsLittleByUnrolling(f, d) {
		f.Unroll = min(f.Unroll, 2)
	}
	if !op.exact {
		f.Digits = map[dtype]int{f16: float16Digits, bf16: bfloat16Digits}[d]
	}
	switch {
	case slices.Contains(op.wide, d):
		f.Fit(vec.F64)
		body = widened(body, vec.F64)
	case slices.Contains(op.raw, d):
	case d == bf16:
		f.Unroll = max(f.Unroll/2, 1)
		body = evenAndOdd(body, op.exact)
	case d.isNarrow():
		f.Fit(vec.F32)
		body = widened(body, vec.F32)
	}
	write := loop.Elementwise
	if op.heavy {
		write = loop.Heavy
	}
	write(f, types[0], types[1:], d.parts, func(in ...vec.Value) vec.Value {
		return stored(body(in...), types[0])
	})
}

// gainsLittleByUnrolling reports whether two vectors at a time keep the core as busy as four.
func (op elementwise) gainsLittleByUnrolling(f *vec.Func, d dtype) bool {
	switch {
	case op.divides:
		return true
	case f.Bytes == vec.Block:
		return d.isNarrow() || !op.heavy && op.fixed == nil // a narrower output is packed from four
	}
	onIntegers := !d.lane.IsFloat() && op.fixed == nil || slices.Contains(op.raw, d)
	return onIntegers && f.Bytes == loop.Line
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
func evenAndOdd(body formula, toEven bool) formula {
	join := vec.JoinBF16Away
	if toEven {
		join = vec.JoinBF16
	}
	return func(in ...vec.Value) vec.Value {
		for i, x := range in {
			in[i] = vec.Bundle(x.SplitBF16())
		}
		results := body(in...).Split()
		half := len(results) / 2
		return join(vec.Bundle(results[:half]...), vec.Bundle(results[half:]...))
	}
}

// stored brings a float result to the output's type. It rounds once, or saturates at a small integer's range.
func stored(x vec.Value, out vec.Type) vec.Value {
	switch {
	case !x.Type.IsFloat() || x.Type == out:
		return x
	case out == vec.BF16:
		return x.PackBF16()
	case out.IsFloat():
		return x.To(out)
	}
	return x.Confine(out).To(vec.I32).Pack(out)
}
