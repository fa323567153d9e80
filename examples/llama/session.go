package main

import (
	"cmp"

	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
)

const epsilon = 1e-5

// A session is one text in the making: the keys and values of its tokens so far, and room to work.
type session struct {
	*model
	k                *kernels.Engine
	length, capacity int
	keys, values     *strided.Tensor // [layers, capacity, kvHeads, headDim]

	// Each has a row for each new token. The ops size them, and they grow only for a longer prompt.
	x, normed, queries, mixed, gated, raised *strided.Tensor
	logits                                   *strided.Tensor
}

func newSession(k *kernels.Engine, m *model, capacity int) *session {
	cache := func() *strided.Tensor {
		return strided.New(strided.Float32, len(m.layers), capacity, m.kvHeads, m.headDim())
	}
	auto := func() *strided.Tensor { return strided.Auto(strided.Float32) }
	return &session{
		model: m, k: k, capacity: capacity, keys: cache(), values: cache(),
		x: auto(), normed: auto(), queries: auto(), mixed: auto(), gated: auto(), raised: auto(), logits: auto(),
	}
}

// forward adds tokens to the text, and returns the logits of the one after them.
//
// An op that fails changes nothing, so it is safe to run a few and keep the first error, as cmp.Or does.
func (s *session) forward(tokens []int32) (*strided.Tensor, error) {
	k := s.k
	err := k.IndexSelect(s.x, s.embedding, strided.FromSlice(tokens, len(tokens)), 0)
	for i := 0; i < len(s.layers) && err == nil; i++ {
		err = cmp.Or(s.attend(i, len(tokens)), s.feedForward(&s.layers[i]))
	}
	s.length += len(tokens)
	return s.logits, cmp.Or(err,
		k.RMSNorm(s.normed, s.x.Select(0, -1), s.finalNorm, 1, epsilon),
		k.Linear(s.logits, s.normed, s.classifier, nil, nil, kernels.LinearOptions{}),
	)
}

// attend adds a layer's attention to x. The n new keys and values are written straight into the cache.
func (s *session) attend(i, n int) error {
	k, l, plain := s.k, &s.layers[i], kernels.LinearOptions{}
	start, end := s.length, s.length+n
	keys, values := s.keys.Select(0, i).Slice(0, 0, end), s.values.Select(0, i).Slice(0, 0, end)
	newKeys, newValues := keys.Slice(0, start, end), values.Slice(0, start, end)
	if err := cmp.Or(
		k.RMSNorm(s.normed, s.x, l.attentionNorm, 1, epsilon),
		k.Linear(s.queries, s.normed, l.wq, nil, nil, plain),
		k.Linear(newKeys.Reshape(n, -1), s.normed, l.wk, nil, nil, plain),
		k.Linear(newValues.Reshape(n, -1), s.normed, l.wv, nil, nil, plain),
	); err != nil {
		return err
	}

	// Attention wants the heads first. Its output follows the queries' dim order, so turning it back leaves whole rows.
	queries, cos, sin := s.queries.Reshape(n, s.heads, -1), s.cos.Slice(0, start, end), s.sin.Slice(0, start, end)
	if err := cmp.Or(
		k.Rope(queries, queries, cos, sin, true),
		k.Rope(newKeys, newKeys, cos, sin, true),
		k.Attention(s.mixed, queries.Transpose(0, 1), keys.Transpose(0, 1), values.Transpose(0, 1), nil, kernels.AttentionOptions{Causal: true}),
	); err != nil {
		return err
	}
	return k.Linear(s.x, s.mixed.Transpose(0, 1).Reshape(n, -1), l.wo, nil, s.x, plain)
}

// feedForward adds a layer's gated feed-forward block to x.
func (s *session) feedForward(l *layer) error {
	k, plain := s.k, kernels.LinearOptions{}
	return cmp.Or(
		k.RMSNorm(s.normed, s.x, l.feedForwardNorm, 1, epsilon),
		k.Linear(s.gated, s.normed, l.gate, nil, nil, kernels.LinearOptions{Activation: kernels.SiluActivation()}),
		k.Linear(s.raised, s.normed, l.up, nil, nil, plain),
		k.Mul(s.gated, s.gated, s.raised),
		k.Linear(s.x, s.gated, l.down, nil, s.x, plain),
	)
}
