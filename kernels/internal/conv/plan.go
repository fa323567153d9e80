package conv

import (
	"math"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/internal/ints"
)

// A plan is how a call runs. It depends on nothing that depends on the number of threads.
type plan struct {
	bank
	// planar puts a row's pixels in a vector's lanes, rather than a pixel's channels.
	planar   bool
	winograd winograd

	// source is the weights, packed or as given, and points their transform if that is packed.
	source, points view
	// slots is how many panels a thread keeps in scratch. With none, the loops read the source.
	slots int
	// chunk is the most terms of a sum that are done at a time, so that their weights stay in cache.
	chunk int
	// streamsWeights says that the source is packed and too large for the cache, so it is fetched ahead.
	streamsWeights bool

	block, blocks coords // the size of a block, and how many there are
	patch         patch

	// skips marks the dims along which products with padding are left out. That takes weights that are known to be finite.
	skips [dims]bool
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
	c.chooseMethod(e, packed)
	depthwise, width := c.suitsDepthwise(), depthwiseWidth
	if c.planar { // too few filters on one channel would not fill a register tile
		in, out := c.pixels()
		depthwise, width = c.inputs == 1 && c.outputs < c.Height, int(float64(e.Caches.L2/8/c.Size*c.samples)/(in+out))
		width = min(max(width, 1), depthwiseWidth)
	}
	c.cut(depthwise, width, &c.w, &c.out, &c.bias, &c.residual)
	if depthwise && !c.mixes {
		c.x.stride[channel], c.x.group = c.x.group, 0
	}
	if depthwise {
		c.x.panel = c.Width * c.x.stride[channel]
	}
	if packed != nil && packed.finite {
		c.chooseSkips()
	}
	c.joinsTaps = !c.planar && c.suitsJoiningTaps()
	if c.joinsTaps {
		c.Width = c.outputs
	}
	c.chooseWeights(e.Caches, packed)
	c.chooseBlock(e.Caches)

	terms, perTerm := c.taps()*c.inputs, c.Width*c.Size
	if c.chunk = terms; !c.depthwise && !c.planar && terms > e.Caches.L2/4/perTerm {
		c.chunk = max(e.Caches.L2/8/perTerm, 1)
	}
	c.readsInPlace = c.isNative(&c.x) && !c.joinsRows(c.block) && (!c.planar || c.suitsPlanarInPlace())
	// A job that may write its results twice must not do so over the residual.
	c.writesInPlace = c.isNative(&c.out) && c.phases() == 1 && !c.joinsTaps && (!c.overwritesResidual || c.chunk == terms && !c.winograd.applies())
}

// chooseMethod picks the one that should be quickest.
func (c *call) chooseMethod(e *dispatch.Executor, packed *Packed) {
	least := c.directCycles()
	if w := winogradFor(&c.Problem, &c.bank); w.applies() {
		// Smaller tiles read fewer of the weights' points, and waste less at the edges.
		smaller := func(axes ...int) winograd { return w.replacing(asm.FourOutputs, asm.TwoOutputs, axes...) }
		for _, w := range [...]winograd{w, smaller(0), smaller(1), smaller(0, 1)} {
			if cycles := c.winogradCycles(w, e.Caches, packed != nil && packed.winograd == w.ofWeights()); cycles < least {
				c.winograd, least = w, cycles
			}
		}
	}
	if c.loops.Planar != nil {
		if cycles := c.planarCycles(); cycles < least {
			c.winograd, c.planar, least = winograd{}, true, cycles
		}
	}
	const cyclesPerNano = 3
	c.nanos = int(min(least/cyclesPerNano, math.MaxInt32))
}

// chooseSkips marks the dims whose padding is worth skipping. A register tile then takes the edges apart, in shorter rows.
func (c *call) chooseSkips() {
	if c.depthwise {
		c.skips[column] = c.slidesOverPadding()
		c.skips[row] = c.skips[column]
		return
	}
	size := c.extent()
	for dim := column; dim <= row && !c.winograd.applies(); dim++ {
		a, least := c.axis(dim), 0.03
		if reach := a.span(1); a.overhang() >= reach || a.In < a.Dilation || dim == c.laneDim() {
			continue // some output might have no tap left
		}
		share := 0.0 // of the products that are with padding
		for _, padding := range [...]int{a.Before, a.span(a.Out) - a.Before - a.In} {
			p := float64(max(padding, 0))
			share += p / float64(a.Stride) * (p/float64(a.Dilation) + 1) / 2 / float64(a.Out) / float64(a.Kernel)
		}
		c.skips[dim] = share > least && (c.planar || max(size[column+row-dim], c.samples) >= 4)
	}
}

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

// isNative reports whether the loops can take an image as it is.
func (c *call) isNative(v *view) bool {
	lanes := c.extent()[c.laneDim()]
	if v == &c.x && !c.planar && !c.depthwise {
		lanes = c.inputs
	}
	return v.dtype == c.DType && (v.stride[c.laneDim()] == c.Size || lanes == 1)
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
	c.streamsWeights = isPacked && ready && c.groups*c.source.group > caches.L2/2
}

// isPanel reports whether weights as given are as good as packed: their filters are adjacent, and fit one panel, and their inputs are close.
func (c *call) isPanel(w *view) bool {
	return w.stride[channel] == c.Size && c.outputs <= c.Width && w.stride[sample] <= c.Width*c.Size && !c.joinsTaps
}

// chooseBlock finds the largest block that suits the caches, and how many panels to keep while the blocks go by.
func (c *call) chooseBlock(caches dispatch.Caches) {
	unit, units, room := c.blockUnits(caches)
	for ; ; units /= 2 {
		c.shapeBlock(unit, units)
		if c.patch.bytes <= room || units <= 1 {
			break
		}
	}
	if c.slots > 0 && c.blockCount() > 1 {
		panel := c.slotLayout().panel + c.points.panel
		c.slots = min(max(2*caches.L2/panel, 1), c.groups*c.panels(), maxSlots)
	}
}

// blockUnits returns the pixels that a block is a multiple of, how many such units it
// should have, and the most bytes that its patch should take.
func (c *call) blockUnits(caches dispatch.Caches) (unit coords, units, room int) {
	unit = coords{1, 1, 1, 1, 1}
	if c.winograd.applies() {
		unit[column], unit[row] = c.winograd[0].Outputs()*c.Axes[0].Dilation, c.winograd[1].Outputs()*c.Axes[1].Dilation
		return unit, max(c.winograd.tilesPerBlock(&c.bank, caches)/c.tilesIn(c.winograd, &unit), 1), math.MaxInt
	}
	perPixel := (c.patchChannels() + min(c.outputs, c.Width)) * c.Size
	units = max(caches.L2/4/perPixel, 8*c.Height)
	if c.depthwise {
		const productsPerCall = 1 << 22 // so that the runtime soon gets its turn
		units = min(4*units, productsPerCall/c.taps()/c.inputs/min(c.outputs, c.Width))
	} else {
		const productsPerJob = 1 << 23 // so that threads have enough jobs to share
		taps := c.taps()
		if c.Transposed { // it takes one tap at a time, to only some of the outputs
			taps = 1
		}
		units = min(units, max(productsPerJob/taps/c.inputs/c.Width, 8*c.Height))
	}
	if c.planar {
		unit[column] = 4 * c.Lanes
	}
	if c.Transposed { // each tap should still reach that many outputs, as far as their scratch allows
		const mostGrowth = 8
		stride := min(c.axis(column).Stride, mostGrowth)
		if c.joinsTaps {
			stride = c.axis(column).Stride
		}
		unit[column], units = unit[column]*stride, max(units, 8*c.Height*stride)
	}
	return unit, max(units/unit[column], 1), caches.L2 / 2
}

// shapeBlock gives the block about that many units. It takes whole rows, unless they leave room for
// so few that most of a patch would be shared with the next, and several samples only if they are whole.
func (c *call) shapeBlock(unit coords, units int) {
	size := c.extent()
	c.block, c.blocks = coords{min(c.Width, c.outputs), 1, 1, 1, 1}, size
	for _, dim := range [...]int{column, row, sample} {
		room, all := units, ints.CeilDiv(size[dim], unit[dim])
		if dim == column {
			room /= min(size[row], ints.CeilDiv(2*c.kernel[1]-1, unit[row]), units)
		}
		n := all
		if all > room+room/2 {
			n = ints.CeilDiv(all, ints.CeilDiv(all, room))
			if tall := 2 * c.Height; dim == column && n > 2*tall {
				n = min(ints.RoundUp(n, tall), all)
			}
		}
		c.block[dim] = min(n*unit[dim], size[dim])
		c.blocks[dim] = ints.CeilDiv(size[dim], c.block[dim])
		if units = max(units/n, 1); dim == row && c.blocks[column]*c.blocks[row] > 1 {
			break
		}
	}
	c.patch = c.patchFor(c.block)
}

func (c *call) blockCount() int {
	return c.blocks[column] * c.blocks[row] * c.blocks[slice] * c.blocks[sample]
}

func (c *call) jobs() int { return c.blockCount() * c.groups * c.panels() }

func (c *call) method() string {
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
