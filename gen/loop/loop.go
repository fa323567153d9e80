// Package loop builds the loops around a kernel's arithmetic. It owns pointers,
// rows, unrolling, interleaving and tails.
package loop

import (
	"math/bits"

	"github.com/stridewise/stridewise/gen/vec"
)

// A Cursor walks along one operand's run.
type Cursor struct {
	Type vec.Type
	Ptr  vec.Int
	// Step, if set, holds the bytes from one vector to the next: 0 for an
	// operand that repeats one vector. Otherwise the vectors are adjacent.
	Step *vec.Int
}

// A Span is one turn of a loop: a bundle of whole vectors, or the tail's part of one.
type Span struct {
	Vectors int
	// Tail is nil for whole vectors.
	Tail *vec.Part

	f *vec.Func
}

// Load reads the span's elements, and moves the cursor past them.
func (s Span) Load(c Cursor) vec.Value {
	if s.Tail != nil {
		return s.Tail.Load(c.Type, c.Ptr.At(0))
	}
	vectors := make([]vec.Value, s.Vectors)
	for i := range vectors {
		if c.Step == nil {
			vectors[i] = s.f.Load(c.Type, c.Ptr.At(i*s.bytes(c)))
			continue
		}
		vectors[i] = s.f.Load(c.Type, c.Ptr.At(0))
		c.Ptr.Advance(*c.Step)
	}
	if c.Step == nil {
		c.Ptr.Advance(s.Vectors * s.bytes(c))
	}
	return vec.Bundle(vectors...)
}

// Store writes the span's elements, and moves the cursor past them. A single vector is repeated.
func (s Span) Store(c Cursor, x vec.Value) {
	if s.Tail != nil {
		s.Tail.Store(c.Ptr.At(0), x)
		return
	}
	vectors := x.Split()
	for i := range s.Vectors {
		vectors[i%len(vectors)].Store(c.Ptr.At(i * s.bytes(c)))
	}
	c.Ptr.Advance(s.Vectors * s.bytes(c))
}

func (s Span) bytes(c Cursor) int { return s.f.Lanes * c.Type.Size() }

// Run covers n elements with spans: unrolled ones, single vectors, and then the
// tail. All run the same body, so a result does not depend on its position. It uses up n.
func Run(f *vec.Func, n vec.Int, body func(Span)) {
	whole := func(vectors int) {
		f.While(n.AtLeast(vectors*f.Lanes), func() {
			body(Span{Vectors: vectors, f: f})
			n.Advance(-vectors * f.Lanes)
		})
	}
	if f.Unroll > 1 {
		whole(f.Unroll)
	}
	whole(1)
	Tail(f, n, body)
}

// Tail runs body on n elements, if there are any. They are fewer than fill a vector.
func Tail(f *vec.Func, n vec.Int, body func(Span)) {
	f.If(n.Above(0), func() {
		part := f.Part(n)
		body(Span{Vectors: 1, Tail: &part, f: f})
	})
}

// Rows runs body for each row of an abi.Args. Its start gives an operand's address in that row.
func Rows(f *vec.Func, body func(start func(operand int) vec.Int)) {
	row := f.Int(0)
	rows := f.Arg("Rows")
	f.DoWhile(row.Below(rows), func() {
		body(func(operand int) vec.Int { return f.Arg("Stride", operand).Mul(row).Add(f.Arg("Ptr", operand)) })
		row.Advance(1)
	})
}

// Elementwise writes a whole loop on an abi.Args: out = body(in...). An element
// is that many lanes of its type, which is 2 if it is complex.
func Elementwise(f *vec.Func, out vec.Type, in []vec.Type, parts int, body func(in ...vec.Value) vec.Value) {
	steps := make([]vec.Int, len(in))
	for i := range in {
		steps[i] = f.Arg("Step", 1+i).Shl(Log2(f.Lanes / parts))
	}
	Rows(f, func(start func(int) vec.Int) {
		result := Cursor{Type: out, Ptr: start(0)}
		cursors := make([]Cursor, len(in))
		for i, t := range in {
			cursors[i] = Cursor{t, start(1 + i), &steps[i]}
		}
		Run(f, f.Arg("N").Shl(Log2(parts)), func(s Span) {
			values := make([]vec.Value, len(in))
			for i, c := range cursors {
				values[i] = s.Load(c)
			}
			s.Store(result, body(values...))
		})
	})
}

// Log2 returns the base-2 logarithm of a power of two.
func Log2(n int) int { return bits.TrailingZeros(uint(n)) }
