// Package gemm multiplies matrices. Its register tiles, its packed panels and its
// epilogue also serve convolution and attention.
package gemm

import (
	"unsafe"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/internal/ints"
	"github.com/stridewise/stridewise/strided"
)

// A Matrix is elements in memory, without their number.
type Matrix struct {
	Ptr          unsafe.Pointer
	Stride, Step int // bytes between rows, and between columns
}

// At returns the matrix that starts at a row and a column, which must exist. A matrix with no memory stays so.
func (m Matrix) At(row, column int) Matrix { return m.Plus(row*m.Stride + column*m.Step) }

// Plus returns the matrix that starts some bytes on. A matrix with no memory stays so.
func (m Matrix) Plus(bytes int) Matrix {
	if m.Ptr != nil {
		m.Ptr = unsafe.Add(m.Ptr, bytes)
	}
	return m
}

// T returns the transpose.
func (m Matrix) T() Matrix { return Matrix{m.Ptr, m.Step, m.Stride} }

// A Tap is one stretch of a product's sum: byte offsets into A and into B.
type Tap = asm.Tap

// A Product is work for the register tiles, all but perhaps B in the dtype that they compute on:
//
//	C = clamp(Start + sum over taps of (A + tap.A) × (B + tap.B) + Residual)
//
// Each sum is one chain, in order, so its bits do not depend on how a caller cuts up rows or columns.
type Product struct {
	Rows, Columns, Depth int // each at least 1; Depth is that of one tap

	A Matrix // any stride and step
	B Panels
	C Matrix // its columns are adjacent, and its Step is not read

	Taps []Tap // nil for one with no offsets
	// Start is zero if it has no memory, and may be C. Its Step is 0 or an element's
	// size, so a bias may run along the columns (Stride 0) or the rows (Step 0).
	Start Matrix
	// Residual may have no memory, or be C. Its columns are adjacent, and its Step is not read.
	Residual Matrix
	Clamp    Clamp

	// Count, if above 1, repeats the product with each matrix moved on by its Next.
	Count int
	Next  struct{ A, B, C, Residual int }

	// Ahead is memory that will soon be read. The widest tiles fetch it while they work.
	Ahead      unsafe.Pointer
	AheadBytes int
}

// Tiles runs products on one thread.
type Tiles struct {
	Shape
	family *asm.Tiles
	args   asm.TileArgs
	stored int // bytes in an element of B

	rows, repeats int // the most in one call
	fetched       int // bytes of the product's Ahead
}

// Shape describes the register tiles of one back end, for one dtype.
type Shape struct {
	DType strided.DType
	Size  int // bytes in an element
	Lanes int // elements in a vector
	// Height and Width are those of the widest tile. Rows cost least in multiples of
	// 2*Height, and columns in multiples of Lanes. Width is also that of a panel.
	Height, Width int
}

// ShapeFor returns the shape of the tiles for float32, float64, int32 or int64. For
// complex64 and complex128 it is that of their parts' tiles, counted in pairs.
func ShapeFor(isa dispatch.ISA, dtype strided.DType) Shape {
	s := shapeOf(familyFor(isa, dtype.Part()), dtype)
	if dtype.Kind() == strided.KindComplex {
		s.Lanes, s.Width = s.Lanes/2, s.Width/2
	}
	return s
}

func shapeOf(family *asm.Tiles, dtype strided.DType) Shape {
	return Shape{dtype, dtype.Size(), family.Lanes, family.Rows, family.Lanes * family.Vectors}
}

// Reset chooses the tiles for a real dtype that [ShapeFor] takes.
func (t *Tiles) Reset(isa dispatch.ISA, dtype strided.DType) { t.ResetReading(isa, dtype, dtype) }

// ResetReading chooses tiles whose B is stored in a dtype that they [Reads].
func (t *Tiles) ResetReading(isa dispatch.ISA, compute, stored strided.DType) {
	t.family, t.stored = familyFor(isa, stored), stored.Size()
	t.Shape = shapeOf(t.family, compute)
}

// resetPaired chooses tiles whose B holds pairs.
func (t *Tiles) resetPaired(isa dispatch.ISA, how pairing) {
	if t.family, t.stored = &asm.Pairs[isa].Wide, pairType.Size(); how == narrowPairs {
		t.family = &asm.Pairs[isa].Narrow
	}
	t.Shape = shapeOf(t.family, strided.Float32)
}

// Reads reports whether tiles and [Dots] that compute on one dtype can read a B that is stored in another.
// Widening in registers costs a little for each tile, and so suits a few rows.
func Reads(isa dispatch.ISA, compute, stored strided.DType) bool {
	narrow := stored == strided.Float16 || stored == strided.BFloat16
	return stored == compute || narrow && compute == strided.Float32 && isa != dispatch.Scalar
}

// Forget drops the pointers to the last product's memory.
func (t *Tiles) Forget() { t.args = asm.TileArgs{} }

func familyFor(isa dispatch.ISA, dtype strided.DType) *asm.Tiles {
	if family := &asm.Tile[isa][dtype]; family.Part != nil {
		return family
	}
	return &scalarFor(dtype).tiles
}

// stepsPerCall bounds the rows times the depth of one call, so that the runtime soon gets its turn.
const stepsPerCall = 1 << 16

// Run does a product, a panel at a time.
func (t *Tiles) Run(p *Product) {
	a, count := &t.args, max(p.Count, 1)
	t.describe(p)
	// One call takes several small products, or else several panels.
	if p.Columns <= t.Width {
		a.ANext, a.BNext, a.CNext, a.StartNext, a.ResidualNext = p.Next.A, p.Next.B, p.Next.C, 0, p.Next.Residual
		for i := 0; i < count; i += t.repeats {
			t.panel(p, i, 0, p.Columns, min(t.repeats, count-i))
		}
		return
	}
	a.ANext, a.BNext, a.CNext, a.StartNext, a.ResidualNext = 0, p.B.Next, t.Width*t.Size, t.Width*p.Start.Step, t.Width*t.Size
	whole := p.Columns / t.Width
	for i := range count {
		for panel := 0; panel < whole; panel += t.repeats {
			t.panel(p, i, panel, t.Width, min(t.repeats, whole-panel))
		}
		t.panel(p, i, whole, p.Columns-whole*t.Width, 1)
	}
}

// onlyTap is that of a product with none. It is never written.
var onlyTap Tap

// describe sets the arguments that hold for a whole product, and decides how much one call takes.
func (t *Tiles) describe(p *Product) {
	a := &t.args
	a.Depth, a.Taps, a.TapCount = p.Depth, &onlyTap, 1
	if len(p.Taps) > 0 {
		a.Taps, a.TapCount = &p.Taps[0], len(p.Taps)
	}
	a.AStride, a.AStep, a.BStride, a.CStride = p.A.Stride, p.A.Step, p.B.Stride, p.C.Stride
	a.StartStride, a.StartStep, a.ResidualStride = p.Start.Stride, p.Start.Step, p.Residual.Stride
	p.Clamp.Set(a)

	const writing = 16 // the steps that a row of results is worth, if it misses the caches
	steps := p.Depth * a.TapCount
	rows := int(stepsPerCall / uint32(min(steps, stepsPerCall)+writing)) // a narrow division is faster
	if t.rows, t.repeats = p.Rows, 1; p.Rows > rows {
		t.rows = max(rows/(2*t.Height), 1) * 2 * t.Height
	} else if !t.isScalar() && (p.Count > 1 || p.Columns > t.Width) {
		t.repeats = max(rows/(p.Rows+2*t.Height), 1) // few rows are bound by reading B
	}

	a.Lead = t.lead(p)
	// Fetching is spread over the whole product.
	if a.AheadStep, t.fetched = 0, 0; p.AheadBytes > 0 {
		const line = 64
		tiles := ints.CeilDiv(p.Rows, t.Height) * ints.CeilDiv(p.Columns, t.Width) * max(p.Count, 1)
		a.AheadStep = min(ints.CeilDiv(ints.CeilDiv(p.AheadBytes, tiles), steps), line)
	}
}

// lead returns how far ahead a short tile should ask for B.
func (t *Tiles) lead(p *Product) int {
	const widest = 256 // bytes in a row of any panel
	switch {
	case ints.Abs(p.B.Stride) <= widest: // this is one stream, which needs many lines on their way
		return 3 * page / 2
	case p.Columns*t.stored >= page: // each row is a stream, which goes on into the next panels
		return 2 * widest
	}
	return streams * p.B.Stride
}

// isScalar reports whether the loops are plain Go. Those do not repeat.
func (t *Tiles) isScalar() bool { return t.family.Whole[0] == nil }

// panel covers some columns of one panel of product i, and of the next few, with the widest strips that fit.
func (t *Tiles) panel(p *Product, i, panel, columns, times int) {
	a := &t.args
	for done := 0; done < columns; done += a.Columns {
		loop := t.family.Part
		a.Columns = columns - done
		for i, whole := range t.family.Whole[:t.family.Vectors] {
			if whole != nil && columns-done >= max(i*t.Lanes+1, t.Lanes) {
				loop, a.Columns = whole, min((i+1)*t.Lanes, columns-done)
			}
		}
		column := panel*t.Width + done
		for row := 0; row < p.Rows; row += t.rows {
			a.Rows, a.Repeats = min(t.rows, p.Rows-row), times-1
			a.A = unsafe.Add(p.A.Ptr, i*p.Next.A+row*p.A.Stride)
			a.B = unsafe.Add(p.B.Ptr, i*p.Next.B+panel*p.B.Next+done*t.stored)
			a.C = unsafe.Add(p.C.Ptr, i*p.Next.C+row*p.C.Stride+column*t.Size)
			a.Start = p.Start.At(row, column).Ptr
			a.Residual = p.Residual.Plus(i*p.Next.Residual + row*p.Residual.Stride + column*t.Size).Ptr
			if a.Ahead = uintptr(a.B); t.fetched < p.AheadBytes {
				a.Ahead = uintptr(p.Ahead) + uintptr(t.fetched)
				t.fetched += times * ints.CeilDiv(a.Rows, t.Height) * a.Depth * a.TapCount * a.AheadStep
			}
			dispatch.Call(loop, a)
		}
	}
}
