package kerneltest

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"

	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
	"github.com/stridewise/stridewise/strided/stridedtest"
)

// mostElements bounds each operand of all but a few mutants, so that references stay quick.
const mostElements = 12_000

// A mutant is a sample that has been changed at random, and may or may not still be a good call.
type mutant struct {
	Sample
	r *rand.Rand
	// values draws elements, which would use up the fuzzer's say over r.
	values *rand.Rand
	// limit bounds the elements of each operand.
	limit int
	// sums is whether the op's bound is that of a sum.
	sums bool
	// mixed is set once a dtype has been changed.
	mixed bool
}

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

// mutate makes one change. It leaves alone the arrays and slices that the sample came with.
func (m *mutant) mutate() {
	m.In, m.Out = slices.Clone(m.In), slices.Clone(m.Out)
	if len(m.In) == 0 {
		return
	}
	input := m.r.IntN(len(m.In))
	switch x, choice := m.In[input], m.r.IntN(16); {
	case choice < 5 && m.Attrs != nil:
		attrs := reflect.New(reflect.TypeOf(m.Attrs)).Elem()
		attrs.Set(reflect.ValueOf(m.Attrs))
		m.mutateAttribute(attrs)
		m.Attrs = attrs.Interface()
	case x == nil:
	case choice == 5:
		m.In[input] = m.reshaped(x, m.otherShape(x.Shape))
	case choice == 6:
		m.In[input] = pick(m.r, nil, m.reshaped(x, nil), m.withAwkwardInteger(x))
	case choice == 7:
		m.mixDTypes(x.DType)
	case choice == 8:
		m.In[input] = repeated(m.values, x)
	case choice == 9:
		dim, size := m.r.IntN(2), 1+m.r.IntN(3)
		m.reshapeAll(func(shape []int) []int { return slices.Insert(shape, min(dim, len(shape)), size) })
	case len(x.Shape) > 0:
		m.resize(pick(m.r, x.Shape...), m.size())
	}
}

// enlarge lengthens dims until the operands are large enough to be cut into blocks and shared among threads.
func (m *mutant) enlarge() {
	m.limit = threadedSize
	for range 12 {
		if x := pick(m.r, m.In...); x != nil && len(x.Shape) > 0 {
			from := pick(m.r, x.Shape...)
			m.resize(from, from*(2+m.r.IntN(1<<m.r.IntN(7))))
		}
	}
}

// size returns the size of a dim: small, or around that of a vector, a tile or a block.
func (m *mutant) size() int {
	if m.r.IntN(2) == 0 {
		return m.r.IntN(20)
	}
	return pick(m.r, 8, 16, 24, 32, 48, 64, 96, 128, 256, 384, 512, 1024, 4096) + m.r.IntN(4) - 1
}

// resize changes every dim of one size together, which keeps most calls good.
func (m *mutant) resize(from, to int) {
	m.reshapeAll(func(shape []int) []int {
		for d, n := range shape {
			if n == from {
				shape[d] = to
			}
		}
		return shape
	})
}

// reshapeAll changes the shape of every operand, unless that would make one too large.
func (m *mutant) reshapeAll(change func(shape []int) []int) {
	in := slices.Clone(m.In)
	for i, x := range in {
		if x == nil {
			continue
		}
		shape := change(slices.Clone(x.Shape))
		if !m.affordable(shape) {
			return
		}
		in[i] = m.reshaped(x, shape)
	}
	if shape := change(slices.Clone(m.OutShape)); m.OutShape != nil && m.affordable(shape) {
		m.OutShape = shape
	}
	m.In = in
}

func (m *mutant) affordable(shape []int) bool {
	n := 1.0
	for _, size := range shape {
		n *= float64(max(size, 1))
	}
	return n <= float64(m.limit) && len(shape) <= strided.MaxRank
}

// otherShape adds, drops or changes one dim.
func (m *mutant) otherShape(shape []int) []int {
	d := m.r.IntN(len(shape) + 1)
	if d == len(shape) {
		return slices.Concat([]int{1 + m.r.IntN(2)}, shape)
	}
	return replaced(shape, d, pick(m.r, nil, []int{1}, []int{m.size()}, []int{shape[d] + 1})...)
}

// reshaped returns an array of another shape. Its values are drawn from x's, so they stay in the op's domain.
func (m *mutant) reshaped(x *Array, shape []int) *Array {
	if slices.Equal(shape, x.Shape) || !m.affordable(shape) {
		return x
	}
	y := stridedtest.Tabulate(shape, func([]int) Value {
		if len(x.Values) > 0 {
			// With the largest floats in it, the order of a longer sum would decide whether it overflows.
			if v := pick(m.values, x.Values...); !m.sums || !isVast(v.Float()) {
				return v
			}
		}
		return stridedtest.Int(1).To(x.DType)
	})
	y.DType = x.DType
	return y
}

func isVast(x float64) bool { return math.Abs(x) > 1e30 && !math.IsInf(x, 0) }

// withAwkwardInteger changes one element of what may be an index, a divisor or a count.
func (m *mutant) withAwkwardInteger(x *Array) *Array {
	if x.DType.Kind() != strided.KindInt || len(x.Values) == 0 || m.Out[0].Kind() > strided.KindInt && x == m.In[0] || m.mixed {
		return x
	}
	y := x.To(x.DType)
	y.Values[m.values.IntN(len(y.Values))] = stridedtest.Int(int64(stridedtest.AwkwardInt(m.r))).To(x.DType)
	return y
}

// mixDTypes gives some of the operands of one dtype another. References know nothing of promotion,
// so every input gets values that are exact in every dtype, and whose results seldom wrap.
func (m *mutant) mixDTypes(from strided.DType) {
	to := pick(m.r, Every...)
	for i, dtype := range m.Out {
		m.Out[i] = pick(m.r, dtype, dtype, to)
	}
	for i, x := range m.In {
		if x == nil {
			continue
		}
		dtype := x.DType
		if dtype == from {
			dtype = pick(m.r, from, to)
		}
		m.In[i] = x.Map(func(Value) Value { return stridedtest.Int(int64(m.values.IntN(3))) }).To(dtype)
	}
	m.mixed = true
}

// mutateAttribute changes one number, flag or list somewhere in v.
func (m *mutant) mutateAttribute(v reflect.Value) {
	switch {
	case v.CanInt():
		v.SetInt(m.otherInteger(v.Int()))
	case v.CanUint():
		v.SetUint(uint64(m.otherInteger(int64(v.Uint()))))
	case v.CanFloat():
		v.SetFloat(pick(m.r, 0, 1, -1, 0.25, -2))
	case v.Kind() == reflect.Bool:
		v.SetBool(!v.Bool())
	case v.Type() == reflect.TypeFor[[]int]():
		v.Set(reflect.ValueOf(m.otherList(v.Interface().([]int))))
	case v.Kind() == reflect.Struct && v.NumField() > 0:
		// The table's own structs hide their fields from reflection, but those of other packages are not ours to change.
		i := m.r.IntN(v.NumField())
		if field := v.Type().Field(i); field.IsExported() || field.PkgPath == reflect.TypeFor[Op]().PkgPath() && field.Name != "transposed" {
			m.mutateAttribute(reflect.NewAt(field.Type, v.Field(i).Addr().UnsafePointer()).Elem())
		}
	}
}

func (m *mutant) otherInteger(n int64) int64 {
	return pick(m.r, n+1, n-1, int64(m.r.IntN(9)-3), int64(m.size()), int64(stridedtest.AwkwardInt(m.r)), int64(stridedtest.AwkwardInt(m.r)))
}

func (m *mutant) otherList(list []int) []int {
	other := func(n int) int { return int(m.otherInteger(int64(n))) }
	switch choice := m.r.IntN(8); {
	case len(list) == 0 && m.In[0] != nil:
		return slices.Repeat([]int{other(1)}, max(len(m.In[0].Shape)-2, 1)) // one for each spatial dim
	case choice == 0 && len(list) > 1:
		return list[1:]
	case choice == 1 || len(list) == 0:
		return append(slices.Clone(list), other(0))
	}
	i := m.r.IntN(len(list))
	return replaced(list, i, other(list[i]))
}

// judgedBy returns op with a reference that serves the mutant, which the engine has taken and given results for.
func (m *mutant) judgedBy(op Op, results []*Array) *Op {
	switch reference := op.Reference; {
	case m.isBeyondReference(op.Name):
		op.Reference, op.Bound = func(Sample) []*Array { return results }, Bound{ULPs: 1, Slack: Normwise(1 << 14)}
	case m.mixed:
		op.Bound.AnyZero = true // an integer's zero has no sign
		op.Reference = func(s Sample) []*Array {
			s.Out = Bools // so that the inputs alone choose among a formula's functions
			return reference(s)
		}
	}
	return &op
}

// isBeyondReference reports whether the row's reference cannot work out a good call. The back
// ends and layouts must then agree with each other.
func (m *mutant) isBeyondReference(op string) bool {
	if m.limit > mostElements && slices.Contains([]string{"MatMul", "Linear", "Attention", "Conv", "ConvTranspose", "MaxPool", "AvgPool"}, op) {
		return true // it would take too long
	}
	switch attrs := m.Attrs.(type) {
	case kernels.PoolOptions: // it visits each tap, and steps through the padding
		return !m.affordable(attrs.Kernel) || slices.Max(slices.Concat(attrs.Padding, attrs.PaddingAfter)) > 1<<20
	case overDims: // an Arg call has only the first dim, and a product of integers wraps even if the output is a float
		return strings.HasPrefix(op, "Arg") && len(attrs.dims) > 1 || op == "Prod" && m.mixed
	case int: // it divides by the rank
		return len(m.In[0].Shape) == 0
	}
	return op == "Clamp" && slices.Contains(m.In, nil) // its formula is not told which bounds there are
}
