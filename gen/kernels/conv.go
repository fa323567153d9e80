package kernels

import (
	"fmt"

	"github.com/stridewise/stridewise/gen/abi"
	"github.com/stridewise/stridewise/gen/loop"
	"github.com/stridewise/stridewise/gen/output"
	"github.com/stridewise/stridewise/gen/vec"
)

func convFiles() []output.File {
	const typ = "[Backends]Convolutions"
	return []output.File{{Name: "conv", Descriptors: []output.Descriptor{
		{Name: "Conv32", Doc: "holds the convolutions' loops for float32.", Type: typ, Entry: convolutions(vec.F32)},
		{Name: "Conv64", Doc: "holds the convolutions' loops for float64.", Type: typ, Entry: convolutions(vec.F64)},
	}}}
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
	f.Unroll = 1
	offset := f.Int(0)
	loop.Run(f, f.Arg("Columns"), func(s loop.Span) {
		body(columns{f, t, offset, s.Tail})
		offset.Advance(f.Bytes)
	})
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

// addResidual adds to each of the sums a vector of the residual, if there is one.
func (c columns) addResidual(sums vec.Value, row vec.Int, apart string) {
	c.f.If(c.f.Arg("Residual").Is(0).Not(), func() {
		at, stride := c.in("Residual", row), c.f.Arg(apart)
		for _, sum := range sums.Split() {
			sum.Set(sum.Add(c.load(at.At(0))))
			at.Advance(stride)
		}
	})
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
	for _, height := range []int{8, 4, 1} {
		f.While(f.Lazily(func() vec.Condition { return row.Add(height).AtMost(f.Arg("Rows")) }), func() {
			eachColumn(f, d.t, func(c columns) { d.tile(c, row, height) })
			row.Advance(height)
		})
	}
}

// weights loads from Start or from B, which differ between columns only if those are channels.
func (d depthwise) weights(c columns, from vec.Int) vec.Value {
	if d.planar {
		return d.f.LoadSplat(d.t, from.At(0))
	}
	return c.load(from.Indexed(c.offset, 1))
}

func (d depthwise) tile(c columns, row vec.Int, height int) {
	f, start := d.f, d.weights(c, d.f.Arg("Start"))
	rows := make([]vec.Value, height)
	for r := range rows {
		rows[r] = start.Var()
	}
	first, stride, tap := c.in("A", row), f.Arg("AStride"), f.Arg("Taps")
	f.CountDown(f.Arg("TapCount"), func() {
		at := first.Add(f.LoadInt(vec.I64, tap.At(0)))
		weights := d.weights(c, f.Arg("B").Add(f.LoadInt(vec.I64, tap.At(8))))
		for r, sum := range rows {
			from := at.At(0)
			if r%2 == 1 {
				from = at.Indexed(stride, 1)
			}
			sum.Set(c.load(from).MulAdd(weights, sum))
			if r%2 == 1 {
				at.Advance(stride)
				at.Advance(stride)
			}
		}
		tap.Advance(16)
	})
	sums := vec.Bundle(rows...)
	c.addResidual(sums, row, "ResidualStride")
	clampSums(f, sums)
	at, stride := c.in("C", row), f.Arg("CStride")
	for _, sum := range rows {
		c.store(at.At(0), sum)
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
