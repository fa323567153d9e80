package gemm

import (
	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/internal/ints"
	"github.com/stridewise/stridewise/strided"
)

// A packer copies blocks of a right-hand matrix into panels, as pairs or as they are. It must live on the heap.
type packer struct {
	Mover
	shape Shape
	zip   asm.Loop // nil unless it makes pairs
}

// prepare takes the largest block, and returns the layout of its panels and their bytes.
func (p *packer) prepare(w *dispatch.Worker, s Shape, to strided.DType, src Layout, depth, columns int, g group) (Panels, int) {
	moves := to != pairType || liesInPairs(Matrix{Stride: src.Stride, Step: src.Step})
	if p.shape, p.zip = s, nil; to == pairType {
		p.zip, depth = asm.Pairs[w.ISA].Zip, (depth+1)/2
		src.DType, src.Stride = pairType, 2*src.Stride
	}
	panels, bytes := s.Packed(to, depth, columns)
	if moves {
		p.Mover.prepare(w, panels.Of(to), src, depth, min(columns, s.Width), nil, g)
	}
	return panels, bytes
}

// pack copies depth by columns elements. A last row that has no partner is paired with zeros.
func (p *packer) pack(dst Panels, src Matrix, depth, columns int) {
	s := &p.shape
	switch {
	case p.zip == nil:
		p.move(dst, src, depth, columns)
		return
	case liesInPairs(src):
		p.move(dst, Matrix{src.Ptr, 2 * half, src.Step}, depth/2, columns)
	default:
		p.zipRows(dst, src, depth/2, columns)
	}
	for c := 0; c < columns && depth%2 == 1; c++ {
		*cell[[2]uint16](dst.At(depth/2, c/s.Width).Ptr, c%s.Width*2*half) = [2]uint16{*(*uint16)(src.At(depth-1, c).Ptr)}
	}
}

// move packs elements, or pairs that already lie together.
func (p *packer) move(dst Panels, src Matrix, depth, columns int) {
	band, width := depth, p.shape.Width
	if columns > width && ints.Abs(src.Step) < ints.Abs(src.Stride) { // read a few rows from end to end
		band = 2 * streams
	}
	for row := 0; row < depth; row += band {
		for panel, column := 0, 0; column < columns; panel, column = panel+1, column+width {
			p.Move(dst.At(row, panel).Ptr, src.At(row, column).Ptr, min(band, depth-row), min(width, columns-column))
		}
	}
}

// zipRows makes some rows of pairs from twice as many whose columns are adjacent.
func (p *packer) zipRows(dst Panels, src Matrix, rows, columns int) {
	var a asm.Args
	width := p.shape.Width
	a.Stride[0], a.Stride[1], a.Stride[2] = dst.Stride, 2*src.Stride, 2*src.Stride
	for row := 0; row < rows; row += streams {
		for panel, column := 0, 0; column < columns; panel, column = panel+1, column+width {
			a.N, a.Rows = min(width, columns-column), min(streams, rows-row)
			a.Ptr[0], a.Ptr[1], a.Ptr[2] = dst.At(row, panel).Ptr, src.At(2*row, column).Ptr, src.At(2*row+1, column).Ptr
			dispatch.Call(p.zip, &a)
		}
	}
}
