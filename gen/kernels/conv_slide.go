package kernels

import (
	"unsafe"

	"github.com/stridewise/stridewise/gen/abi"
	"github.com/stridewise/stridewise/gen/loop"
	"github.com/stridewise/stridewise/gen/vec"
)

// A sliding loop is one on an abi.SlideArgs. It keeps a column of sums in registers, so that they
// share each weight, and loads each input of a slide once for all the sums that it is in.
type sliding struct {
	f              *vec.Func
	t, stored      vec.Type // of the sums, and of A and C
	planar, mixing bool
}

func (s sliding) describe(f *vec.Func) {
	s.f = f
	f.Fit(s.t)
	tall, short := s.heights()
	f.DoWhile(vec.Anew(func() vec.Condition { return f.Arg("Repeats").AtLeast(0) }), func() {
		s.eachTile(tall, s.eachVector)
		if !s.planar && short != nil {
			loop.Tail(f, f.Arg("Columns").And(f.Lanes-1), func(span loop.Span) {
				s.eachTile(short, func(row vec.Int, height int) {
					s.tile(columns{f, s.t, s.t, f.Arg("Columns").And(-f.Lanes).Shl(s.t.Log()), span.Tail}, row, height)
				})
			})
		}
		f.Arg("Repeats").Sub(1).Store(vec.I64, f.Field("Repeats"))
		f.If(f.Arg("Repeats").AtLeast(0), func() {
			for _, matrix := range []string{"A", "B", "C", "Start", "Residual"} {
				f.Arg(matrix).Add(f.Arg(matrix+"Next")).Store(vec.I64, f.Field(matrix))
			}
		})
	})
}

// heights returns those of the tiles for whole vectors and for the tail. The rarer loops get fewer, for less code.
func (s sliding) heights() (tall, short []int) {
	tall, short = []int{abi.SlideRows, 7, 3, 1}, []int{1} // images are often a multiple of 7 wide
	switch {
	case s.t == vec.F64:
		return []int{4, 1}, short
	case s.stored != s.t:
		return []int{7, 1}, nil
	case s.mixing:
		tall = []int{abi.SlideRows, 7, 1}
	case s.f.Bytes > vec.Block: // short vectors seldom leave a tail
		short = []int{7, 1}
	}
	if s.f.Vectors < 2*abi.SlideRows {
		tall = tall[1:]
	}
	return tall, short
}

// eachTile covers the rows with as many of the tallest tiles as fit, and then shorter ones.
func (s sliding) eachTile(heights []int, body func(row vec.Int, height int)) {
	f := s.f
	row := f.Int(0)
	for _, height := range heights {
		f.While(vec.Anew(func() vec.Condition { return row.Add(height).AtMost(f.Arg("Rows")) }), func() {
			body(row, height)
			row.Advance(height)
		})
	}
}

// eachVector does a tile for each vector of the columns that it can read whole.
func (s sliding) eachVector(row vec.Int, height int) {
	least := s.f.Lanes
	if s.planar {
		least = 1
	}
	c := columns{s.f, s.t, s.t, s.f.Int(0), nil}
	s.f.While(vec.Anew(func() vec.Condition { return c.left().AtLeast(least) }), func() {
		s.tile(c, row, height)
		c.offset.Advance(s.f.Bytes)
	})
}

// image returns the columns as A and C hold them.
func (s sliding) image(c columns) columns {
	c.stored = s.stored
	return c
}

// weights returns where the columns' numbers are in Start or in B, which differ between columns only if those are channels.
func (s sliding) weights(c columns, matrix string) vec.Int {
	if s.planar {
		return s.f.Arg(matrix)
	}
	return s.f.Arg(matrix).Add(c.offset)
}

func (s sliding) loadWeights(c columns, from vec.Int) vec.Value {
	if s.planar {
		return s.f.LoadSplat(s.t, from.At(0))
	}
	return c.load(from.At(0))
}

func (s sliding) tile(c columns, row vec.Int, height int) {
	f, start := s.f, s.loadWeights(c, s.weights(c, "Start"))
	sums := make([]vec.Value, height)
	for r := range sums {
		sums[r] = start.Var()
	}
	var is abi.Slide
	first, weights, at := s.image(c).in("A", row).Add(f.Arg("Shift")), s.weights(c, "B"), row.Add(f.Arg("First"))
	stride, next := f.Arg("AStride"), f.Arg("Slides")
	end := f.Arg("SlideCount").Mul(int(unsafe.Sizeof(is))).Add(next)
	field := func(offset uintptr) vec.Int { return f.LoadInt(vec.I64, next.At(int(offset))) }
	f.While(next.Below(end), func() {
		prepare := s.preparer(c, func() vec.Int { return f.Arg("Keys").Add(field(unsafe.Offsetof(is.Key))) })
		choose(f, field(unsafe.Offsetof(is.Depth)), []int{3, 4, 2, 1}, func(depth int) {
			b, bStride, factors := weights.Add(field(unsafe.Offsetof(is.B))), f.Arg("BStride"), make([]vec.Value, depth)
			for k := range factors {
				if factors[k] = s.loadWeights(c, b); k < depth-1 {
					b.Advance(bStride)
				}
			}
			a := field(unsafe.Offsetof(is.A)).Add(first)
			low, high := field(unsafe.Offsetof(is.Low)).Sub(at), field(unsafe.Offsetof(is.High)).Sub(at)
			slide(f, sums, factors, a, stride, low, high, func(from vec.Addr) vec.Value { return prepare(s.image(c).load(from).To(s.t)) })
		})
		next.Advance(int(unsafe.Sizeof(is)))
	})
	if !s.planar {
		s.finish(c, row, sums)
		return
	}
	f.IfElse(c.left().AtLeast(f.Lanes), func() { s.finish(c, row, sums) }, func() {
		part := f.Part(c.left())
		s.finish(columns{f, s.t, s.t, c.offset, &part}, row, sums)
	})
}

// preparer returns what a slide's key does to each vector of its inputs.
func (s sliding) preparer(c columns, key func() vec.Int) func(vec.Value) vec.Value {
	switch {
	case s.planar:
		mask := s.f.Load(s.t, key().Indexed(s.f.Arg("KeyBits").And(c.offset), 1))
		return func(x vec.Value) vec.Value { return x.And(mask) }
	case s.mixing:
		index := s.f.Load(s.t, key().At(0))
		return func(x vec.Value) vec.Value { return x.Shuffle(index) }
	}
	return func(x vec.Value) vec.Value { return x }
}

// slide adds the products of weights with the rows from a on that are from low to below high. It uses up a.
func slide(f *vec.Func, sums, weights []vec.Value, a, stride, low, high vec.Int, load func(vec.Addr) vec.Value) {
	rows := len(sums) + len(weights) - 1
	for i := range rows {
		from := a.At(0)
		if i%2 == 1 {
			from = a.Indexed(stride, 1)
		}
		add := func() {
			x := load(from)
			for k, weight := range weights {
				if r := i - k; r >= 0 && r < len(sums) {
					sums[r].Set(x.MulAdd(weight, sums[r]))
				}
			}
		}
		guard := func(needed bool, c vec.Condition) {
			if body := add; needed {
				add = func() { f.If(c, body) }
			}
		}
		guard(i < abi.MaxSkipped, low.AtMost(i))
		guard(i >= rows-abi.MaxSkipped, high.Above(i))
		if add(); i%2 == 1 && i < rows-1 {
			a.AdvanceTimes(stride, 2)
		}
	}
}

func (s sliding) finish(c columns, row vec.Int, sums []vec.Value) {
	f := s.f
	f.If(f.Arg("Residual").Is(0).Not(), func() {
		eachStep(c.in("Residual", row), f.Arg("ResidualStride"), sums, func(at vec.Addr, sum vec.Value) { sum.Set(sum.Add(c.load(at))) })
	})
	clampSums(f, vec.Bundle(sums...))
	eachStep(s.image(c).in("C", row), f.Arg("CStride"), sums, func(at vec.Addr, sum vec.Value) { c.store(at, sum.To(s.stored)) })
}

// choose runs body for the one of the cases that n is.
func choose[T ~int](f *vec.Func, n vec.Int, cases []T, body func(T)) {
	if len(cases) == 1 {
		body(cases[0])
		return
	}
	f.IfElse(n.Is(int(cases[0])), func() { body(cases[0]) }, func() { choose(f, n, cases[1:], body) })
}
