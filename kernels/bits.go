package kernels

import (
	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/dispatch/scalar"
	"github.com/stridewise/stridewise/strided"
)

// LogicalNot sets out to whether x is zero. Like the other logical ops it takes any
// real dtype, and counts all that is not zero, NaN too, as true.
func (k *Engine) LogicalNot(out, x *strided.Tensor) error { return k.apply(&logicalNot, out, x) }

// LogicalNot is [Engine.LogicalNot] as a step of a chain.
func (x Expr) LogicalNot() Expr { return logicalNot.of(x) }

var logicalNot = elementwise{Op: dispatch.Op{
	Name: "LogicalNot", Vector: &asm.LogicalNot, Fixed: dtypes{strided.Bool, strided.Bool},
	Scalar: scalar.Loop(func(_ strided.DType, a *asm.Args) {
		scalar.Each1(a, func(x uint8) bool { return x == 0 })
	}),
}}

// LogicalAnd sets out to whether both a and b are true; see [Engine.LogicalNot].
func (k *Engine) LogicalAnd(out, a, b *strided.Tensor) error { return k.apply(&logicalAnd, out, a, b) }

// LogicalAnd is [Engine.LogicalAnd] as a step of a chain.
func (x Expr) LogicalAnd(y Operand) Expr { return logicalAnd.of(x, y) }

var logicalAnd = elementwise{Op: dispatch.Op{
	Name: "LogicalAnd", Vector: &asm.LogicalAnd, Fixed: dtypes{strided.Bool, strided.Bool, strided.Bool},
	Scalar: scalar.Loop(func(_ strided.DType, a *asm.Args) {
		scalar.Each2(a, func(x, y uint8) bool { return x != 0 && y != 0 })
	}),
}}

// LogicalOr sets out to whether a or b is true; see [Engine.LogicalNot].
func (k *Engine) LogicalOr(out, a, b *strided.Tensor) error { return k.apply(&logicalOr, out, a, b) }

// LogicalOr is [Engine.LogicalOr] as a step of a chain.
func (x Expr) LogicalOr(y Operand) Expr { return logicalOr.of(x, y) }

var logicalOr = elementwise{Op: dispatch.Op{
	Name: "LogicalOr", Vector: &asm.LogicalOr, Fixed: dtypes{strided.Bool, strided.Bool, strided.Bool},
	Scalar: scalar.Loop(func(_ strided.DType, a *asm.Args) {
		scalar.Each2(a, func(x, y uint8) bool { return x|y != 0 })
	}),
}}

// LogicalXor sets out to whether just one of a and b is true; see [Engine.LogicalNot].
func (k *Engine) LogicalXor(out, a, b *strided.Tensor) error { return k.apply(&logicalXor, out, a, b) }

// LogicalXor is [Engine.LogicalXor] as a step of a chain.
func (x Expr) LogicalXor(y Operand) Expr { return logicalXor.of(x, y) }

var logicalXor = elementwise{Op: dispatch.Op{
	Name: "LogicalXor", Vector: &asm.LogicalXor, Fixed: dtypes{strided.Bool, strided.Bool, strided.Bool},
	Scalar: scalar.Loop(func(_ strided.DType, a *asm.Args) {
		scalar.Each2(a, func(x, y uint8) bool { return (x != 0) != (y != 0) })
	}),
}}

// BitwiseNot sets out to ^x, for integers and bools.
func (k *Engine) BitwiseNot(out, x *strided.Tensor) error { return k.apply(&bitwiseNot, out, x) }

var bitwiseNot = elementwise{onBools: &logicalNot, Op: dispatch.Op{Name: "BitwiseNot", Vector: &asm.BitwiseNot, Scalar: &scalar.Unary{
	Int: func(x int64) int64 { return ^x },
}}}

// BitwiseAnd sets out to a & b, for integers and bools.
func (k *Engine) BitwiseAnd(out, a, b *strided.Tensor) error { return k.apply(&bitwiseAnd, out, a, b) }

var bitwiseAnd = elementwise{onBools: &logicalAnd, Op: dispatch.Op{Name: "BitwiseAnd", Vector: &asm.BitwiseAnd, Scalar: &scalar.Binary{
	Int: func(a, b int64) int64 { return a & b },
}}}

// BitwiseOr sets out to a | b, for integers and bools.
func (k *Engine) BitwiseOr(out, a, b *strided.Tensor) error { return k.apply(&bitwiseOr, out, a, b) }

var bitwiseOr = elementwise{onBools: &logicalOr, Op: dispatch.Op{Name: "BitwiseOr", Vector: &asm.BitwiseOr, Scalar: &scalar.Binary{
	Int: func(a, b int64) int64 { return a | b },
}}}

// BitwiseXor sets out to a ^ b, for integers and bools.
func (k *Engine) BitwiseXor(out, a, b *strided.Tensor) error { return k.apply(&bitwiseXor, out, a, b) }

var bitwiseXor = elementwise{onBools: &logicalXor, Op: dispatch.Op{Name: "BitwiseXor", Vector: &asm.BitwiseXor, Scalar: &scalar.Binary{
	Int: func(a, b int64) int64 { return a ^ b },
}}}

// ShiftLeft sets out to x << count, for integers. A count that is negative, or the width or more, gives 0.
func (k *Engine) ShiftLeft(out, x, count *strided.Tensor) error {
	return k.apply(&shiftLeft, out, x, count)
}

var shiftLeft = elementwise{Op: dispatch.Op{Name: "ShiftLeft", Vector: &asm.ShiftLeft, Scalar: &scalar.Binary{
	Int: func(x, count int64) int64 { return x << uint64(count) },
}}}

// ShiftRight sets out to x >> count, for integers, and keeps the sign. A count that is
// negative, or the width or more, gives -1 for a negative x and otherwise 0.
func (k *Engine) ShiftRight(out, x, count *strided.Tensor) error {
	return k.apply(&shiftRight, out, x, count)
}

var shiftRight = elementwise{Op: dispatch.Op{Name: "ShiftRight", Vector: &asm.ShiftRight, Scalar: &scalar.Binary{
	Int:  func(x, count int64) int64 { return x >> uint64(count) },
	Uint: func(x, count uint64) uint64 { return x >> count },
}}}
