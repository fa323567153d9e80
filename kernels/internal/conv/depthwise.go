package conv

import (
	"unsafe"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/internal/ints"
	"github.com/stridewise/stridewise/kernels/internal/gemm"
)

// runStrips runs the depthwise loop down strips so narrow that the inputs which their rows share stay in the nearest cache.
func (t *thread) runStrips(p *gemm.Product) {
	const pixels = asm.DepthwiseRows
	perChannel := ((t.kernel[1]+1)*t.kernel[2]*(pixels+t.kernel[0]) + t.taps()) * t.Size
	room := max(t.worker.Caches.L1*3/4/perChannel, t.Lanes)
	strip, channels := *p, ints.RoundUp(ints.CeilDiv(p.Columns, ints.CeilDiv(p.Columns, room)), t.Lanes)
	for c := 0; c < p.Columns; c += channels {
		strip.Columns, strip.B.Ptr, strip.Start = min(channels, p.Columns-c), unsafe.Add(p.B.Ptr, c*t.Size), p.Start.At(0, c)
		for r := 0; r < p.Rows; r += pixels {
			strip.Rows = min(pixels, p.Rows-r)
			strip.A, strip.C, strip.Residual = p.A.At(r, 0).Plus(c*t.Size), p.C.At(r, 0).Plus(c*t.Size), p.Residual.At(r, 0).Plus(c*t.Size)
			t.runDepthwise(t.loops.Depthwise, &strip)
		}
	}
}

// runPlanes runs the planar loop for each of a few filters on one channel.
func (t *thread) runPlanes(p gemm.Product, to *target, filters int) {
	for {
		t.runPlane(p)
		if filters--; filters == 0 {
			return
		}
		p.B.Ptr, p.Start = unsafe.Add(p.B.Ptr, t.weights.stride[channel]), p.Start.Plus(t.Size)
		p.C, p.Residual = p.C.Plus(to.out.stride[channel]), p.Residual.Plus(to.residual.stride[channel])
	}
}

// runPlane runs the planar loop. That works on several rows at once, so it takes a single one as a column of vectors.
func (t *thread) runPlane(p gemm.Product) {
	if vectors := p.Columns / t.Lanes; p.Rows == 1 && p.Depth == 1 && vectors > 1 {
		folded, bytes := p, t.Lanes*t.Size
		folded.Rows, folded.Columns, folded.A.Stride, folded.C.Stride, folded.Residual.Stride = vectors, t.Lanes, bytes, bytes, bytes
		t.runDepthwise(t.loops.Planar, &folded)
		if p.Columns %= t.Lanes; p.Columns == 0 {
			return
		}
		p.A, p.C, p.Residual = p.A.Plus(vectors*bytes), p.C.Plus(vectors*bytes), p.Residual.Plus(vectors*bytes)
	}
	t.runDepthwise(t.loops.Planar, &p)
}

func (t *thread) runDepthwise(loop func(*asm.TileArgs), p *gemm.Product) {
	a := &t.args.TileArgs
	a.Rows, a.Columns, a.Taps, a.TapCount = p.Rows, p.Columns, &p.Taps[0], len(p.Taps)
	a.AStride, a.CStride, a.ResidualStride = p.A.Stride, p.C.Stride, p.Residual.Stride
	a.B, a.BStride, a.Depth, a.Start = p.B.Ptr, p.B.Stride, p.Depth, p.Start.Ptr
	p.Clamp.Set(a)
	for i := range p.Count {
		a.A, a.C = unsafe.Add(p.A.Ptr, i*p.Next.A), unsafe.Add(p.C.Ptr, i*p.Next.C)
		a.Residual = advance(p.Residual.Ptr, i*p.Next.Residual)
		dispatch.Call(loop, a)
	}
}
