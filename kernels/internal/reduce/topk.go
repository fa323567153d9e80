package reduce

import (
	"math"
	"unsafe"

	"github.com/stridewise/stridewise/strided"
)

// The ops that pick a line's K largest or smallest values. The values have the
// input's dtype, and the indices, which are the third operand, are int32s or int64s.
var (
	Largest  = Op{Name: "TopK", run: pick, main: &findMax, cost: 3, ordered: true, serial: true, selects: true}
	Smallest = Op{Name: "TopK", run: pick, main: &findMin, cost: 3, ordered: true, serial: true, selects: true}
)

func pick(p *panel) {
	switch p.Compute {
	case f32:
		pickAs(p, float32(math.Inf(-1)), float32(math.Inf(1)))
	case f64:
		pickAs(p, math.Inf(-1), math.Inf(1))
	case i32:
		pickAs[int32](p, math.MinInt32, math.MaxInt32)
	case i64:
		pickAs[int64](p, math.MinInt64, math.MaxInt64)
	default:
		pickAs[uint64](p, 0, math.MaxUint64)
	}
}

func pickAs[T ordered](p *panel, lowest, highest T) {
	worst := highest
	if p.Op.main.largest {
		worst = lowest
	}
	if !p.knocksOut() || !knockOut(p, worst) {
		pickByTournament(p, worst)
	}
}

// These bound the vectors in a line, and the ranks, of a knock-out.
const knockOutRow, knockOutRanks = 128, 128

// knocksOut reports whether reading a line once for each rank is the quicker way.
func (j *job) knocksOut() bool {
	vectors := j.reduced.length / j.lanes
	return !j.isScalar() && vectors <= knockOutRow && j.K <= knockOutRanks
}

// knockOut picks from a panel of short lines a rank at a time: vector loops find each line's best
// element in a copy, where the worst value then takes its place. It gives up, and reports false, if
// a winner could be such a stand-in, or is a NaN that should have lost.
func knockOut[T ordered](p *panel, worst T) bool {
	p.moveTo(0)
	p.setSize()
	a, winners := &p.args, array[T](p.result, p.lines.span)
	x, stride := p.load(input)
	if a.X, a.XStride = p.aside(); stride == a.XStride {
		move(a.X, x, a.Rows*stride)
	} else {
		for row := range a.Rows {
			move(unsafe.Add(a.X, row*a.XStride), unsafe.Add(x, row*stride), a.N*p.Compute.Size())
		}
	}
	lineStep, placeStep := a.XStride, p.Compute.Size()
	if p.columns {
		lineStep, placeStep = placeStep, lineStep
	}
	a.Result = [2]unsafe.Pointer{p.result, p.second}
	places := array[int](p.scratch(&p.places, p.kept.span()*8), len(winners))
	for rank := range p.K {
		p.call(p.Op.main, p.Compute)
		copied, found := a.X, p.second
		for line, x := range winners {
			if x == worst || x != x && !p.Op.main.largest {
				return false
			}
			place := int(*element[int32](found, line))
			if unsafe.Sizeof(x) == 8 {
				place = int(*element[int64](found, line))
			}
			places[line], *(*T)(unsafe.Add(copied, line*lineStep+place*placeStep)) = place, worst
		}
		p.write(0, rank, places, &p.kept.dims[0], p.kept.dims[0].stride[input])
	}
	return true
}

// write puts elements of the input, and their places, into the outputs. The first is of the given line
// and rank, and the others follow it along a dim, in which the start of their line moves by lineStep.
func (p *panel) write(line, rank int, places []int, along *dim, lineStep int) {
	lines, ranks := &p.kept.dims[0].stride, &p.reduced.dims[0].stride
	at := func(o, rank int) unsafe.Pointer {
		return unsafe.Add(p.operands[o].ptr, p.lines.offsets[o]+line*lines[o]+rank*ranks[o])
	}
	to, step, from := at(output, rank), along.stride[output], at(input, 0)
	switch p.operands[input].dtype.Size() {
	case 1:
		gather[uint8](to, step, from, lineStep, ranks[input], places)
	case 2:
		gather[uint16](to, step, from, lineStep, ranks[input], places)
	case 4:
		gather[uint32](to, step, from, lineStep, ranks[input], places)
	default:
		gather[uint64](to, step, from, lineStep, ranks[input], places)
	}
	if p.operands[indices].dtype == strided.Int32 {
		storePlaces[int32](at(indices, rank), along.stride[indices], places)
	} else {
		storePlaces[int64](at(indices, rank), along.stride[indices], places)
	}
}

func gather[T any](to unsafe.Pointer, step int, from unsafe.Pointer, lineStep, placeStep int, places []int) {
	for i, place := range places {
		*(*T)(unsafe.Add(to, i*step)) = *(*T)(unsafe.Add(from, i*lineStep+place*placeStep))
	}
}

func storePlaces[T int32 | int64](to unsafe.Pointer, step int, places []int) {
	for i, place := range places {
		*(*T)(unsafe.Add(to, i*step)) = T(place)
	}
}

const (
	// A round of a tournament gives the extreme of each block of the round before. These bound the size of a block.
	minBlock, maxBlock = 4, 32
	maxRounds          = 8
)

// A tournament picks from long lines. K elements are as good as the Kth best of the
// last round, so it reads again only the blocks whose extremes are that good too.
type tournament[T ordered] struct {
	best, finalists ranking[T]
	rounds          [maxRounds]struct {
		values []T
		block  int // the values of the round before that each stands for
	}
	first int // the place of the tile at hand
}

func pickByTournament[T ordered](p *panel, worst T) {
	var t tournament[T]
	room := newRankingRoom(p)
	t.best, t.finalists = newRanking(p, room, 0, worst), newRanking(p, room, 1, worst)
	for line := range p.lines.span {
		t.best.reset()
		for tile := range p.reduced.tiles {
			p.moveTo(tile)
			t.rounds[0].values, t.first = lineInTile[T](p, line), tile*p.reduced.extent
			t.play(p)
		}
		p.write(line, 0, t.best.places(), &p.reduced.dims[0], 0)
	}
}

// lineInTile returns a line's part of the tile at hand. A column, which a knock-out gave up on, is copied.
func lineInTile[T any](p *panel, line int) []T {
	x, stride := p.load(input)
	if !p.columns {
		return array[T](unsafe.Add(x, line*stride), p.tile.span)
	}
	values := array[T](p.terms, p.tile.span)
	for i := range values {
		values[i] = *element[T](unsafe.Add(x, i*stride), line)
	}
	return values
}

// play offers the best of a tile's row.
func (t *tournament[T]) play(p *panel) {
	last := t.climb(p)
	if finalists := t.rounds[last].values; last > 0 {
		t.finalists.reset()
		t.finalists.offer(finalists, 0)
		t.best.raise(t.finalists.cutoff())
	}
	// Each round's last few values make no whole block. Places must be offered in order, so they follow.
	for round, from := last, 0; round >= 0; round-- {
		end := len(t.rounds[round].values)
		t.descend(round, from, end)
		from = end * t.rounds[round].block
	}
}

// climb plays rounds until only a few times K values are left, and returns the last.
func (t *tournament[T]) climb(p *panel) (last int) {
	s, size := p.Op.main.extreme(), p.Compute.Size()
	a, room := &p.args, p.scratch(&p.rounds, (p.reduced.extent/(minBlock-1)+1)*size)
	for ; last+1 < maxRounds && !p.isScalar(); last++ {
		values := t.rounds[last].values
		block := min(len(values)/(2*p.K), maxBlock)
		if block < minBlock {
			break
		}
		if block > 2*p.lanes {
			block &^= p.lanes - 1
		}
		a.X, a.XStride, a.Result[0] = unsafe.Pointer(&values[0]), block*size, room
		a.N, a.Rows, a.Columns = block, len(values)/block, false
		p.call(s, p.Compute)
		t.rounds[last+1].values, t.rounds[last+1].block = array[T](room, a.Rows), block
		room = unsafe.Add(room, a.Rows*size)
	}
	return last
}

// descend offers the elements that some values of a round stand for, as far as those are good enough.
func (t *tournament[T]) descend(round, from, to int) {
	values, block := t.rounds[round].values[:to], t.rounds[round].block
	if round == 0 {
		t.best.offer(values[from:], t.first+from)
		return
	}
	for i := t.best.next(values, from); i < to; i = t.best.next(values, i+1) {
		// Only a tie with the bar may fall short of the floor. A NaN may hide anything.
		if x := values[i]; x != t.best.bar || t.best.key(x) >= t.best.floor {
			t.descend(round-1, i*block, (i+1)*block)
		}
	}
}
