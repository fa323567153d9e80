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
	out, in, index := &t.Operands[output], &t.Operands[input], &t.Operands[indices]
	size := in.DType.Size()
	t.runs = index.Stride[0] == 0 && in.Stride[0] == size && (out.Stride[0] == size || out.DType != in.DType)
	picos, elements := 400, e.Caches.L1/2/indexBytes
	if t.runs {
		picos, elements = size*picosPerByte+1000/t.Size[0], min(elements*min(t.Size[0], 64), e.Caches.L1/out.DType.Size())
	}
	if index.DType == strided.Int64 && out.DType == in.DType && t.Size[0] >= 16 {
		elements *= 4 // nothing is read twice, so the tile need not fit L1
	}
	extent := grid.Fit(dispatch.Box(t.Size[:3]), elements)
	if extent[1] < t.Size[1] && extent[1] > alike {
		extent[1] &^= alike - 1
	}
	t.CutInto(extent)
	// Only along the scattered dim can two items meet.
	if d := slices.Index(out.Stride[:t.Rank], 0); d >= 0 {
		t.InOrder(d)
	}
	t.Share(e, t, picos)
	if e.Trace != nil {
		e.Trace(t.plan(e))
	}
	t.Forget()
	transfers.Put(t)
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

// Work moves items straight to the output, or to scratch if they must be widened.
func (t *transfer) Work(w *dispatch.Worker) {
	var reader indexReader
	var widen grid.Stage
	reader.open(w, &t.Grid, indices, false)
	near, far := t.Block(t.near), t.Block(t.far)
	var scratch unsafe.Pointer
	if near.DType != far.DType {
		near, scratch = grid.Dense(w, far.DType, t.Tile.Extent, near.Stride)
		widen.Open(w, t.Tile, t.Block(output), near, true)
	}
	step, row, plane := t.loopOrder()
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
			dispatch.CallLocal(loop, &a)
		}
		if scratch != nil {
			widen.Copy(spot.Extent, spot.At[output], scratch)
		}
	})
	reader.Close()
	widen.Close()
}

// loopOrder returns the dims of a tile from the innermost loop to the outermost.
func (t *transfer) loopOrder() (step, row, plane int) {
	const few = 4
	items := t.Tile.Extent
	if t.runs {
		items = dispatch.Box{items[1], items[2], 0}
	}
	order := loopOrder(items, few)
	if t.runs {
		return (order[0] + 1) % 3, (order[1] + 1) % 3, (order[2] + 1) % 3
	}
	return order[0], order[1], order[2]
}

// alike is the rows that a loop takes at once, if they have the same indices.
const alike = 4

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
	case a.IndexRow == 0 && a.Rows%alike == 0 && special.Alike != nil:
		return special.Alike
	default:
		return special.Along
	}
}
