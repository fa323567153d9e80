package kernels

import (
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/strided"
)

// The limits of a [Chain].
const (
	MaxChainInputs = dispatch.MaxInputs
	MaxChainSteps  = 128
)

// An Expr is a formula on the elements of some tensors. It starts from [Input] or [Const],
// grows by its methods, which mirror the engine's elementwise ops, and ends in [NewChain].
//
// An Expr never changes, so it may be used many times, and in many chains. One that is used
// twice in a chain is computed once. One that could not be made carries its error to NewChain.
type Expr struct{ node *node }

// An Operand is an [Expr], or a constant: a Go integer or float.
type Operand any

// A node is a step if it has an op, an input if it has an index, and otherwise a constant.
type node struct {
	op       *dispatch.Op
	operands []*node
	input    int // counted from 1
	constant float64
	depth    int // steps on the longest way to a leaf
	err      error
	merges   []merge
}

// Input stands for one of the tensors given to [Engine.Fuse]. The first is Input(0).
func Input(index int) Expr {
	if index < 0 || index >= MaxChainInputs {
		return failed("Input(%d) is not from 0 to %d", index, MaxChainInputs-1)
	}
	return Expr{&node{input: 1 + index}}
}

// Const is a constant, for a formula that starts with one. Elsewhere a plain number will do.
func Const(value float64) Expr { return Expr{&node{constant: value}} }

func failed(format string, args ...any) Expr {
	return Expr{&node{err: fmt.Errorf("%w: %s", strided.ErrInvalid, fmt.Sprintf(format, args...))}}
}

// of returns the op as a step of a chain.
func (op *elementwise) of(operands ...Operand) Expr {
	step := &node{op: &op.Op}
	for i, operand := range operands {
		x := exprOf(operand)
		switch {
		case x.node == nil:
			return failed("operand %d of %s is a %T that is neither a real number nor made from Input or Const", i+1, op.Name, operand)
		case x.node.err != nil:
			return x
		case x.node.depth == MaxChainSteps:
			return Expr{&node{err: tooManySteps()}}
		}
		step.operands, step.depth = append(step.operands, x.node), max(step.depth, 1+x.node.depth)
	}
	if op.reversed {
		slices.Reverse(step.operands)
	}
	return Expr{step}
}

// exprOf returns the zero Expr for what is no operand.
func exprOf(operand Operand) Expr {
	switch v := reflect.ValueOf(operand); {
	case v.CanFloat():
		return Const(v.Float())
	case v.CanInt():
		return Const(float64(v.Int()))
	case v.CanUint() && v.Kind() != reflect.Uint16 || v.IsValid() && v.Type() == reflect.TypeFor[uint16]():
		return Const(float64(v.Uint())) // but not the bits of a float16 or a bfloat16
	}
	x, _ := operand.(Expr)
	return x
}

func tooManySteps() error {
	return fmt.Errorf("%w: the formula has more than %d steps", strided.ErrTooLarge, MaxChainSteps)
}

// A Chain is a formula that is ready for [Engine.Fuse]. Build it once: it never
// changes, and serves any number of engines and goroutines at once.
type Chain struct {
	program, merged dispatch.Program // the same formula, step by step and with merges
	inputs          int
	err             error
}

// NewChain returns the chain that computes a formula. If there is something wrong
// with that, [Chain.Err] says so, and so does every call that is given the chain.
func NewChain(formula Expr) *Chain {
	var b chainBuilder
	if err := b.collect(formula.node); err != nil {
		return &Chain{err: named("NewChain", err)}
	}
	var merged chainBuilder
	merged.visit(mergeSteps(b.steps))
	return &Chain{program: b.program(), merged: merged.program(), inputs: b.inputs}
}

// Err returns the reason why the chain could not be made, or nil.
func (c *Chain) Err() error {
	switch {
	case c != nil && c.err != nil:
		return c.err
	case c.Inputs() == 0:
		return fmt.Errorf("%w: a chain that did not come from NewChain", strided.ErrInvalid)
	}
	return nil
}

// Inputs returns how many tensors the chain takes: one more than the highest index of an [Input] in its formula.
func (c *Chain) Inputs() int {
	if c == nil {
		return 0
	}
	return c.inputs
}

// A chainBuilder lists the parts of a formula, each once, and each step after its operands.
type chainBuilder struct {
	inputs    int
	constants []float64
	steps     []*node
}

func (b *chainBuilder) collect(root *node) error {
	switch {
	case root == nil:
		return fmt.Errorf("%w: the formula is a zero Expr, not made from Input or Const", strided.ErrInvalid)
	case root.err != nil:
		return root.err
	}
	b.visit(root)
	switch {
	case len(b.steps) > MaxChainSteps:
		return tooManySteps()
	case len(b.steps) == 0:
		return fmt.Errorf("%w: the formula has no step; use Copy or Fill", strided.ErrInvalid)
	case b.inputs == 0:
		return fmt.Errorf("%w: the formula has no Input; use Fill", strided.ErrInvalid)
	}
	return nil
}

func (b *chainBuilder) visit(n *node) {
	switch {
	case n.input > 0:
		b.inputs = max(b.inputs, n.input)
	case b.number(n) >= 0 || len(b.steps) > MaxChainSteps:
	case n.op == nil:
		b.constants = append(b.constants, n.constant)
	default:
		for _, operand := range n.operands {
			b.visit(operand)
		}
		b.steps = append(b.steps, n)
	}
}

// number returns which of the program's values a node is, or -1 if it is not yet listed.
func (b *chainBuilder) number(n *node) int {
	if n.input > 0 {
		return n.input - 1
	}
	first, i := b.inputs+len(b.constants), slices.Index(b.steps, n)
	if n.op == nil {
		same := func(c float64) bool { return math.Float64bits(c) == math.Float64bits(n.constant) }
		first, i = b.inputs, slices.IndexFunc(b.constants, same)
	}
	if i < 0 {
		return -1
	}
	return first + i
}

func (b *chainBuilder) program() dispatch.Program {
	program := dispatch.Program{Name: "Fuse", Constants: b.constants}
	for _, n := range b.steps {
		step := dispatch.Step{Op: n.op, Arity: len(n.operands)}
		for i, operand := range n.operands {
			step.In[i] = b.number(operand)
		}
		program.Steps = append(program.Steps, step)
	}
	return program
}
