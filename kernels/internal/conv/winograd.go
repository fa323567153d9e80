package conv

import (
	"unsafe"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/internal/ints"
	"github.com/stridewise/stridewise/kernels/internal/gemm"
)

// A winograd holds the schemes along columns and along rows. Slices are never transformed: their taps lengthen the sums instead.
//
// Tiles of the input, and the weights, are transformed into points. One matrix product for
// each point then sums over the input channels, and the products are transformed into outputs.
type winograd [2]asm.Scheme

// winogradFor returns the largest schemes that suit a convolution, which may be none.
func winogradFor(p *Problem, b *bank) (w winograd) {
	const fewestInputs = 4 // below which the transforms cost more than they can save
	const reach = 3        // how far apart a tile's outputs may be, as they share their rounding errors
	if p.Transposed || b.mixes || b.inputs < fewestInputs || b.loops.TransformInput == nil {
		return winograd{}
	}
	for i, a := range p.Axes[:len(w)] {
		switch {
		case a.Kernel == 1 && a.Stride <= 2:
		case a.Kernel == 3 && a.Stride == 1 && a.Dilation == 1:
			w[i] = asm.FourOutputs
		case a.Kernel == 3 && a.Stride == 1 && a.Dilation <= reach:
			w[i] = asm.TwoOutputs
		case a.Kernel == 3 && a.Stride == 2 && a.Dilation == 1:
			w[i] = asm.FourAtStride2
		default:
			return winograd{}
		}
	}
	return w
}

func (w winograd) applies() bool { return w != winograd{} }

func (w winograd) allPoints() int { return w[0].Points() * w[1].Points() }

// ofWeights returns the schemes by which the weights are transformed.
func (w winograd) ofWeights() winograd {
	for axis, s := range w {
		if s == asm.TwoOutputs {
			w[axis] = asm.FourOutputs
		}
	}
	return w
}

// tiles returns how many cover n outputs. Under a dilation, each tile has outputs that lie that far apart.
func (a *Axis) tiles(s asm.Scheme, n int) int {
	period := s.Outputs() * a.Dilation
	return n/period*a.Dilation + min(n%period, a.Dilation)
}

// tilesIn returns how many tiles cover a box of outputs.
func (p *Problem) tilesIn(w winograd, size *coords) int {
	return p.Axes[0].tiles(w[0], size[column]) * p.Axes[1].tiles(w[1], size[row]) * size[slice] * size[sample]
}

// pointsLayout returns the layout of transformed weights: by point, then slice, then input, then filter.
func (w winograd) pointsLayout(b *bank) view {
	v, bytes := dense(b.DType, coords{b.Width, 1, 1, b.kernel[2], b.inputs}, coords{channel, sample, slice, row, column})
	v.stride[column] = spread(bytes)
	v.stride[row] = w[0].Weights() * v.stride[column]
	v.panel = w[1].Weights() * v.stride[row]
	v.group = v.panel * b.panels()
	return v
}

// spread rounds bytes up to an odd number of cache lines, so that runs that far apart fall in different sets of a cache.
func spread(bytes int) int {
	const line = 64
	return ints.RoundUp(bytes, line) | line
}

// tilesPerBlock keeps a block's points in cache, but has enough tiles to repay fetching the weights for them.
func (w winograd) tilesPerBlock(b *bank, caches dispatch.Caches) int {
	perTile := w.allPoints() * (b.kernel[2]*b.inputs + b.Width) * b.Size
	return max(caches.L2/4/perTile, 6*b.Height)
}

func (b *bank) transformRoom(w *dispatch.Worker) unsafe.Pointer {
	return w.Scratch(asm.MaxPoints * asm.MaxPoints * b.Lanes * b.Size)
}

// transformWeights turns one packed panel into points.
func (w winograd) transformWeights(a *asm.TransformArgs, b *bank, points, panel *view) {
	const inputs = 256 // in one call
	a.Schemes, a.Between = w.ofWeights(), [2]int{b.kernel[0], w[1].Weights()}
	a.Columns, a.Shift, a.AStride, a.CStride = b.Width, 0, panel.stride[sample], points.stride[sample]
	a.AApart, a.CApart = panel.plane(), points.plane()
	for z := range b.kernel[2] {
		for index := (coords{slice: z}); index[sample] < b.inputs; index[sample] += inputs {
			a.A, a.C, a.Rows = panel.address(&index), points.address(&index), min(inputs, b.inputs-index[sample])
			dispatch.Call(b.loops.TransformWeights, a)
		}
	}
}

// transformed is a thread's scratch for Winograd's method. In its views the samples are tiles, and the pixels their points.
type transformed struct {
	inputs, products view
	box              box // whose inputs it holds
	group            int
}

// pointsScratch returns room for that many channels of each point of a block.
func (t *thread) pointsScratch(channels, slices int) (v view) {
	v.stride[sample] = ints.RoundUp(channels, t.Lanes) * t.Size
	v.stride[slice] = v.stride[sample] * t.tilesIn(t.winograd, &t.block)
	v.stride[column] = spread(slices * v.stride[slice])
	v.stride[row] = t.winograd[0].Points() * v.stride[column]
	return v.in(t.worker.Scratch(t.winograd[1].Points() * v.stride[row]))
}

// sumByWinograd does the job's sums. It reports false if some are not finite, for then an
// infinity or a NaN may have spread through a tile, and they must be done again directly.
func (t *thread) sumByWinograd(to *target) bool {
	t.loadWeights(0)
	tr, b := &t.transformed, t.box
	if tr.inputs.ptr == nil {
		tr.inputs, tr.products = t.pointsScratch(t.inputs, t.kernel[2]), t.pointsScratch(t.Width, 1)
		t.listPoints()
	}
	if b.size[channel] = t.inputs; tr.box != b || tr.group != t.group {
		tr.box, tr.group = b, t.group
		for z := range t.kernel[2] {
			t.transformInput(z)
		}
	}
	t.multiplyPoints()
	return t.transformOutput(to)
}

// A pointRun is some points along the columns, whose products one call does. Its offsets are those of the first.
type pointRun struct{ inputs, weights, products, count, nextWeights int }

// listPoints cuts the points into runs whose weights are evenly spaced, and few enough to fetch ahead.
func (t *thread) listPoints() {
	w, tr, apart := t.winograd, &t.transformed, t.points.stride[column]
	t.pointTaps, t.pointRuns = t.pointTaps[:0], t.pointRuns[:0]
	for z := range t.kernel[2] {
		t.pointTaps = append(t.pointTaps, gemm.Tap{A: z * tr.inputs.stride[slice], B: z * t.points.stride[slice]})
	}
	most := max(t.worker.Caches.L2/8/apart, 1)
	for point := (coords{}); point[row] < w[1].Points(); point[row]++ {
		for point[column] = 0; point[column] < w[0].Points(); {
			weight := coords{column: w[0].Weight(point[column]), row: w[1].Weight(point[row])}
			run := pointRun{tr.inputs.offset(&point), t.points.offset(&weight), tr.products.offset(&point), min(w[0].Weights()-weight[column], most), apart}
			if weight[column] == w[0].Weights()-1 { // the rest share the last weight
				run.count, run.nextWeights = w[0].Points()-point[column], 0
			}
			t.pointRuns = append(t.pointRuns, run)
			point[column] += run.count
		}
	}
}

func (t *thread) multiplyPoints() {
	x, products := &t.transformed.inputs, &t.transformed.products
	p := gemm.Product{
		Rows: t.tilesIn(t.winograd, &t.box.size), Columns: ints.RoundUp(t.box.size[channel], t.Lanes), Depth: t.inputs, Taps: t.pointTaps,
		A: gemm.Matrix{Stride: x.stride[sample], Step: t.Size},
		B: gemm.Panels{Stride: t.points.stride[sample]},
		C: gemm.Matrix{Stride: products.stride[sample]},
	}
	p.Next.A, p.Next.C = x.stride[column], products.stride[column]
	for i, run := range t.pointRuns {
		p.A.Ptr, p.B.Ptr, p.C.Ptr = unsafe.Add(x.ptr, run.inputs), unsafe.Add(t.weightPoints, run.weights), unsafe.Add(products.ptr, run.products)
		if p.Count, p.Next.B = run.count, run.nextWeights; t.streamsWeights {
			next, panels := &t.pointRuns[(i+1)%len(t.pointRuns)], (i+1)/len(t.pointRuns)
			p.Ahead, p.AheadBytes = t.ahead(&t.points, panels*t.points.panel+next.weights, (next.count-1)*next.nextWeights+t.points.stride[column])
		}
		t.tiles.Run(&p)
	}
}

// A tileRow is the tiles along the columns of a job that start a tile's period apart.
type tileRow struct {
	from  coords // its first output, within the job
	first int    // its first tile, within the job
	tiles int
}

// tileRows yields those that cover the job.
func (t *thread) tileRows(yield func(*tileRow) bool) {
	r, size, columns, rows := &t.tileRow, &t.box.size, t.axis(column), t.axis(row)
	*r = tileRow{}
	for r.from[sample] = 0; r.from[sample] < size[sample]; r.from[sample]++ {
		for top := 0; top < size[row]; top += t.winograd[1].Outputs() * rows.Dilation {
			for r.from[row] = top; r.from[row] < min(top+rows.Dilation, size[row]); r.from[row]++ {
				for r.from[column] = 0; r.from[column] < min(columns.Dilation, size[column]); r.from[column]++ {
					r.tiles = ints.CeilDiv(size[column]-r.from[column], t.winograd[0].Outputs()*columns.Dilation)
					if !yield(r) {
						return
					}
					r.first += r.tiles
				}
			}
		}
	}
}

// transformInput turns the inputs that one tap along the slices meets into points.
func (t *thread) transformInput(z int) {
	a, w, points, columns, rows := &t.transformArgs, t.winograd, &t.transformed.inputs, t.axis(column), t.axis(row)
	seen := t.inputsSeen(z)
	x, origin := t.x.part(t.group, 0), coords{}
	if !t.readsInPlace && seen.size[column]*seen.size[row]*seen.size[slice] > 0 {
		x, origin = t.stageWhole(&seen), seen.from
	}
	a.Schemes, a.Between, a.Columns = w, [2]int{w[0].Points(), w[1].Points()}, t.inputs
	a.Step, a.Dilation, a.Limit = w[0].Outputs()*columns.Stride*columns.Dilation, columns.Dilation, seen.size[column]
	a.A, a.AStride, a.AApart = x.ptr, a.Step*x.stride[column], [2]int{columns.Dilation * x.stride[column], rows.Dilation * x.stride[row]}
	a.CStride, a.CApart = points.stride[sample], points.plane()
	for r := range t.tileRows {
		index := coords{
			column: (t.box.from[column]+r.from[column])*columns.Stride - columns.Before,
			row:    (t.box.from[row]+r.from[row])*rows.Stride - rows.Before,
			slice:  seen.from[slice], sample: t.box.from[sample] + r.from[sample],
		}
		low, high := within(index[row]-seen.from[row], rows.Dilation, w[1].Points(), seen.size[row]*seen.size[slice])
		a.Shift, a.First, a.RowBits = x.offset(&index)-x.offset(&origin), index[column]-seen.from[column], 1<<high-1<<low
		a.C, a.Rows = unsafe.Add(points.ptr, z*points.stride[slice]+r.first*a.CStride), r.tiles
		dispatch.Call(t.loops.TransformInput, a)
	}
}

// inputsSeen returns the inputs that the job's outputs meet, by one tap along the slices. There may be none.
func (t *thread) inputsSeen(z int) box {
	b := t.transformed.box
	for dim := column; dim <= slice; dim++ {
		a := t.axis(dim)
		first, count := b.from[dim]*a.Stride-a.Before, a.span(b.size[dim])
		if dim == slice {
			first, count = first+z*a.Dilation, 1
		}
		low, high := within(first, 1, count, a.In)
		b.from[dim], b.size[dim] = first+low, high-low
	}
	return b
}

// transformOutput turns the products into the job's outputs, and reports whether all were finite.
func (t *thread) transformOutput(to *target) bool {
	a, w, products, size := &t.transformArgs, t.winograd, &t.transformed.products, &t.box.size
	apart := func(v *view) [2]int {
		return [2]int{t.axis(column).Dilation * v.stride[column], t.axis(row).Dilation * v.stride[row]}
	}
	a.Schemes, a.Columns, a.Start, a.Spoiled, a.First, a.Step = w, size[channel], to.bias, 0, 0, w[0].Outputs()
	a.A, a.AStride, a.AApart, a.CApart, a.ResidualApart = products.ptr, products.stride[sample], products.plane(), apart(&to.out), apart(&to.residual)
	a.CStride, a.ResidualStride = a.Step*a.CApart[0], a.Step*a.ResidualApart[0]
	t.Activation.Clamp.Set(&a.TileArgs)
	for r := range t.tileRows {
		a.Shift, a.C, a.Residual, a.Rows = r.first*a.AStride, to.out.address(&r.from), to.residual.address(&r.from), r.tiles
		a.Limit = ints.CeilDiv(size[column]-r.from[column], t.axis(column).Dilation)
		a.Between = [2]int{w[0].Points(), min(w[1].Outputs(), ints.CeilDiv(size[row]-r.from[row], t.axis(row).Dilation))}
		dispatch.Call(t.loops.TransformOutput, a)
	}
	return a.Spoiled == 0
}
