package dispatch_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"
	"unsafe"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/dispatch/scalar"
	"github.com/stridewise/stridewise/strided"
	"github.com/stridewise/stridewise/strided/stridedtest"
)

var sub = dispatch.Op{Name: "Sub", Vector: &asm.Sub, Scalar: &scalar.Binary{
	Int:   func(a, b int64) int64 { return a - b },
	Float: func(a, b float64) float64 { return a - b },
}}

// An operand fills its memory from end to end, and that lies against a guard page.
type operand struct {
	*strided.Tensor
	memory  []byte
	offsets []int // of each element in row-major order, in bytes
}

// randomShape mixes dims that are shorter than a vector with some that need several tiles.
func randomShape(r *rand.Rand, limit int) []int {
	sizes := []int{1, 2, 2, 3, 3, 4, 5, 7, 8, 12, 16, 17, 33, 64, 70, 130, 257, 1000, 5000}
	shape, count := make([]int, 1+r.IntN(6)), 1
	for _, d := range r.Perm(len(shape)) {
		shape[d] = min(sizes[r.IntN(len(sizes))], limit/count)
		count *= shape[d]
	}
	return shape
}

func randomOperand(t *testing.T, r *rand.Rand, dtype strided.DType, shape []int, input bool) operand {
	order, strides := r.Perm(len(shape)), make([]int, len(shape))
	if r.IntN(3) == 0 {
		for d := range order {
			order[d] = len(shape) - 1 - d
		}
	}
	gaps, next, first, extent := r.IntN(3) == 0, 1, 0, 1
	for _, d := range order {
		if input && r.IntN(8) == 0 {
			continue
		}
		if gaps && next < 1<<16 {
			next = next*[]int{1, 1, 1, 2, 3}[r.IntN(5)] + r.IntN(2)
		}
		strides[d], next = next, next*shape[d]
		extent += strides[d] * (shape[d] - 1)
		if r.IntN(8) == 0 {
			first, strides[d] = first+strides[d]*(shape[d]-1), -strides[d]
		}
	}
	guard := []stridedtest.Layout{stridedtest.GuardAfter, stridedtest.GuardBefore}[r.IntN(2)]
	placed, err := stridedtest.PlaceOutput(dtype, []int{extent}, guard, 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(placed.Release)
	o := operand{Tensor: placed.Tensor.AsStrided(shape, strides, first)}
	o.memory = unsafe.Slice((*byte)(placed.Tensor.UnsafePointer()), extent*dtype.Size())
	_, _ = rand.NewChaCha8([32]byte{byte(r.Uint32())}).Read(o.memory) // it never fails
	for _, index := range stridedtest.Indices(shape) {
		at := first
		for d, i := range index {
			at += i * strides[d]
		}
		o.offsets = append(o.offsets, at*dtype.Size())
	}
	return o
}

func (o operand) String() string { return fmt.Sprint(o.DType(), o.Shape(), o.Strides()) }

// integer returns element i of an operand of int8, uint8, int16 or int32.
func (o operand) integer(i int) int32 {
	switch at := unsafe.Pointer(&o.memory[o.offsets[i]]); o.DType() {
	case strided.Int8:
		return int32(*(*int8)(at))
	case strided.Uint8:
		return int32(*(*uint8)(at))
	case strided.Int16:
		return int32(*(*int16)(at))
	default:
		return *(*int32)(at)
	}
}

// executors returns one for each back end, and one with threads and caches so small that it streams.
func executors(t *testing.T, trace func(dispatch.Plan)) (all []*dispatch.Executor) {
	for i, isa := range append(dispatch.Available(), 0) {
		e, err := dispatch.New(isa, 1+2*(i%2), trace)
		if err != nil {
			t.Fatal(err)
		}
		if isa == 0 {
			e.Caches.L3 = 1 << 12
		}
		all = append(all, e)
	}
	return all
}

// eachSeed runs body on random shapes, for each executor. The body returns a
// call, its output, and all that the output's memory should then hold.
func eachSeed(t *testing.T, body func(t *testing.T, r *rand.Rand, shape []int) (func(*dispatch.Executor), operand, []byte)) {
	seeds, limit := uint64(1000), 30_000
	if testing.Short() {
		seeds, limit = 60, 6000
	}
	var plan dispatch.Plan
	all := executors(t, func(p dispatch.Plan) { plan = p })
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 0))
			call, out, want := body(t, r, randomShape(r, limit))
			before := bytes.Clone(out.memory)
			for _, e := range all {
				copy(out.memory, before)
				if call(e); !bytes.Equal(out.memory, want) {
					t.Errorf("wrong bytes in or between the elements of %v, by %v", out, plan)
				}
			}
		})
	}
}

func TestCopyEqualsAnIndexLoop(t *testing.T) {
	dtypes := []strided.DType{strided.Uint8, strided.Float16, strided.Float32, strided.Float32, strided.Int64, strided.Complex128}
	eachSeed(t, func(t *testing.T, r *rand.Rand, shape []int) (func(*dispatch.Executor), operand, []byte) {
		dtype := dtypes[r.IntN(len(dtypes))]
		out, x := randomOperand(t, r, dtype, shape, false), randomOperand(t, r, dtype, shape, true)
		t.Log("from", x)
		want := bytes.Clone(out.memory)
		for i, at := range out.offsets {
			copy(want[at:at+dtype.Size()], x.memory[x.offsets[i]:])
		}
		return func(e *dispatch.Executor) { e.Copy("Copy", out.Tensor, x.Tensor) }, out, want
	})
}

func TestProgramsEqualAnIndexLoop(t *testing.T) {
	dtypes := []strided.DType{strided.Int32, strided.Int32, strided.Int32, strided.Int8, strided.Uint8, strided.Int16}
	// Values 0 and 1 are the inputs, and 2 is the constant: ((a-b) - 7) - (b - (a-b)).
	chain := dispatch.Program{Name: "Chain", Compute: strided.Int32, Constants: []float64{7}}
	for _, in := range [][3]int{{0, 1}, {3, 2}, {1, 3}, {4, 5}} {
		chain.Steps = append(chain.Steps, dispatch.Step{Op: &sub, Arity: 2, In: in})
	}
	eachSeed(t, func(t *testing.T, r *rand.Rand, shape []int) (func(*dispatch.Executor), operand, []byte) {
		random := func(input bool) operand { return randomOperand(t, r, dtypes[r.IntN(len(dtypes))], shape, input) }
		out, a, b := random(false), random(true), random(true)
		t.Log("from", a, "and", b)
		f := func(a, _ int32) int32 { return a }
		call := func(e *dispatch.Executor) { e.Copy("Copy", out.Tensor, a.Tensor) }
		switch r.IntN(3) {
		case 0:
			f = func(a, b int32) int32 { return a - b }
			call = func(e *dispatch.Executor) { e.Apply("Sub", &sub, strided.Int32, out.Tensor, a.Tensor, b.Tensor) }
		case 1:
			f = func(a, b int32) int32 { return (a - b - 7) - (b - (a - b)) }
			call = func(e *dispatch.Executor) { e.Run(chain, out.Tensor, a.Tensor, b.Tensor) }
		}
		want := bytes.Clone(out.memory)
		for i, offset := range out.offsets {
			switch at, v := unsafe.Pointer(&want[offset]), f(a.integer(i), b.integer(i)); out.DType().Size() {
			case 1:
				*(*int8)(at) = int8(v)
			case 2:
				*(*int16)(at) = int16(v)
			default:
				*(*int32)(at) = v
			}
		}
		return call, out, want
	})
}

func TestShortRowsInPlace(t *testing.T) {
	for _, e := range executors(t, nil) {
		for _, n := range []int{9, 21, 49, 100} {
			const rows = 333
			x, column := make([]int32, rows*n), make([]int32, rows)
			for i := range x {
				x[i], column[i/n] = int32(i), int32(i/n*n)
			}
			out := strided.FromSlice(x, rows, n)
			e.Apply("Sub", &sub, strided.Int32, out, out, strided.FromSlice(column, rows, 1))
			for i, got := range x {
				if got != int32(i%n) {
					t.Fatalf("%v, rows of %d: element %d is %d", e.ISA, n, i, got)
				}
			}
		}
	}
}

// Powers of two, and sizes beside them, change a transpose's tiles and its way through them. Long runs have a loop of their own.
func TestLargeCopies(t *testing.T) {
	shapes := [][2]int{{70, 1024}, {1024, 70}, {512, 512}, {70, 1023}, {256, 512}}
	if testing.Short() {
		shapes = shapes[:2]
	}
	for _, dtype := range []strided.DType{strided.Uint8, strided.Float16, strided.Float32, strided.Float64} {
		for _, shape := range shapes {
			rows, n, size := shape[0], shape[1], dtype.Size()
			source := make([]byte, (rows*n+1)*size)
			_, _ = rand.NewChaCha8([32]byte{}).Read(source) // it never fails
			for _, c := range []struct{ stride, step, offset int }{{1, rows, 0}, {n, 1, 0}, {n, 1, 1}} {
				var want []byte
				for i := range rows * n {
					want = append(want, source[(c.offset+i/n*c.stride+i%n*c.step)*size:][:size]...)
				}
				x := strided.FromBytes(dtype, source, shape[:], []int{c.stride, c.step}, c.offset)
				for _, e := range executors(t, nil) {
					got := make([]byte, len(want))
					if e.Copy("Copy", strided.FromBytes(dtype, got, shape[:], nil, 0), x); !bytes.Equal(got, want) {
						t.Errorf("%v: wrong copy of %v %v with strides %v", e.ISA, dtype, shape, x.Strides())
					}
				}
			}
		}
	}
}
