package loop

import "github.com/stridewise/stridewise/gen/vec"

// WholeSpan returns a span of that many vectors, for a loop that Run does not build.
func WholeSpan(f *vec.Func, vectors int) Span { return Span{Vectors: vectors, f: f} }
