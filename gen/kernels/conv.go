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
		for _, name := range []string{"Depthwise", "Planar"} {
			all.Set(name, output.Loop[abi.TileArgs](b, fmt.Sprint(name, t), func(f *vec.Func) {
				depthwise{f: f, t: t, planar: name == "Planar"}.describe()
			}))
		}
		var strides output.Literal
		for stride := 1; stride <= 2; stride++ {
			strides.Set(stride-1, winograd(stride).transforms(b, t))
		}
		all.Set("Winograd", strides.Of("[2]Transforms"))
		return all
	}
}

// columns walks along the Columns of an abi.TileArgs, a vector at a time.
type columns struct {
	f      *vec.Func
	t      vec.Type
	offset vec.Int   // in bytes
	tail   *vec.Part // nil for a whole vector
}

func eachColumn(f *vec.Func, t vec.Type, body func(columns)) {
	offset := f.Int(0)
	left := func() vec.Int { return f.Arg("Columns").Sub(offset.Shr(t.Log())) }
	f.While(f.Lazily(func() vec.Condition { return left().AtLeast(f.Lanes) }), func() {
		body(columns{f, t, offset, nil})
		offset.Advance(f.Bytes)
	})
	loop.Tail(f, left(), func(s loop.Span) { body(columns{f, t, offset, s.Tail}) })
}

// in returns the columns' address in a row of one of the argument's matrices.
func (c columns) in(matrix string, row vec.Int) vec.Int {
	return c.f.Arg(matrix + "Stride").Mul(row).Add(c.f.Arg(matrix)).Add(c.offset)
}

func (c columns) load(from vec.Addr) vec.Value {
	if c.tail != nil {
		return c.tail.Load(c.t, from)
	}
	return c.f.Load(c.t, from)
}

func (c columns) store(to vec.Addr, x vec.Value) {
	if c.tail != nil {
		c.tail.Store(to, x)
	} else {
		x.Store(to)
	}
}

// loadEvery returns a bundle of count vectors, which lie stride bytes apart. It uses up at.
func loadEvery(load func(vec.Addr) vec.Value, at, stride vec.Int, count int) vec.Value {
	vectors := make([]vec.Value, count)
	for i := range vectors {
		vectors[i] = load(at.At(0))
		at.Advance(stride)
	}
	return vec.Bundle(vectors...)
}

// A depthwise loop keeps a column of sums in registers, so that they share each tap's weights.
type depthwise struct {
	f      *vec.Func
	t      vec.Type
	planar bool
}

func (d depthwise) describe() {
	f := d.f
	f.Fit(d.t)
	row := f.Int(0)
	for _, height := range []int{abi.DepthwiseRows, 7, 3, 1} { // images are often a multiple of 7 wide
		if height > f.Vectors/2 {
			continue
		}
		f.While(f.Lazily(func() vec.Condition { return row.Add(height).AtMost(f.Arg("Rows")) }), func() {
			eachColumn(f, d.t, func(c columns) { d.tile(c, row, height) })
			row.Advance(height)
		})
	}
}

// weights returns where the columns' numbers are in Start or in B, which differ between columns only if those are channels.
func (d depthwise) weights(c columns, matrix string) vec.Int {
	if d.planar {
		return d.f.Arg(matrix)
	}
	return d.f.Arg(matrix).Add(c.offset)
}

func (d depthwise) loadWeights(c columns, from vec.Int) vec.Value {
	if d.planar {
		return d.f.LoadSplat(d.t, from.At(0))
	}
	return c.load(from.At(0))
}

func (d depthwise) tile(c columns, row vec.Int, height int) {
	f, start := d.f, d.loadWeights(c, d.weights(c, "Start"))
	sums := make([]vec.Value, height)
	for r := range sums {
		sums[r] = start.Var()
	}
	first, stride, tap := c.in("A", row), f.Arg("AStride"), f.Arg("Taps")
	f.CountDown(f.Arg("TapCount"), func() {
		a, b := first.Add(f.LoadInt(vec.I64, tap.At(0))), d.weights(c, "B").Add(f.LoadInt(vec.I64, tap.At(8)))
		depth := f.Arg("Depth")
		f.While(depth.AtLeast(3), func() {
			d.slide(c, sums, a, b, stride, 3)
			depth.Advance(-3)
		})
		for width := 2; width > 0; width-- {
			f.If(depth.Is(width), func() { d.slide(c, sums, a, b, stride, width) })
		}
		tap.Advance(16)
	})
	f.If(f.Arg("Residual").Is(0).Not(), func() {
		eachStep(c.in("Residual", row), f.Arg("ResidualStride"), sums, func(at vec.Addr, sum vec.Value) { sum.Set(sum.Add(c.load(at))) })
	})
	clampSums(f, vec.Bundle(sums...))
	eachStep(c.in("C", row), f.Arg("CStride"), sums, c.store)
}

// slide adds a few steps of the depth, and moves a and b past them. Each row of A is loaded once, for all the sums that it is in.
func (d depthwise) slide(c columns, sums []vec.Value, a, b, stride vec.Int, width int) {
	weights := make([]vec.Value, width)
	for k := range weights {
		weights[k] = d.loadWeights(c, b)
		b.Advance(d.f.Arg("BStride"))
	}
	at := a.Copy()
	for i := range len(sums) + width - 1 {
		x := c.load(at.At(0))
		for k, weight := range weights {
			if r := i - k; r >= 0 && r < len(sums) {
				sums[r].Set(x.MulAdd(weight, sums[r]))
			}
		}
		if at.Advance(stride); i == width-1 {
			a.Set(at)
		}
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
