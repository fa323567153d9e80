package conv

import (
	"unsafe"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/kernels/internal/gemm"
)

// maxSlots is the most panels that a thread keeps.
const maxSlots = 32

// A thread is the state of one thread during one call.
type thread struct {
	*call
	worker *dispatch.Worker
	job
	scratch
	tiles                     gemm.Tiles
	movers                    struct{ x, weights, bias, residual, out mover }
	stagedTerms, inPlaceTerms terms
	pointTaps                 []gemm.Tap
	pointRuns                 []pointRun
}

// A job is one block of outputs by one panel of filters.
type job struct {
	box          box
	group, panel int
	weights      view
	summed       box // the taps that are being added
	weightPoints unsafe.Pointer
}

// scratch is what a thread keeps from job to job. Memory is taken when it is first needed.
type scratch struct {
	held [maxSlots]slot

	staged     view
	stagedBox  box
	stagedFrom unsafe.Pointer

	results, residuals, biases view
	transformed                transformed
	tileRow                    tileRow
	slideArgs                  asm.SlideArgs
	transformArgs              asm.TransformArgs
}

// A target is where some sums go, and what is added to them on the way. The loops can take all of it.
type target struct {
	out, residual view
	bias          unsafe.Pointer
}

var threads dispatch.Pool[thread]

// Work does the jobs that fall to one thread.
func (c *call) Work(w *dispatch.Worker) {
	t := threads.Get()
	t.call, t.worker = c, w
	t.tiles.Reset(w.ISA, c.DType)
	if c.winograd.applies() {
		t.transformArgs.Room = c.transformRoom(w)
	}
	for part := range w.Parts {
		t.locate(part)
		t.run()
	}
	for _, m := range [...]*mover{&t.movers.x, &t.movers.weights, &t.movers.bias, &t.movers.residual, &t.movers.out} {
		m.forget()
	}
	t.tiles.Forget()
	t.stagedTerms.reset()
	t.inPlaceTerms.reset()
	t.call, t.worker, t.job, t.scratch = nil, nil, job{}, scratch{}
	threads.Put(t)
}

// locate finds a job by its number. All the blocks go by for as many panels as
// are at hand, and those panels go by for each block, so that they share its patch.
func (t *thread) locate(number int) {
	panels := t.groups * t.panels()
	atHand := panels
	if t.slots > 0 {
		atHand = t.slots
	}
	first := number / (atHand * t.blockCount()) * atHand
	number, atHand = number-first*t.blockCount(), min(atHand, panels-first)
	panel, block := first+number%atHand, number/atHand
	t.group, t.panel = panel/t.panels(), panel%t.panels()

	size := t.extent()
	t.box.size[channel] = t.panelSize(t.panel)[channel]
	for dim := column; dim < dims; dim++ {
		if t.box.from[dim], t.box.size[dim] = 0, size[dim]; t.blocks[dim] > 1 {
			index := block % t.blocks[dim]
			t.box.from[dim], block = t.start(dim, index), block/t.blocks[dim]
			t.box.size[dim] = min(t.start(dim, index+1), size[dim]) - t.box.from[dim]
		}
	}
}

func (t *thread) run() {
	out := t.out.in(t.origin(&t.out))
	to := target{out: out}
	if !t.writesInPlace {
		to.out = t.blockScratch(&t.results)
	}
	t.loadWeights()
	t.summed = box{size: t.summedTaps()}
	if t.Transposed {
		t.scatter(out, to.out)
		return
	}
	if to.bias = t.loadBias(); t.residual.ptr != nil {
		to.residual = t.loadResidual()
	}
	if !t.winograd.applies() || !t.sumByWinograd(&to) {
		t.sumDirectly(&to)
	}
	if !t.writesInPlace || t.Activation.Op != nil {
		t.moveBlock(&t.movers.out, &out, &to.out, t.box.size, &t.Activation)
	}
}

// blockScratch returns scratch for a block's results, which it keeps in v.
func (t *thread) blockScratch(v *view) view {
	if v.ptr == nil {
		size, margin := t.block, t.joinedTaps()-1 // joined taps reach past the ends of a row
		size[column] += 2 * margin
		layout, bytes := dense(t.DType, size, t.scratchOrder())
		if *v = layout.in(t.worker.Scratch(bytes)); margin > 0 {
			clearBytes(v.ptr, 0, bytes)
			*v = v.at(coords{column: margin})
		}
	}
	return *v
}

// moveBlock copies what has an element for each of the job's outputs, or for each of one phase's.
func (t *thread) moveBlock(m *mover, dst, src *view, size coords, activation *gemm.Activation) {
	if !m.ready {
		var whole [dims]bool
		for dim, all := range t.extent() {
			whole[dim] = all == t.block[dim]*t.blocks[dim]
		}
		whole[channel], whole[column] = t.outputs%t.block[channel] == 0, whole[column] && t.phases() == 1
		m.prepare(t.worker, dst, src, t.block, whole, activation)
	}
	m.move(dst.ptr, src.ptr, size)
}

func (t *thread) loadResidual() view {
	residual := t.residual.in(t.origin(&t.residual))
	if t.isNative(&t.residual, t.laneDim()) {
		return residual
	}
	staged := t.blockScratch(&t.residuals)
	t.moveBlock(&t.movers.residual, &staged, &residual, t.box.size, nil)
	return staged
}

// loadBias returns the panel's biases, adjacent and in the dtype that is computed on.
func (t *thread) loadBias() unsafe.Pointer {
	bias := t.bias.part(t.group, t.panel)
	switch {
	case bias == nil:
		return unsafe.Pointer(&zeros)
	case t.bias.dtype == t.DType && t.bias.stride[channel] == t.Size:
		return bias
	case t.biases.ptr == nil:
		t.biases = view{ptr: t.worker.Scratch(t.Width * t.Size), dtype: t.DType, stride: coords{channel: t.Size}}
		t.movers.bias.prepare(t.worker, &t.biases, &t.bias, coords{t.Width, 1, 1, 1, 1}, [dims]bool{}, nil)
	}
	t.movers.bias.move(t.biases.ptr, bias, coords{t.box.size[channel], 1, 1, 1, 1})
	return t.biases.ptr
}
