package gemm

import (
	"unsafe"

	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/internal/ints"
	"github.com/stridewise/stridewise/strided"
)

// A stage is an operand's scratch, and what moves it there or from there.
type stage struct {
	Mover
	room Matrix
	// holds is the first element of the block that is in room. It may be wanted again.
	holds  unsafe.Pointer
	extent dispatch.Box
}

// lacks reports whether the stage needs filling with a block of some products, and takes it that it will be.
func (s *stage) lacks(block Matrix, rows, columns, products int) bool {
	extent := dispatch.Box{rows, columns, products}
	lacks := s.holds != block.Ptr || s.extent != extent
	s.holds, s.extent = block.Ptr, extent
	return lacks
}

// Scratch returns room for a matrix. Its rows are an odd number of cache lines, and so spread over a cache's sets.
// A single row has a stride of 0.
func Scratch(w *dispatch.Worker, rows, columns, size int) Matrix {
	const line = 64
	stride := ints.RoundUp(columns*size, line) | line
	return Matrix{w.Scratch(rows * stride), min(rows-1, 1) * stride, size}
}

// scratch is Scratch for each product of a group, and also returns the bytes from one to the next.
// A group is small, and has no gaps, so that it may move as one run.
func (t *thread) scratch(w *dispatch.Worker, rows, columns, size int) (m Matrix, next int) {
	if t.job.group == 1 {
		return Scratch(w, rows, columns+columns%2, size), 0 // a pair may need padding
	}
	next = rows * columns * size
	return Matrix{w.Scratch(t.job.group * next), min(rows-1, 1) * columns * size, size}, next
}

// regroup says that the loops will find an input's matrices some bytes apart, and returns the group that moves there.
// A matrix that the products share moves once.
func (t *thread) regroup(input, next int) group {
	if t.next[input] == 0 || t.job.group == 1 {
		return group{count: 1}
	}
	g := group{t.job.group, next, t.next[input]}
	t.next[input] = next
	return g
}

// count returns how many of an input's matrices the current group has.
func (t *thread) count(input int) int {
	if t.next[input] == 0 {
		return 1
	}
	return t.product.Count
}

// prepareRight chooses the loops that read the right-hand matrix, and makes room for a block of it if it is staged.
func (t *thread) prepareRight(w *dispatch.Worker) {
	j, src := t.job, t.job.operand[right].Layout()
	stored := j.Compute
	switch {
	case !j.method.usesTiles(): // they only finish the sums
	case j.staged[right]:
		if j.method == byWeights {
			src = j.packed.panels.Of(j.packed.dtype)
		}
		to := j.Compute
		if j.pairing != unpaired {
			to = pairType
		}
		_, each := j.shape.Packed(to, j.blockDepth, j.blockColumns)
		panels, bytes := t.packer.prepare(w, j.shape, to, src, j.blockDepth, j.blockColumns, t.regroup(right, each))
		t.panels, t.panels.Ptr = panels, w.Scratch(j.group*bytes)
	default:
		stored = src.DType
	}
	if j.pairing == unpaired {
		t.tiles.ResetReading(j.isa, j.Compute.Part(), stored.Part())
	} else {
		t.tiles.resetPaired(j.isa, j.pairing)
	}
}

func (t *thread) prepareOutput(w *dispatch.Worker) {
	j, s, c := t.job, &t.stages[out], t.job.operand[out].Layout()
	from, g := c, group{j.group, t.next[out], t.next[out]}
	if j.staged[out] {
		rows := j.chunkRows
		if j.blockDepth < j.depth {
			rows = j.blockRows
		}
		s.room, g.from = t.scratch(w, rows, j.blockColumns, j.shape.Size)
		from, t.next[out] = s.room.Of(j.Compute), g.from
	}
	if j.staged[out] || j.Activation.Op != nil {
		s.prepare(w, c, from, j.chunkRows, j.blockColumns, &j.Activation, g)
	}
}

// prepareInput makes room for a chunk of an input, if it is staged. A row that repeats is kept once.
func (t *thread) prepareInput(w *dispatch.Worker, input int, to strided.DType, columns int) {
	j, s, o := t.job, &t.stages[input], &t.job.operand[input]
	if !j.staged[input] {
		return
	}
	rows := j.chunkRows
	if o.Stride == 0 {
		rows = 1
	}
	room, next := t.scratch(w, rows, columns, to.Size())
	s.room = room
	s.prepare(w, room.Of(to), o.Layout(), rows, columns, nil, t.regroup(input, next))
}

func (t *thread) rightPanels(depth, columns Span) Panels {
	j, s := t.job, &t.stages[right]
	src := t.at[right].At(depth.First, columns.First)
	if j.method == inPlace {
		return j.shape.InPlace(src)
	}
	if j.method == byPacking {
		if t.packer.count = t.count(right); s.lacks(src, depth.Count, columns.Count, t.packer.count) {
			t.packer.pack(t.panels, src, depth.Count, columns.Count)
		}
		return t.panels
	}
	packed := j.packed.at(depth.First, columns.First)
	if !j.staged[right] {
		return packed
	}
	if s.lacks(Matrix{Ptr: packed.Ptr}, depth.Count, columns.Count, 1) {
		for panel, c := 0, 0; c < columns.Count; panel, c = panel+1, c+j.shape.Width {
			t.packer.Move(t.panels.At(0, panel).Ptr, packed.At(0, panel).Ptr, depth.Count, min(j.shape.Width, columns.Count-c))
		}
	}
	return t.panels
}

// input returns a block of an input in a form that the loops can read.
func (t *thread) input(input int, rows, columns Span) Matrix {
	block, s := t.at[input].At(rows.First, columns.First), &t.stages[input]
	if !t.job.staged[input] {
		return block
	}
	if block.Stride == 0 {
		rows.Count = 1
	}
	if s.count = t.count(input); s.lacks(block, rows.Count, columns.Count, s.count) {
		s.Move(s.room.Ptr, block.Ptr, rows.Count, columns.Count)
	}
	return s.room
}
