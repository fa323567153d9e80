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
	// smallAny is the most of one that skips it on any layouts, since moving them one by one is quicker than planning.
	smallAny = scalar.MaxCells
)

// A small call is one run, in the output's own order if that is dense. An
// operand that lies otherwise, or has another dtype, is copied whole to scratch.
type small struct {
	cells  scalar.Cells
	dims   [len(scalar.Cells{}.Size)]int // of the output, counted from the end, that cells' loops run along
	sorted bool                          // whether cells and dims are set for this call
	args   asm.Args                      // of conversions
	access [asm.MaxOperands]Access
	value  [asm.MaxOperands][16]byte // of Scalars
}

// applyDense runs an op if it is small and needs no scratch, and reports whether
// so. It spares the atomics of taking a Worker, which are a third of such a call.
func (e *Executor) applyDense(op *Op, compute strided.DType, out *strided.Tensor, in []*strided.Tensor) bool {
	loop, n := op.VectorLoop(e.ISA, compute), out.Len()
	if n > smallRun || n == 0 || loop == nil || e.Trace != nil || !out.IsDense() || out.DType() != op.DType(0, compute) {
		return false
	}
	a := asm.Args{N: n, Rows: 1}
	a.Ptr[0] = out.UnsafePointer()
	var values [asm.MaxOperands - 1][16]byte // of Scalars
	a.Ptr[0] = out.UnsafePointer()
	for i, x := range in {
		at, dtype, wanted := x.UnsafePointer(), x.DType(), op.DType(1+i, compute)
		switch {
		case at == nil:
			values[i], _ = x.Inline()
			if at = unsafe.Pointer(&values[i]); dtype == strided.Float64 && wanted == strided.Float32 { // as in Scalar(0.5)
				*(*float32)(at), dtype = float32(*(*float64)(at)), wanted
			}
		case x.SameLayout(out):
			a.Step[1+i] = dtype.Size()
		default:
			return false
		}
		if a.Ptr[1+i] = at; dtype != wanted {
			return false
		}
	}
	// No loop keeps its argument, but the compiler cannot see that through a func value.
	// The pointer is an integer only between these two lines, where the stack cannot move.
	hidden := uintptr(unsafe.Pointer(&a))
	loop(*(**asm.Args)(unsafe.Pointer(&hidden)))
	return true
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
	direct := out.IsDense() && out.DType() == result
	if !direct && !s.sort(out) {
		return false
	}
	for i, x := range in {
		slot, dtype := 1+i%(asm.MaxOperands-1), op.DType(1+i, compute)
		a.Ptr[slot], a.Step[slot], s.access[slot] = x.UnsafePointer(), dtype.Size(), Direct
		inRun := a.Ptr[slot] != nil && out.IsDense() && x.SameLayout(out)
		if (!inRun || x.DType() != dtype) && !w.stageSmall(slot, x, out, dtype, inRun) {
			return false
		}
	}
	a.Ptr[0], s.access[0] = out.UnsafePointer(), Direct
	if !direct {
		a.Ptr[0] = w.Scratch(n * result.Size())
	}
	loop(a)
	if !direct {
		w.deliverSmall(out, a.Ptr[0], result)
	}
	if w.Trace != nil {
		w.Trace(Plan{Op: name, ISA: w.ISA, DType: compute, Shape: []int{n}, Operands: slices.Clone(s.access[:1+len(in)]), Threads: 1})
	}
	return true
}

// stageSmall points an input's slot at its elements, as a run of the given dtype. It reports whether that was quick.
func (w *Worker) stageSmall(slot int, x, out *strided.Tensor, dtype strided.DType, inRun bool) bool {
	a, s, n := &w.Args, &w.small, w.Args.N
	at := a.Ptr[slot]
	switch {
	case at == nil || x.Len() == 1:
		if n, a.Step[slot], s.access[slot] = 1, 0, Splat; at == nil {
			s.value[slot], _ = x.Inline()
			at = unsafe.Pointer(&s.value[slot])
		}
	case !s.sort(out):
		return false
	case !inRun:
		size := x.DType().Size()
		for loop, d := range &s.dims {
			if s.cells.Stride[loop] = 0; x.Dim(d) > 1 {
				s.cells.Stride[loop] = x.Stride(d) * size
			}
		}
		at, s.access[slot] = w.Scratch(n*size), Gather
		s.cells.Gather(size, at, a.Ptr[slot])
	}
	if x.DType() != dtype {
		at = w.convertSmall(nil, at, n, dtype, x.DType())
		s.access[slot] |= Convert
	}
	a.Ptr[slot] = at
	return true
}

func (w *Worker) deliverSmall(out *strided.Tensor, result unsafe.Pointer, dtype strided.DType) {
	s, size := &w.small, out.DType().Size()
	if out.DType() != dtype {
		s.access[0] = Convert
		if out.IsDense() {
			w.convertSmall(out.UnsafePointer(), result, out.Len(), out.DType(), dtype)
			return
		}
		result = w.convertSmall(nil, result, out.Len(), out.DType(), dtype)
	}
	for loop, d := range &s.dims {
		s.cells.Stride[loop] = out.Stride(d) * size
	}
	s.cells.Scatter(size, out.UnsafePointer(), result)
	s.access[0] |= Gather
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

// sort puts out's dims in order of stride. It reports whether they are few and short enough.
func (s *small) sort(out *strided.Tensor) bool {
	if s.sorted || out.Len() > smallAny {
		return s.sorted
	}
	const noDim = strided.MaxRank
	size, dims, rank := &s.cells.Size, &s.dims, 0
	for d := -1; d >= -out.Rank(); d-- {
		n := out.Dim(d)
		if n == 1 {
			continue
		}
		if rank == len(dims) {
			return false
		}
		at := rank
		for ; at > 0 && out.Stride(d) < out.Stride(dims[at-1]); at-- {
			size[at], dims[at] = size[at-1], dims[at-1]
		}
		size[at], dims[at] = n, d
		rank++
	}
	for ; rank < len(dims); rank++ {
		size[rank], dims[rank] = 1, noDim
	}
	s.sorted = true
	return true
}
