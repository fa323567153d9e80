package vec

import (
	"math/bits"

	"github.com/stridewise/stridewise/gen/machine"
)

// An Int is an int64 or a pointer in a general register. It is a variable: Set
// and Advance change it for all who hold it, and Copy makes another.
type Int struct {
	f   *Func
	reg *machine.Reg
}

// Addr is an address in memory.
type Addr = machine.Addr

// Int returns a new Int with the given value.
func (f *Func) Int(value int) Int { return Int{f, f.m.Int(value)} }

// Data returns the address of constant numbers of type t, which fill a multiple of 8 bytes.
func (f *Func) Data(t Type, numbers ...any) Int {
	return Int{f, f.m.Data(f.Const(t, numbers...).pattern)}
}

// LoadInt loads an integer of type t, and extends it.
func (f *Func) LoadInt(t Type, from Addr) Int { return Int{f, f.m.LoadInt(t, from)} }

// Store writes the low bytes of i as an integer of type t.
func (i Int) Store(t Type, to Addr) { i.f.m.StoreInt(t, to, i.reg) }

// At returns the address that many bytes past i.
func (i Int) At(offset int) Addr { return Addr{Base: i.reg, Offset: offset} }

// Indexed returns the address i + index*scale, for a scale of 1, 2, 4 or 8.
func (i Int) Indexed(index Int, scale int) Addr {
	return Addr{Base: i.reg, Index: index.reg, Scale: scale}
}

// AdvanceTimes adds by*scale to i, for a scale of 1, 2, 4 or 8.
func (i Int) AdvanceTimes(by Int, scale int) { i.f.m.Copy(i.reg, i.f.m.Address(i.Indexed(by, scale))) }

// Set gives i the value of j.
func (i Int) Set(j Int) { i.f.m.Copy(i.reg, j.reg) }

// Advance adds to i.
func (i Int) Advance(by any) { i.Set(i.Add(by)) }

// Copy returns a new Int with i's value.
func (i Int) Copy() Int {
	j := Int{i.f, i.f.p.New(machine.General)}
	j.Set(i)
	return j
}

func source(j any) machine.Source {
	if j, ok := j.(Int); ok {
		return machine.Source{Reg: j.reg}
	}
	return machine.Source{Imm: j.(int)}
}

func (i Int) op(op machine.Op, j any) Int {
	if j == 0 && (op == machine.Add || op == machine.ShiftLeft || op == machine.ShiftRight) {
		return i.Copy()
	}
	if n, ok := j.(int); ok && op == machine.Mul && n > 0 && n&(n-1) == 0 {
		return i.Shl(bits.TrailingZeros(uint(n)))
	}
	return Int{i.f, i.f.m.IntOp(op, i.reg, source(j))}
}

// Arithmetic on an Int returns a new one. Shr keeps the sign.

func (i Int) Add(j any) Int { return i.op(machine.Add, j) }
func (i Int) Sub(j any) Int { return i.op(machine.Sub, j) }
func (i Int) Mul(j any) Int { return i.op(machine.Mul, j) }
func (i Int) And(j any) Int { return i.op(machine.And, j) }
func (i Int) Or(j any) Int  { return i.op(machine.Or, j) }
func (i Int) Min(j any) Int { return i.op(machine.Min, j) }
func (i Int) Max(j any) Int { return i.op(machine.Max, j) }
func (i Int) Shl(j any) Int { return i.op(machine.ShiftLeft, j) }
func (i Int) Shr(j any) Int { return i.op(machine.ShiftRight, j) }

func (i Int) test(op machine.Op, j any) Condition {
	return func(want bool, to *machine.Label) { i.f.m.Branch(op, i.reg, source(j), want, to) }
}

// Comparisons of an Int are signed. HasBits asks for a bit that both have.

func (i Int) Is(j any) Condition      { return i.test(machine.Equal, j) }
func (i Int) Below(j any) Condition   { return i.test(machine.Less, j) }
func (i Int) AtMost(j any) Condition  { return i.test(machine.LessEqual, j) }
func (i Int) Above(j any) Condition   { return i.AtMost(j).Not() }
func (i Int) AtLeast(j any) Condition { return i.Below(j).Not() }
func (i Int) HasBits(j any) Condition { return i.test(machine.And, j) }

// Splat returns the low bits of i in every lane.
func (i Int) Splat(t Type) Value { return i.f.value(t, i.f.m.Splat(t, i.reg)) }
