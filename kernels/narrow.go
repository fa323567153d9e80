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

// applyOrScalar is apply for an op that has loops on a narrow float and a real number of rank 0.
func (k *Engine) applyOrScalar(op, byScalar *elementwise, out, x, y *strided.Tensor) error {
	dtype := x.DType()
	if dtype.Size() != 2 || y.Rank() != 0 || x.Rank() == 0 || out.DType() != dtype || y.DType().Kind() == strided.KindComplex ||
		k.check(out, x, y) != nil || byScalar.VectorLoop(k.exec.ISA, dtype) == nil {
		return k.apply(op, out, x, y)
	}
	return k.run(op.Name, byScalar, dtype, out, x, y)
}
