package gemm

import (
	"unsafe"

	"github.com/stridewise/stridewise/internal/ints"
	"github.com/stridewise/stridewise/strided"
)

// Panels is the right-hand matrix of a product, cut into panels of the tiles' Width
// columns, which are adjacent. The tiles read no element past the last column.
type Panels struct {
	Ptr          unsafe.Pointer
	Stride, Next int // bytes between the rows of a panel, and between panels
}

// InPlace returns the panels of a matrix whose columns are adjacent.
func (s Shape) InPlace(m Matrix) Panels { return Panels{m.Ptr, m.Stride, s.Width * m.Step} }

// Packed returns the layout of packed panels for depth by columns elements of a
// dtype, which may be narrower than the tiles', and the bytes of memory that they need.
func (s Shape) Packed(dtype strided.DType, depth, columns int) (p Panels, bytes int) {
	p.Stride = min(s.Width, ints.RoundUp(columns, s.Lanes)) * dtype.Size()
	p.Next = depth * p.Stride
	return p, ints.CeilDiv(columns, s.Width) * p.Next
}

// At returns the panels that start at a row of a panel.
func (p Panels) At(row, panel int) Panels {
	p.Ptr = unsafe.Add(p.Ptr, row*p.Stride+panel*p.Next)
	return p
}

// Of returns the layout of one panel, if its elements have the given dtype.
func (p Panels) Of(dtype strided.DType) Layout { return Layout{dtype, p.Stride, dtype.Size()} }

// Allocate returns new memory that starts on a cache line, for a packed form.
func Allocate(bytes int) unsafe.Pointer {
	const line = 64
	memory := make([]byte, bytes+line)
	return unsafe.Pointer(&memory[-uintptr(unsafe.Pointer(&memory[0]))%line])
}
