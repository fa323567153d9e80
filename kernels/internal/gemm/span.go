package gemm

import "github.com/stridewise/stridewise/internal/ints"

// A Span is some adjacent indices.
type Span struct{ First, Count int }

// Piece returns the span that starts at first and has at most size indices, all below end.
func Piece(first, size, end int) Span { return Span{first, min(size, end-first)} }

// End returns the index after the last.
func (s Span) End() int { return s.First + s.Count }

// Even returns the size of the fewest equal pieces of about most, in whole units, that cover n.
func Even(n, most, unit int) int {
	if n <= most {
		return n
	}
	return min(ints.RoundUp(ints.CeilDiv(n, ints.CeilDiv(n, most)), unit), n)
}
