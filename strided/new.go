package strided

import "unsafe"

// alignment is a cache line, and the widest vector.
const alignment = 64

// New returns a row-major tensor of zeros. Its memory is aligned to 64 bytes, unless it is
// smaller than that. With no shape it has rank 0, and one element.
func New(dtype DType, shape ...int) *Tensor {
	return new(Tensor).create("New", dtype, nil, shape)
}

// NewInOrder is like [New], but packs the dims in order, from outermost to innermost.
// A nil order is row-major.
func NewInOrder(dtype DType, order []int, shape ...int) *Tensor {
	return new(Tensor).create("NewInOrder", dtype, order, shape)
}

func (t *Tensor) create(function string, dtype DType, order, shape []int) *Tensor {
	count, err := t.describe(dtype, shape, order)
	if err == nil {
		err = checkAlloc(dtype, shape, count)
	}
	if err == nil {
		t.allocate(count)
	}
	return t.finish(function, err)
}

// FromSlice wraps data, without a copy, as a row-major tensor. The shape must have
// len(data) elements; as in [New], no shape means rank 0.
func FromSlice[T Element](data []T, shape ...int) *Tensor {
	return wrapSlice(new(Tensor), data, shape)
}

func wrapSlice[T Element](t *Tensor, data []T, shape []int) *Tensor {
	count, err := t.describe(DTypeOf[T](), shape, nil)
	if err == nil && count != len(data) {
		err = errorf(ErrShape, "shape %v has %d elements, but the data has %d", shown(shape), count, len(data))
	}
	t.memory, t.size = unsafe.Pointer(unsafe.SliceData(data)), count*t.dtype.Size()
	return t.finish("FromSlice", err)
}

// FromBytes wraps mem without a copy. The strides and the offset of element [0, ...] count
// elements. Strides may be negative or zero, and nil means row-major. The memory may have
// any alignment, is in the machine's byte order, and must hold every element.
func FromBytes(dtype DType, mem []byte, shape, strides []int, offset int) *Tensor {
	return new(Tensor).wrapBytes(dtype, mem, shape, strides, offset)
}

func (t *Tensor) wrapBytes(dtype DType, mem []byte, shape, strides []int, offset int) *Tensor {
	t.memory, t.size = unsafe.Pointer(unsafe.SliceData(mem)), len(mem)
	return t.finish("FromBytes", t.place(dtype, shape, strides, offset))
}

// Scalar returns a read-only tensor of rank 0. The value is kept in the Tensor itself,
// and in each view of it, so a Scalar in an argument list allocates nothing.
func Scalar[T Element](v T) *Tensor {
	return holdScalar(new(Tensor), v)
}

func holdScalar[T Element](t *Tensor, v T) *Tensor {
	t.dtype, t.flags = DTypeOf[T](), static|readOnly|inline
	t.size = copy(t.value[:], bytesOf(&v))
	t.measure()
	return t
}

// describe gives t a dtype and a dense layout, and returns the number of elements.
func (t *Tensor) describe(dtype DType, shape, order []int) (int, error) {
	if err := dtype.check(); err != nil {
		return 0, err
	}
	count, err := countElements(shape, dtype.Size())
	if err != nil {
		return 0, err
	}
	if t.order, err = parseOrder(order, len(shape)); err != nil {
		return 0, err
	}
	t.dtype = dtype
	t.flags |= static | ordered
	t.pack(shape)
	return count, nil
}

// pack gives t a shape that has been checked, with no gaps in t's stored dim order.
func (t *Tensor) pack(shape []int) {
	t.rank = uint8(copy(t.shape[:], shape))
	t.order.pack(t.strides[:], shape)
}

// place gives t any layout, offset elements on from where it starts now, and checks that
// every element lies in t's memory.
func (t *Tensor) place(dtype DType, shape, strides []int, offset int) error {
	count, err := t.describe(dtype, shape, nil)
	if err != nil {
		return err
	}
	if strides != nil {
		if len(strides) != len(shape) {
			return errorf(ErrShape, "shape %v and strides %v differ in length", shown(shape), shown(strides))
		}
		copy(t.strides[:], strides)
		t.flags &^= ordered
	}

	// Each term is within MaxBytes, so these sums fit in 64 bits on every platform.
	size := int64(dtype.Size())
	_, fits := product(offset, dtype.Size())
	start := int64(t.offset) + int64(offset)*size
	low, high := start, start+size
	for d, n := range shape {
		reach, ok := product(t.strides[d], max(n-1, 0))
		fits = fits && ok
		if t.strides[d] < 0 {
			low -= int64(reach) * size
		} else {
			high += int64(reach) * size
		}
	}
	switch {
	case !fits || high-low > MaxBytes:
		return errorf(ErrTooLarge, "shape %v with strides %v and offset %d passes the limit of %d bytes",
			t.Shape(), t.Strides(), offset, MaxBytes)
	case count > 0 && (low < 0 || high > int64(t.size)):
		return errorf(ErrIndex, "%v shape %v with strides %v and offset %d needs bytes [%d, %d) of a memory of %d",
			dtype, t.Shape(), t.Strides(), offset, low, high, t.size)
	}
	t.offset = int(start)
	return nil
}

func checkAlloc(dtype DType, shape []int, count int) error {
	if bytes := count * dtype.Size(); bytes > MaxAlloc {
		return errorf(ErrTooLarge, "%v shape %v needs %d bytes, past the allocation limit of %d", dtype, shown(shape), bytes, MaxAlloc)
	}
	return nil
}

// allocate gives t fresh zeroed memory for count elements.
func (t *Tensor) allocate(count int) {
	t.size, t.offset, t.room = count*t.dtype.Size(), 0, count
	if t.size < alignment {
		t.memory = unsafe.Pointer(unsafe.SliceData(make([]uint64, (t.size+7)/8)))
		return
	}
	padded := unsafe.Pointer(unsafe.SliceData(make([]byte, t.size+alignment-1)))
	t.memory = unsafe.Add(padded, -uintptr(padded)%alignment)
}
