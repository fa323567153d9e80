package attention

import (
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/internal/ints"
	"github.com/stridewise/stridewise/kernels/internal/gemm"
)

// choose picks what lies in the lanes, and sizes the blocks for the caches.
func (j *job) choose(e *dispatch.Executor) {
	size, k, v := j.shape.Size, &j.operand[key], &j.operand[value]
	j.lanes = max(e.VectorBytes()/size, 1)
	j.few = j.queries <= max(j.lanes/2, 2)
	j.staged = [operands]bool{out: true, query: true, key: k.DType != j.Compute, value: v.DType != j.Compute}
	j.blockQueries = min(j.queries, j.shape.Width)
	if j.staged[key] || j.staged[value] { // each block of queries has to widen them all
		j.blockQueries = min(j.queries, max(j.shape.Width, 64))
	}
	keys := e.Caches.L1 * 3 / 4 / (max(j.blockQueries, 16) * size)
	if j.few {
		j.staged[key] = !gemm.Reads(e.ISA, j.Compute, k.DType) || k.Step != k.DType.Size() && j.depth > 1
		j.staged[value] = !gemm.Reads(e.ISA, j.Compute, v.DType) || v.Step != v.DType.Size() && j.outputs > 1
		keys = 1024 // the dot products read a block as a few streams, which should be long
	}
	keys = max(min(keys, e.Caches.L2/4/(max(j.depth, j.outputs)*size)), 16)
	if j.blockKeys = max(j.keys, 1); j.keys > keys+keys/4 {
		j.blockKeys = ints.Even(j.keys, keys, j.keyUnit())
	}
}

// share returns the parts of the job, and about how long they would take one thread.
func (j *job) share(e *dispatch.Executor) (parts, nanos int) {
	heads := j.batch.Len()
	steps := float64(heads) * float64(j.queries+4) * float64(j.keys) * float64(j.depth+j.outputs+32)
	nanos = int(min(steps/float64(6*j.lanes), 1e9))
	// Where every block walks over all the keys, no bit of a result depends on which block it is in.
	if threads := e.ThreadsFor(e.Threads, nanos); heads < threads && !j.few && !j.skipsKeys() {
		j.blockQueries = min(j.blockQueries, ints.RoundUp(ints.CeilDiv(j.queries, ints.CeilDiv(threads, heads)), j.lanes))
	}
	j.blocks = ints.CeilDiv(j.queries, j.blockQueries)
	return heads * j.blocks, nanos
}

// skipsKeys reports whether a block of queries may leave out the last keys.
func (j *job) skipsKeys() bool { return j.Causal && j.period == j.queries }

// keyUnit returns the number of keys that a block is best a multiple of.
func (j *job) keyUnit() int {
	if j.few {
		return j.lanes
	}
	return j.shape.Height
}

// seenBy returns how many keys a query sees, but for the mask. It may be below zero.
func (j *job) seenBy(query int) int {
	if !j.Causal {
		return j.keys
	}
	return j.keys - j.period + query%j.period + 1
}

// A reach is some keys that a block of queries sees, but for the first few, which are blind to them.
type reach struct {
	keys  gemm.Span
	blind int
}

// reachesOf returns the keys that a block of queries needs. Under a causal mask, its first half needs fewer.
func (j *job) reachesOf(queries gemm.Span) [2]reach {
	if !j.skipsKeys() {
		return [2]reach{{keys: gemm.Span{Count: j.keys}}}
	}
	end, blind := j.seenBy(queries.End()-1), j.vectors(queries.Count)/4*2*j.lanes
	if blind == 0 || j.few || j.seenBy(queries.First+blind-1) <= 0 {
		return [2]reach{{keys: gemm.Span{Count: end}}}
	}
	shared := j.seenBy(queries.First + blind - 1)
	return [2]reach{{keys: gemm.Span{Count: shared}}, {gemm.Span{First: shared, Count: end - shared}, blind}}
}
