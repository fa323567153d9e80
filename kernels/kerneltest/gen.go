package kerneltest

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/stridewise/stridewise/strided"
	"github.com/stridewise/stridewise/strided/stridedtest"
)

// Domain is where an input's ordinary values lie. Choose it so that results stay finite
// in the dtype: overflow has samples of its own.
type Domain struct {
	// Low and High bound the values, or each of their parts. If both are zero, the range
	// is ±100 for integers, ±9 for floats and ±5 for complex numbers.
	Low, High float64
	// NonZero leaves 0 out. For integers that holds among special values too.
	NonZero bool
	// Strict keeps special values within the range too.
	Strict bool
	// Overflow, if not zero, gives an elementwise op a complex32 sample with parts up to this size.
	Overflow float64
}

// Everywhere returns an [Op.Domain] that is the same for every dtype and input.
func Everywhere(d Domain) func(strided.DType, int) Domain {
	return func(strided.DType, int) Domain { return d }
}

// Gen draws the samples of one op and dtype. The same seed draws the same samples.
type Gen struct {
	DType strided.DType
	Rand  *rand.Rand

	op *Op
}

func newGen(op *Op, dtype strided.DType, seed uint64) *Gen {
	return &Gen{DType: dtype, Rand: rand.New(rand.NewPCG(seed, uint64(dtype))), op: op}
}

// As returns a Gen for another dtype, for inputs of mixed dtypes.
func (g *Gen) As(dtype strided.DType) *Gen { return &Gen{DType: dtype, Rand: g.Rand, op: g.op} }

// First reports whether g is for the op's first dtype, for samples that are needed only once.
func (g *Gen) First() bool { return g.DType == g.op.DTypes[0] }

func (g *Gen) domain(input int) Domain {
	var d Domain
	if g.op.Domain != nil {
		d = g.op.Domain(g.DType, input)
	}
	if d.Low == 0 && d.High == 0 {
		d.High = map[strided.Kind]float64{strided.KindInt: 100, strided.KindFloat: 9, strided.KindComplex: 5}[g.DType.Kind()]
		d.Low = -d.High
	}
	return d
}

// Uniform returns values from low to high.
func (g *Gen) Uniform(low, high float64, shape ...int) *Array {
	return stridedtest.Uniform(g.Rand, g.DType, low, high, shape...)
}

// Input returns values from the domain of the op's input with that number.
func (g *Gen) Input(input int, shape ...int) *Array {
	d := g.domain(input)
	a := g.Uniform(d.Low, d.High, shape...)
	for i, v := range a.Values {
		if d.NonZero && !v.Bool() {
			a.Values[i] = stridedtest.Int(1).To(g.DType)
		}
	}
	return a
}

// Inputs returns the op's inputs, one for each shape.
func (g *Gen) Inputs(shapes ...[]int) []*Array {
	inputs := make([]*Array, len(shapes))
	for i, shape := range shapes {
		inputs[i] = g.Input(i, shape...)
	}
	return inputs
}

// Special is like [Gen.Input], but about a third of the values are the dtype's awkward ones:
// zeros of both signs, infinities, NaN, subnormals, ties and limits.
func (g *Gen) Special(input int, shape ...int) *Array {
	a, specials := g.Input(input, shape...), g.specials(input)
	for i := range a.Values {
		if g.Rand.IntN(3) == 0 {
			a.Values[i] = specials[g.Rand.IntN(len(specials))]
		}
	}
	return a
}

// WholeRange is like [Gen.Input], but draws values of every magnitude that the dtype holds.
func (g *Gen) WholeRange(input int, shape ...int) *Array {
	d, a := g.domain(input), g.Input(input, shape...)
	_, highest := stridedtest.Limits(g.DType)
	bottom, top := math.Ilogb(stridedtest.ULP(0, g.DType)), math.Ilogb(highest.Float())
	draw := func() float64 { return math.Ldexp(4*g.Rand.Float64()-2, bottom+g.Rand.IntN(top-bottom+1)) }
	for i := range a.Values {
		v := stridedtest.Int(int64(g.Rand.Uint64()) >> (63 - g.Rand.IntN(8*min(g.DType.Size(), 8))))
		if g.DType.Kind() >= strided.KindFloat {
			v = stridedtest.Complex(complex(draw(), draw()))
		}
		if v = v.To(g.DType); d.allows(v) {
			a.Values[i] = v
		}
	}
	return a
}

var specialFloats = []float64{
	0, math.Copysign(0, -1), math.Inf(1), math.Inf(-1), math.NaN(), 1, -1, 0.5, 1.5, 2.5, -2.5,
	1e-40, 1e-20, -1e-6, 6e-8, 20, -20, 88, -88, 100, -100, 65504, 1e9,
}

// specials returns the awkward values that an input may take. There is at least one.
func (g *Gen) specials(input int) []Value {
	d := g.domain(input)
	lowest, highest := stridedtest.Limits(g.DType)
	values := []Value{lowest, highest}
	switch g.DType.Kind() {
	case strided.KindInt:
		values = append(values, stridedtest.Values(lowest.Int()+1, highest.Int()-1, int64(highest.Uint()/2+1), 0, 1, -1, 2, -3)...)
	case strided.KindFloat:
		values = append(values, stridedtest.Float(stridedtest.ULP(0, g.DType)))
		values = append(values, stridedtest.Values(specialFloats...)...)
	case strided.KindComplex:
		for i, re := range specialFloats {
			values = append(values, stridedtest.Complex(complex(re, specialFloats[(3*i+1)%len(specialFloats)])))
		}
	}
	values = (&Array{Values: values}).To(g.DType).Values
	values = slices.DeleteFunc(values, func(v Value) bool { return !d.allows(v) })
	return append(values, g.Input(input).Values...)
}

// allows reports whether v may be a special value.
func (d Domain) allows(v Value) bool {
	inside := func(x float64) bool { return d.Low <= x && x <= d.High }
	if d.Strict && (!inside(v.Float()) || v.Kind() == strided.KindComplex && !inside(imag(v.Complex()))) {
		return false
	}
	return !d.NonZero || v.Bool() || v.Kind() >= strided.KindFloat
}

// Shape returns a random shape with at most limit elements, whose sizes lie around those of vectors.
func (g *Gen) Shape(rank, limit int) []int {
	sizes := []int{1, 2, 3, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 33, 65}
	shape := make([]int, rank)
	for _, d := range g.Rand.Perm(rank) {
		shape[d] = max(min(sizes[g.Rand.IntN(len(sizes))], limit), 1)
		limit /= shape[d]
	}
	return shape
}

// FeatureMap returns a shape of four dims with about n elements, for [Op.OfSize].
func FeatureMap(n int) []int {
	side := max(int(math.Cbrt(float64(n)/2)+0.5), 2)
	return []int{2, max(n/(2*side*side), 1), side, side}
}

// Given returns an array that holds these values, converted to dtype.
func Given[T strided.Element](dtype strided.DType, shape []int, values ...T) *Array {
	return (&Array{Shape: shape, Values: stridedtest.Values(values...)}).To(dtype)
}
