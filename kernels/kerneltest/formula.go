package kerneltest

import (
	"fmt"

	"github.com/stridewise/stridewise/strided"
	"github.com/stridewise/stridewise/strided/stridedtest"
)

// Formula gives one element of an elementwise op's right answer. It is a [Unary], a
// [Binary], a [Predicate] or an [Nary].
//
// The first three have a function for each class of number, and need only those that the op's
// dtypes call for. The class is the highest among the inputs and the output. Uint is for
// when an input is a uint64; if it is nil, Int gets the same bits. Bools count as integers.
type Formula interface {
	arity() int
	at(x []Value, c class, attrs any) Value
}

type class uint8

const (
	classInt class = iota
	classUint
	classFloat
	classComplex
)

func classOf(s Sample) class {
	switch max(highestKind(s.In), s.Out[0].Kind()) {
	case strided.KindComplex:
		return classComplex
	case strided.KindFloat:
		return classFloat
	}
	for _, x := range s.In {
		if x != nil && x.DType == strided.Uint64 {
			return classUint
		}
	}
	return classInt
}

// among returns the class whose function serves c, given which functions a formula has.
// If none does it panics, which the runner reports as a fault of the row.
func (c class) among(hasInt, hasUint, hasFloat, hasComplex bool) class {
	switch {
	case c == classUint && hasUint:
		return classUint
	case c <= classUint && hasInt:
		return classInt
	case c <= classFloat && hasFloat:
		return classFloat
	case c == classComplex && hasComplex:
		return classComplex
	}
	panic(fmt.Sprintf("the formula has no %s function", [...]string{"Int", "Int", "Float", "Complex"}[c]))
}

// Unary is the formula of an op with one input.
type Unary struct {
	Int     func(x int64) int64
	Uint    func(x uint64) uint64
	Float   func(x float64) float64
	Complex func(x complex128) complex128
}

func (Unary) arity() int { return 1 }

func (f Unary) at(x []Value, c class, _ any) Value {
	switch c.among(f.Int != nil, f.Uint != nil, f.Float != nil, f.Complex != nil) {
	case classInt:
		return stridedtest.Int(f.Int(x[0].Int()))
	case classUint:
		return stridedtest.Uint(f.Uint(x[0].Uint()))
	case classFloat:
		return stridedtest.Float(f.Float(x[0].Float()))
	}
	return stridedtest.Complex(f.Complex(x[0].Complex()))
}

// Binary is the formula of an op with two inputs.
type Binary struct {
	Int     func(a, b int64) int64
	Uint    func(a, b uint64) uint64
	Float   func(a, b float64) float64
	Complex func(a, b complex128) complex128
}

func (Binary) arity() int { return 2 }

func (f Binary) at(x []Value, c class, _ any) Value {
	switch c.among(f.Int != nil, f.Uint != nil, f.Float != nil, f.Complex != nil) {
	case classInt:
		return stridedtest.Int(f.Int(x[0].Int(), x[1].Int()))
	case classUint:
		return stridedtest.Uint(f.Uint(x[0].Uint(), x[1].Uint()))
	case classFloat:
		return stridedtest.Float(f.Float(x[0].Float(), x[1].Float()))
	}
	return stridedtest.Complex(f.Complex(x[0].Complex(), x[1].Complex()))
}

// Predicate is the formula of an op that compares two inputs.
type Predicate struct {
	Int     func(a, b int64) bool
	Uint    func(a, b uint64) bool
	Float   func(a, b float64) bool
	Complex func(a, b complex128) bool
}

func (Predicate) arity() int { return 2 }

func (f Predicate) at(x []Value, c class, _ any) Value {
	switch c.among(f.Int != nil, f.Uint != nil, f.Float != nil, f.Complex != nil) {
	case classInt:
		return stridedtest.Bool(f.Int(x[0].Int(), x[1].Int()))
	case classUint:
		return stridedtest.Bool(f.Uint(x[0].Uint(), x[1].Uint()))
	case classFloat:
		return stridedtest.Bool(f.Float(x[0].Float(), x[1].Float()))
	}
	return stridedtest.Bool(f.Complex(x[0].Complex(), x[1].Complex()))
}

// Nary is the formula of any other elementwise op.
type Nary struct {
	Arity int
	// Of is given an element of each input, and the sample's attributes.
	Of func(x []Value, attrs any) Value
	// DTypes, if not nil, fixes the dtypes of some inputs in the standard samples, as for
	// a condition or a scale. An entry of 0 leaves that input with the sample's dtype.
	DTypes []strided.DType
	// Attrs is the attributes of the standard samples.
	Attrs any
}

func (f Nary) arity() int                             { return f.Arity }
func (f Nary) at(x []Value, _ class, attrs any) Value { return f.Of(x, attrs) }
