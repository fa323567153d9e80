package conv

import (
	"math"

	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/internal/ints"
)

// These are rough cycles for one vector, on a core that starts two multiplies a cycle.
// They need only be good enough to tell which method is clearly quicker.
const (
	toMultiply  = 0.5  // in a register tile
	toSlide     = 0.75 // in the depthwise loop
	toStraddle  = 1.5  // a multiply whose load is its own, and crosses cache lines
	toCopy      = 3
	toTranspose = 10
	toGather    = 16
	toFetch     = 4 // a cache line from past the second cache, and twice that from past the third

	// Winograd's transforms, for each vector of points.
	toTransformInput  = 3
	toTransformWeight = 8
	toTransformOutput = 2.5

	toStartJob = 1200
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

// movingCycles estimates the time to bring the input and the output into vectors along a dim.
func (c *call) movingCycles(dim int) float64 {
	cost := func(v *view) float64 {
		if v.stride[dim] == v.dtype.Size() || v.stride[dim] == 0 {
			return toCopy
		}
		return toTranspose
	}
	places, _ := c.places()
	_, out := c.pixels()
	inputs, outputs := cost(&c.x), cost(&c.out)
	switch columns := c.axis(column); {
	case dim != column || columns.Stride == 1:
	case c.Transposed:
		outputs = toGather
	default:
		inputs = toGather * float64(columns.Kernel)
	}
	return float64(c.groups) * (places*inputs*float64(c.inputs) + out*outputs*float64(c.outputs)) / float64(c.Lanes)
}

// directCycles estimates the time of direct sums with channels in the lanes.
func (c *call) directCycles() float64 {
	groups, filters, each := c.groups, c.outputs, toMultiply
	if c.mixes {
		groups, filters, each = 1, groups*filters, toSlide
	} else if c.suitsDepthwise() {
		groups, filters, each = filters, groups, toSlide
	}
	places, _ := c.places()
	sums := places * float64(ints.CeilDiv(filters, c.Lanes))
	if joined := min(c.axis(column).Stride, c.kernel[0]); !c.suitsDepthwise() && c.suitsJoiningTaps() {
		sums = places * float64(ints.CeilDiv(joined*filters, c.Lanes)) / float64(joined)
	}
	return float64(groups)*(sums*float64(c.taps()*c.inputs)*each+toStartJob) + c.movingCycles(channel)
}

// planarCycles estimates the time of direct sums with pixels in the lanes.
func (c *call) planarCycles() float64 {
	places, columns := c.places()
	each := toStraddle
	// Filters share each load in a register tile, and a kernel's rows do in the planar loop.
	if sharers := c.outputs; c.inputs > 1 || sharers >= c.Height {
		each = toMultiply + (toStraddle-toMultiply)/float64(min(sharers, 4*c.Height))
	} else if !c.Transposed && c.kernel[1] > 1 && c.axis(row).Stride == c.axis(row).Dilation {
		each = toSlide
	}
	sums := places / float64(columns) * float64(ints.CeilDiv(columns, c.Lanes)*c.outputs)
	return float64(c.groups)*(sums*float64(c.taps()*c.inputs)*each+toStartJob) + c.movingCycles(column)
}

// winogradCycles estimates the time of Winograd's method.
func (c *call) winogradCycles(w winograd, caches dispatch.Caches, hasPoints bool) float64 {
	filters, points := float64(ints.CeilDiv(c.outputs, c.Lanes)), float64(c.groups*w.allPoints())
	size := c.extent()
	tiles, weights, fetch := float64(c.tilesIn(w, &size)), float64(c.kernel[2]*c.inputs)*filters, toFetch*float64(c.Lanes*c.Size)/64
	switch bytes := float64(c.groups*min(w[0].Points(), 6)*min(w[1].Points(), 6)) * weights * float64(c.Lanes*c.Size); {
	case bytes < float64(caches.L2/2):
		fetch = 0
	case bytes > float64(caches.L3/2):
		fetch *= 2
	}
	products := weights * max(tiles*toMultiply, fetch)
	if !hasPoints {
		if w.allPoints()*min(c.Width, c.outputs)*c.Size > caches.L3/4/(c.kernel[2]*c.inputs) {
			return math.Inf(1) // one panel's points would be too much scratch
		}
		products += weights * toTransformWeight
	}
	transforms := tiles * (toTransformInput*float64(c.kernel[2]*ints.CeilDiv(c.inputs, c.Lanes)) + toTransformOutput*filters)
	return points*(products+transforms) + float64(c.groups+1)*toStartJob + c.movingCycles(channel)
}
