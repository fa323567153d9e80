package dispatch

import (
	"slices"

	"github.com/stridewise/stridewise/internal/ints"
)

// A crossing is the dims, other than the run, that a tile must have so as to use whole lines of every operand.
type crossing struct {
	count      int
	dims, rows [2]int // rows is how much of each dim
	paired     bool   // whether the second dim continues the first, in some operand
}

func (c *crossing) has(d int) bool { return slices.Contains(c.dims[:c.count], d) }

func (c *crossing) add(d, rows int) bool {
	if d <= 0 || c.count == len(c.dims) || c.has(d) {
		return false
	}
	c.dims[c.count], c.rows[c.count] = d, rows
	c.count++
	return true
}

// crossing takes the given rows of each operand's innermost dim, and makes up a short one from the dim after it.
func (s *Space) crossing(rows int) (c crossing) {
	for i := range s.Operands {
		if o := &s.Operands[i]; o.Stride[0] != 0 {
			c.add(s.innermost(o, -1), rows)
		}
	}
	for i := 0; i < len(s.Operands) && c.count == 1; i++ {
		o, first := &s.Operands[i], c.dims[0]
		if span := s.Size[first] * ints.Abs(o.Stride[first]); span < cacheLine && s.innermost(o, -1) == first {
			c.paired = c.add(s.innermost(o, first), ints.CeilDiv(rows, s.Size[first]))
		}
	}
	return c
}

// innermost returns the dim, other than aside, with an operand's shortest stride that is not 0. If there is none, it returns -1.
func (s *Space) innermost(o *Operand, aside int) int {
	inner := -1
	for d, stride := range o.Stride[:s.Rank] {
		if stride != 0 && d != aside && (inner < 0 || ints.Abs(stride) < ints.Abs(o.Stride[inner])) {
			inner = d
		}
	}
	return inner
}

// bringIn puts two dims next to the run, and returns the least extent of a tile. They are the
// crossing's, and then the nearest, or the longest if the tile would be mostly empty.
func (c crossing) bringIn(s *Space, budget int) Box {
	s.Pad(len(Box{}))
	for c.count < len(c.dims) {
		best, elements := 0, s.Size[0]*s.Size[c.dims[0]]
		for d := 1; d < s.Rank; d++ {
			sparse := c.count == 1 && elements*s.Size[best] < budget/4
			if !c.has(d) && (best == 0 || sparse && s.Size[d] > s.Size[best]) {
				best = d
			}
		}
		c.add(best, 1)
	}
	if c.dims[0] > c.dims[1] && !c.paired {
		slices.Reverse(c.dims[:])
		slices.Reverse(c.rows[:])
	}
	extent := Box{1, fit(s.Size[c.dims[0]], c.rows[0]), fit(s.Size[c.dims[1]], c.rows[1])}
	for i, d := range c.dims {
		if i == 1 && d < c.dims[0] {
			d++ // the first has passed it
		}
		for ; d > 1+i; d-- {
			s.swap(d, d-1)
		}
	}
	return extent
}

// spareCrowdedSets adapts the rows and the budget of a transposing copy to strides that put a column into few
// sets of L1. Lines there are soon pushed out, so the source's are read several in a row, and few of the output's are open at once.
func (s *Space) spareCrowdedSets(e *Executor, across, rows, budget int) (int, int) {
	dst, src := s.Operands[0].Stride[across], s.Operands[1].Stride[0]
	switch detour := e.collides(dst, src, s.Operands[0].DType.Size()); {
	case crowds(dst, page/2) && !detour:
		return rows / 2, budget / 2
	case crowds(src, page/4) && (detour || !crowds(dst, page/4)):
		return rows * 2, budget * 2
	}
	return rows, budget
}

// collides reports whether a transpose between rows with these strides would write more of them at once than one set of L1
// holds. Where a vector is a whole line, that is worth avoiding only for elements of 4 bytes: wider ones
// write fewer rows, and narrower ones collide in the source too.
func (e *Executor) collides(dst, src, size int) bool {
	return (size == 4 || e.moves.Bytes < cacheLine) && (crowds(dst, page) || crowds(dst, page/2) && crowds(src, page/2))
}

// crowds reports whether a stride is so near a multiple of a power of two that a column falls into few sets of L1.
func crowds(stride, power int) bool {
	const near = 8
	return (stride+near)&(power-1) <= 2*near && ints.Abs(stride) > near
}
