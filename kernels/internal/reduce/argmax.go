package reduce

import (
	"math"
	"slices"
)

// The ops that find a line's first extreme.
var (
	ArgMax = Op{Name: "ArgMax", run: findExtreme, first: &foldMax, cost: 2, ordered: true, revisits: true}
	ArgMin = Op{Name: "ArgMin", run: findExtreme, first: &foldMin, cost: 2, ordered: true, revisits: true}
)

// findExtreme gets each line's extreme value, and then looks for it.
func findExtreme(p *panel) {
	p.fold(p.Op.first, p.shift)
	switch {
	case p.reduced.tiles == 1:
		p.fold(&findEqual, p.result)
		if p.resultType().Size() > p.Compute.Size() {
			wide := array[int64](p.result, p.lines.span)
			for i, place := range slices.Backward(array[int32](p.result, p.lines.span)) {
				wide[i] = int64(place)
			}
		}
	case p.Compute.Size() == 4:
		findInBranches[int32](p, math.MaxInt32)
	default:
		findInBranches[int64](p, math.MaxInt64)
	}
	p.deliver(p.result)
}

// findInBranches leaves each line's place in result, as an int64. The fold's
// partial results tell the first branch that holds it, and no other is read again.
func findInBranches[T int32 | int64](p *panel, absent T) {
	count, each := fork(p.reduced.tiles)
	p.foldArrays(&findEqual, p.scale, p.level(0), count, 2*p.pitch)
	n := p.lines.span
	places, branches, found := array[int64](p.result, n), array[T](p.scale, n), array[T](p.offset, n)
	var wanted [fanIn]int // lines, by branch
	for _, branch := range branches {
		wanted[branch%fanIn]++
	}
	p.pass = pass{fold: &findEqual}
	for branch, left := range wanted[:count] {
		for tile := branch * each; left > 0 && tile < min((branch+1)*each, p.reduced.tiles); tile++ {
			p.visit(tile, p.offset)
			for line, place := range found {
				if place != absent && branches[line] == T(branch) {
					places[line], branches[line] = int64(tile*p.reduced.extent)+int64(place), absent
					left--
				}
			}
		}
	}
}
