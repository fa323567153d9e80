package vec

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"

	"github.com/stridewise/stridewise/gen/machine"
)

// A Value is a constant, a vector, or a bundle of vectors. A step on a bundle is
// done to each of its vectors in turn, which interleaves their instructions; an
// operand that is a single vector serves them all.
type Value struct {
	Type Type

	f       *Func
	regs    []*machine.Reg
	pattern []byte // of a constant, which has no registers until it is used
}

func (f *Func) value(t Type, regs ...*machine.Reg) Value { return Value{Type: t, f: f, regs: regs} }

// Func returns the function that x belongs to.
func (x Value) Func() *Func { return x.f }

// Bits is a constant given by its bits, whatever the type of the lanes.
type Bits uint64

// Const returns numbers of type t, repeated across a vector. They must be a power of two in count.
func (f *Func) Const(t Type, numbers ...any) Value {
	var pattern []byte
	for _, n := range numbers {
		pattern = append(pattern, binary.LittleEndian.AppendUint64(nil, bitsOf(t, n))[:t.Size()]...)
	}
	return Value{Type: t, f: f, pattern: pattern}
}

// Table returns the constant whose lane i is number(i).
func (f *Func) Table(t Type, number func(i int) any) Value {
	numbers := make([]any, f.Bytes/t.Size())
	for i := range numbers {
		numbers[i] = number(i)
	}
	return f.Const(t, numbers...)
}

func bitsOf(t Type, number any) uint64 {
	switch n := number.(type) {
	case Bits:
		return uint64(n)
	case int:
		if t.IsFloat() {
			return bitsOf(t, float64(n))
		}
		return uint64(n)
	case float32:
		return bitsOf(t, float64(n))
	case float64:
		switch t {
		case F32:
			return uint64(math.Float32bits(float32(n)))
		case F64:
			return math.Float64bits(n)
		}
	}
	panic(fmt.Sprintf("vec: %T %[1]v is no constant of type %v", number, t))
}

// Like returns y, which is a Value or a number, as a Value of x's type.
func (x Value) Like(y any) Value {
	v, ok := y.(Value)
	if !ok {
		return x.f.Const(x.Type, y)
	}
	if v.Type != x.Type {
		panic(fmt.Sprintf("vec: %v where %v is wanted", v.Type, x.Type))
	}
	return v
}

// As returns the same bits, as lanes of another type.
func (x Value) As(t Type) Value {
	x.Type = t
	return x
}

// Bundle joins values of one type, so that each later step is done to them all.
func Bundle(values ...Value) Value {
	x := values[0].f.value(values[0].Type)
	for _, v := range values {
		x.regs = append(x.regs, x.Like(v).registers()...)
	}
	return x
}

// Split returns the vectors of a bundle. Setting one of them sets it in the bundle.
func (x Value) Split() []Value {
	var values []Value
	for _, r := range x.registers() {
		values = append(values, x.f.value(x.Type, r))
	}
	return values
}

// Var returns a new variable with x's value.
func (x Value) Var() Value {
	v := x.f.value(x.Type)
	for range max(len(x.regs), 1) {
		v.regs = append(v.regs, x.f.p.New(machine.Vector))
	}
	v.Set(x)
	return v
}

// Set changes a Value that Var made. It is how a result leaves a loop or a branch.
func (x Value) Set(y any) {
	from := x.Like(y).registers()
	if len(from) > len(x.regs) {
		panic("vec: a bundle set into a smaller one")
	}
	each(func(r ...*machine.Reg) *machine.Reg {
		x.f.m.Copy(r[0], r[1])
		return nil
	}, x.regs, from)
}

// repeats reports whether x is a constant of one byte.
func (x Value) repeats(b byte) bool {
	return x.pattern != nil && bytes.Count(x.pattern, []byte{b}) == len(x.pattern)
}

func (x Value) registers() []*machine.Reg {
	if x.pattern != nil {
		return []*machine.Reg{x.f.p.Constant(x.pattern)}
	}
	return x.regs
}

// each does a step for each vector of the operands' bundles.
func each(step func(r ...*machine.Reg) *machine.Reg, operands ...[]*machine.Reg) []*machine.Reg {
	count := 1
	for _, o := range operands {
		if len(o) == 0 || len(o) > 1 && count > 1 && len(o) != count {
			panic("vec: bundles of different sizes")
		}
		count = max(count, len(o))
	}
	results := make([]*machine.Reg, count)
	for i := range results {
		args := make([]*machine.Reg, len(operands))
		for j, o := range operands {
			args[j] = o[i%len(o)]
		}
		results[i] = step(args...)
	}
	return results
}

// with does a step on x and on more operands of its type.
func (x Value) with(step func(r ...*machine.Reg) *machine.Reg, more ...any) Value {
	operands := [][]*machine.Reg{x.registers()}
	for _, y := range more {
		operands = append(operands, x.Like(y).registers())
	}
	return x.f.value(x.Type, each(step, operands...)...)
}

// Apply does one of the machine's steps, with x as its first argument.
func (x Value) Apply(op machine.Op, more ...any) Value {
	return x.with(func(r ...*machine.Reg) *machine.Reg { return x.f.m.Apply(op, x.Type, r...) }, more...)
}

func (x Value) has(op machine.Op) bool { return x.f.Has(op, x.Type) }
