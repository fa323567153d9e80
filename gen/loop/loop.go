// Package loop builds the loops around a kernel's arithmetic. It owns pointers,
// rows, unrolling, interleaving and tails.
package loop

import (
	"math/bits"

	"github.com/stridewise/stridewise/gen/machine"
	"github.com/stridewise/stridewise/gen/vec"
)

// A Cursor walks along one operand's run.
type Cursor struct {
	Type vec.Type
	Ptr  vec.Int
	// Step, if set, holds the bytes from one vector to the next: 0 for an
	// operand that repeats one vector. Otherwise the vectors are adjacent.
	Step *vec.Int

	streams bool // whether it is the output of an abi.Args
}

// Line is the bytes in a cache line.
const Line = 64

// StoreOrStream runs body with a way to store. If the loop may stream, that is
// past the caches whenever its abi.Args ask for it and address starts a line.
func StoreOrStream(f *vec.Func, address vec.Int, may bool, body func(store func(vec.Value, vec.Addr))) {
	if !may || !f.Has(machine.Streaming, vec.U8) {
		body(vec.Value.Store)
		return
	}
	f.RarelyBoth(f.Arg("Stream").Is(0).Not(), address.HasBits(Line-1).Not(),
		func() { body(vec.Value.Stream) }, func() { body(vec.Value.Store) })
}

// A Span is one turn of a loop: a bundle of whole vectors, or the tail's part of one.
type Span struct {
	Vectors int
	// Tail is nil for whole vectors.
	Tail *vec.Part

	f *vec.Func
}

// WholeSpan returns a span of that many vectors, for a loop that Run does not build.
func WholeSpan(f *vec.Func, vectors int) Span { return Span{Vectors: vectors, f: f} }

// Load reads the span's elements, and moves the cursor past them.
func (s Span) Load(c Cursor) vec.Value {
	if s.Tail != nil {
		return s.Tail.Load(c.Type, c.Ptr.At(0))
	}
	vectors := make([]vec.Value, s.Vectors)
	for i := range vectors {
		switch {
		case c.Step == nil:
			vectors[i] = s.f.Load(c.Type, c.Ptr.At(i*s.bytes(c)))
		case i%2 == 1:
			vectors[i] = s.f.Load(c.Type, c.Ptr.Indexed(*c.Step, 1))
			c.Ptr.AdvanceTimes(*c.Step, 2)
		default:
			if vectors[i] = s.f.Load(c.Type, c.Ptr.At(0)); i == s.Vectors-1 {
				c.Ptr.Advance(*c.Step)
			}
		}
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
	if x.Type.Size() > c.Type.Size() { // each of its vectors is packed with the elements of several
		x.Store(c.Ptr.At(0))
		c.Ptr.Advance(s.Vectors * s.bytes(c))
		return
	}
	vectors := x.Split()
	wholeLines := s.bytes(c) >= vec.Block && s.Vectors*s.bytes(c) >= Line
	StoreOrStream(s.f, c.Ptr, c.streams && s.Vectors > 1 && wholeLines, func(store func(vec.Value, vec.Addr)) {
		for i := range s.Vectors {
			store(vectors[i%len(vectors)], c.Ptr.At(i*s.bytes(c)))
		}
	})
	c.Ptr.Advance(s.Vectors * s.bytes(c))
}

func (s Span) bytes(c Cursor) int { return s.f.Lanes * c.Type.Size() }

// Run covers n elements with spans: unrolled ones, single vectors, and then the
// tail. All run the same body, so a result does not depend on its position. It uses up n.
func Run(f *vec.Func, n vec.Int, body func(Span)) {
	unrolled(f, n, body)
	singly(f, n, body)
	Tail(f, n, body)
}

// unrolled and singly cover whole vectors of n elements, and leave the rest in n.
func unrolled(f *vec.Func, n vec.Int, body func(Span)) {
	f.While(n.AtLeast(f.Unroll*f.Lanes), turn(f, n, f.Unroll, body))
}

func singly(f *vec.Func, n vec.Int, body func(Span)) {
	if more := n.AtLeast(f.Lanes); f.Unroll > 1 {
		f.If(more, func() { f.DoWhile(more, turn(f, n, 1, body)) }) // too few turns to repay aligning them
	}
}

func turn(f *vec.Func, n vec.Int, vectors int, body func(Span)) func() {
	return func() {
		body(Span{Vectors: vectors, f: f})
		n.Advance(-vectors * f.Lanes)
	}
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
		body(func(operand int) vec.Int { return rowStart(f, operand, row) })
		row.Advance(1)
	})
}

func rowStart(f *vec.Func, operand int, row vec.Int) vec.Int {
	return f.Arg("Stride", operand).Mul(row).Add(f.Arg("Ptr", operand))
}

// Log2 returns the base-2 logarithm of a power of two.
func Log2(n int) int { return bits.TrailingZeros(uint(n)) }
