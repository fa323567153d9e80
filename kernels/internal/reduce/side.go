package reduce

import (
	"unsafe"

	"github.com/stridewise/stridewise/internal/ints"
	"github.com/stridewise/stridewise/strided"
)

// offsets has a number of bytes for each operand.
type offsets [maxOperands]int

type dim struct {
	size   int
	stride offsets
}

// reach orders dims by the input's stride. Where the input repeats comes last.
func (d *dim) reach() uint { return uint(ints.Abs(d.stride[input])) - 1 }

// A side is the dims that are kept, or those that are reduced, with the innermost
// first. A tile takes all of inner, extent of the first dim, and one index of the others.
type side struct {
	dims   [strided.MaxRank + 1]dim
	rank   int
	length int // the product of all the sizes

	inner  dim // of size 1, unless the innermost dim alone would make too small a tile
	extent int
	pieces int // tiles along the first dim
	tiles  int
}

// gather takes the operands' addresses, and deals their dims to the two sides.
func (j *job) gather(out, x *strided.Tensor, others []*strided.Tensor) {
	j.setOperands(out, x, others)
	j.kept.reset()
	j.reduced.reset()
	dropped := 0 // dims past the one at hand that the output lacks
	for d := x.Rank() - 1; d >= 0; d-- {
		from, to := d-x.Rank(), &j.kept
		next := dim{size: x.Dim(d)}
		next.stride[input] = byteStride(x, from)
		if j.Dims>>d&1 != 0 {
			to = &j.reduced
		}
		if to == &j.reduced && out.Rank() < x.Rank() {
			dropped++
		} else {
			next.stride[output] = byteStride(out, from+dropped)
		}
		for i, t := range others {
			if !j.Op.byChannel && j.Groups == 0 {
				next.stride[weight+i] = byteStride(t, from)
			} else if d == 1 {
				next.stride[weight+i] = byteStride(t, -1)
			}
		}
		if d == 1 && j.Groups > 0 && !j.pools() { // the channels of a group join its line
			channels := next.size / j.Groups
			j.reduced.add(dim{channels, next.stride})
			next = dim{j.Groups, next.times(channels)}
		}
		if next.size > 1 || j.pools() && to == &j.kept {
			to.add(next)
		}
	}
	if x.DType().Kind() == strided.KindComplex && j.Compute.Kind() != strided.KindComplex {
		j.splitComplex()
	}
	if !j.pools() { // groups need the channels as they are
		j.collapse(&j.kept, true)
	}
	if s := &j.kept; j.Groups > 0 && !j.pools() && s.dims[0].stride[weight]|s.dims[0].stride[bias] != 0 {
		// The lines of a panel must have the same parameters, and so be of one group.
		if s.rank == 1 {
			s.add(dim{size: 1})
		}
		s.dims[0], s.dims[1] = s.dims[1], s.dims[0]
	}
	j.collapse(&j.reduced, !j.Op.ordered)
}

// pools reports whether each line is a channel, and shares its moments with those of its group.
func (j *job) pools() bool { return j.Groups > 0 && j.Op.byChannel }

// leftOut has the weight and the bias that serve everywhere if none is given.
var leftOut = [...]float32{1, 0}

func (j *job) setOperands(out, x *strided.Tensor, others []*strided.Tensor) {
	j.count = 2 + len(others)
	j.operands[input].set(x)
	j.operands[output].set(out)
	for i, t := range others {
		if o := &j.operands[weight+i]; t != nil {
			o.set(t)
		} else {
			o.ptr, o.dtype = unsafe.Pointer(&leftOut[i]), f32
		}
	}
}

func (o *operand) set(t *strided.Tensor) {
	if o.ptr, o.dtype = t.UnsafePointer(), t.DType(); o.ptr == nil {
		o.value, _ = t.Inline()
		o.ptr = unsafe.Pointer(&o.value)
	}
}

// byteStride takes a dim that counts from the end, and that t may lack.
func byteStride(t *strided.Tensor, d int) int {
	if t.Dim(d) <= 1 {
		return 0
	}
	return t.Stride(d) * t.DType().Size()
}

// splitComplex makes the parts of complex numbers a kept dim.
func (j *job) splitComplex() {
	parts := dim{size: 2}
	for i := range output + 1 {
		o := &j.operands[i]
		o.dtype = o.dtype.Part()
		parts.stride[i] = o.dtype.Size()
	}
	j.kept.add(parts)
}

func (s *side) reset() { s.rank, s.length, s.inner = 0, 1, dim{size: 1} }

func (s *side) add(d dim) {
	s.dims[s.rank] = d
	s.rank++
	s.length *= d.size
}

// collapse sorts a side's dims by the input's strides and merges those that it
// can, which leaves at least one. It may first make those strides positive.
func (j *job) collapse(s *side, reverse bool) {
	if s.rank == 0 {
		s.add(dim{size: 1})
	}
	for i := range s.rank {
		if d := &s.dims[i]; reverse && d.stride[input] < 0 {
			for o, stride := range d.stride[:j.count] {
				j.operands[o].ptr = unsafe.Add(j.operands[o].ptr, (d.size-1)*stride)
				d.stride[o] = -stride
			}
		}
		for at := i; at > 0 && s.dims[at].reach() < s.dims[at-1].reach(); at-- {
			s.dims[at], s.dims[at-1] = s.dims[at-1], s.dims[at]
		}
	}
	last := 0
	for i := 1; i < s.rank; i++ {
		if s.dims[i].stride == s.dims[last].times(s.dims[last].size) {
			s.dims[last].size *= s.dims[i].size
		} else {
			last++
			s.dims[last] = s.dims[i]
		}
	}
	s.rank = last + 1
}

// times returns the offsets of an index along d.
func (d *dim) times(index int) (at offsets) {
	for o, stride := range &d.stride {
		at[o] = index * stride
	}
	return at
}

// deepen puts the innermost dim into every tile whole. The next is cut in its
// stead, or the longest if that too is short.
func (s *side) deepen(short int) {
	s.inner = s.dims[0]
	s.rank = copy(s.dims[:], s.dims[1:s.rank])
	for i := 1; i < s.rank && s.inner.size*s.dims[0].size < short; i++ {
		if s.dims[i].size > s.dims[0].size {
			s.dims[0], s.dims[i] = s.dims[i], s.dims[0]
		}
	}
}

// cut makes tiles of about equal size that span at most room indices, if inner
// leaves that much. Where it can, it makes the extent a multiple of unit.
func (s *side) cut(room, unit int) {
	size, most := s.dims[0].size, room
	if s.inner.size > 1 {
		most = room / s.inner.size
	}
	s.extent, s.pieces = size, 1
	if size > max(most, 1) {
		if most < unit {
			unit = 1
		}
		most = max(most/unit*unit, 1)
		s.extent = ints.CeilDiv(ints.CeilDiv(size, ints.CeilDiv(size, most)), unit) * unit
		s.pieces = ints.CeilDiv(size, s.extent)
	}
	s.tiles = s.pieces
	for i := 1; i < s.rank; i++ {
		s.tiles *= s.dims[i].size
	}
}

func (s *side) innermost() *dim {
	if s.inner.size > 1 {
		return &s.inner
	}
	return &s.dims[0]
}

// hasGap reports whether an operand's elements are not evenly spaced across the two dims of a tile's side.
func (s *side) hasGap(o int) bool {
	return s.inner.size > 1 && s.dims[0].stride[o] != s.inner.stride[o]*s.inner.size
}

// span returns the indices in a whole tile.
func (s *side) span() int { return s.inner.size * s.extent }

// A place is where a tile lies on one side.
type place struct {
	offsets
	extent int
	span   int
}

func (s *side) locate(at *place, tile int) {
	piece, rest := tile, 0
	if tile >= s.pieces {
		piece, rest = tile%s.pieces, tile/s.pieces
	}
	first := piece * s.extent
	at.extent = min(s.extent, s.dims[0].size-first)
	at.span = at.extent * s.inner.size
	for o, stride := range &s.dims[0].stride {
		at.offsets[o] = first * stride
	}
	for i := 1; rest > 0; i++ {
		d := &s.dims[i]
		index := rest % d.size
		for o, stride := range &d.stride {
			at.offsets[o] += index * stride
		}
		rest /= d.size
	}
}
