package kernels

import (
	"fmt"

	"github.com/stridewise/stridewise/gen/abi"
	"github.com/stridewise/stridewise/gen/output"
	"github.com/stridewise/stridewise/gen/vec"
)

// A winograd is the stride of a convolution of size 3 along one axis, done as a product of
// polynomials that are evaluated at a few points.
//
// At stride 1 the points are ±near, ±far, infinity and 0: six products for four outputs. At stride 2
// the outer taps meet only the even inputs, as a kernel of size 2 that takes the first five
// points, and the middle tap meets the four odd inputs directly: nine products.
type winograd int

// These points are exact in binary, and lose far less to rounding than the usual 1 and 2.
const near, far = 0.625, 1.5

func (stride winograd) points() int { return 3 + 3*int(stride) }

func (stride winograd) transforms(b *output.Backend, t vec.Type) (all output.Literal) {
	stem := func(step string) string { return fmt.Sprintf("winograd%d%s%v", stride, step, t) }
	add := func(step string, reads int, body func([]vec.Value) []vec.Value) {
		all.Set(step, output.Loop[abi.TransformArgs](b, stem(step), func(f *vec.Func) { transform(f, t, reads, body) }))
	}
	all.Set("Points", stride.points())
	add("Input", stride.points(), stride.input)
	add("Weight", 3, stride.weight)
	add("Output", stride.points(), stride.output)
	all.Set("Finish", output.Loop[abi.FinishArgs](b, stem("Finish"), func(f *vec.Func) { stride.finish(f, t) }))
	return all
}

func (stride winograd) input(d []vec.Value) []vec.Value {
	if stride == 1 {
		return append(sharedPoints(d[1], d[2], d[3], d[4], d[5]), atInfinity(d[0], d[2], d[4]))
	}
	return append(sharedPoints(d[0], d[2], d[4], d[6], d[8]), d[1], d[3], d[5], d[7])
}

// sharedPoints weighs five inputs by the coefficients of (x²-near²)(x²-far²): without the
// factor that is zero at each finite point, and then whole.
func sharedPoints(d0, d1, d2, d3, d4 vec.Value) (points []vec.Value) {
	for _, p := range [][2]float64{{near, far}, {far, near}} {
		even, odd := d0.NegMulAdd(p[1]*p[1], d2), d1.NegMulAdd(p[1]*p[1], d3)
		points = append(points, even.MulAdd(p[0], odd), even.NegMulAdd(p[0], odd))
	}
	return append(points, atInfinity(d0, d2, d4))
}

func atInfinity(d0, d2, d4 vec.Value) vec.Value {
	return d0.MulAdd(near*near*far*far, d2.NegMulAdd(near*near+far*far, d4))
}

// weight evaluates the kernel at each point, and divides by what input's polynomial is there.
func (stride winograd) weight(g []vec.Value) (points []vec.Value) {
	for _, p := range [][2]float64{{near, far}, {far, near}} {
		x, divisor := p[0], 2*p[0]*(p[0]*p[0]-p[1]*p[1])
		for _, x := range []float64{x, -x} {
			if stride == 1 {
				points = append(points, g[2].MulAdd(x, g[1]).MulAdd(x, g[0]).Mul(1/(divisor*x)))
			} else {
				points = append(points, g[2].MulAdd(x, g[0]).Mul(1/divisor))
			}
			divisor = -divisor
		}
	}
	if stride == 1 {
		return append(points, g[2], g[0].Mul(1/(near*near*far*far)))
	}
	return append(points, g[2], g[1], g[1], g[1], g[1])
}

// output sums the products, each weighed by a power of its point.
func (stride winograd) output(m []vec.Value) []vec.Value {
	nearSum, nearDiff, farSum, farDiff := m[0].Add(m[1]), m[0].Sub(m[1]), m[2].Add(m[3]), m[2].Sub(m[3])
	term := func(x vec.Value, weight float64, direct int) vec.Value {
		if stride == 1 {
			return x.Mul(weight)
		}
		return x.MulAdd(weight, m[direct])
	}
	last := m[4]
	if stride == 2 {
		last = last.Add(m[8])
	}
	return []vec.Value{
		nearSum.Add(farSum).Add(m[5]),
		nearDiff.MulAdd(near, term(farDiff, far, 6)),
		nearSum.MulAdd(near*near, term(farSum, far*far, 7)),
		nearDiff.MulAdd(near*near*near, farDiff.MulAdd(far*far*far, last)),
	}
}

// transform writes a whole loop on an abi.TransformArgs.
func transform(f *vec.Func, t vec.Type, reads int, body func([]vec.Value) []vec.Value) {
	f.Fit(t)
	load := func(from vec.Addr) vec.Value { return f.Load(t, from) }
	srcPoint, dstPoint := f.Arg("SrcPoint"), f.Arg("DstPoint")
	countTo(f, "Count", []int{2}, func(plane vec.Int) {
		countTo(f, "Count", []int{1}, func(row vec.Int) {
			start := func(side string) vec.Int {
				return f.Arg(side+"Stride", 2).Mul(plane).Add(f.Arg(side+"Stride", 1).Mul(row)).Add(f.Arg(side))
			}
			src, dst := start("Src"), start("Dst")
			srcStep, dstStep := f.Arg("SrcStride", 0), f.Arg("DstStride", 0)
			f.CountDown(f.Arg("Count", 0), func() {
				points := body(loadEvery(load, src.Copy(), srcPoint, reads).Split())
				eachStep(dst.Copy(), dstPoint, points, func(to vec.Addr, point vec.Value) { point.Store(to) })
				src.Advance(srcStep)
				dst.Advance(dstStep)
			})
		})
	})
}

// countTo runs body for each index below a field of the argument, which is at least 1.
func countTo(f *vec.Func, field string, element []int, body func(index vec.Int)) {
	index := f.Int(0)
	f.DoWhile(f.Lazily(func() vec.Condition { return index.Below(f.Arg(field, element...)) }), func() {
		body(index)
		index.Advance(1)
	})
}

// finish writes a whole loop on an abi.FinishArgs.
func (stride winograd) finish(f *vec.Func, t vec.Type) {
	f.Fit(t)
	spoiled, outputs := f.Const(t, 0).Var(), f.Arg("Outputs")
	countTo(f, "Rows", nil, func(row vec.Int) {
		eachColumn(f, t, func(c columns) {
			y := stride.output(loadEvery(c.load, c.in("A", row), f.Arg("APoint"), stride.points()).Split())
			spoiled.Set(y[0].Add(y[1]).Add(y[2].Add(y[3])).MulAdd(0, spoiled))
			sums := vec.Bundle(y...).Add(c.load(f.Arg("Start").Indexed(c.offset, 1))).Var()
			f.If(f.Arg("Residual").Is(0).Not(), func() {
				eachOutput(f, c.in("Residual", row), f.Arg("ResidualPoint"), outputs, sums.Split(), func(at vec.Addr, sum vec.Value) {
					sum.Set(sum.Add(c.load(at)))
				})
			})
			clampSums(f, sums)
			eachOutput(f, c.in("C", row), f.Arg("CPoint"), outputs, sums.Split(), c.store)
		})
	})
	f.If(spoiled.IsNaN().Any(), func() { f.Int(1).Store(vec.I64, f.Field("Spoiled")) })
}

// eachOutput gives body the first count of a tile's sums, with their addresses. It uses up at.
func eachOutput(f *vec.Func, at, apart, count vec.Int, sums []vec.Value, body func(vec.Addr, vec.Value)) {
	body(at.At(0), sums[0])
	if len(sums) > 1 {
		f.If(count.Above(abi.WinogradTile-len(sums)+1), func() {
			at.Advance(apart)
			eachOutput(f, at, apart, count, sums[1:], body)
		})
	}
}
