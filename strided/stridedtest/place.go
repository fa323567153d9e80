package stridedtest

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/stridewise/stridewise/strided"
)

// margin is the marked bytes on each side of a tensor: the widest vector.
const margin = 64

// Placed is a tensor in a [Layout]. Its gaps, and a margin on each side, hold a marker: a
// signalling NaN in a float dtype, so that reading a gap shows in the result and any
// arithmetic on it shows in the gap, and bytes of 0xA5 in the others.
type Placed struct {
	Tensor *strided.Tensor
	Layout Layout

	watched  []byte // the block that the tensor is cut from, and its margins
	original []byte // what watched held at first
	block    []byte
	offset   int   // of the first element in block, in elements
	origin   int   // of the first element in watched, in bytes
	starts   []int // of each run of elements in watched
	width    int   // bytes in a run
	region   []byte
}

// Place copies x's values into a layout. If the layout cannot apply, the error is
// [ErrNotApplicable]. Call [Placed.Release] when done.
func Place(x *strided.Tensor, layout Layout, seed uint64) (*Placed, error) {
	if layout == Inline && x.Rank() == 0 && x.CheckInput() == nil {
		return &Placed{Tensor: scalarOf(x), Layout: Inline}, nil
	}
	p, err := reserve(x, layout, seed)
	if err != nil {
		return nil, err
	}
	values := rowMajorBytes(x)
	for i, start := range p.starts {
		copy(p.watched[start:][:p.width], values[i*p.width:])
	}
	p.original = slices.Clone(p.watched)
	return p, nil
}

// PlaceOutput is like [Place], but the elements hold the marker too, so that one which
// is never written shows.
func PlaceOutput(dtype strided.DType, shape []int, layout Layout, seed uint64) (*Placed, error) {
	if !layout.Writable() {
		return nil, fmt.Errorf("%w: %v, to an output", ErrNotApplicable, layout)
	}
	var element [16]byte
	p, err := reserve(strided.FromBytes(dtype, element[:], nil, nil, 0).Expand(shape...), layout, seed)
	if err != nil {
		return nil, err
	}
	p.original = slices.Clone(p.watched)
	return p, nil
}

// reserve makes a tensor with x's dtype and shape in memory that is all marker.
func reserve(x *strided.Tensor, layout Layout, seed uint64) (*Placed, error) {
	if err := checkSource(x); err != nil {
		return nil, err
	}
	g, ok := layout.geometry(x, seed)
	if !ok {
		return nil, &inapplicable{layout, x.Shape()}
	}
	p, size := &Placed{Layout: layout, offset: g.offset}, x.DType().Size()
	before, err := p.allocate(g.length, x.DType())
	if err != nil {
		return nil, err
	}
	mark(p.watched, x.DType())
	p.block, p.origin = p.watched[before:][:g.length*size], before+g.offset*size
	p.Tensor = strided.FromBytes(x.DType(), p.block, x.Shape(), g.strides, g.offset)
	p.starts, p.width = runsOf(p.Tensor, p.origin)
	return p, p.Tensor.Err()
}

// inapplicable formats its message late, since a runner meets thousands and prints none.
type inapplicable struct {
	layout Layout
	shape  []int
}

func (e *inapplicable) Unwrap() error { return ErrNotApplicable }
func (e *inapplicable) Error() string {
	return fmt.Sprintf("%v: %v, to this tensor of shape %v", ErrNotApplicable, e.layout, e.shape)
}

// allocate finds memory for a block and its margins, and returns the bytes before the block.
func (p *Placed) allocate(length int, dtype strided.DType) (before int, err error) {
	if length > (strided.MaxAlloc-4*margin)/dtype.Size() {
		return 0, errorf("%v layout of %d elements is %w", p.Layout, length, strided.ErrTooLarge)
	}
	n := length * dtype.Size()
	if Guarded() && (p.Layout == GuardAfter || p.Layout == GuardBefore) {
		if p.region, err = takeRegion(n + margin); err != nil {
			return 0, err
		}
		if p.Layout == GuardBefore {
			p.watched = p.region[:n+margin]
			return 0, nil
		}
		p.watched = p.region[len(p.region)-n-margin:]
		return margin, nil
	}
	p.watched = denseBytes(strided.New(strided.Uint8, n+2*margin+1))
	if p.Layout == Misaligned {
		p.watched = p.watched[1:]
	}
	p.watched = p.watched[:n+2*margin]
	return margin, nil
}

// mark fills mem, which holds whole elements, with the marker.
func mark(mem []byte, dtype strided.DType) {
	marker := uint64(0xA5A5A5A5A5A5A5A5)
	switch dtype.Part() {
	case strided.Float16:
		marker = 0x7DA5
	case strided.BFloat16:
		marker = 0x7FA5
	case strided.Float32:
		marker = 0x7FA5A5A5
	case strided.Float64:
		marker = 0x7FF5A5A5A5A5A5A5
	}
	n := dtype.Part().Size()
	putWord(mem[:n], marker)
	for n < len(mem) {
		n += copy(mem[n:], mem[:n])
	}
}

func scalarOf(x *strided.Tensor) *strided.Tensor {
	var scalar *strided.Tensor
	switch cell := rowMajorBytes(x); len(cell) {
	case 1:
		scalar = strided.Scalar(cell[0])
	case 2:
		scalar = strided.Scalar(uint16(word(cell)))
	case 4:
		scalar = strided.Scalar(uint32(word(cell)))
	case 8:
		scalar = strided.Scalar(word(cell))
	default:
		scalar = strided.Scalar(decode(cell, x.DType()).Complex())
	}
	return scalar.Bitcast(x.DType())
}

// Memory returns the block that the tensor is cut from, and the offset of its first
// element there, in elements. It is for kernels that take a buffer and an offset.
func (p *Placed) Memory() (mem []byte, offset int) { return p.block, p.offset }

// CheckUnchanged returns an error if anything was written to the elements, gaps or margins.
func (p *Placed) CheckUnchanged() error { return p.checkSame(p.watched) }

// CheckGaps returns an error if anything was written to the gaps or margins.
func (p *Placed) CheckGaps() error {
	gaps := slices.Clone(p.watched)
	for _, start := range p.starts {
		copy(gaps[start:][:p.width], p.original[start:])
	}
	return p.checkSame(gaps)
}

// Collect moves the elements into dst, which must be contiguous and of the same dtype and
// shape, checks the gaps, and restores the memory for another run. Unlike
// [Placed.CheckGaps], it allocates nothing.
func (p *Placed) Collect(dst *strided.Tensor) error {
	if dst.CheckOutput() != nil || !dst.IsContiguous() || dst.DType() != p.Tensor.DType() || !dst.SameShape(p.Tensor) {
		return errorf("cannot collect %v into %s: %w", p, describe(dst), strided.ErrInvalid)
	}
	values := denseBytes(dst)
	for i, start := range p.starts {
		run := p.watched[start:][:p.width]
		copy(values[i*p.width:], run)
		copy(run, p.original[start:])
	}
	err := p.CheckUnchanged()
	if err != nil {
		copy(p.watched, p.original)
	}
	return err
}

func (p *Placed) checkSame(mem []byte) error {
	if bytes.Equal(mem, p.original) {
		return nil
	}
	at := 0
	for mem[at] == p.original[at] {
		at++
	}
	where := "a gap"
	if slices.ContainsFunc(p.starts, func(start int) bool { return start <= at && at < start+p.width }) {
		where = "an element"
	}
	return fmt.Errorf("%s was written: byte %d from the first element changed from %#02x to %#02x", where, at-p.origin, p.original[at], mem[at])
}

// Release gives back guarded memory. Neither the tensor nor its views may be used afterwards.
func (p *Placed) Release() {
	if p.region != nil {
		giveRegion(p.region)
	}
	*p = Placed{Layout: p.Layout}
}

// String names the layout, the dtype, the shape and the strides.
func (p *Placed) String() string { return fmt.Sprintf("%v %s", p.Layout, describe(p.Tensor)) }

func describe(t *strided.Tensor) string {
	if err := t.Err(); err != nil {
		return err.Error()
	}
	return fmt.Sprintf("%v%v strides %v", t.DType(), t.Shape(), t.Strides())
}
