package window

import "unsafe"

// A tile's dims, from the innermost: channels if they are interleaved, the
// spatial dims, and then the batch and the channels if they are not.
const (
	channels, row, column = 0, 1, 2
	planes                = 1 + MaxAxes
	rank                  = planes + 2
)

// A shape has a number for each of a tile's dims.
type shape [rank]int

// volume returns the product of the numbers, or a billion if it is more.
func (s *shape) volume() int {
	product := 1.0
	for d := range s {
		product *= float64(s[d])
	}
	return int(min(product, 1e9))
}

// A view is elements in memory, whose extent is known from elsewhere.
type view struct {
	ptr    unsafe.Pointer
	stride *shape // in bytes
}

// run returns the elements in the longest dense run that lies within the first dims of a view, and how many of them it covers.
func (v view) run(extent *shape, limit, size int) (elements, dims int) {
	for elements = 1; dims < limit && (extent[dims] == 1 || v.stride[dims] == elements*size); dims++ {
		elements *= extent[dims]
	}
	return elements, dims
}

// A buffer is memory, and the strides that views of it share.
type buffer struct {
	ptr    unsafe.Pointer
	stride shape
}

// at returns the view that starts at an index.
func (b *buffer) at(index *shape) view {
	offset := 0
	for d := range index {
		offset += index[d] * b.stride[d]
	}
	return view{unsafe.Add(b.ptr, offset), &b.stride}
}

// pack makes the buffer dense for an extent, and returns all of it.
func (b *buffer) pack(extent *shape, size int) view {
	for d := range extent {
		b.stride[d], size = size, size*extent[d]
	}
	return view{b.ptr, &b.stride}
}

// A nest is loops over two places, from the innermost.
type nest struct {
	dst, src unsafe.Pointer
	depth    int
	loops    [rank]struct{ size, dst, src int }
}

// add puts a loop around the others. It merges with the last if the strides allow.
func (n *nest) add(size, dstStride, srcStride int) {
	switch last := &n.loops[max(n.depth-1, 0)]; {
	case size == 1:
	case n.depth > 0 && dstStride == last.size*last.dst && srcStride == last.size*last.src:
		last.size *= size
	default:
		next := &n.loops[n.depth]
		next.size, next.dst, next.src = size, dstStride, srcStride
		n.depth++
	}
}

// take removes the innermost loop, and returns it.
func (n *nest) take() (size, dstStride, srcStride int) {
	first := &n.loops[0]
	size, first.size = max(first.size, 1), 1
	return size, first.dst, first.src
}

// all yields the addresses in both places at each turn of the loops.
func (n *nest) all(yield func(dst, src unsafe.Pointer) bool) {
	var index shape
	dst, src := 0, 0
	for yield(unsafe.Add(n.dst, dst), unsafe.Add(n.src, src)) {
		d := 0
		for ; d < n.depth && index[d] == n.loops[d].size-1; d++ {
			dst, src, index[d] = dst-index[d]*n.loops[d].dst, src-index[d]*n.loops[d].src, 0
		}
		if d == n.depth {
			return
		}
		dst, src, index[d] = dst+n.loops[d].dst, src+n.loops[d].src, index[d]+1
	}
}
