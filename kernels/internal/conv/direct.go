package conv

import (
	"unsafe"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/kernels/internal/gemm"
)

// A tapList is the terms of each sum: for each tap, depth products that are evenly spaced.
type tapList struct {
	taps  []gemm.Tap
	depth int
}

// fill lists the taps, given the bytes between them in an image and that between its channels, unless it has.
func (l *tapList) fill(t *thread, apart *coords, channelStride int) *tapList {
	if len(l.taps) > 0 {
		return l
	}
	kernel, w := t.kernel, &t.weights
	l.depth = t.inputs
	// A row of taps over adjacent pixels is one longer run, which matters where there are few channels.
	if !t.usesDepthwiseLoop() && t.chunks == 1 &&
		apart[column] == t.inputs*channelStride && w.stride[column] == t.inputs*w.stride[sample] {
		l.depth, kernel[0] = l.depth*kernel[0], 1
	}
	for z := range kernel[2] {
		for y := range kernel[1] {
			for x := range kernel[0] {
				tap := gemm.Tap{A: x*apart[column] + y*apart[row] + z*apart[slice], B: w.offset(&coords{0, x, y, z, 0})}
				if t.planar && !t.usesDepthwiseLoop() {
					tap.A, tap.B = tap.B, tap.A
				}
				l.taps = append(l.taps, tap)
			}
		}
	}
	return l
}

// sumDirectly does the job's sums term by term.
func (t *thread) sumDirectly(to *target) {
	inner, ok := t.interior()
	// Only a depthwise loop is so quick that it pays to stage the borders apart.
	if !ok || !t.readsInPlace || inner != t.box && !t.depthwise {
		t.sumStaged(to, t.box)
		return
	}
	t.sumInPlace(to, inner)
	rest := t.box
	for _, dim := range [...]int{row, column} {
		before, after := rest, rest
		before.size[dim] = inner.from[dim] - rest.from[dim]
		after.from[dim] = inner.from[dim] + inner.size[dim]
		after.size[dim] -= before.size[dim] + inner.size[dim]
		for _, border := range [...]box{before, after} {
			if border.size[dim] > 0 {
				t.sumStaged(to, border)
			}
		}
		rest.from[dim], rest.size[dim] = inner.from[dim], inner.size[dim]
	}
}

// interior returns the job's outputs that meet no padding, and whether there are any.
func (t *thread) interior() (inner box, ok bool) {
	inner = t.box
	for dim := column; dim <= slice; dim++ {
		a := t.axis(dim)
		starts := a.In - a.span(1) + 1
		if starts <= 0 {
			return inner, false
		}
		low, high := within(inner.from[dim]*a.Stride-a.Before, a.Stride, inner.size[dim], starts)
		if low == high {
			return inner, false
		}
		inner.from[dim], inner.size[dim] = inner.from[dim]+low, high-low
	}
	return inner, true
}

func (t *thread) sumStaged(to *target, b box) {
	t.stage(b)
	x := t.staged
	x.stride = t.patch.step
	t.multiply(to.at(b.from.minus(t.box.from)), &x, b.size, t.stagedTaps.fill(t, &t.patch.tap, x.stride[channel]))
}

func (t *thread) sumInPlace(to *target, b box) {
	x, first := t.x, b.from
	var apart coords
	for dim := column; dim <= slice; dim++ {
		a := t.axis(dim)
		first[dim], apart[dim] = first[dim]*a.Stride-a.Before, x.stride[dim]*a.Dilation
		x.stride[dim] *= a.Stride
	}
	x.ptr = t.x.part(t.group, t.panel).at(first).ptr
	t.multiply(to.at(b.from.minus(t.box.from)), &x, b.size, t.inPlaceTaps.fill(t, &apart, x.stride[channel]))
}

func (to *target) at(index coords) target {
	return target{to.out.at(index), to.residual.at(index), to.bias}
}

// multiply computes a box of sums. Each output's first input in x lies at the output's own index.
func (t *thread) multiply(to target, x *view, size coords, l *tapList) {
	rows, repeats, outer := t.orderLoops(&to, x, &size)
	p := gemm.Product{
		Rows: size[rows], Columns: size[t.laneDim()], Depth: l.depth, Count: size[repeats], Taps: l.taps, Clamp: t.Activation.Clamp,
		A:        gemm.Matrix{Stride: x.stride[rows], Step: x.stride[channel]},
		B:        gemm.Panels{Ptr: t.weights.ptr, Stride: t.weights.stride[sample]},
		C:        gemm.Matrix{Stride: to.out.stride[rows]},
		Start:    gemm.Matrix{Ptr: to.bias, Step: t.Size},
		Residual: gemm.Matrix{Stride: to.residual.stride[rows]},
	}
	p.Next.A, p.Next.C, p.Next.Residual = x.stride[repeats], to.out.stride[repeats], to.residual.stride[repeats]
	input := &p.A.Ptr
	if t.planar && !t.usesDepthwiseLoop() { // the filters are the rows, and the input is B
		p.A = gemm.Matrix{Ptr: t.weights.ptr, Stride: t.weights.stride[channel], Step: t.weights.stride[sample]}
		p.B, p.Start = gemm.Panels{Stride: x.stride[channel], Next: t.tiles.Width * t.Size}, p.Start.T()
		input, p.Next.A, p.Next.B = &p.B.Ptr, 0, p.Next.A
	}
	for i := range size[outer] {
		*input, p.C.Ptr = unsafe.Add(x.ptr, i*x.stride[outer]), unsafe.Add(to.out.ptr, i*to.out.stride[outer])
		p.Residual.Ptr = advance(to.residual.ptr, i*to.residual.stride[outer])
		switch {
		case t.depthwise:
			t.runDepthwise(t.loops.Depthwise, &p)
		case t.usesDepthwiseLoop():
			t.runPlanes(p, &to, size[channel])
		default:
			t.runInChunks(p)
		}
	}
}

// orderLoops returns the dims that are a product's rows, its repeats, and the loop around it. It may merge dims.
func (t *thread) orderLoops(to *target, x *view, size *coords) (rows, repeats, outer int) {
	switch {
	case t.planar && t.usesDepthwiseLoop():
		return row, sample, slice
	case t.planar:
		return channel, row, sample
	}
	for _, dim := range [...]int{row, sample} {
		follows := func(v *view) bool { return v.stride[dim] == v.stride[column]*size[column] }
		if follows(x) && follows(&to.out) && follows(&to.residual) {
			size[column], size[dim] = size[column]*size[dim], 1
		}
	}
	switch short := size[column] < 2*t.Height; {
	case short && size[sample] > max(size[column], size[row]):
		return sample, column, row
	case short && size[row] > size[column]:
		return row, column, sample
	}
	return column, row, sample
}

// runInChunks does a product, a part of its depth at a time. Each part goes on from the last one's sums.
func (t *thread) runInChunks(p gemm.Product) {
	if t.chunks == 1 {
		t.tiles.Run(&p)
		return
	}
	depth, chunk, clamp := p.Depth, ceilDiv(p.Depth, t.chunks), p.Clamp
	for {
		p.Depth, p.Clamp.On = min(chunk, depth), clamp.On && depth <= chunk
		t.tiles.Run(&p)
		if depth -= chunk; depth <= 0 {
			return
		}
		p.A, p.B = p.A.At(0, chunk), p.B.At(chunk, 0)
		p.Start, p.Residual, p.Next.Residual = gemm.Matrix{}, p.C, p.Next.C
	}
}

// runPlanes runs the planar loop for each of a few filters on one channel.
func (t *thread) runPlanes(p gemm.Product, to *target, filters int) {
	for {
		t.runDepthwise(t.loops.Planar, &p)
		if filters--; filters == 0 {
			return
		}
		p.B.Ptr, p.Start = unsafe.Add(p.B.Ptr, t.weights.stride[channel]), p.Start.Plus(t.Size)
		p.C, p.Residual = p.C.Plus(to.out.stride[channel]), p.Residual.Plus(to.residual.stride[channel])
	}
}

func (t *thread) runDepthwise(loop func(*asm.TileArgs), p *gemm.Product) {
	a := &t.args.TileArgs
	a.Rows, a.Columns, a.Taps, a.TapCount = p.Rows, p.Columns, &p.Taps[0], len(p.Taps)
	a.AStride, a.CStride, a.ResidualStride = p.A.Stride, p.C.Stride, p.Residual.Stride
	a.B, a.Start = p.B.Ptr, p.Start.Ptr
	setClamp(a, p.Clamp)
	for i := range p.Count {
		a.A, a.C = unsafe.Add(p.A.Ptr, i*p.Next.A), unsafe.Add(p.C.Ptr, i*p.Next.C)
		a.Residual = advance(p.Residual.Ptr, i*p.Next.Residual)
		dispatch.Call(loop, a)
	}
}

func setClamp(a *asm.TileArgs, c gemm.Clamp) {
	if c.On {
		a.Clamps, a.Limits64, a.Limits32 = 1, [2]float64{c.Low, c.High}, [2]float32{float32(c.Low), float32(c.High)}
	}
}
