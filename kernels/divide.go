package kernels

import (
	"fmt"
	"math"
	"slices"
	"unsafe"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/dispatch/scalar"
	"github.com/stridewise/stridewise/strided"
)

// FloorDivide sets out to the floor of the exact a / b, as Python's // does. It
// refuses to divide an integer by zero, and the least integer over -1 wraps.
// Floats over zero give a / b, and an infinity over anything else gives NaN.
func (k *Engine) FloorDivide(out, a, b *strided.Tensor) error {
	return k.apply(&floorDivide, out, a, b)
}

var floorDivide = elementwise{divides: true, Op: dispatch.Op{Name: "FloorDivide", Vector: &asm.FloorDivide, Cost: 12, Erratic: true, Scalar: &scalar.Binary{
	Int: func(a, b int64) int64 {
		return a/b + onesIfOpposed(a%b, b)
	},
	Uint:  func(a, b uint64) uint64 { return a / b },
	Float: floorQuotient,
}}}

// floorQuotient steps back where a / b rounded up to a whole number, which the sign of what is left shows.
func floorQuotient(a, b float64) float64 {
	if math.IsInf(a, 0) && b != 0 {
		return math.NaN()
	}
	q, left := math.Floor(a/b), a
	if q != 0 { // b may be infinite
		left = math.FMA(-q, b, a)
	}
	if opposes(left, b) {
		return q - 1
	}
	return q
}

// opposes reports whether one of x and y is negative and the other positive.
func opposes(x, y float64) bool { return x < 0 && y > 0 || x > 0 && y < 0 }

// onesIfOpposed is opposes for integers, as -1 or 0. A branch on their signs would often be mispredicted.
func onesIfOpposed(x, y int64) int64 { return ((x ^ y) & (x | -x)) >> 63 }

// TruncDivide sets out to a / b without its fraction, as Go's / does for integers.
// It refuses to divide an integer by zero, and the least integer over -1 wraps.
// Floats are divided in float64.
func (k *Engine) TruncDivide(out, a, b *strided.Tensor) error {
	return k.apply(&truncDivide, out, a, b)
}

var truncDivide = elementwise{divides: true, Op: dispatch.Op{Name: "TruncDivide", Vector: &asm.TruncDivide, Cost: 10, Scalar: &scalar.Binary{
	Int:   func(a, b int64) int64 { return a / b },
	Uint:  func(a, b uint64) uint64 { return a / b },
	Float: func(a, b float64) float64 { return math.Trunc(a / b) },
}}}

// Remainder sets out to what [Engine.FloorDivide] leaves of a, which has the sign
// of b. It refuses to divide an integer by zero.
func (k *Engine) Remainder(out, a, b *strided.Tensor) error { return k.apply(&remainder, out, a, b) }

// Remainder is [Engine.Remainder] on floats, as a step of a chain.
func (x Expr) Remainder(y Operand) Expr { return remainder.of(x, y) }

var remainder = elementwise{divides: true, Op: dispatch.Op{Name: "Remainder", Vector: &asm.Remainder, Cost: 8, Erratic: true, Scalar: &scalar.Binary{
	Int:   func(a, b int64) int64 { return a%b + b&onesIfOpposed(a%b, b) },
	Uint:  func(a, b uint64) uint64 { return a % b },
	Float: func(a, b float64) float64 { return math.Copysign(towards(math.Mod(a, b), b), b) },
}}}

// towards moves a remainder to the divisor's side of zero.
func towards(left, divisor float64) float64 {
	if opposes(left, divisor) {
		return left + divisor
	}
	return left
}

// Fmod sets out to what is left of a once b is taken from it as often as it fits. That
// is exact and has the sign of a, as with Go's %. It refuses to divide an integer by zero.
func (k *Engine) Fmod(out, a, b *strided.Tensor) error { return k.apply(&fmod, out, a, b) }

// Fmod is [Engine.Fmod] on floats, as a step of a chain.
func (x Expr) Fmod(y Operand) Expr { return fmod.of(x, y) }

var fmod = elementwise{divides: true, Op: dispatch.Op{Name: "Fmod", Vector: &asm.Fmod, Cost: 8, Erratic: true, Scalar: &scalar.Binary{
	Int:   func(a, b int64) int64 { return a % b },
	Uint:  func(a, b uint64) uint64 { return a % b },
	Float: math.Mod,
}}}

// checkDivisor refuses a zero in b, which holds integers or bools, unless there is nothing to divide.
func checkDivisor(a, b *strided.Tensor) error {
	if a.Len() == 0 || b.Len() == 0 {
		return nil
	}
	value, inline := b.Inline()
	first := b.UnsafePointer()
	if inline {
		first = unsafe.Pointer(&value)
	}
	var room dims
	index := room[:b.Rank()]
	if findZero(b, first, b.DimOrder(), index) {
		return fmt.Errorf("%w: integer division by zero: input 2 is 0 at %v", strided.ErrInvalid, slices.Clone(index))
	}
	return nil
}

// findZero searches the dims in order, from the element at first. If it finds a zero, index says where.
func findZero(x *strided.Tensor, first unsafe.Pointer, order, index []int) bool {
	size := x.DType().Size()
	if len(order) == 0 {
		return zeroInRun(first, size, 1, 0) == 0
	}
	d := order[0]
	count, step := x.Dim(d), x.Stride(d)*size
	if step == 0 {
		count = 1
	}
	if len(order) == 1 {
		index[d] = zeroInRun(first, size, count, step)
		return index[d] < count
	}
	for index[d] = range count {
		if findZero(x, unsafe.Add(first, index[d]*step), order[1:], index) {
			return true
		}
	}
	return false
}

// zeroInRun returns the place of the first zero among integers of the given size, or count if there is none.
func zeroInRun(first unsafe.Pointer, size, count, step int) int {
	switch size {
	case 1:
		return firstZero[uint8](first, count, step)
	case 2:
		return firstZero[uint16](first, count, step)
	case 4:
		return firstZero[uint32](first, count, step)
	}
	return firstZero[uint64](first, count, step)
}

func firstZero[T scalar.Real](first unsafe.Pointer, count, step int) (i int) {
	for i < count && *(*T)(unsafe.Add(first, i*step)) != 0 {
		i++
	}
	return i
}
