package kernels

import (
	"fmt"

	"github.com/stridewise/stridewise/gen/abi"
	"github.com/stridewise/stridewise/gen/loop"
	"github.com/stridewise/stridewise/gen/output"
	"github.com/stridewise/stridewise/gen/vec"
)

func gemmFile() output.File {
	return output.File{Name: "gemm", Descriptors: []output.Descriptor{
		{Name: "Tile", Doc: "holds the register tiles, by the dtype of B.", Type: "[Backends][DTypes]Tiles", Entry: tileFamilies},
		{Name: "Dot", Doc: "holds the loops for dot products.", Type: "Dots", Entry: dotLoops},
	}}
}

// rowsPerPointer is how many rows of A one pointer reaches, with its stride times 1, 3 and 5 as indices.
const rowsPerPointer = 6

func tileFamilies(b *output.Backend) (families output.Literal) {
	for _, d := range floats {
		families.Set(d.name, tileFamily(b, d, []int{2 * rowsPerPointer, 8, 4, 2, 1}, []int{rowsPerPointer, 4, 2, 1}))
	}
	for _, d := range narrow { // these serve few rows; for more, it pays to widen B beforehand
		families.Set(d.name, tileFamily(b, d, []int{4, 1}, []int{rowsPerPointer, 4, 2, 1}))
	}
	families.Set(i32.name, tileFamily(b, i32, []int{4, 1}, []int{4, 1})) // a multiply takes two steps, so few sums hide its latency
	return families
}

// tileFamily gives up to three quarters of the registers to the sums of the widest tile.
func tileFamily(b *output.Backend, stored dtype, narrowHeights, wideHeights []int) (family output.Literal) {
	widest, t := b.Vectors*3/4/rowsPerPointer, summedIn(stored)
	compile := func(name string, s strip) string {
		s.t, s.stored = t, stored.lane
		return output.Loop[abi.TileArgs](b, "tile"+stored.name+name, s.describe)
	}
	var whole output.Literal
	for vectors := 1; vectors <= widest; vectors *= 2 {
		s := strip{vectors: vectors, heights: narrowHeights}
		if vectors == widest {
			s.heights, s.prefetches = wideHeights, true
		}
		whole.Set(loop.Log2(vectors), compile(fmt.Sprint("By", vectors), s))
	}
	family.Set("Lanes", b.Bytes/t.Size())
	family.Set("Vectors", widest)
	family.Set("Rows", wideHeights[0])
	family.Set("Whole", whole.Of("[3]func(*TileArgs)"))
	family.Set("Part", compile("Part", strip{vectors: 1, heights: narrowHeights, partial: true}))
	return family
}

// summedIn returns the type in which products of a dtype are summed.
func summedIn(stored dtype) vec.Type {
	if stored.isNarrow() {
		return vec.F32
	}
	return stored.lane
}

// A strip is a column of tiles: as many of the tallest as fit, and then shorter ones.
type strip struct {
	t, stored  vec.Type // of the sums, and of B
	vectors    int
	heights    []int
	partial    bool
	prefetches bool

	f     *vec.Func
	part  vec.Part
	row   vec.Int // the first of the current tile
	ahead vec.Int
}

func (s strip) describe(f *vec.Func) {
	f.Fit(s.t)
	s.f, s.row, s.ahead = f, f.Int(0), f.Arg("Ahead")
	if s.partial {
		s.part = f.Part(f.Arg("Columns"))
	}
	f.DoWhile(f.Lazily(func() vec.Condition { return f.Arg("Repeats").AtLeast(0) }), func() {
		for _, height := range s.heights {
			f.While(f.Lazily(func() vec.Condition { return s.fits(height) }), func() {
				sums := make([]vec.Value, height)
				s.start(sums)
				s.accumulate(sums)
				s.finish(sums)
				s.row.Advance(height)
			})
		}
		s.moveOn()
	})
}

// fits reports whether the next tile should have a height. The last 8 rows go as 4 and 4,
// not 6 and 2, where a tile of 2 rows has too few sums to keep the multipliers busy.
func (s strip) fits(height int) vec.Condition {
	left := s.f.Arg("Rows").Sub(s.row)
	if height == 6 && s.vectors == 2 {
		off := left.Sub(8)
		left = left.Mul(off.Mul(off).Min(1))
	}
	return left.AtLeast(height)
}

// moveOn changes the argument itself, since the tiles leave no registers free.
func (s strip) moveOn() {
	f := s.f
	left := f.Arg("Repeats").Sub(1)
	left.Store(vec.I64, f.Field("Repeats"))
	s.row.Set(f.Int(0))
	f.If(left.AtLeast(0), func() {
		for _, matrix := range []string{"A", "B", "C", "Start", "Residual"} {
			at := f.Arg(matrix)
			f.If(at.Is(0).Not(), func() { at.Add(f.Arg(matrix+"Next")).Store(vec.I64, f.Field(matrix)) })
		}
	})
}

// load returns one row of the strip, as a bundle.
func (s strip) load(t vec.Type, at vec.Int) vec.Value {
	if s.partial {
		return s.part.Load(t, at.At(0)).To(s.t)
	}
	vectors := make([]vec.Value, s.vectors)
	for i := range vectors {
		vectors[i] = s.f.Load(t, at.At(i*s.f.Lanes*t.Size())).To(s.t)
	}
	return vec.Bundle(vectors...)
}

// eachRow gives body each row's sums, and that row's address in a matrix of the argument.
func (s strip) eachRow(matrix string, sums []vec.Value, body func(sum vec.Value, at vec.Int)) {
	stride := s.f.Arg(matrix + "Stride")
	at := stride.Mul(s.row).Add(s.f.Arg(matrix))
	for _, sum := range sums {
		body(sum, at)
		at.Advance(stride)
	}
}

func (s strip) start(sums []vec.Value) {
	f := s.f
	for r := range sums {
		zeros := make([]vec.Value, s.vectors)
		for i := range zeros {
			zeros[i] = f.Zero(s.t)
		}
		sums[r] = vec.Bundle(zeros...)
	}
	f.If(f.Arg("Start").Is(0).Not(), func() {
		f.IfElse(f.Arg("StartStep").Is(0), func() {
			s.eachRow("Start", sums, func(sum vec.Value, at vec.Int) { sum.Set(f.LoadSplat(s.t, at.At(0))) })
		}, func() {
			s.eachRow("Start", sums, func(sum vec.Value, at vec.Int) { sum.Set(s.load(s.t, at)) })
		})
	})
}

func (s strip) accumulate(sums []vec.Value) {
	f := s.f
	stride, tap := f.Arg("AStride"), f.Int(0)
	thrice, fivefold := stride.Mul(3), stride.Mul(5)
	f.DoWhile(f.Lazily(func() vec.Condition { return tap.Below(f.Arg("TapCount")) }), func() {
		offsets := tap.Shl(4).Add(f.Arg("Taps"))
		a := []vec.Int{stride.Mul(s.row).Add(f.Arg("A")).Add(f.LoadInt(vec.I64, offsets.At(0)))}
		b := f.Arg("B").Add(f.LoadInt(vec.I64, offsets.At(8)))
		if len(sums) > rowsPerPointer {
			a = append(a, a[0].Add(thrice).Add(thrice))
		}
		aStep, bStride, depth := f.Arg("AStep"), f.Arg("BStride"), f.Arg("Depth")
		f.CountDown(depth, func() {
			weights := s.load(s.stored, b)
			for r, sum := range sums {
				p := a[r/rowsPerPointer]
				at := [...]vec.Addr{
					p.At(0), p.Indexed(stride, 1), p.Indexed(stride, 2), p.Indexed(thrice, 1), p.Indexed(stride, 4), p.Indexed(fivefold, 1),
				}[r%rowsPerPointer]
				sum.AddScaled(weights, at)
			}
			if s.prefetches {
				f.Prefetch(s.ahead.At(0), 2)
				s.ahead.Advance(f.Arg("AheadStep"))
			}
			for _, p := range a {
				p.Advance(aStep)
			}
			b.Advance(bStride)
		})
		tap.Advance(1)
	})
}

func (s strip) finish(sums []vec.Value) {
	f := s.f
	f.If(f.Arg("Residual").Is(0).Not(), func() {
		s.eachRow("Residual", sums, func(sum vec.Value, at vec.Int) {
			residuals := s.load(s.t, at).Split()
			for i, v := range sum.Split() {
				v.Set(v.Add(residuals[i]))
			}
		})
	})
	if s.t.IsFloat() {
		clampSums(f, vec.Bundle(sums...))
	}
	s.eachRow("C", sums, func(sum vec.Value, at vec.Int) {
		if s.partial {
			s.part.Store(at.At(0), sum)
		} else {
			sum.Store(at.At(0))
		}
	})
}
