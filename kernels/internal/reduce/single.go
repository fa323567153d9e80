package reduce

import (
	"unsafe"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/strided"
)

// singleTiles is the most tiles in a line that a single takes. More may be worth threads.
const singleTiles = 4

// A single is a job that is planned once and for all, for a small input that is
// one dense line, as in decoding. It runs the same passes, and so gives the same bits.
type single struct {
	job
	values   [5 * cacheLine / 8]uint64
	partials [singleTiles * 2 * cacheLine / 8]uint64
	one      asm.Number
}

var singles dispatch.Pool[single]

// runSingle does the call if a single can, and reports whether it did.
func runSingle(e *dispatch.Executor, call *Call, out, x *strided.Tensor, others []*strided.Tensor) bool {
	lanes := lanesOf(e, call.Compute)
	if x.Len() > singleTiles*longestRow(lanes) || !isSingle(call, out, x, others) {
		return false
	}
	s := singles.Get()
	p := &s.leader
	if p.job == nil {
		s.prepare()
	}
	s.Call, s.isa, s.lanes, s.read = *call, e.ISA, lanes, call.Compute
	s.setOperands(out, x, others)

	size, line := call.Compute.Size(), &s.reduced.dims[0]
	line.size, s.reduced.length = x.Len(), x.Len()
	fill(line.stride[:], size)
	s.reduced.cut(longestRow(lanes), 4*lanes)
	if p.ones = unsafe.Pointer(&s.one.Float64); size == 4 {
		p.ones = unsafe.Pointer(&s.one.Float32)
	}
	p.do(0)

	if e.Trace != nil {
		e.Trace(s.plan(1))
	}
	for o := range s.count {
		s.operands[o].ptr = nil
	}
	p.args.X, p.args.Out, p.args.Weight, p.args.Bias, p.args.Result[0] = nil, nil, nil, nil, nil
	singles.Put(s)
	return true
}

// isSingle reports whether the input is one line, which no operand needs staging for.
func isSingle(call *Call, out, x *strided.Tensor, others []*strided.Tensor) bool {
	op, isRun := call.Op, func(t *strided.Tensor) bool { return t.DType() == call.Compute && t.IsContiguous() }
	switch {
	case op.selects || op.byChannel || !isRun(x):
		return false
	case !op.maps && op.ordered:
		return out.Len() == 1 && out.DType() == strided.Int64
	case !op.maps:
		return out.Len() == 1 && isRun(out)
	}
	for d := range x.Rank() {
		if call.Dims>>d&1 == 0 && x.Dim(d) > 1 {
			return false
		}
	}
	for _, t := range others {
		if !isRun(t) || t.Len() != x.Len() {
			return false
		}
	}
	return isRun(out)
}

func (s *single) prepare() {
	for _, side := range []*side{&s.kept, &s.reduced} {
		side.reset()
		side.add(dim{size: 1})
		side.cut(1, 1)
	}
	s.together, s.one = 1, number(1)
	p := &s.leader
	p.job, p.partials[0] = &s.job, unsafe.Pointer(&s.partials)
	p.setValues(unsafe.Pointer(&s.values), cacheLine)
	for o := range p.ports {
		p.ports[o].direct = true
	}
}
