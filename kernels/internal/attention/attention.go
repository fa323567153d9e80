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
	stagedKeys              int // a block, or all of a head if that fits a cache and other queries will want it
	stretch                 int // of a block's values, that are summed at a time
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

	heads := j.batch.Len()
	steps := float64(heads) * float64(j.queries+4) * float64(j.keys) * float64(j.depth+j.outputs+32)
	parts, nanos := heads*j.blocks, int(min(steps/float64(6*j.lanes), 1e9))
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

// seenBy returns how many keys a query sees, but for the mask. It may be below zero.
func (j *job) seenBy(query int) int {
	if !j.Causal {
		return j.keys
	}
	return j.keys - j.period + query%j.period + 1
}

func (j *job) choose(e *dispatch.Executor) {
	size, k, v := j.shape.Size, &j.operand[key], &j.operand[value]
	j.lanes = max(e.VectorBytes()/size, 1)
	j.few = j.queries <= max(j.lanes/2, 2)
	j.staged = [operands]bool{out: true, query: true, key: k.DType != j.Compute, value: v.DType != j.Compute}
	j.blockQueries = min(j.queries, j.shape.Width)
	if j.staged[key] || j.staged[value] { // each block of queries widens them all
		j.blockQueries = min(j.queries, max(j.shape.Width, 64))
	}
	keys := e.Caches.L1 * 3 / 4 / (max(j.blockQueries, 16) * size)
	if j.few {
		j.staged[key] = !gemm.Reads(e.ISA, j.Compute, k.DType) || k.Step != k.DType.Size() && j.depth > 1
		j.staged[value] = !gemm.Reads(e.ISA, j.Compute, v.DType) || v.Step != v.DType.Size() && j.outputs > 1
		keys = 1024 // the dot products read a block as a few streams, which should be long
	}
	keys = max(min(keys, e.Caches.L2/4/(max(j.depth, j.outputs)*size)), 16)
	if j.blockKeys = max(j.keys, 1); j.keys > keys+keys/4 {
		j.blockKeys = gemm.Even(j.keys, keys, j.keyUnit())
	}
	if j.stretch = j.blockKeys; j.few && j.outputs > j.shape.Width {
		// Each panel of features reads a part of every value, so a stretch of them should stay in the nearest cache.
		j.stretch = max(e.Caches.L1/2/(j.outputs*size), 16)
	}
	j.blocks, j.stagedKeys = (j.queries-1)/j.blockQueries+1, j.blockKeys
	if j.blocks > 1 && j.keys <= e.Caches.L2/2/((j.depth+j.outputs)*size) {
		j.stagedKeys = max(j.keys, 1)
	}
}

// keyUnit returns the number of keys that a block is best a multiple of.
func (j *job) keyUnit() int {
	if j.few {
		return j.lanes
	}
	return j.shape.Height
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
