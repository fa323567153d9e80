package conv

import (
	"unsafe"

	"github.com/stridewise/stridewise/internal/ints"
)

// A patch is the layout of scratch for the input that one block sees.
type patch struct {
	view
	size  coords // of one tap's
	bytes int
	// byTap marks an axis along which each tap has a patch of its own, with just the pixel that each output
	// meets. That is smaller than the span of the input where strides or dilations skip most of it.
	byTap [dims]bool
	// step and tap are the bytes from one output's pixel to the next's, and from one tap's to the next's.
	step, tap coords
}

// patchChannels returns how many input channels a job reads, at most.
func (c *call) patchChannels() int {
	if c.depthwise {
		return min(c.Width, c.outputs)
	}
	return c.inputs
}

// span returns how many inputs lie from the first that n outputs meet to the last.
func (a *Axis) span(n int) int { return (n-1)*a.Stride + (a.Kernel-1)*a.Dilation + 1 }

func (c *call) patchFor(block coords) (p patch) {
	p.size = block
	p.size[channel] = c.patchChannels()
	if c.winograd.applies() {
		p.size[channel] = ints.RoundUp(c.inputs, c.Lanes)
	}
	joins := c.joinsRows(block)
	for dim := column; dim <= slice; dim++ {
		a, n := c.axis(dim), block[dim]
		switch {
		case dim == slice:
			p.byTap[dim] = !c.Transposed
		case c.Transposed:
			p.size[dim] = a.inputsInPatch(n)
		case c.winograd.along(dim) != nil:
			p.size[dim] = c.winograd.span(dim, n)
		case a.span(n) > n*a.Kernel, joins && dim == column, (joins || dim == c.laneDim()) && a.Stride > 1:
			p.byTap[dim] = true
		default:
			p.size[dim] = a.span(n)
		}
	}
	p.view, p.bytes = dense(c.DType, p.size, c.scratchOrder())
	p.step = p.stride
	for dim := column; dim <= slice; dim++ {
		if a := c.axis(dim); p.byTap[dim] {
			p.tap[dim], p.bytes = p.bytes, p.bytes*a.Kernel
		} else {
			p.step[dim], p.tap[dim] = p.stride[dim]*a.Stride, p.stride[dim]*a.Dilation
		}
	}
	return p
}

// joinsRows reports whether a block's rows fit the register tiles so badly, and meet so many
// filters, that it pays to stage them by tap: they then follow one another as one long row.
func (c *call) joinsRows(block coords) bool {
	ragged := block[column] < 3*c.Height && block[column]%c.Height != 0 && block[row] > 1
	return ragged && !c.planar && !c.Transposed && !c.winograd.applies() && c.inputs >= c.Lanes && c.outputs >= 2*c.Width
}

// scratchOrder returns the dims of an image in scratch, from the innermost.
func (c *call) scratchOrder() coords {
	if c.planar {
		return coords{column, row, channel, sample, slice}
	}
	return coords{channel, column, row, sample, slice}
}

// A stretch is one axis of a patch. From low to high it holds inputs, and elsewhere below end zeros.
type stretch struct {
	low, high, end int
	input          int // the one at low
}

// stretches returns how many the patch has along an axis.
func (t *thread) stretches(dim int) int {
	if t.patch.byTap[dim] {
		return t.axis(dim).Kernel
	}
	return 1
}

// stretch returns one of them, for some outputs.
func (t *thread) stretch(b *box, dim, tap int) (s stretch) {
	a, count, step := t.axis(dim), b.size[dim], 1
	if t.patch.byTap[dim] {
		step = a.Stride
	} else {
		count = a.span(count)
	}
	if s.end = count; t.winograd.along(dim) != nil {
		s.end = t.winograd.span(dim, b.size[dim])
	}
	first := b.from[dim]*a.Stride + tap*a.Dilation - a.Before
	s.low, s.high = within(first, step, count, a.In)
	s.input = first + s.low*step
	return s
}

// stage fills the patch for a box of outputs. It reports false if the patch held just that already.
func (t *thread) stage(b box) bool {
	x := t.x.part(t.group, t.panel)
	b.size[channel] = t.inputChannels()
	if t.staged.ptr != nil && t.stagedBox == b && t.stagedFrom == x.ptr {
		return false
	}
	t.preparePatch()
	// Another sample or channel of the same pixels leaves the padding where it is.
	last := t.stagedBox
	last.from[sample] = b.from[sample]
	t.stagedBox, t.stagedFrom = b, x.ptr
	for k := range t.stretches(slice) {
		slices := t.stretch(&b, slice, k)
		for j := range t.stretches(row) {
			rows := t.stretch(&b, row, j)
			if slices.low == slices.high {
				rows.high = rows.low
			}
			for i := range t.stretches(column) {
				columns, patch := t.stretch(&b, column, i), t.staged.plus(i*t.patch.tap[column]+j*t.patch.tap[row]+k*t.patch.tap[slice])
				if last != b {
					t.pad(patch.ptr, &b, rows, columns)
				}
				if rows.low < rows.high && columns.low < columns.high {
					to, from := coords{column: columns.low, row: rows.low}, coords{0, columns.input, rows.input, slices.input, b.from[sample]}
					size := coords{b.size[channel], columns.high - columns.low, rows.high - rows.low, 1, b.size[sample]}
					t.movers.x.move(patch.at(to).ptr, x.at(from).ptr, size)
				}
			}
		}
	}
	return true
}

// inputChannels returns how many the job reads.
func (t *thread) inputChannels() int {
	if t.depthwise {
		return t.box.size[channel]
	}
	return t.inputs
}

// preparePatch takes the patch's scratch, and sets up the moves to it, unless that is done.
func (t *thread) preparePatch() {
	if t.staged.ptr != nil {
		return
	}
	t.staged, t.stagedBox = t.patch.in(t.worker.Scratch(t.patch.bytes)), box{}
	x, size := t.x, t.patch.size
	if size[channel] = t.patchChannels(); size[channel] < t.patch.size[channel] {
		clearBytes(t.staged.ptr, 0, t.patch.bytes) // the transforms read whole vectors
	}
	for dim := column; dim <= slice; dim++ {
		if a := t.axis(dim); t.patch.byTap[dim] {
			x.stride[dim] *= min(a.Stride, a.In) // a longer stride reaches no second input
		}
	}
	t.movers.x.prepare(t.worker, &t.staged, &x, size, [dims]bool{channel: !t.depthwise || t.panels() == 1}, nil)
}

// pad writes the zeros of one tap's patch.
func (t *thread) pad(at unsafe.Pointer, b *box, rows, columns stretch) {
	pixel, line := t.staged.stride[column], t.staged.stride[row]
	planes := b.size[sample]
	if t.planar {
		planes *= t.inputs
	}
	for plane := range planes {
		for y := range rows.end {
			low, high, first := columns.low, columns.high, (plane*t.patch.size[row]+y)*line
			if y < rows.low || y >= rows.high {
				high = low
			}
			clearBytes(at, first, low*pixel)
			clearBytes(at, first+high*pixel, (columns.end-high)*pixel)
		}
	}
}
