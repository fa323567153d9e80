// Package machine is what the vector vocabulary asks of an instruction set, and
// the program of virtual registers that a back end answers with.
package machine

// A Machine turns the vocabulary's steps into the instructions of one Program.
// A method that returns a register leaves its arguments as they were. Given a
// step that it lacks, a Machine panics with an error that wraps
// errors.ErrUnsupported.
type Machine interface {
	Control
	Memory
	Lanes
}

// Control is the part of a Machine that works on general registers.
type Control interface {
	// Argument returns the kernel's one argument, a pointer.
	Argument() *Reg
	Int(value int) *Reg
	// Frame returns an address within Program.FrameBytes of stack.
	Frame(offset int) *Reg
	// IntOp does Add, Sub, Mul, And, Or, Min, Max, ShiftLeft or ShiftRight on int64s.
	IntOp(op Op, a *Reg, b Source) *Reg
	// Address returns an address as an integer.
	Address(at Addr) *Reg
	// Data returns the address of some constant bytes, a multiple of 8.
	Data(bytes []byte) *Reg
	LoadInt(t Type, from Addr) *Reg
	StoreInt(t Type, to Addr, x *Reg)
	// Copy sets dst to src, in any class of register.
	Copy(dst, src *Reg)

	Place(l *Label)
	Jump(to *Label)
	// Branch jumps if the comparison op gives want. Op And asks for a common bit.
	Branch(op Op, a *Reg, b Source, want bool, to *Label)
	// BranchAny jumps if "some lane of mask is set" gives want.
	BranchAny(t Type, mask *Reg, want bool, to *Label)
}

// Memory is the part of a Machine that moves vectors.
type Memory interface {
	// Load fills the low bytes of a vector, and Store writes them.
	Load(from Addr, bytes int) *Reg
	Store(to Addr, x *Reg, bytes int)
	// LoadSplat repeats the given bytes of memory across a vector.
	LoadSplat(from Addr, bytes int) *Reg
	// Insert replaces one piece of x, counted in pieces of the given size.
	Insert(x *Reg, piece int, from Addr, bytes int) *Reg

	// Part prepares to move only the first count of the given lanes; count is below lanes.
	Part(count *Reg, lanes int) Part
	// StoreMasked, where the machine has Masking, leaves the other lanes' memory alone.
	StoreMasked(t Type, to Addr, x, mask *Reg)
	// Gather, where the machine has Gathering, loads lane i from base[index[i]].
	Gather(t Type, base, index *Reg) *Reg
	// Stream, where the machine has Streaming, is an aligned Store of 16 bytes or more, past the caches.
	Stream(to Addr, x *Reg, bytes int)
	// Fence orders streamed stores before all later ones.
	Fence()
	// Prefetch asks for a line in the given level of cache. It never faults.
	Prefetch(from Addr, level int)
}

// A Part moves the first lanes of a vector, and touches no byte after them.
// The lanes that it does not load are zero.
type Part interface {
	Load(t Type, from Addr) *Reg
	Store(t Type, to Addr, x *Reg)
}

// Lanes is the part of a Machine that computes on vectors. A mask is a register
// of whichever class the machine prefers, and has the lane size of its source.
type Lanes interface {
	// Has reports whether the machine has op for lanes of type t.
	Has(op Op, t Type) bool
	Apply(op Op, t Type, args ...*Reg) *Reg
	ShiftBy(op Op, t Type, x *Reg, bits int) *Reg
	// Convert changes the type of the low lanes. Integers extend or wrap, floats
	// round to nearest, and a float in an integer's range truncates. From U32 to
	// BF16 it keeps the high halves.
	Convert(from, to Type, x *Reg) *Reg
	// Splat repeats the low bits of a general register.
	Splat(t Type, x *Reg) *Reg
	// First returns the first lane in a general register, extended with zeros.
	First(t Type, x *Reg) *Reg

	Compare(op Op, t Type, a, b *Reg) *Reg
	// Combine does And, Or, Xor or AndNot on masks, or Not on a alone.
	Combine(op Op, a, b *Reg) *Reg
	Select(t Type, mask, yes, no *Reg) *Reg

	// Swap exchanges each group of bytes with its neighbour.
	Swap(x *Reg, bytes int) *Reg
	// Zip interleaves the low or the high halves of each 16 bytes of a and b.
	Zip(a, b *Reg, size int, high bool) *Reg
	// Unzip joins the even, or the odd, 16-byte blocks of a and then of b.
	Unzip(a, b *Reg, odd bool) *Reg
}

// A Source is a general register or, without one, a constant.
type Source struct {
	Reg *Reg
	Imm int
}

// An Addr is Base + Index*Scale + Offset. Index may be nil.
type Addr struct {
	Base, Index   *Reg
	Scale, Offset int
}

// Plus returns the address that many bytes on.
func (a Addr) Plus(bytes int) Addr {
	a.Offset += bytes
	return a
}

// A Target is an instruction set at one vector width.
type Target struct {
	Name    string // ends the names of its loops
	Bytes   int    // in a vector
	Vectors int    // vector registers
	// Begin starts a function whose argument points to the named Go type. The
	// function joins the target's file when its program is written.
	Begin func(name, argument string) (*Program, Machine)
}
