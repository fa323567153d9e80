package kernels

import (
	"fmt"
	"math"
	"math/cmplx"
	"unsafe"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/dispatch/scalar"
	"github.com/stridewise/stridewise/strided"
)

// Eq sets out to a == b. NaN equals nothing.
//
// Like the other comparisons, it rounds a rank-0 input to the other's dtype, even to
// a narrow one. So the float16 nearest to 0.1 is equal to Scalar(0.1).
func (k *Engine) Eq(out, a, b *strided.Tensor) error { return k.compare(&eq, out, a, b) }

// Eq is [Engine.Eq] as a step of a chain.
func (x Expr) Eq(y Operand) Expr { return eq.of(x, y) }

// compare is apply, but where the inputs promote to a narrow float, it first rounds one of rank 0 to that.
func (k *Engine) compare(op *elementwise, out, a, b *strided.Tensor) error {
	if a.DType() == b.DType() || (a.Rank() == 0) == (b.Rank() == 0) || k.check(out, a, b) != nil {
		return k.apply(op, out, a, b)
	}
	dtype, err := resultType(a, b)
	if err != nil || dtype.Kind() < strided.KindFloat || dtype == widened(dtype) {
		return k.apply(op, out, a, b)
	}
	w := k.exec.Acquire()
	defer w.Release()
	rounded := strided.FromBytes(dtype, unsafe.Slice((*byte)(w.Scratch(dtype.Size())), dtype.Size()), nil, nil, 0)
	if a.Rank() == 0 {
		k.exec.Copy(op.Name, rounded, a)
		return k.apply(op, out, rounded, b)
	}
	k.exec.Copy(op.Name, rounded, b)
	return k.apply(op, out, a, rounded)
}

// dtypes holds one for each operand of a loop, the output first.
type dtypes = [asm.MaxOperands]strided.DType

var eq = elementwise{Op: dispatch.Op{Name: "Eq", Vector: &asm.Eq, Fixed: dtypes{strided.Bool}, Scalar: &scalar.Compare{
	Int:     func(a, b int64) bool { return a == b },
	Float:   func(a, b float64) bool { return a == b },
	Complex: func(a, b complex128) bool { return a == b },
}}}

// Ne sets out to a != b. It is the only comparison that is true of NaN.
func (k *Engine) Ne(out, a, b *strided.Tensor) error { return k.compare(&ne, out, a, b) }

// Ne is [Engine.Ne] as a step of a chain.
func (x Expr) Ne(y Operand) Expr { return ne.of(x, y) }

var ne = elementwise{Op: dispatch.Op{Name: "Ne", Vector: &asm.Ne, Fixed: dtypes{strided.Bool}, Scalar: &scalar.Compare{
	Int:     func(a, b int64) bool { return a != b },
	Float:   func(a, b float64) bool { return a != b },
	Complex: func(a, b complex128) bool { return a != b },
}}}

// Lt sets out to a < b.
func (k *Engine) Lt(out, a, b *strided.Tensor) error { return k.compare(&lt, out, a, b) }

// Lt is [Engine.Lt] as a step of a chain.
func (x Expr) Lt(y Operand) Expr { return lt.of(x, y) }

// Gt sets out to a > b.
func (k *Engine) Gt(out, a, b *strided.Tensor) error { return k.compare(&gt, out, a, b) }

// Gt is [Engine.Gt] as a step of a chain.
func (x Expr) Gt(y Operand) Expr { return gt.of(x, y) }

var (
	lt = elementwise{Op: dispatch.Op{Name: "Lt", Vector: &asm.Lt, Fixed: dtypes{strided.Bool}, Scalar: &less}}
	gt = elementwise{reversed: true, Op: dispatch.Op{Name: "Gt", Vector: &asm.Lt, Fixed: dtypes{strided.Bool}, Scalar: &less}}

	less = scalar.Compare{
		Int:   func(a, b int64) bool { return a < b },
		Uint:  func(a, b uint64) bool { return a < b },
		Float: func(a, b float64) bool { return a < b },
	}
)

// Le sets out to a <= b.
func (k *Engine) Le(out, a, b *strided.Tensor) error { return k.compare(&le, out, a, b) }

// Le is [Engine.Le] as a step of a chain.
func (x Expr) Le(y Operand) Expr { return le.of(x, y) }

// Ge sets out to a >= b.
func (k *Engine) Ge(out, a, b *strided.Tensor) error { return k.compare(&ge, out, a, b) }

// Ge is [Engine.Ge] as a step of a chain.
func (x Expr) Ge(y Operand) Expr { return ge.of(x, y) }

var (
	le = elementwise{Op: dispatch.Op{Name: "Le", Vector: &asm.Le, Fixed: dtypes{strided.Bool}, Scalar: &lessOrEqual}}
	ge = elementwise{reversed: true, Op: dispatch.Op{Name: "Ge", Vector: &asm.Le, Fixed: dtypes{strided.Bool}, Scalar: &lessOrEqual}}

	lessOrEqual = scalar.Compare{
		Int:   func(a, b int64) bool { return a <= b },
		Uint:  func(a, b uint64) bool { return a <= b },
		Float: func(a, b float64) bool { return a <= b },
	}
)

// IsNaN sets out to whether x, or either part of a complex x, is NaN.
func (k *Engine) IsNaN(out, x *strided.Tensor) error { return k.apply(&isNaN, out, x) }

// IsNaN is [Engine.IsNaN] as a step of a chain.
func (x Expr) IsNaN() Expr { return isNaN.of(x) }

var isNaN = elementwise{Op: dispatch.Op{Name: "IsNaN", Vector: &asm.IsNaN, Fixed: dtypes{strided.Bool}, Scalar: &scalar.Test{
	Int:     func(int64) bool { return false },
	Float:   math.IsNaN,
	Complex: func(z complex128) bool { return math.IsNaN(real(z)) || math.IsNaN(imag(z)) },
}}}

// IsInf sets out to whether x, or either part of a complex x, is an infinity.
func (k *Engine) IsInf(out, x *strided.Tensor) error { return k.apply(&isInf, out, x) }

// IsInf is [Engine.IsInf] as a step of a chain.
func (x Expr) IsInf() Expr { return isInf.of(x) }

var isInf = elementwise{Op: dispatch.Op{Name: "IsInf", Vector: &asm.IsInf, Fixed: dtypes{strided.Bool}, Scalar: &scalar.Test{
	Int:     func(int64) bool { return false },
	Float:   func(x float64) bool { return math.IsInf(x, 0) },
	Complex: cmplx.IsInf,
}}}

// Minimum sets out to the lesser of a and b. It keeps a NaN of either, and -0 is below +0.
func (k *Engine) Minimum(out, a, b *strided.Tensor) error { return k.apply(&minimum, out, a, b) }

// Minimum is [Engine.Minimum] as a step of a chain.
func (x Expr) Minimum(y Operand) Expr { return minimum.of(x, y) }

var minimum = elementwise{onBools: &logicalAnd, Op: dispatch.Op{Name: "Minimum", Vector: &asm.Minimum, Scalar: &scalar.Binary{
	Int:   func(a, b int64) int64 { return min(a, b) },
	Uint:  func(a, b uint64) uint64 { return min(a, b) },
	Float: func(a, b float64) float64 { return min(a, b) },
}}}

// Maximum sets out to the greater of a and b. It keeps a NaN of either, and -0 is below +0.
func (k *Engine) Maximum(out, a, b *strided.Tensor) error { return k.apply(&maximum, out, a, b) }

// Maximum is [Engine.Maximum] as a step of a chain.
func (x Expr) Maximum(y Operand) Expr { return maximum.of(x, y) }

var maximum = elementwise{onBools: &logicalOr, Op: dispatch.Op{Name: "Maximum", Vector: &asm.Maximum, Scalar: &scalar.Binary{
	Int:   func(a, b int64) int64 { return max(a, b) },
	Uint:  func(a, b uint64) uint64 { return max(a, b) },
	Float: func(a, b float64) float64 { return max(a, b) },
}}}

// Clamp sets out to the [Engine.Minimum] of high and the [Engine.Maximum] of x and
// low. So it keeps NaN, and high wins where the bounds cross. Either may be nil.
func (k *Engine) Clamp(out, x, low, high *strided.Tensor) error {
	switch {
	case low == nil && high == nil:
		return k.applyAs(clamp.Name, &minimum, out, x, x)
	case low == nil:
		if k.applyAs(clamp.Name, &minimum, out, x, high) == nil {
			return nil
		}
		low = x // the same call, whose error counts high as the third input
	case high == nil:
		return k.applyAs(clamp.Name, &maximum, out, x, low)
	}
	return k.apply(&clamp, out, x, low, high)
}

// Clamp is [Engine.Clamp] as a step of a chain. Either bound may be nil.
func (x Expr) Clamp(low, high Operand) Expr {
	if low == nil {
		low = math.Inf(-1)
	}
	if high == nil {
		high = math.Inf(1)
	}
	return clamp.of(x, low, high)
}

var clamp = elementwise{Op: dispatch.Op{Name: "Clamp", Vector: &asm.Clamp, Scalar: &scalar.Ternary{
	Int:   func(x, low, high int64) int64 { return min(max(x, low), high) },
	Uint:  func(x, low, high uint64) uint64 { return min(max(x, low), high) },
	Float: func(x, low, high float64) float64 { return min(max(x, low), high) },
}}}

// Where sets out to a where the condition, a bool, is true, and to b elsewhere.
// What is not chosen has no effect, even if it is NaN.
func (k *Engine) Where(out, condition, a, b *strided.Tensor) error {
	if err := k.checkWhere(out, condition, a, b); err != nil {
		return named(where.Name, err)
	}
	// With no arithmetic between, each choice can be converted straight to the output's dtype.
	return k.run(where.Name, &where, out.DType(), out, condition, a, b)
}

func (k *Engine) checkWhere(out, condition, a, b *strided.Tensor) error {
	if err := k.check(out, condition, a, b); err != nil {
		return err
	}
	if condition.DType() != strided.Bool {
		return fmt.Errorf("%w: the condition is %v, not bool", strided.ErrDType, condition.DType())
	}
	result, err := resultType(a, b)
	if err != nil {
		return err
	}
	return checkKind(out.DType(), result)
}

// Where is [Engine.Where] as a step of a chain: a where the condition is not zero, and b elsewhere.
func Where(condition Expr, a, b Operand) Expr { return where.of(condition, a, b) }

var where = elementwise{Op: dispatch.Op{Name: "Where", Vector: &asm.Where, Fixed: dtypes{1: strided.Bool}, Scalar: scalar.Loop(
	func(dtype strided.DType, a *asm.Args) {
		switch dtype.Size() {
		case 1:
			scalar.Each3(a, choose[uint8])
		case 2:
			scalar.Each3(a, choose[uint16])
		case 4:
			scalar.Each3(a, choose[uint32])
		case 8:
			scalar.Each3(a, choose[uint64])
		default:
			scalar.Each3(a, choose[complex128])
		}
	},
)}}

func choose[T any](condition uint8, yes, no T) T {
	if condition != 0 {
		return yes
	}
	return no
}
