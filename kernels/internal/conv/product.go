package conv

import (
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/kernels/internal/gemm"
	"github.com/stridewise/stridewise/strided"
)

// A convolution with one tap and one group is a matrix product, whose rows are the pixels.

// hasOneTap reports whether the weights are a matrix.
func (p *Problem) hasOneTap(axes int) bool {
	for _, a := range p.Axes[:axes] {
		if a.Kernel > 1 {
			return false
		}
	}
	return p.Groups == 1 && !p.Transposed
}

// isProduct reports whether the weights are a matrix and meet no padding.
func (p *Problem) isProduct(axes int) bool {
	for _, a := range p.Axes[:axes] {
		if a.Before > 0 || a.In == 0 || a.Out != (a.In-1)/a.Stride+1 {
			return false
		}
	}
	return p.hasOneTap(axes)
}

// packMatrix is Pack for weights that have one tap.
func packMatrix(e *dispatch.Executor, p *Problem, w *strided.Tensor) *Packed {
	matrix := w.Reshape(w.Dim(0), w.Dim(1))
	if form := gemm.PackWeights(e, p.Compute, matrix); form != nil {
		return &Packed{matrix: matrix.WithPacked(form)}
	}
	return nil
}

// runProduct is Run for a product.
func runProduct(e *dispatch.Executor, p *Problem, out, x, w, bias, residual *strided.Tensor) {
	rank := w.Rank()
	order := [2 + MaxAxes]int{0, 2, 3, 4}
	order[rank-1] = 1
	var strides [2 + MaxAxes]int
	for i, dim := range order[:rank] {
		if strides[i] = x.Stride(dim); dim > 1 && out.Dim(dim) > 1 {
			strides[i] *= p.Axes[rank-1-dim].Stride
		}
	}
	if residual != nil {
		residual = residual.Expand(out.Shape()...).Permute(order[:rank]...)
	}
	if packed, ok := w.Packed().(*Packed); ok && packed.matrix != nil {
		w = packed.matrix
	} else {
		w = w.Reshape(w.Dim(0), w.Dim(1))
	}
	var shape [2 + MaxAxes]int
	out = out.Permute(order[:rank]...)
	copy(shape[:], out.Shape())
	shape[rank-1] = x.Dim(1)
	call := gemm.Call{Name: p.Op, Compute: p.Compute, Transposed: true, Activation: p.Activation}
	gemm.Multiply(e, &call, out, x.AsStrided(shape[:rank], strides[:rank], 0), w, bias, residual)
}
