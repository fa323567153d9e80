package kernels

import (
	"slices"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/dispatch/scalar"
	"github.com/stridewise/stridewise/strided"
)

// A light step of a chain costs a pass over the tile and little more, so the commonest
// runs of them have one loop. Each rounds after every op, and so has the bits of those ops.
var (
	mulThenAdd = dispatch.Op{Name: "MulThenAdd", Vector: &asm.MulThenAdd, Scalar: scalar.Loop(func(dtype strided.DType, a *asm.Args) {
		eachFloat3(dtype, a, productPlus, productPlus)
	})}
	addThenRelu = dispatch.Op{Name: "AddThenRelu", Vector: &asm.AddThenRelu, Scalar: &scalar.Binary{
		Float: func(a, b float64) float64 { return rectified(a + b) },
	}}
	mulAddThenRelu = dispatch.Op{Name: "MulAddThenRelu", Vector: &asm.MulAddThenRelu, Scalar: scalar.Loop(func(dtype strided.DType, a *asm.Args) {
		eachFloat3(dtype, a, rectifiedProductPlus, rectifiedProductPlus)
	})}
)

func productPlus[T float32 | float64](a, b, c T) T {
	return T(a*b) + c //nolint:unconvert // the conversion keeps Go from fusing the two
}

func rectifiedProductPlus[T float32 | float64](a, b, c T) T { return rectified(productPlus(a, b, c)) }

func eachFloat3(dtype strided.DType, a *asm.Args, single func(a, b, c float32) float32, double func(a, b, c float64) float64) {
	if dtype == strided.Float32 {
		scalar.Each3(a, single)
	} else {
		scalar.Each3(a, double)
	}
}

// absorb rewrites the step x, whose operands commute, if one of them is a step of the named op.
// The merged op takes that step's operands and then the rest of x's. Any other reader of
// the inner step still has it. The op goes by name so that asking for it does not link it.
func (x Expr) absorb(inner string, merged *dispatch.Op) Expr {
	own := x.node.operands
	i := slices.IndexFunc(own, func(n *node) bool { return n.op != nil && n.op.Name == inner })
	if i < 0 {
		return x
	}
	return Expr{&node{op: merged, operands: slices.Concat(own[i].operands, own[:i], own[i+1:]), depth: x.node.depth}}
}
