package conv

import (
	"slices"
	"unsafe"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/internal/ints"
	"github.com/stridewise/stridewise/kernels/internal/gemm"
	"github.com/stridewise/stridewise/strided"
)

// depthwiseWidth is the most channels in a panel of a depthwise convolution.
const depthwiseWidth = 256

// zeros stands in for a panel's bias.
var zeros [depthwiseWidth]float64

// A bank is the shape of a convolution's filters, and how they are cut into panels.
type bank struct {
	gemm.Shape
	loops                   *asm.Convolutions
	groups, inputs, outputs int // the last two are for one group
	kernel                  [MaxAxes]int
	// depthwise says that groups and outputs have changed places, so that a vector holds one
	// filter from each of several groups, and each lane reads an input channel of its own.
	depthwise bool
	// mixes says that the groups have as many filters as inputs, and that several share a vector.
	mixes bool
}

// bankOf returns the shape of w, and its view. The value of a Scalar goes in room.
func bankOf(isa dispatch.ISA, p *Problem, w *strided.Tensor, room *[16]byte) (bank, view) {
	b := bank{Shape: gemm.ShapeFor(isa, p.Compute), loops: loopsFor(isa, p.Compute), groups: p.Groups}
	for i, a := range p.Axes {
		b.kernel[i] = a.Kernel
	}
	v := viewOf(w, w.Rank(), 0, room)
	b.inputs, b.outputs = w.Dim(0)/p.Groups, w.Dim(1)
	v.group = b.inputs * v.stride[sample]
	if !p.Transposed {
		b.inputs, b.outputs = b.outputs, b.inputs
		v.stride[channel], v.stride[sample] = v.stride[sample], v.stride[channel]
	}
	sharesVectors := b.groups > 1 && b.inputs > 1 && b.inputs < b.Lanes && b.Lanes%b.inputs == 0
	b.mixes = sharesVectors && b.inputs == b.outputs && !p.Transposed && b.loops.Mixing != nil
	return b, v
}

// mostSlidTaps bounds the kernels of the sliding loops, which cannot pause within a sum for the runtime.
const mostSlidTaps = 1 << 16

func (b *bank) suitsDepthwise() bool {
	return (b.mixes || b.inputs == 1 && b.groups > b.outputs) && b.taps() <= mostSlidTaps
}

// cut settles the panels, and gives their distance to each view that has a channel for each filter.
// A depthwise panel has at most width filters.
func (b *bank) cut(depthwise bool, width int, views ...*view) {
	if b.depthwise = depthwise; depthwise {
		if b.groups, b.outputs = b.outputs, b.groups; b.mixes {
			b.groups, b.outputs = 1, b.groups*b.outputs
		}
		b.Width = min(ints.RoundUp(ints.CeilDiv(b.outputs, ints.CeilDiv(b.outputs, width)), b.Lanes), width)
	}
	b.Width = min(b.Width, ints.RoundUp(b.outputs, b.Lanes))
	for _, v := range views {
		if depthwise && !b.mixes {
			v.stride[channel], v.group = v.group, v.stride[channel]
		}
		v.panel = b.Width * v.stride[channel]
	}
}

func (b *bank) taps() int { return b.kernel[0] * b.kernel[1] * b.kernel[2] }

// panels returns how many one group has.
func (b *bank) panels() int { return ints.CeilDiv(b.outputs, b.Width) }

// panelSize returns the size of one of a group's panels.
func (b *bank) panelSize(panel int) coords {
	return coords{min(b.Width, b.outputs-panel*b.Width), b.kernel[0], b.kernel[1], b.kernel[2], b.inputs}
}

// packedLayout returns the layout of panels that the loops read in order: by tap, then input, then filter.
func (b *bank) packedLayout(dtype strided.DType) view {
	size := b.panelSize(0)
	if size[channel] = b.Width; b.depthwise { // an odd number of vectors spreads a channel's weights over the cache's sets
		size[channel] |= b.Lanes
	}
	v, bytes := dense(dtype, size, coords{channel, sample, column, row, slice})
	v.panel, v.group = bytes, bytes*b.panels()
	return v
}

// pack copies one panel, to which dst and src both point.
func (b *bank) pack(w *dispatch.Worker, m *mover, dst, src *view, panel int) {
	if !m.ready {
		m.prepare(w, dst, src, b.panelSize(0), [dims]bool{false, true, true, true, true}, nil)
	}
	m.move(dst.ptr, src.ptr, b.panelSize(panel))
}

// Packed is weights in the forms that the loops read. It never changes once made.
type Packed struct {
	matrix   *strided.Tensor // if it is not nil, it is the only form
	bank     bank
	panels   view
	winograd winograd // has no transforms if there are no points
	points   view
	finite   bool // so that a product with padding is zero
	balanced bool // so that its points may serve a dilation
}

// suits reports whether the form was made for a bank, which has not been cut.
func (p *Packed) suits(b bank) bool {
	b.cut(b.suitsDepthwise(), depthwiseWidth)
	return b == p.bank
}

// Pack returns the packed form of w, which is not empty, or nil if that would be too large.
// Of p it reads Compute, Groups, and the axes' Kernel, Stride and Dilation.
func Pack(e *dispatch.Executor, p *Problem, w *strided.Tensor) *Packed {
	if p.hasOneTap(w.Rank() - 2) {
		return packMatrix(e, p, w)
	}
	p.simplifyAxes(w.Rank() - 2)
	b, src := bankOf(e.ISA, p, w, new([16]byte))
	b.cut(b.suitsDepthwise(), depthwiseWidth, &src)
	const mostGrowth = 5 // with Winograd's points
	if mostGrowth*float64(w.Len()/b.outputs)*float64(b.panels()*b.Width*b.Size) > strided.MaxAlloc {
		return nil
	}
	form := &Packed{bank: b, panels: b.packedLayout(w.DType()), finite: true}
	form.panels.ptr = gemm.Allocate(b.groups * form.panels.group)

	// Points of narrow weights would lose too much if they were narrow too.
	if w.DType() == b.DType {
		form.winograd = winogradFor(p, &b).ofWeights()
	}
	form.balanced = form.winograd.applies() && p.isDilated()

	worker := e.Acquire()
	defer worker.Release()
	var m mover
	for i := range b.groups * b.panels() {
		group, panel := i/b.panels(), i%b.panels()
		dst, from := form.panels.in(form.panels.part(group, panel)), src.in(src.part(group, panel))
		b.pack(worker, &m, &dst, &from, panel)
		form.finite, form.balanced = form.finite && isFinite(dst), form.balanced && b.isBalanced(&dst)
	}
	if p.isDilated() && !form.balanced {
		form.winograd = winograd{}
	}
	if form.winograd.applies() {
		form.addPoints(worker)
	}
	return form
}

// addPoints transforms the panels.
func (p *Packed) addPoints(worker *dispatch.Worker) {
	b, args := &p.bank, &asm.TransformArgs{Room: p.bank.transformRoom(worker)}
	p.points = p.winograd.pointsLayout(b)
	p.points.ptr = gemm.Allocate(b.groups * p.points.group)
	for i := range b.groups * b.panels() { // the groups' panels follow each other
		points, panel := p.points.in(p.points.part(0, i)), p.panels.in(p.panels.part(0, i))
		p.winograd.transformWeights(args, b, &points, &panel)
	}
}

// isFinite reports whether every element of a packed panel is.
func isFinite(panel view) bool {
	switch panel.dtype {
	case strided.Float16:
		return noneHas[uint16](panel, 0x7c00)
	case strided.BFloat16:
		return noneHas[uint16](panel, 0x7f80)
	case strided.Float32:
		return noneHas[uint32](panel, 0x7f8<<20)
	}
	return noneHas[uint64](panel, 0x7ff<<52)
}

func noneHas[T uint16 | uint32 | uint64](panel view, exponent T) bool {
	return !slices.ContainsFunc(unsafe.Slice((*T)(panel.ptr), panel.panel/panel.dtype.Size()), func(bits T) bool { return bits&exponent == exponent })
}

// A slot is scratch for the weights of one panel, which had not been packed.
type slot struct {
	holds          int // a panel, counted through all the groups
	panels, points unsafe.Pointer
}

// slotLayout returns the layout of a slot's panel.
func (c *call) slotLayout() view {
	size, order := c.panelSize(0), coords{channel, column, sample, row, slice}
	switch {
	case c.joinsTaps: // adjacent taps' filters follow each other
	case 4*c.outputs <= c.Lanes && !c.depthwise && !c.winograd.applies(): // padding so few filters would multiply the scratch
		order = coords{channel, sample, column, row, slice}
	// Keeping each input's taps together makes packing one plain transpose. An even number of them would crowd a few sets of the cache.
	case c.source.stride[column] == c.source.dtype.Size() && c.taps()%2 == 1 && c.inputs >= c.Lanes:
		size[channel], order = c.Width, coords{channel, column, row, slice, sample}
	default:
		return c.packedLayout(c.DType)
	}
	v, bytes := dense(c.DType, size, order)
	v.panel = bytes
	return v
}

// loadWeights points the thread at its job's weights, and packs them if it must.
func (t *thread) loadWeights() {
	t.weights, t.weightPoints = t.source.in(t.source.part(t.group, t.panel)), t.points.part(t.group, t.panel)
	if t.slots == 0 {
		return
	}
	index := t.group*t.panels() + t.panel
	s, layout := &t.held[index%t.slots], t.slotLayout()
	if s.panels == nil {
		s.holds, s.panels = -1, t.worker.Scratch(layout.panel+t.Lanes*t.Size) // a loop may read whole vectors
		if t.winograd.applies() {
			s.points = t.worker.Scratch(t.points.panel)
		}
	}
	if layout.ptr = s.panels; s.holds != index {
		if t.winograd.applies() && t.box.size[channel] < t.Width {
			clearBytes(s.panels, 0, layout.panel) // a NaN left in a spare lane would spoil the job
		}
		t.pack(t.worker, &t.movers.weights, &layout, &t.weights, t.panel)
		if t.winograd.applies() {
			points := t.points.in(s.points)
			t.winograd.transformWeights(&t.transformArgs, &t.bank, &points, &layout)
		}
	}
	s.holds, t.weights, t.weightPoints = index, layout, s.points
}

// ahead returns some bytes of a packed form, from an offset in the job's panel on, or as many as are left.
func (t *thread) ahead(form *view, offset, bytes int) (unsafe.Pointer, int) {
	offset += t.group*form.group + t.panel*form.panel
	if bytes = min(bytes, t.groups*form.group-offset); bytes <= 0 {
		return nil, 0
	}
	return unsafe.Add(form.ptr, offset), bytes
}
