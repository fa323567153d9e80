package kernels

import (
	"math"
	"slices"

	"github.com/stridewise/stridewise/gen/abi"
	"github.com/stridewise/stridewise/gen/output"
	"github.com/stridewise/stridewise/gen/vec"
)

func ropeFile() output.File {
	return output.File{Name: "rope", Descriptors: []output.Descriptor{{
		Name: "Rotate", Doc: "holds the loops of a rotary embedding.", Type: "Rotations", Entry: rotations,
	}}}
}

func rotations(b *output.Backend) (all output.Literal) {
	var halves, neighbours output.Literal
	for _, d := range slices.Concat(floats, narrow) {
		halves.Set(d.name, output.Loop[abi.RotateArgs](b, "rotateHalves"+d.name, func(f *vec.Func) { newRotor(f, d).halves() }))
		neighbours.Set(d.name, output.Loop[abi.RotateArgs](b, "rotateNeighbours"+d.name, func(f *vec.Func) { newRotor(f, d).neighbours() }))
	}
	all.Set(0, halves)
	all.Set(1, neighbours)
	return all
}

// A rotor writes a loop that rotates pairs of one dtype.
type rotor struct {
	*vec.Func
	stored, computed vec.Type
}

func newRotor(f *vec.Func, d dtype) rotor {
	r := rotor{f, d.lane, d.lane}
	if d.isNarrow() {
		r.computed = vec.F32
	}
	f.Fit(r.computed)
	return r
}

// rows runs body on each vector of each row. It gets the operands' addresses, the count of
// pairs before the vector, and the pairs that are left if they do not fill it.
func (r rotor) rows(pairs int, body func(ptr [4]vec.Int, at vec.Int, left *vec.Int)) {
	ptr := [4]vec.Int{r.Arg("Ptr", 0), r.Arg("Ptr", 1), r.Arg("Ptr", 2), r.Arg("Ptr", 3)}
	whole, stride := r.Arg("N").And(-pairs), r.Arg("Stride", 0) // no store should wait for a load to learn its address
	r.Repeat(r.Arg("Rows"), func() {
		at := r.Int(0)
		r.While(at.Below(whole), func() {
			body(ptr, at, nil)
			at.Advance(pairs)
		})
		left := r.Arg("N").Sub(whole)
		r.If(left.Above(0), func() { body(ptr, at, &left) })
		ptr[0].Advance(stride)
		for i := 1; i < len(ptr); i++ {
			ptr[i].Advance(r.Arg("Stride", i))
		}
	})
}

// access returns a load and a store for the given lanes, or for left of them if that is not nil.
func (r rotor) access(lanes int, left *vec.Int) (load func(base, at vec.Int) vec.Value, store func(base, at vec.Int, x vec.Value)) {
	size := r.stored.Size()
	narrowed := func(x vec.Value) vec.Value {
		if r.stored == vec.BF16 {
			return x.RoundToBF16()
		}
		return x.To(r.stored)
	}
	if left == nil {
		return func(base, at vec.Int) vec.Value {
				return r.LoadBytes(r.stored, base.Indexed(at, size), lanes*size).To(r.computed)
			},
			func(base, at vec.Int, x vec.Value) { narrowed(x).Store(base.Indexed(at, size)) }
	}
	part := r.Part(*left)
	address := func(base, at vec.Int) vec.Addr { return at.Shl(r.stored.Log()).Add(base).At(0) }
	return func(base, at vec.Int) vec.Value { return part.Load(r.stored, address(base, at)).To(r.computed) },
		func(base, at vec.Int, x vec.Value) { part.Store(address(base, at), narrowed(x)) }
}

func (r rotor) halves() {
	apart := r.Arg("Apart", 0)
	r.rows(r.Lanes, func(ptr [4]vec.Int, at vec.Int, left *vec.Int) {
		load, store := r.access(r.Lanes, left)
		a, b := load(ptr[1], at), load(r.Arg("Apart", 1).Add(ptr[1]), at)
		cos, sin := load(ptr[2], at), load(ptr[3], at)
		store(ptr[0], at, a.MulSub(cos, b.Mul(sin)))
		store(apart.Add(ptr[0]), at, b.MulAdd(cos, a.Mul(sin)))
	})
}

func (r rotor) neighbours() {
	r.rows(r.Lanes/2, func(ptr [4]vec.Int, at vec.Int, left *vec.Int) {
		angle, _ := r.access(r.Lanes/2, left)
		cos, sin := r.twice(angle(ptr[2], at)), r.twice(angle(ptr[3], at))
		if left != nil {
			left.Set(left.Shl(1))
		}
		load, store := r.access(r.Lanes, left)
		at = at.Shl(1)
		x := load(ptr[1], at)
		signs := r.Const(r.computed, math.Copysign(0, -1), 0)
		store(ptr[0], at, x.MulAdd(cos, x.Swap(r.computed.Size()).Mul(sin.Xor(signs))))
	})
}

// twice repeats each lane in the low half of x.
func (r rotor) twice(x vec.Value) vec.Value {
	if r.Bytes == vec.Block {
		low, _ := x.Zip(x)
		return low
	}
	words := x.Type.Size() / 4
	return x.As(vec.U32).Shuffle(r.Table(vec.U32, func(i int) any { return i/words/2*words + i%words })).As(x.Type)
}
