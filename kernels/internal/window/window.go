// Package window drives the ops that slide a window over spatial dims: pools and resizing.
//
// They are all separable. The output is cut into tiles, and each tile is made by
// one pass along each spatial dim, through scratch that stays in cache.
package window

import (
	"slices"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/internal/ints"
	"github.com/stridewise/stridewise/kernels/internal/grid"
	"github.com/stridewise/stridewise/strided"
)

// MaxAxes is the most spatial dims that a tensor may have, after its batch and its channels.
const MaxAxes = 3

// An Op is a way to combine taps.
type Op struct {
	Name     string
	Combiner int
	Loops    *[asm.Backends][asm.DTypes]asm.WindowLoops
}

// An operand is the input or the output.
type operand struct {
	buffer
	dtype  strided.DType
	staged bool // whether its tiles go through scratch
}

// A slide is the Task of one call.
type slide struct {
	op      *Op
	dtype   strided.DType // computed on
	lanes   int           // in a vector, or 0 on the scalar back end
	space   dispatch.Space
	out, in operand
	axes    [rank]Axis // those that are not spatial are identities
	passes  []int      // the dims that are not, in the order in which they are done
	room    [MaxAxes]int
	// paired makes one pass of two, which overlaps their arithmetic with the wait for memory.
	paired bool

	tile, count    shape // a tile's extent in the output, and how many there are along each dim
	tiles, perPart int
}

var slides dispatch.Pool[slide]

// Run computes out from x, which are disjoint and not empty, on float32 or float64. If
// they have one dtype of that size, their bits are taken for it. Run does nothing, and
// reports false, if a pool is better done as a reduction: it has one window, or very large ones.
func Run(e *dispatch.Executor, op *Op, compute strided.DType, axes []Axis, out, x *strided.Tensor) bool {
	s := slides.Get()
	defer s.release()
	s.op, s.dtype, s.lanes = op, compute, e.VectorBytes()/compute.Size()
	s.arrange(axes, out, x)
	s.foldRepeats()
	if s.orderPasses(); len(s.passes) == 0 {
		e.Copy(op.Name, out, x)
		return true
	}
	global := axes[0].Sampling == Pool && s.axes[row].Out*s.axes[column].Out*s.axes[column+1].Out == 1
	if s.paired = s.pairs(e.ISA); global || !s.cut(e.Caches) {
		return false
	}
	s.chooseStaging()

	source := s.source(&s.tile)
	nanos := grid.Nanos(s.tiles, (source.volume()+s.tile.volume())*(1000/max(s.lanes, 1)))
	s.perPart = grid.PerPart(s.tiles, nanos)
	parts, w := ints.CeilDiv(s.tiles, s.perPart), e.Acquire()
	w.Share(s, parts, nanos)
	w.Release()
	if e.Trace != nil {
		e.Trace(s.plan(e.ISA, e.ThreadsFor(parts, nanos)))
	}
	return true
}

func (s *slide) release() {
	s.space.Forget()
	s.out.ptr, s.in.ptr = nil, nil
	slides.Put(s)
}

// arrange gives each of the tensors' dims its place in a tile.
func (s *slide) arrange(axes []Axis, out, x *strided.Tensor) {
	sameBits := out.DType() == x.DType() && x.DType().Size() == s.dtype.Size()
	s.space.Reset(out)
	for i, t := range [...]*strided.Tensor{out, x} {
		s.space.Add(t) // which finds memory for a Scalar
		o := [...]*operand{&s.out, &s.in}[i]
		if *o = (operand{buffer: buffer{ptr: s.space.Operands[i].Ptr}, dtype: t.DType()}); sameBits {
			o.dtype = s.dtype
		}
	}
	for d := range s.axes {
		s.axes[d] = Axis{Sampling: Nearest, In: 1, Out: 1}
	}
	place := func(d, dim int) {
		if s.axes[d].In, s.axes[d].Out = x.Dim(dim), out.Dim(dim); dim >= 2 {
			s.axes[d] = axes[dim-2]
		}
		s.out.stride[d], s.in.stride[d] = out.Stride(dim)*out.DType().Size(), x.Stride(dim)*x.DType().Size()
	}
	spatial, plane := row, planes
	for _, dim := range slices.Backward(x.DimOrder()) {
		switch {
		case dim >= 2:
			place(spatial, dim)
			spatial++
		case x.Dim(dim) == 1:
		case s.axes[channels].In == 1 && (isInnermost(x, dim) || isInnermost(out, dim)):
			place(channels, dim)
		default:
			place(plane, dim)
			plane++
		}
	}
	if inner, outer := &s.axes[planes], &s.axes[planes+1]; s.in.stride[planes+1] == inner.In*s.in.stride[planes] &&
		s.out.stride[planes+1] == inner.In*s.out.stride[planes] {
		inner.In, inner.Out, outer.In, outer.Out = inner.In*outer.In, inner.In*outer.In, 1, 1
	}
}

// foldRepeats saves a pass where each short row of the output is repeated a whole
// number of times: the copies become one longer row.
func (s *slide) foldRepeats() {
	const longest = 512
	a, copies := &s.axes[row], &s.axes[column]
	times := copies.Out / copies.In
	if a.Sampling != Nearest || a.isIdentity() || times < 2 || times*copies.In != copies.Out || a.In > longest || a.Out > longest/times ||
		s.axes[channels].In >= s.lanes || s.out.stride[column] != a.Out*s.out.stride[row] {
		return
	}
	a.Sampling, a.period, a.Out = repeated, a.Out, a.Out*times
	copies.Out = copies.In
	s.out.stride[column] *= times
}

// isInnermost reports whether no dim of t takes shorter steps than the given one.
func isInnermost(t *strided.Tensor, dim int) bool {
	step := func(d int) int { return ints.Abs(t.Stride(d)) }
	for d := range t.Rank() {
		if t.Dim(d) > 1 && step(d) != 0 && step(d) < step(dim) {
			return false
		}
	}
	return step(dim) != 0
}

// orderPasses shrinks before it grows. Passes along inner dims cost the most, so they get the fewest rows.
func (s *slide) orderPasses() {
	s.passes = s.room[:0]
	grows := func(a *Axis) bool { return a.Sampling != Pool && a.Out > a.In }
	for d := planes - 1; d > channels; d-- {
		if a := &s.axes[d]; !a.isIdentity() && !grows(a) {
			s.passes = append(s.passes, d)
		}
	}
	for d := row; d < planes; d++ {
		if grows(&s.axes[d]) {
			s.passes = append(s.passes, d)
		}
	}
}

// pairs reports whether one loop can do both passes, and repeats little of their work.
func (s *slide) pairs(isa dispatch.ISA) bool {
	along, down := &s.axes[row], &s.axes[column]
	switch {
	case len(s.passes) != 2 || s.passes[0]+s.passes[1] != row+column:
	case s.lanes == 0 || s.axes[channels].In < s.lanes || !down.isThin() || along.taps() > asm.MaxOuterTaps:
	case s.op.Combiner == asm.WeighTaps:
		return down.Out/2 <= down.In
	case s.op.Combiner == asm.MaxOfTaps && isa == dispatch.AVX2: // whose maximum is too dear to repeat
		return along.reach() <= along.Stride
	default:
		return true
	}
	return false
}

func (s *slide) plan(isa dispatch.ISA, threads int) dispatch.Plan {
	plan := dispatch.Plan{Op: s.op.Name, ISA: isa, DType: s.dtype, Threads: threads, Method: "separable passes"}
	for d := rank - 1; d >= 0; d-- {
		if size := s.axes[d].Out; size > 1 || d == s.passes[0] {
			if plan.Shape = append(plan.Shape, size); s.tiles > 1 {
				plan.Tile = append(plan.Tile, s.tile[d])
			}
		}
	}
	for _, o := range [...]*operand{&s.out, &s.in} {
		access := dispatch.Direct
		if o.dtype != s.dtype {
			access = dispatch.Convert
		} else if o.staged {
			access = dispatch.Pack
		}
		plan.Operands = append(plan.Operands, access)
	}
	return plan
}
