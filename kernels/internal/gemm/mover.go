package gemm

import (
	"unsafe"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/internal/ints"
	"github.com/stridewise/stridewise/strided"
)

// A Clamp keeps results between two limits, if it is on. NaN passes through.
type Clamp struct {
	On        bool
	Low, High float64
}

// Set gives the clamp to a loop's arguments.
func (c Clamp) Set(a *asm.TileArgs) {
	if a.Clamps = 0; c.On {
		a.Clamps, a.Limits64, a.Limits32 = 1, [2]float64{c.Low, c.High}, [2]float32{float32(c.Low), float32(c.High)}
	}
}

// An Activation ends a product. The tiles apply its Clamp, and a [Mover] its Op.
type Activation struct {
	Clamp Clamp
	// Op may be nil. Its inputs are a result, and then the first Count of Constants.
	Op        *dispatch.Op
	Constants [2]float64
	Count     int
}

// A Layout is a matrix's dtype and strides.
type Layout struct {
	DType        strided.DType
	Stride, Step int
}

// Of returns the layout of m, if its elements have the given dtype.
func (m Matrix) Of(dtype strided.DType) Layout { return Layout{dtype, m.Stride, m.Step} }

// A Mover copies matrices from one layout and dtype to another, on one thread. It
// packs inputs, and it delivers results, with their activation. It must live on the heap.
type Mover struct {
	pipeline dispatch.Pipeline
	program  dispatch.Program
	steps    [1]dispatch.Step
	numbers  [2]float64
	used     bool

	// The pipeline's dims: first the one along which the destination runs.
	swapped  bool
	chunk    dispatch.Box
	to, from dispatch.Box // strides
	count    int          // the matrices in each move
}

// chunkBytes bounds the piece that a Mover takes at a time, so that its scratch stays in L1.
const chunkBytes = 16 << 10

// Prepare sets up moves of at most rows by columns. It takes scratch, so call it
// once for each call of an op. If activation is not nil, its Op is computed in the wider dtype, or in src's.
func (m *Mover) Prepare(w *dispatch.Worker, dst, src Layout, rows, columns int, activation *Activation) {
	m.prepare(w, dst, src, rows, columns, activation, group{count: 1})
}

// A group is several small matrices of one size that move together, whole.
type group struct {
	count    int // the most
	to, from int // bytes from one to the next
}

func (m *Mover) prepare(w *dispatch.Worker, dst, src Layout, rows, columns int, activation *Activation, g group) {
	m.to, m.from, m.count = dispatch.Box{dst.Step, dst.Stride, g.to}, dispatch.Box{src.Step, src.Stride, g.from}, 1
	if m.swapped = rows > 1 && (columns == 1 || ints.Abs(dst.Stride) < ints.Abs(dst.Step)); m.swapped {
		rows, columns = columns, rows
		m.to, m.from = dispatch.Box{dst.Stride, dst.Step, g.to}, dispatch.Box{src.Stride, src.Step, g.from}
	}
	m.chunk = dispatch.Box{columns, rows, g.count}
	ragged := [3]bool{2: true}
	if g.count == 1 {
		m.cut(chunkBytes / max(dst.DType.Size(), src.DType.Size()))
		ragged = [3]bool{true, true}
	}

	m.program = dispatch.Program{Compute: src.DType}
	if dst.DType.Size() > src.DType.Size() {
		m.program.Compute = dst.DType
	}
	if activation != nil && activation.Op != nil {
		m.steps[0], m.numbers = dispatch.OneStep(activation.Op, 1+activation.Count), activation.Constants
		m.program.Steps, m.program.Constants = m.steps[:], m.numbers[:activation.Count]
	}
	to, from := dispatch.Block{DType: dst.DType, Stride: m.to}, dispatch.Block{DType: src.DType, Stride: m.from}
	tile := dispatch.Tile{Extent: m.chunk, Ragged: ragged, Total: m.chunk[0] * m.chunk[1] * g.count}
	m.pipeline.Compile(w, &m.program, tile, to, from)
	m.used = true
}

// cut makes the chunk about room elements at most. Equal chunks spare the pipeline refitting its passes.
func (m *Mover) cut(room int) {
	run, unit := room, 1
	if ints.Abs(m.from[1]) < ints.Abs(m.from[0]) { // a transpose wants whole lines of both
		run, unit = room/min(m.chunk[1], 64)&^15, 16
	}
	m.chunk[0] = ints.Even(m.chunk[0], run, 16)
	m.chunk[1] = ints.Even(m.chunk[1], room/m.chunk[0], unit)
}

// Move copies rows by columns elements. The two may be the same memory, if they have the same layout.
func (m *Mover) Move(dst, src unsafe.Pointer, rows, columns int) {
	if m.swapped {
		rows, columns = columns, rows
	}
	for row := 0; row < rows; row += m.chunk[1] {
		for column := 0; column < columns; column += m.chunk[0] {
			extent := dispatch.Box{min(m.chunk[0], columns-column), min(m.chunk[1], rows-row), m.count}
			m.pipeline.Refresh()
			m.pipeline.Run(extent, unsafe.Add(dst, row*m.to[1]+column*m.to[0]), unsafe.Add(src, row*m.from[1]+column*m.from[0]))
		}
	}
}

// Forget drops the pointers to the last move's memory. The Mover then needs preparing again.
func (m *Mover) Forget() {
	if m.used {
		m.pipeline.Finish()
		m.used = false
	}
}
