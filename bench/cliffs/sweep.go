package main

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"time"

	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/kernels/kerneltest"
	"github.com/stridewise/stridewise/strided"
	"github.com/stridewise/stridewise/strided/stridedtest"
)

// A sweep times calls, each beside a neighbour that differs in one thing.
type sweep struct {
	ops, dtypes, changes *regexp.Regexp
	elements, megabytes  int
	patience             time.Duration

	alone, threaded, traced *kernels.Engine
	plan                    string // the last that traced reported
	steps                   map[string][]step
	err                     error
}

// A step is a call, with its nanoseconds for an element, and that cost over its neighbour's.
type step struct {
	name, plan  string
	cost, ratio float64
}

// A subject is an op with its operands.
type subject struct {
	op   *kerneltest.Op
	args kerneltest.Args
	name string
}

func (s *sweep) run() error {
	engine := func(options kernels.Options) *kernels.Engine {
		options.ISA = kernels.Default().ISA()
		k, err := kernels.New(options)
		s.err = errors.Join(s.err, err)
		return k
	}
	s.err, s.steps = kernels.Default().Err(), map[string][]step{}
	s.alone, s.threaded = engine(kernels.Options{Threads: 1}), engine(kernels.Options{})
	s.traced = engine(kernels.Options{Threads: 1, Trace: func(p dispatch.Plan) { s.plan = p.String() }})
	for _, op := range kerneltest.Ops() {
		if s.err == nil && s.ops.MatchString(op.Name) {
			s.sweepOp(&op)
		}
	}
	return s.err
}

func (s *sweep) sweepOp(op *kerneltest.Op) {
	usual := op.DTypes[max(slices.Index(op.DTypes, strided.Float32), 0)]
	usualCost := s.cost(s.alone, s.ofSize(op, usual, s.elements))
	for _, dtype := range op.DTypes {
		if !s.dtypes.MatchString(dtype.String()) {
			continue
		}
		typical := s.ofSize(op, dtype, s.elements)
		cost := s.try("dtype", typical, usualCost)
		s.changeLayouts(typical)
		if op.OfShape != nil {
			for _, shape := range awkwardShapes(s.elements) {
				awkward := s.draw(op, dtype, func(g *kerneltest.Gen) kerneltest.Sample { return op.OfShape(g, shape) })
				s.try("shape", awkward, cost)
				s.changeLayouts(awkward)
			}
		}
		// Drawing the largest samples takes far longer than their calls, so only one dtype gets them.
		if dtype == usual {
			s.changeSizes(op, dtype, s.megabytes<<20)
		} else {
			s.changeSizes(op, dtype, s.megabytes<<14)
		}
	}
}

// awkwardShapes returns shapes of four dims with about n elements.
func awkwardShapes(n int) [][]int {
	power := func(n int) int { return 1 << math.Ilogb(float64(max(n, 1))) }
	shapes := [][]int{{3, max(n/(3*31*33), 1) | 1, 31, 33}, {1, power(n / 8192), 8, 1024}, {1, power(n / 1024), 32, 32}}
	for run := 1; run <= 7; run++ {
		rest := int(math.Sqrt(float64(n/run))) + 1
		shapes = append(shapes, []int{1, rest, rest, run}, []int{1, run, rest, rest})
	}
	return shapes
}

func (s *sweep) changeSizes(op *kerneltest.Op, dtype strided.DType, limit int) {
	if !s.changes.MatchString("size") && !s.changes.MatchString("threads") {
		return
	}
	before := 0.0
	for n := 16; ; n = 3*n + 1 {
		x := s.ofSize(op, dtype, n)
		cost := s.cost(s.alone, x)
		if before > 0 {
			s.note("size", x, cost, before)
		}
		if s.changes.MatchString("threads") {
			s.note("threads", x, s.cost(s.threaded, x), cost)
		}
		if _, bytes := x.size(); s.err != nil || 3*max(bytes, n) > 2*limit {
			return
		}
		before = cost
	}
}

// changeLayouts gives each operand of x each layout in turn.
func (s *sweep) changeLayouts(x subject) {
	if !s.changes.MatchString("layout") {
		return
	}
	cost := s.cost(s.alone, x)
	for i, operand := range x.operands() {
		try := func(layout string, t *strided.Tensor) {
			changed, outputs := x.operands(), len(x.args.Out)
			changed[i] = t
			args := kerneltest.Args{Out: changed[:outputs], In: changed[outputs:], Attrs: x.args.Attrs}
			s.try("layout", subject{x.op, args, fmt.Sprintf("%s, operand %d %s %v", x.name, i, layout, t.Strides())}, cost)
		}
		for layout := stridedtest.Doubled; layout <= stridedtest.Misaligned && operand.Len() > 1; layout++ {
			if placed, err := stridedtest.Place(operand, layout, uint64(operand.Len())); err == nil && layout.Writable() {
				try(layout.String(), placed.Tensor)
			}
		}
		// A row that repeats, and a value for each row, as for a bias in the two usual layouts.
		row, column := operand, operand
		for d := operand.Rank() - 1; d > 0 && i >= len(x.args.Out); d-- {
			row, column = row.Slice(operand.Rank()-1-d, 0, 1), column.Slice(d, 0, 1)
			try("broadcast", row.Expand(operand.Shape()...))
			try("broadcast", column.Expand(operand.Shape()...))
		}
	}
}

func (s *sweep) ofSize(op *kerneltest.Op, dtype strided.DType, n int) subject {
	return s.draw(op, dtype, func(g *kerneltest.Gen) kerneltest.Sample { return op.OfSize(g, n) })
}

func (s *sweep) draw(op *kerneltest.Op, dtype strided.DType, sample func(*kerneltest.Gen) kerneltest.Sample) subject {
	args, err := op.Draw(s.alone, dtype, sample)
	s.err = errors.Join(s.err, err) // which stops all timing
	x := subject{op: op, args: args}
	largest := slices.MaxFunc(x.operands(), func(a, b *strided.Tensor) int { return a.Len() - b.Len() })
	x.name = fmt.Sprintf("%s %v %v", op.Name, dtype, largest.Shape())
	return x
}

// try times x, notes it beside its neighbour, and returns its cost.
func (s *sweep) try(change string, x subject, neighbour float64) float64 {
	cost := s.cost(s.alone, x)
	s.note(change, x, cost, neighbour)
	return cost
}

func (s *sweep) note(change string, x subject, cost, neighbour float64) {
	if s.err == nil && s.changes.MatchString(change) {
		s.err = x.op.Bind(s.traced, x.args)()
		s.steps[change] = append(s.steps[change], step{x.name, s.plan, cost, cost / neighbour})
	}
}

// cost returns the nanoseconds for an element, in the best of several batches of calls.
func (s *sweep) cost(k *kernels.Engine, x subject) float64 {
	const leastBatches = 4
	call, best, calls := x.op.Bind(k, x.args), math.Inf(1), 1
	for batches, begun := 0, time.Now(); s.err == nil && (batches < leastBatches || time.Since(begun) < s.patience); batches++ {
		start := time.Now()
		for i := 0; i < calls && s.err == nil; i++ {
			s.err = call()
		}
		took := time.Since(start)
		best = min(best, float64(took)/float64(calls))
		if took < s.patience/16 { // too brief for the clock
			calls *= 2
		}
	}
	elements, _ := x.size()
	return best / float64(elements)
}

// operands lists the outputs, and then the inputs.
func (x subject) operands() []*strided.Tensor { return slices.Concat(x.args.Out, x.args.In) }

// size returns the elements of the largest operand, and the bytes of all.
func (x subject) size() (elements, bytes int) {
	for _, t := range x.operands() {
		elements, bytes = max(elements, t.Len()), bytes+t.Len()*t.DType().Size()
	}
	return elements, bytes
}
