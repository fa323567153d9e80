package kernels

import (
	"fmt"
	"slices"

	"github.com/stridewise/stridewise/gen/abi"
	"github.com/stridewise/stridewise/gen/loop"
	"github.com/stridewise/stridewise/gen/output"
	"github.com/stridewise/stridewise/gen/vec"
)

func gemmFile() output.File {
	return output.File{Name: "gemm", Descriptors: []output.Descriptor{
		{Name: "Tile", Doc: "holds the register tiles, by the dtype of B.", Type: "[Backends][DTypes]Tiles", Entry: tileFamilies},
		{Name: "Dot", Doc: "holds the loops for dot products.", Type: "Dots", Entry: dotLoops},
		{Name: "Blend", Doc: "holds the loops that add up weighted rows.", Type: "Dots", Entry: blendLoops},
		{Name: "Pairs", Doc: "holds the loops on pairs of bfloat16s.", Type: "[Backends]PairLoops", Entry: pairLoops},
	}}
}

// rowsPerPointer is how many rows of A one pointer reaches, with its stride times 1, 3 and 5 as indices.
const rowsPerPointer = 6

// heights holds the heights of a family's tiles, from the tallest down, for strips of 1 to 4 vectors.
type heights [4][]int

var (
	// fullHeights keep the multipliers busy at every width.
	fullHeights = heights{{12, 8, 4, 2, 1}, {12, 8, 4, 2, 1}, {8, 4, 2, 1}, {6, 5, 4, 3, 2, 1}}
	// leanHeights take less code. Only the widest strip is at its best.
	leanHeights = heights{{4, 1}, {4, 1}, nil, fullHeights[3]}
)

// summedIntegers are those in which all integers are summed.
var summedIntegers = []dtype{i32, i64}

func tileFamilies(b *output.Backend) (families output.Literal) {
	for _, d := range floats {
		families.Set(d.name, tileFamily(b, d.name, strip{t: d.lane, stored: d.lane, step: addProducts}, fullHeights))
	}
	for _, d := range narrow { // these serve few rows; for more, it pays to widen B beforehand
		families.Set(d.name, tileFamily(b, d.name, strip{t: vec.F32, stored: d.lane, step: addProducts}, leanHeights))
	}
	for _, d := range summedIntegers { // only the add is in a sum's chain, so few sums hide its latency
		families.Set(d.name, tileFamily(b, d.name, strip{t: d.lane, stored: d.lane, step: addProducts}, heights{{4, 1}, nil, nil, {4, 1}}))
	}
	return families
}

// tileFamily gives up to three quarters of the registers to the sums of the widest tile.
func tileFamily(b *output.Backend, name string, s strip, heights heights) (family output.Literal) {
	widest := b.Vectors * 3 / 4 / rowsPerPointer
	heights[widest-1] = heights[len(heights)-1]
	var whole output.Literal
	for i, tall := range heights[:widest] {
		if s.vectors, s.heights, s.prefetches = i+1, tall, i+1 == widest; tall != nil {
			whole.Set(i, output.Loop[abi.TileArgs](b, fmt.Sprint("tile", name, "By", s.vectors), s.describe))
		}
	}
	family.Set("Lanes", b.Bytes/s.t.Size())
	family.Set("Vectors", widest)
	family.Set("Rows", s.heights[0])
	family.Set("Whole", whole.Of("[4]func(*TileArgs)"))
	s.vectors, s.heights, s.prefetches, s.partial = 1, heights[0], false, true
	family.Set("Part", output.Loop[abi.TileArgs](b, "tile"+name+"Part", s.describe))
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
// Each height has its own inner loop. They share the code around that, which a short tile leaves early.
type strip struct {
	t, stored  vec.Type // of the sums, and of B
	vectors    int
	heights    []int
	partial    bool
	prefetches bool
	// step adds one row of B, by each row's factor in A, to the sums.
	step func(sums []vec.Value, row func() vec.Value, factors []vec.Addr)
	// startsLast keeps Start out of a step that would flush it, if it were subnormal.
	startsLast bool

	f     *vec.Func
	part  vec.Part
	row   vec.Int // the first of the current tile
	ahead vec.Int
}

func (s strip) describe(f *vec.Func) {
	f.Fit(s.t)
	s.f, s.ahead = f, f.Arg("Ahead")
	if s.partial {
		s.part = f.Part(f.Arg("Columns"))
	}
	repeatedly(f, []string{"A", "B", "C", "Start", "Residual"}, func() {
		s.row = f.Int(0)
		f.DoWhile(vec.Anew(func() vec.Condition { return s.row.Below(f.Arg("Rows")) }), func() {
			s.chooseHeight()
			sums := s.start()
			s.accumulate(sums)
			s.finish(sums)
			s.row.Advance(f.Arg("Height"))
		})
	})
}

// repeatedly runs body once, and then Repeats more times with some matrices moved on.
// It changes the argument itself, since a body may leave no registers free.
func repeatedly(f *vec.Func, matrices []string, body func()) {
	more := vec.Anew(func() vec.Condition { return f.Arg("Repeats").AtLeast(0) })
	f.DoWhile(more, func() {
		body()
		f.Arg("Repeats").Sub(1).Store(vec.I64, f.Field("Repeats"))
		f.If(more, func() {
			for _, matrix := range matrices {
				at := f.Arg(matrix)
				f.If(at.Is(0).Not(), func() { at.Add(f.Arg(matrix+"Next")).Store(vec.I64, f.Field(matrix)) })
			}
		})
	})
}

// byHeight runs body for the greatest of the heights that is at most n.
func (s strip) byHeight(heights []int, n vec.Int, body func(height int)) {
	if len(heights) == 1 {
		body(heights[0])
		return
	}
	s.f.IfElse(n.Below(heights[0]), func() { s.byHeight(heights[1:], n, body) }, func() { body(heights[0]) })
}

// chooseHeight takes the last 7 or 8 rows as 4 and the rest, where 6 would leave too few sums to keep the multipliers busy.
func (s strip) chooseHeight() {
	f := s.f
	left := f.Arg("Rows").Sub(s.row)
	if s.heights[0] == 6 && s.vectors == 2 {
		f.If(left.Add(1).Shr(1).Is(4), func() { left.Set(f.Int(4)) })
	}
	s.byHeight(s.heights, left, func(height int) { f.Int(height).Store(vec.I64, f.Field("Height")) })
}

// lastColumn returns where the strip's last vector starts. That one overlaps its neighbour if the columns do not fill it.
func (s strip) lastColumn() vec.Int { return s.f.Arg("Columns").Sub(s.f.Lanes) }

// places returns the address of each vector in a row of the strip.
func (s strip) places(t vec.Type, row, last vec.Int) []vec.Addr {
	places := make([]vec.Addr, s.vectors)
	for i := range places {
		if places[i] = row.At(i * s.f.Lanes * t.Size()); i > 0 && i == s.vectors-1 {
			places[i] = row.Indexed(last, t.Size())
		}
	}
	return places
}

// load returns one row of the strip, as a bundle.
func (s strip) load(t vec.Type, places []vec.Addr) vec.Value {
	if s.partial {
		return s.widen(s.part.Load(t, places[0]))
	}
	vectors := make([]vec.Value, len(places))
	for i, place := range places {
		vectors[i] = s.widen(s.f.Load(t, place))
	}
	return vec.Bundle(vectors...)
}

// widen converts narrow floats. The copy keeps the load out of the conversion, which AMD's cores would then run more slowly.
func (s strip) widen(x vec.Value) vec.Value {
	if x.Type == vec.F16 {
		x = x.Var()
	}
	if x.Type.Size() < s.t.Size() {
		return x.To(s.t)
	}
	return x
}

// eachRow gives body each row's sums, and their places in a matrix of the argument.
func (s strip) eachRow(matrix string, sums []vec.Value, body func(sum vec.Value, places []vec.Addr)) {
	stride := s.f.Arg(matrix + "Stride")
	at := stride.Mul(s.row).Add(s.f.Arg(matrix))
	places := s.places(s.t, at, s.lastColumn())
	height := s.f.Arg("Height")
	var from func(r int)
	from = func(r int) {
		body(sums[r], places)
		rest := func() {
			at.Advance(stride)
			from(r + 1)
		}
		if !slices.Contains(s.heights, r+1) {
			rest()
		} else if r+1 < len(sums) {
			s.f.If(height.Above(r+1), rest)
		}
	}
	from(0)
}

// start returns the sums of the tallest tile, by row.
func (s strip) start() []vec.Value {
	sums := make([]vec.Value, s.heights[0])
	for r := range sums {
		zeros := make([]vec.Value, s.vectors)
		for i := range zeros {
			zeros[i] = s.f.Zero(s.t)
		}
		sums[r] = vec.Bundle(zeros...)
	}
	if !s.startsLast {
		s.withStart(sums, vec.Value.Set)
	}
	return sums
}

// withStart gives take each row's sums, and that row of Start if there is one.
func (s strip) withStart(sums []vec.Value, take func(sum vec.Value, start any)) {
	f := s.f
	f.If(f.Arg("Start").Is(0).Not(), func() {
		f.IfElse(f.Arg("StartStep").Is(0), func() {
			s.eachRow("Start", sums, func(sum vec.Value, at []vec.Addr) { take(sum, f.LoadSplat(s.t, at[0])) })
		}, func() {
			s.eachRow("Start", sums, func(sum vec.Value, at []vec.Addr) { take(sum, s.load(s.t, at)) })
		})
	})
}

// addTo adds to each variable of a bundle in turn, which takes no more registers.
func addTo(sums vec.Value, addend any) {
	addends := sums.Like(addend).Split()
	for i, sum := range sums.Split() {
		sum.Set(sum.Add(addends[i%len(addends)]))
	}
}

func addProducts(sums []vec.Value, row func() vec.Value, factors []vec.Addr) {
	weights := row()
	for r, sum := range sums {
		sum.AddScaled(weights, factors[r])
	}
}

func (s strip) accumulate(sums []vec.Value) {
	f := s.f
	stride, tap, last := f.Arg("AStride"), f.Int(0), s.lastColumn()
	thrice, fivefold := stride.Mul(3), stride.Mul(5)
	f.DoWhile(vec.Anew(func() vec.Condition { return tap.Below(f.Arg("TapCount")) }), func() {
		tap.Add(1).Store(vec.I64, f.Field("NextTap"))
		offsets := tap.Shl(4).Add(f.Arg("Taps"))
		first := stride.Mul(s.row).Add(f.Arg("A")).Add(f.LoadInt(vec.I64, offsets.At(0)))
		b := f.Arg("B").Add(f.LoadInt(vec.I64, offsets.At(8)))
		aStep, bStride := f.Arg("AStep"), f.Arg("BStride")
		s.byHeight(s.heights, f.Arg("Height"), func(height int) {
			a := []vec.Int{first}
			if height > rowsPerPointer {
				a = append(a, first.Add(thrice).Add(thrice))
			}
			var factors []vec.Addr
			for _, p := range a {
				factors = append(factors, p.At(0), p.Indexed(stride, 1), p.Indexed(stride, 2), p.Indexed(thrice, 1), p.Indexed(stride, 4), p.Indexed(fivefold, 1))
			}
			f.CountDown(f.Arg("Depth"), func() {
				s.step(sums[:height], func() vec.Value { return s.load(s.stored, s.places(s.stored, b, last)) }, factors)
				if s.prefetches {
					s.prefetch(height, b)
				}
				for _, p := range a {
					p.Advance(aStep)
				}
				b.Advance(bStride)
			})
		})
		tap.Set(f.Arg("NextTap"))
	})
}

// prefetch asks for what the product will need later. A short tile soon uses up what has come of B, and so asks for that instead.
func (s strip) prefetch(height int, b vec.Int) {
	f := s.f
	if perCycle := 2 * f.Lanes * s.stored.Size() / height; perCycle < 16 || height >= rowsPerPointer {
		f.Prefetch(s.ahead.At(0), 2)
		s.ahead.Advance(f.Arg("AheadStep"))
		return
	}
	soon := f.Arg("Lead").Add(b)
	for at := 0; at < s.vectors*f.Lanes*s.stored.Size(); at += loop.Line {
		f.Prefetch(soon.At(at), 1)
	}
}

// finish reads all that it adds before it stores, since that may be C, and vectors may overlap.
func (s strip) finish(sums []vec.Value) {
	f := s.f
	if s.startsLast {
		s.withStart(sums, addTo)
	}
	f.If(f.Arg("Residual").Is(0).Not(), func() {
		s.eachRow("Residual", sums, func(sum vec.Value, at []vec.Addr) { addTo(sum, s.load(s.t, at)) })
	})
	if s.t.IsFloat() {
		clampSums(f, vec.Bundle(sums...))
	}
	s.eachRow("C", sums, func(sum vec.Value, at []vec.Addr) {
		for i, v := range sum.Split() {
			if s.partial {
				s.part.Store(at[i], v)
			} else {
				v.Store(at[i])
			}
		}
	})
}
