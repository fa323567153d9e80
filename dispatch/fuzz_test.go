package dispatch_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/strided"
	"github.com/stridewise/stridewise/strided/stridedtest"
)

// FuzzExecutor runs random programs of subtractions, and copies, on operands of any real dtype and layout.
func FuzzExecutor(f *testing.F) {
	dtypes := slices.DeleteFunc(strided.DTypes(), func(d strided.DType) bool { return d.Kind() == strided.KindComplex })
	stridedtest.Fuzz(f, 300, func(t *testing.T, r *rand.Rand) {
		shape, arena := randomShape(r, 1<<r.IntN(16)), stridedtest.NewArena(t, r)
		program, inputs := randomProgram(r)
		dtype := func() strided.DType { return []strided.DType{program.Compute, dtypes[r.IntN(len(dtypes))]}[r.IntN(2)] }
		out, values := arena.Output(dtype(), shape, nil), rand.New(rand.NewPCG(r.Uint64(), 0))
		var arrays []*stridedtest.Array
		var in []*strided.Tensor
		for i := range inputs {
			arrays = append(arrays, stridedtest.Uniform(values, dtype(), -50, 50, broadcastable(r, shape)...))
			in = append(in, arena.Input(arrays[i].Tensor()))
		}
		want := evaluate(program, arrays, shape)
		if len(program.Steps) == 0 {
			want = stridedtest.Tabulate(shape, func(index []int) stridedtest.Value { return arrays[0].At(index...) })
		}

		var plan dispatch.Plan
		for _, e := range executors(t, func(p dispatch.Plan) { plan = p }) {
			if len(program.Steps) == 0 {
				e.Copy("Copy", out, in[0])
			} else {
				e.Run(program, out, in...)
			}
			if err := errors.Join(stridedtest.Compare(out, want, stridedtest.Tolerance{}), arena.Restore(out)); err != nil {
				for _, x := range append(in, out) {
					t.Log(x.DType(), x.Shape(), x.Strides())
				}
				t.Fatalf("%v\n%+v\n%v", plan, program, err)
			}
		}
	})
}

// broadcastable returns shape, perhaps without its first dims and with some of size 1.
func broadcastable(r *rand.Rand, shape []int) []int {
	if r.IntN(2) == 0 {
		return shape
	}
	shape = slices.Clone(shape[r.IntN(len(shape)+1)/2:])
	for d := range shape {
		if r.IntN(2) == 0 {
			shape[d] = 1
		}
	}
	return shape
}

// randomProgram returns one with up to a dozen steps, and how many inputs it takes.
func randomProgram(r *rand.Rand) (dispatch.Program, int) {
	p := dispatch.Program{Name: "Program", Compute: []strided.DType{strided.Float32, strided.Float64, strided.Int32}[r.IntN(3)]}
	steps := []int{0, 1, 1 + r.IntN(12)}[r.IntN(3)]
	inputs := 1 + r.IntN(min(steps+1, dispatch.MaxInputs))
	for range r.IntN(min(steps+1, 3)) {
		p.Constants = append(p.Constants, float64(r.IntN(9)))
	}
	for i := range steps {
		known := inputs + len(p.Constants) + i
		p.Steps = append(p.Steps, dispatch.Step{Op: &sub, Arity: 2, In: [3]int{r.IntN(known), r.IntN(known)}})
	}
	return p, inputs
}

// evaluate runs a program at one index after another.
func evaluate(p dispatch.Program, in []*stridedtest.Array, shape []int) *stridedtest.Array {
	var values []float64
	return stridedtest.Tabulate(shape, func(index []int) stridedtest.Value {
		values = values[:0]
		for _, x := range in {
			values = append(values, x.At(index...).To(p.Compute).Float())
		}
		values = append(values, p.Constants...)
		for _, step := range p.Steps {
			values = append(values, stridedtest.Float(values[step.In[0]]-values[step.In[1]]).To(p.Compute).Float())
		}
		return stridedtest.Float(values[len(values)-1]).To(p.Compute)
	})
}

// FuzzPlanner checks that collapsing a space keeps the elements that meet at each index.
func FuzzPlanner(f *testing.F) {
	stridedtest.Fuzz(f, 200, func(t *testing.T, r *rand.Rand) {
		shape, arena := make([]int, r.IntN(strided.MaxRank+1)), stridedtest.NewArena(t, r)
		for d, count := 0, 1; d < len(shape); d++ {
			shape[d] = min(1+r.IntN(4), 2000/count)
			count *= shape[d]
		}
		var s dispatch.Space
		out := arena.Output(strided.Int16, shape, nil)
		s.Reset(out)
		s.Add(out)
		for range r.IntN(4) {
			s.Add(arena.Output(strided.DTypes()[r.IntN(16)], broadcastable(r, shape), nil))
		}
		before, want := slices.Clone(s.Operands), meetings(&s)
		if s.Collapse(); !slices.Equal(meetings(&s), want) {
			t.Fatalf("%v with %v became %v with %v", shape, before, s.Size[:s.Rank], s.Operands)
		}
	})
}

// meetings returns the operands' addresses at each index, in the order of the first operand's.
func meetings(s *dispatch.Space) (all [][4]int) {
	for _, index := range stridedtest.Indices(s.Size[:s.Rank]) {
		var at [4]int
		for i := range s.Operands {
			at[i] = int(uintptr(s.Operands[i].Ptr))
			for d, position := range index {
				at[i] += position * s.Operands[i].Stride[d]
			}
		}
		all = append(all, at)
	}
	slices.SortFunc(all, func(a, b [4]int) int { return slices.Compare(a[:], b[:]) })
	return all
}

// Its pointer is to no memory of the tensor's, so a step away from it could crash the collector.
func TestAnEmptyOperandHasNoStrides(t *testing.T) {
	var s dispatch.Space
	s.Reset(f32(3, 2, 4))
	if s.Add(f32(3, 0, 4)); s.Operands[0].Stride != [strided.MaxRank]int{} {
		t.Errorf("got strides %v", s.Operands[0].Stride)
	}
}
