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
	buffers      [2]unsafe.Pointer // between passes
	tables       [rank]table
	across       asm.AcrossArgs
	along        asm.AlongArgs
}

var sliders dispatch.Pool[slider]

// Work makes the tiles that fall to a thread.
func (s *slide) Work(w *dispatch.Worker) {
	t := sliders.Get()
	if t.slide, t.loops = s, s.op.Loops[w.ISA][s.dtype]; t.loops.Across == nil {
		t.loops.Across = scalarAcross(s.op.Combiner, s.dtype)
	}
	source := s.source(&s.tile)
	t.fetch.open(w, s, &s.in, &source)
	t.store.open(w, s, &s.out, &s.tile)
	for i, d := range s.passes {
		t.tables[d].forget()
		if source[d] = s.tile[d]; i < len(s.passes)-1 {
			t.buffers[i] = s.scratch(w, &source)
		}
	}
	for part := range w.Parts {
		for tile := part * s.perPart; tile < min((part+1)*s.perPart, s.tiles); tile++ {
			t.makeTile(tile)
		}
	}
	t.fetch.close()
	t.store.close()
	t.slide, t.across, t.along = nil, asm.AcrossArgs{}, asm.AlongArgs{}
	sliders.Put(t)
}

// scratch returns room for an extent, and for the vectors that a pass may read past its end.
func (s *slide) scratch(w *dispatch.Worker, extent *shape) unsafe.Pointer {
	return w.Scratch((extent.volume() + 2*s.lanes) * s.dtype.Size())
}

func (t *slider) makeTile(tile int) {
	start, final := t.locate(tile)
	from, extent := start, final
	for _, d := range t.passes {
		from[d], extent[d] = t.axes[d].source(start[d], final[d])
	}
	src, out := t.in.from(&from), t.out.from(&start)
	if t.in.staged {
		t.fetch.copy(&src, &extent)
		src = t.fetch.view
	}
	for i, d := range t.passes {
		length := extent[d]
		extent[d] = final[d]
		dst := out
		if i < len(t.passes)-1 {
			dst = t.dense(t.buffers[i], &extent)
		} else if t.out.staged {
			dst = t.store.view
		}
		t.tables[d].describe(&t.axes[d], start[d], final[d], from[d], length)
		t.pass(d, &dst, &src, extent, i > 0 || t.in.staged)
		src = dst
	}
	if t.out.staged {
		t.store.copy(&out, &final)
	}
}

// from returns the view that starts at an index of v.
func (v *view) from(index *shape) view {
	offset := 0
	for d, i := range index {
		offset += i * v.stride[d]
	}
	return view{unsafe.Add(v.ptr, offset), v.stride}
}

// pass slides the window along one dim. The extent is that of dst. If src is padded, it may be read past its end.
func (t *slider) pass(dim int, dst, src *view, extent shape, padded bool) {
	size, table := t.dtype.Size(), &t.tables[dim]
	_, dims := dst.run(&extent, dim, size)
	run, dims := src.run(&extent, dims, size)
	for d := range dims {
		extent[d] = 1
	}
	dense := dims == dim && (extent[dim] == 1 || dst.stride[dim] == run*size) && (table.length == 1 || src.stride[dim] == run*size)
	extent[dim] = 1
	rows := newNest(&extent, dst, src)

	sources := t.sources(dim)
	if run < t.lanes && dense && (padded || table.length*run >= sources*t.lanes) {
		a := &t.along
		table.spread(t.slide, dim, run, a)
		a.Rows, a.DstStride, a.SrcStride = rows.take()
		for a.Dst, a.Src = range rows.all {
			dispatch.Call(t.loops.Along[sources-1], a)
		}
		return
	}
	a := &t.across
	a.Windows, a.Count, a.N = &table.windows[0], len(table.windows), run
	a.DstStride, a.SrcStride, a.TapStride = dst.stride[dim], src.stride[dim], src.stride[dim]*t.axes[dim].Spacing()
	for a.Dst, a.Src = range rows.all {
		dispatch.Call(t.loops.Across, a)
	}
}

// A nest is loops over two views, from the innermost.
type nest struct {
	depth    int
	size     shape
	dst, src view
}

// newNest has a loop for each dim of an extent that is longer than 1, merged where the views allow.
func newNest(extent *shape, dst, src *view) (n nest) {
	n.dst.ptr, n.src.ptr = dst.ptr, src.ptr
	for d, size := range extent {
		last := max(n.depth-1, 0)
		switch {
		case size == 1:
		case n.depth > 0 && dst.stride[d] == n.size[last]*n.dst.stride[last] && src.stride[d] == n.size[last]*n.src.stride[last]:
			n.size[last] *= size
		default:
			n.size[n.depth], n.dst.stride[n.depth], n.src.stride[n.depth] = size, dst.stride[d], src.stride[d]
			n.depth++
		}
	}
	return n
}

// take removes the innermost loop, and returns it.
func (n *nest) take() (size, dstStride, srcStride int) {
	size, n.size[0] = max(n.size[0], 1), 1
	return size, n.dst.stride[0], n.src.stride[0]
}

// all yields the addresses in both views at each turn of the loops.
func (n *nest) all(yield func(dst, src unsafe.Pointer) bool) {
	var index shape
	dst, src := 0, 0
	for yield(unsafe.Add(n.dst.ptr, dst), unsafe.Add(n.src.ptr, src)) {
		d := 0
		for ; d < n.depth && index[d] == n.size[d]-1; d++ {
			dst, src, index[d] = dst-index[d]*n.dst.stride[d], src-index[d]*n.src.stride[d], 0
		}
		if d == n.depth {
			return
		}
		dst, src, index[d] = dst+n.dst.stride[d], src+n.src.stride[d], index[d]+1
	}
}
