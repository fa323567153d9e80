package scalar

import (
	"unsafe"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/strided"
)

// Loop is a Func written out whole, for an op whose operands have dtypes of their own.
type Loop func(dtype strided.DType, a *asm.Args)

// Takes reports true.
func (Loop) Takes(strided.Kind) bool { return true }

// Run calls the loop.
func (l Loop) Run(dtype strided.DType, a *asm.Args) { l(dtype, a) }

// Funcs holds an op's function for each kind of number that it takes. Unsigned
// integers go to Uint, or without it to Int, with uint64 wrapping.
type Funcs[I, U, F, C any] struct {
	Int     I
	Uint    U
	Float   F
	Complex C
}

// The shapes of op. Each is a Func.
type (
	Unary   = Funcs[func(int64) int64, func(uint64) uint64, func(float64) float64, func(complex128) complex128]
	Binary  = Funcs[func(a, b int64) int64, func(a, b uint64) uint64, func(a, b float64) float64, func(a, b complex128) complex128]
	Ternary = Funcs[func(a, b, c int64) int64, func(a, b, c uint64) uint64, func(a, b, c float64) float64, func()]
	// Magnitude gives a real number for a complex one.
	Magnitude = Funcs[func(int64) int64, func(uint64) uint64, func(float64) float64, func(complex128) float64]
	// Test and Compare give bools.
	Test    = Funcs[func(int64) bool, func(uint64) bool, func(float64) bool, func(complex128) bool]
	Compare = Funcs[func(a, b int64) bool, func(a, b uint64) bool, func(a, b float64) bool, func(a, b complex128) bool]
)

// Takes reports whether there is a function for the kind.
func (f *Funcs[I, U, F, C]) Takes(kind strided.Kind) bool {
	switch kind {
	case strided.KindInt:
		return isSet(&f.Int)
	case strided.KindFloat:
		return isSet(&f.Float)
	}
	return kind == strided.KindComplex && isSet(&f.Complex)
}

// Run applies the function of the dtype's kind.
func (f *Funcs[I, U, F, C]) Run(dtype strided.DType, a *asm.Args) {
	switch dtype {
	case strided.Int8:
		apply[int8, int64](a, f.Int)
	case strided.Int16:
		apply[int16, int64](a, f.Int)
	case strided.Int32:
		apply[int32, int64](a, f.Int)
	case strided.Int64:
		apply[int64, int64](a, f.Int)
	case strided.Uint8:
		applyUnsigned[uint8](a, f)
	case strided.Uint16:
		applyUnsigned[uint16](a, f)
	case strided.Uint32:
		applyUnsigned[uint32](a, f)
	case strided.Uint64:
		applyUnsigned[uint64](a, f)
	case strided.Float32:
		apply[float32, float64](a, f.Float)
	case strided.Float64:
		apply[float64, float64](a, f.Float)
	case strided.Complex64:
		applyComplex[complex64, float32](a, f.Complex)
	case strided.Complex128:
		applyComplex[complex128, float64](a, f.Complex)
	}
}

func applyUnsigned[T Real, I, U, F, C any](a *asm.Args, f *Funcs[I, U, F, C]) {
	if isSet(&f.Uint) {
		apply[T, uint64](a, f.Uint)
	} else {
		apply[T, int64](a, f.Int)
	}
}

// apply runs a function on W over elements of type T. Rounding a float64 result
// to float32 is correct for +, -, *, / and square root, as if it were rounded once.
func apply[T, W Real](a *asm.Args, function any) {
	for row := range a.Rows {
		out, truth := Row[T](a, 0, row), Row[bool](a, 0, row)
		x := Row[T](a, 1, row)
		switch f := function.(type) {
		case func(W) W:
			for i := range a.N {
				*out.At(i) = T(f(W(*x.At(i))))
			}
		case func(W) bool:
			for i := range a.N {
				*truth.At(i) = f(W(*x.At(i)))
			}
		case func(W, W) W:
			y := Row[T](a, 2, row)
			for i := range a.N {
				*out.At(i) = T(f(W(*x.At(i)), W(*y.At(i))))
			}
		case func(W, W) bool:
			y := Row[T](a, 2, row)
			for i := range a.N {
				*truth.At(i) = f(W(*x.At(i)), W(*y.At(i)))
			}
		case func(W, W, W) W:
			y, z := Row[T](a, 2, row), Row[T](a, 3, row)
			for i := range a.N {
				*out.At(i) = T(f(W(*x.At(i)), W(*y.At(i)), W(*z.At(i))))
			}
		}
	}
}

// applyComplex is apply for complex numbers, which Go converts only among themselves.
func applyComplex[T complex64 | complex128, Part Real](a *asm.Args, function any) {
	switch f := function.(type) {
	case func(complex128) complex128:
		Each1(a, func(x T) T { return T(f(complex128(x))) })
	case func(complex128) float64:
		Each1(a, func(x T) Part { return Part(f(complex128(x))) })
	case func(complex128) bool:
		Each1(a, func(x T) bool { return f(complex128(x)) })
	case func(x, y complex128) complex128:
		Each2(a, func(x, y T) T { return T(f(complex128(x), complex128(y))) })
	case func(x, y complex128) bool:
		Each2(a, func(x, y T) bool { return f(complex128(x), complex128(y)) })
	}
}

// isSet reports whether a function is not nil, which a type parameter cannot be compared with.
func isSet[F any](function *F) bool { return *(*unsafe.Pointer)(unsafe.Pointer(function)) != nil }
