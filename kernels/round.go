package kernels

import (
	"math"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/dispatch/scalar"
	"github.com/stridewise/stridewise/strided"
)

// Floor sets out to the greatest whole number that is not above x.
func (k *Engine) Floor(out, x *strided.Tensor) error { return k.apply(&floor, out, x) }

// Floor is [Engine.Floor] as a step of a chain.
func (x Expr) Floor() Expr { return floor.of(x) }

var floor = elementwise{Op: dispatch.Op{Name: "Floor", Vector: &asm.Floor, Scalar: &scalar.Unary{
	Int: unchanged[int64], Float: math.Floor,
}}}

// Ceil sets out to the least whole number that is not below x.
func (k *Engine) Ceil(out, x *strided.Tensor) error { return k.apply(&ceil, out, x) }

// Ceil is [Engine.Ceil] as a step of a chain.
func (x Expr) Ceil() Expr { return ceil.of(x) }

var ceil = elementwise{Op: dispatch.Op{Name: "Ceil", Vector: &asm.Ceil, Scalar: &scalar.Unary{
	Int: unchanged[int64], Float: math.Ceil,
}}}

// Round sets out to the whole number nearest to x, and at a tie the even one.
func (k *Engine) Round(out, x *strided.Tensor) error { return k.apply(&round, out, x) }

// Round is [Engine.Round] as a step of a chain.
func (x Expr) Round() Expr { return round.of(x) }

var round = elementwise{Op: dispatch.Op{Name: "Round", Vector: &asm.Round, Scalar: &scalar.Unary{
	Int: unchanged[int64], Float: math.RoundToEven,
}}}

// Trunc sets out to x without its fraction.
func (k *Engine) Trunc(out, x *strided.Tensor) error { return k.apply(&trunc, out, x) }

// Trunc is [Engine.Trunc] as a step of a chain.
func (x Expr) Trunc() Expr { return trunc.of(x) }

var trunc = elementwise{Op: dispatch.Op{Name: "Trunc", Vector: &asm.Trunc, Scalar: &scalar.Unary{
	Int: unchanged[int64], Float: math.Trunc,
}}}
