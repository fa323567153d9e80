package attention

import (
	"unsafe"

	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/kernels/internal/gemm"
	"github.com/stridewise/stridewise/strided"
)

// A thread does blocks of queries for one job.
type thread struct {
	job     *job
	tiles   gemm.Tiles
	softmax softmax
	masker  masker

	movers [mask]gemm.Mover
	// room holds each operand's scratch, with a row for each query or key. That of the output has the sums.
	room   [mask]gemm.Matrix
	scores gemm.Matrix // by query and then by key
	taps   []gemm.Tap

	at [operands]gemm.Matrix // the current head
}

var threads dispatch.Pool[thread]

// Work implements dispatch.Task.
func (j *job) Work(w *dispatch.Worker) { dispatch.WorkWith(&threads, j, w) }

// Prepare, Do and Forget implement dispatch.Hand.

func (t *thread) Prepare(j *job, w *dispatch.Worker) {
	t.job = j
	t.tiles.ResetReading(j.isa, j.Compute, j.readAs(value))
	t.room[query], t.room[out], t.scores = t.byQuery(w, j.depth), t.byQuery(w, j.outputs), t.byQuery(w, j.blockKeys)
	t.movers[query].Prepare(w, t.room[query].Of(j.Compute), j.operand[query].Layout(), j.blockQueries, j.depth, &j.Scale)
	t.movers[out].Prepare(w, j.operand[out].Layout(), t.room[out].Of(j.Compute), j.blockQueries, j.outputs, nil)
	for i, features := range [...]int{key: j.depth, value: j.outputs} {
		if features > 0 && j.staged[i] {
			t.room[i] = gemm.Scratch(w, j.blockKeys, features, j.shape.Size)
			t.movers[i].Prepare(w, t.room[i].Of(j.Compute), j.operand[i].Layout(), j.blockKeys, features, nil)
		}
	}
	t.softmax.prepare(j, w, t.scores, t.room[out])
	t.masker.prepare(j, w, t.scores)
}

// readAs returns the dtype in which the loops read the keys or the values.
func (j *job) readAs(input int) strided.DType {
	if j.staged[input] {
		return j.Compute
	}
	return j.operand[input].DType
}

// byQuery returns scratch with a row for each query of a block. It is padded with zeros to whole vectors.
func (t *thread) byQuery(w *dispatch.Worker, columns int) gemm.Matrix {
	j := t.job
	runs, run := columns, j.blockQueries
	if j.few {
		runs, run = run, runs
	}
	stride := j.vectors(run) * j.lanes * j.shape.Size
	m := gemm.Matrix{Ptr: w.Scratch(runs * stride), Stride: stride, Step: j.shape.Size}
	if run%j.lanes != 0 {
		clear(unsafe.Slice((*byte)(m.Ptr), runs*stride))
	}
	if j.few {
		return m
	}
	return m.T()
}

// vectors returns how many vectors hold n elements.
func (j *job) vectors(n int) int { return (n + j.lanes - 1) / j.lanes }

func (t *thread) Forget() {
	t.tiles.Forget()
	t.masker.forget()
	for i := range t.movers {
		t.movers[i].Forget()
	}
	t.job, t.at = nil, [operands]gemm.Matrix{}
}

func (t *thread) Do(part int) {
	j := t.job
	for i := range j.batch.Operands {
		t.at[i] = j.operand[i].Plus(gemm.Offset(&j.batch, i, part/j.blocks))
	}
	queries := gemm.Piece(part%j.blocks*j.blockQueries, j.blockQueries, j.queries)
	if q := t.room[query]; queries.Count < j.blockQueries && queries.Count%j.lanes != 0 {
		clear(unsafe.Slice((*byte)(q.Ptr), j.depth*q.Step)) // lest an earlier block's NaN, in the spare lanes, count as this one's
	}
	if finite := t.attend(queries, false); finite || !j.Causal && t.at[mask].Ptr == nil {
		return
	}
	// A weight of 0 does not hide a value that is NaN or infinite. Leaving it out does.
	for q := queries.First; q < queries.End(); q++ {
		t.attend(gemm.Span{First: q, Count: 1}, true)
	}
	// A NaN left in the padding would send this thread's later blocks the same way, and so change their bits.
	t.softmax.start(j.blockQueries)
	t.softmax.finish(false)
}

// attend computes some queries of the current head, and reports whether all the results are finite.
// If it skips, there is one query, and the values that it does not see are never read.
func (t *thread) attend(queries gemm.Span, skips bool) bool {
	j := t.job
	t.movers[query].Move(t.room[query].Ptr, t.at[query].At(queries.First, 0).Ptr, queries.Count, j.depth)
	t.softmax.start(queries.Count)
	started := false
	for _, r := range j.reachesOf(queries) {
		for first := r.keys.First; first < r.keys.End(); first += j.blockKeys {
			started = t.add(queries, r.blind, gemm.Piece(first, j.blockKeys, r.keys.End()), started, skips) || started
		}
	}
	finite := t.softmax.finish(started)
	t.movers[out].Move(t.at[out].At(queries.First, 0).Ptr, t.room[out].Ptr, queries.Count, j.outputs)
	return finite
}

// add takes a block of keys into the sums, and reports whether that started them.
func (t *thread) add(queries gemm.Span, blind int, keys gemm.Span, started, skips bool) bool {
	j := t.job
	seeing := gemm.Span{First: queries.First + blind, Count: queries.Count - blind}
	t.score(t.room[query].At(blind, 0), seeing.Count, keys)
	t.masker.hide(t.at[mask], seeing, keys)
	v := t.input(value, keys, j.outputs)
	if t.taps = t.taps[:0]; skips && !t.listSeen(keys.Count, v) {
		return false
	}
	t.softmax.weigh(blind, keys.Count, started)
	t.sum(t.room[out].At(blind, 0), seeing.Count, keys.Count, v, started)
	return true
}

// input returns a block of the keys or of the values, in a form that the loops can read.
func (t *thread) input(input int, keys gemm.Span, features int) gemm.Matrix {
	block := t.at[input].At(keys.First, 0)
	if !t.job.staged[input] {
		return block
	}
	t.movers[input].Move(t.room[input].Ptr, block.Ptr, keys.Count, features)
	return t.room[input]
}

// score multiplies some of the queries by a block of keys.
func (t *thread) score(q gemm.Matrix, queries int, keys gemm.Span) {
	j := t.job
	k := t.input(key, keys, j.depth)
	if j.few {
		gemm.Dots(j.isa, j.readAs(key), t.scores, q, k.T(), queries, keys.Count, j.depth)
		return
	}
	t.tiles.Run(&gemm.Product{
		Rows: keys.Count, Columns: j.vectors(queries) * j.lanes, Depth: j.depth,
		A: k, B: t.tiles.InPlace(q.T()), C: t.scores.T(),
	})
}

// listSeen makes a tap of each key that the first query sees, and reports whether there is one.
func (t *thread) listSeen(keys int, v gemm.Matrix) bool {
	if cap(t.taps) < t.job.blockKeys {
		t.taps = make([]gemm.Tap, 0, t.job.blockKeys)
	}
	for k := range keys {
		if t.masker.isHidden(t.scores.At(0, k).Ptr) {
			continue
		}
		tap := gemm.Tap{A: k * t.scores.Step, B: k * v.Stride}
		if !t.job.few {
			tap.A, tap.B = tap.B, tap.A
		}
		t.taps = append(t.taps, tap)
	}
	return len(t.taps) > 0
}

// sum adds a block of values, by their weights, to the sums.
func (t *thread) sum(sums gemm.Matrix, queries, keys int, v gemm.Matrix, started bool) {
	j := t.job
	if j.queries == 1 && len(t.taps) == 0 && gemm.Blends(j.isa, j.readAs(value), j.outputs) {
		if !started {
			clear(unsafe.Slice((*byte)(sums.Ptr), j.outputs*j.shape.Size))
		}
		gemm.Blend(j.isa, j.readAs(value), sums, t.scores, v, j.outputs, keys)
		return
	}
	p := gemm.Product{Rows: queries, Columns: j.outputs, Depth: keys, A: t.scores, B: t.tiles.InPlace(v), C: sums}
	if !j.few {
		p.Rows, p.Columns = j.outputs, j.vectors(queries)*j.lanes
		p.A, p.B, p.C = v.T(), t.tiles.InPlace(t.scores.T()), sums.T()
	}
	if started {
		p.Start = p.C
	}
	if len(t.taps) > 0 {
		p.Depth, p.Taps = 1, t.taps
	}
	t.tiles.Run(&p)
}
