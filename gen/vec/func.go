// Package vec is the vocabulary in which each kernel is described once.
//
// A description is ordinary Go that runs at generation time: each call adds
// instructions to a Func. Where an operand has type any, it is a Value (or an
// Int) or a Go number, which takes the type of the receiver.
package vec

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/stridewise/stridewise/gen/machine"
)

// Type is the type of a Value's lanes.
type Type = machine.Type

// The lane types. F16 and BF16 can only be loaded, converted and stored.
const (
	I8, I16, I32, I64   = machine.I8, machine.I16, machine.I32, machine.I64
	U8, U16, U32, U64   = machine.U8, machine.U16, machine.U32, machine.U64
	F16, BF16, F32, F64 = machine.F16, machine.BF16, machine.F32, machine.F64
)

// A Func is one kernel, being written for one target.
type Func struct {
	machine.Target
	// Lanes is how many elements each Value holds. Fit sets it.
	Lanes int
	// Unroll is how many vectors a loop should work on at once: 4, or fewer if
	// the kernel then runs out of registers.
	Unroll int
	// Digits, if set, is how many significant bits of a float32 result are kept, so that approximations may be rough.
	Digits int

	p        *machine.Program
	m        machine.Machine
	argument Int
	fields   reflect.Type
}

// Compile writes the function that describe builds. It takes a pointer to Args.
// The error wraps errors.ErrUnsupported if the target lacks a step, and is
// machine.ErrRegisters if it has too few registers.
func Compile[Args any](target machine.Target, name string, describe func(*Func)) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case error:
			if !errors.Is(r, errors.ErrUnsupported) {
				panic(r)
			}
			err = r
		default:
			panic(r)
		}
		if err != nil {
			err = fmt.Errorf("%s: %w", name, err)
		}
	}()
	// Interleaving vectors hides more latency than keeping constants in registers saves.
	for unroll := 4; unroll > 0; unroll /= 2 {
		for hoist := target.Vectors; hoist >= 0; {
			f := &Func{Target: target, Unroll: unroll, fields: reflect.TypeFor[Args]()}
			f.p, f.m = target.Begin(name, f.fields.Name())
			f.p.Hoist = hoist
			f.argument = Int{f, f.m.Argument()}
			describe(f)
			if err = f.p.Write(); err == nil {
				return nil
			}
			hoist = f.p.Hoisted() - 1
		}
	}
	return err
}

// Fit sets Lanes so that the widest of the types fills a vector.
func (f *Func) Fit(types ...Type) {
	f.Lanes = f.Bytes
	for _, t := range types {
		f.Lanes = min(f.Lanes, f.Bytes/t.Size())
	}
}

// Has reports whether the target has a better way, or an integer step, for lanes of type t.
func (f *Func) Has(op machine.Op, t Type) bool { return f.m.Has(op, t) }

// Length returns how many instructions the usual path has so far.
func (f *Func) Length() int { return f.p.Length() }

// Field returns the address of a field of the argument, or of an element of that field.
func (f *Func) Field(name string, index ...int) Addr {
	field, ok := f.fields.FieldByName(name)
	if !ok {
		panic(fmt.Sprintf("vec: %v has no field %s", f.fields, name))
	}
	offset, t := int(field.Offset), field.Type
	for _, i := range index {
		t = t.Elem()
		offset += i * int(t.Size())
	}
	return f.argument.At(offset)
}

// Arg loads a field of the argument that is an int or a pointer.
func (f *Func) Arg(name string, index ...int) Int { return f.LoadInt(I64, f.Field(name, index...)) }

// A Condition is what If and While test. It is evaluated anew at each test.
type Condition func(want bool, to *machine.Label)

// Anew returns a condition whose operands too are worked out at each test, and so hold no registers between.
func Anew(condition func() Condition) Condition {
	return func(want bool, to *machine.Label) { condition()(want, to) }
}

// Not returns the opposite condition.
func (c Condition) Not() Condition {
	return func(want bool, to *machine.Label) { c(!want, to) }
}

// Both returns the condition that holds if two do. The second is tested only if the first holds.
func (f *Func) Both(first, second Condition) Condition {
	return func(want bool, to *machine.Label) {
		if want {
			f.If(first, func() { second(true, to) })
			return
		}
		first(false, to)
		second(false, to)
	}
}

// If runs then if the condition holds. Results leave it through Set.
func (f *Func) If(c Condition, then func()) {
	end := f.p.Label("endif")
	c(false, end)
	then()
	f.m.Place(end)
}

// IfElse runs one of two bodies.
func (f *Func) IfElse(c Condition, then, otherwise func()) {
	end := f.p.Label("endif")
	f.If(c, func() {
		then()
		f.m.Jump(end)
	})
	otherwise()
	f.m.Place(end)
}

// Scope is for one of several loops, whose constants then hold no registers in the others.
func (f *Func) Scope(body func()) { f.p.Scope(body) }

// Rarely is If for a slow path. It lies out of the way, and its constants do not deserve registers.
func (f *Func) Rarely(c Condition, then func()) { f.RarelyElse(c, then, func() {}) }

// RarelyElse is IfElse for a slow path and the usual one, which is described first.
func (f *Func) RarelyElse(c Condition, rarely, usually func()) { f.RarelyBoth(c, nil, rarely, usually) }

// RarelyBoth is RarelyElse for a slow path that also needs a second condition, if any, which is tested out of the way.
func (f *Func) RarelyBoth(first, second Condition, rarely, usually func()) {
	start, end := f.p.Label("rarely"), f.p.Label("endif")
	first(true, start)
	usual := &machine.Label{Name: start.Name + "not"}
	if second != nil {
		f.m.Place(usual)
	}
	usually()
	f.m.Place(end)
	was := f.p.Cold
	f.p.Cold = true
	f.p.Aside(func() {
		f.m.Place(start)
		if second != nil {
			second(false, usual)
		}
		rarely()
		f.m.Jump(end)
	})
	f.p.Cold = was
}

// DoWhile runs body once, and again for as long as the condition holds.
func (f *Func) DoWhile(c Condition, body func()) { f.loop(f.p.Label("loop"), c, body) }

// While runs body for as long as the condition holds. It is for inner loops, and aligns them.
func (f *Func) While(c Condition, body func()) {
	head := f.p.Label("loop")
	head.Hot = true
	f.If(c, func() { f.loop(head, c, body) })
}

func (f *Func) loop(head *machine.Label, c Condition, body func()) {
	f.m.Place(head)
	body()
	c(true, head)
}

// Repeat runs body count times, which is at least once. It counts count down to 0.
func (f *Func) Repeat(count Int, body func()) {
	f.DoWhile(count.Above(0), func() {
		body()
		count.Advance(-1)
	})
}
