package conv

import (
	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/internal/ints"
)

// A plan is how a call runs. It depends on nothing that depends on the number of threads.
type plan struct {
	bank
	method

	// source is the weights, packed or as given, and points their transform if that is packed.
	source, points view
	// slots is how many panels a thread keeps in scratch. With none, the loops read the source.
	slots int
	// stretch is how many inputs a slot holds the weights of. If that is not all, each job packs them anew.
	stretch int
	// chunk is the most terms of a sum that are done at a time, so that their weights stay in cache.
	chunk int
	// streamsWeights says that the source is packed and too large for the cache, so it is fetched ahead.
	streamsWeights bool

	blocking
	patch patch

	// slideLoop serves a depthwise bank, and slidesNarrow says that it takes the input and the output in their narrow dtype.
	slideLoop    func(*asm.SlideArgs)
	slidesNarrow bool
	// joinsTaps says that a transposed convolution takes a stride's worth of taps along the columns for more filters.
	joinsTaps                   bool
	readsInPlace, writesInPlace bool
	nanos                       int
}

func (c *call) choose(e *dispatch.Executor, packed *Packed) {
	// A transpose's bank may have the same shape, but its inputs are the packed form's filters.
	if packed != nil && (c.Transposed || !packed.suits(c.bank)) {
		packed = nil
	}
	c.chooseMethod(e.Caches, packed)
	depthwise, width := c.suitsDepthwise(), depthwiseWidth
	if c.planar {
		in, out := c.pixels()
		depthwise, width = c.suitsPlanarSlides(), int(float64(e.Caches.L2/8/c.Size*c.samples)/(in+out))
		width = min(max(width, 1), depthwiseWidth)
	}
	c.cut(depthwise, width, &c.w, &c.out, &c.bias, &c.residual)
	if depthwise && !c.mixes {
		c.x.stride[channel], c.x.group = c.x.group, 0
	}
	if depthwise {
		c.x.panel = c.Width * c.x.stride[channel]
	}
	if depthwise && packed != nil && packed.finite && c.slidesOverPadding() {
		c.skips = [2]bool{true, true}
	}
	if depthwise {
		c.chooseSlideLoop()
	}
	c.joinsTaps = !c.planar && c.suitsJoiningTaps()
	if c.joinsTaps {
		c.Width = c.outputs
	}
	c.chooseWeights(e.Caches, packed)
	c.chooseBlock(e.Caches)
	c.chooseSlots(e.Caches)

	terms, perTerm := c.taps()*c.inputs, c.Width*c.Size
	if c.chunk = terms; !c.depthwise && !c.planar && terms > e.Caches.L2/4/perTerm {
		c.chunk = max(e.Caches.L2/8/perTerm, 1)
	}
	c.readsInPlace = c.isNative(&c.x, c.laneDim()) && !c.joinsRows(c.block) && (!c.planar || c.suitsPlanarInPlace())
	// A job that may write its results twice must not do so over the residual.
	c.writesInPlace = c.isNative(&c.out, c.laneDim()) && c.phases() == 1 && !c.joinsTaps && (!c.overwritesResidual || c.chunk == terms && c.stretch == c.inputs && !c.winograd.applies())
}

// suitsPlanarSlides reports whether each sum reads one channel, with too few filters on it to fill a register tile.
func (b *bank) suitsPlanarSlides() bool { return b.inputs == 1 && b.outputs < b.Height }

// suitsPlanarInPlace reports whether planes are read so few times that a compact copy would not repay itself.
func (c *call) suitsPlanarInPlace() bool {
	if c.depthwise {
		return c.slidesOverPlanes()
	}
	adjacent := c.Transposed || c.axis(column).Stride == 1
	return adjacent && c.outputs <= 2*c.Height && (c.taps() == 1 || c.inputs == 1)
}

// laneDim returns the dim that runs along a vector.
func (c *call) laneDim() int {
	if c.planar {
		return column
	}
	return channel
}

// isNative reports whether the loops can take an image as it is, with a dim in the lanes.
func (c *call) isNative(v *view, dim int) bool {
	lanes := c.extent()[dim]
	if v == &c.x && dim == channel && !c.depthwise {
		lanes = c.inputs
	}
	return c.slidesNarrow && v != &c.residual || v.dtype == c.DType && (v.stride[dim] == c.Size || lanes == 1)
}

// chooseWeights finds their best form, and whether each thread must bring them into another.
func (c *call) chooseWeights(caches dispatch.Caches, packed *Packed) {
	c.source = c.w
	isPacked := packed != nil && !c.planar
	if isPacked {
		c.source = packed.panels
	}
	ready := c.source.dtype == c.DType && (isPacked || c.planar || c.isPanel(&c.source))
	if c.winograd.applies() {
		if ready = isPacked && packed.winograd == c.winograd.ofWeights(); ready {
			c.points = packed.points
		} else {
			c.points = c.winograd.pointsLayout(&c.bank)
		}
	}
	if !ready {
		c.slots = 1
	}
	c.streamsWeights = isPacked && ready && c.groups*max(2*c.source.group, c.points.group) > caches.L2
}

// isPanel reports whether weights as given are as good as packed: their filters are adjacent, and fit one panel, and their inputs are close.
func (c *call) isPanel(w *view) bool {
	return w.stride[channel] == c.Size && c.outputs <= c.Width && w.stride[sample] <= c.Width*c.Size && !c.joinsTaps
}

// chooseSlots decides how many panels to keep while the blocks go by, or how much of one if it is large.
func (c *call) chooseSlots(caches dispatch.Caches) {
	if c.stretch = c.inputs; c.slots == 0 {
		return
	}
	panel, room := c.slotLayout().panel, caches.L2/2
	if c.blockCount() > 1 {
		c.slots, room = min(max(2*caches.L2/(panel+c.points.panel), 1), c.groups*c.panels(), maxSlots), caches.L3/4
	}
	if panel > room && !c.winograd.applies() && !c.depthwise {
		c.slots, c.stretch = 1, ints.CeilDiv(c.inputs, ints.CeilDiv(panel, caches.L2/4))
	}
}

func (c *call) methodName() string {
	switch {
	case c.winograd.applies():
		return "Winograd"
	case c.planar:
		return "planes"
	case c.depthwise:
		return "depthwise sums"
	}
	return "direct sums"
}
