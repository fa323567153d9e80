package reduce

import (
	"math"
	"unsafe"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/strided"
)

// A finisher gives an op's result from those of its main fold over n elements, or reports that more passes are needed.
type finisher func(first, second, n, correction float64) (result float64, ok bool)

func asFolded(first, _, _, _ float64) (float64, bool) { return first, true }

func meanOfSum(sum, _, n, _ float64) (float64, bool) { return sum / n, isFinite(sum) }

func rootOfSquares(sum, _, _, _ float64) (float64, bool) {
	return math.Sqrt(sum), sum >= 0x1p-100 && isFinite(sum)
}

func varianceOfMoments(sum, squares, n, correction float64) (float64, bool) {
	spread := squares - sum*sum/n
	return spread / max(n-correction, 0), squares/8 <= spread && isFinite(spread)
}

// RunBrief reduces a short plain array of floats to a tensor of rank 0 with one loop and no plan, and reports
// whether it could. The tensors need only be usable as an output and as an input. They may overlap.
func RunBrief(e *dispatch.Executor, op *Op, correction int, out, x *strided.Tensor) bool {
	s, dtype, n, to := op.main, x.DType(), x.Len(), out.UnsafePointer()
	want := dtype
	if s.places {
		want = i64
	}
	if op.finish == nil || dtype != f32 && dtype != f64 || out.DType() != want || !x.IsContiguous() || n > longRow || to == nil {
		return false
	}
	var results [2]uint64
	a := asm.ReduceArgs{N: n, Rows: 1, X: x.UnsafePointer(), Flip: s.flip(dtype)}
	a.Result[0], a.Result[1] = unsafe.Pointer(&results[0]), unsafe.Pointer(&results[1])
	loop := s.vector[e.ISA][dtype].Rows
	if s.hasty != nil && dtype == f32 {
		loop = s.hasty[e.ISA][f32].Rows
	}
	if loop == nil || a.X == nil || s.places && n*dtype.Size() >= longSearch*e.VectorBytes() {
		return false
	}
	if dispatch.Call(loop, &a); a.Again != 0 {
		return false
	}
	var ok bool
	if dtype == f32 {
		ok = finishBrief[float32, int32](op, to, a.Result, n, correction)
	} else {
		ok = finishBrief[float64, int64](op, to, a.Result, n, correction)
	}
	if ok && e.Trace != nil {
		e.Trace(dispatch.Plan{
			Op: op.Name, ISA: e.ISA, DType: dtype, Method: "rows", Threads: 1,
			Shape: []int{1, n}, Tile: []int{1, n}, Operands: []dispatch.Access{dispatch.Direct, dispatch.Direct},
		})
	}
	return ok
}

func finishBrief[T float, Place int32 | int64](op *Op, to unsafe.Pointer, results [2]unsafe.Pointer, n, correction int) bool {
	if op.main.places {
		*(*int64)(to) = int64(*(*Place)(results[1]))
		return true
	}
	result, ok := op.finish(float64(*(*T)(results[0])), float64(*(*T)(results[1])), float64(n), float64(correction))
	if ok {
		*(*T)(to) = T(result)
	}
	return ok
}
