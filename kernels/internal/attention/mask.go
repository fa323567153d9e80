package attention

import (
	"math"
	"unsafe"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/dispatch/scalar"
	"github.com/stridewise/stridewise/kernels/internal/gemm"
	"github.com/stridewise/stridewise/strided"
)

var keepScore = dispatch.Op{Name: "KeepScore", Vector: &asm.KeepScore, Scalar: &scalar.Binary{
	Float: func(score, keep float64) float64 {
		if keep == 0 {
			return math.Inf(-1)
		}
		return score
	},
}}

var biasScore = dispatch.Op{Name: "BiasScore", Vector: &asm.BiasScore, Scalar: &scalar.Binary{
	Float: func(score, bias float64) float64 {
		if math.IsInf(bias, -1) {
			return bias
		}
		return score + bias
	},
}}

// A masker applies the caller's mask to a block of scores, and sets those that are hidden to -Inf.
type masker struct {
	job    *job
	scores gemm.Matrix
	hidden []byte // a run of -Inf

	pipeline dispatch.Pipeline
	program  dispatch.Program
	steps    [1]dispatch.Step
}

func (m *masker) prepare(j *job, w *dispatch.Worker, scores gemm.Matrix) {
	m.job, m.scores = j, scores
	n := j.blockQueries + j.lanes
	room := w.Scratch(n * j.shape.Size)
	if m.hidden = unsafe.Slice((*byte)(room), n*j.shape.Size); j.Compute == strided.Float32 {
		fillWithLowest(unsafe.Slice((*float32)(room), n))
	} else {
		fillWithLowest(unsafe.Slice((*float64)(room), n))
	}

	given := j.operand[mask]
	if given.DType == 0 {
		return
	}
	op := &biasScore
	if given.DType == strided.Bool {
		op = &keepScore
	}
	m.steps[0] = dispatch.OneStep(op, 2)
	m.program = dispatch.Program{Compute: j.Compute, Steps: m.steps[:]}
	tile := dispatch.Tile{Extent: m.box(j.blockQueries, j.blockKeys, 1), Ragged: [3]bool{true, true}, Total: j.blockQueries * j.blockKeys}
	block := dispatch.Block{DType: j.Compute, Stride: m.box(scores.Stride, scores.Step, 0)}
	m.pipeline.Compile(w, &m.program, tile, block, block, dispatch.Block{DType: given.DType, Stride: m.box(given.Stride, given.Step, 0)})
}

func fillWithLowest[T float](run []T) {
	for i := range run {
		run[i] = T(math.Inf(-1))
	}
}

// box puts first the number for the dim that lies along the lanes.
func (m *masker) box(queries, keys, last int) dispatch.Box {
	if m.job.few {
		return dispatch.Box{keys, queries, last}
	}
	return dispatch.Box{queries, keys, last}
}

func (m *masker) forget() {
	if m.job.operand[mask].DType != 0 {
		m.pipeline.Finish()
	}
}

// hide masks the scores of some queries and keys. It also hides the lanes past the last key.
func (m *masker) hide(given gemm.Matrix, queries, keys gemm.Span) {
	j := m.job
	if given.Ptr != nil {
		m.pipeline.Refresh()
		m.pipeline.Run(m.box(queries.Count, keys.Count, 1), m.scores.Ptr, m.scores.Ptr, given.At(queries.First, keys.First).Ptr)
	}
	if j.few {
		for q, end := 0, j.vectors(keys.Count)*j.lanes; q < queries.Count; q++ {
			first := max(min(j.seenBy(queries.First+q)-keys.First, keys.Count), 0)
			m.fill(q, first, end-first)
		}
		return
	}
	for q := 0; q < queries.Count && j.Causal; { // a head at a time, in which each query sees one more key
		seen, count := j.seenBy(queries.First+q)-keys.First, min(j.period-(queries.First+q)%j.period, queries.Count-q)
		for k := max(seen, 0); k < keys.Count; k++ {
			m.fill(q, k, min(k-seen+1, count))
		}
		q += count
	}
}

// fill hides n scores along the lanes.
func (m *masker) fill(query, key, n int) {
	if n > 0 {
		copy(unsafe.Slice((*byte)(m.scores.At(query, key).Ptr), n*m.job.shape.Size), m.hidden)
	}
}

func (m *masker) isHidden(score unsafe.Pointer) bool {
	size := m.job.shape.Size
	return string(unsafe.Slice((*byte)(score), size)) == string(m.hidden[:size])
}
