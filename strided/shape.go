package strided

import "math/bits"

// The limits on a tensor. Whatever would pass one fails at once.
const (
	// MaxRank is the most dims that a tensor can have.
	MaxRank = 16
	// MaxBytes bounds a tensor's element count times its element size, with empty
	// dims counted as 1, and the span of its strides. It is just under 64 TiB, or
	// 2 GiB with 32-bit addresses.
	MaxBytes = 1<<(31+15*wideAddresses) - 1
	// MaxAlloc bounds the bytes that this package allocates for one tensor. It is
	// 64 GiB, or 1 GiB with 32-bit addresses. Wrapped memory may be larger.
	MaxAlloc = 1 << (30 + 6*wideAddresses)
)

// NormalizeDim returns dim as an index from 0 to rank-1. A negative dim counts from the end.
func NormalizeDim(dim, rank int) (int, error) {
	if dim < -rank || dim >= rank {
		return 0, errorf(ErrDim, "dim %d is out of range for rank %d", dim, rank)
	}
	return fromEnd(dim, rank), nil
}

// fromEnd resolves a position among n that counts from the end if it is negative.
func fromEnd(i, n int) int {
	if i < 0 {
		return i + n
	}
	return i
}

// dimSet is a set of dims, to catch one that is named twice.
type dimSet uint32

// add normalizes dim and puts it in the set.
func (s *dimSet) add(dim, rank int) (int, error) {
	d, err := NormalizeDim(dim, rank)
	if err != nil {
		return 0, err
	}
	if *s&(1<<d) != 0 {
		return 0, errorf(ErrDim, "dim %d is named twice", d)
	}
	*s |= 1 << d
	return d, nil
}

// countElements checks shape against the limits, for elements of the given size.
func countElements(shape []int, size int) (int, error) {
	if err := checkRank(len(shape)); err != nil {
		return 0, err
	}
	count, bytes := 1, size
	for _, n := range shape {
		if n < 0 {
			return 0, errorf(ErrShape, "shape %v has a negative size", shown(shape))
		}
		var ok bool
		if bytes, ok = product(bytes, max(n, 1)); !ok {
			return 0, errorf(ErrTooLarge, "shape %v of %d-byte elements passes the limit of %d bytes", shown(shape), size, MaxBytes)
		}
		count *= n
	}
	return count, nil
}

func checkRank(rank int) error {
	if rank > MaxRank {
		return errorf(ErrShape, "%d dims pass the limit of %d", rank, MaxRank)
	}
	return nil
}

// product returns |a*b|, and whether that is within MaxBytes.
func product(a, b int) (int, bool) {
	high, low := bits.Mul(abs(a), abs(b))
	return int(low), high == 0 && low <= MaxBytes
}

// abs is unsigned so that it is right for the most negative int too.
func abs(i int) uint {
	if i < 0 {
		return -uint(i)
	}
	return uint(i)
}
