package abi

// Rotations holds the loops that rotate pairs, by back end, by whether a pair's
// elements are adjacent (1) or not (0), and by dtype.
type Rotations [Backends][2][DTypes]func(*RotateArgs)

// RotateArgs describes Rows runs of N pairs. The operands are the output, the
// input, the cosines and the sines, and each of their runs is dense.
type RotateArgs struct {
	Args
	// Apart is the bytes between the elements of a pair that are not adjacent, in the output and in the input.
	Apart [2]int
}
