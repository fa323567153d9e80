package loop

import (
	"slices"

	"github.com/stridewise/stridewise/gen/machine"
	"github.com/stridewise/stridewise/gen/vec"
)

// Elementwise writes a whole loop on an abi.Args: out = body(in...). An element
// is that many lanes of its type, which is 2 if it is complex.
func Elementwise(f *vec.Func, out vec.Type, in []vec.Type, parts int, body func(in ...vec.Value) vec.Value) {
	l := elementwise{f: f, types: append([]vec.Type{out}, in...), parts: parts, body: body}
	// A scale or a bias for each short row is common enough to earn a loop of its own.
	if parts == 1 && slices.Equal(l.types, []vec.Type{vec.F32, vec.F32, vec.F32}) {
		l.writeForEachPace()
	} else {
		l.write()
	}
}

// Copy writes the elementwise identity.
func Copy(f *vec.Func, lane vec.Type, parts int) {
	l := elementwise{f: f, types: []vec.Type{lane, lane}, parts: parts, body: func(in ...vec.Value) vec.Value { return in[0] }}
	l.writeForEachPace()
}

type elementwise struct {
	f     *vec.Func
	types []vec.Type // of the output, and then of each input
	parts int
	body  func(in ...vec.Value) vec.Value
	last  pace // of the last input
}

// A pace is what a loop knows of an input's Step.
type pace int

const (
	unknown pace = iota
	constant
	adjacent
)

// writeForEachPace spends twice the code to spare the last input's test and stack in each row.
func (l elementwise) writeForEachPace() {
	held, walked := l, l
	held.last, walked.last = constant, adjacent
	l.f.IfElse(l.f.Arg("Step", len(l.types)-1).Is(0), held.write, walked.write)
}

func (l elementwise) write() {
	f := l.f
	length := func() vec.Int { return f.Arg("N").Shl(Log2(l.parts)) }
	cursors := make([]Cursor, len(l.types))
	for i, t := range l.types {
		cursors[i] = Cursor{Type: t, Ptr: f.Arg("Ptr", i), streams: i == 0}
		if i > 0 && (i < len(cursors)-1 || l.last != adjacent) {
			step := f.Arg("Step", i).Shl(Log2(f.Lanes / l.parts))
			cursors[i].Step = &step
		}
	}
	tail := func(n vec.Int, body func(Span)) { Tail(f, n, body) }
	if f.Has(machine.Masking, vec.U8) { // a mask costs no register that the body could use
		part := f.Part(length().And(f.Lanes - 1))
		tail = func(n vec.Int, body func(Span)) {
			f.If(n.Above(0), func() { body(Span{Vectors: 1, Tail: &part, f: f}) })
		}
	}

	row := f.Int(0)
	next := l.nextRow(cursors, row, length)
	f.DoWhile(vec.Anew(func() vec.Condition { return row.Below(f.Arg("Rows")) }), func() {
		n, turn := length(), l.turn(cursors, row)
		whole(f, n, turn)
		tail(n, turn)
		row.Advance(1)
		next()
	})
}

// nextRow returns what takes the cursors from the last whole vector of one row to the start of the next.
func (l elementwise) nextRow(cursors []Cursor, row vec.Int, length func() vec.Int) func() {
	f := l.f
	if len(cursors) > 3 { // too many for a register each
		return func() {
			for i, c := range cursors {
				c.Ptr.Set(rowStart(f, i, row))
			}
		}
	}
	// On short rows, a load or a multiply in the way of the next address costs more than the arithmetic.
	skips, vectors := make([]vec.Int, len(cursors)), length().Shr(Log2(f.Lanes))
	for i, c := range cursors {
		var step any = f.Lanes * c.Type.Size()
		if c.Step != nil {
			step = *c.Step
		}
		skips[i] = f.Arg("Stride", i).Sub(vectors.Mul(step))
	}
	return func() {
		for i, c := range cursors {
			c.Ptr.Advance(skips[i])
		}
	}
}

// turn prepares the inputs that are constant along this row, and returns the body of its loops.
func (l elementwise) turn(cursors []Cursor, row vec.Int) func(Span) {
	f, inputs := l.f, cursors[1:]
	var held []vec.Value
	if l.last == constant {
		last := inputs[len(inputs)-1]
		inputs, held = inputs[:len(inputs)-1], []vec.Value{f.LoadRepeated(last.Type, last.Ptr.At(0), l.parts*last.Type.Size())}
	}
	for i, c := range inputs {
		if c.Step == nil {
			continue
		}
		// A constant becomes one vector on the stack, which the loop reads again and again.
		f.If(c.Step.Is(0), func() {
			splat := f.LoadRepeated(c.Type, rowStart(f, 1+i, row).At(0), l.parts*c.Type.Size())
			c.Ptr.Set(f.Local(len(inputs)).Add(i * f.Bytes))
			splat.StoreBytes(c.Ptr.At(0), f.Bytes)
		})
	}
	return func(s Span) {
		var values []vec.Value
		for _, c := range inputs {
			values = append(values, s.Load(c))
		}
		s.Store(cursors[0], l.body(append(values, held...)...))
	}
}
