package kernels

import (
	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/dispatch/scalar"
	"github.com/stridewise/stridewise/strided"
)

// Add sets out to a + b. Integers wrap, and bools give a or b.
func (k *Engine) Add(out, a, b *strided.Tensor) error { return k.apply(&add, out, a, b) }

var add = elementwise{bools: true, Op: dispatch.Op{Name: "Add", Vector: &asm.Add, Scalar: &scalar.Binary{
	Int:     func(a, b int64) int64 { return a + b },
	Float:   func(a, b float64) float64 { return a + b },
	Complex: func(a, b complex128) complex128 { return a + b },
}}}

// Sub sets out to a - b. Integers wrap.
func (k *Engine) Sub(out, a, b *strided.Tensor) error { return k.apply(&sub, out, a, b) }

var sub = elementwise{Op: dispatch.Op{Name: "Sub", Vector: &asm.Sub, Scalar: &scalar.Binary{
	Int:     func(a, b int64) int64 { return a - b },
	Float:   func(a, b float64) float64 { return a - b },
	Complex: func(a, b complex128) complex128 { return a - b },
}}}

// Mul sets out to a * b. Integers wrap, and bools give a and b.
func (k *Engine) Mul(out, a, b *strided.Tensor) error { return k.apply(&mul, out, a, b) }

var mul = elementwise{bools: true, Op: dispatch.Op{Name: "Mul", Vector: &asm.Mul, Scalar: &scalar.Binary{
	Int:     func(a, b int64) int64 { return a * b },
	Float:   func(a, b float64) float64 { return a * b },
	Complex: func(a, b complex128) complex128 { return a * b },
}}}

// Div sets out to a / b. Integers are divided as floats.
func (k *Engine) Div(out, a, b *strided.Tensor) error { return k.apply(&div, out, a, b) }

var div = elementwise{Op: dispatch.Op{Name: "Div", Vector: &asm.Div, Cost: 4, Scalar: &scalar.Binary{
	Float:   func(a, b float64) float64 { return a / b },
	Complex: func(a, b complex128) complex128 { return a / b },
}}}

// Relu sets out to x, or to 0 where x is below 0. It keeps NaN.
func (k *Engine) Relu(out, x *strided.Tensor) error { return k.apply(&relu, out, x) }

var relu = elementwise{Op: dispatch.Op{Name: "Relu", Vector: &asm.Relu, Scalar: &scalar.Unary{
	Int:  func(x int64) int64 { return max(x, 0) },
	Uint: func(x uint64) uint64 { return x },
	Float: func(x float64) float64 {
		if x < 0 {
			return 0
		}
		return x
	},
}}}

var bitwiseAnd = elementwise{bools: true, Op: dispatch.Op{Name: "BitwiseAnd", Vector: &asm.BitwiseAnd, Scalar: &scalar.Binary{
	Int: func(a, b int64) int64 { return a & b },
}}}
