package move

import (
	"math/bits"
	"slices"
	"unsafe"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/kernels/internal/grid"
	"github.com/stridewise/stridewise/strided"
)

// Indices says how an op follows its indices, all of which are in range.
type Indices struct {
	Op       string
	Dim      int  // of the tensor that they point into
	Negative bool // whether any counts from the end
}

// The operands of a transfer, which are the output, the input and the index.
const output, input, indices = 0, 1, 2

// A transfer is the Task that moves items between a near operand, which is walked
// in step with the index, and a far one, in which the index picks a place.
type transfer struct {
	grid.Grid
	Indices
	near, far   int  // operands
	scale, size int  // the far operand's stride in bytes, and its size, along Dim
	turned      int  // the dim that the loop takes, if it is not the first, and the output is transposed from scratch
	runs        bool // whether an item is a run along the first dim, rather than an element
}

var transfers dispatch.Pool[transfer]

// Select sets out to the slices of x that index names. The dims of index take
// the place of Dim. The dtype of out may be wider than that of x.
func (how Indices) Select(e *dispatch.Executor, out, x, index *strided.Tensor) {
	if how.selectByJoining(e, out, x, index) {
		return
	}
	t := how.begin(input, out, out, x, index)
	after := x.Rank() - 1 - how.Dim // a Space counts dims from the end
	for d := range t.Rank {
		table, picks := 0, 0
		switch {
		case d < after:
			table = x.Stride(-1 - d)
		case d < after+index.Rank():
			picks = index.Stride(-1 - d + after)
		default:
			table = x.Stride(t.Rank - 1 - d)
		}
		t.Operands[input].Stride[d], t.Operands[indices].Stride[d] = table*x.DType().Size(), picks*index.DType().Size()
	}
	t.run(e)
}

// selectByJoining does a Select of a few short slices from each of many rows, and reports whether it could.
func (how Indices) selectByJoining(e *dispatch.Executor, out, x, index *strided.Tensor) bool {
	n, size := index.Len(), out.DType().Size()
	if n > mostSegments || index.Rank() != 1 || out.DType() != x.DType() || out.Len() < leastWoven*n {
		return false
	}
	c, dense := cellOf(e, out, how.Dim)
	if !dense || c.bytes > widestVector || !c.suits(out, x) {
		return false
	}
	j := newJoin(out, c)
	j.Add(x)
	picks := j.picks[:n]
	e.Copy(how.Op, strided.FromSlice(picks, n), index)
	for i := range n {
		at := int(picks[i])
		if at < 0 {
			at += x.Dim(how.Dim)
		}
		j.segments = append(j.segments, segment{operand: input, from: at * x.Stride(how.Dim) * size, to: i * c.slice, bytes: c.slice})
	}
	j.run(e, how.Op)
	return true
}

// Gather sets each element of out to the one of x at the same place, but for Dim, where index says.
func (how Indices) Gather(e *dispatch.Executor, out, x, index *strided.Tensor) {
	t := how.begin(input, index, out, x, index)
	t.Operands[input].Stride[x.Rank()-1-how.Dim] = 0
	t.run(e)
}

// Scatter is the reverse of Gather. It goes along Dim in order, and leaves the rest of out alone.
func (how Indices) Scatter(e *dispatch.Executor, out, src, index *strided.Tensor) {
	t := how.begin(output, index, out, src, index)
	t.Operands[output].Stride[out.Rank()-1-how.Dim] = 0
	t.run(e)
}

func (how Indices) begin(far int, shape *strided.Tensor, operands ...*strided.Tensor) *transfer {
	t, table := transfers.Get(), operands[far]
	t.Indices, t.near, t.far = how, output+input-far, far
	t.scale, t.size = table.Stride(how.Dim)*table.DType().Size(), table.Dim(how.Dim)
	t.Reset(shape)
	for _, x := range operands {
		t.Add(x)
	}
	return t
}

func (t *transfer) run(e *dispatch.Executor) {
	t.Collapse()
	t.Pad(3)
	picos := t.cut(e.Caches)
	// Only along the scattered dim can two items meet.
	if d := slices.Index(t.Operands[output].Stride[:t.Rank], 0); d >= 0 {
		t.InOrder(d)
	}
	t.Share(e, t, picos)
	if e.Trace != nil {
		e.Trace(t.plan(e))
	}
	t.Forget()
	transfers.Put(t)
}

// cut chooses the items and the tiles, and returns the time for each element.
func (t *transfer) cut(caches dispatch.Caches) (picos int) {
	out, in, index := &t.Operands[output], &t.Operands[input], &t.Operands[indices]
	size := in.DType.Size()
	t.runs = index.Stride[0] == 0 && in.Stride[0] == size && (out.Stride[0] == size || out.DType != in.DType)
	picos, elements := 400, caches.L1/2/indexBytes
	if t.runs {
		picos, elements = size*picosPerByte+1000/t.Size[0], min(elements*min(t.Size[0], 64), caches.L1/out.DType.Size())
	}
	if index.DType == strided.Int64 && out.DType == in.DType && t.Size[0] >= short {
		elements *= 4 // nothing is read twice, so the tile need not fit L1
	}
	extent := grid.Fit(dispatch.Box(t.Size[:3]), elements)
	if t.turned = t.turns(); t.turned > 0 {
		size, d := &t.Size, t.turned
		extent = grid.Fit(dispatch.Box{min(size[0], 32), size[d], size[3-d]}, caches.L1/2/in.DType.Size())
		extent[d], extent[3-d] = extent[1], extent[2]
	} else if extent[1] < t.Size[1] && extent[1] > alike {
		extent[1] &^= alike - 1
	}
	t.CutInto(extent)
	return picos
}

// turns returns the dim that the loop should take in place of the first, or 0. That pays where
// the index picks close neighbours along it, and one index serves a whole run of the output.
func (t *transfer) turns() int {
	in, index := &t.Operands[input], &t.Operands[indices]
	if t.far != input || t.runs || t.scale != in.DType.Size() || in.Stride[0] == 0 || index.Stride[0] != 0 {
		return 0
	}
	for d := 1; d < 3; d++ {
		if in.Stride[d] == 0 && index.Stride[d] != 0 && min(t.Size[0], t.Size[d]) >= short {
			return d
		}
	}
	return 0
}

func (t *transfer) plan(e *dispatch.Executor) dispatch.Plan {
	plan := t.Plan(t.Op, e.ISA, t.Operands[input].DType)
	plan.Operands = make([]dispatch.Access, len(t.Operands))
	if plan.Operands[t.far] = dispatch.Gather; t.runs {
		plan.Operands[t.far] = dispatch.Pack
	}
	for i, dtype := range [...]strided.DType{plan.DType, plan.DType, strided.Int64} {
		if t.Operands[i].DType != dtype {
			plan.Operands[i] |= dispatch.Convert
		}
	}
	return plan
}

// Work moves items straight to the output, or to scratch if they must be widened or transposed.
func (t *transfer) Work(w *dispatch.Worker) {
	var reader indexReader
	var staged grid.Stage
	reader.open(w, &t.Grid, indices, false)
	near, far := t.Block(t.near), t.Block(t.far)
	var scratch unsafe.Pointer
	step, row, plane := t.loopOrder()
	if near.DType != far.DType || t.turned > 0 {
		extent := t.Tile.Extent
		extent[0], extent[t.turned] = extent[t.turned], extent[0]
		near, scratch = grid.Dense(w, far.DType, extent, near.Stride)
		near.Stride[0], near.Stride[t.turned] = near.Stride[t.turned], near.Stride[0]
		staged.Open(w, t.Tile, t.Block(output), near, true)
	}
	a := asm.ItemArgs{
		NearStep: near.Stride[step], FarStep: far.Stride[step], IndexStep: reader.Stride[step],
		NearRow: near.Stride[row], FarRow: far.Stride[row], IndexRow: reader.Stride[row],
		Scale: t.scale, Size: t.size, Bytes: far.DType.Size(),
	}
	var spot grid.Spot
	t.Each(w, &spot, func() {
		extent, at, index := spot.Extent, spot.At[t.near], reader.read(spot.Extent, spot.At[indices])
		if scratch != nil {
			at = scratch
		}
		if t.runs {
			a.Bytes, extent[0] = extent[0]*far.DType.Size(), 1
		}
		a.Count, a.Rows = extent[step], extent[row]
		loop := t.loop(w.ISA, &a)
		for p := range extent[plane] {
			a.Near, a.Far = unsafe.Add(at, p*near.Stride[plane]), unsafe.Add(spot.At[t.far], p*far.Stride[plane])
			a.Index = unsafe.Add(index, p*reader.Stride[plane])
			dispatch.Call(loop, &a)
		}
		if scratch != nil {
			staged.Copy(spot.Extent, spot.At[output], scratch)
		}
	})
	reader.Close()
	staged.Close()
}

// loopOrder returns the dims of a tile from the innermost loop to the outermost.
func (t *transfer) loopOrder() (step, row, plane int) {
	const few = 4
	switch e := &t.Tile.Extent; {
	case t.turned > 0:
		return t.turned, 0, 3 - t.turned
	case t.runs && e[1] < few && e[2] > e[1]:
		return 2, 1, 0
	case t.runs:
		return 1, 2, 0
	case e[0] >= few || e[0] >= max(e[1], e[2]):
		return 0, 1, 2
	case e[1] >= few || e[1] >= e[2]:
		return 1, 0, 2
	}
	return 2, 1, 0
}

// A loop takes alike rows at once, if they have the same indices and at most alikeBytes each. Longer ones need prefetching more.
const alike, alikeBytes = 4, 4096

func (t *transfer) loop(isa dispatch.ISA, a *asm.ItemArgs) func(*asm.ItemArgs) {
	loops := loopsOf(isa)
	general, sizes := loops.Take, &loops.Gather
	if t.far == output {
		general, sizes = loops.Put, &loops.Scatter
	}
	if isa == dispatch.Scalar || t.Negative || a.Bytes > 8 || a.Bytes&(a.Bytes-1) != 0 || a.NearStep != a.Bytes || a.IndexStep != indexBytes {
		return general
	}
	switch special := &sizes[bits.TrailingZeros(uint(a.Bytes))]; {
	case a.FarStep == a.Bytes:
		return special.Across
	case a.FarStep != 0 || a.Scale != a.Bytes:
		return general
	case a.IndexRow == 0 && a.Rows%alike == 0 && t.size*a.Bytes <= alikeBytes && special.Alike != nil:
		return special.Alike
	default:
		return special.Along
	}
}
