package gemm

// A Span is some adjacent indices.
type Span struct{ First, Count int }

// Piece returns the span that starts at first and has at most size indices, all below end.
func Piece(first, size, end int) Span { return Span{first, min(size, end-first)} }

// End returns the index after the last.
func (s Span) End() int { return s.First + s.Count }
