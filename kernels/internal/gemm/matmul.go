package gemm

import (
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/strided"
)

// A Call is what a product of tensors needs besides them.
type Call struct {
	Name string
	// Compute is a dtype that [ShapeFor] takes.
	Compute strided.DType
	// Transposed says that b's last two dims are columns and then depth, as for a Linear's weights.
	Transposed bool
	Activation Activation
}

// An Operand is a matrix in a caller's memory.
type Operand struct {
	Matrix
	DType strided.DType
}

// Layout returns the operand's dtype and strides.
func (o Operand) Layout() Layout { return o.Of(o.DType) }

// OperandOf returns the matrix in the two innermost dims of a space that is not yet collapsed.
func OperandOf(o *dispatch.Operand) Operand {
	return Operand{Matrix{o.Ptr, o.Stride[1], o.Stride[0]}, o.DType}
}

// The operands of a job.
const (
	out = iota
	left
	right
	residual
	bias
	operands
)

// A job is one call: a batch of products of one size, and the plan for them.
type job struct {
	Call
	plan
	rows, columns, depth int
	operand              [operands]Operand
	packed               *Weights       // nil unless it serves as the right-hand matrix
	mayPair              bool           // whether narrowPairs is allowed
	searched             dispatch.Space // room for leastExponent

	batch dispatch.Space
	slot  [operands]int // which of the batch's operands moves each of the job's
}

var jobs dispatch.Pool[job]

// Multiply sets c to the activation of a × b + biases + residuals, where the last two may be nil.
// The shapes must agree, and an a of rank 1 is a row and such a b a column. Only
// the residuals may overlap c, and then exactly.
func Multiply(e *dispatch.Executor, call *Call, c, a, b, biases, residuals *strided.Tensor) {
	if c.Len() > 0 && !multiplyBriefly(e, call, c, a, b, biases, residuals) {
		multiply(e, call, c, a, b, biases, residuals)
	}
}

func multiply(e *dispatch.Executor, call *Call, c, a, b, biases, residuals *strided.Tensor) {
	row := a.Rank() == 1 && !call.Transposed
	if b.Rank() == 1 {
		c, b = c.Unsqueeze(-1), b.Unsqueeze(-1)
	}
	if row {
		c = c.Unsqueeze(-2)
	}
	j := jobs.Get()
	j.Call, j.depth = *call, a.Dim(-1)
	if j.depth == 0 { // an empty sum is the same as one product of zeros
		a, b, j.depth = strided.Scalar(false), strided.Scalar(false), 1
	}
	j.gather(&[operands]*strided.Tensor{c, a, b, residuals, biases})
	j.packed = packedFor(e.ISA, call, b)
	j.mayPair = j.allowsNarrowPairs(e.ISA, a, b)
	j.choose(e)

	w := e.Acquire()
	w.Share(j, j.parts, j.nanos)
	w.Release()
	if e.Trace != nil {
		e.Trace(j.report(e))
	}
	j.batch.Forget()
	j.operand, j.packed = [operands]Operand{}, nil
	jobs.Put(j)
}

// gather takes the matrices out of the tensors, and leaves the batch.
func (j *job) gather(tensors *[operands]*strided.Tensor) {
	s := &j.batch
	s.Reset(tensors[out])
	s.Pad(2)
	for i, t := range tensors {
		if j.slot[i] = 0; t != nil {
			j.slot[i] = len(s.Operands)
			s.Add(t)
			j.operand[i] = OperandOf(&s.Operands[j.slot[i]])
		}
	}
	if b := &j.operand[right]; j.Transposed {
		b.Matrix = b.T()
	}

	// Rows are one more dim of the batch, along which b stays put. They merge with others like them.
	j.columns, s.Size[0], s.Operands[right].Stride[1] = s.Size[0], 1, 0
	s.Collapse()
	rows := TakeLongest(s, right, right)
	j.rows = s.Size[rows]
	s.Size[rows] = 1
	for i := range j.operand {
		if o, from := &j.operand[i], &s.Operands[j.slot[i]]; o.Ptr != nil {
			if o.Ptr = from.Ptr; i != right {
				o.Stride = from.Stride[rows]
			}
		}
	}
	s.Collapse()
	s.Pad(1)
}

// TakeLongest returns the longest dim of a space along which two operands stay put. It may add one of size 1.
func TakeLongest(s *dispatch.Space, a, b int) int {
	longest := -1
	for d, size := range s.Size[:s.Rank] {
		if s.Operands[a].Stride[d] == 0 && s.Operands[b].Stride[d] == 0 && (longest < 0 || size > s.Size[longest]) {
			longest = d
		}
	}
	if longest < 0 {
		s.Pad(s.Rank + 1)
		return s.Rank - 1
	}
	return longest
}

// Offset returns the bytes from an operand's start to its element at a row-major index of the space.
func Offset(s *dispatch.Space, operand, index int) (bytes int) {
	for d := 0; index > 0; d++ {
		bytes += index % s.Size[d] * s.Operands[operand].Stride[d]
		index /= s.Size[d]
	}
	return bytes
}

func (j *job) report(e *dispatch.Executor) dispatch.Plan {
	p := dispatch.Plan{
		Op: j.Name, ISA: e.ISA, DType: j.Compute, Method: j.method.String(), Threads: e.ThreadsFor(j.parts, j.nanos),
		Shape: []int{j.batch.Len(), j.rows, j.depth, j.columns},
		Tile:  []int{j.group, j.blockRows, j.blockDepth, j.blockColumns},
	}
	order := [operands]int{out, left, right, bias, residual}
	if j.turned {
		order[1], order[2] = right, left
	}
	for _, i := range order {
		if o := j.operand[i]; o.Ptr != nil {
			p.Operands = append(p.Operands, AccessOf(o, j.Compute, j.staged[i]))
		}
	}
	return p
}

// AccessOf describes how an operand was reached, for a plan.
func AccessOf(o Operand, compute strided.DType, staged bool) dispatch.Access {
	switch {
	case !staged:
		return dispatch.Direct
	case o.DType != compute:
		return dispatch.Pack | dispatch.Convert
	}
	return dispatch.Pack
}
