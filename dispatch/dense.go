package dispatch

import (
	"unsafe"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/strided"
)

// ApplyDense runs an op and reports so, if the call is brief and its loop takes the operands as they are: plain arrays
// and Scalars. The tensors need no checks first, and no Worker is taken, whose atomics would be a third of such a call.
func (e *Executor) ApplyDense(op *Op, out *strided.Tensor, in []*strided.Tensor) bool {
	var values [asm.MaxOperands - 1][16]byte // of Scalars
	var a asm.Args
	var compute strided.DType
	for i, x := range in {
		if out.Mirrors(x) {
			compute = x.DType()
			a.Ptr[1+i], a.Step[1+i] = x.UnsafePointer(), compute.Size()
		} else if x.Rank() > 0 {
			return false
		}
	}
	loop := op.VectorLoop(e.ISA, compute)
	if loop == nil || out.DType() != op.DType(0, compute) {
		return false
	}
	if n := out.Len(); n > smallRun {
		if !e.isBrief(nanos(n, out.DType().Size()+a.Step[1]+a.Step[2]+a.Step[3], op.picos(e, compute))) {
			return false
		}
		if op == &e.Identity {
			loop, a.Step[0] = e.copyLoop(compute.Size(), n, 1), compute.Size()
		}
	}
	for i, x := range in {
		dtype, wanted := x.DType(), op.DType(1+i, compute)
		if a.Ptr[1+i] == nil {
			var inline bool
			if values[i], inline = x.Inline(); !inline {
				return false
			}
			at := unsafe.Pointer(&values[i])
			// Scalar(0.5) takes the dtype of a tensor beside it, unless that has rank 0 too.
			if a.Ptr[1+i] = at; dtype == strided.Float64 && wanted == strided.Float32 && out.Rank() > 0 {
				*(*float32)(at), dtype = float32(*(*float64)(at)), wanted
			}
		}
		if dtype != wanted {
			return false
		}
	}
	a.N, a.Rows, a.Ptr[0] = out.Len(), 1, out.UnsafePointer()
	loop((*asm.Args)(untracked(unsafe.Pointer(&a)))) // Call would add a twentieth to the smallest calls
	if e.Trace != nil {
		e.traceDirect(op.Name, compute, []int{a.N}, a.Step[1:1+len(in)])
	}
	return true
}
