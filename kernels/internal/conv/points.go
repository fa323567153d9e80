package conv

import (
	"unsafe"

	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/internal/ints"
	"github.com/stridewise/stridewise/kernels/internal/gemm"
)

// transformed is a thread's scratch for Winograd's method. In its views the samples are tiles, and the pixels their points.
type transformed struct {
	inputs, products view
	box              box // whose inputs it holds
	group            int
	regions          [4]region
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
	tr, b := &t.transformed, t.box
	if tr.inputs.ptr == nil {
		tr.inputs, tr.products = t.pointsScratch(t.inputs, t.kernel[2]), t.pointsScratch(t.Width, 1)
		t.listPoints()
	}
	if b.size[channel] = t.inputs; tr.box != b || tr.group != t.group {
		tr.box, tr.group = b, t.group
		t.cutRegions()
		for z := range t.kernel[2] {
			t.transformInput(z)
		}
	}
	t.multiplyPoints()
	return t.transformOutput(to)
}

// A region is the tiles of a job that take the same schemes.
type region struct {
	box        // within the job
	schemes    winograd
	point      coords // the first that they have
	first, end int    // of their tiles, within the job
}

// These are the regions, in an order that keeps together the tiles which have any one point.
const (
	bottomEdge = iota
	body
	rightEdge
	corner
)

func (t *thread) cutRegions() {
	tiles := 0
	for i, small := range [...][2]bool{bottomEdge: {false, true}, rightEdge: {true, false}, corner: {true, true}} {
		r := &t.transformed.regions[i]
		*r = region{box: box{size: t.box.size}, schemes: t.winograd, first: tiles}
		for axis, s := range t.winograd {
			dim, edge := column+axis, 0
			if a := t.axis(dim); endsSmall(s, a.Out) && t.box.from[dim]+t.box.size[dim] == a.Out {
				edge = a.Out % s.Outputs()
			}
			if r.size[dim] -= edge; small[axis] {
				r.from[dim], r.size[dim], r.schemes[axis], r.point[dim] = r.size[dim], edge, s.Smaller(), s.Smaller().First()
			}
		}
		tiles += t.tilesIn(r.schemes, &r.size)
		r.end = tiles
	}
}

// A pointRun is some points along the columns, whose products one call does.
type pointRun struct {
	first, count int
	step         int // from one's weights to the next's
	atEdge       bool
}

// weightOf returns which of the weights' points along an axis goes with one of a tile's.
func (w winograd) weightOf(axis, point int) int {
	return min(point+w[axis].First(), w[axis].Weights()-1)
}

// edgeHas reports whether the last tile along an axis has a point.
func (c *call) edgeHas(axis, point int) bool {
	s := c.winograd[axis].Smaller()
	return !endsSmall(c.winograd[axis], c.Axes[axis].Out) || point >= s.First() && point < s.First()+s.Points()
}

// listPoints cuts a row of points into runs whose weights are evenly spaced, and few enough to fetch ahead.
func (t *thread) listPoints() {
	w, apart := t.winograd, t.points.stride[column]
	t.pointTaps, t.pointRuns = t.pointTaps[:0], t.pointRuns[:0]
	for z := range t.kernel[2] {
		t.pointTaps = append(t.pointTaps, gemm.Tap{A: z * t.transformed.inputs.stride[slice], B: z * t.points.stride[slice]})
	}
	stepFrom := func(point int) int { return (w.weightOf(0, point+1) - w.weightOf(0, point)) * apart }
	for point := 0; point < w[0].Points(); {
		run := pointRun{point, 1, stepFrom(point), t.edgeHas(0, point)}
		for point++; point < w[0].Points() && run.count*apart < t.caches.L2/8; point++ {
			if t.edgeHas(0, point) != run.atEdge || stepFrom(point-1) != run.step {
				break
			}
			run.count++
		}
		t.pointRuns = append(t.pointRuns, run)
	}
}

// weightsOf returns where in a panel a run's weights start, and their bytes. The row after the last is the next panel's first.
func (t *thread) weightsOf(run *pointRun, y int) (offset, bytes int) {
	w, stride := t.winograd, &t.points.stride
	if y == w[1].Points() {
		offset, y = t.points.panel, 0
	}
	return offset + w.weightOf(1, y)*stride[row] + w.weightOf(0, run.first)*stride[column], (run.count-1)*run.step + stride[column]
}

func (t *thread) multiplyPoints() {
	x, products := &t.transformed.inputs, &t.transformed.products
	p := gemm.Product{
		Columns: ints.RoundUp(t.box.size[channel], t.Lanes), Depth: t.inputs, Taps: t.pointTaps,
		A: gemm.Matrix{Stride: x.stride[sample], Step: t.Size},
		B: gemm.Panels{Stride: t.points.stride[sample]},
		C: gemm.Matrix{Stride: products.stride[sample]},
	}
	p.Next.A, p.Next.C = x.stride[column], products.stride[column]
	for y := range t.winograd[1].Points() {
		for i := range t.pointRuns {
			run := &t.pointRuns[i]
			first, end := t.transformed.tilesWith(run.atEdge, t.edgeHas(1, y))
			if first == end {
				continue
			}
			if t.streamsWeights {
				next := (i + 1) % len(t.pointRuns)
				offset, bytes := t.weightsOf(&t.pointRuns[next], y+(i+1)/len(t.pointRuns))
				p.Ahead, p.AheadBytes = t.ahead(&t.points, offset, bytes)
			}
			weights, _ := t.weightsOf(run, y)
			at := coords{column: run.first, row: y, sample: first}
			p.A.Ptr, p.B.Ptr, p.C.Ptr = x.address(&at), unsafe.Add(t.weightPoints, weights), products.address(&at)
			p.Rows, p.Count, p.Next.B = end-first, run.count, run.step
			t.tiles.Run(&p)
		}
	}
}

// tilesWith returns those that have a point, given whether the tiles at either edge do.
func (tr *transformed) tilesWith(right, bottom bool) (first, end int) {
	r := &tr.regions
	switch {
	case right && bottom:
		return 0, r[corner].end
	case right:
		return r[body].first, r[rightEdge].end
	case bottom:
		return 0, r[body].end
	}
	return r[body].first, r[body].end
}

// A tileRow is the tiles along the columns of a region that start a tile's period apart.
type tileRow struct {
	*region
	from         coords // its first output, within the job
	first, tiles int    // counted within the job
}

// tileRows yields those that cover the job.
func (t *thread) tileRows(yield func(*tileRow) bool) {
	r, columns, rows := &t.tileRow, t.axis(column), t.axis(row)
	for i := range t.transformed.regions {
		g := &t.transformed.regions[i]
		r.region, r.first = g, g.first
		for r.from[sample] = 0; r.first < g.end; r.from[sample]++ {
			for top := 0; top < g.size[row]; top += g.schemes[1].Outputs() * rows.Dilation {
				for y := top; y < min(top+rows.Dilation, g.size[row]); y++ {
					for x := range min(columns.Dilation, g.size[column]) {
						r.from[column], r.from[row] = g.from[column]+x, g.from[row]+y
						if r.tiles = ints.CeilDiv(g.size[column]-x, g.schemes[0].Outputs()*columns.Dilation); !yield(r) {
							return
						}
						r.first += r.tiles
					}
				}
			}
		}
	}
}

// transformInput turns the inputs that one tap along the slices meets into points.
func (t *thread) transformInput(z int) {
	a, w, points, columns, rows := &t.transformArgs, t.winograd, &t.transformed.inputs, t.axis(column), t.axis(row)
	seen := t.inputsSeen(z)
	x, origin := t.x.in(t.x.part(t.group, 0)), coords{}
	if !t.readsInPlace && seen.size[column]*seen.size[row]*seen.size[slice] > 0 {
		// Direct sums, which a job may fall back on, fill the patch another way. Neither may reuse the other's.
		t.stagedBox = box{}
		x, origin = t.stageWhole(&seen), seen.from
		t.stagedBox = box{}
	}
	a.Step, a.Dilation, a.Limit = w[0].Outputs()*columns.Stride*columns.Dilation, columns.Dilation, seen.size[column]
	a.A, a.AStride, a.AApart = x.ptr, a.Step*x.stride[column], [2]int{columns.Dilation * x.stride[column], rows.Dilation * x.stride[row]}
	a.CStride, a.CApart = points.stride[sample], points.plane()
	for r := range t.tileRows {
		index := coords{
			column: (t.box.from[column]+r.from[column])*columns.Stride - columns.Before,
			row:    (t.box.from[row]+r.from[row])*rows.Stride - rows.Before,
			slice:  seen.from[slice], sample: t.box.from[sample] + r.from[sample],
		}
		a.Schemes, a.Between = r.schemes, [2]int{r.schemes[0].Points(), r.schemes[1].Points()}
		low, high := within(index[row]-seen.from[row], rows.Dilation, a.Between[1], seen.size[row]*seen.size[slice])
		a.Rows, a.First, a.RowBits = r.tiles, index[column]-seen.from[column], 1<<high-1<<low
		from, to := x.offset(&index)-x.offset(&origin), points.offset(&r.point)+z*points.stride[slice]+r.first*a.CStride
		for input := 0; input < t.inputs; input += inputsPerCall {
			a.Shift, a.C, a.Columns = from+input*t.Size, unsafe.Add(points.ptr, to+input*t.Size), min(inputsPerCall, t.inputs-input)
			dispatch.Call(t.loops.TransformInput, a)
		}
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
	a.Columns, a.Start, a.Spoiled, a.First, a.Step = size[channel], to.bias, 0, 0, w[0].Outputs()
	a.A, a.AStride, a.AApart, a.CApart, a.ResidualApart = products.ptr, products.stride[sample], products.plane(), apart(&to.out), apart(&to.residual)
	a.CStride, a.ResidualStride = a.Step*a.CApart[0], a.Step*a.ResidualApart[0]
	t.Activation.Clamp.Set(&a.TileArgs)
	for r := range t.tileRows {
		a.Shift, a.C, a.Residual, a.Rows = products.offset(&r.point)+r.first*a.AStride, to.out.address(&r.from), to.residual.address(&r.from), r.tiles
		a.Limit = ints.CeilDiv(size[column]-r.from[column], t.axis(column).Dilation)
		a.Schemes, a.Between = r.schemes, [2]int{r.schemes[0].Points(), min(w[1].Outputs(), ints.CeilDiv(size[row]-r.from[row], t.axis(row).Dilation))}
		dispatch.Call(t.loops.TransformOutput, a)
	}
	return a.Spoiled == 0
}
