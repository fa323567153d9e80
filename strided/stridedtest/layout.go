package stridedtest

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/stridewise/stridewise/strided"
)

// Layout is a way to lay a tensor's values out in memory.
type Layout uint8

// The layouts. Those from Doubled to Broadcast are never contiguous: on a shape where they
// would be, they do not apply. Where a layout leaves a choice, a seed makes it.
const (
	// Contiguous is row-major, and aligned to 64 bytes.
	Contiguous Layout = iota
	// Doubled has every stride doubled, so a gap follows each element.
	Doubled
	// ChannelsLast is dense, with dim 1 innermost. It needs three dims or more.
	ChannelsLast
	// Transposed is dense, with the last two dims swapped in memory.
	Transposed
	// Sliced is cut from the middle of a larger tensor, with a step along some dim.
	Sliced
	// ChannelsLastSliced is cut in the same way from a channels-last tensor.
	ChannelsLastSliced
	// Permuted is dense, in a random dim order.
	Permuted
	// Flipped has negative strides on some dims.
	Flipped
	// Broadcast has a stride of 0 on each dim along which the values repeat. It is for inputs only.
	Broadcast
	// Misaligned is row-major, and starts at an odd address.
	Misaligned
	// GuardAfter is row-major, and ends where a page that faults begins. See [Guarded].
	GuardAfter
	// GuardBefore is row-major, and begins where a page that faults ends.
	GuardBefore
	// Inline is a [strided.Scalar], which has no address. It is for inputs of rank 0 only.
	Inline
)

var layoutNames = [...]string{
	"contiguous", "doubled", "channels-last", "transposed", "sliced", "channels-last-sliced", "permuted",
	"flipped", "broadcast", "misaligned", "guard-after", "guard-before", "inline",
}

// ErrNotApplicable is the error of a layout that cannot apply to a tensor.
var ErrNotApplicable = errors.New("stridedtest: the layout does not apply")

func errorf(format string, args ...any) error { return fmt.Errorf("stridedtest: "+format, args...) }

// Layouts returns every layout.
func Layouts() []Layout {
	all := make([]Layout, len(layoutNames))
	for i := range all {
		all[i] = Layout(i)
	}
	return all
}

// String returns the layout's name, such as "channels-last".
func (l Layout) String() string {
	if int(l) >= len(layoutNames) {
		return fmt.Sprintf("Layout(%d)", uint8(l))
	}
	return layoutNames[l]
}

// Writable reports whether an output can have this layout.
func (l Layout) Writable() bool { return l != Broadcast && l != Inline }

// A geometry places a shape in a block of memory. Everything counts elements.
type geometry struct {
	strides        []int
	offset, length int
}

// geometry lays out x's shape, and reports whether the layout applies. Only Broadcast reads x's values.
func (l Layout) geometry(x *strided.Tensor, seed uint64) (geometry, bool) {
	shape, rank := x.Shape(), x.Rank()
	switch l {
	case Contiguous:
		return packed(shape, nil), true
	case Misaligned, GuardAfter, GuardBefore:
		return packed(shape, nil), x.Len() > 0
	}
	if x.Len() < 2 {
		return geometry{}, false
	}

	r := rand.New(rand.NewPCG(seed, uint64(l)))
	var long []int // the dims whose strides matter
	for d, n := range shape {
		if n > 1 {
			long = append(long, d)
		}
	}
	chosen := long[r.IntN(len(long))]

	g := packed(shape, nil)
	plain := slices.Clone(g.strides)
	differs := func(g geometry) bool {
		return slices.ContainsFunc(long, func(d int) bool { return g.strides[d] != plain[d] })
	}
	switch l {
	case Doubled:
		for d := range shape {
			g.strides[d] *= 2
		}
		g.length *= 2
	case ChannelsLast, ChannelsLastSliced:
		order := strided.ChannelsLast(rank)
		if g = packed(shape, order); l == ChannelsLastSliced && differs(g) {
			g = sliced(shape, order, chosen)
		}
	case Transposed:
		if order := strided.OrderOf(make([]int, rank)); rank >= 2 {
			slices.Reverse(order[rank-2:])
			g = packed(shape, order)
		}
	case Sliced:
		g = sliced(shape, nil, chosen)
	case Permuted:
		for len(long) >= 2 && !differs(g) {
			g = packed(shape, r.Perm(rank))
		}
	case Flipped:
		for _, d := range long {
			if d == chosen || r.IntN(2) == 0 {
				g.offset += (shape[d] - 1) * g.strides[d]
				g.strides[d] = -g.strides[d]
			}
		}
	case Broadcast:
		g = broadcast(x, long)
	}
	return g, differs(g)
}

// packed leaves no gaps in a dim order. The shape is a tensor's, or close to one, so it is valid.
func packed(shape, order []int) geometry {
	strides, _ := strided.StridesOf(shape, order)
	return geometry{strides: strides, length: count(shape)}
}

// sliced leaves a border along each dim longer than 1, and takes every other index of one dim.
func sliced(shape, order []int, stepped int) geometry {
	const mostBorders = 5 // each multiplies the memory, which a high rank could not afford
	parent, bordered := slices.Clone(shape), []int{}
	parent[stepped] *= 2
	for d, n := range slices.Backward(shape) {
		if n > 1 && len(bordered) < mostBorders {
			parent[d] += 2
			bordered = append(bordered, d)
		}
	}
	g := packed(parent, order)
	if g.strides == nil {
		return packed(shape, nil) // the parent is too large, so the layout does not apply
	}
	for _, d := range bordered {
		g.offset += g.strides[d]
	}
	g.strides[stepped] *= 2
	return g
}

// distinct returns x's shape, with a size of 1 for each dim along which the values repeat.
func distinct(x *strided.Tensor) []int {
	stored := x.Shape()
	for d, n := range stored {
		if n > 1 && bytes.Equal(rowMajorBytes(x.Slice(d, 0, -1)), rowMajorBytes(x.Slice(d, 1, n))) {
			stored[d] = 1
		}
	}
	return stored
}

// broadcast keeps one copy of whatever repeats along any of dims.
func broadcast(x *strided.Tensor, dims []int) geometry {
	stored := distinct(x)
	g := packed(stored, nil)
	for _, d := range dims {
		if stored[d] == 1 {
			g.strides[d] = 0
		}
	}
	return g
}
