package conv

import "unsafe"

// A patch is the layout of scratch for the input that one block sees.
type patch struct {
	view
	size  coords // of one phase
	bytes int
	// Along an axis that is staged apart, taps a period apart share a stretch of their own, with just the pixels that they
	// meet. That is smaller than the span of the input where strides or dilations skip most of it, and has no gaps.
	period coords
	apart  [dims]bool // whether each axis is staged so
	// step is the bytes from one output's pixel to the next's. Tap and phase are as in a source.
	step, tap, phase coords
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
	joins := c.joinsRows(block)
	for dim := column; dim <= slice; dim++ {
		a, n := c.axis(dim), block[dim]
		p.period[dim] = 1
		switch {
		case c.Transposed:
			if dim != slice {
				p.size[dim] = a.inputsInPatch(n)
			}
		case c.winograd.applies() && dim != slice:
			p.size[dim] = a.span(n)
		case dim == slice, a.span(n) > n*a.Kernel, joins && dim == column:
			p.apart[dim], p.period[dim] = true, a.Kernel
		case (joins || dim == c.laneDim()) && a.Stride > 1:
			if p.apart[dim], p.period[dim] = true, a.Kernel; a.Dilation == 1 {
				p.period[dim] = min(a.Stride, a.Kernel)
			}
			p.size[dim] += (a.Kernel - 1) / p.period[dim]
		default:
			p.size[dim] = a.span(n)
		}
	}
	p.view, p.bytes = dense(c.DType, p.size, c.scratchOrder())
	p.step, p.tap = p.stride, p.stride
	for dim := column; dim <= slice; dim++ {
		if a := c.axis(dim); p.apart[dim] {
			p.phase[dim], p.bytes = p.bytes, p.bytes*p.period[dim]
		} else {
			p.step[dim], p.tap[dim] = p.stride[dim]*a.Stride, p.stride[dim]*a.Dilation
		}
	}
	return p
}

// suitsJoiningRows reports whether rows of some length fit the register tiles so badly, and meet so many
// filters, that it pays to stage them by tap: they then follow one another as one long row.
func (c *call) suitsJoiningRows(columns int) bool {
	return columns < 3*c.Height && columns%c.Height != 0 && c.inputs >= c.Lanes && c.outputs >= 2*c.Width
}

func (c *call) joinsRows(block coords) bool {
	return block[row] > 1 && !c.skips[0] && !c.planar && !c.Transposed && !c.winograd.applies() && c.suitsJoiningRows(block[column])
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

// reach returns the stretch that starts with a tap, for some outputs.
func (t *thread) reach(b *box, dim, tap int) (s stretch) {
	a, count, step := t.axis(dim), b.size[dim], 1
	if t.patch.apart[dim] {
		count, step = count+(a.Kernel-1-tap)/t.patch.period[dim], a.Stride
	} else {
		count = a.span(count)
	}
	s.end = count
	first := b.from[dim]*a.Stride + tap*a.Dilation - a.Before
	s.low, s.high = within(first, step, count, a.In)
	s.input = first + s.low*step
	return s
}

// stage fills the patch for a box of outputs, unless it holds just that already.
func (t *thread) stage(b box) {
	x := t.x.part(t.group, t.panel)
	b.size[channel] = t.inputChannels(&b)
	if t.staged.ptr != nil && t.stagedBox == b && t.stagedFrom == x {
		return
	}
	t.preparePatch()
	// Another sample or channel of the same pixels leaves the padding where it is.
	last := t.stagedBox
	last.from[sample], last.from[channel], last.size[channel] = b.from[sample], b.from[channel], b.size[channel]
	t.stagedBox, t.stagedFrom = b, x
	for k := range t.patch.period[slice] {
		slices := t.reach(&b, slice, k)
		for j := range t.patch.period[row] {
			rows := t.reach(&b, row, j)
			if slices.low == slices.high {
				rows.high = rows.low
			}
			for i := range t.patch.period[column] {
				columns, patch := t.reach(&b, column, i), unsafe.Add(t.staged.ptr, i*t.patch.phase[column]+j*t.patch.phase[row]+k*t.patch.phase[slice])
				if last != b {
					t.pad(patch, &b, rows, columns)
				}
				if rows.low < rows.high && columns.low < columns.high {
					to, from := coords{column: columns.low, row: rows.low}, coords{b.from[channel], columns.input, rows.input, slices.input, b.from[sample]}
					size := coords{b.size[channel], columns.high - columns.low, rows.high - rows.low, 1, b.size[sample]}
					t.movers.x.move(unsafe.Add(patch, t.staged.offset(&to)), unsafe.Add(x, t.x.offset(&from)), size)
				}
			}
		}
	}
}

// stageWhole returns a box of the job's input, which it copies to the patch unless that holds it already.
func (t *thread) stageWhole(b *box) view {
	x := t.x.part(t.group, t.panel)
	if t.preparePatch(); t.stagedBox != *b || t.stagedFrom != x {
		t.stagedBox, t.stagedFrom = *b, x
		t.movers.x.move(t.staged.ptr, unsafe.Add(x, t.x.offset(&b.from)), b.size)
	}
	return t.staged
}

// inputChannels returns how many a box of outputs reads.
func (t *thread) inputChannels(b *box) int {
	if t.depthwise {
		return b.size[channel]
	}
	return t.inputs
}

// preparePatch takes the patch's scratch, and sets up the moves to it, unless that is done.
func (t *thread) preparePatch() {
	if t.staged.ptr != nil {
		return
	}
	t.staged = t.patch.in(t.worker.Scratch(t.patch.bytes + t.Lanes*t.Size)) // the planar loop reads whole vectors
	x, size := t.x, t.patch.size
	for dim := column; dim <= slice; dim++ {
		if a := t.axis(dim); t.patch.apart[dim] {
			x.stride[dim] *= min(a.Stride, a.In) // a longer stride reaches no second input
		}
	}
	t.movers.x.prepare(t.worker, &t.staged, &x, size, [dims]bool{channel: !t.depthwise || t.panels() == 1 && !t.planar}, nil)
}

// pad writes the zeros of one tap's patch.
func (t *thread) pad(at unsafe.Pointer, b *box, rows, columns stretch) {
	pixel, line := t.staged.stride[column], t.staged.stride[row]
	planes := b.size[sample]
	if t.planar {
		planes *= t.patch.size[channel]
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
