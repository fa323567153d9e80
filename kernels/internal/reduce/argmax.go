package reduce

import (
	"slices"
	"unsafe"

	"github.com/stridewise/stridewise/internal/ints"
)

// longSearch is the fewest vectors in a row whose extreme is found before its place.
const longSearch = 1024

func findExtreme(p *panel) {
	p.fold(p.Op.main, p.result)
	p.deliver(p.second)
}

// search runs a step that finds places on the tile at hand.
func (p *panel) search(s *step) {
	a := &p.args
	x, stride, rows, results := a.X, a.XStride, a.Rows, a.Result
	if n, size := a.N, p.Compute.Size(); a.Columns || n < longSearch*p.lanes || p.lanes == 1 {
		p.call(s, p.Compute)
	} else {
		for row := range rows {
			p.searchBlocks(s, unsafe.Add(x, row*stride), n, unsafe.Add(results[0], row*size), unsafe.Add(results[1], row*size))
		}
	}
	p.widenPlaces(results[1])
}

// searchBlocks takes the extreme of each block of a row, which is the lighter work, and searches only the best.
func (p *panel) searchBlocks(s *step, x unsafe.Pointer, n int, best, place unsafe.Pointer) {
	a, size := &p.args, p.Compute.Size()
	run := func(s *step, x unsafe.Pointer, n, rows int, results unsafe.Pointer) {
		a.X, a.XStride, a.N, a.Rows, a.Result = x, n*size, n, rows, [2]unsafe.Pointer{results, place}
		p.call(s, p.Compute)
	}
	block, extremes := ints.CeilDiv(n, len(p.blocks)*4*p.lanes)*4*p.lanes, unsafe.Pointer(&p.blocks)
	whole := (n - 1) / block
	run(s.extreme(), x, block, whole, extremes)
	run(s.extreme(), unsafe.Add(x, whole*block*size), n-whole*block, 1, unsafe.Add(extremes, whole*size))
	run(s, extremes, whole+1, 1, best)
	first := p.placeAt(place, 0) * block
	if run(s, unsafe.Add(x, first*size), min(block, n-first), 1, best); size == 4 {
		*(*int32)(place) += int32(first)
	} else {
		*(*int64)(place) += int64(first)
	}
}

// widenPlaces turns places in the tile at hand into places in the line, of the result's dtype.
func (p *panel) widenPlaces(places unsafe.Pointer) {
	if p.resultType() == i32 {
		return
	}
	wide, first := array[int64](places, p.lines.span), p.tileIndex*p.reduced.extent
	for line := range slices.Backward(wide) {
		wide[line] = int64(first + p.placeAt(places, line))
	}
}

// placeAt returns one of the places that a loop found, which have the size of the elements searched.
func (p *panel) placeAt(places unsafe.Pointer, line int) int {
	if p.Compute.Size() == 4 {
		return int(*element[int32](places, line))
	}
	return int(*element[int64](places, line))
}

// mergePlaces finds the first branch that has each line's extreme, and takes the place that it found.
func (p *panel) mergePlaces(results, partials unsafe.Pointer, count int) {
	p.args.Result[1] = p.spare
	p.foldArrays(p.pass.fold, results, partials, count, 2*p.pitch)
	for line := range p.lines.span {
		winner := unsafe.Add(partials, (2*p.placeAt(p.spare, line)+1)*p.pitch)
		*element[int64](unsafe.Add(results, p.pitch), line) = *element[int64](winner, line)
	}
}
