package strided

import "slices"

// Auto returns an output that takes its shape, rank and dim order afresh from every op
// that writes it, and grows as needed. Until then it is empty, and is an error as an input.
func Auto(dtype DType) *Tensor {
	return new(Tensor).auto("Auto", dtype, auto)
}

// AutoContiguous is like [Auto], but always row-major, for a caller that takes no other layout.
func AutoContiguous(dtype DType) *Tensor {
	return new(Tensor).auto("AutoContiguous", dtype, auto|keepsRowMajor)
}

func (t *Tensor) auto(function string, dtype DType, how flags) *Tensor {
	if err := dtype.check(); err != nil {
		return t.finish(function, err)
	}
	t.dtype, t.rank, t.strides[0], t.flags = dtype, 1, 1, how|writable|dense|contiguous
	return t
}

// Bounded returns a tensor over the same memory, which an op may resize to any shape with
// the same rank and no more elements than t has now. It keeps t's dim order, and never
// allocates. t must be dense and writable.
func (t *Tensor) Bounded() *Tensor {
	return new(Tensor).resizable("Bounded", t, bounded)
}

// Unbounded is like [Tensor.Bounded], but an op that needs more elements moves the tensor
// to new memory. Views made before that keep the old memory.
func (t *Tensor) Unbounded() *Tensor {
	return new(Tensor).resizable("Unbounded", t, unbounded)
}

func (v *Tensor) resizable(function string, t *Tensor, how flags) *Tensor {
	switch {
	case !v.view(t):
		return v
	case t.is(readOnly):
		return v.finish(function, errReadOnly)
	case !t.is(dense):
		return v.finish(function, errorf(ErrShape, "shape %v with strides %v is not dense", t.Shape(), t.Strides()))
	}
	for i, d := range t.DimOrder() {
		v.order[i] = uint8(d)
	}
	v.flags, v.room = how|ordered, t.count
	return v.finish(function, nil)
}

// CheckInput returns the reason why an op cannot read t, or nil.
func (t *Tensor) CheckInput() error {
	if t != nil && t.flags&readable != 0 {
		return nil
	}
	return t.inputError()
}

//go:noinline
func (t *Tensor) inputError() error {
	if err := t.Err(); err != nil {
		return err
	}
	return errUnwritten
}

// CheckOutput returns the reason why an op cannot write t, or nil: t's own error, that it
// is read-only, or that two of its indices may share a cell.
func (t *Tensor) CheckOutput() error {
	if t != nil && t.flags&writable != 0 {
		return nil
	}
	return t.outputError()
}

func (t *Tensor) outputError() error {
	if err := t.writeError(); err != nil {
		return err
	}
	if t.SelfOverlaps() {
		return errorf(ErrOverlap, "two indices of shape %v with strides %v may share a cell", t.Shape(), t.Strides())
	}
	return nil
}

func (t *Tensor) writeError() error {
	if t.is(readOnly) {
		return errReadOnly
	}
	return t.Err()
}

// CheckResize returns the reason why t cannot hold a result of the given shape, or nil.
// It changes nothing. A static tensor takes only its own shape, and a read-only one none.
func (t *Tensor) CheckResize(shape []int) error {
	_, err := t.checkResize(shape)
	return err
}

// checkResize also returns the number of elements in shape.
func (t *Tensor) checkResize(shape []int) (int, error) {
	if err := t.writeError(); err != nil {
		return 0, err
	}
	if slices.Equal(t.dims(), shape) {
		return t.count, nil
	}
	if t.is(static) {
		return 0, errorf(ErrShape, "the tensor has the fixed shape %v, not %v", t.Shape(), shown(shape))
	}
	count, err := countElements(shape, t.dtype.Size())
	switch {
	case err != nil:
		return 0, err
	case !t.is(auto) && len(shape) != t.Rank():
		return 0, errorf(ErrShape, "the tensor keeps its rank of %d, so it cannot take shape %v", t.rank, shown(shape))
	case count <= t.room:
		return count, nil
	case t.is(bounded):
		return 0, errorf(ErrTooLarge, "shape %v has %d elements, but the tensor is bounded at %d", shown(shape), count, t.room)
	}
	return count, checkAlloc(t.dtype, shape, count)
}

// Resize gives t a shape that [Tensor.CheckResize] accepts. Only an [Auto] tensor follows
// order, which lists the dims from outermost to innermost, and is row-major if nil.
//
// Resize allocates only if t must grow, and changes nothing if it fails. The values of the
// elements are unspecified once the layout has changed.
func (t *Tensor) Resize(shape, order []int) error {
	count, err := t.checkResize(shape)
	if err != nil || t.is(static) {
		return err
	}
	if t.is(auto) {
		if t.is(keepsRowMajor) {
			order = nil
		}
		dims, err := parseOrder(order, len(shape))
		if err != nil {
			return err
		}
		t.order = dims
		t.flags |= ordered
	}
	if count > t.room {
		t.allocate(count)
	}
	t.pack(shape)
	t.measure()
	return nil
}
