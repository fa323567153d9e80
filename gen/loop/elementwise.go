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
	if parts > 1 || !slices.Equal(l.types, []vec.Type{vec.F32, vec.F32, vec.F32}) {
		l.write(make([]pace, len(in))...)
		return
	}
	// A scale or a bias for each short row is common enough to earn a loop of its own.
	perRow := f.Arg("Step", 1).Above(f.Arg("Step", 2))
	f.IfElse(perRow, func() { l.write(adjacent, constant) }, func() { l.write(unknown, unknown) })
}

// Heavy is Elementwise for a body so long that a second loop, for a constant input, would gain nothing.
func Heavy(f *vec.Func, out vec.Type, in []vec.Type, parts int, body func(in ...vec.Value) vec.Value) {
	l := elementwise{f: f, types: append([]vec.Type{out}, in...), parts: parts, body: body}
	l.write(make([]pace, len(in))...)
}

// Copy writes the elementwise identity.
func Copy(f *vec.Func, lane vec.Type, parts int) {
	l := elementwise{f: f, types: []vec.Type{lane, lane}, parts: parts, body: func(in ...vec.Value) vec.Value { return in[0] }}
	f.IfElse(f.Arg("Step", 1).Is(0), func() { l.write(constant) }, func() { l.write(adjacent) })
}

type elementwise struct {
	f     *vec.Func
	types []vec.Type // of the output, and then of each input
	parts int
	body  func(in ...vec.Value) vec.Value
}

// A pace is what a loop knows of an input's Step. Knowing it spares a test in each row.
type pace int

const (
	unknown pace = iota
	constant
	adjacent
)

func (l elementwise) write(paces ...pace) {
	f := l.f
	length := func() vec.Int { return f.Arg("N").Shl(Log2(l.parts)) }
	cursors := make([]Cursor, len(l.types))
	for i, t := range l.types {
		cursors[i] = Cursor{Type: t, Ptr: f.Arg("Ptr", i), streams: i == 0}
		if i > 0 && paces[i-1] == unknown {
			step := f.Arg("Step", i).Shl(Log2(f.Lanes / l.parts))
			cursors[i].Step = &step
		}
	}
	tail := func(n vec.Int) Span {
		part := f.Part(n)
		return Span{Vectors: 1, Tail: &part, f: f}
	}
	if f.Has(machine.Masking, vec.U8) { // a mask costs no register that the body could use
		last := tail(length().And(f.Lanes - 1))
		tail = func(vec.Int) Span { return last }
	}

	row := f.Int(0)
	next := l.nextRow(cursors, paces, row, length)
	f.DoWhile(vec.Anew(func() vec.Condition { return row.Below(f.Arg("Rows")) }), func() {
		n, load := length(), l.loader(cursors[1:], paces, row)
		turn := func(s Span) { s.Store(cursors[0], l.body(load(s)...)) }
		before := f.Length()
		unrolled(f, n, turn)
		if f.Unroll > 1 && (f.Length()-before)/f.Unroll > longBody {
			l.finish(n, cursors[0], load, tail)
		} else {
			singly(f, n, turn)
			f.If(n.Above(0), func() { turn(tail(n)) })
		}
		row.Advance(1)
		next()
	})
}

// longBody is the instructions for a vector above which two more branches cost less than another copy of them.
const longBody = 20

// finish does the single vectors and the tail in one loop.
func (l elementwise) finish(n vec.Int, out Cursor, load func(Span) []vec.Value, tail func(vec.Int) Span) {
	f, single := l.f, Span{Vectors: 1, f: l.f}
	f.If(n.Above(0), func() {
		f.DoWhile(n.Above(0), func() {
			var in []vec.Value
			f.IfElse(n.AtLeast(f.Lanes), func() {
				for _, x := range load(single) {
					in = append(in, x.Var())
				}
			}, func() {
				for i, x := range load(tail(n)) {
					in[i].Set(x)
				}
			})
			result := l.body(in...)
			f.IfElse(n.AtLeast(f.Lanes), func() { single.Store(out, result) }, func() { tail(n).Store(out, result) })
			n.Advance(-f.Lanes)
		})
	})
}

// nextRow returns what takes the cursors from the last whole vector of one row to the start of the next.
func (l elementwise) nextRow(cursors []Cursor, paces []pace, row vec.Int, length func() vec.Int) func() {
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
		switch skips[i] = f.Arg("Stride", i); {
		case c.Step != nil:
			skips[i] = skips[i].Sub(vectors.Mul(*c.Step))
		case i == 0 || paces[i-1] == adjacent:
			skips[i] = skips[i].Sub(vectors.Mul(f.Lanes * c.Type.Size()))
		}
	}
	return func() {
		for i, c := range cursors {
			c.Ptr.Advance(skips[i])
		}
	}
}

// loader prepares the inputs that are constant along this row, and returns what loads a span of all.
func (l elementwise) loader(inputs []Cursor, paces []pace, row vec.Int) func(Span) []vec.Value {
	f := l.f
	held := make([]vec.Value, len(inputs))
	for i, c := range inputs {
		splat := func(from vec.Int) vec.Value { return f.LoadRepeated(c.Type, from.At(0), l.parts*c.Type.Size()) }
		switch paces[i] {
		case constant:
			held[i] = splat(c.Ptr)
		case unknown:
			// A constant becomes one vector on the stack, which the loop reads again and again.
			f.Rarely(c.Step.Is(0), func() {
				x := splat(rowStart(f, 1+i, row))
				c.Ptr.Set(f.Local(len(inputs)).Add(i * f.Bytes))
				x.StoreBytes(c.Ptr.At(0), f.Bytes)
			})
		}
	}
	return func(s Span) []vec.Value {
		values := slices.Clone(held)
		for i, c := range inputs {
			if paces[i] != constant {
				values[i] = s.Load(c)
			}
		}
		return values
	}
}
