package strided

import "unsafe"

// Data returns the elements of a contiguous tensor as a slice of the same memory, which must
// be writable and aligned for T. [ToSlice] copies from any tensor. For one that is dense in
// another dim order, pass t.Permute(t.DimOrder()...).
func Data[T Element](t *Tensor) ([]T, error) {
	var zero T
	err := t.checkElement(DTypeOf[T]())
	switch {
	case err != nil:
	case t.is(readOnly):
		err = errorf(ErrReadOnly, "the tensor is read-only; ToSlice makes a copy")
	case !t.is(contiguous):
		err = errorf(ErrShape, "shape %v with strides %v is not contiguous; ToSlice makes a copy", t.Shape(), t.Strides())
	case uintptr(t.UnsafePointer())%unsafe.Alignof(zero) != 0:
		err = errorf(ErrInvalid, "the memory is not aligned for %v; ToSlice makes a copy", t.dtype)
	}
	if err != nil {
		return nil, failedIn("Data", err)
	}
	return unsafe.Slice((*T)(t.UnsafePointer()), t.count), nil
}

// ToSlice returns a copy of the elements, in row-major order.
func ToSlice[T Element](t *Tensor) ([]T, error) {
	err := t.checkElement(DTypeOf[T]())
	if err == nil {
		err = checkAlloc(t.dtype, t.dims(), t.count)
	}
	if err != nil {
		return nil, failedIn("ToSlice", err)
	}
	values := make([]T, t.count)
	if t.count > 0 {
		t.gather(unsafe.Slice((*byte)(unsafe.Pointer(&values[0])), t.count*t.dtype.Size()), 0, t.offset)
	}
	return values, nil
}

// gather fills dst with the elements of dims d and up, which start at offset.
func (t *Tensor) gather(dst []byte, d, offset int) {
	size := t.dtype.Size()
	if len(dst) == size || t.is(contiguous) || d == t.Rank()-1 && t.strides[d] == 1 {
		t.read(dst, offset)
		return
	}
	each := len(dst) / t.shape[d]
	for i := range t.shape[d] {
		t.gather(dst[i*each:][:each], d+1, offset+i*t.strides[d]*size)
	}
}

// Item returns the element at index, which has one entry for each dim. A tensor with just
// one element needs no index.
func Item[T Element](t *Tensor, index ...int) (T, error) {
	var v T
	offset, err := t.locate(DTypeOf[T](), index)
	if err != nil {
		return v, failedIn("Item", err)
	}
	t.read(bytesOf(&v), offset)
	return v, nil
}

// Set stores v at index, which is as for [Item].
func Set[T Element](t *Tensor, v T, index ...int) error {
	offset, err := t.locate(DTypeOf[T](), index)
	if err == nil {
		err = t.writeError()
	}
	if err != nil {
		return failedIn("Set", err)
	}
	copy(t.bytes(offset, t.dtype.Size()), bytesOf(&v))
	return nil
}

func (t *Tensor) checkElement(dtype DType) error {
	if err := t.CheckInput(); err != nil {
		return err
	}
	if dtype != t.dtype {
		return errorf(ErrDType, "the tensor holds %v, not %v", t.dtype, dtype)
	}
	return nil
}

// locate returns the byte offset of the element at index.
func (t *Tensor) locate(dtype DType, index []int) (int, error) {
	if err := t.checkElement(dtype); err != nil {
		return 0, err
	}
	if len(index) != t.Rank() && (len(index) > 0 || t.count != 1) {
		return 0, errorf(ErrIndex, "index %v does not have an entry for each dim of shape %v", shown(index), t.Shape())
	}
	offset := t.offset
	for d, entry := range index {
		i, err := t.normalizeIndex(d, entry)
		if err != nil {
			return 0, err
		}
		offset += i * t.strides[d] * dtype.Size()
	}
	return offset, nil
}

// read copies neighbouring elements. It goes by bytes because they may not be aligned.
func (t *Tensor) read(dst []byte, offset int) {
	copy(dst, t.bytes(offset, len(dst)))
	if t.dtype == Bool {
		for i, b := range dst {
			dst[i] = min(b, 1) // wrapped memory may hold any byte, but a Go bool may not
		}
	}
}

func (t *Tensor) bytes(offset, n int) []byte {
	if t.is(inline) {
		return t.value[:n]
	}
	return unsafe.Slice((*byte)(unsafe.Add(t.memory, offset)), n)
}

func bytesOf[T Element](v *T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(v)), unsafe.Sizeof(*v))
}
