package conv

import (
	"math"
	"unsafe"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/internal/ints"
	"github.com/stridewise/stridewise/strided"
)

// The sliding loops serve convolutions whose filters each read one channel, or a few that share
// a vector. They keep the sums of several outputs along one dim in registers.

// slideDims returns the dim that they slide along, and the other dim of a plane.
func (c *call) slideDims() (along, across int) {
	if columns := c.axis(column).Out; c.planar || columns < 3 && c.axis(row).Out > columns {
		return row, column
	}
	return column, row
}

// overhang returns how much padding the outputs meet at either end, at most.
func (a *Axis) overhang() int { return max(a.Before, a.span(a.Out)-a.Before-a.In) }

// slidesOverPlanes reports whether the planar loop can read the input in place. It reads past the
// ends of a row and masks what it finds, so planes must follow each other with no gaps.
func (c *call) slidesOverPlanes() bool {
	columns, rows := c.axis(column), c.axis(row)
	dense := c.x.stride[column] == c.Size && c.x.stride[row] == columns.In*c.Size && c.x.stride[channel] == rows.In*c.x.stride[row]
	narrow := c.blocks[column] == 1 && columns.span(1) <= 2*c.Lanes && columns.overhang() <= c.Lanes
	return dense && narrow && columns.Stride == 1 && rows.In > 1 && c.skips[1]
}

// chooseSlides picks the loop, and lets it leave out the padding if it can.
func (c *call) chooseSlides() {
	along, _ := c.slideDims()
	if a := c.axis(along); c.maySkipPadding() && ints.CeilDiv(max(a.overhang(), 0), a.Stride) <= asm.MaxSkipped {
		c.skips = [2]bool{true, true}
	}
	switch narrow := c.narrowLoop(); {
	case c.planar:
		c.slideLoop = c.loops.Planar
	case c.mixes:
		c.slideLoop = c.loops.Mixing
	case narrow != nil && c.avoidsPadding(&box{size: c.extent()}):
		c.slideLoop, c.slidesNarrow = narrow, true
	default:
		c.slideLoop = c.loops.Depthwise
	}
}

// narrowLoop returns the loop, if any, that takes both images in their narrow dtype and leaves nothing to do afterwards.
func (c *call) narrowLoop() func(*asm.SlideArgs) {
	fits := func(v *view) bool { return v.dtype == c.x.dtype && v.stride[channel] == v.dtype.Size() }
	switch {
	case !fits(&c.x) || !fits(&c.out) || c.outputs%c.Lanes != 0 || c.Transposed || c.Activation.Op != nil:
	case c.x.dtype == strided.Float16:
		return c.loops.DepthwiseFloat16
	case c.x.dtype == strided.BFloat16:
		return c.loops.DepthwiseBFloat16
	}
	return nil
}

// sumDepthwise does the job's sums, on the input in place as far as it can.
func (t *thread) sumDepthwise(to *target) {
	var low, high int // the channels that are read in place
	if t.readsInPlace && t.avoidsPadding(&t.box) {
		high = t.box.size[channel]
	}
	if t.planar && high > 0 { // what lies before the first planes and after the last is not the input's
		edge := ints.CeilDiv(2*t.Lanes*t.Size, t.x.stride[channel])
		low, high = within(t.panel*t.Width-edge, 1, high, max(t.outputs-2*edge, 0))
	}
	var x source
	b, ends := t.box, [...]int{0, low, high, t.box.size[channel]}
	for i, from := range ends[:3] {
		switch b.from[channel], b.size[channel] = from, ends[i+1]-from; {
		case b.size[channel] == 0:
			continue
		case i == 1:
			t.findInPlace(&x, &b)
		default:
			t.findStaged(&x, &b)
		}
		t.slide(to, &x, &b)
	}
}

// listSlides returns the terms of each sum, by their tap across.
func (t *thread) listSlides(x *source) []asm.Slide {
	l := &x.terms.slides
	if len(*l) > 0 {
		return *l
	}
	along, across := t.slideDims()
	kernel, a, period := t.summedTaps(), t.axis(along), t.slidePeriod(x)
	for i := range kernel[across] {
		for n := range kernel[slice] * t.inputs {
			for phase := range min(period, kernel[along]) {
				taps := ints.CeilDiv(kernel[along]-phase, period)
				for done := 0; done < taps; {
					depth := ints.CeilDiv(taps-done, ints.CeilDiv(taps-done, asm.MaxSlide))
					tap := coords{slice: n / t.inputs, sample: n % t.inputs}
					tap[across], tap[along] = i, phase+done*period
					s := asm.Slide{A: x.tapOffset(&tap), B: t.weights.offset(&tap), Depth: depth, High: math.MaxInt}
					if s.Key = tap[sample] * t.Lanes * t.Size; x.inPlace {
						s.Low, s.High = within(tap[along]*a.Dilation-a.Before, a.Stride, a.Out+depth-1, a.In)
					}
					if x.inPlace && t.planar {
						s.Key = i * t.axis(column).Dilation * t.Size
					}
					*l, done = append(*l, s), done+depth
				}
			}
		}
	}
	return *l
}

// slidePeriod returns how many taps on is the one that meets the next output's input, or all of them if none does.
func (t *thread) slidePeriod(x *source) int {
	along, _ := t.slideDims()
	if a := t.axis(along); a.Stride%a.Dilation == 0 && (x.inPlace || t.patch.period[along] == 1) {
		return a.Stride / a.Dilation
	}
	return t.axis(along).Kernel
}

// loadKeys returns the table that the slides' keys point into: masks for the planar loop, and shuffles for the mixing one.
func (t *thread) loadKeys(x *source) unsafe.Pointer {
	keys, columns := &x.terms.keys, t.axis(column)
	switch {
	case *keys != nil:
	case t.planar:
		low, high, end := 0, t.Lanes, t.Lanes
		if x.inPlace {
			end = columns.span(columns.Out) + t.Lanes
			low, high = columns.Before, min(columns.Before+columns.In, end)
		}
		*keys = t.worker.Scratch(end * t.Size)
		words := unsafe.Slice((*int32)(*keys), end*t.Size/4)
		clear(words)
		for i := low * t.Size / 4; i < high*t.Size/4; i++ {
			words[i] = -1
		}
	case t.inputs > 1:
		*keys = t.worker.Scratch(t.inputs * t.Lanes * t.Size)
		lanes := unsafe.Slice((*int32)(*keys), t.inputs*t.Lanes)
		for input := range t.inputs {
			for lane := range t.Lanes {
				lanes[input*t.Lanes+lane] = int32(lane&-t.inputs + input)
			}
		}
	}
	return *keys
}

// slide computes a box of sums.
func (t *thread) slide(to *target, x *source, b *box) {
	along, _ := t.slideDims()
	a, slides := &t.slideArgs, t.listSlides(x)
	a.Slides, a.SlideCount, a.Keys = &slides[0], len(slides), t.loadKeys(x)
	a.AStride, a.CStride, a.ResidualStride = x.stride[along], to.out.stride[along], to.residual.stride[along]
	a.BStride = t.slidePeriod(x) * t.weights.stride[along]
	t.Activation.Clamp.Set(&a.TileArgs)
	for n := range b.size[sample] {
		if t.planar {
			t.slidePlanes(to, x, b, n)
		} else {
			t.slideStrips(to, x, b, n, slides)
		}
	}
}

// slideFrom runs the loop from an index in a box, and again at the next few along a dim.
func (t *thread) slideFrom(to *target, x *source, b *box, index *coords, dim, count int) {
	a, first := &t.slideArgs, b.from[channel]+index[channel]
	along, _ := t.slideDims()
	a.A, a.Shift, a.First = x.ptr, x.shift+x.offset(index), b.from[along]+index[along]
	a.C = unsafe.Add(to.out.address(index), b.from[channel]*to.out.stride[channel])
	a.Residual = advance(to.residual.address(index), b.from[channel]*to.residual.stride[channel])
	a.B, a.Start = unsafe.Add(t.weights.ptr, first*t.weights.stride[channel]), unsafe.Add(to.bias, first*t.Size)
	a.Repeats, a.ANext, a.CNext, a.ResidualNext = count-1, x.stride[dim], to.out.stride[dim], to.residual.stride[dim]
	if a.BNext, a.StartNext = 0, 0; dim == channel {
		a.BNext, a.StartNext = t.weights.stride[channel], t.Size
	}
	dispatch.Call(t.slideLoop, a)
}

// stripSize cuts lines into strips so narrow that the inputs which adjacent lines share stay in the nearest cache.
func (t *thread) stripSize(all int) (pixels, channels int) {
	along, across := t.slideDims()
	a, lines, room := t.axis(along), t.axis(across), t.caches.L1*3/4
	held := min(lines.span(1), 4*lines.Kernel) + min(lines.Stride, lines.Kernel)
	perPixel := (held*t.kernel[2]*min(a.Stride, a.Kernel) + 2) * t.Size
	channels = max(room/(perPixel*(asm.SlideRows+2)+t.taps()*t.inputs*t.Size), t.Lanes)
	channels = ints.RoundUp(ints.CeilDiv(all, ints.CeilDiv(all, channels)), t.Lanes)
	return max(room/(perPixel*channels*asm.SlideRows), 1) * asm.SlideRows, channels
}

// slideStrips goes down each strip. A line beside the padding takes only the slides that meet inputs.
func (t *thread) slideStrips(to *target, x *source, b *box, n int, slides []asm.Slide) {
	along, across := t.slideDims()
	a, lines, perTap := &t.slideArgs, t.axis(across), len(slides)/t.summedTaps()[across]
	pixels, channels := t.stripSize(b.size[channel])
	var plain, past int // the lines that meet no padding
	if past = b.size[across]; x.inPlace {
		plain, past = lines.interior(b.from[across], b.size[across])
	}
	for index := (coords{sample: n}); index[along] < b.size[along]; index[along] += pixels {
		for index[channel] = 0; index[channel] < b.size[channel]; index[channel] += channels {
			a.Rows, a.Columns = min(pixels, b.size[along]-index[along]), min(channels, b.size[channel]-index[channel])
			for line := 0; line < b.size[across]; {
				low, high, count := 0, len(slides), past-plain
				if line < plain || line >= past {
					low, high = within((b.from[across]+line)*lines.Stride-lines.Before, lines.Dilation, lines.Kernel, lines.In)
					low, high, count = low*perTap, high*perTap, 1
				}
				index[across], a.Slides, a.SlideCount = line, &slides[min(low, len(slides)-1)], high-low
				t.slideFrom(to, x, b, &index, across, count)
				line += count
			}
		}
	}
}

// slidePlanes runs the planar loop. That works on several rows at once, so it takes a single one as a column of vectors.
func (t *thread) slidePlanes(to *target, x *source, b *box, n int) {
	a, index := &t.slideArgs, coords{sample: n}
	a.Rows, a.Columns, a.KeyBits = b.size[row], b.size[column], 0
	if x.inPlace {
		a.KeyBits = -1
	} else if vectors := a.Columns / t.Lanes; a.Rows == 1 && t.summedTaps()[row] == 1 && vectors > 1 {
		bytes := t.Lanes * t.Size
		a.Rows, a.Columns, a.AStride, a.CStride, a.ResidualStride = vectors, t.Lanes, bytes, bytes, bytes
		t.slideFrom(to, x, b, &index, channel, b.size[channel])
		a.Rows, a.Columns, index[column] = 1, b.size[column]%t.Lanes, vectors*t.Lanes
	}
	if a.Columns > 0 {
		t.slideFrom(to, x, b, &index, channel, b.size[channel])
	}
}
