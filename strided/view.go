package strided

import "slices"

// Each view is a one-line method that hands a new Tensor to an unexported one. The first
// inlines, which lets the compiler keep that Tensor on the caller's stack.

// view makes v a static copy of t and reports true, or makes it carry t's error.
func (v *Tensor) view(t *Tensor) bool {
	if err := t.CheckInput(); err != nil {
		v.err = err
		return false
	}
	v.header = t.header
	v.flags = t.flags&(readOnly|inline) | static
	for d := range t.dims() {
		v.shape[d], v.strides[d] = t.shape[d], t.strides[d]
	}
	return true
}

// viewAlong is view for a function of one dim, which it returns normalized.
func (v *Tensor) viewAlong(function string, t *Tensor, dim int) (int, bool) {
	if !v.view(t) {
		return 0, false
	}
	d, err := NormalizeDim(dim, t.Rank())
	if err != nil {
		v.finish(function, err)
	}
	return d, err == nil
}

// advance moves the first element n places along dim d.
func (v *Tensor) advance(d, n int) { v.offset += n * v.strides[d] * v.dtype.Size() }

func (v *Tensor) removeDim(d int) {
	v.rank--
	for ; d < int(v.rank); d++ {
		v.shape[d], v.strides[d] = v.shape[d+1], v.strides[d+1]
	}
}

func (v *Tensor) insertDim(d, size, stride int) error {
	if err := checkRank(int(v.rank) + 1); err != nil {
		return err
	}
	for i := int(v.rank); i > d; i-- {
		v.shape[i], v.strides[i] = v.shape[i-1], v.strides[i-1]
	}
	v.shape[d], v.strides[d] = size, stride
	v.rank++
	return nil
}

// ReadOnly returns a view that is refused as an output, as are the views made from it.
func (t *Tensor) ReadOnly() *Tensor { return new(Tensor).readOnly(t) }

func (v *Tensor) readOnly(t *Tensor) *Tensor {
	if !v.view(t) {
		return v
	}
	v.flags |= readOnly | t.flags&ordered
	return v.finish("ReadOnly", nil)
}

// Permute returns a view whose dim i is t's dim dims[i].
func (t *Tensor) Permute(dims ...int) *Tensor { return new(Tensor).permute(t, dims) }

func (v *Tensor) permute(t *Tensor, dims []int) *Tensor {
	if !v.view(t) {
		return v
	}
	if dims == nil {
		dims = []int{} // naming no dims is not a way to ask for row-major
	}
	order, err := parseOrder(dims, t.Rank())
	for i, d := range order[:t.rank] {
		v.shape[i], v.strides[i] = t.shape[d], t.strides[d]
	}
	return v.finish("Permute", err)
}

// Transpose returns a view with two dims swapped.
func (t *Tensor) Transpose(dim0, dim1 int) *Tensor { return new(Tensor).transpose(t, dim0, dim1) }

func (v *Tensor) transpose(t *Tensor, dim0, dim1 int) *Tensor {
	if !v.view(t) {
		return v
	}
	return v.finish("Transpose", v.swap(dim0, dim1))
}

// TransposeInPlace swaps two dims of t itself, and returns t. It moves no data.
// If it fails, t is unchanged.
func (t *Tensor) TransposeInPlace(dim0, dim1 int) (*Tensor, error) {
	err := t.CheckInput()
	if err == nil {
		err = t.swap(dim0, dim1)
	}
	if err != nil {
		return t, failedIn("TransposeInPlace", err)
	}
	t.measure()
	return t, nil
}

func (t *Tensor) swap(dim0, dim1 int) error {
	a, err := NormalizeDim(dim0, t.Rank())
	if err != nil {
		return err
	}
	b, err := NormalizeDim(dim1, t.Rank())
	if err != nil {
		return err
	}
	t.shape[a], t.shape[b] = t.shape[b], t.shape[a]
	t.strides[a], t.strides[b] = t.strides[b], t.strides[a]
	if t.is(ordered) {
		order := t.order[:t.rank]
		i, j := slices.Index(order, uint8(a)), slices.Index(order, uint8(b))
		order[i], order[j] = order[j], order[i]
	}
	return nil
}

// Slice returns a view of the indices from start up to, but not including, stop along dim.
// Negative bounds count from the end. Bounds out of range are an error, as in Go.
func (t *Tensor) Slice(dim, start, stop int) *Tensor { return new(Tensor).slice(t, dim, start, stop) }

func (v *Tensor) slice(t *Tensor, dim, start, stop int) *Tensor {
	d, ok := v.viewAlong("Slice", t, dim)
	if !ok {
		return v
	}
	n := t.shape[d]
	from, to := fromEnd(start, n), fromEnd(stop, n)
	if from < 0 || from > to || to > n {
		return v.finish("Slice", errorf(ErrIndex, "[%d:%d] is out of range for dim %d of shape %v", start, stop, d, t.Shape()))
	}
	if v.shape[d] = to - from; from < to {
		v.advance(d, from)
	}
	return v.finish("Slice", nil)
}

// Step returns a view of the indices 0, step, 2*step and so on along dim.
func (t *Tensor) Step(dim, step int) *Tensor { return new(Tensor).step(t, dim, step) }

func (v *Tensor) step(t *Tensor, dim, step int) *Tensor {
	d, ok := v.viewAlong("Step", t, dim)
	if !ok {
		return v
	}
	return v.finish("Step", v.thin(d, step))
}

// thin keeps every step-th index of dim d.
func (v *Tensor) thin(d, step int) error {
	if step < 1 {
		return errorf(ErrInvalid, "step %d is not positive; Flip reverses a dim", step)
	}
	if n := v.shape[d]; step < n {
		v.shape[d] = (n-1)/step + 1
		v.strides[d] *= step
	} else {
		v.shape[d] = min(n, 1) // the stride is never used, and scaling it could overflow
	}
	return nil
}

// Select returns a view of one index along dim, without that dim.
func (t *Tensor) Select(dim, index int) *Tensor { return new(Tensor).selectIndex(t, dim, index) }

func (v *Tensor) selectIndex(t *Tensor, dim, index int) *Tensor {
	d, ok := v.viewAlong("Select", t, dim)
	if !ok {
		return v
	}
	i, err := t.normalizeIndex(d, index)
	v.advance(d, i)
	v.removeDim(d)
	return v.finish("Select", err)
}

func (t *Tensor) normalizeIndex(d, index int) (int, error) {
	i := fromEnd(index, t.shape[d])
	if i < 0 || i >= t.shape[d] {
		return 0, errorf(ErrIndex, "index %d is out of range for dim %d of shape %v", index, d, t.Shape())
	}
	return i, nil
}

// Flip returns a view with each of dims reversed.
func (t *Tensor) Flip(dims ...int) *Tensor { return new(Tensor).flip(t, dims) }

func (v *Tensor) flip(t *Tensor, dims []int) *Tensor {
	if !v.view(t) {
		return v
	}
	var seen dimSet
	for _, dim := range dims {
		d, err := seen.add(dim, t.Rank())
		if err != nil {
			return v.finish("Flip", err)
		}
		if n := t.shape[d]; n > 1 {
			v.advance(d, n-1)
			v.strides[d] = -t.strides[d]
		}
	}
	return v.finish("Flip", nil)
}

// Squeeze returns a view without dim, which must have size 1.
func (t *Tensor) Squeeze(dim int) *Tensor { return new(Tensor).squeeze(t, dim) }

func (v *Tensor) squeeze(t *Tensor, dim int) *Tensor {
	d, ok := v.viewAlong("Squeeze", t, dim)
	if !ok {
		return v
	}
	if t.shape[d] != 1 {
		return v.finish("Squeeze", errorf(ErrShape, "dim %d of shape %v does not have size 1", d, t.Shape()))
	}
	v.removeDim(d)
	return v.finish("Squeeze", nil)
}

// Unsqueeze returns a view with a new dim of size 1. dim is its place in the result.
func (t *Tensor) Unsqueeze(dim int) *Tensor { return new(Tensor).unsqueeze(t, dim) }

func (v *Tensor) unsqueeze(t *Tensor, dim int) *Tensor {
	if !v.view(t) {
		return v
	}
	d, err := NormalizeDim(dim, t.Rank()+1)
	if err != nil {
		return v.finish("Unsqueeze", err)
	}
	// The stride is never used, but it places the dim in the dim order: outside all that follow.
	stride := 1
	for i := d; i < t.Rank(); i++ {
		if span, ok := product(t.strides[i], max(t.shape[i], 1)); ok {
			stride = max(stride, span)
		}
	}
	return v.finish("Unsqueeze", v.insertDim(d, 1, stride))
}

// Unfold returns a view of the windows of the given size that start every step indices
// along dim. That dim then counts the windows, and a new last dim runs through each.
func (t *Tensor) Unfold(dim, size, step int) *Tensor { return new(Tensor).unfold(t, dim, size, step) }

func (v *Tensor) unfold(t *Tensor, dim, size, step int) *Tensor {
	d, ok := v.viewAlong("Unfold", t, dim)
	if !ok {
		return v
	}
	if size < 0 || size > t.shape[d] {
		return v.finish("Unfold", errorf(ErrShape, "a window of %d does not fit dim %d of shape %v", size, d, t.Shape()))
	}
	v.shape[d] -= size - 1
	err := v.thin(d, step)
	if err == nil {
		err = v.insertDim(t.Rank(), size, t.strides[d])
	}
	if err == nil {
		_, err = countElements(v.dims(), v.dtype.Size())
	}
	return v.finish("Unfold", err)
}

// Diagonal returns a view without dim0 and dim1, and with a new last dim that holds the
// elements whose index along dim1 is their index along dim0 plus offset. An offset past
// the corner gives an empty view.
func (t *Tensor) Diagonal(offset, dim0, dim1 int) *Tensor {
	return new(Tensor).diagonal(t, offset, dim0, dim1)
}

func (v *Tensor) diagonal(t *Tensor, offset, dim0, dim1 int) *Tensor {
	a, ok := v.viewAlong("Diagonal", t, dim0)
	if !ok {
		return v
	}
	seen := dimSet(1) << a
	b, err := seen.add(dim1, t.Rank())
	if err != nil {
		return v.finish("Diagonal", err)
	}
	if offset < 0 {
		a, b = b, a
	}
	n := 0
	if skip := abs(offset); skip < uint(t.shape[b]) {
		n = min(t.shape[a], t.shape[b]-int(skip))
		v.advance(b, int(skip))
	}
	v.removeDim(max(a, b))
	v.removeDim(min(a, b))
	return v.finish("Diagonal", v.insertDim(v.Rank(), n, t.strides[a]+t.strides[b]))
}
