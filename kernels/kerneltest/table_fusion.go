package kerneltest

import (
	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
	"github.com/stridewise/stridewise/strided/stridedtest"
)

// fusionOps has one chain with a constant, a value used twice, a comparison and a choice.
// Only its first step rounds, so that its result is exact.
func fusionOps() []Op {
	a, b, c := kernels.Input(0), kernels.Input(1), kernels.Input(2)
	sum := a.Add(b)
	chain := kernels.NewChain(kernels.Where(c.Gt(a), sum.Neg(), sum.Maximum(c)).Minimum(7))
	return []Op{Elementwise(Op{
		Name: "Fuse", Summary: "a chain of elementwise ops, in one pass", DTypes: Floats, Vector: Floats,
		Call: func(k *kernels.Engine, a Args) error { return k.Fuse(a.Out[0], chain, a.In...) },
		Samples: func(g *Gen) []Sample {
			return []Sample{
				g.Mixed(g.DType, strided.Uint8, strided.Int64, strided.Bool),
				g.Mixed(strided.Int8, strided.Int16, strided.Uint64, g.DType),
			}
		},
		Refusals: func(g *Gen) []Refusal {
			return []Refusal{g.badMix(g.DType, g.DType, strided.Complex64, g.DType), g.badMix(strided.Complex64, g.DType, g.DType, g.DType)}
		},
	}, Nary{Arity: 3, Of: func(x []Value, _ any) Value {
		a, b, c := x[0].Float(), x[1].Float(), x[2].Float()
		if c > a {
			return stridedtest.Float(min(-(a + b), 7))
		}
		return stridedtest.Float(min(max(a+b, c), 7))
	}})}
}
