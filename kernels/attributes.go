package kernels

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/stridewise/stridewise/strided"
)

// perDim fills room with an attribute that has a number for each dim, or is empty for the usual one.
func perDim(room, given []int, name string, usual, least int) error {
	switch {
	case len(given) == 0:
		for d := range room {
			room[d] = usual
		}
	case len(given) != len(room):
		return fmt.Errorf("%w: %s is %v, but needs a length of %d", strided.ErrInvalid, name, slices.Clone(given), len(room))
	case slices.Min(given) < least:
		return fmt.Errorf("%w: %s is %v, but needs numbers of at least %d", strided.ErrInvalid, name, slices.Clone(given), least)
	}
	copy(room, given)
	return nil
}

// readPadding is perDim for the Padding and the PaddingAfter of a convolution or a pool.
func readPadding(before, after, padding, paddingAfter []int) error {
	if len(paddingAfter) == 0 {
		paddingAfter = padding
	}
	return cmp.Or(perDim(before, padding, "Padding", 0, 0), perDim(after, paddingAfter, "PaddingAfter", 0, 0))
}
