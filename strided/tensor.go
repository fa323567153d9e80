package strided

import "unsafe"

// Tensor describes elements in memory. The zero value is not usable: it, like a nil
// *Tensor, reports an error from [Tensor.Err], and zeros from every accessor.
//
// A copy of a Tensor is a snapshot: it shares the elements, and keeps its shape and
// memory when the original is resized.
type Tensor struct {
	header
	// Arrays rather than slices, so that a view is one object that can live on the stack.
	shape, strides [MaxRank]int
	// Outside the header, so that views drop it.
	packed *any
}

// header is the part of a tensor whose size does not depend on the rank.
type header struct {
	err error // why the tensor could not be made; every other field is then zero

	// Positions are byte offsets from memory, because a pointer past the end of an
	// allocation would crash the collector.
	memory    unsafe.Pointer // nil for a Scalar
	size      int            // bytes at memory
	offset    int            // of element [0, ...]
	low, high int            // the elements lie in [low, high)

	count int // elements
	room  int // elements that fit without growing, if the tensor is resizable
	dtype DType
	rank  uint8
	flags flags
	order packedOrder // meaningful if flags has ordered
	value [16]byte    // a Scalar's element
}

type flags uint16

const (
	readable   flags = 1 << iota // may be an input
	writable                     // dense and not read-only, so an output with no more checks
	contiguous                   // dense and row-major
	dense
	readOnly
	inline  // the element is in value
	ordered // the dim order is stored, because dims of size 0 or 1 hide it from the strides
	static
	bounded
	unbounded
	auto
	keepsRowMajor // an auto that ignores the dim order which an op suggests
)

func (t *Tensor) is(f flags) bool { return t != nil && t.flags&f != 0 }

// dims is Shape without the copy, for a tensor that is not nil.
func (t *Tensor) dims() []int { return t.shape[:t.rank] }

// Err returns the reason why the tensor could not be made, or nil.
func (t *Tensor) Err() error {
	switch {
	case t == nil:
		return errNil
	case t.dtype == 0 && t.err == nil:
		return errZero
	}
	return t.err
}

// DType returns the type of the elements.
func (t *Tensor) DType() DType {
	if t == nil {
		return 0
	}
	return t.dtype
}

// Rank returns the number of dims.
func (t *Tensor) Rank() int {
	if t == nil {
		return 0
	}
	return int(t.rank)
}

// Len returns the number of elements.
func (t *Tensor) Len() int {
	if t == nil {
		return 0
	}
	return t.count
}

// Dim returns the size of dim i, or 0 if there is no such dim.
func (t *Tensor) Dim(i int) int {
	if i = fromEnd(i, t.Rank()); uint(i) >= uint(t.Rank()) {
		return 0
	}
	return t.shape[i]
}

// Stride returns the stride of dim i in elements, or 0 if there is no such dim.
func (t *Tensor) Stride(i int) int {
	if i = fromEnd(i, t.Rank()); uint(i) >= uint(t.Rank()) {
		return 0
	}
	return t.strides[i]
}

// BroadcastStride returns the stride, in elements, with which t is read along the dim that is i
// places before the last of a shape that it broadcasts to. It is 0 where t has no dim longer than 1.
func (t *Tensor) BroadcastStride(i int) int {
	if d := uint(t.Rank() - 1 - i); i >= 0 && d < MaxRank && t.shape[d] > 1 {
		return t.strides[d]
	}
	return 0
}

// BroadcastsTo reports whether t and u are usable, and t's shape broadcasts to u's.
func (t *Tensor) BroadcastsTo(u *Tensor) bool {
	if t == nil || u == nil || t.rank > u.rank {
		return false
	}
	for d, n := range t.shape[:t.rank] {
		if n != 1 && n != u.shape[(uint8(d)+u.rank-t.rank)%MaxRank] {
			return false
		}
	}
	return t.dtype != 0 && u.dtype != 0
}

// Shape returns a copy of the sizes of the dims.
func (t *Tensor) Shape() []int {
	if t == nil {
		return nil
	}
	shape := t.shape
	return shape[:t.rank:t.rank]
}

// Strides returns a copy of the strides, in elements.
func (t *Tensor) Strides() []int {
	if t == nil {
		return nil
	}
	strides := t.strides
	return strides[:t.rank:t.rank]
}

// IsContiguous reports whether the tensor is dense and row-major.
func (t *Tensor) IsContiguous() bool { return t.is(contiguous) }

// IsDense reports whether the elements fill a block of memory, with positive strides
// and no gaps or repeats, in any dim order. An empty tensor is dense and contiguous.
func (t *Tensor) IsDense() bool { return t.is(dense) }

// IsReadOnly reports whether the tensor is refused as an output.
func (t *Tensor) IsReadOnly() bool { return t.is(readOnly) }

// IsStatic reports whether the tensor's shape is fixed.
func (t *Tensor) IsStatic() bool { return t.is(static) }

// IsAuto reports whether the tensor comes from [Auto].
func (t *Tensor) IsAuto() bool { return t.is(auto) }

// UnsafePointer returns the address of element [0, ...], which need not be aligned.
// It is nil for an empty tensor, and for a [Scalar] and its views: see [Tensor.Inline].
func (t *Tensor) UnsafePointer() unsafe.Pointer {
	if t == nil || t.count == 0 || t.memory == nil {
		return nil
	}
	return unsafe.Add(t.memory, t.offset)
}

// Inline returns the one element of a [Scalar] or of a view of one, in the machine's
// byte order and padded with zeros. It reports false for any other tensor.
func (t *Tensor) Inline() ([16]byte, bool) {
	if !t.is(inline) {
		return [16]byte{}, false
	}
	return t.value, true
}

// SameShape reports whether t and u are usable and have the same shape.
func (t *Tensor) SameShape(u *Tensor) bool {
	if t == nil || u == nil || t.rank != u.rank {
		return false
	}
	for d, n := range t.shape[:t.rank] {
		if n != u.shape[d] {
			return false
		}
	}
	return t.dtype != 0 && u.dtype != 0
}

// SameLayout reports whether t and u are usable, have the same shape, and have the
// same strides on every dim longer than 1.
func (t *Tensor) SameLayout(u *Tensor) bool {
	if t == nil || u == nil || t.rank != u.rank {
		return false
	}
	for d, n := range t.shape[:t.rank] {
		if n != u.shape[d] || n > 1 && t.strides[d] != u.strides[d] {
			return false
		}
	}
	return t.dtype != 0 && u.dtype != 0
}

// finish ends every constructor and view. If err is not nil, t carries it and nothing else.
func (t *Tensor) finish(function string, err error) *Tensor {
	if err != nil {
		*t = Tensor{header: header{err: failedIn(function, err)}}
	} else {
		t.measure()
	}
	return t
}

// measure caches what follows from the shape and strides, which are within the limits.
func (t *Tensor) measure() {
	t.packed = nil // it was made for another shape or other strides
	count, below, above, rowMajor := 1, 0, 0, true
	for d := int(t.rank) - 1; d >= 0; d-- {
		n, stride := t.shape[d], t.strides[d]
		if n > 1 {
			rowMajor = rowMajor && stride == count
			below += min(stride, 0) * (n - 1)
			above += max(stride, 0) * (n - 1)
		}
		count *= n
	}
	size := t.dtype.Size()
	t.count, t.low, t.high = count, t.offset+below*size, t.offset+(above+1)*size

	t.flags = t.flags&^(contiguous|dense|writable) | readable
	switch {
	case rowMajor || count == 0:
		t.flags |= contiguous | dense
	case below == 0 && above == count-1 && t.stridesNest():
		t.flags |= dense
	}
	if t.flags&(dense|readOnly) == dense {
		t.flags |= writable
	}
}

// stridesNest reports whether, in some order, each stride is the size of all that lies inside it.
func (t *Tensor) stridesNest() bool {
	for inside := 1; inside < t.count; {
		before := inside
		for d, n := range t.dims() {
			if t.strides[d] == inside {
				inside *= n
			}
		}
		if inside == before {
			return false
		}
	}
	return true
}
