package kernels_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
)

func TestSoftmaxOfALineIgnoresItsBatch(t *testing.T) {
	ops := map[string]func(k *kernels.Engine, out, x *strided.Tensor, dim int) error{
		"Softmax": (*kernels.Engine).Softmax, "LogSoftmax": (*kernels.Engine).LogSoftmax,
	}
	lengths, r := []int{49, 20, 1000, 9001}, rand.New(rand.NewPCG(3, 4))
	if testing.Short() {
		lengths = lengths[:1]
	}
	for _, length := range lengths {
		values := make([]float32, 72_000/length*length)
		for i := range values {
			values[i] = 6*r.Float32() - 2
		}
		x, line := strided.FromSlice(values, len(values)/length, length), values[len(values)-length:]
		last := func(t *strided.Tensor) *strided.Tensor { return t.Slice(0, t.Dim(0)-1, t.Dim(0)) }
		for _, peak := range []float32{-200, 0, 100, 1e30} {
			for i := range line {
				line[i] = peak - 20*r.Float32()
			}
			line[0], line[length-1] = float32(math.Inf(-1)), peak
			for _, isa := range dispatch.Available()[1:] {
				for name, op := range ops {
					k, alone, all := lineEngine(t, isa, 1, nil), strided.Auto(strided.Float32), strided.Auto(strided.Float32)
					inPlace := strided.FromSlice(slices.Clone(values), x.Shape()...)
					succeeds(t, op(k, alone, last(x), 1))
					succeeds(t, op(k, all, x, 1))
					succeeds(t, op(k, inPlace, inPlace, 1))
					if !bytes.Equal(denseBytes(last(all)), denseBytes(alone)) || !bytes.Equal(denseBytes(inPlace), denseBytes(all)) {
						t.Errorf("%s on %v, of %d with a peak of %v: the bits differ alone or in place", name, isa, length, peak)
					}
					got, _ := strided.ToSlice[float32](alone)
					if worst := softmaxError(got, line, name == "LogSoftmax"); !(worst < 4e-6) {
						t.Errorf("%s on %v, of %d with a peak of %v: an error of %v", name, isa, length, peak, worst)
					}
				}
			}
		}
	}
}

func TestSoftmaxOfOneHotLinesIsExact(t *testing.T) {
	const lines = 70
	for _, length := range []int{2, 16, 100, 300} {
		values, want := slices.Repeat([]float32{float32(math.Inf(-1))}, lines*length), make([]float32, lines*length)
		for line := range lines {
			at := line*length + 7*line%length
			values[at], want[at] = 0.37*float32(line)-1, 1
		}
		rows, columns := strided.FromSlice(values, lines, length), strided.NewInOrder(strided.Float32, []int{1, 0}, lines, length)
		succeeds(t, kernels.Default().Copy(columns, rows))
		for _, isa := range dispatch.Available() {
			for _, x := range []*strided.Tensor{rows, columns} {
				out := strided.Auto(strided.Float32)
				succeeds(t, lineEngine(t, isa, 1, nil).Softmax(out, x, 1))
				if got, _ := strided.ToSlice[float32](out); !slices.Equal(got, want) {
					t.Errorf("on %v, lines of %d with strides %v are not just 0 and 1", isa, length, x.Strides())
				}
			}
		}
	}
}

// softmaxError returns the largest error in the logarithm of a finite element's share.
func softmaxError(got, line []float32, isLog bool) (worst float64) {
	peak, sum := float64(slices.Max(line)), 0.0
	for _, x := range line {
		sum += math.Exp(float64(x) - peak)
	}
	for i, x := range line {
		y := float64(got[i])
		if !isLog {
			y = math.Log(y)
		}
		if want := float64(x) - peak - math.Log(sum); y != want {
			worst = max(worst, math.Abs(y-want))
		}
	}
	return worst
}
