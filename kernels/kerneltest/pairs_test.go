package kerneltest

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stridewise/stridewise/strided"
	"github.com/stridewise/stridewise/strided/stridedtest"
)

// TestHardPairs tries the functions of two float32s where they are least accurate, and logs
// their worst errors. With -sweep=n it tries 2²⁸/n pairs.
func TestHardPairs(t *testing.T) {
	draws := map[string]func(r *rand.Rand) (a, b float64){
		// Any base, most of them near 1, and a power that takes it anywhere in the range.
		"Pow": func(r *rand.Rand) (a, b float64) {
			a = float64(float32(math.Exp2(math.Ldexp(r.NormFloat64(), 5-r.IntN(14)))))
			return a, (192*r.Float64() - 103) / math.Log(a)
		},
		"Atan2": func(r *rand.Rand) (a, b float64) { return math.Ldexp(r.NormFloat64(), -r.IntN(6)), r.NormFloat64() },
	}
	batches := 16
	if *sweepStep > 0 {
		batches = 1 << 28 / batch / *sweepStep
	} else if testing.Short() {
		batches = 1
	}
	for name, draw := range draws {
		f := mathFunctions()[slices.IndexFunc(mathFunctions(), func(f function) bool { return f.Name == name })]
		backEnds, r := mustBackEnds(t, f), rand.New(rand.NewPCG(1, 2))
		worst := make([]float64, len(backEnds))
		a, b, got, want := make([]float32, batch), make([]float32, batch), make([]float32, batch), make([]float64, batch)
		for range batches {
			for i := range a {
				x, y := draw(r)
				a[i], b[i] = float32(x), float32(y)
				want[i] = f.Formula.(Binary).Float(float64(a[i]), float64(b[i]))
			}
			for n, backEnd := range backEnds {
				f.run(t, backEnd, strided.FromSlice(got, batch), strided.FromSlice(a, batch), strided.FromSlice(b, batch))
				for i, want := range want {
					if same(got[i], float32(want)) {
						continue
					}
					ulps := math.Abs(min(float64(got[i]), 0x1p128)-min(want, 0x1p128)) / stridedtest.ULP(want, strided.Float32)
					if worst[n] = max(worst[n], ulps); !(ulps <= f.Bound.ULPs) {
						t.Fatalf("%v: %s(%v, %v) = %v, want %v", backEnd, name, a[i], b[i], got[i], want)
					}
				}
			}
		}
		t.Logf("%s %v: %.3f", name, backEnds, worst)
	}
}
