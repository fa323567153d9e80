package kernels_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
)

// rankedValues has ways to draw the value at a place, which each try another part of a selection.
var rankedValues = map[string]func(r *rand.Rand, place int) float64{
	"spread": func(r *rand.Rand, _ int) float64 { return r.NormFloat64() },
	"ties":   func(r *rand.Rand, _ int) float64 { return math.Round(r.NormFloat64() / 3) },
	"rising": func(_ *rand.Rand, place int) float64 { return float64(place) },
	"skewed": func(r *rand.Rand, _ int) float64 { return 1 + math.Ldexp(r.Float64(), r.IntN(120)-60) },
	"special": func(r *rand.Rand, _ int) float64 {
		return [...]float64{math.NaN(), math.Inf(1), 2, math.Inf(-1)}[min(r.IntN(90), 3)]
	},
}

func TestTopKAndArgMaxAgreeWithASort(t *testing.T) {
	sizes := []struct{ lines, length, count int }{{40, 9, 3}, {5, 200, 7}, {1, 300, 300}, {2, 2500, 140}, {1, 20_001, 9}}
	if testing.Short() {
		sizes = sizes[:3]
	}
	for name, draw := range rankedValues {
		for _, size := range sizes {
			r, values := rand.New(rand.NewPCG(5, 6)), make([]float64, size.lines*size.length)
			for i := range values {
				values[i] = float64(float32(draw(r, i)))
			}
			double, single := strided.FromSlice(values, size.lines, size.length), strided.Auto(strided.Float32)
			succeeds(t, kernels.Default().Copy(single, double))
			for _, smallest := range []bool{false, true} {
				want := bestPlaces(values, size.length, size.count, smallest)
				for _, isa := range dispatch.Available() {
					for _, x := range []*strided.Tensor{single, double} {
						what := fmt.Sprintf("%s %v %+v on %v, smallest %v", name, x.DType(), size, isa, smallest)
						checkRanks(t, what, lineEngine(t, isa, 1, nil), x, want, smallest)
					}
				}
			}
		}
	}
}

func checkRanks(t *testing.T, what string, k *kernels.Engine, x *strided.Tensor, want []int32, smallest bool) {
	t.Helper()
	places, count := strided.Auto(strided.Int32), len(want)/x.Dim(0)
	succeeds(t, k.TopK(strided.Auto(x.DType()), places, x, count, 1, kernels.TopKOptions{Smallest: smallest}))
	if got, _ := strided.ToSlice[int32](places); !slices.Equal(got, want) {
		t.Errorf("TopK of %s: got %v, want %v", what, got[:3], want[:3])
	}
	if !smallest { // ArgMin differs on NaN
		succeeds(t, k.ArgMax(places, x, 1, false))
		if got, _ := strided.Item[int32](places, 0); got != want[0] {
			t.Errorf("ArgMax of %s: got %v, want %v", what, got, want[0])
		}
	}
}

func bestPlaces(values []float64, length, count int, smallest bool) (best []int32) {
	for line := range slices.Chunk(values, length) {
		places := make([]int32, length)
		for i := range places {
			places[i] = int32(i)
		}
		slices.SortStableFunc(places, func(i, j int32) int {
			if smallest {
				i, j = j, i
			}
			return cmp.Compare(-line[i], -line[j]) // which puts NaN first
		})
		best = append(best, places[:count]...)
	}
	return best
}
