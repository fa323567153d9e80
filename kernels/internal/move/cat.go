package move

import (
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/strided"
)

// A Cat copies inputs to an output, one after another along a dim.
type Cat struct {
	exec       *dispatch.Executor
	dim, start int
	cell       cell
	dense      bool
	waiting    *join // or nil
}

// NewCat starts to fill out along dim.
func NewCat(e *dispatch.Executor, out *strided.Tensor, dim int) Cat {
	c, dense := cellOf(e, out, dim)
	return Cat{exec: e, dim: dim, cell: c, dense: dense}
}

// Append adds the next input, which has the dtype of out and is either disjoint from it or already in its place.
func (c *Cat) Append(out, x *strided.Tensor) {
	start, n := c.start, x.Dim(c.dim)
	switch c.start += n; {
	case n == 0 || IsInPlace(out, x, c.dim, start):
	case !c.dense || n == out.Dim(c.dim) || !c.cell.suits(out, x):
		c.exec.Copy("Cat", out.Slice(c.dim, start, c.start), x)
	default:
		if c.waiting == nil {
			c.waiting = newJoin(out, c.cell)
		}
		j := c.waiting
		j.segments = append(j.segments, segment{operand: len(j.Operands), to: start * j.slice, bytes: n * j.slice})
		if j.Add(x); len(j.Operands) > dispatch.MaxInputs {
			c.Flush()
		}
	}
}

// Flush copies the inputs that are still waiting.
func (c *Cat) Flush() {
	if c.waiting != nil {
		c.waiting.run(c.exec, "Cat")
		c.waiting = nil
	}
}

// IsInPlace reports whether x, which is not empty, is the part of out from start on along dim.
func IsInPlace(out, x *strided.Tensor, dim, start int) bool {
	return uintptr(x.UnsafePointer())-uintptr(out.UnsafePointer()) == uintptr(start*out.Stride(dim)*out.DType().Size()) &&
		strided.Overlap(x, out.Slice(dim, start, start+x.Dim(dim))) == strided.Identical
}
