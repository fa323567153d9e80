package conv

import (
	"cmp"
	"unsafe"

	"github.com/stridewise/stridewise/internal/ints"
)

// A transposed convolution adds one tap at a time to the outputs that it reaches.
// So it never multiplies the zeros that a stride would put between the inputs.

// reachesFar reports whether n outputs meet so long a span of inputs that each tap should stage its own.
func (a *Axis) reachesFar(n int) bool { return (a.Kernel-1)*a.Dilation > 2*n }

// inputsInPatch returns the most inputs that are staged at a time for n outputs.
func (a *Axis) inputsInPatch(n int) int {
	if !a.reachesFar(n) {
		n += (a.Kernel - 1) * a.Dilation
	}
	return max(min(ints.CeilDiv(n, a.Stride)+1, a.In), 1)
}

// phases returns how many sets of columns a job does in turn. With pixels in the lanes, the
// outputs that one tap reaches must be adjacent, so those a stride apart are summed together.
func (c *call) phases() int {
	if !c.Transposed || !c.planar {
		return 1
	}
	return min(c.axis(column).Stride, c.axis(column).Out)
}

// suitsJoiningTaps reports whether the filters would leave much of a vector empty. The adjacent outputs
// that one input's taps reach can then fill it, up to those that the next input reaches too.
func (c *call) suitsJoiningTaps() bool {
	const mostColumns = 1024
	a := c.axis(column)
	return c.Transposed && !c.depthwise && c.outputs%c.Lanes != 0 && c.outputs <= c.Width &&
		a.Dilation == 1 && min(a.Stride, a.Kernel) > 1 && a.Stride <= mostColumns/c.outputs
}

// joinedTaps returns how many along the columns are added at a time.
func (c *call) joinedTaps() int {
	if !c.joinsTaps {
		return 1
	}
	return min(c.axis(column).Stride, c.kernel[0])
}

// reachesEachOnce reports whether every output comes of exactly one tap, so that nothing need be added up.
func (p *Problem) reachesEachOnce() bool {
	for _, a := range p.Axes {
		if a.Kernel != a.Stride || a.Dilation > 1 || a.Before+a.Out > a.In*a.Stride {
			return false
		}
	}
	return true
}

// scatter does a job of a transposed convolution. It adds up the taps in sums, which may be out itself.
func (t *thread) scatter(out, sums view) {
	bias := view{ptr: t.loadBias(), dtype: t.DType, stride: coords{channel: t.Size}}
	size, phases := t.box.size, t.phases()
	for phase := range min(phases, size[column]) {
		size[column] = ints.CeilDiv(t.box.size[column]-phase, phases)
		start := bias.ptr
		if t.joinsTaps || !t.reachesEachOnce() {
			t.moveBlock(&t.movers.residual, &sums, &bias, size, nil)
			start = nil
		}
		t.addTaps(&sums, phase, start)
		if !t.writesInPlace {
			apart := out.at(coords{column: phase})
			apart.stride[column] *= phases
			t.moveBlock(&t.movers.out, &apart, &sums, size, nil)
		}
	}
}

func (t *thread) addTaps(sums *view, phase int, start unsafe.Pointer) {
	weights := t.weights
	for tap := (coords{}); tap[slice] < t.kernel[2]; tap[slice]++ {
		for tap[row] = 0; tap[row] < t.kernel[1]; tap[row]++ {
			for tap[column] = 0; tap[column] < t.kernel[0]; tap[column] += t.joinedTaps() {
				t.weights.ptr = weights.address(&tap)
				t.addTap(sums, &tap, phase, start)
			}
		}
	}
	t.weights = weights
}

// addTap adds a tap's products to sums, or sets those to them plus start if that is not nil.
func (t *thread) addTap(sums *view, tap *coords, phase int, start unsafe.Pointer) {
	inputs, joined := t.box, min(t.joinedTaps(), t.kernel[0]-tap[column])
	var first, step coords // of the outputs that the tap reaches
	for dim, extra := column, joined-1; dim <= slice; dim, extra = dim+1, 0 {
		a := t.axis(dim)
		at := tap[dim]*a.Dilation - a.Before - t.box.from[dim]
		low, high := within(at+extra, a.Stride, a.In, t.box.size[dim]+extra)
		if first[dim], step[dim] = at+low*a.Stride, a.Stride; low == high || t.planar && dim == column && first[dim]%a.Stride != phase {
			return
		}
		inputs.from[dim], inputs.size[dim] = low, high-low
	}
	if t.planar {
		first[column], step[column] = first[column]/step[column], 1
	}
	to := target{out: sums.at(first), bias: start}
	for dim := column; dim <= slice; dim++ {
		to.out.stride[dim] *= step[dim]
	}
	if start == nil {
		to.residual = to.out
	}
	x := source{terms: &t.stagedTerms}
	if t.readsInPlace {
		x.view = t.x.in(t.x.part(t.group, t.panel)).at(inputs.from)
	} else {
		x.view = t.stageForTap(inputs)
	}
	if t.depthwise {
		to.bias = cmp.Or(start, unsafe.Pointer(&zeros))
		t.slide(&to, &x, &inputs)
		return
	}
	inputs.size[channel] *= joined
	t.multiply(&to, &x, box{size: inputs.size})
}

// stageForTap returns some inputs in the patch, which also gets those of the job's other taps where it has room.
func (t *thread) stageForTap(inputs box) view {
	b := inputs
	b.size[channel] = t.inputChannels(&b)
	for dim := column; dim <= row; dim++ {
		if a := t.axis(dim); !a.reachesFar(t.block[dim]) {
			reach := (a.Kernel - 1) * a.Dilation
			low, high := within(reach-a.Before-t.box.from[dim], a.Stride, a.In, t.box.size[dim]+reach)
			b.from[dim], b.size[dim] = low, high-low
		}
	}
	return t.stageWhole(&b).at(inputs.from.minus(b.from))
}
