// Package window drives the ops that slide a window over spatial dims: pools and resizing.
//
// They are all separable. The output is cut into tiles, and each tile is made by
// one pass along each spatial dim, through scratch that stays in cache. The two inner dims often share a pass.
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
	// Loops is nil for PickTap, and Hasty for all but MaxOfTaps.
	Loops, Hasty *[asm.Backends][asm.DTypes]asm.WindowLoops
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
	dtype   strided.DType // of the loops' operands
	lanes   int           // in a vector, or 0 on the scalar back end
	loops   asm.WindowLoops
	hasty   *asm.WindowLoops // nil, or faster loops that can tell when they may be wrong
	caches  dispatch.Caches
	space   dispatch.Space
	out, in operand
	axes    [rank]Axis // those that are not spatial are identities
	passes  []int      // the dims that are not, in the order in which they are done
	room    [MaxAxes]int
	// paired has the pass along rows do that along columns too, which overlaps their arithmetic with the wait for memory.
	paired bool

	tile, count    shape // a tile's extent in the output, and how many there are along each dim
	tiles, perPart int
	cyclic         bool // whether the tiles in the middle of a row have the same windows
}

var slides dispatch.Pool[slide]

// Run computes out from x, which are disjoint and not empty, on float32 or float64, or for
// PickTap on any dtype. Run does nothing, and reports false, if a pool is better done as a
// reduction: it has one window, or very large ones.
func Run(e *dispatch.Executor, op *Op, compute strided.DType, axes []Axis, out, x *strided.Tensor) bool {
	s := slides.Get()
	defer s.release()
	s.op, s.dtype, s.caches, s.cyclic = op, compute, e.Caches, false
	s.chooseLoops(e)
	s.arrange(axes, out, x)
	s.foldRepeats()
	if s.orderPasses(); len(s.passes) == 0 {
		e.Copy(op.Name, out, x)
		return true
	}
	s.fillVectors()
	global := axes[0].Sampling == Pool && s.axes[row].Out*s.axes[column].Out*s.axes[column+1].Out == 1
	s.pair()
	if s.widenInRegisters(e.ISA); global || !s.cut() {
		return false
	}
	s.chooseStaging()

	source := s.source(&s.tile)
	taps := s.axes[row].taps() + s.axes[column].taps() + s.axes[column+1].taps()
	nanos := grid.Nanos(s.tiles, (2*source.volume()+taps*s.tile.volume())*(400/max(s.lanes, 1)))
	s.perPart = grid.PerPart(s.tiles, nanos)
	parts, w := ints.CeilDiv(s.tiles, s.perPart), e.Acquire()
	w.Share(s, parts, nanos)
	w.Release()
	if e.Trace != nil {
		e.Trace(s.plan(e.ISA, e.ThreadsFor(parts, nanos)))
	}
	return true
}

func (s *slide) chooseLoops(e *dispatch.Executor) {
	if s.hasty = nil; s.op.Hasty != nil && s.op.Hasty[e.ISA][s.dtype].Across[0] != nil {
		s.hasty = &s.op.Hasty[e.ISA][s.dtype]
	}
	if s.op.Loops != nil {
		s.loops = s.op.Loops[e.ISA][s.dtype]
	} else {
		pickers := &asm.SlidePick[e.ISA]
		s.loops = asm.WindowLoops{Along: pickers.Words}
		if s.loops.Across[0] = pickers.Across; s.dtype.Size() < 4 {
			if s.loops.Along = pickers.Bytes; e.ShuffleBytes() > pickers.Bytes.Bytes {
				s.loops.Along = pickers.WideBytes
			}
		}
	}
	if s.lanes = s.loops.Along.Bytes / s.dtype.Size(); s.lanes == 0 {
		s.loops.Across[0] = scalarAcross(s.op.Combiner, s.dtype)
	}
}

func (s *slide) release() {
	s.space.Forget()
	s.out.ptr, s.in.ptr = nil, nil
	slides.Put(s)
}

// arrange gives each of the tensors' dims its place in a tile.
func (s *slide) arrange(axes []Axis, out, x *strided.Tensor) {
	s.space.Reset(out)
	for i, t := range [...]*strided.Tensor{out, x} {
		s.space.Add(t) // which finds memory for a Scalar
		o := [...]*operand{&s.out, &s.in}[i]
		*o = operand{buffer: buffer{ptr: s.space.Operands[i].Ptr}, dtype: t.DType()}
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

// fillVectors keeps the source of a tile from being shorter than a vector, where the input is not.
func (s *slide) fillVectors() {
	run := 1
	for d := range planes {
		a := &s.axes[d]
		if a.least = 1; run < s.lanes {
			a.least = min(ints.CeilDiv(s.lanes, run), a.In)
		}
		run = min(run*min(a.In, a.Out, s.lanes+1), s.lanes+1)
	}
}

// pair joins the passes along rows and columns, if one loop can do both and repeats little of their work.
func (s *slide) pair() {
	along, down, run := &s.axes[row], &s.axes[column], s.axes[channels].In
	switch s.paired = false; {
	case s.lanes == 0 || along.isIdentity() || down.isIdentity() || !down.isFull() || down.Dilation > 1:
	case s.op.Combiner == asm.WeighTaps && down.Out/2 > down.In:
	case run < s.lanes:
		_, shared := s.reading(row, run)
		s.paired = shared && s.maySpread(row) && (down.Out <= down.In || s.axes[planes].In >= bundle)
	default:
		s.paired = max(down.taps(), along.taps()) <= asm.MaxOuterTaps
	}
	if s.paired {
		at := slices.Index(s.passes, column)
		s.passes = slices.Delete(s.passes, at, at+1)
	}
}

// widenInRegisters spares staging narrow floats, if one pass across channels makes the output.
func (s *slide) widenInRegisters(isa dispatch.ISA) {
	narrow := s.in.dtype
	if s.op.Loops != nil && narrow != s.dtype && narrow == s.out.dtype && s.op.Loops[isa][narrow].Across[0] != nil &&
		len(s.passes) == 1 && s.axes[channels].In >= s.lanes {
		s.dtype, s.hasty, s.loops = narrow, nil, s.op.Loops[isa][narrow]
	}
}

// advance takes an extent through the pass along a dim.
func (s *slide) advance(extent, final *shape, dim int) {
	if extent[dim] = final[dim]; s.paired && dim == row {
		extent[column] = final[column]
	}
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
