package gemm

import (
	"unsafe"

	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/internal/ints"
)

// A thread does parts of one job.
type thread struct {
	job      *job
	tiles    Tiles
	sums     Matrix // of the dot products, or of the imaginary parts
	sumsNext int
	factors  Matrix // of complex dot products
	stages   [operands]stage
	packer   packer
	panels   Panels // the right-hand matrix's stage

	at      [operands]Matrix // the current product
	next    [operands]int    // the bytes from one product of a group to the next, where the loops find them
	product Product
}

var threads dispatch.Pool[thread]

// Work implements dispatch.Task.
func (j *job) Work(w *dispatch.Worker) { dispatch.WorkWith(&threads, j, w) }

// Prepare, Do and Forget implement dispatch.Hand.

func (t *thread) Prepare(j *job, w *dispatch.Worker) {
	t.job = j
	for i := range t.next {
		t.next[i] = j.batch.Operands[j.slot[i]].Stride[0]
	}
	t.next[bias] = 0
	t.prepareRight(w)
	t.prepareInput(w, left, j.leftType(), j.blockDepth)
	t.prepareInput(w, residual, j.Compute, j.blockColumns)
	t.prepareInput(w, bias, j.Compute, j.blockColumns)
	t.prepareOutput(w)
	if !j.method.usesTiles() || j.isComplex() {
		t.sums, t.sumsNext = t.scratch(w, j.chunkRows, j.blockColumns, j.shape.Size)
	}
	if !j.method.usesTiles() && j.isComplex() {
		t.factors = Scratch(w, 2, j.blockDepth, j.shape.Size)
	}
	next := &t.product.Next
	next.A, next.B, next.C, next.Residual = t.next[left], t.next[right], t.next[out], t.next[residual]
}

func (t *thread) Forget() {
	t.tiles.Forget()
	t.packer.Forget()
	for i := range t.stages {
		t.stages[i].Forget()
		t.stages[i].holds = nil
	}
	t.job, t.at, t.product = nil, [operands]Matrix{}, Product{}
}

// Do takes the parts in an order that lets neighbours share a packed block.
func (t *thread) Do(part int) {
	j := t.job
	rows := Piece(part%j.rowBlocks*j.blockRows, j.blockRows, j.rows)
	part /= j.rowBlocks
	columns := Piece(part%j.columnBlocks*j.blockColumns, j.blockColumns, j.columns)
	part /= j.columnBlocks
	products := Piece(part%j.groups*j.group, j.group, j.batch.Size[0])
	for i := range t.at {
		t.at[i] = j.operand[i].Plus(Offset(&j.batch, j.slot[i], part/j.groups*j.batch.Size[0]+products.First))
	}
	t.product.Count = products.Count
	t.block(rows, columns)
}

// block computes some rows and columns of the current group of products.
func (t *thread) block(rows, columns Span) {
	j := t.job
	for k := 0; k < j.depth; k += j.blockDepth {
		depth := Piece(k, j.blockDepth, j.depth)
		if j.method.usesTiles() {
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
	case j.method == byDots && j.isComplex():
		t.runComplexDots(t.at[right].At(depth.First, columns.First))
	case !j.method.usesTiles():
		t.runDots(t.at[right].At(depth.First, columns.First))
	case j.isComplex():
		t.runComplex()
	case j.pairing != unpaired:
		t.runPairs()
	default:
		t.tiles.Run(p)
	}
	if last && (j.staged[out] || j.Activation.Op != nil) {
		t.stages[out].count = p.Count
		t.stages[out].Move(t.at[out].At(rows.First, columns.First).Ptr, c.Ptr, rows.Count, columns.Count)
	}
}
