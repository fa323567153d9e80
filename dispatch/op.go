package dispatch

import (
	"math"
	"slices"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch/scalar"
	"github.com/stridewise/stridewise/strided"
)

// MaxInputs is the most tensors that one Program reads.
const MaxInputs = 15

// An Op describes an elementwise function. Declare one as a package variable of
// constants and functions alone, so that the linker can drop it.
type Op struct {
	Name   string
	Vector *asm.Op // may be nil
	Scalar scalar.Func
	// Fixed holds the dtype of each operand, the output first, that is not the one computed on.
	Fixed [asm.MaxOperands]strided.DType
	// RealResult is for an op whose result on complex numbers has the dtype of their parts.
	RealResult bool
	// Erratic is for a loop that some float64 values slow down eighty times.
	Erratic bool
	// Cost is the vector loop's time, in about that of an add. It may be left out below 3.
	Cost int
}

// VectorLoop returns the loop that computes on a dtype, or nil.
func (op *Op) VectorLoop(isa ISA, compute strided.DType) asm.Loop {
	if op.Vector == nil {
		return nil
	}
	return op.Vector[isa][compute]
}

// DType returns the dtype of an operand of the loop that computes on the given one.
func (op *Op) DType(operand int, compute strided.DType) strided.DType {
	switch {
	case op.Fixed[operand] != 0:
		return op.Fixed[operand]
	case operand == 0 && op.RealResult:
		return compute.Part()
	}
	return compute
}

// A Program is a chain of elementwise ops, whose last result is the output. Its
// values are numbered: first the inputs, then the constants, then each step's
// result. Without steps, it copies its one input.
type Program struct {
	Name      string
	Compute   strided.DType
	Constants []float64
	Steps     []Step
}

// A Step applies an op to the first Arity of the values that In names.
type Step struct {
	Op    *Op
	Arity int
	In    [asm.MaxOperands - 1]int
}

// OneStep returns the Step that applies op to a Program's inputs, in order.
func OneStep(op *Op, inputs int) Step { return Step{op, inputs, [...]int{0, 1, 2}} }

// takesInOrder reports whether the step's operands are just that many inputs, in order.
func (s *Step) takesInOrder(inputs int) bool {
	return s.Arity == inputs && slices.Equal(s.In[:s.Arity], []int{0, 1, 2}[:s.Arity])
}

// isOnePass reports whether one loop takes the operands in their own dtypes, those that are constant along the run aside.
func (p *Program) isOnePass(isa ISA, operands []Operand) bool {
	out := operands[0].DType
	if len(p.Steps) == 0 {
		next, _ := route(isa, operands[1].DType, out)
		return next == out || operands[1].DType == out
	}
	step := &p.Steps[0]
	for slot, v := range step.In[:step.Arity] {
		if 1+v < len(operands) && operands[1+v].Stride[0] != 0 && operands[1+v].DType != step.Op.DType(1+slot, p.Compute) {
			return false
		}
	}
	return len(p.Steps) == 1 && out == step.Op.DType(0, p.Compute)
}

// isErratic reports whether the program is one loop that is sure to end within a millisecond only on a smallRun.
func (p *Program) isErratic() bool {
	return p.Compute == strided.Float64 && len(p.Steps) == 1 && p.Steps[0].Op.Erratic
}

// picos estimates the time of the op's arithmetic on one element.
func (op *Op) picos(e *Executor, compute strided.DType) int {
	const perScalar, perVector = 1000, 320
	switch {
	case op == &e.Identity:
		return 0
	case op.VectorLoop(e.ISA, compute) == nil:
		return perScalar * max(op.Cost, 1)
	}
	return perVector * max(op.Cost, 1) * max(compute.Size(), 4) >> log2(e.moves.Bytes)
}

// nanos estimates the time for some elements, given the bytes that each moves and the time of its arithmetic.
func nanos(elements, bytes, picos int) int {
	const picosPerByte = 10
	return int(min(int64(elements/1000+1)*int64(bytes*picosPerByte+picos), math.MaxInt32))
}
