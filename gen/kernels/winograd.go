package kernels

import (
	"github.com/stridewise/stridewise/gen/abi"
	"github.com/stridewise/stridewise/gen/vec"
)

// Winograd's method does a kernel of size 3 as a product of polynomials that are evaluated at a few points.
//
// For four outputs those are ±far, ±near, infinity and 0, and two outputs do without ±far. At stride 2
// the outer taps meet only the even inputs, as a kernel of size 2 that does without 0, and the middle
// tap meets the odd inputs directly.

// These points are exact in binary, and lose far less to rounding than the usual 1 and 2.
const near, far = 0.625, 1.5

func winogradInput(s abi.Scheme, d []vec.Value) []vec.Value {
	switch s {
	case abi.TwoOutputs:
		return []vec.Value{d[1].MulAdd(near, d[2]), d[1].NegMulAdd(near, d[2]), d[1].NegMulAdd(near*near, d[3]), d[0].NegMulAdd(near*near, d[2])}
	case abi.TwoAtStride2:
		return []vec.Value{d[0].MulAdd(near, d[2]), d[0].NegMulAdd(near, d[2]), d[0].NegMulAdd(near*near, d[4]), d[1], d[3]}
	case abi.FourOutputs:
		return append(sharedPoints(d[1], d[2], d[3], d[4], d[5]), atInfinity(d[0], d[2], d[4]))
	case abi.FourAtStride2:
		return append(sharedPoints(d[0], d[2], d[4], d[6], d[8]), d[1], d[3], d[5], d[7])
	}
	return d
}

// sharedPoints weighs five inputs by the coefficients of (x²-near²)(x²-far²): without the
// factor that is zero at each finite point, and then whole.
func sharedPoints(d0, d1, d2, d3, d4 vec.Value) (points []vec.Value) {
	for _, p := range [][2]float64{{far, near}, {near, far}} {
		even, odd := d0.NegMulAdd(p[1]*p[1], d2), d1.NegMulAdd(p[1]*p[1], d3)
		points = append(points, even.MulAdd(p[0], odd), even.NegMulAdd(p[0], odd))
	}
	return append(points, atInfinity(d0, d2, d4))
}

func atInfinity(d0, d2, d4 vec.Value) vec.Value {
	return d0.MulAdd(near*near*far*far, d2.NegMulAdd(near*near+far*far, d4))
}

// winogradWeight evaluates the kernel at each point, and divides by what the input's polynomial is there.
func winogradWeight(s abi.Scheme, g []vec.Value) (points []vec.Value) {
	if s == abi.Untransformed {
		return g
	}
	for _, p := range [][2]float64{{far, near}, {near, far}} {
		x, divisor := p[0], 2*p[0]*(p[0]*p[0]-p[1]*p[1])
		for _, x := range []float64{x, -x} {
			if s == abi.FourOutputs {
				points = append(points, g[2].MulAdd(x, g[1]).MulAdd(x, g[0]).Mul(1/(divisor*x)))
			} else {
				points = append(points, g[2].MulAdd(x, g[0]).Mul(1/divisor))
			}
			divisor = -divisor
		}
	}
	if s == abi.FourOutputs {
		return append(points, g[2], g[0].Mul(1/(near*near*far*far)))
	}
	return append(points, g[2], g[1])
}

// winogradOutput sums the products, each weighed by a power of its point.
func winogradOutput(s abi.Scheme, m []vec.Value) []vec.Value {
	const gap = near*near - far*far // the smaller tiles undo what the weights were divided by for the points ±far
	switch s {
	case abi.Untransformed:
		return m
	case abi.TwoAtStride2:
		return []vec.Value{m[0].Add(m[1]).MulAdd(gap, m[3]), m[0].Sub(m[1]).MulAdd(near*gap, m[2].Add(m[4]))}
	case abi.TwoOutputs:
		return []vec.Value{m[3].NegMulAdd(far*far, m[0].Add(m[1]).Mul(gap)), m[0].Sub(m[1]).MulAdd(near*gap, m[2])}
	}
	farSum, farDiff, nearSum, nearDiff := m[0].Add(m[1]), m[0].Sub(m[1]), m[2].Add(m[3]), m[2].Sub(m[3])
	term := func(x vec.Value, weight float64, direct int) vec.Value {
		if s == abi.FourOutputs {
			return x.Mul(weight)
		}
		return x.MulAdd(weight, m[direct])
	}
	last := m[4]
	if s == abi.FourAtStride2 {
		last = last.Add(m[8])
	}
	return []vec.Value{
		nearSum.Add(farSum).Add(m[5]),
		nearDiff.MulAdd(near, term(farDiff, far, 6)),
		nearSum.MulAdd(near*near, term(farSum, far*far, 7)),
		nearDiff.MulAdd(near*near*near, farDiff.MulAdd(far*far*far, last)),
	}
}

// A transform is a loop on an abi.TransformArgs. For each vector of each tile, it goes
// down the columns, keeps what comes of them in its Room, and then goes along those rows.
type transform struct {
	f       *vec.Func
	t       vec.Type
	schemes []abi.Scheme
	reads   func(abi.Scheme) int
	apply   func(abi.Scheme, []vec.Value) []vec.Value
}

var allSchemes = []abi.Scheme{abi.Untransformed, abi.FourOutputs, abi.FourAtStride2, abi.TwoOutputs, abi.TwoAtStride2}

func transformWeights(f *vec.Func, t vec.Type) {
	x := transform{f, t, allSchemes[:3], func(s abi.Scheme) int { return min(s.Points(), 3) }, winogradWeight}
	x.eachTile(func(c columns, tile vec.Int) {
		if c.tail == nil { // a panel is whole vectors
			x.downColumns(c, tile, x.schemes, x.loadAll)
			x.storePoints(c, tile)
		}
	})
}

func transformInput(f *vec.Func, t vec.Type) {
	x := transform{f, t, allSchemes, abi.Scheme.Points, winogradInput}
	x.eachTile(func(c columns, tile vec.Int) {
		x.downColumns(c, tile, x.schemes, x.loadInside(c, x.place(tile)))
		x.storePoints(c, tile)
	})
}

func transformOutput(f *vec.Func, t vec.Type) {
	x, spoiled := transform{f, t, allSchemes, abi.Scheme.Points, winogradOutput}, f.Const(t, 0).Var()
	x.eachTile(func(c columns, tile vec.Int) {
		rows, apart := c.in("A", tile).Add(f.Arg("Shift")), f.Arg("AApart", 0)
		f.If(f.Arg("Schemes", 1).Is(int(abi.Untransformed)).Not(), func() {
			x.downColumns(c, tile, allSchemes[1:], x.loadAll)
			rows.Set(f.Arg("Room"))
			apart.Set(f.Int(f.Bytes))
		})
		out, residual, left := c.in("C", tile), c.in("Residual", tile), f.Arg("Limit").Sub(x.place(tile))
		bias := c.load(f.Arg("Start").Indexed(c.offset, 1))
		x.alongRows(rows, func(count int) []vec.Value { return x.loadAll(rows.Copy(), apart, count) }, func(y []vec.Value) {
			total := y[0]
			for _, v := range y[1:] {
				total = total.Add(v)
			}
			spoiled.Set(total.MulAdd(0, spoiled))
			sums := vec.Bundle(y...).Add(bias).Var()
			f.If(f.Arg("Residual").Is(0).Not(), func() {
				eachOutput(f, residual.Copy(), f.Arg("ResidualApart", 0), left, 0, sums.Split(), func(at vec.Addr, sum vec.Value) {
					sum.Set(sum.Add(c.load(at)))
				})
				residual.Advance(f.Arg("ResidualApart", 1))
			})
			clampSums(f, sums)
			eachOutput(f, out.Copy(), f.Arg("CApart", 0), left, 0, sums.Split(), c.store)
			out.Advance(f.Arg("CApart", 1))
		})
	})
	f.If(spoiled.IsNaN().Any(), func() { f.Int(1).Store(vec.I64, f.Field("Spoiled")) })
}

// eachOutput gives body those of a row's sums, from the i-th on, that are below count, with their addresses. It uses up at.
func eachOutput(f *vec.Func, at, apart, count vec.Int, i int, sums []vec.Value, body func(vec.Addr, vec.Value)) {
	if body(at.At(0), sums[i]); i+1 < len(sums) {
		f.If(count.Above(i+1), func() {
			at.Advance(apart)
			eachOutput(f, at, apart, count, i+1, sums, body)
		})
	}
}

func (x transform) eachTile(body func(c columns, tile vec.Int)) {
	f := x.f
	f.Fit(x.t)
	tile := f.Int(0)
	f.DoWhile(vec.Anew(func() vec.Condition { return tile.Below(f.Arg("Rows")) }), func() {
		eachColumn(f, x.t, func(c columns) { body(c, tile) })
		tile.Advance(1)
	})
}

// place returns where a tile's first column is, as Limit counts.
func (x transform) place(tile vec.Int) vec.Int {
	return x.f.Arg("Step").Mul(tile).Add(x.f.Arg("First"))
}

// A columnLoader returns count vectors that lie stride bytes apart. It uses up at.
type columnLoader func(at, stride vec.Int, count int) []vec.Value

func (x transform) loadAll(at, stride vec.Int, count int) []vec.Value {
	vectors := make([]vec.Value, count)
	for i := range vectors {
		if i%2 == 0 {
			vectors[i] = x.f.Load(x.t, at.At(0))
		} else if vectors[i] = x.f.Load(x.t, at.Indexed(stride, 1)); i < count-1 {
			at.AdvanceTimes(stride, 2)
		}
	}
	return vectors
}

// loadInside gives zeros for what lies in the padding. It moves place from column to column.
func (x transform) loadInside(c columns, place vec.Int) columnLoader {
	f := x.f
	return func(at, stride vec.Int, count int) []vec.Value {
		bits, column := f.Arg("RowBits"), make([]vec.Value, count)
		f.Rarely(f.Arg("Limit").Sub(place).Min(place.Add(1)).AtMost(0), func() { bits.Set(f.Int(0)) })
		for i := range column {
			column[i] = f.Zero(x.t)
			f.If(bits.HasBits(1<<i), func() { column[i].Set(c.load(at.At(0))) })
			at.Advance(stride)
		}
		place.Advance(f.Arg("Dilation"))
		return column
	}
}

func (x transform) downColumns(c columns, tile vec.Int, schemes []abi.Scheme, load columnLoader) {
	f := x.f
	from, to := c.in("A", tile).Add(f.Arg("Shift")), f.Arg("Room")
	next, stride, count := f.Arg("AApart", 0), f.Arg("AApart", 1), f.Arg("Between", 0)
	choose(f, f.Arg("Schemes", 1), schemes, func(s abi.Scheme) {
		f.Repeat(count, func() {
			for i, v := range x.apply(s, load(from.Copy(), stride, x.reads(s))) {
				v.Store(to.At(i * abi.MaxPoints * f.Bytes))
			}
			from.Advance(next)
			to.Advance(f.Bytes)
		})
	})
}

func (x transform) alongRows(from vec.Int, load func(count int) []vec.Value, deliver func([]vec.Value)) {
	f, count := x.f, x.f.Arg("Between", 1)
	choose(f, f.Arg("Schemes", 0), x.schemes, func(s abi.Scheme) {
		f.Repeat(count, func() {
			deliver(x.apply(s, load(x.reads(s))))
			from.Advance(abi.MaxPoints * f.Bytes)
		})
	})
}

func (x transform) storePoints(c columns, tile vec.Int) {
	to, apart, next := c.in("C", tile), x.f.Arg("CApart", 0), x.f.Arg("CApart", 1)
	from := x.f.Arg("Room")
	load := func(count int) (row []vec.Value) {
		for i := range count {
			row = append(row, x.f.Load(x.t, from.At(i*x.f.Bytes)))
		}
		return row
	}
	x.alongRows(from, load, func(points []vec.Value) {
		eachStep(to.Copy(), apart, points, func(at vec.Addr, point vec.Value) { point.Store(at) })
		to.Advance(next)
	})
}
