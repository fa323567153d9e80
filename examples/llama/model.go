package main

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"

	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
)

// A model is a checkpoint's sizes and weights. It never changes, so sessions may share it.
type model struct {
	dim, hidden, heads, kvHeads, vocab, seqLen int

	embedding, finalNorm, classifier *strided.Tensor
	cos, sin                         *strided.Tensor // [seqLen, 1, headDim/2], to broadcast over heads
	layers                           []layer
}

type layer struct {
	attentionNorm, wq, wk, wv, wo   *strided.Tensor
	feedForwardNorm, gate, down, up *strided.Tensor
}

func (m *model) headDim() int { return m.dim / m.heads }

// header is how a checkpoint starts. A negative Vocab says that the classifier is not the embedding.
type header struct{ Dim, Hidden, Layers, Heads, KVHeads, Vocab, SeqLen int32 }

func (h header) isSound() bool {
	const most = 1 << 24
	for _, n := range []int32{h.Dim, h.Hidden, h.Layers, h.Heads, h.KVHeads, max(h.Vocab, -h.Vocab), h.SeqLen} {
		if n < 1 || n > most {
			return false
		}
	}
	return h.Dim%(2*h.Heads) == 0 && h.Heads%h.KVHeads == 0
}

func loadModel(k *kernels.Engine, path string) (*model, error) {
	file, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("reading the model: %w", err)
	}
	m, err := parseModel(k, file)
	if err != nil {
		return nil, fmt.Errorf("the model %s: %w", path, err)
	}
	return m, nil
}

// parseModel makes views into the file, and packs those that Linear reads.
func parseModel(k *kernels.Engine, file []byte) (*model, error) {
	var h header
	size, err := binary.Decode(file, binary.LittleEndian, &h)
	switch {
	case err != nil:
		return nil, fmt.Errorf("it is cut off: %d bytes are too few for a header", len(file))
	case !h.isSound():
		return nil, fmt.Errorf("it is not a llama2.c checkpoint: its header would be %+v", h)
	case binary.NativeEndian.Uint16([]byte{1, 0}) != 1:
		return nil, errors.New("it is little-endian, and this machine is not")
	}
	m := &model{
		dim: int(h.Dim), hidden: int(h.Hidden), heads: int(h.Heads), kvHeads: int(h.KVHeads),
		vocab: int(max(h.Vocab, -h.Vocab)), seqLen: int(h.SeqLen),
	}
	r, n, kvDim := &arrayReader{rest: file[size:]}, int(h.Layers), m.kvHeads*m.headDim()
	m.embedding = r.next(m.vocab, m.dim)
	attentionNorm := r.next(n, m.dim)
	wq, wk, wv, wo := r.next(n, m.dim, m.dim), r.next(n, kvDim, m.dim), r.next(n, kvDim, m.dim), r.next(n, m.dim, m.dim)
	feedForwardNorm := r.next(n, m.dim)
	gate, down, up := r.next(n, m.hidden, m.dim), r.next(n, m.dim, m.hidden), r.next(n, m.hidden, m.dim)
	m.finalNorm = r.next(m.dim)
	m.cos, m.sin = r.next(m.seqLen, 1, m.headDim()/2), r.next(m.seqLen, 1, m.headDim()/2)
	if m.classifier = m.embedding; h.Vocab < 0 {
		m.classifier = r.next(m.vocab, m.dim)
	}
	switch {
	case r.short:
		return nil, fmt.Errorf("it is cut off: %d bytes are too few for %+v", len(file), h)
	case len(r.rest) > 0:
		return nil, fmt.Errorf("it is not a llama2.c checkpoint: %d bytes follow the weights of %+v", len(r.rest), h)
	}

	m.classifier = k.PackLinear(m.classifier)
	for i := range n {
		pack := func(w *strided.Tensor) *strided.Tensor { return k.PackLinear(w.Select(0, i)) }
		m.layers = append(m.layers, layer{
			attentionNorm: attentionNorm.Select(0, i), wq: pack(wq), wk: pack(wk), wv: pack(wv), wo: pack(wo),
			feedForwardNorm: feedForwardNorm.Select(0, i), gate: pack(gate), down: pack(down), up: pack(up),
		})
	}
	return m, nil
}

// An arrayReader wraps one array of float32 after another, without copying.
type arrayReader struct {
	rest  []byte
	short bool
}

func (r *arrayReader) next(shape ...int) *strided.Tensor {
	array := strided.FromBytes(strided.Float32, r.rest, shape, nil, 0).ReadOnly()
	r.rest, r.short = r.rest[4*array.Len():], r.short || array.Err() != nil
	return array
}
