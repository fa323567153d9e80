package kernels

import (
	"fmt"
	"math"
	"slices"

	"github.com/stridewise/stridewise/kernels/internal/attention"
	"github.com/stridewise/stridewise/kernels/internal/gemm"
	"github.com/stridewise/stridewise/strided"
)

// AttentionOptions holds the attributes of [Engine.Attention].
type AttentionOptions struct {
	// Causal hides from each query the keys that come after it. The last query sees
	// every key, as decoding with a cache needs.
	Causal bool
	// Scale multiplies the scores. 0 means 1/√depth.
	Scale float64
}

// Attention sets out to softmax(scale * query × keyᵀ + mask) × value, without storing the scores.
//
//	query  [..., heads, queries, depth]
//	key    [..., shared, keys, depth]
//	value  [..., shared, keys, features]
//	out    [..., heads, queries, features]
//
// Each head of key and value serves heads/shared adjacent heads of query. Their dims
// before the heads may be 1, and at rank 2 there are no heads. They may be views into a
// cache, and narrower than the query. Depth and features are at most 16384.
//
// The mask may be nil, and broadcasts to [..., heads, queries, keys]. It is bools, true
// where a query sees a key, or floats to add, with -Inf hiding a key. A hidden key and
// its value have no effect, even if they are NaN. A query that sees no key gives zeros.
func (k *Engine) Attention(out, query, key, value, mask *strided.Tensor, options AttentionOptions) error {
	return named("Attention", k.attention(out, query, key, value, mask, options))
}

func (k *Engine) attention(out, query, key, value, mask *strided.Tensor, options AttentionOptions) error {
	if err := k.checkOptional(out, 3, query, key, value, mask); err != nil {
		return err
	}
	var room dims
	shape, err := attentionShape(&room, query, key, value, mask)
	if err != nil {
		return err
	}
	call := attention.Call{Causal: options.Causal, Scale: gemm.Activation{Op: &mul.Op, Constants: [2]float64{options.Scale}, Count: 1}}
	if options.Scale == 0 {
		call.Scale.Constants[0] = 1 / math.Sqrt(float64(max(query.Dim(-1), 1)))
	}
	if call.Compute, err = attentionType(out, query, key, value, mask); err != nil {
		return err
	}
	query, key, value, mask = snapshot(query, out), snapshot(key, out), snapshot(value, out), snapshot(mask, out)
	if err := resize(out, shape, query); err != nil {
		return err
	}
	if err := k.allApart(out, &query, &key, &value, &mask); err != nil {
		return err
	}
	attention.Attend(k.exec, &call, out, query, key, value, mask)
	return nil
}

func attentionShape(room *dims, query, key, value, mask *strided.Tensor) ([]int, error) {
	refuse := func(kind error, why string) error {
		return fmt.Errorf("%w: the query is %v, the key %v and the value %v, %s", kind, shapeOf(query), shapeOf(key), shapeOf(value), why)
	}
	rank, heads, shared := query.Rank(), query.Dim(-3), key.Dim(-3)
	switch {
	case rank < 2 || key.Rank() != rank || value.Rank() != rank:
		return nil, refuse(strided.ErrShape, "but they need one rank of at least 2")
	case key.Dim(-1) != query.Dim(-1):
		return nil, refuse(strided.ErrShape, "but a key must be as long as a query")
	case !slices.Equal(key.Shape()[:rank-1], value.Shape()[:rank-1]):
		return nil, refuse(strided.ErrShape, "but each key needs one value")
	case heads != shared && (shared == 0 || heads%shared != 0):
		return nil, refuse(strided.ErrShape, "but the key's heads must divide the query's")
	case max(query.Dim(-1), value.Dim(-1)) > attention.MaxFeatures:
		return nil, refuse(strided.ErrTooLarge, fmt.Sprint("but their last dims may be at most ", attention.MaxFeatures))
	}
	for d := range rank - 3 {
		if key.Dim(d) != 1 && key.Dim(d) != query.Dim(d) {
			return nil, refuse(strided.ErrShape, "whose batch dims differ")
		}
	}
	shape := append(room[:0], query.Shape()...)
	if shape[rank-1] = key.Dim(-2); mask != nil && !expandsTo(mask, shape) {
		return nil, fmt.Errorf("%w: the mask is %v, which does not broadcast to the scores' %v", strided.ErrShape, shapeOf(mask), slices.Clone(shape))
	}
	shape[rank-1] = value.Dim(-1)
	return shape, nil
}

func attentionType(out, query, key, value, mask *strided.Tensor) (strided.DType, error) {
	if mask != nil && mask.DType() != strided.Bool && mask.DType().Kind() != strided.KindFloat {
		return 0, fmt.Errorf("%w: the mask is %v, not bools or floats", strided.ErrDType, mask.DType())
	}
	for i, x := range [...]*strided.Tensor{query, key, value} {
		if x.DType().Kind() != strided.KindFloat {
			return 0, fmt.Errorf("%w: input %d is %v, not floats", strided.ErrDType, i+1, x.DType())
		}
	}
	return floatProductType(out, query, key, value, mask)
}
