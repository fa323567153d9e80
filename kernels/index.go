package kernels

import (
	"fmt"

	"github.com/stridewise/stridewise/kernels/internal/move"
	"github.com/stridewise/stridewise/strided"
)

// IndexSelect sets out to the slices of x along dim that index names. The index
// holds integers, which may count from the end. Its dims take the place of dim,
// so that a table of [vocabulary, width] and tokens of [batch, length] give
// [batch, length, width].
//
// The dtypes must be equal, except that a table of float16, bfloat16 or complex32
// may be widened as it is read.
func (k *Engine) IndexSelect(out, x, index *strided.Tensor, dim int) error {
	return named("IndexSelect", k.indexSelect(out, x, index, dim))
}

func (k *Engine) indexSelect(out, x, index *strided.Tensor, dim int) error {
	err := k.check(out, x, index)
	if err == nil && !widensTo(x.DType(), out.DType()) {
		err = sameDType(out, x)
	}
	if err != nil {
		return err
	}
	how, err := k.checkIndices("IndexSelect", x, index, dim)
	if err != nil {
		return err
	}
	var room [2 * strided.MaxRank]int // resize refuses a rank that is too high
	shape := append(append(append(room[:0], x.Shape()[:how.Dim]...), index.Shape()...), x.Shape()[how.Dim+1:]...)
	x, index = snapshot(x, out), snapshot(index, out)
	if err := resize(out, shape, x); err != nil || out.Len() == 0 {
		return err
	}
	if err = k.allApart(out, &x, &index); err == nil {
		how.Select(k.exec, out, x, index)
	}
	return err
}

// widensTo reports whether from is a narrow dtype, and to one of its kind that is computed on.
func widensTo(from, to strided.DType) bool {
	return from != strided.Bool && from != widened(from) && to == widened(to) && from.Kind() == to.Kind()
}

// Gather sets out, which has the shape of index, to the elements of x that index
// names along dim. For a dim of 1 in three:
//
//	out[i][j][k] = x[i][index[i][j][k]][k]
//
// The index holds integers, which may count from the end. It has the rank of x,
// and is no larger in any other dim. The dtypes of x and out must be equal.
func (k *Engine) Gather(out, x, index *strided.Tensor, dim int) error {
	return named("Gather", k.gather(out, x, index, dim))
}

func (k *Engine) gather(out, x, index *strided.Tensor, dim int) error {
	how, err := k.checkElementIndices("Gather", out, x, index, dim)
	if err != nil {
		return err
	}
	x, index = snapshot(x, out), snapshot(index, out)
	if err := resize(out, index.Shape(), index); err != nil || out.Len() == 0 {
		return err
	}
	if err = k.allApart(out, &x, &index); err == nil {
		how.Gather(k.exec, out, x, index)
	}
	return err
}

// Scatter sets out to x, and then writes elements of src where index says along
// dim. For a dim of 1 in three:
//
//	out[i][index[i][j][k]][k] = src[i][j][k]
//
// Of duplicates, the last wins. The index is as for [Engine.Gather], and no larger
// than src in any dim. The other dtypes must be equal.
//
// If out is x, only the named elements are touched. An index that is expanded
// along the inner dims moves whole rows, as a key-value cache needs.
func (k *Engine) Scatter(out, x, index, src *strided.Tensor, dim int) error {
	return named("Scatter", k.scatter(out, x, index, src, dim))
}

func (k *Engine) scatter(out, x, index, src *strided.Tensor, dim int) error {
	if err := k.check(out, x, index, src); err != nil {
		return err
	}
	how, err := k.checkElementIndices("Scatter", out, x, index, dim)
	switch {
	case err != nil:
		return err
	case src.DType() != x.DType():
		return fmt.Errorf("%w: the source is %v, but the input is %v", strided.ErrDType, src.DType(), x.DType())
	case !fitsWithin(index, src, -1):
		return fmt.Errorf("%w: the index is %v, which does not fit within the source's %v", strided.ErrShape, shapeOf(index), shapeOf(src))
	}
	x, index, src = snapshot(x, out), snapshot(index, out), snapshot(src, out)
	if err := resize(out, x.Shape(), x); err != nil {
		return err
	}
	if err = k.allApart(out, &index, &src); err == nil {
		err = k.copy("Scatter", out, x)
	}
	if err == nil && index.Len() > 0 {
		how.Scatter(k.exec, out, src, index)
	}
	return err
}

// checkElementIndices makes the checks that Gather and Scatter share.
func (k *Engine) checkElementIndices(op string, out, x, index *strided.Tensor, dim int) (how move.Indices, err error) {
	if err = k.check(out, x, index); err == nil {
		err = sameDType(out, x)
	}
	if err == nil {
		how, err = k.checkIndices(op, x, index, dim)
	}
	if err == nil && !fitsWithin(index, x, how.Dim) {
		err = fmt.Errorf("%w: the index is %v, which does not fit within the input's %v beside dim %d",
			strided.ErrShape, shapeOf(index), shapeOf(x), how.Dim)
	}
	return how, err
}

// fitsWithin reports whether a has the rank of b, and is no larger in any dim but one.
func fitsWithin(a, b *strided.Tensor, except int) bool {
	for d := range a.Rank() {
		if d != except && a.Dim(d) > b.Dim(d) {
			return false
		}
	}
	return a.Rank() == b.Rank()
}

// checkIndices reads all the indices, and refuses any that is not within a dim of x.
func (k *Engine) checkIndices(op string, x, index *strided.Tensor, dim int) (move.Indices, error) {
	dim, err := strided.NormalizeDim(dim, x.Rank())
	if err == nil && index.DType().Kind() != strided.KindInt {
		err = fmt.Errorf("%w: the index is %v, not an integer", strided.ErrDType, index.DType())
	}
	if err != nil || index.Len() == 0 {
		return move.Indices{Op: op, Dim: dim}, err
	}
	var outlier any
	low, high := move.Range(k.exec, index)
	switch size := int64(x.Dim(dim)); {
	case low < 0 && !index.DType().Signed():
		outlier = uint64(low)
	case low < -size:
		outlier = low
	case high >= size:
		outlier = high
	default:
		return move.Indices{Op: op, Dim: dim, Negative: low < 0}, nil
	}
	return move.Indices{}, fmt.Errorf("%w: the index holds %d, but dim %d of the input has size %d", strided.ErrIndex, outlier, dim, x.Dim(dim))
}
