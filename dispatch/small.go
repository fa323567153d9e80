package dispatch

import (
	"unsafe"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch/scalar"
	"github.com/stridewise/stridewise/strided"
)

// The most elements of a call that is done as one run.
const (
	// smallRun is for any such call, and the only limit for one op on operands that are runs already.
	smallRun = 1 << 14
	// smallScratch is for the elements of all the steps of a chain together, with a conversion counting as two steps.
	smallScratch = 1 << 14
	// These are for operands that must be gathered or scattered. Moving tiny elements
	// one by one is quicker than planning, and moving smallAny than preparing tiles.
	tiny, smallAny = 128, 1536
)

// A small call is one run, in the output's own order if that is dense, and else row-major.
// An operand that lies otherwise, or has another dtype, is copied whole to scratch.
type small struct {
	runs   []run // the program's values
	cells  asm.Cells
	dims   [len(asm.Cells{}.Size)]int // of the output, counted from the end, that cells' loops run along
	args   asm.Args                   // of conversions
	scalar [MaxInputs][16]byte        // the inputs that have no memory
}

// A run is all the elements of a value, or if it is a Splat, the one that it repeats.
type run struct {
	at     unsafe.Pointer
	dtype  strided.DType
	access Access
}

// runSmall runs a program, unless it is too large, or would move more than limit elements of an operand one by one. It reports which.
func (w *Worker) runSmall(p *Program, limit int, out *strided.Tensor, in []*strided.Tensor) bool {
	s, n, dense := &w.small, out.Len(), out.IsDense()
	if n > smallRun || w.ISA == Scalar {
		return false
	}
	var odd operandSet
	staged := len(p.Steps) > 1
	for i, x := range in {
		if x.Len() > 1 && x.UnsafePointer() != nil {
			if staged = staged || x.DType() != out.DType(); x.Len() < n || dense && !x.SameLayout(out) || !dense && !x.IsContiguous() {
				odd |= 1 << i
			}
		}
	}
	if staged && n*max(len(p.Steps), 2) > smallScratch || (odd != 0 || !dense) && (n > limit || !s.order(out)) {
		return false
	}
	for i := range p.Steps {
		if p.Steps[i].Op.VectorLoop(w.ISA, p.Compute) == nil {
			return false
		}
	}

	s.runs = s.runs[:0]
	for i, x := range in {
		r := run{x.UnsafePointer(), x.DType(), Direct}
		switch {
		case odd&(1<<i) != 0:
			r.at, r.access = w.Scratch(n*r.dtype.Size()), Gather
			s.move(&w.moves.Gather, x, r.at)
		case r.at == nil:
			s.scalar[i], _ = x.Inline()
			r.at, r.access = unsafe.Pointer(&s.scalar[i]), Splat
		case x.Len() == 1:
			r.access = Splat
		}
		s.runs = append(s.runs, r)
	}
	for i := range p.Constants {
		s.runs = append(s.runs, run{unsafe.Pointer(&p.Constants[i]), strided.Float64, Splat})
	}
	for i := range p.Steps {
		w.stepSmall(&p.Steps[i], p.Compute, out, i == len(p.Steps)-1)
	}
	access := w.deliverSmall(out, s.runs[len(s.runs)-1])
	if w.Trace != nil {
		plan := Plan{Op: p.Name, ISA: w.ISA, DType: p.Compute, Shape: []int{n}, Operands: []Access{access}, Threads: 1}
		for _, r := range s.runs[:len(in)] {
			plan.Operands = append(plan.Operands, r.access)
		}
		w.Trace(plan)
	}
	for i := range s.runs {
		s.runs[i].at = nil
	}
	return true
}

// stepSmall adds a step's result to the runs. That of the last goes straight to out, if it can.
func (w *Worker) stepSmall(step *Step, compute strided.DType, out *strided.Tensor, last bool) {
	a, s := &w.Args, &w.small
	a.N, a.Rows, a.Stream = out.Len(), 1, 0
	for i, v := range step.In[:step.Arity] {
		r, dtype := &s.runs[v], step.Op.DType(1+i, compute)
		n, size := a.N, dtype.Size()
		if r.access&Splat != 0 {
			n, size = 1, 0
		}
		if a.Ptr[1+i], a.Step[1+i] = r.at, size; r.dtype != dtype {
			a.Ptr[1+i] = w.convertSmall(nil, r.at, n, dtype, r.dtype)
			r.access |= Convert
		}
	}
	result := run{out.UnsafePointer(), step.Op.DType(0, compute), Direct}
	if !last || !out.IsDense() || out.DType() != result.dtype {
		result.at = w.Scratch(a.N * result.dtype.Size())
	}
	a.Ptr[0] = result.at
	step.Op.VectorLoop(w.ISA, compute)(a)
	s.runs = append(s.runs, result)
}

// deliverSmall brings a result to out, unless it is there, and returns how.
func (w *Worker) deliverSmall(out *strided.Tensor, result run) (access Access) {
	var direct unsafe.Pointer
	if out.IsDense() {
		direct = out.UnsafePointer()
	}
	if result.dtype != out.DType() {
		result.at, access = w.convertSmall(direct, result.at, out.Len(), out.DType(), result.dtype), Convert
	}
	if direct == nil {
		w.small.move(&w.moves.Scatter, out, result.at)
		access |= Gather
	}
	return access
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

// order sets the cells' loops to out's dims: in order of stride if it is dense, and else row-major. It reports whether they are few enough.
func (s *small) order(out *strided.Tensor) bool {
	const noDim = strided.MaxRank
	dims, size, loops := &s.dims, &s.cells.Size, 0
	*dims, *size = [...]int{noDim, noDim, noDim, noDim}, [...]int{1, 1, 1, 1}
	for d := range out.Rank() {
		if n := out.Dim(-1 - d); n > 1 {
			if loops == len(dims) {
				return false
			}
			dims[loops], size[loops] = d, n
			loops++
		}
	}
	for i := 1; i < loops && out.IsDense() && !out.IsContiguous(); i++ {
		for at := i; at > 0 && out.BroadcastStride(dims[at]) < out.BroadcastStride(dims[at-1]); at-- {
			dims[at], dims[at-1], size[at], size[at-1] = dims[at-1], dims[at], size[at-1], size[at]
		}
	}
	return true
}
