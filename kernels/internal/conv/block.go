package conv

import (
	"math"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/internal/ints"
)

// A blocking cuts each dim of the output into blocks, of whole units and as equal as they can be.
type blocking struct {
	unit, units   coords // its size, and how many cover the dim
	block, blocks coords // the largest size, and how many there are
}

// cutDim gives a dim of some size that many blocks.
func (b *blocking) cutDim(dim, size, blocks int) {
	b.blocks[dim], b.block[dim] = blocks, min(ints.CeilDiv(b.units[dim], blocks)*b.unit[dim], size)
}

// start returns where a block begins.
func (b *blocking) start(dim, block int) int {
	return int(int64(block)*int64(b.units[dim])/int64(b.blocks[dim])) * b.unit[dim]
}

func (b *blocking) blockCount() int {
	return b.blocks[column] * b.blocks[row] * b.blocks[slice] * b.blocks[sample]
}

func (c *call) jobs() int { return c.blockCount() * c.groups * c.panels() }

// chooseBlock finds the largest block that suits the caches.
func (c *call) chooseBlock() {
	size, units, room := c.extent(), c.chooseUnit(), c.caches.L2/2
	if c.winograd.applies() {
		room = math.MaxInt // its points take more
	}
	for dim := column; dim < dims; dim++ {
		c.units[dim] = ints.CeilDiv(size[dim], c.unit[dim])
	}
	for ; ; units /= 2 {
		c.shapeBlock(&size, units)
		if c.patch = c.patchFor(c.block); c.patch.bytes <= room || units <= 1 || c.neverStages() {
			break
		}
	}

	// A few jobs go better on an even number of threads if their number is even too.
	const few, worthSharing = 12, 15_000
	roomy := c.nanos > worthSharing && (!c.winograd.applies() || c.tilesIn(c.winograd, &c.block) >= 2*c.Height)
	for dim := sample; dim >= column && roomy && c.jobs()%2 == 1 && c.jobs() < few; dim-- {
		if c.blocks[dim] < c.units[dim] {
			c.cutDim(dim, size[dim], c.blocks[dim]+1)
			c.patch = c.patchFor(c.block)
		}
	}
}

// neverStages reports whether every block is read in place.
func (c *call) neverStages() bool {
	all := box{size: c.extent()}
	return !c.Transposed && !c.planar && c.isNative(&c.x, c.laneDim()) && c.avoidsPadding(&all)
}

// chooseUnit sets the pixels that a block is a multiple of, and returns how many such units it should have.
func (c *call) chooseUnit() (units int) {
	c.unit = coords{1, 1, 1, 1, 1}
	if c.winograd.applies() {
		c.unit[column], c.unit[row] = c.winograd[0].Outputs()*c.Axes[0].Dilation, c.winograd[1].Outputs()*c.Axes[1].Dilation
		if c.winograd[1] == asm.Untransformed {
			c.unit[column] *= c.Height
		}
		return max(c.winograd.tilesPerBlock(&c.bank, c.caches)/c.tilesIn(c.winograd, &c.unit), 1)
	}
	pixels := c.pixelsPerBlock()
	if c.unit[column] = 2 * c.Height; c.depthwise {
		c.unit[column] = asm.SlideRows
	}
	if c.planar {
		c.unit[column] = 4 * c.Lanes
	}
	if c.Transposed { // each tap should still reach that many outputs, as far as their scratch allows
		const mostGrowth = 8
		stride := c.axis(column).Stride
		if !c.joinsTaps {
			stride = min(stride, mostGrowth)
		}
		c.unit[column], pixels = c.unit[column]*stride, max(pixels, 8*c.Height*stride)
	}
	c.unit[column] = min(c.unit[column], c.axis(column).Out)
	return max(pixels/c.unit[column], 1)
}

// pixelsPerBlock returns how many outputs a block of direct sums should have.
func (c *call) pixelsPerBlock() int {
	filters := min(c.outputs, c.Width)
	pixels, terms := c.caches.L2/4/((c.patchChannels()+filters)*c.Size), c.inputs*c.taps()
	if c.depthwise {
		const productsPerCall = 1 << 22                     // so that the runtime soon gets its turn
		unfilled := max(c.Lanes/c.extent()[c.laneDim()], 1) // part of a vector takes as long as all of it
		return min(4*pixels, productsPerCall/terms/filters/unfilled)
	}
	if c.Transposed { // it takes one tap at a time, to only some of the outputs
		terms = c.inputs
	}
	const productsPerJob = 1 << 24 // so that threads have enough jobs to share
	return max(min(pixels, productsPerJob/terms/c.Width), 8*c.Height)
}

// shapeBlock gives the block about that many units. It takes whole rows, unless they leave room for
// so few that most of a patch would be shared with the next, and several samples only if they are whole.
func (c *call) shapeBlock(size *coords, units int) {
	c.block, c.blocks = coords{min(c.Width, c.outputs), 1, 1, 1, 1}, *size
	for _, dim := range [...]int{column, row, sample} {
		room, all, blocks := units, c.units[dim], 1
		if dim == column {
			const fewest = 3 // or the last block could be a sliver
			room = max(units/min(size[row], ints.CeilDiv(2*c.kernel[1]-1, c.unit[row])), min(units, fewest))
		}
		if all > room+room/2 {
			blocks = ints.CeilDiv(all, room)
		}
		c.cutDim(dim, size[dim], blocks)
		if units = max(units/ints.CeilDiv(all, blocks), 1); dim == row && c.blocks[column]*c.blocks[row] > 1 {
			break
		}
	}
}
