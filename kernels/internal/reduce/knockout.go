package reduce

import (
	"math"
	"unsafe"

	"github.com/stridewise/stridewise/internal/ints"
)

// knockoutRow is the most vectors in a line that is quicker to read once for each rank than to put through a heap.
const knockoutRow = 32

// knockOut picks from a panel of short lines a rank at a time: vector loops find each line's best
// element in a copy, where the worst value then takes its place. It gives up, and reports false, if
// a winner could be such a stand-in, or is a NaN that should have lost.
func knockOut[T ordered](p *panel, worst T) bool {
	n, size := p.reduced.length, int(unsafe.Sizeof(worst))
	if n > knockoutRow*p.lanes || p.isScalar() {
		return false
	}
	stride := ints.CeilDiv(n*size, cacheLine) * cacheLine
	if p.terms == nil {
		p.terms = p.w.Scratch(p.kept.span() * stride)
	}
	p.loadTile(0)
	a, winners := &p.args, array[T](p.shift, p.lines.span)
	for line := range winners {
		copy(array[T](unsafe.Add(p.terms, line*stride), n), array[T](unsafe.Add(a.X, line*a.XStride), n))
	}
	a.X, a.XStride = p.terms, stride
	for rank := range p.K {
		a.Result[0] = p.shift
		p.call(p.Op.first, p.Compute)
		a.Result[0] = p.result
		p.call(&findEqual, p.Compute)
		for line, x := range winners {
			if x == worst || x != x && p.Op.first == &foldMin {
				return false
			}
			place := placeAt(p.result, line, size)
			*element[T](unsafe.Add(p.terms, line*stride), place) = worst
			p.write(line, rank, place)
		}
	}
	return true
}

// placeAt returns one of a search's results, which have the size of the elements searched.
func placeAt(results unsafe.Pointer, i, size int) int {
	if size == 4 {
		return int(*element[int32](results, i))
	}
	return int(min(*element[int64](results, i), math.MaxInt))
}
