package dispatch

import (
	"math/bits"
	"unsafe"

	"github.com/stridewise/stridewise/internal/ints"
	"github.com/stridewise/stridewise/strided"
)

// A Space is the indices that some operands share, with the innermost dim first.
// Planning is a pure function of its sizes and strides.
type Space struct {
	Rank     int
	Size     [strided.MaxRank]int
	Operands []Operand // the output first
}

// An Operand is a tensor as seen from a Space.
type Operand struct {
	Ptr    unsafe.Pointer
	DType  strided.DType
	Stride [strided.MaxRank]int // in bytes
	value  [16]byte             // a Scalar's, which has no memory of its own
}

// Reset gives the space the shape of t, and no operands.
func (s *Space) Reset(t *strided.Tensor) {
	s.Rank, s.Operands = t.Rank(), s.Operands[:0]
	for d := range s.Rank {
		s.Size[d] = t.Dim(s.Rank - 1 - d)
	}
}

// Add broadcasts a tensor to the space, which is not yet collapsed.
func (s *Space) Add(t *strided.Tensor) {
	if cap(s.Operands) == 0 {
		s.Operands = make([]Operand, 0, 1+MaxInputs) // never regrown, since Ptr may point into it
	}
	s.Operands = s.Operands[:len(s.Operands)+1]
	o := &s.Operands[len(s.Operands)-1]
	o.Ptr, o.DType = t.UnsafePointer(), t.DType()
	if o.Ptr == nil {
		o.value, _ = t.Inline()
		o.Ptr = unsafe.Pointer(&o.value)
	}
	size := o.DType.Size()
	if t.Len() == 0 {
		size = 0 // it has no memory to step through
	}
	for d := range s.Rank {
		o.Stride[d] = t.BroadcastStride(d) * size
	}
}

// Forget drops the pointers to the operands' memory, so that it can be collected.
func (s *Space) Forget() {
	for i := range s.Operands {
		s.Operands[i].Ptr = nil
	}
}

// Len returns the number of indices.
func (s *Space) Len() int {
	n := 1
	for _, size := range s.Size[:s.Rank] {
		n *= size
	}
	return n
}

// Collapse leaves the fewest and longest runs that cover the same elements, of
// which there must be some. The first operand's strides come out positive.
func (s *Space) Collapse() {
	rank := 0
	for d, size := range s.Size[:s.Rank] {
		if size == 1 {
			continue
		}
		s.swap(rank, d)
		if s.Operands[0].Stride[rank] < 0 {
			s.flip(rank)
		}
		for at := rank; at > 0 && s.goesInside(at, at-1); at-- {
			s.swap(at, at-1)
		}
		rank++
	}
	s.Rank = min(rank, 1)
	for d := 1; d < rank; d++ {
		if s.continues(d, s.Rank-1) {
			s.Size[s.Rank-1] *= s.Size[d]
			continue
		}
		s.swap(s.Rank, d)
		s.Rank++
	}
}

// Pad adds outer dims of size 1, up to the given rank.
func (s *Space) Pad(rank int) {
	for ; s.Rank < rank; s.Rank++ {
		s.Size[s.Rank] = 1
		for i := range s.Operands {
			s.Operands[i].Stride[s.Rank] = 0
		}
	}
}

func (s *Space) swap(a, b int) {
	if a == b {
		return
	}
	s.Size[a], s.Size[b] = s.Size[b], s.Size[a]
	for i := range s.Operands {
		stride := &s.Operands[i].Stride
		stride[a], stride[b] = stride[b], stride[a]
	}
}

func (s *Space) flip(d int) {
	for i := range s.Operands {
		o := &s.Operands[i]
		o.Ptr = unsafe.Add(o.Ptr, (s.Size[d]-1)*o.Stride[d])
		o.Stride[d] = -o.Stride[d]
	}
}

// goesInside reports whether dim a is inside dim b for most of the bytes. The
// losers get transposed, and the output weighs more, since scattered writes cost more.
func (s *Space) goesInside(a, b int) bool {
	votes, weight := 0, 3
	for i := range s.Operands {
		o := &s.Operands[i]
		switch sa, sb := ints.Abs(o.Stride[a]), ints.Abs(o.Stride[b]); {
		case sa == 0 || sb == 0:
		case sa < sb:
			votes += weight * o.DType.Size()
		case sa > sb:
			votes -= weight * o.DType.Size()
		}
		weight = 2
	}
	return votes > 0
}

// continues reports whether each operand goes on along outer from where inner ends.
func (s *Space) continues(outer, inner int) bool {
	for i := range s.Operands {
		if stride := &s.Operands[i].Stride; stride[outer] != stride[inner]*s.Size[inner] {
			return false
		}
	}
	return true
}

// log2 takes a power of two.
func log2(n int) int { return bits.TrailingZeros(uint(n)) }
