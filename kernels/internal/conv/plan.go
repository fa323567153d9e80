package conv

import "github.com/stridewise/stridewise/asm"

// A plan is how a call runs. It depends on nothing that depends on the number of threads.
type plan struct {
	bank
	method

	// source is the weights, packed or as given, and points their transform if that is packed.
	source, points view
	// slots is how many panels a thread keeps in scratch. With none, the loops read the source.
	slots int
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

// makePlan settles all else, given the method.
func (c *call) makePlan() {
	c.cutPanels()
	if c.depthwise {
		c.chooseSlides()
	}
	c.chooseWeights()
	c.chooseBlock()
	c.chooseSlots()

	terms, perTerm := c.taps()*c.inputs, c.Width*c.Size
	if c.chunk = terms; !c.depthwise && !c.planar && terms > c.caches.L2/4/perTerm {
		c.chunk = max(c.caches.L2/8/perTerm, 1)
	}
	c.readsInPlace = c.isNative(&c.x, c.laneDim()) && !c.joinsRows(c.block) && (!c.planar || c.suitsPlanarInPlace())
	// Tiles jump among the rows of an image, so one that lies far away is fetched sooner by a plain copy.
	if in, _ := c.pixels(); c.winograd.applies() && in*float64(c.groups*c.inputs*c.Size) > float64(c.caches.L3/4) {
		c.readsInPlace = false
	}
	// A job that may write its results twice must not do so over the residual.
	writesOnce := c.chunk == terms && !c.winograd.applies()
	c.writesInPlace = c.isNative(&c.out, c.laneDim()) && c.phases() == 1 && !c.joinsTaps && (writesOnce || !c.overwritesResidual)
}

// cutPanels cuts the bank, and the views with it.
func (c *call) cutPanels() {
	depthwise, width := c.suitsDepthwise(), depthwiseWidth
	if c.planar { // a job takes as many whole planes as suit the cache
		in, out := c.pixels()
		planes := float64(c.caches.L2/8/c.Size) * float64(c.samples) / (in + out)
		depthwise, width = c.suitsPlanarSlides(), min(max(int(planes), 1), width)
	}
	c.cut(depthwise, width, &c.w, &c.out, &c.bias, &c.residual)
	if depthwise {
		if !c.mixes {
			c.x.stride[channel], c.x.group = c.x.group, 0
		}
		c.x.panel = c.Width * c.x.stride[channel]
	}
	if c.joinsTaps = !c.planar && c.suitsJoiningTaps(); c.joinsTaps {
		c.Width = c.outputs
	}
}

// maySkipPadding reports whether the weights are known to be finite, so that their products with padding are zeros.
func (c *call) maySkipPadding() bool { return c.packed != nil && c.packed.finite }

// suitsPlanarSlides reports whether each sum reads one channel, with too few filters on it to fill a register tile.
func (b *bank) suitsPlanarSlides() bool {
	return b.inputs == 1 && b.outputs < b.Height && b.taps() <= mostSlidTaps
}

// suitsPlanarInPlace reports whether the loops can read the planes where they are, and a compact copy would not repay itself.
func (c *call) suitsPlanarInPlace() bool {
	if c.depthwise {
		return c.slidesOverPlanes()
	}
	adjacent := c.Transposed || c.axis(column).Stride == 1
	return adjacent && c.outputs <= 2*c.Height && c.taps() == 1
}

// laneDim returns the dim that runs along a vector.
func (c *call) laneDim() int {
	if c.planar {
		return column
	}
	return channel
}

// isNative reports whether the loops can take an image as it is, with a dim in the lanes. v points to one of the call's own views.
func (c *call) isNative(v *view, dim int) bool {
	lanes := c.extent()[dim]
	if v == &c.x && dim == channel && !c.depthwise {
		lanes = c.inputs
	}
	return c.slidesNarrow && v != &c.residual || v.dtype == c.DType && (v.stride[dim] == c.Size || lanes == 1)
}

// chooseWeights finds their best form, and whether each thread must bring them into another.
func (c *call) chooseWeights() {
	c.source = c.w
	isPacked := c.packed != nil && !c.planar
	if isPacked {
		c.source = c.packed.panels
	}
	ready := c.source.dtype == c.DType && (isPacked || c.planar)
	if c.winograd.applies() {
		if ready = isPacked && c.packed.winograd == c.winograd.ofWeights(); ready {
			c.points = c.packed.points
		} else {
			c.points = c.winograd.pointsLayout(&c.bank)
		}
	}
	if !ready {
		c.slots = 1
	}
	c.streamsWeights = isPacked && ready && c.groups*max(2*c.source.group, c.points.group) > c.caches.L2
}

// chooseSlots decides how many panels to keep while the blocks go by.
func (c *call) chooseSlots() {
	if c.slots > 0 && c.blockCount() > 1 {
		bytes := c.slotLayout().panel + c.points.panel
		c.slots = min(max(2*c.caches.L2/bytes, 1), c.groups*c.panels(), maxSlots)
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
