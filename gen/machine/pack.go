package machine

// A Packer is a Machine that can narrow several vectors into one, and spread the halves of pairs.
type Packer interface {
	// Pack joins as many vectors as fill one, in order. Their integer lanes, of 2 or
	// 4 bytes, must hold values that fit the narrower type.
	Pack(from, to Type, vectors ...*Reg) *Reg
	// Duplicate copies the first, or the second, of each pair of float lanes over the other.
	Duplicate(t Type, x *Reg, second bool) *Reg
}
