package conv

import (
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
	return max(min(ints.CeilDiv(n, a.Stride), a.In), 1)
}

// phases returns how many sets of columns a job does in turn. With pixels in the lanes, the
// outputs that one tap reaches must be adjacent, so those a stride apart are summed together.
func (c *call) phases() int {
	if !c.Transposed || !c.planar {
		return 1
	}
	return min(c.axis(column).Stride, c.axis(column).Out)
}

// scatter does a job of a transposed convolution. It adds up the taps in sums, which may be out itself.
func (t *thread) scatter(out, sums view) {
	bias := view{ptr: t.loadBias(), dtype: t.DType, stride: coords{channel: t.Size}}
	weights, size, phases := t.weights, t.box.size, t.phases()
	for phase := range min(phases, size[column]) {
		size[column] = ints.CeilDiv(t.box.size[column]-phase, phases)
		t.moveBlock(&t.movers.residual, &sums, &bias, size, nil)
		for n := range t.taps() {
			tap := coords{0, n % t.kernel[0], n / t.kernel[0] % t.kernel[1], n / t.kernel[0] / t.kernel[1], 0}
			t.weights = weights.at(tap)
			t.addTap(sums, tap, phase)
		}
		if !t.writesInPlace {
			apart := out.at(coords{column: phase})
			apart.stride[column] *= phases
			t.moveBlock(&t.movers.out, &apart, &sums, size, nil)
		}
	}
}

func (t *thread) addTap(out view, tap coords, phase int) {
	inputs := t.box
	var first, step coords // of the outputs that the tap reaches
	for dim := column; dim <= slice; dim++ {
		a := t.axis(dim)
		start := tap[dim]*a.Dilation - a.Before - t.box.from[dim]
		low, high := within(start, a.Stride, a.In, t.box.size[dim])
		if low == high {
			return
		}
		inputs.from[dim], inputs.size[dim], first[dim], step[dim] = low, high-low, start+low*a.Stride, a.Stride
	}
	if t.planar {
		if first[column]%step[column] != phase {
			return
		}
		first[column], step[column] = first[column]/step[column], 1
	}
	out = out.at(first)
	for dim := column; dim <= slice; dim++ {
		out.stride[dim] *= step[dim]
	}
	x := t.x.part(t.group, t.panel).at(inputs.from)
	if !t.readsInPlace {
		x = t.stageForTap(inputs)
	}
	t.sum(&target{out, out, unsafe.Pointer(&zeros)}, &source{view: x, terms: &t.stagedTerms}, &inputs)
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
