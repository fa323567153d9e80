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

// A carrier is one thread's part in a transfer.
type carrier struct {
	index indexReader
	widen grid.Stage
	args  asm.ItemArgs
}

var (
	transfers dispatch.Pool[transfer]
	carriers  dispatch.Pool[carrier]
)

// Select sets out to the slices of x that index names. The dims of index take
// the place of Dim. The dtype of out may be wider than that of x.
func (how Indices) Select(e *dispatch.Executor, out, x, index *strided.Tensor) {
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
	if index.DType == strided.Int64 && out.DType == in.DType && t.Size[0] >= short {
		elements *= 4 // nothing is read twice, so the tile need not fit L1
	}
	t.Cut(elements)
	// Only along the scattered dim can two items meet.
	if d := slices.Index(out.Stride[:t.Rank], 0); d >= 0 {
		t.InOrder(d)
	}
	w := e.Acquire()
	t.Share(w, t, picos)
	w.Release()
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
	c := carriers.Get()
	c.index.open(w, &t.Grid, indices, false)
	near, far := t.Block(t.near), t.Block(t.far)
	var scratch unsafe.Pointer
	if near.DType != far.DType {
		near, scratch = grid.Dense(w, far.DType, t.Tile.Extent, near.Stride)
		c.widen.Open(w, t.Tile, t.Block(output), near, true)
	}
	items := t.Tile.Extent
	if t.runs {
		items[0] = 0
	}
	order, a := loopOrder(items), &c.args
	a.NearStep, a.FarStep, a.IndexStep = near.Stride[order[0]], far.Stride[order[0]], c.index.Stride[order[0]]
	a.Scale, a.Size, a.Bytes = t.scale, t.size, far.DType.Size()
	a.Ahead = far.Stride[order[1]] // random reads within a row hide from the CPU that the next row follows
	loop := t.loop(w.ISA, a)

	var spot grid.Spot
	t.Each(w, &spot, func() {
		extent, at, index := spot.Extent, spot.At[t.near], c.index.read(spot.Extent, spot.At[indices])
		if scratch != nil {
			at = scratch
		}
		if t.runs {
			a.Bytes, extent[0] = extent[0]*far.DType.Size(), 1
		}
		a.Count = extent[order[0]]
		for plane := range extent[order[2]] {
			for row := range extent[order[1]] {
				offset := func(stride *dispatch.Box) int { return plane*stride[order[2]] + row*stride[order[1]] }
				a.Near, a.Far = unsafe.Add(at, offset(&near.Stride)), unsafe.Add(spot.At[t.far], offset(&far.Stride))
				a.Index = unsafe.Add(index, offset(&c.index.Stride))
				dispatch.Call(loop, a)
			}
		}
		if scratch != nil {
			c.widen.Copy(spot.Extent, spot.At[output], scratch)
		}
	})
	c.index.Close()
	c.widen.Close()
	*a = asm.ItemArgs{}
	carriers.Put(c)
}

func (t *transfer) loop(isa dispatch.ISA, a *asm.ItemArgs) func(*asm.ItemArgs) {
	loops := loopsOf(isa)
	general, special := loops.Take, &loops.Gather
	if t.far == output {
		general, special = loops.Put, &loops.Scatter
	}
	dense := !t.runs && !t.Negative && a.NearStep == a.Bytes && a.Scale == a.Bytes && a.FarStep == 0 && a.IndexStep == indexBytes
	if loop := special[bits.TrailingZeros(uint(a.Bytes))]; dense && loop != nil {
		return loop
	}
	return general
}
