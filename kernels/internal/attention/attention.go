// Package attention computes scaled dot-product attention a block of keys at a time,
// so that the matrix of scores is never stored.
package attention

import (
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/kernels/internal/gemm"
	"github.com/stridewise/stridewise/strided"
)

// MaxFeatures is the longest query or value. Scratch grows with them, and so does the longest call of a loop.
const MaxFeatures = 1 << 14

// A Call is what attention needs besides its tensors.
type Call struct {
	Compute strided.DType // float32 or float64
	Causal  bool
	// Scale is applied to the queries.
	Scale gemm.Activation
}

// The operands of a job.
const (
	out = iota
	query
	key
	value
	mask
	operands
)

// A job is one call: a batch of heads of one size, and the plan for them.
type job struct {
	Call
	queries, keys int
	// period is the queries of one head. If there are more, they are those of several heads that share keys and values.
	period         int
	depth, outputs int // the features of a query and of a value
	operand        [operands]gemm.Operand
	batch          dispatch.Space

	isa   dispatch.ISA
	shape gemm.Shape
	lanes int
	// few says that there are too few queries to fill the lanes, which then hold keys.
	// Otherwise each lane is a query, and the softmax never crosses lanes.
	few                     bool
	staged                  [operands]bool
	blockQueries, blockKeys int
	blocks                  int // of queries, in a head
}

var jobs dispatch.Pool[job]

// Attend sets o from tensors of one rank, whose shapes agree and which do not overlap it. m may be nil.
func Attend(e *dispatch.Executor, call *Call, o, q, k, v, m *strided.Tensor) {
	if o.Len() == 0 {
		return
	}
	j := jobs.Get()
	j.Call = *call
	j.isa, j.shape = e.ISA, gemm.ShapeFor(e.ISA, j.Compute)
	j.gather(o, q, k, v, m)
	j.choose(e)
	parts, nanos := j.share(e)
	w := e.Acquire()
	w.Share(j, parts, nanos)
	w.Release()
	if e.Trace != nil {
		e.Trace(j.report(e.ThreadsFor(parts, nanos)))
	}
	j.batch.Forget()
	j.operand = [operands]gemm.Operand{}
	jobs.Put(j)
}

// gather takes the matrices out of the tensors, and leaves the batch of heads.
func (j *job) gather(o, q, k, v, m *strided.Tensor) {
	j.queries, j.keys, j.depth, j.outputs = q.Dim(-2), k.Dim(-2), q.Dim(-1), v.Dim(-1)
	shared := max(k.Dim(-3), 1)
	if j.depth == 0 { // an empty sum is the same as one product of zeros
		q, k, j.depth = strided.Scalar(false), strided.Scalar(false), 1
	}
	s := &j.batch
	s.Reset(o)
	s.Pad(3)
	for i, t := range [...]*strided.Tensor{o, q, k, v, m} {
		if t != nil {
			s.Add(t)
			j.operand[i] = gemm.OperandOf(&s.Operands[i])
		}
	}

	// The heads become two dims: those that share keys and values, in the place of the features, and the rest.
	s.Size[0], s.Size[1], s.Size[2] = s.Size[2]/shared, 1, shared
	for i := range s.Operands {
		if stride := &s.Operands[i].Stride; i == key || i == value {
			stride[0] = 0
		} else {
			stride[0], stride[2] = stride[2], stride[2]*s.Size[0]
		}
	}
	s.Collapse()
	for i := range s.Operands {
		j.operand[i].Ptr = s.Operands[i].Ptr
	}
	j.joinHeads()
}

// joinHeads takes the heads that share keys and values for one with more queries, if their
// rows are evenly spaced. That fills the lanes, and reads the keys and values once.
func (j *job) joinHeads() {
	s := &j.batch
	j.period, j.Causal = j.queries, j.Causal && j.queries > 1
	if j.Causal && j.queries > j.shape.Width/2 { // a block of one head can skip keys
		return
	}
	along := gemm.TakeLongest(s, key, value)
	rows := []int{out, query, mask}[:len(s.Operands)-2]
	for _, i := range rows {
		if j.queries > 1 && s.Operands[i].Stride[along] != j.queries*j.operand[i].Stride {
			return
		}
	}
	for _, i := range rows {
		if j.queries == 1 {
			j.operand[i].Stride = s.Operands[i].Stride[along]
		}
	}
	j.queries, s.Size[along] = j.queries*s.Size[along], 1
}

func (j *job) report(threads int) dispatch.Plan {
	p := dispatch.Plan{
		Op: "Attention", ISA: j.isa, DType: j.Compute, Method: "queries in the lanes", Threads: threads,
		Shape: []int{j.batch.Len(), j.queries, j.keys}, Tile: []int{1, j.blockQueries, j.blockKeys},
	}
	if j.few {
		p.Method = "keys in the lanes"
	}
	for i, o := range j.operand[:len(j.batch.Operands)] {
		p.Operands = append(p.Operands, gemm.AccessOf(o, j.Compute, j.staged[i] || i == mask))
	}
	return p
}
