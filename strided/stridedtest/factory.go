package stridedtest

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stridewise/stridewise/strided"
)

// Factory makes tensors of one dtype for one test, which it fails if it is misused.
// It copies the data that it is given, converting as [Value.To] does. Data is in memory
// order, and must have as many values as the shape has elements.
//
// A Factory is not safe for concurrent use.
type Factory struct {
	tb      testing.TB
	dtype   strided.DType
	sizing  func(*strided.Tensor) *strided.Tensor // nil for static
	seed    uint64
	random  *rand.Rand
	layouts map[*strided.Tensor]Layout
}

// New returns a factory of static tensors, with the seed 1.
func New(tb testing.TB, dtype strided.DType) *Factory {
	f := &Factory{tb: tb, dtype: dtype, layouts: map[*strided.Tensor]Layout{}}
	return f.Seeded(1)
}

// Seeded returns a factory like f whose random values and layouts follow from seed.
func (f *Factory) Seeded(seed uint64) *Factory {
	g := *f
	g.seed, g.random = seed, rand.New(rand.NewPCG(seed, 0))
	return &g
}

// Bounded returns a factory like f whose tensors are [strided.Tensor.Bounded].
func (f *Factory) Bounded() *Factory { return f.sized((*strided.Tensor).Bounded) }

// Unbounded returns a factory like f whose tensors are [strided.Tensor.Unbounded].
func (f *Factory) Unbounded() *Factory { return f.sized((*strided.Tensor).Unbounded) }

func (f *Factory) sized(sizing func(*strided.Tensor) *strided.Tensor) *Factory {
	g := *f
	g.sizing = sizing
	return &g
}

// Make returns a row-major tensor.
func (f *Factory) Make(shape []int, data []Value) *strided.Tensor {
	f.tb.Helper()
	return f.WithOrder(shape, nil, data)
}

// WithOrder returns a tensor that is dense in a dim order, from outermost to innermost.
func (f *Factory) WithOrder(shape, order []int, data []Value) *strided.Tensor {
	f.tb.Helper()
	return f.load(strided.NewInOrder(f.dtype, order, shape...), data)
}

// WithStrides returns a tensor with the given strides, which must be those of some dim
// order. A size of 0 counts as 1.
func (f *Factory) WithStrides(shape, strides []int, data []Value) *strided.Tensor {
	f.tb.Helper()
	f.check(checkDense(shape, strides))
	return f.load(strided.New(f.dtype, shape...).AsStrided(shape, strides, 0), data)
}

// checkDense is stricter than IsDense, which ignores the strides of an empty tensor and of dims of size 1.
func checkDense(shape, strides []int) error {
	if len(shape) == len(strides) {
		order := strided.OrderOf(strides)
		slices.SortFunc(order, func(a, b int) int {
			// Of dims with equal strides, only the outermost can be longer than 1.
			return cmp.Or(cmp.Compare(strides[b], strides[a]), cmp.Compare(shape[b], shape[a]))
		})
		if dense, err := strided.StridesOf(shape, order); err != nil || slices.Equal(dense, strides) {
			return err
		}
	}
	return errorf("%w: strides %v are not dense for shape %v", strided.ErrShape, strides, shape)
}

// ChannelsLast returns a channels-last tensor, of 4 or 5 dims.
func (f *Factory) ChannelsLast(shape []int, data []Value) *strided.Tensor {
	f.tb.Helper()
	return f.WithOrder(shape, f.channelsLast(shape), data)
}

// ChannelsLastCopy returns a channels-last tensor with the same value as x at every index.
func (f *Factory) ChannelsLastCopy(x *strided.Tensor) *strided.Tensor {
	f.tb.Helper()
	f.check(checkSource(x))
	return f.ChannelsLast(x.Shape(), decodeAll(x.Permute(f.channelsLast(x.Shape())...)))
}

func (f *Factory) channelsLast(shape []int) []int {
	f.tb.Helper()
	if len(shape) != 4 && len(shape) != 5 {
		f.check(errorf("%w: channels-last needs 4 or 5 dims, not shape %v", strided.ErrShape, shape))
	}
	return strided.ChannelsLast(len(shape))
}

// Full returns a row-major tensor with v in every element.
func (f *Factory) Full(v Value, shape ...int) *strided.Tensor {
	f.tb.Helper()
	return f.Make(shape, slices.Repeat([]Value{v}, f.count(shape)))
}

// FullChannelsLast is like [Factory.Full], but channels-last.
func (f *Factory) FullChannelsLast(v Value, shape ...int) *strided.Tensor {
	f.tb.Helper()
	return f.ChannelsLast(shape, slices.Repeat([]Value{v}, f.count(shape)))
}

// Zeros returns a row-major tensor of zeros.
func (f *Factory) Zeros(shape ...int) *strided.Tensor {
	f.tb.Helper()
	return f.Full(Int(0), shape...)
}

// Ones returns a row-major tensor of ones.
func (f *Factory) Ones(shape ...int) *strided.Tensor {
	f.tb.Helper()
	return f.Full(Int(1), shape...)
}

// ZerosChannelsLast returns a channels-last tensor of zeros.
func (f *Factory) ZerosChannelsLast(shape ...int) *strided.Tensor {
	f.tb.Helper()
	return f.FullChannelsLast(Int(0), shape...)
}

// OnesChannelsLast returns a channels-last tensor of ones.
func (f *Factory) OnesChannelsLast(shape ...int) *strided.Tensor {
	f.tb.Helper()
	return f.FullChannelsLast(Int(1), shape...)
}

// ZerosLike returns a row-major tensor of zeros with x's shape, in the factory's dtype.
func (f *Factory) ZerosLike(x *strided.Tensor) *strided.Tensor {
	f.tb.Helper()
	f.check(x.CheckInput())
	return f.Zeros(x.Shape()...)
}

// OnesLike returns a row-major tensor of ones with x's shape, in the factory's dtype.
func (f *Factory) OnesLike(x *strided.Tensor) *strided.Tensor {
	f.tb.Helper()
	f.check(x.CheckInput())
	return f.Ones(x.Shape()...)
}

// ZerosLikeEach returns [Factory.ZerosLike] of each tensor.
func (f *Factory) ZerosLikeEach(xs ...*strided.Tensor) []*strided.Tensor {
	f.tb.Helper()
	zeros := make([]*strided.Tensor, len(xs))
	for i, x := range xs {
		zeros[i] = f.ZerosLike(x)
	}
	return zeros
}

// Range returns a row-major tensor that holds 0, 1, 2 and so on.
func (f *Factory) Range(shape ...int) *strided.Tensor {
	f.tb.Helper()
	data := make([]Value, f.count(shape))
	for i := range data {
		data[i] = Int(int64(i))
	}
	return f.Make(shape, data)
}

// Random returns a row-major tensor of values from low to high, as by [Uniform].
func (f *Factory) Random(low, high float64, shape ...int) *strided.Tensor {
	f.tb.Helper()
	return f.Make(shape, Uniform(f.random, f.dtype, low, high, f.count(shape)).Values)
}

// InLayout returns a static copy of x in a layout, whose gaps are checked when the test
// ends. If the layout does not apply, it skips the test, so give each layout a subtest.
func (f *Factory) InLayout(x *strided.Tensor, layout Layout) *strided.Tensor {
	f.tb.Helper()
	p, err := Place(x, layout, f.seed+uint64(len(f.layouts)))
	if errors.Is(err, ErrNotApplicable) {
		f.tb.Skip(err)
	}
	f.check(err)
	f.tb.Cleanup(func() {
		if err := p.CheckGaps(); err != nil {
			f.tb.Errorf("%v, seed %d: %v", p, f.seed, err)
		}
		p.Release()
	})
	f.layouts[p.Tensor] = layout
	return p.Tensor
}

// Near fails the test, and lets it go on, unless got is within ulps of want, which may have
// a wider dtype. The failure names the index, both values, the layouts of got and of the
// inputs that it was computed from, and the seed.
func (f *Factory) Near(got, want *strided.Tensor, ulps float64, inputs ...*strided.Tensor) {
	f.tb.Helper()
	answer, err := Read(want)
	f.check(err)
	if err = Compare(got, answer, Tolerance{ULPs: ulps, AnyZero: ulps > 0.5}); err == nil {
		return
	}
	lines := []string{err.Error(), "result: " + f.describe(got)}
	for i, x := range inputs {
		lines = append(lines, fmt.Sprintf("input %d: %s", i, f.describe(x)))
	}
	f.tb.Errorf("%s\nseed %d", strings.Join(lines, "\n"), f.seed)
}

func (f *Factory) describe(x *strided.Tensor) string {
	if layout, ok := f.layouts[x]; ok {
		return fmt.Sprintf("%v %s", layout, describe(x))
	}
	return describe(x)
}

// count checks a shape before any memory is spent on it.
func (f *Factory) count(shape []int) int {
	f.tb.Helper()
	f.check(strided.New(f.dtype).Err())
	f.check(checkSource(strided.Scalar(false).Expand(shape...)))
	return count(shape)
}

// load fills a new dense tensor.
func (f *Factory) load(t *strided.Tensor, data []Value) *strided.Tensor {
	f.tb.Helper()
	f.check(t.Err())
	if len(data) != t.Len() {
		f.check(errorf("%w: shape %v has %d elements, but the data has %d", strided.ErrShape, t.Shape(), t.Len(), len(data)))
	}
	encodeAll(t, data)
	if f.sizing != nil {
		return f.sizing(t)
	}
	return t
}

func (f *Factory) check(err error) {
	f.tb.Helper()
	if err != nil {
		f.tb.Fatal(err)
	}
}
