package kernels

import (
	"cmp"
	"slices"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/strided"
)

// A light step of a chain costs a pass over the tile and little more, so the commonest pairs of steps
// have one vector loop. Each rounds after every op, as float32 or float64, and so has the bits of those ops.
type merge struct {
	// The ops go by name, so that a merge does not link them. The outer one's operands commute.
	inner, outer string
	// The op takes the inner one's operands, and then the rest of the outer one's.
	op dispatch.Op
}

// Each merge is listed under the rarer of its ops, so that only a program that uses that one links it.
var (
	addMerges  = []merge{{"Mul", "Add", dispatch.Op{Name: "MulThenAdd", Vector: &asm.MulThenAdd}}}
	reluMerges = []merge{
		{"Add", "Relu", dispatch.Op{Vector: &asm.AddThenRelu}},
		{"MulThenAdd", "Relu", dispatch.Op{Vector: &asm.MulAddThenRelu}},
	}
	siluMerges = []merge{
		{"Add", "Silu", dispatch.Op{Vector: &asm.AddThenSilu, Cost: 5}},
		{"MulThenAdd", "Silu", dispatch.Op{Vector: &asm.MulAddThenSilu, Cost: 6}},
		{"Silu", "Mul", dispatch.Op{Vector: &asm.SiluThenMul, Cost: 5}},
	}
	geluMerges = []merge{
		{"Add", "Gelu", dispatch.Op{Vector: &asm.AddThenGelu, Cost: 4}},
		{"Gelu", "Mul", dispatch.Op{Vector: &asm.GeluThenMul, Cost: 4}},
	}
	geluTanhMerges = []merge{
		{"Add", "GeluTanh", dispatch.Op{Vector: &asm.AddThenGeluTanh, Cost: 4}},
		{"GeluTanh", "Mul", dispatch.Op{Vector: &asm.GeluTanhThenMul, Cost: 4}},
	}
	hardswishMerges = []merge{{"MulThenAdd", "Hardswish", dispatch.Op{Vector: &asm.MulAddThenHardswish}}}
	sigmoidMerges   = []merge{{"Sigmoid", "Mul", dispatch.Op{Vector: &asm.SigmoidThenMul, Cost: 5}}}
	tanhMerges      = []merge{{"Tanh", "Mul", dispatch.Op{Vector: &asm.TanhThenMul, Cost: 4}}}
)

// merging notes the merges that a new step may take part in.
func (x Expr) merging(merges []merge) Expr {
	if x.node.err == nil {
		x.node.merges = merges
	}
	return x
}

// mergeSteps returns the last of some steps, which are each after their operands, with all the merges that it can have.
func mergeSteps(steps []*node) (last *node) {
	readers, rewritten := map[*node]int{}, map[*node]*node{}
	for _, step := range steps {
		for _, operand := range step.operands {
			readers[operand]++
		}
	}
	for _, step := range steps {
		last = &node{op: step.op, merges: step.merges}
		for _, operand := range step.operands {
			last.operands = append(last.operands, cmp.Or(rewritten[operand], operand))
		}
		for i, operand := range step.operands {
			if readers[operand] == 1 && last.absorb(i) {
				break
			}
		}
		rewritten[step] = last
	}
	return last
}

// absorb merges a step with one of its operands, and reports whether it could.
func (n *node) absorb(operand int) bool {
	inner := n.operands[operand]
	for _, merges := range [][]merge{inner.merges, n.merges} {
		for i, m := range merges {
			if inner.op != nil && m.inner == inner.op.Name && m.outer == n.op.Name {
				*n = node{op: &merges[i].op, operands: slices.Concat(inner.operands, n.operands[:operand], n.operands[operand+1:])}
				return true
			}
		}
	}
	return false
}

// programFor returns the chain's program for a call that computes on a dtype. It has
// the merged steps if they have loops, and needs no conversions if it is just one of them.
func (c *Chain) programFor(isa dispatch.ISA, compute strided.DType, out *strided.Tensor, in []*strided.Tensor) dispatch.Program {
	program := c.merged
	if len(program.Steps) == 1 && len(c.program.Steps) > 1 && len(program.Constants) == 0 && out.DType().Size() == 2 &&
		program.Steps[0].Op.VectorLoop(isa, out.DType()) != nil &&
		!slices.ContainsFunc(in, func(x *strided.Tensor) bool { return x.DType() != out.DType() }) {
		compute = out.DType()
	}
	if slices.ContainsFunc(program.Steps, func(s dispatch.Step) bool { return s.Op.VectorLoop(isa, compute) == nil }) {
		program = c.program
	}
	program.Compute = compute
	return program
}
