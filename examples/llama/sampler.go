package main

import (
	"cmp"
	"math/rand/v2"

	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
)

// coldest is the temperature below which the likeliest token always wins. Dividing by less could overflow.
const coldest = 1e-6

// A sampler chooses each next token.
type sampler struct {
	k             *kernels.Engine
	temperature   float64
	random        *rand.Rand
	best, chances *strided.Tensor
}

func newSampler(k *kernels.Engine, temperature float64, seed uint64) *sampler {
	return &sampler{k, temperature, rand.New(rand.NewPCG(seed, 0)), strided.New(strided.Int64), strided.Auto(strided.Float32)}
}

func (s *sampler) next(logits *strided.Tensor) (int32, error) {
	if s.temperature < coldest {
		if err := s.k.ArgMax(s.best, logits, 0, false); err != nil {
			return 0, err
		}
		token, err := strided.Item[int64](s.best)
		return int32(token), err
	}
	if err := cmp.Or(s.k.Div(s.chances, logits, strided.Scalar(s.temperature)), s.k.Softmax(s.chances, s.chances, 0)); err != nil {
		return 0, err
	}
	chances, err := strided.Data[float32](s.chances)
	left := s.random.Float64()
	for token, chance := range chances {
		if left -= float64(chance); left < 0 {
			return int32(token), nil
		}
	}
	return int32(len(chances) - 1), err // the chances fell short of 1 by rounding
}
