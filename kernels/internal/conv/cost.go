package conv

import (
	"math"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/internal/ints"
)

// These are rough cycles for one vector, on a core that starts two multiplies a cycle.
// They need only be good enough to tell which method is clearly quicker.
const (
	toLoad       = 0.6 // a factor in a register tile
	toStraddle   = 2.0 // a load that crosses cache lines
	toWait       = 4.0 // for a sum's last multiply
	toSlide      = 0.8 // a multiply in a sliding loop
	toSlidePlane = 1.0
	toStore      = 3.0
	toCopy       = 2.5
	toTranspose  = 5.5
	toGather     = 8.0
	toFetch      = 4.0  // a cache line from past the second cache
	toFetchFar   = 16.0 // one from past the third
	toTransform  = 3.5  // a vector of Winograd's points
)

// These are cycles for a whole row, job or call.
const (
	toPad       = 7.0 // a row of a plane
	toStartRow  = 48.0
	toStartJob  = 800.0 // also for each part of a job that sums other taps
	toStartCall = 4000.0
)

// The estimates are for a call whose bank has not been cut.

// pixels returns how many the input and the output have.
func (c *call) pixels() (in, out float64) {
	in, out = float64(c.samples), float64(c.samples)
	for _, a := range c.Axes {
		in, out = in*float64(a.In), out*float64(a.Out)
	}
	return in, out
}

// places returns at how many pixels the kernel is applied, and how many of them make a row.
func (c *call) places() (all float64, columns int) {
	in, out := c.pixels()
	if c.Transposed {
		return in, max(c.Axes[0].In, 1)
	}
	return out, c.Axes[0].Out
}

func (c *call) vectors(elements int) float64 { return float64(ints.CeilDiv(elements, c.Lanes)) }

// tileCycles estimates one step of the sums in the register tiles of a matrix, given the time to load a vector of B.
func (c *call) tileCycles(rows float64, columns int, load float64) float64 {
	strips := float64(ints.CeilDiv(columns, c.Width))
	vectors, height := c.vectors(columns)/strips, c.Height
	if 2*int(vectors)*c.Lanes <= c.Width {
		height *= 2
	}
	tile := func(rows int) float64 { return max(float64(rows)*vectors/2, float64(rows)*toLoad+vectors*load, toWait) }
	tallest := math.Floor(rows / float64(height))
	cycles := tallest * tile(height)
	for left := int(rows - tallest*float64(height)); left > 0; {
		next := left
		if height > c.Height { // narrow tiles come in fewer heights
			next &= -left
		}
		cycles, left = cycles+tile(next), left-next
	}
	return strips * cycles
}

// cheapestRows returns which of some sizes makes the best rows for the register tiles, and the time of a step for each pixel.
func (c *call) cheapestRows(sizes ...float64) (best int, cycles float64) {
	const gain = 0.9 // that the later ones must bring, as their pixels lie further apart
	for i, rows := range sizes {
		if i == 0 || rows > 1 {
			if each := c.tileCycles(rows, c.outputs, toLoad) / rows; i == 0 || each < gain*cycles {
				best, cycles = i, each
			}
		}
	}
	return best, cycles
}

// movingCycles estimates the time to bring some channels of an image into vectors along a dim, or back.
func (c *call) movingCycles(v *view, dim int, pixels float64, channels int) float64 {
	each := toTranspose
	switch stride := v.stride[dim]; {
	case stride != v.dtype.Size() && stride != 0:
		if channels < 4 { // too few for a transpose in registers
			each = toGather
		}
	case v.dtype != c.DType:
		each = toCopy
	default:
		each = 0
	}
	return each * pixels * float64(channels) / float64(c.Lanes)
}

// imageCycles is movingCycles for the whole input and output, with channels in the lanes.
func (c *call) imageCycles(groups, inputs, filters int) float64 {
	in, out := c.pixels()
	places, _ := c.places()
	in = min(in, places*float64(c.taps()))
	moving := c.movingCycles(&c.x, channel, in, inputs) + c.movingCycles(&c.out, channel, out, filters)
	return float64(groups) * (moving + out*c.vectors(filters)*toStore + toStartJob)
}

// weightCycles estimates the time to read some vectors of weights once.
func (c *call) weightCycles(vectors float64) float64 {
	switch bytes := vectors * float64(c.Lanes*c.Size); {
	case bytes > float64(c.caches.L3/2):
		return bytes / cacheLine * toFetchFar
	case bytes > float64(c.caches.L2):
		return bytes / cacheLine * toFetch
	}
	return 0
}

// packingCycles estimates the time to bring the weights into panels.
func (c *call) packingCycles() float64 {
	w := &c.w
	if c.packed != nil {
		w = &view{dtype: w.dtype}
	}
	return float64(c.groups) * c.movingCycles(w, channel, float64(c.taps()*c.inputs), c.outputs)
}

// directCycles estimates the time of direct sums with channels in the lanes.
func (c *call) directCycles(skips [2]bool) float64 {
	places, columns := c.places()
	taps, inputs := float64(c.taps()), float64(c.inputs)
	if c.suitsDepthwise() {
		groups, channels := c.outputs, c.groups
		if c.mixes {
			groups, channels = 1, c.groups*c.outputs
		}
		if c.Transposed {
			taps *= 1 + toStore/toSlide
		}
		return float64(groups)*places*c.vectors(channels)*taps*inputs*toSlide + c.imageCycles(groups, channels, channels)
	}
	filters := c.outputs
	if joined := min(c.axis(column).Stride, c.kernel[0]); c.suitsJoiningTaps() {
		filters, taps = filters*joined, taps/float64(joined)
	}
	var sums float64
	if c.Transposed {
		sums = taps * (inputs*c.tileCycles(places, filters, toLoad) + places*c.vectors(filters)*toStore + places/float64(columns)*toStartRow)
	} else {
		sums = c.partsCycles(skips)
	}
	groups := float64(c.groups)
	return max(groups*sums, c.weightCycles(groups*taps*inputs*c.vectors(filters))) + c.packingCycles() + c.imageCycles(c.groups, c.inputs, c.outputs)
}

// A band is the parts of an axis whose sums have about the same number of taps.
type band struct{ parts, width, taps float64 }

// bands returns the outputs that meet no padding and those that do, or all as the first if that is not skipped.
func (a *Axis) bands(skips bool) [2]band {
	out, taps, stride, dilation := float64(a.Out), float64(a.Kernel), float64(a.Stride), float64(a.Dilation)
	if !skips {
		return [2]band{{1, out, taps}}
	}
	edge := min(math.Ceil(float64(a.Before)/stride)+math.Ceil(float64(max(a.span(a.Out)-a.Before-a.In, 0))/stride), out)
	width, lost := min(max(dilation/stride, 1), edge), (float64(a.overhang())/dilation+1)/2
	return [2]band{{min(out-edge, 1), out - edge, taps}, {edge / width, math.Round(width), max(taps-lost, 1)}}
}

// linesPerBlock estimates how many rows of the output a block of direct sums has, in all its samples.
func (c *call) linesPerBlock() float64 {
	lines := float64(max(c.pixelsPerBlock()/c.Axes[0].Out, 1))
	if c.groups*c.panels() == 1 && c.Axes[2].Out == 1 { // there are at least two jobs
		lines = min(lines, math.Ceil(float64(c.Axes[1].Out)*float64(c.samples)/2))
	}
	return lines
}

// partsCycles estimates the time of one group's products.
func (c *call) partsCycles(skips [2]bool) (cycles float64) {
	fetch := toLoad * c.vectors(c.outputs) // each part reads the weights anew
	if c.taps()*c.inputs > c.caches.L2/2/(min(c.Width, c.outputs)*c.Size) {
		fetch *= toFetch / toLoad
	}
	lines, samples := c.linesPerBlock(), float64(c.samples)
	together := min(max(math.Floor(lines/float64(c.Axes[1].Out)), 1), samples)
	blocks := float64(c.Axes[2].Out) * samples / together
	for _, x := range c.Axes[0].bands(skips[0]) {
		for _, y := range c.Axes[1].bands(skips[1]) {
			if x.parts*y.parts == 0 {
				continue
			}
			cuts := math.Ceil(y.width / lines)
			y.parts, y.width = y.parts*cuts, math.Ceil(y.width/cuts)
			pixels, columns := x.width*y.width*together, x.width
			if !skips[0] && c.suitsJoiningRows(c.Axes[0].Out) {
				columns *= y.width
			}
			_, each := c.cheapestRows(columns, y.width, together)
			steps := x.taps * y.taps * float64(c.kernel[2]) * float64(c.inputs)
			cycles += x.parts * y.parts * blocks * (steps*max(pixels*each, fetch) + toStartJob*math.Ceil(float64(c.outputs)/float64(c.Width)))
		}
	}
	if !skips[0] && c.Axes[0].overhang() > 0 || !skips[1] && c.Axes[1].overhang() > 0 {
		in, _ := c.pixels()
		cycles += in * float64(c.inputs) / float64(c.Lanes) * toCopy
	}
	return cycles
}

// planarCycles estimates the time of direct sums with pixels in the lanes.
func (c *call) planarCycles() float64 {
	in, out := c.pixels()
	places, columns := c.places()
	rows, taps, inputs, filters := places/float64(columns), float64(c.taps()), float64(c.inputs), float64(c.outputs)
	vectors, a, lines := rows*c.vectors(columns), c.axis(column), in/float64(max(c.axis(column).In, 1))
	in = min(in, places*taps)
	moving := c.movingCycles(&c.x, column, in, c.inputs) + c.movingCycles(&c.out, column, out, c.outputs) + vectors*filters*toStore
	staging := inputs * (in/float64(c.Lanes)*toCopy + lines*toPad)
	switch {
	case a.Stride == 1:
	case c.Transposed:
		moving += out * filters / float64(c.Lanes) * toGather * float64(min(a.Stride, c.Lanes)) / 2
	default:
		staging = inputs * (in/float64(c.Lanes)*toGather + lines*toPad*float64(min(a.Stride, a.Kernel)))
	}
	sums := rows*taps*inputs*c.tileCycles(filters, columns, toStraddle) + rows*toStartRow + toStartJob
	if c.suitsPlanarSlides() {
		sharers := float64(min(ints.CeilDiv(c.summedTaps()[row], c.axis(row).Stride), asm.MaxSlide))
		sums = vectors*filters*taps*max(toSlidePlane, toStraddle/sharers) + filters*toStartRow
		if c.packed != nil && c.isNative(&c.x, column) && a.Stride == 1 && c.axis(row).In > 1 {
			staging = 0
		}
	}
	weights := c.weightCycles(float64(c.groups) * taps * inputs * filters / float64(c.Lanes))
	if c.Transposed { // each tap reads a little of every line of the weights
		sums += taps * (vectors*filters*toStore + rows*toStartRow)
		weights *= min(taps, float64(c.Lanes))
	}
	return float64(c.groups)*(sums+moving+staging) + weights
}

// winogradCycles estimates the time of Winograd's method.
func (c *call) winogradCycles(w winograd) float64 {
	size, groups, depth := c.extent(), float64(c.groups), float64(c.kernel[2]*c.inputs)
	tiles, points, weights := float64(c.tilesIn(w, &size)), float64(w.allPoints()), groups*depth*c.vectors(c.outputs)
	for axis, s := range w {
		if n := size[column+axis]; endsSmall(s, n) {
			points *= 1 - float64(s.Points()-s.Smaller().Points())/float64(s.Points()*ints.CeilDiv(n, s.Outputs()))
		}
	}
	blocks := float64(size[slice]) // at least, as a block has only one slice
	read := float64((w[0].Weights() - w[0].First()) * (w[1].Weights() - w[1].First()))
	products := max(groups*points*depth*c.tileCycles(tiles/blocks, c.outputs, toLoad), c.weightCycles(read*weights)) * blocks
	if c.packed == nil || c.packed.winograd != w.ofWeights() {
		all := w[0].Weights() * w[1].Weights()
		if all*min(c.Width, c.outputs)*c.Size > c.caches.L3/4/(c.kernel[2]*c.inputs) {
			return math.Inf(1) // one panel's points would be too much scratch
		}
		products += float64(all)*weights*toTransform + c.packingCycles()
	}
	transforms := tiles * points * toTransform * (float64(c.kernel[2])*c.vectors(c.inputs) + c.vectors(c.outputs))
	return products + groups*transforms + (groups+5)*toStartJob + c.imageCycles(c.groups, c.inputs, c.outputs)
}
