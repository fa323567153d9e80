package reduce

import (
	"unsafe"

	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/strided"
)

// smallLines is the most lines that a small job has.
const smallLines = 64

// A small job is planned once and for all, for an input that is one dense tile of rows, as in decoding.
type small struct {
	job
	values [lineArrays][smallLines]uint64
}

var smalls dispatch.Pool[small]

// runSmall does the call if a small job can, and reports whether it did.
func runSmall(e *dispatch.Executor, call *Call, out, x *strided.Tensor, others []*strided.Tensor) bool {
	lines, length := smallShape(call, out, x, others)
	lanes := lanesOf(e, call.Compute)
	if lines == 0 || lines > smallLines || length > longestRow(call.Op, lanes) || lines > 1 && x.Len() > longRow {
		return false
	}
	s := smalls.Get()
	p := &s.leader
	if p.job == nil {
		s.prepare()
	}
	s.Call, s.exec, s.isa, s.lanes, s.read = *call, e, e.ISA, lanes, call.Compute
	s.setOperands(out, x, others)
	s.kept.length, s.kept.extent, p.lines.span = lines, lines, lines
	s.reduced.length, s.reduced.extent, p.tile.span = length, length, length
	p.ports[input].stride, p.ports[output].stride = length*call.Compute.Size(), length*call.Compute.Size()
	p.args.Shift, p.args.Scale, p.args.Offset = p.shift, p.scale, p.offset
	s.chooseWhole()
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
	s.exec, p.args.X, p.args.Out, p.args.Weight, p.args.Bias, p.args.Result = nil, nil, nil, nil, nil, [2]unsafe.Pointer{}
	smalls.Put(s)
	return true
}

// smallShape returns the count and the length of the lines, if they are dense rows and no operand needs staging. Otherwise it returns zeros.
func smallShape(call *Call, out, x *strided.Tensor, others []*strided.Tensor) (lines, length int) {
	op, result := call.Op, call.Compute
	if op.main.places {
		result = i64
	}
	if op.selects || op.byChannel || x.DType() != call.Compute || out.DType() != result || !x.IsContiguous() || !out.IsContiguous() {
		return 0, 0
	}
	lines, length = 1, 1
	for d := range x.Rank() {
		switch size := x.Dim(d); {
		case call.Dims>>d&1 != 0:
			length *= size
		case length > 1 && size > 1:
			return 0, 0
		default:
			lines *= size
		}
	}
	for _, t := range others {
		if t.DType() != call.Compute || !t.IsContiguous() || t.Len() != length {
			return 0, 0
		}
	}
	return lines, length
}

// prepare sets the parts of the plan that every small job shares.
func (s *small) prepare() {
	for _, side := range []*side{&s.kept, &s.reduced} {
		side.reset()
		side.add(dim{size: 1})
		side.cut(1, 1)
	}
	s.channels = 1
	p := &s.leader
	p.job = &s.job
	p.setValues(unsafe.Pointer(&s.values), int(unsafe.Sizeof(s.values[0])))
	for o := range p.ports {
		p.ports[o].direct = true
	}
}
