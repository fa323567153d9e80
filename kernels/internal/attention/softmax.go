package attention

import (
	"math"
	"unsafe"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/kernels/internal/gemm"
	"github.com/stridewise/stridewise/strided"
)

// A softmax turns a block of queries' scores into weights, one block of keys after another.
type softmax struct {
	job   *job
	loops asm.AttentionLoops
	args  asm.AttentionArgs
	sums  int // vectors in each group
}

func (s *softmax) prepare(j *job, w *dispatch.Worker, scores, sums gemm.Matrix) {
	s.job = j
	switch single := j.Compute == strided.Float32; {
	case j.isa != dispatch.Scalar && single:
		s.loops = asm.Attention32[j.isa]
	case j.isa != dispatch.Scalar:
		s.loops = asm.Attention64[j.isa]
	case single:
		s.loops = asm.AttentionLoops{Weigh: weigh32, Divide: divide32}
	default:
		s.loops = asm.AttentionLoops{Weigh: weigh64, Divide: divide64}
	}
	vector := j.lanes * j.shape.Size
	strip := func(m gemm.Matrix) asm.Strip {
		if j.few {
			return asm.Strip{Ptr: m.Ptr, Stride: vector, Next: m.Stride}
		}
		return asm.Strip{Ptr: m.Ptr, Stride: m.Step, Next: vector}
	}
	s.args = asm.AttentionArgs{Scores: strip(scores), Sums: strip(sums), State: w.Scratch(2 * vector * s.groups(j.blockQueries))}
	if s.sums = s.length(j.outputs); j.few {
		s.args.Folds = 1
	}
}

// groups returns how many groups hold some queries.
func (s *softmax) groups(queries int) int {
	if s.job.few {
		return queries
	}
	return s.job.vectors(queries)
}

// length returns how many vectors of a group hold some keys or features.
func (s *softmax) length(n int) int {
	if s.job.few {
		return s.job.vectors(n)
	}
	return n
}

// start gives each query the lowest finite score, so that subtracting it from a hidden one is not NaN.
func (s *softmax) start(queries int) {
	s.args.Groups, s.args.Strange = s.groups(queries), 0
	if s.job.Compute == strided.Float32 {
		resetState(&s.args, s.job.lanes, float32(-math.MaxFloat32))
	} else {
		resetState(&s.args, s.job.lanes, -math.MaxFloat64)
	}
}

func resetState[T float](a *asm.AttentionArgs, lanes int, lowest T) {
	for state := unsafe.Slice((*T)(a.State), 2*lanes*a.Groups); len(state) > 0; state = state[2*lanes:] {
		for i := range lanes {
			state[i], state[lanes+i] = lowest, 0
		}
	}
}

// weigh takes the scores of a block of keys, for all but some blind queries. Until the sums are started, they hold nothing to scale.
func (s *softmax) weigh(blind, keys int, started bool) {
	a := s.args
	if a.Scores.Count, a.Sums.Count = s.length(keys), 0; started {
		a.Sums.Count = s.sums
	}
	if blind > 0 {
		bytes := blind * s.job.shape.Size
		a.Groups, a.Sums.Ptr, a.State = a.Groups-s.groups(blind), unsafe.Add(a.Sums.Ptr, bytes), unsafe.Add(a.State, 2*bytes)
	}
	dispatch.Call(s.loops.Weigh, &a)
}

// finish turns the sums into results, and reports whether they are all finite.
func (s *softmax) finish(started bool) bool {
	sums := &s.args.Sums
	if sums.Count = s.sums; started {
		dispatch.Call(s.loops.Divide, &s.args)
	} else {
		bytes := (s.args.Groups-1)*sums.Next + (s.sums-1)*sums.Stride + s.job.lanes*s.job.shape.Size
		clear(unsafe.Slice((*byte)(sums.Ptr), bytes))
	}
	return s.args.Strange == 0
}

// The scalar back end's vectors have one lane.

type float interface{ float32 | float64 }

// Taking a generic function's value would allocate.
func weigh32(a *asm.AttentionArgs)  { weigh[float32](a) }
func weigh64(a *asm.AttentionArgs)  { weigh[float64](a) }
func divide32(a *asm.AttentionArgs) { divide[float32](a) }
func divide64(a *asm.AttentionArgs) { divide[float64](a) }

func element[T float](s *asm.Strip, group, i int) *T {
	return (*T)(unsafe.Add(s.Ptr, group*s.Next+i*s.Stride))
}

func weigh[T float](a *asm.AttentionArgs) {
	for g, state := range unsafe.Slice((*[2]T)(a.State), a.Groups) {
		highest := state[0]
		for i := range a.Scores.Count {
			highest = max(highest, *element[T](&a.Scores, g, i))
		}
		decay, total := T(math.Exp(float64(state[0]-highest))), T(0)
		for i := range a.Sums.Count {
			*element[T](&a.Sums, g, i) *= decay
		}
		for i := range a.Scores.Count {
			score := element[T](&a.Scores, g, i)
			*score = T(math.Exp(float64(*score - highest)))
			total += *score
		}
		unsafe.Slice((*[2]T)(a.State), a.Groups)[g] = [2]T{highest, state[1]*decay + total}
	}
}

func divide[T float](a *asm.AttentionArgs) {
	for g, state := range unsafe.Slice((*[2]T)(a.State), a.Groups) {
		for i := range a.Sums.Count {
			sum := element[T](&a.Sums, g, i)
			if state[1] != 0 {
				*sum /= state[1]
			}
			if x := float64(*sum); math.IsNaN(x) || math.IsInf(x, 0) {
				a.Strange = 1
			}
		}
	}
}
