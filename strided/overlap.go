package strided

import "fmt"

// Sharing says how the memory of two tensors is related.
type Sharing uint8

const (
	// Disjoint tensors have no byte in common, though they may interleave.
	Disjoint Sharing = iota
	// Identical tensors have the same address, element size and layout, so writing one
	// while reading the other is exactly in place.
	Identical
	// Partial is any other overlap, and any that could not be ruled out in bounded time.
	Partial
)

// String returns "disjoint", "identical" or "partial".
func (s Sharing) String() string {
	if s > Partial {
		return fmt.Sprintf("Sharing(%d)", uint8(s))
	}
	return [...]string{"disjoint", "identical", "partial"}[s]
}

// Overlap reports how a and b share memory. A tensor that has no elements in memory, as an
// empty one, a [Scalar] or one that failed, is disjoint from all.
func Overlap(a, b *Tensor) Sharing {
	if a.UnsafePointer() == nil || b.UnsafePointer() == nil {
		return Disjoint
	}
	aLow, aHigh := a.extent()
	bLow, bHigh := b.extent()
	switch {
	case aHigh <= bLow || bHigh <= aLow:
		return Disjoint
	case aLow == bLow && a.dtype.Size() == b.dtype.Size() && a.SameLayout(b):
		return Identical
	case a.is(dense) && b.is(dense) || touches(a, b, int64(bHigh-1-aLow)):
		return Partial
	}
	return Disjoint
}

// Mirrors reports whether an elementwise op can write t from x as two plain arrays, with no more checks and no
// resizing: they have the same dense layout and some elements in memory, and they are disjoint or identical.
// Their dtypes may differ.
func (t *Tensor) Mirrors(x *Tensor) bool {
	if t == nil || x == nil || t.flags&writable == 0 || x.flags&(readable|inline) != readable || t.rank != x.rank {
		return false
	}
	for d := range t.rank {
		if n := t.shape[d%MaxRank]; n != x.shape[d%MaxRank] || t.strides[d%MaxRank] != x.strides[d%MaxRank] && n != 1 {
			return false
		}
	}
	if t.flags&(auto|keepsRowMajor) == auto && !t.hasOrderOf(x) {
		return false
	}
	low, high := t.extent()
	xLow, xHigh := x.extent()
	return t.count > 0 && (high <= xLow || xHigh <= low || low == xLow && high == xHigh)
}

// extent returns the addresses that the elements lie between.
func (t *Tensor) extent() (low, high uintptr) {
	return uintptr(t.memory) + uintptr(t.low), uintptr(t.memory) + uintptr(t.high)
}

// touches reports whether a walk up from a's first byte may meet a walk down from b's
// last, which lies distance bytes above it.
func touches(a, b *Tensor, distance int64) bool {
	s := search{slack: int64(a.dtype.Size() + b.dtype.Size() - 2)}
	s.addDims(a)
	s.addDims(b)
	return s.reaches(distance)
}

// SelfOverlaps reports whether two indices of t share a cell, as after Expand or Unfold.
// It also reports true if it cannot rule that out in bounded time.
func (t *Tensor) SelfOverlaps() bool {
	return t.Len() > 1 && !t.is(dense) && !t.clears() && t.repeats()
}

// clears is the quick proof that no cell is shared: each stride is longer than all the shorter ones reach together.
func (t *Tensor) clears() bool {
	shape, strides := t.dims(), t.strides[:t.rank]
	for d, n := range shape {
		if n == 1 {
			continue
		}
		stride, reach := abs(strides[d]), uint(0)
		for inner, m := range shape {
			if s := abs(strides[inner]); s <= stride {
				reach += s * uint(m-1)
			}
		}
		if reach >= stride*uint(n) {
			return false
		}
	}
	return true
}

func (t *Tensor) repeats() bool {
	var buf [MaxRank]term
	dims := buf[:0]
	for d, n := range t.dims() {
		if n > 1 {
			if t.strides[d] == 0 {
				return true
			}
			dims = insertTerm(dims, term{int64(abs(t.strides[d])), int64(n - 1)})
		}
	}
	// Two indices collide if some steps forward along one dim are undone by steps, either
	// way, along dims with smaller strides. Those start at their far ends, to count from 0.
	var inside int64
	for i, outer := range dims {
		if outer.stride <= inside {
			var s search
			s.add(term{outer.stride, outer.steps - 1})
			for _, inner := range dims[:i] {
				s.add(term{inner.stride, 2 * inner.steps})
			}
			if s.reaches(inside - outer.stride) {
				return true
			}
		}
		inside += outer.stride * outer.steps
	}
	return false
}
