package stridedtest

import (
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"unsafe"

	"github.com/stridewise/stridewise/strided"
)

// Array is a tensor without a layout: its values, wide and in row-major order. It is
// what reference code reads and returns. Like a slice, it panics on a bad index.
type Array struct {
	// DType is the dtype that the values come from or are meant for. A reference's
	// result is more precise than any dtype, and may leave it zero.
	DType  strided.DType
	Shape  []int
	Values []Value
}

// Indices yields every index of shape in row-major order, with its place in that order.
// It reuses one slice, which the caller must not change.
func Indices(shape []int) iter.Seq2[int, []int] {
	return func(yield func(int, []int) bool) {
		index := make([]int, len(shape))
		for i := range count(shape) {
			if !yield(i, index) {
				return
			}
			for d := len(shape) - 1; d >= 0; d-- {
				if index[d]++; index[d] < shape[d] {
					break
				}
				index[d] = 0
			}
		}
	}
}

func count(shape []int) int {
	n := 1
	for _, size := range shape {
		n *= size
	}
	return n
}

// Tabulate returns the Array whose value at each index is f(index), with no dtype.
func Tabulate(shape []int, f func(index []int) Value) *Array {
	a := &Array{Shape: slices.Clone(shape), Values: make([]Value, count(shape))}
	for i, index := range Indices(shape) {
		a.Values[i] = f(index)
	}
	return a
}

// Uniform returns values of dtype drawn evenly from low to high, or from as much of that
// as the dtype holds. The parts of a complex number are drawn apart. Bools ignore the range.
func Uniform(r *rand.Rand, dtype strided.DType, low, high float64, shape ...int) *Array {
	if dtype.Kind() == strided.KindInt {
		lowest, highest := Limits(dtype)
		low, high = max(math.Ceil(low), lowest.Float()), min(math.Floor(high), highest.Float())+1
	}
	draw := func() float64 { u := r.Float64(); return float64(low*(1-u)) + float64(high*u) } // unfused, so the same on every CPU
	a := &Array{DType: dtype, Shape: slices.Clone(shape), Values: make([]Value, count(shape))}
	for i := range a.Values {
		switch dtype.Kind() {
		case strided.KindBool:
			a.Values[i] = Bool(r.IntN(2) == 0)
		case strided.KindInt:
			a.Values[i] = Float(math.Floor(draw())).To(dtype)
		case strided.KindFloat:
			a.Values[i] = Float(draw()).To(dtype)
		default:
			a.Values[i] = Complex(complex(draw(), draw())).To(dtype)
		}
	}
	return a
}

// Read returns the values of a tensor in any layout.
func Read(t *strided.Tensor) (*Array, error) {
	if err := checkSource(t); err != nil {
		return nil, err
	}
	return &Array{DType: t.DType(), Shape: t.Shape(), Values: decodeAll(t)}, nil
}

// At returns the value at index. The array broadcasts: index may have more dims at the
// front, and any entry for a dim of size 1.
func (a *Array) At(index ...int) Value {
	index = index[len(index)-len(a.Shape):]
	i := 0
	for d, n := range a.Shape {
		if n != 1 {
			if uint(index[d]) >= uint(n) {
				panic("stridedtest: Array.At: index out of range")
			}
			i = i*n + index[d]
		}
	}
	return a.Values[i]
}

// Map returns f of each value, with a's shape and dtype.
func (a *Array) Map(f func(Value) Value) *Array {
	b := &Array{DType: a.DType, Shape: a.Shape, Values: make([]Value, len(a.Values))}
	for i, v := range a.Values {
		b.Values[i] = f(v)
	}
	return b
}

// To returns the values converted to dtype, as by [Value.To].
func (a *Array) To(dtype strided.DType) *Array {
	b := a.Map(func(v Value) Value { return v.To(dtype) })
	b.DType = dtype
	return b
}

// Tensor returns the values in a new contiguous tensor of a's dtype.
func (a *Array) Tensor() *strided.Tensor {
	t := strided.New(a.DType, a.Shape...)
	if t.Err() != nil {
		return t
	}
	if t.Len() != len(a.Values) {
		return strided.New(a.DType, len(a.Values)).Reshape(a.Shape...) // which carries the error
	}
	encodeAll(t, a.Values)
	return t
}

// checkSource reports whether t can be read, and is small enough to hold as Values.
func checkSource(t *strided.Tensor) error {
	if err := t.CheckInput(); err != nil {
		return err
	}
	if t.Len() > strided.MaxAlloc/int(unsafe.Sizeof(Value{})) {
		return errorf("shape %v is %w to copy", t.Shape(), strided.ErrTooLarge)
	}
	return nil
}

// encodeAll stores values in a dense tensor, in memory order.
func encodeAll(t *strided.Tensor, values []Value) {
	mem, size := denseBytes(t), t.DType().Size()
	for i, v := range values {
		encode(mem[i*size:][:size], t.DType(), v)
	}
}

func decodeAll(t *strided.Tensor) []Value {
	mem, size, values := rowMajorBytes(t), t.DType().Size(), make([]Value, t.Len())
	for i := range values {
		values[i] = decode(mem[i*size:][:size], t.DType())
	}
	return values
}

// denseBytes returns the memory of a dense tensor that is not a Scalar.
func denseBytes(t *strided.Tensor) []byte {
	return unsafe.Slice((*byte)(t.UnsafePointer()), t.Len()*t.DType().Size())
}

// rowMajorBytes returns t's elements in row-major order, for reading only.
func rowMajorBytes(t *strided.Tensor) []byte {
	size := t.DType().Size()
	if value, ok := t.Inline(); ok {
		return slices.Repeat(value[:size], t.Len())
	}
	if t.IsContiguous() {
		return denseBytes(t)
	}
	starts, width := runsOf(t, 0)
	mem := make([]byte, 0, t.Len()*size)
	for _, start := range starts {
		mem = append(mem, unsafe.Slice((*byte)(unsafe.Add(t.UnsafePointer(), start)), width)...)
	}
	return mem
}

// runsOf cuts t's elements, in row-major order, into runs of neighbours in memory. It
// returns the byte at which each starts, if the first starts at origin, and the bytes in each.
func runsOf(t *strided.Tensor, origin int) (starts []int, width int) {
	if t.Len() == 0 {
		return nil, 0
	}
	size, outer, run := t.DType().Size(), t.Rank(), 1
	for ; outer > 0 && (t.Dim(outer-1) == 1 || t.Stride(outer-1) == run); outer-- {
		run *= t.Dim(outer - 1)
	}
	starts = append(make([]int, 0, t.Len()/run), origin)
	for d := outer - 1; d >= 0; d-- {
		inner := starts
		for i := 1; i < t.Dim(d); i++ {
			step := i * t.Stride(d) * size
			for _, start := range inner {
				starts = append(starts, start+step)
			}
		}
	}
	return starts, run * size
}
