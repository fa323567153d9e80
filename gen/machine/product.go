package machine

// A LaneMultiplier can multiply by one lane of a vector, which spares repeating that lane.
type LaneMultiplier interface {
	// MulAddFirst returns a*b[0] + c, rounded once.
	MulAddFirst(t Type, a, b, c *Reg) *Reg
}

// A PairMultiplier can multiply the pairs of bfloat16s in the lanes of two vectors.
type PairMultiplier interface {
	// MulAddPairs adds to the float32s of c the products of the high halves, and then those of the
	// low ones. It takes subnormal inputs and results for zeros.
	MulAddPairs(a, b, c *Reg) *Reg
}

// A Counter can count a loop down with fewer instructions than a subtraction and a comparison take.
type Counter interface {
	// CountDown subtracts 1 from count, and jumps if some is left.
	CountDown(count *Reg, to *Label)
}
