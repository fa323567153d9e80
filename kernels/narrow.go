package kernels

import (
	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/strided"
)

// These take a narrow float and one float32 for the whole call, and have vector loops only.
// Without them, a number that must not be rounded would send each tile through float32.
var (
	addScalar       = elementwise{Op: dispatch.Op{Vector: &asm.AddScalar, Fixed: dtypes{2: strided.Float32}}}
	subScalar       = elementwise{Op: dispatch.Op{Vector: &asm.SubScalar, Fixed: dtypes{2: strided.Float32}}}
	mulScalar       = elementwise{Op: dispatch.Op{Vector: &asm.MulScalar, Fixed: dtypes{2: strided.Float32}}}
	divScalar       = elementwise{Op: dispatch.Op{Vector: &asm.DivScalar, Fixed: dtypes{2: strided.Float32}, Cost: 4}}
	eluScalar       = elementwise{Op: dispatch.Op{Vector: &asm.EluScalar, Fixed: dtypes{2: strided.Float32}, Cost: 6}}
	leakyReluScalar = elementwise{Op: dispatch.Op{Vector: &asm.LeakyReluScalar, Fixed: dtypes{2: strided.Float32}}}
)

// takesScalar reports whether byScalar has a loop for two inputs: a narrow float like out, and a real number of rank 0.
// If both have rank 0 they promote as equals, so the number must be a float32 already.
func (op *elementwise) takesScalar(isa dispatch.ISA, out *strided.Tensor, in []*strided.Tensor) bool {
	return op.byScalar != nil && op.byScalar.VectorLoop(isa, out.DType()) != nil && in[0].DType() == out.DType() &&
		in[1].Rank() == 0 && (in[1].DType() == strided.Float32 || in[0].Rank() > 0 && in[1].DType().Kind() != strided.KindComplex)
}
