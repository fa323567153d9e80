package conv

import (
	"unsafe"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/internal/ints"
	"github.com/stridewise/stridewise/kernels/internal/gemm"
)

// A winograd holds the transforms along columns and along rows. An axis whose kernel has
// size 1 has none. Slices are never transformed: their taps lengthen the sums instead.
//
// Tiles of the patch, and the weights, are transformed into points. One matrix product for
// each point then sums over the input channels, and the products are transformed into outputs.
type winograd [2]*asm.Transforms

// winogradFor returns the transforms that suit a convolution, which may be none.
func winogradFor(p *Problem, b *bank) (w winograd) {
	const fewestInputs = 4 // below which the transforms cost more than they can save
	if p.Transposed || b.mixes || b.inputs < fewestInputs || b.loops.Winograd[0].Points == 0 {
		return winograd{}
	}
	for i, a := range p.Axes[:len(w)] {
		switch {
		case a.Kernel == 3 && a.Dilation == 1 && a.Stride <= len(b.loops.Winograd):
			w[i] = &b.loops.Winograd[a.Stride-1]
		case a.Kernel > 1:
			return winograd{}
		}
	}
	return w
}

func (w winograd) applies() bool { return w != winograd{} }

// along returns the transforms along any dim, or nil.
func (w winograd) along(dim int) *asm.Transforms {
	if dim != column && dim != row {
		return nil
	}
	return w[dim-column]
}

// tile returns a tile's outputs along a dim, and points its points.
func (w winograd) tile(dim int) int {
	if w.along(dim) == nil {
		return 1
	}
	return asm.WinogradTile
}

func (w winograd) points(dim int) int {
	if w.along(dim) == nil {
		return 1
	}
	return w.along(dim).Points
}

// step returns the inputs from one tile to the next along a transformed dim. Its last few are the next one's first.
func (w winograd) step(dim int) int { return w.points(dim) / asm.WinogradTile * asm.WinogradTile }

// span returns how many inputs the whole tiles that cover n outputs read.
func (w winograd) span(dim, n int) int {
	return (ints.CeilDiv(n, w.tile(dim))-1)*w.step(dim) + w.points(dim)
}

func (w winograd) allPoints() int { return w.points(column) * w.points(row) }

// tilesIn returns how many tiles cover a box of outputs.
func (w winograd) tilesIn(size coords) int {
	return ints.CeilDiv(size[column], w.tile(column)) * ints.CeilDiv(size[row], w.tile(row)) * size[slice] * size[sample]
}

// pointsLayout returns the layout of transformed weights: by point, then slice, then input, then filter.
func (w winograd) pointsLayout(b *bank) view {
	size := coords{b.Width, w.points(column), w.points(row), b.kernel[2], b.inputs}
	v, bytes := dense(b.DType, size, coords{channel, sample, slice, row, column})
	v.panel, v.group = bytes, bytes*b.panels()
	return v
}

// tilesPerBlock keeps a block's points in cache, but has enough tiles to repay fetching the weights for them.
func (w winograd) tilesPerBlock(b *bank, caches dispatch.Caches) int {
	perTile := w.allPoints() * (b.kernel[2]*b.inputs + b.Width) * b.Size
	return max(caches.L2/4/perTile, 6*b.Height)
}

// A transformer runs the transforms on one thread.
type transformer struct {
	args asm.TransformArgs
	// The points of the patch, the products, and the points after one of two transforms.
	inputs, products, half, halfWeights unsafe.Pointer
}

// A level is one loop of a transform, or its points: how many, and the bytes between them on each side.
type level struct{ count, dst, src int }

// run transforms runs of some bytes, within two more loops.
func (tr *transformer) run(loop func(*asm.TransformArgs), b *bank, dst, src unsafe.Pointer, bytes int, points, inner, outer level) {
	vector := b.Lanes * b.Size
	levels := [...]level{{bytes / vector, vector, vector}, inner, outer}
	for levels[0].count == 1 && levels[1].count*levels[2].count > 1 {
		levels = [...]level{levels[1], levels[2], levels[0]}
	}
	a := &tr.args
	a.Dst, a.Src, a.DstPoint, a.SrcPoint = dst, src, points.dst, points.src
	for i, l := range levels {
		a.Count[i], a.DstStride[i], a.SrcStride[i] = l.count, l.dst, l.src
	}
	dispatch.Call(loop, a)
}

// weights transforms one packed panel, a few inputs at a time so that the half-done points stay in cache.
func (tr *transformer) weights(worker *dispatch.Worker, b *bank, w winograd, dst unsafe.Pointer, panel view) {
	const inputs = 4
	line, once := panel.stride[sample], level{count: 1}
	if tr.halfWeights == nil {
		tr.halfWeights = worker.Scratch(w.points(row) * b.kernel[0] * inputs * line)
	}
	points := w.pointsLayout(b).in(dst)
	for z := range b.kernel[2] {
		for first := 0; first < b.inputs; first += inputs {
			index, bytes := coords{slice: z, sample: first}, min(inputs, b.inputs-first)*line
			from, to := panel.at(index), points.at(index)
			if rows := w.along(row); rows != nil {
				half := to
				if w.along(column) != nil {
					half = view{ptr: tr.halfWeights, stride: coords{column: bytes, row: b.kernel[0] * bytes}}
				}
				tr.run(rows.Weight, b, half.ptr, from.ptr, bytes, across(row, 0, &half, &from), across(column, b.kernel[0], &half, &from), once)
				from = half
			}
			if columns := w.along(column); columns != nil {
				tr.run(columns.Weight, b, to.ptr, from.ptr, bytes, across(column, 0, &to, &from), across(row, w.points(row), &to, &from), once)
			}
		}
	}
}

// across returns the level that runs along one dim of two views.
func across(dim, count int, dst, src *view) level {
	return level{count, dst.stride[dim], src.stride[dim]}
}

// sumByWinograd does the job's sums. It reports false if some are not finite, for then an
// infinity or a NaN may have spread through a tile, and they must be done again directly.
func (t *thread) sumByWinograd(to *target) bool {
	w, tr := t.winograd, &t.transformer
	pixel, filters, points := t.patch.stride[column], t.Width*t.Size, w.allPoints()
	if tr.inputs == nil {
		most := points * w.tilesIn(t.block)
		tr.inputs, tr.products = t.worker.Scratch(t.kernel[2]*most*pixel), t.worker.Scratch(most*filters)
		tr.half = t.worker.Scratch(most * max(pixel, filters))
	}
	tiles := w.tilesIn(t.box.size)
	restaged := t.stage(t.box)
	t.pointTaps = t.pointTaps[:0]
	for z := range t.kernel[2] {
		tap := gemm.Tap{A: z * points * tiles * pixel, B: z * t.points.stride[slice]}
		if t.pointTaps = append(t.pointTaps, tap); restaged {
			t.transformInput(unsafe.Add(tr.inputs, tap.A), t.staged.plus(z*t.patch.phase[slice]))
		}
	}
	perPoint := t.points.panel / points
	p := gemm.Product{
		Rows: tiles, Columns: ints.RoundUp(t.box.size[channel], t.Lanes), Depth: t.inputs, Count: points, Taps: t.pointTaps,
		A: gemm.Matrix{Ptr: tr.inputs, Stride: pixel, Step: t.Size},
		B: gemm.Panels{Ptr: t.transformed, Stride: filters},
		C: gemm.Matrix{Ptr: tr.products, Stride: filters},
	}
	p.Next.A, p.Next.B, p.Next.C = tiles*pixel, perPoint, tiles*filters
	t.tiles.Run(&p)
	return t.transformOutput(to, tiles)
}

// transformInput turns one slice of the patch into points: by column point, then row point, then tile.
func (t *thread) transformInput(dst unsafe.Pointer, x view) {
	w, tr, size := t.winograd, &t.transformer, &t.box.size
	pixel, across := x.stride[column], ints.CeilDiv(size[column], w.tile(column))
	lines := level{count: size[sample] * size[row], src: x.stride[row]}
	if rows := w.along(row); rows != nil {
		half, line, down := dst, size[column]*pixel, ints.CeilDiv(size[row], w.tile(row))
		if w.along(column) != nil {
			half, line = tr.half, w.span(column, size[column])*pixel
		}
		tr.run(rows.Input, &t.bank, half, x.ptr, line, level{dst: size[sample] * down * line, src: x.stride[row]},
			level{down, line, w.step(row) * x.stride[row]}, level{size[sample], down * line, x.stride[sample]})
		x.ptr, lines = half, level{count: rows.Points * size[sample] * down, src: line}
	}
	if columns := w.along(column); columns != nil {
		lines.dst = across * pixel
		tr.run(columns.Input, &t.bank, dst, x.ptr, pixel, level{dst: lines.count * lines.dst, src: pixel},
			level{across, pixel, w.step(column) * pixel}, lines)
	}
}

// transformOutput turns the products into the job's outputs, and reports whether all were finite.
func (t *thread) transformOutput(to *target, tiles int) bool {
	w, tr, size := t.winograd, &t.transformer, &t.box.size
	filters, src, last := t.Width*t.Size, tr.products, row
	across, down := ints.CeilDiv(size[column], w.tile(column)), ints.CeilDiv(size[row], w.tile(row))
	line := across * filters
	if columns := w.along(column); w.along(row) == nil {
		last = column
	} else if columns != nil {
		count := w.points(row) * tiles
		tr.run(columns.Output, &t.bank, tr.half, src, ints.RoundUp(size[channel], t.Lanes)*t.Size, level{dst: filters, src: count * filters},
			level{count, asm.WinogradTile * filters, filters}, level{count: 1})
		src, line = tr.half, asm.WinogradTile*line
	}

	a := &t.args
	a.Columns, a.Start, a.Spoiled = size[channel], to.bias, 0
	a.APoint, a.CPoint, a.ResidualPoint = size[sample]*down*line, to.out.stride[last], to.residual.stride[last]
	a.AStride, a.CStride, a.ResidualStride = filters, to.out.stride[column], to.residual.stride[column]
	if last == column {
		a.CStride, a.ResidualStride = asm.WinogradTile*a.CStride, asm.WinogradTile*a.ResidualStride
	}
	t.Activation.Clamp.Set(&a.TileArgs)
	finish := func(src unsafe.Pointer, index *coords, rows, outputs int) {
		a.A, a.C = src, unsafe.Add(to.out.ptr, to.out.offset(index))
		a.Residual, a.Rows, a.Outputs = advance(to.residual.ptr, to.residual.offset(index)), rows, outputs
		dispatch.Call(w.along(last).Finish, a)
	}
	for n := range size[sample] {
		for y := range down {
			from, index := unsafe.Add(src, (n*down+y)*line), coords{row: y * w.tile(row), sample: n}
			if last == row {
				finish(from, &index, size[column], size[row]-index[row])
				continue
			}
			whole := size[column] / asm.WinogradTile
			if whole > 0 {
				finish(from, &index, whole, asm.WinogradTile)
			}
			if index[column] = whole * asm.WinogradTile; whole < across {
				finish(unsafe.Add(from, whole*filters), &index, 1, size[column]-index[column])
			}
		}
	}
	return a.Spoiled == 0
}
