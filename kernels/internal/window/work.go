package window

import (
	"unsafe"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch"
)

// A slider is one thread's part in a slide.
type slider struct {
	*slide
	loops        asm.WindowLoops
	fetch, store stage
	buffers      [MaxAxes - 1]buffer // between passes
	tables       [rank]table
	across       asm.AcrossArgs
	along        asm.AlongArgs
}

var sliders dispatch.Pool[slider]

// Work makes the tiles that fall to a thread.
func (s *slide) Work(w *dispatch.Worker) {
	t := sliders.Get()
	if t.slide, t.loops = s, s.op.Loops[w.ISA][s.dtype]; t.loops.Across[0] == nil {
		t.loops.Across[0] = scalarAcross(s.op.Combiner, s.dtype)
	}
	source := s.source(&s.tile)
	t.fetch.open(w, s, &s.in, &source)
	t.store.open(w, s, &s.out, &s.tile)
	for i, d := range s.passes {
		t.tables[d].open(s, d)
		if source[d] = s.tile[d]; i < len(s.passes)-1 && !s.paired {
			t.buffers[i].ptr = s.scratch(w, &source)
		}
	}
	for part := range w.Parts {
		for tile := part * s.perPart; tile < min((part+1)*s.perPart, s.tiles); tile++ {
			t.makeTile(tile)
		}
	}
	t.fetch.Close()
	t.store.Close()
	t.slide, t.across, t.along = nil, asm.AcrossArgs{}, asm.AlongArgs{}
	sliders.Put(t)
}

// scratch returns room for an extent, and for the vectors that a pass may read past its end.
func (s *slide) scratch(w *dispatch.Worker, extent *shape) unsafe.Pointer {
	return w.Scratch((extent.volume() + 2*s.lanes) * s.dtype.Size())
}

// makeTile works through pointers and one number at a time: a CPU that copies an
// array just after writing part of it must wait for all the last pass's stores.
func (t *slider) makeTile(tile int) {
	var start, from, final, extent shape
	t.locate(tile, &start, &final)
	for d := range final {
		from[d], extent[d] = start[d], final[d]
	}
	for _, d := range t.passes {
		table := &t.tables[d]
		table.describe(&t.axes[d], start[d], final[d])
		from[d], extent[d] = table.start, table.length
	}
	src, out := t.in.at(&from), t.out.at(&start)
	if t.in.staged {
		t.fetch.copy(src, &extent)
		src = t.fetch.view
	}
	dst := out
	if t.out.staged {
		dst = t.store.view
	}
	if t.paired {
		t.passBoth(dst, src, &final)
	} else {
		t.passEach(dst, src, &final, &extent)
	}
	if t.out.staged {
		t.store.copy(out, &final)
	}
}

// passEach takes the extent from that of src to that of dst, one dim at a time.
func (t *slider) passEach(dst, src view, final, extent *shape) {
	for i, d := range t.passes {
		extent[d] = final[d]
		next := dst
		if i < len(t.passes)-1 {
			next = t.buffers[i].pack(extent, t.dtype.Size())
		}
		t.pass(d, next, src, extent, i > 0 || t.in.staged)
		src = next
	}
}

// passBoth slides the window along rows and columns at once. The channels are dense.
func (t *slider) passBoth(dst, src view, extent *shape) {
	a, outer := t.aim(row, dst, src, extent[channels]), t.tables[column].windows
	a.OuterStride = src.stride[column]
	images := nest{dst: dst.ptr, src: src.ptr}
	for d := column + 1; d < rank; d++ {
		images.add(extent[d], dst.stride[d], src.stride[d])
	}
	for to, from := range images.all {
		for i := range outer {
			a.Outer, a.Dst, a.Src = &outer[i], unsafe.Add(to, i*dst.stride[column]), unsafe.Add(from, outer[i].First*a.OuterStride)
			dispatch.Call(t.loops.Across[a.Outer.Count-1], a)
		}
	}
}

// aim sets what a loop across runs needs for a pass along a dim, but for its addresses.
func (t *slider) aim(dim int, dst, src view, run int) *asm.AcrossArgs {
	a, windows := &t.across, t.tables[dim].windows
	a.Windows, a.Count, a.N = &windows[0], len(windows), run
	a.DstStride, a.SrcStride, a.TapStride = dst.stride[dim], src.stride[dim], src.stride[dim]*t.axes[dim].Spacing()
	return a
}

// pass slides the window along one dim. The extent is that of dst. If src is padded, it may be read past its end.
func (t *slider) pass(dim int, dst, src view, extent *shape, padded bool) {
	size, table := t.dtype.Size(), &t.tables[dim]
	_, dims := dst.run(extent, dim, size)
	run, dims := src.run(extent, dims, size)
	dense := dims == dim && (extent[dim] == 1 || dst.stride[dim] == run*size) && (table.length == 1 || src.stride[dim] == run*size)
	rows := nest{dst: dst.ptr, src: src.ptr}
	for d := dims; d < rank; d++ {
		if d != dim {
			rows.add(extent[d], dst.stride[d], src.stride[d])
		}
	}

	if run < t.lanes && dense && t.repaysSpreading(dim) && (padded || table.length*run >= t.lanes) {
		a := &t.along
		table.spread(t.slide, dim, run, a)
		a.Rows, a.DstStride, a.SrcStride = rows.take()
		for a.Dst, a.Src = range rows.all {
			dispatch.Call(t.loops.Along[t.sources(dim)-1], a)
		}
		return
	}
	a := t.aim(dim, dst, src, run)
	for a.Dst, a.Src = range rows.all {
		dispatch.Call(t.loops.Across[0], a)
	}
}
