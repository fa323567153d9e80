package loop

import "github.com/stridewise/stridewise/gen/vec"

// Heavy is Elementwise for a body so long that a second loop, for a constant input, would gain nothing.
func Heavy(f *vec.Func, out vec.Type, in []vec.Type, parts int, body func(in ...vec.Value) vec.Value) {
	l := elementwise{f: f, types: append([]vec.Type{out}, in...), parts: parts, body: body}
	l.write(make([]pace, len(in))...)
}
