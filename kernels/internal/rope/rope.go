// Package rope drives the rotary position embedding.
package rope

import (
	"unsafe"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/kernels/internal/grid"
	"github.com/stridewise/stridewise/strided"
)

// The operands, in the order of asm.RotateArgs.
const output, input, cosines, sines, operands = 0, 1, 2, 3, 4

// A rotation is the Task of one call. The first dim of its grid counts pairs.
type rotation struct {
	grid.Grid
	dtype       strided.DType // of the loop
	interleaved bool
	step        [operands]int // bytes between elements along the last dim
	loop        func(*asm.RotateArgs)
}

var rotations dispatch.Pool[rotation]

// Run rotates the pairs of x, which is disjoint from out or identical to it, and
// not empty. It computes on the given dtype, which is float32 or float64.
func Run(e *dispatch.Executor, compute strided.DType, interleaved bool, out, x, cos, sin *strided.Tensor) {
	r := rotations.Get()
	r.Reset(out)
	uniform := true
	for i, t := range [...]*strided.Tensor{out, x, cos, sin} {
		r.Add(t)
		r.step[i], uniform = r.Operands[i].Stride[0], uniform && t.DType() == out.DType()
	}
	r.dtype, r.interleaved = compute, interleaved
	if uniform && e.ISA != dispatch.Scalar { // the vector loops widen in registers
		r.dtype = out.DType()
	}
	r.chooseLoop(e.ISA)
	r.arrange(out.Dim(-1) / 2)
	pairs, direct := e.Caches.L1/4/compute.Size(), r.isDirect(output) && r.isDirect(input) && r.isDirect(cosines) && r.isDirect(sines)
	if direct {
		pairs *= 4 // there is no scratch to keep in L1
	}
	if direct && r.Rank <= 2 && out.Len() <= 2*pairs && e.Trace == nil {
		r.runWhole()
	} else {
		r.Cut(pairs)
		r.Share(e, r, 40*compute.Size())
	}
	if e.Trace != nil {
		e.Trace(r.plan(e))
	}
	r.Forget()
	rotations.Put(r)
}

func (r *rotation) chooseLoop(isa dispatch.ISA) {
	pairing := 0
	if r.interleaved {
		pairing = 1
	}
	switch r.loop = asm.Rotate[isa][pairing][r.dtype]; {
	case r.loop != nil:
	case r.dtype == strided.Float32:
		r.loop = rotateFloat32
	default:
		r.loop = rotateFloat64
	}
}

func rotateFloat32(a *asm.RotateArgs) { rotate[float32](a) }
func rotateFloat64(a *asm.RotateArgs) { rotate[float64](a) }

// arrange collapses the dims before the last, and puts the pairs inside them.
func (r *rotation) arrange(pairs int) {
	r.Size[0] = 1
	r.Collapse()
	copy(r.Size[1:], r.Size[:r.Rank])
	for i := range r.Operands {
		stride := &r.Operands[i].Stride
		copy(stride[1:], stride[:r.Rank])
		if stride[0] = r.step[i]; r.interleaved && i <= input {
			stride[0] *= 2
		}
	}
	r.Size[0] = pairs
	r.Rank++
}

// isDirect reports whether the loop can use an operand's own memory.
func (r *rotation) isDirect(operand int) bool {
	single := r.Size[0] == 1 && operand > input
	return r.Operands[operand].DType == r.dtype && (single || r.step[operand] == r.dtype.Size())
}

func (r *rotation) plan(e *dispatch.Executor) dispatch.Plan {
	plan := r.Plan("Rope", e.ISA, r.dtype)
	plan.Operands = make([]dispatch.Access, operands)
	for i := range plan.Operands {
		switch {
		case r.Operands[i].DType != r.dtype:
			plan.Operands[i] = dispatch.Convert
		case !r.isDirect(i):
			plan.Operands[i] = dispatch.Pack
		}
	}
	return plan
}

// runWhole makes one call of the loop on the operands' own memory, as suits a single token.
func (r *rotation) runWhole() {
	r.Pad(2)
	var a asm.RotateArgs
	a.N, a.Rows, a.Apart[output], a.Apart[input] = r.Size[0], r.Size[1], r.apart(output), r.apart(input)
	for i := range operands {
		o := &r.Operands[i]
		a.Ptr[i], a.Step[i], a.Stride[i] = o.Ptr, o.Stride[0], o.Stride[1]
	}
	dispatch.Call(r.loop, &a)
}

// apart returns the bytes between the elements of a pair, in an operand's own memory.
func (r *rotation) apart(operand int) int {
	if r.interleaved {
		return r.step[operand]
	}
	return r.step[operand] * r.Size[0]
}

// Work stages the operands that the loop cannot use as they are.
func (r *rotation) Work(w *dispatch.Worker) {
	var stages [operands]stage
	var a asm.RotateArgs
	for i := range stages {
		s := &stages[i]
		s.open(w, r, i)
		a.Step[i], a.Stride[i] = s.stride[0], s.stride[1]
	}
	a.Apart = [...]int{stages[output].apart, stages[input].apart}
	var spot grid.Spot
	r.Each(w, &spot, func() {
		var at [operands]unsafe.Pointer
		for i := range at {
			s := &stages[i]
			if at[i] = spot.At[i]; s.scratch != nil {
				if at[i] = s.scratch; i != output {
					s.copy(spot.Extent, spot.At[i])
				}
			}
		}
		a.N, a.Rows = spot.Extent[0], spot.Extent[1]
		for plane := range spot.Extent[2] {
			for i := range at {
				a.Ptr[i] = unsafe.Add(at[i], plane*stages[i].stride[2])
			}
			dispatch.Call(r.loop, &a)
		}
		if s := &stages[output]; s.scratch != nil {
			s.copy(spot.Extent, spot.At[output])
		}
	})
	for i := range stages {
		stages[i].Close()
	}
}

// rotate is the scalar loop of both pairings.
func rotate[T float32 | float64](a *asm.RotateArgs) {
	for row := range a.Rows {
		for i := range a.N {
			at := func(operand, offset int) *T {
				return (*T)(unsafe.Add(a.Ptr[operand], row*a.Stride[operand]+i*a.Step[operand]+offset))
			}
			x, y, cos, sin := *at(input, 0), *at(input, a.Apart[input]), *at(cosines, 0), *at(sines, 0)
			*at(output, 0), *at(output, a.Apart[output]) = x*cos-y*sin, y*cos+x*sin
		}
	}
}
