package conv

import (
	"unsafe"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/internal/ints"
	"github.com/stridewise/stridewise/kernels/internal/gemm"
)

// A source is the input of some sums. Each output's first input lies shift bytes past the output's own index.
type source struct {
	view
	shift int // may lead into the padding, where no pointer may go
	// Taps a period apart along a dim meet inputs tap bytes apart, and those within a period phase bytes apart.
	tap, phase, period coords
	inPlace            bool
	terms              *terms
}

// tapOffset returns the bytes from the first tap's input to another's.
func (x *source) tapOffset(tap *coords) (bytes int) {
	for dim := column; dim <= slice; dim++ {
		if period := x.period[dim]; period > 1 {
			bytes += tap[dim]%period*x.phase[dim] + tap[dim]/period*x.tap[dim]
		} else {
			bytes += tap[dim] * x.tap[dim]
		}
	}
	return bytes
}

// terms lists what is in each sum over one source. The lists are made when they are first needed.
type terms struct {
	taps   []gemm.Tap
	of     box
	depth  int // of each tap: that many products are evenly spaced
	slides []asm.Slide
	keys   unsafe.Pointer
}

func (l *terms) reset() { l.taps, l.slides, l.keys = l.taps[:0], l.slides[:0], nil }

// summedTaps returns how many taps along each dim are added at a time.
func (c *call) summedTaps() coords {
	if c.Transposed {
		return coords{1, 1, 1, 1, 1}
	}
	return coords{1, c.kernel[0], c.kernel[1], c.kernel[2], 1}
}

// listTaps returns the terms of a product over the summed taps. Their inputs are counted from the first one's.
func (t *thread) listTaps(x *source) *terms {
	taps := &t.summed
	l, kernel, w := x.terms, taps.size, &t.weights
	if len(l.taps) > 0 && l.of == *taps {
		return l
	}
	l.taps, l.of, l.depth = l.taps[:0], *taps, t.inputs
	// A row of taps over adjacent pixels is one longer run, which matters where there are few channels.
	if !t.planar && x.period[column] <= 1 && x.tap[column] == l.depth*x.stride[channel] && w.stride[column] == l.depth*w.stride[sample] {
		l.depth, kernel[column] = l.depth*kernel[column], 1
	}
	if t.planar && t.taps() > 1 && !t.Transposed {
		l.depth = t.planesAtATime()
	}
	first := x.tapOffset(&taps.from)
	for input := 0; input < t.inputs; input += l.depth {
		for n := range kernel[slice] * kernel[row] {
			index := coords{row: taps.from[row] + n%kernel[row], slice: n / kernel[row], sample: input}
			for index[column] = taps.from[column]; index[column] < taps.from[column]+kernel[column]; index[column]++ {
				tap := gemm.Tap{A: x.tapOffset(&index) - first + input*x.stride[channel], B: w.offset(&index)}
				if t.planar {
					tap.A, tap.B = tap.B, tap.A
				}
				l.taps = append(l.taps, tap)
			}
		}
	}
	return l
}

// planesAtATime returns a divisor of the inputs, few enough that what one tap reads is still in the nearest cache for the next.
func (t *thread) planesAtATime() int {
	const fewest = 8
	for n := t.caches.L1 / 2 / (2 * t.tiles.Width * t.Size); n >= fewest && n < t.inputs; n-- {
		if t.inputs%n == 0 {
			return n
		}
	}
	return t.inputs
}

// sumDirectly does the job's sums term by term.
func (t *thread) sumDirectly(to *target) {
	if t.depthwise {
		t.sumDepthwise(to)
		return
	}
	var x source
	if t.readsInPlace && t.avoidsPadding(&t.box) {
		t.findInPlace(&x, &t.box)
	} else {
		t.findStaged(&x, &t.box)
	}
	for part := (box{size: t.box.size}); part.from[row] < t.box.size[row]; part.from[row] += part.size[row] {
		t.narrow(row, &part)
		for part.from[column] = 0; part.from[column] < t.box.size[column]; part.from[column] += part.size[column] {
			t.narrow(column, &part)
			t.multiply(to, &x, part)
		}
	}
}

// narrow shortens a part of the job, along a dim whose padding is skipped, to outputs
// whose taps that meet inputs are the same. It makes those the summed taps.
func (t *thread) narrow(dim int, part *box) {
	if !t.skips[dim-column] {
		return
	}
	a := t.axis(dim)
	start := (t.box.from[dim]+part.from[dim])*a.Stride - a.Before
	low, high := within(start, a.Dilation, a.Kernel, a.In)
	same := a.In - start - (high-1)*a.Dilation // that many inputs on, the last tap leaves the image
	if low > 0 {
		same = min(same, -start-(low-1)*a.Dilation)
	}
	part.size[dim] = min(ints.CeilDiv(same, a.Stride), t.box.size[dim]-part.from[dim])
	t.summed.from[dim], t.summed.size[dim] = low, high-low
}

// interior returns which of count outputs from first on meet no padding, counted from first.
func (a *Axis) interior(first, count int) (low, high int) {
	if starts := a.In - a.span(1) + 1; starts > 0 {
		return within(first*a.Stride-a.Before, a.Stride, count, starts)
	}
	return 0, 0
}

// avoidsPadding reports whether a box of outputs meets no padding, except where the sums skip it.
func (c *call) avoidsPadding(b *box) bool {
	for dim := column; dim <= slice; dim++ {
		a := c.axis(dim)
		if start := b.from[dim]*a.Stride - a.Before; (dim == slice || !c.skips[dim-column]) && (start < 0 || a.span(b.size[dim]) > a.In-start) {
			return false
		}
	}
	return true
}

// findStaged points x at the input of a box of outputs, which it stages.
func (t *thread) findStaged(x *source, b *box) {
	t.stage(*b)
	x.view, x.terms, x.shift, x.inPlace = t.staged, &t.stagedTerms, 0, false
	x.stride, x.tap, x.phase, x.period = t.patch.step, t.patch.tap, t.patch.phase, t.patch.period
}

// findInPlace points x at the input of a box of outputs, where it is.
func (t *thread) findInPlace(x *source, b *box) {
	x.view, x.terms, x.period, x.inPlace = t.x.in(t.x.part(t.group, t.panel)), &t.inPlaceTerms, coords{}, true
	first := b.from
	for dim := column; dim <= slice; dim++ {
		a := t.axis(dim)
		first[dim], x.tap[dim] = first[dim]*a.Stride-a.Before, x.stride[dim]*a.Dilation
		x.stride[dim] *= a.Stride
	}
	x.shift = t.x.offset(&first)
}

// multiply computes a part of the sums, over the summed taps.
func (t *thread) multiply(to *target, x *source, part box) {
	rows, repeats, outer := t.orderLoops(to, &x.view, &part.size)
	l, size := t.listTaps(x), &part.size
	p := gemm.Product{
		Rows: size[rows], Columns: size[t.laneDim()], Depth: l.depth, Count: size[repeats], Taps: l.taps, Clamp: t.Activation.Clamp,
		A:        gemm.Matrix{Stride: x.stride[rows], Step: x.stride[channel]},
		B:        gemm.Panels{Ptr: t.weights.ptr, Stride: t.weights.stride[sample], Next: t.tiles.Width * t.Size},
		C:        gemm.Matrix{Stride: to.out.stride[rows]},
		Start:    gemm.Matrix{Ptr: to.bias, Step: t.Size},
		Residual: gemm.Matrix{Stride: to.residual.stride[rows]},
	}
	p.Next.A, p.Next.C, p.Next.Residual = x.stride[repeats], to.out.stride[repeats], to.residual.stride[repeats]
	input, shift := &p.A.Ptr, x.shift+x.tapOffset(&t.summed.from)
	if t.planar { // the filters are the rows, and the input is B
		p.A = gemm.Matrix{Ptr: t.weights.ptr, Stride: t.weights.stride[channel], Step: t.weights.stride[sample]}
		p.B.Stride, p.Start = x.stride[channel], p.Start.T()
		input, p.Next.A, p.Next.B = &p.B.Ptr, 0, p.Next.A
	}
	for index, i := &part.from, 0; i < size[outer]; i++ {
		*input, p.C.Ptr, p.Residual.Ptr = unsafe.Add(x.ptr, shift+x.offset(index)), to.out.address(index), to.residual.address(index)
		t.runInChunks(p)
		index[outer]++
	}
}

// orderLoops returns the dims that are a product's rows, its repeats, and the loop around it. It may merge dims.
func (t *thread) orderLoops(to *target, x *view, size *coords) (rows, repeats, outer int) {
	if t.planar {
		return channel, row, sample
	}
	for _, dim := range [...]int{row, sample} {
		follows := func(v *view) bool { return v.stride[dim] == v.stride[column]*size[column] }
		if follows(x) && follows(&to.out) && follows(&to.residual) {
			size[column], size[dim] = size[column]*size[dim], 1
		}
	}
	if size[column] >= 4*t.Height {
		return column, row, sample
	}
	best, _ := t.cheapestRows(float64(size[column]), float64(size[row]), float64(size[sample]))
	order := [...][3]int{{column, row, sample}, {row, column, sample}, {sample, column, row}}[best]
	return order[0], order[1], order[2]
}

// runInChunks does a product, a few taps or part of one at a time. Each chunk goes on from the last one's sums.
func (t *thread) runInChunks(p gemm.Product) {
	whole := p
	together, step := max(t.chunk/p.Depth, 1), ints.Even(p.Depth, t.chunk, 1)
	for tap := 0; tap < len(whole.Taps); tap += together {
		p.Taps = whole.Taps[tap:min(tap+together, len(whole.Taps))]
		for done := 0; done < whole.Depth; done += step {
			p.A, p.B, p.Depth = whole.A.At(0, done), whole.B.At(done, 0), min(step, whole.Depth-done)
			p.Clamp.On = whole.Clamp.On && tap+together >= len(whole.Taps) && done+step >= whole.Depth
			if t.streamsWeights {
				bytes := len(p.Taps) * p.Depth * p.B.Stride
				p.Ahead, p.AheadBytes = t.ahead(&t.source, p.Taps[0].B+done*p.B.Stride+bytes, bytes)
			}
			t.tiles.Run(&p)
			p.Start, p.Residual, p.Next.Residual = gemm.Matrix{}, p.C, p.Next.C
		}
	}
}
