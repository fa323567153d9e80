package kernels

import (
	"fmt"

	"github.com/stridewise/stridewise/gen/abi"
	"github.com/stridewise/stridewise/gen/loop"
	"github.com/stridewise/stridewise/gen/output"
	"github.com/stridewise/stridewise/gen/vec"
)

func convFile() output.File {
	const typ = "[Backends]Convolutions"
	return output.File{Name: "conv", Descriptors: []output.Descriptor{
		{Name: "Conv32", Doc: "holds the convolutions' loops for float32.", Type: typ, Entry: convolutions(vec.F32)},
		{Name: "Conv64", Doc: "holds the convolutions' loops for float64.", Type: typ, Entry: convolutions(vec.F64)},
	}}
}

func convolutions(t vec.Type) func(*output.Backend) output.Literal {
	return func(b *output.Backend) (all output.Literal) {
		add := func(name string, s sliding) {
			all.Set(name, output.Loop[abi.SlideArgs](b, fmt.Sprint(name, t), s.describe))
		}
		add("Depthwise", sliding{t: t, stored: t})
		add("Planar", sliding{t: t, stored: t, planar: true})
		if t == vec.F32 {
			add("DepthwiseFloat16", sliding{t: t, stored: vec.F16})
			add("DepthwiseBFloat16", sliding{t: t, stored: vec.BF16})
		}
		if t == vec.F32 && b.Bytes > vec.Block { // groups of 4 fill a narrower vector by themselves
			add("Mixing", sliding{t: t, stored: t, mixing: true})
		}
		addTransform := func(name string, describe func(*vec.Func, vec.Type)) {
			all.Set(name, output.Loop[abi.TransformArgs](b, fmt.Sprint(name, t), func(f *vec.Func) { describe(f, t) }))
		}
		addTransform("TransformWeights", transformWeights)
		addTransform("TransformInput", transformInput)
		addTransform("TransformOutput", transformOutput)
		return all
	}
}

// columns walks along the Columns of an abi.TileArgs, a vector at a time.
type columns struct {
	f         *vec.Func
	t, stored vec.Type  // the second is what a matrix holds
	offset    vec.Int   // in bytes of t
	tail      *vec.Part // nil for a whole vector
}

func eachColumn(f *vec.Func, t vec.Type, body func(columns)) {
	c := columns{f, t, t, f.Int(0), nil}
	f.While(vec.Anew(func() vec.Condition { return c.left().AtLeast(f.Lanes) }), func() {
		body(c)
		c.offset.Advance(f.Bytes)
	})
	loop.Tail(f, c.left(), func(s loop.Span) { body(columns{f, t, t, c.offset, s.Tail}) })
}

// left returns how many columns there are from these on.
func (c columns) left() vec.Int { return c.f.Arg("Columns").Sub(c.offset.Shr(c.t.Log())) }

// in returns the columns' address in a row of one of the argument's matrices.
func (c columns) in(matrix string, row vec.Int) vec.Int {
	offset := c.offset
	if c.stored != c.t {
		offset = offset.Shr(c.t.Log() - c.stored.Log())
	}
	return c.f.Arg(matrix + "Stride").Mul(row).Add(c.f.Arg(matrix)).Add(offset)
}

func (c columns) load(from vec.Addr) vec.Value {
	if c.tail != nil {
		return c.tail.Load(c.stored, from)
	}
	return c.f.Load(c.stored, from)
}

func (c columns) store(to vec.Addr, x vec.Value) {
	if c.tail != nil {
		c.tail.Store(to, x)
	} else {
		x.Store(to)
	}
}

// eachStep gives body each value, with addresses that lie stride bytes apart. It uses up at.
func eachStep(at, stride vec.Int, values []vec.Value, body func(vec.Addr, vec.Value)) {
	for _, value := range values {
		body(at.At(0), value)
		at.Advance(stride)
	}
}

// clampSums keeps variables within the limits of an abi.TileArgs, if it has any.
func clampSums(f *vec.Func, sums vec.Value) {
	f.If(f.Arg("Clamps").Above(0), func() {
		limits := fmt.Sprint("Limits", 8*sums.Type.Size())
		low, high := f.LoadSplat(sums.Type, f.Field(limits, 0)), f.LoadSplat(sums.Type, f.Field(limits, 1))
		for _, sum := range sums.Split() {
			sum.Set(sum.AtLeast(low).AtMost(high))
		}
	})
}
