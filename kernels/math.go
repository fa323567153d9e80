package kernels

import (
	"math"
	"math/cmplx"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/dispatch/scalar"
	"github.com/stridewise/stridewise/strided"
)

// Exp sets out to e**x.
func (k *Engine) Exp(out, x *strided.Tensor) error { return k.apply(&exp, out, x) }

var exp = elementwise{Op: dispatch.Op{Name: "Exp", Vector: &asm.Exp, Cost: 4, Scalar: &scalar.Unary{
	Float: math.Exp, Complex: cmplx.Exp,
}}}

// Expm1 sets out to e**x - 1, which stays accurate where x is near 0.
func (k *Engine) Expm1(out, x *strided.Tensor) error { return k.apply(&expm1, out, x) }

var expm1 = elementwise{Op: dispatch.Op{Name: "Expm1", Vector: &asm.Expm1, Cost: 6, Scalar: &scalar.Unary{
	Float: math.Expm1,
}}}
