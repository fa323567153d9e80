package dispatch

import (
	"slices"
	"unsafe"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch/scalar"
	"github.com/stridewise/stridewise/strided"
)

const (
	// smallRun is the most elements of a call that skips the planner because its operands are all one run.
	smallRun = 1 << 14
	// smallConverted is the most of one that converts whole operands, which must stay in L1.
	smallConverted = 1 << 12
	// smallAny is the most of one that skips it on any layouts, since moving them one by one is quicker than planning.
	smallAny = 512
)

// ApplyDense runs an op and reports so, if the call is small and its loop takes the operands as they are: plain arrays
// and Scalars. The tensors need no checks first, and no Worker is taken, whose atomics would be a third of such a call.
func (e *Executor) ApplyDense(op *Op, out *strided.Tensor, in []*strided.Tensor) bool {
	var values [asm.MaxOperands - 1][16]byte // of Scalars
	var a asm.Args
	var compute strided.DType
	for i, x := range in {
		if out.Mirrors(x) {
			a.Ptr[1+i], a.Step[1+i] = x.UnsafePointer(), x.DType().Size()
			if op.Fixed[1+i] == 0 {
				compute = x.DType()
			}
		} else if x.Rank() > 0 {
			return false
		}
	}
	loop := op.VectorLoop(e.ISA, compute)
	if loop == nil || out.Len() > smallRun || out.DType() != op.DType(0, compute) {
		return false
	}
	for i, x := range in {
		dtype, wanted := x.DType(), op.DType(1+i, compute)
		if a.Ptr[1+i] == nil {
			inline := false
			if values[i], inline = x.Inline(); !inline {
				return false
			}
			at := unsafe.Pointer(&values[i])
			if a.Ptr[1+i] = at; dtype == strided.Float64 && wanted == strided.Float32 && out.Rank() > 0 { // as in Scalar(0.5)
				*(*float32)(at), dtype = float32(*(*float64)(at)), wanted
			}
		}
		if dtype != wanted {
			return false
		}
	}
	a.N, a.Rows, a.Ptr[0] = out.Len(), 1, out.UnsafePointer()
	// No loop keeps its argument, but the compiler cannot see that through a func value.
	// The pointer is an integer only between these two lines, where the stack cannot move.
	hidden := uintptr(unsafe.Pointer(&a))
	loop(*(**asm.Args)(unsafe.Pointer(&hidden)))
	if e.Trace != nil {
		e.traceDirect(op.Name, compute, []int{a.N}, a.Step[1:1+len(in)])
	}
	return true
}

// A small call is one run, in the output's own order if that is dense. An
// operand that lies otherwise, or has another dtype, is copied whole to scratch.
type small struct {
	cells  asm.Cells
	dims   [len(asm.Cells{}.Size)]int // of the output, counted from the end, that cells' loops run along
	sorted bool                       // whether cells and dims are set for this call
	args   asm.Args                   // of conversions
	access [asm.MaxOperands]Access
	value  [asm.MaxOperands][16]byte // of Scalars
}

// applySmall runs an op, if the call is small. It reports whether it is.
func (w *Worker) applySmall(name string, op *Op, compute strided.DType, out *strided.Tensor, in []*strided.Tensor) bool {
	a, s, n := &w.Args, &w.small, out.Len()
	loop := op.VectorLoop(w.ISA, compute)
	if n > smallRun || n == 0 || loop == nil {
		return false
	}
	a.N, a.Rows, a.Stream, s.sorted = n, 1, 0, false
	result := op.DType(0, compute)
	if !out.IsDense() && !s.sort(out) || out.DType() != result && n > smallConverted {
		return false
	}
	for i, x := range in {
		if !w.stageSmall(1+i%(asm.MaxOperands-1), x, out, op.DType(1+i, compute)) {
			return false
		}
	}
	direct := out.IsDense() && out.DType() == result
	if a.Ptr[0], s.access[0] = out.UnsafePointer(), Direct; !direct {
		a.Ptr[0] = w.Scratch(n * result.Size())
	}
	if loop(a); !direct {
		w.deliverSmall(out, a.Ptr[0], result)
	}
	if w.Trace != nil {
		w.Trace(Plan{Op: name, ISA: w.ISA, DType: compute, Shape: []int{n}, Operands: slices.Clone(s.access[:1+len(in)]), Threads: 1})
	}
	return true
}

// stageSmall points an input's slot at its elements, as a run of the given dtype. It reports whether that was quick.
func (w *Worker) stageSmall(slot int, x, out *strided.Tensor, dtype strided.DType) bool {
	a, s, n := &w.Args, &w.small, w.Args.N
	at := x.UnsafePointer()
	switch a.Step[slot], s.access[slot] = dtype.Size(), Direct; {
	case at == nil || x.Len() == 1:
		if n, a.Step[slot], s.access[slot] = 1, 0, Splat; at == nil {
			s.value[slot], _ = x.Inline()
			at = unsafe.Pointer(&s.value[slot])
		}
	case out.IsDense() && x.SameLayout(out):
	case s.sort(out):
		at, s.access[slot] = w.Scratch(n*x.DType().Size()), Gather
		s.move(&w.moves.Gather, x, at)
	default:
		return false
	}
	if x.DType() != dtype {
		if n > smallConverted {
			return false
		}
		at = w.convertSmall(nil, at, n, dtype, x.DType())
		s.access[slot] |= Convert
	}
	a.Ptr[slot] = at
	return true
}

func (w *Worker) deliverSmall(out *strided.Tensor, result unsafe.Pointer, dtype strided.DType) {
	s := &w.small
	if out.DType() != dtype {
		s.access[0] = Convert
		if out.IsDense() {
			w.convertSmall(out.UnsafePointer(), result, out.Len(), out.DType(), dtype)
			return
		}
		result = w.convertSmall(nil, result, out.Len(), out.DType(), dtype)
	}
	s.move(&w.moves.Scatter, out, result)
	s.access[0] |= Gather
}

// move gathers x to a run, or scatters a run to it.
func (s *small) move(loops *[5]func(*asm.Cells), x *strided.Tensor, run unsafe.Pointer) {
	c, size := &s.cells, x.DType().Size()
	c.Stride[0], c.Stride[1] = x.BroadcastStride(s.dims[0])*size, x.BroadcastStride(s.dims[1])*size
	c.Stride[2], c.Stride[3] = x.BroadcastStride(s.dims[2])*size, x.BroadcastStride(s.dims[3])*size
	c.First, c.Run = x.UnsafePointer(), run
	loops[log2(size)](c)
	c.First = nil
}

// convertSmall converts a run to dst, or without one to scratch, and returns where it is.
func (w *Worker) convertSmall(dst, src unsafe.Pointer, n int, to, from strided.DType) unsafe.Pointer {
	a := &w.small.args
	a.N, a.Rows = n, 1
	for from != to {
		next, loop := route(w.ISA, from, to)
		if a.Ptr[0] = dst; dst == nil || next != to {
			a.Ptr[0] = w.Scratch(n * next.Size())
		}
		a.Ptr[1], a.Step[0], a.Step[1] = src, next.Size(), from.Size()
		if loop != nil {
			loop(a)
		} else {
			scalar.ConvertTo(next).Run(from, a)
		}
		src, from = a.Ptr[0], next
	}
	a.Ptr[0], a.Ptr[1] = nil, nil
	return src
}

// sort puts out's dims in order of stride, once. It reports whether they are few and short enough.
func (s *small) sort(out *strided.Tensor) bool { return s.sorted || s.sortAnew(out) }

func (s *small) sortAnew(out *strided.Tensor) bool {
	if out.Len() > smallAny {
		return false
	}
	const noDim = strided.MaxRank
	s.dims, s.cells.Size = [...]int{noDim, noDim, noDim, noDim}, [...]int{1, 1, 1, 1}
	// A dim's place is the number of shorter strides. Counting them spares the stores of a sort.
	for d := range out.Rank() {
		stride, at := out.BroadcastStride(d), 0
		if stride == 0 {
			continue
		}
		for other := range out.Rank() {
			if inner := out.BroadcastStride(other); inner != 0 && inner < stride {
				at++
			}
		}
		if at >= len(s.dims) {
			return false
		}
		s.dims[at], s.cells.Size[at] = d, out.Dim(-1-d)
	}
	s.sorted = true
	return true
}
