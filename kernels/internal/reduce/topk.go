package reduce

import (
	"math"
	"unsafe"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/internal/ints"
	"github.com/stridewise/stridewise/strided"
)

// The ops that pick a line's K largest or smallest values. The values have the
// input's dtype, and the indices, which are the third operand, are int32s or int64s.
var (
	Largest  = Op{Name: "TopK", run: pick, first: &foldMax, cost: 3, ordered: true, serial: true, selects: true}
	Smallest = Op{Name: "TopK", run: pick, first: &foldMin, cost: 3, ordered: true, serial: true, selects: true}
)

const (
	// maxBlocks bounds the blocks in a tile. A block's extreme tells whether it needs reading.
	maxBlocks = 4096
	// longSearch is the fewest values that repay the call of a vector loop.
	longSearch = 96
)

func pick(p *panel) {
	switch p.Compute {
	case strided.Float32:
		pickAs(p, float32(math.Inf(-1)), float32(math.Inf(1)))
	case strided.Float64:
		pickAs(p, math.Inf(-1), math.Inf(1))
	case strided.Int32:
		pickAs[int32](p, math.MinInt32, math.MaxInt32)
	case strided.Int64:
		pickAs[int64](p, math.MinInt64, math.MaxInt64)
	default:
		pickAs[uint64](p, 0, math.MaxUint64)
	}
}

func pickAs[T ordered](p *panel, lowest, highest T) {
	worst := lowest
	if p.Op.first == &foldMin {
		worst = highest
	}
	if p.pass = (pass{}); !knockOut(p, worst) {
		pickByHeap[T](p)
	}
}

func pickByHeap[T ordered](p *panel) {
	entries := p.K * int(unsafe.Sizeof(entry[T]{}))
	if p.best == nil {
		p.best = p.w.Scratch(entries + maxBlocks*p.Compute.Size())
	}
	h := heap[T]{entries: array[entry[T]](p.best, p.K), panel: p, find: asm.FindNotBelow[p.isa][p.Compute].Rows}
	if p.Op.first == &foldMin {
		h.flip, h.find = math.MaxUint64, asm.FindNotAbove[p.isa][p.Compute].Rows
	}
	for line := range p.lines.span {
		h.reset()
		for tile := range p.reduced.tiles {
			p.loadTile(tile)
			row := array[T](unsafe.Add(p.args.X, line*p.args.XStride), p.tile.span)
			h.takeRow(row, tile*p.reduced.extent, unsafe.Add(p.best, entries))
		}
		h.sort()
		for rank, e := range h.entries {
			p.write(line, rank, e.place)
		}
	}
}

// write puts an element of a line, and its place, at a rank in the outputs.
func (p *panel) write(line, rank, place int) {
	at := func(o, along int) unsafe.Pointer {
		return unsafe.Add(p.operands[o].ptr, p.lines.offsets[o]+line*p.kept.dims[0].stride[o]+along*p.reduced.dims[0].stride[o])
	}
	switch to, from := at(output, rank), at(input, place); p.operands[input].dtype.Size() {
	case 1:
		*(*uint8)(to) = *(*uint8)(from)
	case 2:
		*(*uint16)(to) = *(*uint16)(from)
	case 4:
		*(*uint32)(to) = *(*uint32)(from)
	default:
		*(*uint64)(to) = *(*uint64)(from)
	}
	if p.operands[indices].dtype == strided.Int32 {
		*(*int32)(at(indices, rank)) = int32(place)
	} else {
		*(*int64)(at(indices, rank)) = int64(place)
	}
}

// takeRow offers a tile's part of a line, which starts at a place. It skips each
// block whose extreme, as a vector loop finds it, shows that it holds nothing good enough.
func (h *heap[T]) takeRow(row []T, first int, room unsafe.Pointer) {
	const shortest = 32
	size := ints.CeilDiv(ints.CeilDiv(len(row), min(maxBlocks, 4*len(h.entries)+16)), shortest) * shortest
	extremes := array[T](room, len(row)/size)
	if len(extremes) < 2*len(h.entries) {
		h.take(row, first)
		return
	}
	p, a := h.panel, &h.panel.args
	a.X, a.XStride, a.N, a.Rows, a.Result[0] = unsafe.Pointer(&row[0]), size*p.Compute.Size(), size, len(extremes), room
	p.call(p.Op.first, p.Compute)
	if h.used == 0 { // K elements are as good as the Kth best extreme, so nothing worse will do
		h.take(extremes, 0)
		h.used = 0
	}
	for block := h.next(extremes, 0); block < len(extremes); block = h.next(extremes, block+1) {
		if x := extremes[block]; h.used < len(h.entries) || x != x || h.key(x) > h.entries[0].key {
			h.take(row[block*size:][:size], first+block*size)
		}
	}
	h.take(row[len(extremes)*size:], first+len(extremes)*size)
}

// A heap keeps the best entries so far. Once it is full, the worst of them is first.
type heap[T ordered] struct {
	panel *panel
	find  func(*asm.ReduceArgs) // the vector loop that does as next does, if there is one

	entries []entry[T]
	used    int
	flip    uint64 // all ones if smaller is better
	// bar, if barred, is a value such that nothing worse can be among the best.
	bar    T
	barred bool
}

type entry[T ordered] struct {
	key   uint64
	place int
	value T
}

func (e *entry[T]) isWorse(than *entry[T]) bool {
	return e.key < than.key || e.key == than.key && e.place > than.place
}

func (h *heap[T]) reset() { h.used, h.barred = 0, false }

// key returns a number that is higher for a better value. NaN is the largest value, and the zeros are equal.
func (h *heap[T]) key(x T) uint64 {
	const sign = 1 << 63
	var key uint64
	switch one := T(1); {
	case x != x:
		key = math.MaxUint64
	case one/2 != 0:
		bits := math.Float64bits(float64(x) + 0)
		key = bits ^ (uint64(int64(bits)>>63) | sign)
	case -one < 0:
		key = uint64(x) ^ sign
	default:
		key = uint64(x)
	}
	return key ^ h.flip
}

// next returns the first index from i on whose value the bar does not rule out, or the length.
func (h *heap[T]) next(values []T, i int) int {
	switch bar := h.bar; {
	case !h.barred:
	case h.find != nil && len(values)-i >= longSearch:
		return i + h.search(values[i:])
	case h.flip == 0:
		for uint(i) < uint(len(values)) && values[i] < bar {
			i++
		}
	default:
		for uint(i) < uint(len(values)) && values[i] > bar {
			i++
		}
	}
	return i
}

// search is next, by the vector loop.
func (h *heap[T]) search(values []T) int {
	p, a := h.panel, &h.panel.args
	*(*T)(p.shift) = h.bar
	a.X, a.N, a.Rows, a.Result[0] = unsafe.Pointer(&values[0]), len(values), 1, p.result
	dispatch.Call(h.find, a)
	return min(placeAt(p.result, 0, int(unsafe.Sizeof(h.bar))), len(values))
}

// take offers values from a place on. Places only grow, so a value that ties with the worst loses.
func (h *heap[T]) take(values []T, first int) {
	for i := h.next(values, 0); i < len(values); i = h.next(values, i+1) {
		e := entry[T]{h.key(values[i]), first + i, values[i]}
		switch k := len(h.entries); {
		case h.used < k:
			h.entries[h.used] = e
			if h.used++; h.used < k {
				continue
			}
			for parent := k/2 - 1; parent >= 0; parent-- {
				sink(h.entries, parent, h.entries[parent])
			}
		case e.key > h.entries[0].key:
			sink(h.entries, 0, e)
		default:
			continue
		}
		if worst := &h.entries[0]; !h.barred || worst.key > h.key(h.bar) {
			h.bar, h.barred = worst.value, true
		}
	}
}

// sink puts e in place of the entry at an index, or as far below it as it belongs.
func sink[T ordered](entries []entry[T], at int, e entry[T]) {
	for child := 2*at + 1; child < len(entries); at, child = child, 2*child+1 {
		if child+1 < len(entries) && entries[child+1].isWorse(&entries[child]) {
			child++
		}
		if !entries[child].isWorse(&e) {
			break
		}
		entries[at] = entries[child]
	}
	entries[at] = e
}

// sort puts the best entry first.
func (h *heap[T]) sort() {
	for last := len(h.entries) - 1; last > 0; last-- {
		worst := h.entries[0]
		sink(h.entries[:last], 0, h.entries[last])
		h.entries[last] = worst
	}
}
