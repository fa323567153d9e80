package strided

import "slices"

// ChannelsLast returns the dim order that puts dim 1 innermost: [0 2 3 1] for rank 4,
// and [0 2 3 4 1] for rank 5. Below rank 3 that is row-major. It returns nil for a rank
// that no tensor can have.
func ChannelsLast(rank int) []int {
	return channelsLast(new([MaxRank]int), rank)
}

func channelsLast(order *[MaxRank]int, rank int) []int {
	if rank < 0 || rank > MaxRank {
		return nil
	}
	rowMajor(order[:rank])
	if rank >= 3 {
		copy(order[1:], order[2:rank])
		order[rank-1] = 1
	}
	return order[:rank:rank]
}

// StridesOf returns the strides that pack shape without gaps in a dim order, which
// lists the dims from outermost to innermost. A nil order is row-major. A size of 0
// counts as 1.
func StridesOf(shape, order []int) ([]int, error) {
	if _, err := countElements(shape, 1); err != nil {
		return nil, failedIn("StridesOf", err)
	}
	dims, err := parseOrder(order, len(shape))
	if err != nil {
		return nil, failedIn("StridesOf", err)
	}
	strides := make([]int, len(shape))
	dims.pack(strides, shape)
	return strides, nil
}

// OrderOf returns the dims from the largest stride to the smallest, ignoring signs.
// Ties keep their order.
func OrderOf(strides []int) []int {
	order := rowMajor(make([]int, len(strides)))
	sortDims(order, func(a, b int) bool { return abs(strides[a]) > abs(strides[b]) })
	return order
}

// DimOrder returns the dims from outermost to innermost in memory.
//
// A tensor that was made or resized in a dim order reports that one. Any other is
// sorted as by [OrderOf], with two refinements that let an output follow it: a
// broadcast dim stays in its place, and a dim of size 1 goes inside a longer one
// with the same stride, which is where packing would have put it.
func (t *Tensor) DimOrder() []int {
	return t.dimOrder(new([MaxRank]int))
}

func (t *Tensor) dimOrder(buf *[MaxRank]int) []int {
	order := rowMajor(buf[:t.Rank():t.Rank()])
	if t.is(ordered) {
		for i := range order {
			order[i] = int(t.order[i])
		}
		return order
	}
	moving := make([]int, 0, MaxRank)
	for _, d := range order {
		if t.strides[d] != 0 {
			moving = append(moving, d)
		}
	}
	sortDims(moving, func(a, b int) bool {
		sa, sb := abs(t.strides[a]), abs(t.strides[b])
		return sa > sb || sa == sb && t.shape[a] > 1 && t.shape[b] <= 1
	})
	for d := range order {
		if t.strides[d] != 0 {
			order[d], moving = moving[0], moving[1:]
		}
	}
	return order
}

// hasOrderOf is a quick proof that t's stored dim order is that of x, which has the same layout.
func (t *Tensor) hasOrderOf(x *Tensor) bool {
	if x.is(ordered) {
		return t.order == x.order
	}
	return t.order == rowMajorOrder && slices.Equal(t.strides[:t.rank], x.strides[:t.rank])
}

// sortDims is a stable insertion sort, the fastest kind for so few dims.
func sortDims(dims []int, outside func(a, b int) bool) {
	for i := range dims {
		for j := i; j > 0 && outside(dims[j], dims[j-1]); j-- {
			dims[j], dims[j-1] = dims[j-1], dims[j]
		}
	}
}

func rowMajor(order []int) []int {
	for i := range order {
		order[i] = i
	}
	return order
}

// packedOrder is a checked dim order, small enough to keep in a tensor.
type packedOrder [MaxRank]uint8

var rowMajorOrder = packedOrder{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}

// parseOrder checks that order names each dim once. Nil is row-major.
func parseOrder(order []int, rank int) (packedOrder, error) {
	dims := rowMajorOrder
	if order != nil && len(order) != rank {
		return dims, errorf(ErrDim, "dim order %v does not have %d dims", shown(order), rank)
	}
	var seen dimSet
	for i, dim := range order {
		d, err := seen.add(dim, rank)
		if err != nil {
			return dims, errorf(ErrDim, "dim order %v: %v", shown(order), err)
		}
		dims[i] = uint8(d)
	}
	return dims, nil
}

// pack fills in the strides that leave no gaps in shape.
func (o *packedOrder) pack(strides, shape []int) {
	stride := 1
	for _, d := range slices.Backward(o[:len(shape)]) {
		strides[d] = stride
		stride *= max(shape[d], 1)
	}
}
