package reduce

import (
	"unsafe"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/strided"
)

// A single is a job that is planned once and for all, for a small input that is
// one dense line, as in decoding. It runs the same passes, and so gives the same bits.
type single struct {
	job
	values [lineArrays * cacheLine / 8]uint64
	one    asm.Number
}

var singles dispatch.Pool[single]

// runSingle does the call if a single can, and reports whether it did.
func runSingle(e *dispatch.Executor, call *Call, out, x *strided.Tensor, others []*strided.Tensor) bool {
	lanes := lanesOf(e, call.Compute)
	if x.Len() > longestRow(call.Op, lanes) || !isSingle(call, out, x, others) {
		return false
	}
	s := singles.Get()
	p := &s.leader
	if p.job == nil {
		s.prepare()
	}
	s.Call, s.exec, s.isa, s.lanes, s.read = *call, e, e.ISA, lanes, call.Compute
	s.setOperands(out, x, others)
	s.reduced.length, s.reduced.extent, p.tile.span = x.Len(), x.Len(), x.Len()
	s.chooseWhole()
	if p.ones = unsafe.Pointer(&s.one.Float64); call.Compute == f32 {
		p.ones = unsafe.Pointer(&s.one.Float32)
	}
	p.args.Shift, p.args.Scale, p.args.Offset = p.shift, p.scale, p.offset
	call.Op.run(p)

	if e.Trace != nil {
		e.Trace(s.plan(1))
	}
	if p.w != nil {
		p.w.Release()
		p.w, p.rooms = nil, rooms{}
	}
	for o := range s.count {
		s.operands[o].ptr = nil
	}
	s.exec, p.args.X, p.args.Out, p.args.Weight, p.args.Bias, p.args.Result[0] = nil, nil, nil, nil, nil, nil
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
	s.channels, s.one = 1, number(1)
	p := &s.leader
	p.job = &s.job
	s.kept.locate(&p.lines, 0)
	p.setValues(unsafe.Pointer(&s.values), cacheLine)
	for o := range p.ports {
		p.ports[o].direct = true
	}
}
