package gemm

import (
	"unsafe"

	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/internal/ints"
	"github.com/stridewise/stridewise/strided"
)

// A thread does parts of one job.
type thread struct {
	job    *job
	worker *dispatch.Worker
	tiles  Tiles
	sums   Matrix // of the dot products, or of the imaginary parts
	stages [operands]stage
	packer packer
	panels Panels // the right-hand matrix's stage

	at      [operands]Matrix // the current product
	product Product
}

// A stage is an operand's scratch, and what moves it there or from there.
type stage struct {
	Mover
	room Matrix
	// holds is the first element of the block that is in room. It may be wanted again.
	holds         unsafe.Pointer
	rows, columns int
}

// lacks reports whether the stage needs filling with a block, and takes it that it will be.
func (s *stage) lacks(block Matrix, rows, columns int) bool {
	lacks := s.holds != block.Ptr || s.rows != rows || s.columns != columns
	s.holds, s.rows, s.columns = block.Ptr, rows, columns
	return lacks
}

var threads dispatch.Pool[thread]

// Work implements dispatch.Task.
func (j *job) Work(w *dispatch.Worker) {
	t := &j.own
	if w != t.worker {
		t = threads.Get()
		defer threads.Put(t)
	}
	t.prepare(j, w)
	for part := range w.Parts {
		t.do(part)
	}
	t.forget()
}

func (t *thread) prepare(j *job, w *dispatch.Worker) {
	t.job = j
	t.prepareRight(w)
	t.prepareInput(w, left, j.leftType(), j.blockDepth)
	t.prepareInput(w, residual, j.Compute, j.blockColumns)
	t.prepareInput(w, bias, j.Compute, j.blockColumns)
	t.prepareOutput(w)
	if j.method == byDots || j.isComplex() {
		t.sums = Scratch(w, j.chunkRows, j.blockColumns, j.shape.Size)
	}
}

// prepareRight chooses the loops that read the right-hand matrix, and makes room for a block of it if it is staged.
func (t *thread) prepareRight(w *dispatch.Worker) {
	j, src := t.job, t.job.operand[right].Layout()
	stored := j.Compute
	switch {
	case j.method == byDots: // the tiles only finish their sums
	case j.staged[right]:
		if j.method == byWeights {
			src = j.packed.panels.Of(j.packed.dtype)
		}
		to := j.Compute
		if j.pairing != unpaired {
			to = pairType
		}
		panels, bytes := t.packer.prepare(w, j.shape, to, src, j.blockDepth, j.blockColumns)
		t.panels, t.panels.Ptr = panels, w.Scratch(bytes)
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
	switch {
	case j.staged[out]:
		rows := j.chunkRows
		if j.blockDepth < j.depth {
			rows = j.blockRows
		}
		s.room = Scratch(w, rows, j.blockColumns, j.shape.Size)
		s.Prepare(w, c, s.room.Of(j.Compute), j.chunkRows, j.blockColumns, &j.Activation)
	case j.Activation.Op != nil:
		s.Prepare(w, c, c, j.chunkRows, j.blockColumns, &j.Activation)
	}
}

// prepareInput makes room for a chunk of an input, if it is staged. A row that repeats is kept once.
func (t *thread) prepareInput(w *dispatch.Worker, input int, to strided.DType, columns int) {
	j, s := t.job, &t.stages[input]
	if !j.staged[input] {
		return
	}
	rows := j.chunkRows
	if j.operand[input].Stride == 0 {
		rows = 1
	}
	if o := &j.operand[input]; input == left && j.method != byDots && j.pairing == unpaired && rows > 1 && o.Stride == o.DType.Size() {
		s.room = Scratch(w, columns, rows, j.shape.Size).T() // the tiles take it either way round
	} else {
		s.room = Scratch(w, rows, columns+columns%2, to.Size()) // a pair may need padding
	}
	s.Prepare(w, s.room.Of(to), j.operand[input].Layout(), rows, columns, nil)
}

// Scratch returns room for a matrix. Its rows are an odd number of cache lines, and so spread over a cache's sets.
// A single row has a stride of 0.
func Scratch(w *dispatch.Worker, rows, columns, size int) Matrix {
	const line = 64
	stride := ints.RoundUp(columns*size, line) | line
	return Matrix{w.Scratch(rows * stride), min(rows-1, 1) * stride, size}
}

func (t *thread) forget() {
	t.tiles.Forget()
	t.packer.Forget()
	for i := range t.stages {
		t.stages[i].Forget()
		t.stages[i].holds = nil
	}
	t.job, t.at, t.product = nil, [operands]Matrix{}, Product{}
}

// do takes the parts in an order that lets neighbours share a packed block.
func (t *thread) do(part int) {
	j := t.job
	rows := Piece(part%j.rowBlocks*j.blockRows, j.blockRows, j.rows)
	part /= j.rowBlocks
	columns := Piece(part%j.columnBlocks*j.blockColumns, j.blockColumns, j.columns)
	part /= j.columnBlocks
	group := Piece(part%j.groups*j.group, j.group, j.batch.Size[0])

	var next [operands]int
	for i := range t.at {
		t.at[i] = j.operand[i].Plus(Offset(&j.batch, j.slot[i], part/j.groups*j.batch.Size[0]+group.First))
		next[i] = j.batch.Operands[j.slot[i]].Stride[0]
	}
	if j.method == inPlace && j.staged == [operands]bool{} && j.Activation.Op == nil && j.blockDepth == j.depth && !j.isComplex() {
		// Nothing stands between one product and the next, so the tiles can take them all.
		p := &t.product
		p.Count, p.Next.A, p.Next.B, p.Next.C, p.Next.Residual = group.Count, next[left], next[right], next[out], next[residual]
		group.Count = 1
	}
	for t.block(rows, columns); group.Count > 1; group.Count-- {
		for i := range t.at {
			t.at[i] = t.at[i].Plus(next[i])
		}
		t.block(rows, columns)
	}
}

// block computes some rows and columns of the current product.
func (t *thread) block(rows, columns Span) {
	j := t.job
	for k := 0; k < j.depth; k += j.blockDepth {
		depth := Piece(k, j.blockDepth, j.depth)
		if j.method != byDots {
			t.product.B = t.rightPanels(depth, columns)
		}
		for r := rows.First; r < rows.End(); r += j.chunkRows {
			chunk, c := Piece(r, j.chunkRows, rows.End()), t.stages[out].room
			switch {
			case !j.staged[out]:
				c = t.at[out].At(r, columns.First)
				c.Step = j.shape.Size // it is 0 for one column
			case j.blockDepth < j.depth:
				c = c.At(r-rows.First, 0)
			}
			t.fetchAhead(rows, chunk, depth, columns)
			t.chunk(c, chunk, columns, depth)
		}
	}
}

func (t *thread) rightPanels(depth, columns Span) Panels {
	j, s := t.job, &t.stages[right]
	src := t.at[right].At(depth.First, columns.First)
	if j.method == inPlace {
		return j.shape.InPlace(src)
	}
	if j.method == byPacking {
		if s.lacks(src, depth.Count, columns.Count) {
			t.packer.pack(t.panels, src, depth.Count, columns.Count)
		}
		return t.panels
	}
	packed := j.packed.at(depth.First, columns.First)
	if !j.staged[right] {
		return packed
	}
	if s.lacks(Matrix{Ptr: packed.Ptr}, depth.Count, columns.Count) {
		for panel, c := 0, 0; c < columns.Count; panel, c = panel+1, c+j.shape.Width {
			t.packer.Move(t.panels.At(0, panel).Ptr, packed.At(0, panel).Ptr, depth.Count, min(j.shape.Width, columns.Count-c))
		}
	}
	return t.panels
}

// fetchAhead gives a chunk its share of fetching the packed weights of the next block.
func (t *thread) fetchAhead(rows, chunk, depth, columns Span) {
	j, p := t.job, &t.product
	if j.method != byWeights {
		return
	}
	k := depth.End()
	if k == j.depth {
		k, columns = 0, Piece(columns.End(), j.blockColumns, j.columns)
	}
	if p.AheadBytes = 0; columns.Count > 0 {
		next := j.packed.at(k, columns.First)
		perRow := ints.CeilDiv(columns.Count, j.shape.Width) * next.Next / rows.Count
		p.Ahead, p.AheadBytes = unsafe.Add(next.Ptr, (chunk.First-rows.First)*perRow), chunk.Count*perRow
	}
}

// chunk adds one stretch of depth to the sums in c. The first starts them, and the last delivers them.
func (t *thread) chunk(c Matrix, rows, columns, depth Span) {
	j, p := t.job, &t.product
	p.Rows, p.Columns, p.Depth = rows.Count, columns.Count, depth.Count
	p.A, p.C, p.Start, p.Residual, p.Clamp = t.input(left, rows, depth), c, c, Matrix{}, Clamp{}
	if depth.First == 0 { // the residual may be the output itself, and so cannot wait
		p.Start, p.Residual = t.input(bias, rows, columns), t.input(residual, rows, columns)
	}
	last := depth.End() == j.depth
	if last {
		p.Clamp = j.Activation.Clamp
	}
	switch {
	case j.method == byDots:
		t.runDots(t.at[right].At(depth.First, columns.First))
	case j.isComplex():
		t.runComplex()
	case j.pairing != unpaired:
		t.runPairs()
	default:
		t.tiles.Run(p)
	}
	if last && (j.staged[out] || j.Activation.Op != nil) {
		t.stages[out].Move(t.at[out].At(rows.First, columns.First).Ptr, c.Ptr, rows.Count, columns.Count)
	}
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
	if s.lacks(block, rows.Count, columns.Count) {
		s.Move(s.room.Ptr, block.Ptr, rows.Count, columns.Count)
	}
	return s.room
}

// runDots does the product with dot products. The tiles then finish each row, as 1 times its sums.
func (t *thread) runDots(b Matrix) {
	p, isa, stored := &t.product, t.job.isa, t.job.operand[right].DType
	if p.Start.Ptr == nil && p.Residual.Ptr == nil && !p.Clamp.On {
		Dots(isa, stored, p.C, p.A, b, p.Rows, p.Columns, p.Depth)
		return
	}
	Dots(isa, stored, t.sums, p.A, b, p.Rows, p.Columns, p.Depth)
	rows, c, start, residuals := p.Rows, p.C, p.Start, p.Residual
	p.Rows, p.Depth, p.A = 1, 1, Matrix{Ptr: scalarFor(t.job.Compute).one}
	for r := range rows {
		p.B, p.C, p.Start, p.Residual = t.tiles.InPlace(t.sums.At(r, 0)), c.At(r, 0), start.At(r, 0), residuals.At(r, 0)
		t.tiles.Run(p)
	}
}
