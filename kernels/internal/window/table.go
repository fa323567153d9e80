package window

import (
	"slices"

	"github.com/stridewise/stridewise/asm"
)

// A table holds the windows of a tile along one dim. It is kept for as long as the next tiles, of this call or a later one, have the same.
type table struct {
	key           tableKey
	windows       []asm.Window // whose First counts from the start of the tile's source
	first         int          // output
	start, length int          // of the source
	interior      bool

	// The same windows, for lanes along the dim; see asm.AlongArgs.
	run     int // the elements at each place along the dim, or 0 before they are spread
	sources int // the vectors that a tap picks from
	offsets []int32
	vectors []byte
}

// A tableKey is all that a table depends on, beside which outputs it is for.
type tableKey struct {
	Axis
	combiner, lanes, size int
}

// describe sets the table to some outputs along a dim of s.
func (t *table) describe(s *slide, dim, first, count int) {
	a := &s.axes[dim]
	if t.key.Axis != *a || t.key.combiner != s.op.Combiner || t.key.lanes != s.lanes || t.key.size != s.dtype.Size() {
		t.key, t.windows = tableKey{*a, s.op.Combiner, s.lanes, s.dtype.Size()}, t.windows[:0]
	}
	same := count == len(t.windows)
	if same && first == t.first {
		return
	}
	t.start, t.length = a.source(first, count)
	interior := t.start > 0 && t.start+t.length < a.In
	same = same && interior && t.interior && (first-t.first)%a.cycle() == 0
	if t.first, t.interior = first, interior; same {
		return
	}
	t.windows, t.run = slices.Grow(t.windows[:0], count)[:count], 0
	a.windows(t.windows, first, t.start)
}
