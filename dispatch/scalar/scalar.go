// Package scalar holds the strided loops in plain Go, which run whatever has no
// vector loop. An op gives its function once for each kind of number, at the
// widest type of that kind, and a loop rounds or wraps the result.
package scalar

import (
	"unsafe"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/strided"
)

// A Func is an op's scalar loops.
type Func interface {
	// Takes reports whether the op can compute on a kind of number.
	Takes(kind strided.Kind) bool
	// Run is an asm.Loop for a dtype of such a kind, but for the narrow floats. It takes any Step.
	Run(dtype strided.DType, a *asm.Args)
}

// Real is the Go type of a dtype that is an integer or a float, but not a narrow one.
type Real interface {
	int8 | uint8 | int16 | uint16 | int32 | uint32 | int64 | uint64 | float32 | float64
}

// A Run is one operand's part of one row.
type Run[T any] struct {
	first unsafe.Pointer
	step  int
}

// Row returns an operand's run in a row.
func Row[T any](a *asm.Args, operand, row int) Run[T] {
	return Run[T]{unsafe.Add(a.Ptr[operand], row*a.Stride[operand]), a.Step[operand]}
}

// At returns the address of an element.
func (r Run[T]) At(i int) *T { return (*T)(unsafe.Add(r.first, i*r.step)) }

// Each1 sets out = f(x), for any types. It is small enough to take an inlined f.
func Each1[Out, X any](a *asm.Args, f func(X) Out) {
	for row := range a.Rows {
		out, x := Row[Out](a, 0, row), Row[X](a, 1, row)
		for i := range a.N {
			*out.At(i) = f(*x.At(i))
		}
	}
}

// Each2 sets out = f(x, y), for any types.
func Each2[Out, X, Y any](a *asm.Args, f func(X, Y) Out) {
	for row := range a.Rows {
		out, x, y := Row[Out](a, 0, row), Row[X](a, 1, row), Row[Y](a, 2, row)
		for i := range a.N {
			*out.At(i) = f(*x.At(i), *y.At(i))
		}
	}
}

// Each3 sets out = f(x, y, z), for any types.
func Each3[Out, X, Y, Z any](a *asm.Args, f func(X, Y, Z) Out) {
	for row := range a.Rows {
		out, x, y, z := Row[Out](a, 0, row), Row[X](a, 1, row), Row[Y](a, 2, row), Row[Z](a, 3, row)
		for i := range a.N {
			*out.At(i) = f(*x.At(i), *y.At(i), *z.At(i))
		}
	}
}
