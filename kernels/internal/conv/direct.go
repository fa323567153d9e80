package conv

import (
	"unsafe"

	"github.com/stridewise/stridewise/internal/ints"
	"github.com/stridewise/stridewise/kernels/internal/gemm"
)

// A source is the input of some sums. Each output's first input lies at the output's own index.
type source struct {
	view
	tap   coords // the bytes from one tap's input to the next's
	lists *[dims]tapList
}

// A tapList is the terms of each sum: for each tap, depth products that are evenly spaced.
type tapList struct {
	taps  []gemm.Tap
	depth int // 0 until the list is made
}

// listTaps returns the terms of a product whose rows run along a dim.
func (t *thread) listTaps(x *source, rows int) *tapList {
	l, kernel, w := &x.lists[rows], t.panelSize(0), &t.weights
	if l.depth > 0 {
		return l
	}
	l.taps, l.depth = l.taps[:0], t.inputs
	switch {
	case t.Transposed: // it adds one tap at a time
		kernel = coords{1, 1, 1, 1, 1}
	case t.usesDepthwiseLoop():
		// Taps that meet the next rows' inputs share their loads.
		if rows != sample && x.tap[rows] == x.stride[rows] {
			l.depth, kernel[rows] = kernel[rows], 1
		}
	case x.tap[column] == t.inputs*x.stride[channel] && w.stride[column] == t.inputs*w.stride[sample]:
		// A row of taps over adjacent pixels is one longer run, which matters where there are few channels.
		l.depth, kernel[column] = l.depth*kernel[column], 1
	}
	for k := range kernel[slice] {
		for j := range kernel[row] {
			for i := range kernel[column] {
				tap := gemm.Tap{A: i*x.tap[column] + j*x.tap[row] + k*x.tap[slice], B: w.offset(&coords{0, i, j, k, 0})}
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
	// Only a depthwise loop is so quick that it pays to stage the borders apart, and only if they are thin.
	peels := t.depthwise && 8*inner.size[column] >= 7*t.box.size[column]
	if !ok || !t.readsInPlace || inner != t.box && !peels {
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
	x := source{t.staged, t.patch.tap, &t.stagedTaps}
	x.stride = t.patch.step
	t.multiply(to.at(b.from.minus(t.box.from)), &x, b.size)
}

func (t *thread) sumInPlace(to *target, b box) {
	x, first := source{view: t.x, lists: &t.inPlaceTaps}, b.from
	for dim := column; dim <= slice; dim++ {
		a := t.axis(dim)
		first[dim], x.tap[dim] = first[dim]*a.Stride-a.Before, x.stride[dim]*a.Dilation
		x.stride[dim] *= a.Stride
	}
	x.ptr = t.x.part(t.group, t.panel).at(first).ptr
	t.multiply(to.at(b.from.minus(t.box.from)), &x, b.size)
}

func (to *target) at(index coords) target {
	return target{to.out.at(index), to.residual.at(index), to.bias}
}

// multiply computes a box of sums.
func (t *thread) multiply(to target, x *source, size coords) {
	rows, repeats, outer := t.orderLoops(&to, &x.view, &size)
	l := t.listTaps(x, rows)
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
	if t.usesDepthwiseLoop() {
		p.B.Stride = t.weights.stride[rows]
	} else if t.planar { // the filters are the rows, and the input is B
		p.A = gemm.Matrix{Ptr: t.weights.ptr, Stride: t.weights.stride[channel], Step: t.weights.stride[sample]}
		p.B, p.Start = gemm.Panels{Stride: x.stride[channel], Next: t.tiles.Width * t.Size}, p.Start.T()
		input, p.Next.A, p.Next.B = &p.B.Ptr, 0, p.Next.A
	}
	for i := range size[outer] {
		*input, p.C.Ptr = unsafe.Add(x.ptr, i*x.stride[outer]), unsafe.Add(to.out.ptr, i*to.out.stride[outer])
		p.Residual.Ptr = advance(to.residual.ptr, i*to.residual.stride[outer])
		switch {
		case t.depthwise:
			t.runStrips(&p)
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

// runInChunks does a product, a few taps or part of one at a time. Each chunk goes on from the last one's sums.
func (t *thread) runInChunks(p gemm.Product) {
	whole := p
	together, step := max(t.chunk/p.Depth, 1), ints.CeilDiv(p.Depth, ints.CeilDiv(p.Depth, t.chunk))
	for tap := 0; tap < len(whole.Taps); tap += together {
		p.Taps = whole.Taps[tap:min(tap+together, len(whole.Taps))]
		for done := 0; done < whole.Depth; done += step {
			p.A, p.B, p.Depth = whole.A.At(0, done), whole.B.At(done, 0), min(step, whole.Depth-done)
			p.Clamp.On = whole.Clamp.On && tap+together >= len(whole.Taps) && done+step >= whole.Depth
			if t.streamsWeights {
				bytes := len(p.Taps) * p.Depth * p.B.Stride
				p.Ahead, p.AheadBytes = t.ahead(p.Taps[0].B+done*p.B.Stride+bytes, bytes)
			}
			t.tiles.Run(&p)
			p.Start, p.Residual, p.Next.Residual = gemm.Matrix{}, p.C, p.Next.C
		}
	}
}
