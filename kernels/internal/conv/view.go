package conv

import (
	"unsafe"

	"github.com/stridewise/stridewise/internal/ints"
	"github.com/stridewise/stridewise/strided"
)

// The dims of an image. Weights have the same: their channels are the filters, and
// their samples are the input channels.
const (
	channel = iota
	column
	row
	slice
	sample
	dims
)

// cacheLine is the bytes in one.
const cacheLine = 64

// coords has a number for each dim.
type coords [dims]int

// A box is a part of an image.
type box struct{ from, size coords }

// A view is elements in memory, without their number. One that is left out has no ptr.
type view struct {
	ptr    unsafe.Pointer
	dtype  strided.DType
	stride coords // in bytes, like the rest
	// group and panel are the distances between groups, and between the panels of a group.
	group, panel int
}

// viewOf views a tensor that broadcasts to a rank's dims: samples, channels and then any axes.
// Its groups have perGroup channels each. The value of a Scalar goes in room.
func viewOf(t *strided.Tensor, rank, perGroup int, room *[16]byte) view {
	v := view{ptr: t.UnsafePointer(), dtype: t.DType()}
	if value, ok := t.Inline(); ok {
		*room, v.ptr = value, unsafe.Pointer(room)
	}
	stride := func(dim int) int {
		if t.Dim(dim) <= 1 {
			return 0
		}
		return t.Stride(dim) * v.dtype.Size()
	}
	v.stride[sample], v.stride[channel] = stride(-rank), stride(1-rank)
	for axis := range rank - 2 {
		v.stride[column+axis] = stride(-1 - axis)
	}
	v.group = perGroup * v.stride[channel]
	return v
}

// dense returns the layout that packs size with its dims in the given order, from the innermost, and its bytes.
func dense(dtype strided.DType, size, order coords) (v view, bytes int) {
	v.dtype, bytes = dtype, dtype.Size()
	for _, dim := range order {
		v.stride[dim], bytes = bytes, bytes*size[dim]
	}
	return v, bytes
}

// advance is unsafe.Add for a pointer that may be nil, and then stays so.
func advance(ptr unsafe.Pointer, bytes int) unsafe.Pointer {
	if ptr == nil {
		return nil
	}
	return unsafe.Add(ptr, bytes)
}

// offset returns the bytes from the view's start to an index.
func (v *view) offset(index *coords) int {
	s := &v.stride
	return index[0]*s[0] + index[1]*s[1] + index[2]*s[2] + index[3]*s[3] + index[4]*s[4]
}

// address returns that of an index, or nil if the view is left out.
func (v *view) address(index *coords) unsafe.Pointer { return advance(v.ptr, v.offset(index)) }

// plane returns the strides of the columns and the rows.
func (v *view) plane() [2]int { return [2]int{v.stride[column], v.stride[row]} }

// at returns the view that starts at an index, which must exist.
func (v view) at(index coords) view {
	v.ptr = v.address(&index)
	return v
}

// part returns where one panel of a group starts.
func (v *view) part(group, panel int) unsafe.Pointer {
	return advance(v.ptr, group*v.group+panel*v.panel)
}

// origin returns where the job's box starts in an image of the output's size.
func (t *thread) origin(v *view) unsafe.Pointer {
	return advance(v.part(t.group, t.panel), v.offset(&t.box.from))
}

func (v view) in(memory unsafe.Pointer) view {
	v.ptr = memory
	return v
}

func (c coords) minus(d coords) coords {
	for dim := range c {
		c[dim] -= d[dim]
	}
	return c
}

// within returns the range of i below count for which first + i*step is from 0 to below limit.
func within(first, step, count, limit int) (low, high int) {
	if first >= limit {
		return 0, 0
	}
	low, high = ints.CeilDiv(max(-first, 0), step), min(ints.CeilDiv(limit-first, step), count)
	return min(low, high), high
}

func clearBytes(at unsafe.Pointer, offset, bytes int) {
	if bytes > 0 {
		clear(unsafe.Slice((*byte)(unsafe.Add(at, offset)), bytes))
	}
}
