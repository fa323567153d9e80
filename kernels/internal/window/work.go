package window

import (
	"unsafe"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/internal/ints"
)

// A slider is one thread's part in a slide.
type slider struct {
	*slide
	fetch, store stage
	buffers      [MaxAxes - 1]buffer // between passes
	kept         [MaxAxes][3]table   // along each axis, those of the first tile, of any in the middle, and of the last
	tables       [planes]*table      // of this tile
	loops        *asm.WindowLoops    // the slide's, or its hasty ones until they leave a doubt
	across       asm.AcrossArgs
	along        asm.AlongArgs
}

var sliders dispatch.Pool[slider]

// Work makes the tiles that fall to a thread.
func (s *slide) Work(w *dispatch.Worker) {
	t := sliders.Get()
	if t.slide, t.loops = s, s.hasty; s.hasty == nil {
		t.loops = &s.loops
	}
	source := s.source(&s.tile)
	t.fetch.open(w, s, &s.in, &source)
	t.store.open(w, s, &s.out, &s.tile)
	for i, d := range s.passes[:len(s.passes)-1] {
		s.advance(&source, &s.tile, d)
		t.buffers[i].ptr = s.scratch(w, &source)
	}
	for part := range w.Parts {
		for tile := part * s.perPart; tile < min((part+1)*s.perPart, s.tiles); tile++ {
			if t.makeTile(tile); t.across.Doubtful|t.along.Doubtful != 0 { // other tiles are likely to be as odd
				t.loops, t.across.Doubtful, t.along.Doubtful = &s.loops, 0, 0
				t.makeTile(tile)
			}
		}
	}
	t.fetch.Close()
	t.store.Close()
	t.slide, t.loops, t.across, t.along = nil, nil, asm.AcrossArgs{}, asm.AlongArgs{}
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
	for d := row; d < planes; d++ {
		if t.axes[d].isIdentity() {
			continue
		}
		which := min(start[d], 1)
		if start[d]+final[d] == t.axes[d].Out {
			which *= 2
		}
		table := &t.kept[d-row][which]
		table.describe(t.slide, d, start[d], final[d])
		t.tables[d], from[d], extent[d] = table, table.start, table.length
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
	for i, d := range t.passes {
		t.advance(&extent, &final, d)
		next := dst
		if i < len(t.passes)-1 {
			next = t.buffers[i].pack(&extent, t.dtype.Size())
		}
		t.pass(d, next, src, &extent, i > 0 || t.in.staged)
		src = next
	}
	if t.out.staged {
		t.store.copy(out, &final)
	}
}

// whole is the outer window of a pass that has none.
var whole = []asm.Window{{Count: 1, Float32: [2]float32{1}, Float64: [2]float64{1}}}

// pass slides the window along one dim. The extent is that of dst. If src is padded, it may be read past its end.
func (t *slider) pass(dim int, dst, src view, extent *shape, padded bool) {
	size, table, outer, last := t.dtype.Size(), t.tables[dim], whole, dim
	if t.paired && dim == row {
		outer, last = t.tables[column].windows, column
	}
	_, dims := dst.run(extent, dim, size)
	run, dims := src.run(extent, dims, size)
	dense := dims == dim && (extent[dim] == 1 || dst.stride[dim] == run*size) && (table.length == 1 || src.stride[dim] == run*size)
	rest := nest{dst: dst.ptr, src: src.ptr}
	for d := dims; d < rank; d++ {
		if d < dim || d > last {
			rest.add(extent[d], dst.stride[d], src.stride[d])
		}
	}
	readable := padded || table.length*run >= t.lanes || t.axes[dim].In*run < t.lanes && t.loops.Along.Masked
	if run < t.lanes && dense && readable && t.maySpread(dim) {
		t.passAlong(dim, run, outer, &rest, dst.stride, src.stride)
	} else {
		t.passAcross(dim, run, outer, &rest, dst.stride, src.stride)
	}
}

// passAlong has lanes along the dim, at each turn of the other loops. Each place along it holds run elements.
func (t *slider) passAlong(dim, run int, outer []asm.Window, rest *nest, dst, src *shape) {
	a, table := &t.along, t.tables[dim]
	table.spread(t.slide, dim, run, a)
	a.Outer, a.LastOuter = &outer[0], &outer[len(outer)-1]
	a.DstRow, a.SrcRow, a.DstSpan = dst[column], src[column], len(outer)*dst[column]
	var planes int
	planes, a.DstPlane, a.SrcPlane = rest.take()
	for a.Dst, a.Src = range rest.all {
		a.Planes, a.Passed = planes, 0
		dispatch.Call(t.loops.Along.Loops[table.sources-1], a)
	}
}

// passAcross has lanes across each run.
func (t *slider) passAcross(dim, run int, outer []asm.Window, rest *nest, dst, src *shape) {
	a, table, size := &t.across, t.tables[dim], t.dtype.Size()
	a.Windows, a.Count, a.OuterStride = &table.windows[0], len(table.windows), src[column]
	a.DstStride, a.SrcStride, a.TapStride = dst[dim], src[dim], src[dim]*t.axes[dim].Spacing()
	piece := run
	if axis := &t.axes[dim]; axis.overlaps() { // then the next window should find its taps in L1
		piece = ints.RoundUp(ints.Even(run, t.caches.L1/2/size/(axis.taps()+1), 1), 64)
	}
	for to, from := range rest.all {
		for i := range outer {
			for at := 0; at < run; at += piece {
				a.Outer, a.Bytes = &outer[i], min(piece, run-at)*size
				a.Dst, a.Src = unsafe.Add(to, i*dst[column]+at*size), unsafe.Add(from, outer[i].First*a.OuterStride+at*size)
				dispatch.Call(t.acrossLoop(a), a)
			}
		}
	}
}

// acrossLoop returns the loop that is unrolled for the outer window, or else the general one.
func (t *slider) acrossLoop(a *asm.AcrossArgs) func(*asm.AcrossArgs) {
	n := a.Outer.Count
	if n > asm.MaxOuterTaps || t.loops.Across[n] == nil || n == 1 && a.Outer.Float64[0] != 1 || n > 1 && a.Bytes < t.lanes*t.dtype.Size() {
		n = 0
	}
	return t.loops.Across[n]
}
