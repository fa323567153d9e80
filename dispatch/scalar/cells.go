package scalar

import "unsafe"

// MaxCells is the most elements of a Cells.
const MaxCells = 256

// Cells is a few elements along four dims, the innermost first.
type Cells struct {
	Size   [4]int
	Stride [4]int // in bytes

	offsets [MaxCells]int
}

// Gather packs the cells at src, whose elements have the given size, into a run at dst.
func (c *Cells) Gather(size int, dst, src unsafe.Pointer) { c.move(size, dst, src, true) }

// Scatter is the inverse of Gather.
func (c *Cells) Scatter(size int, dst, src unsafe.Pointer) { c.move(size, src, dst, false) }

func (c *Cells) move(size int, run, cells unsafe.Pointer, gather bool) {
	switch size {
	case 1:
		moveCells[uint8](c, run, cells, gather)
	case 2:
		moveCells[uint16](c, run, cells, gather)
	case 4:
		moveCells[uint32](c, run, cells, gather)
	case 8:
		moveCells[uint64](c, run, cells, gather)
	default:
		moveCells[complex128](c, run, cells, gather)
	}
}

// moveCells lists the offsets of the inner two dims once, so that each plane is one loop however short they are.
func moveCells[T any](c *Cells, run, cells unsafe.Pointer, gather bool) {
	plane := c.offsets[:0]
	for j := range c.Size[1] {
		for i := range c.Size[0] {
			plane = append(plane, j*c.Stride[1]+i*c.Stride[0])
		}
	}
	first := 0
	for l := range c.Size[3] {
		for k := range c.Size[2] {
			at := unsafe.Add(cells, l*c.Stride[3]+k*c.Stride[2])
			packed := unsafe.Slice((*T)(unsafe.Add(run, first)), len(plane))
			first += len(plane) * int(unsafe.Sizeof(packed[0]))
			if gather {
				for i, offset := range plane {
					packed[i] = *(*T)(unsafe.Add(at, offset))
				}
			} else {
				for i, offset := range plane {
					*(*T)(unsafe.Add(at, offset)) = packed[i]
				}
			}
		}
	}
}
