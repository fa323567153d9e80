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

// A softmax may guess that a line needs no shift, once many before it have needed none.
func TestSoftmaxOfALineIgnoresThoseBeforeIt(t *testing.T) {
	ops := map[string]func(k *kernels.Engine, out, x *strided.Tensor, dim int) error{
		"Softmax": (*kernels.Engine).Softmax, "LogSoftmax": (*kernels.Engine).LogSoftmax,
	}
	lengths, r := []int{49, 1000, 9001}, rand.New(rand.NewPCG(3, 4))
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
		for _, peak := range []float32{-200, -1, 0, 31.9, 32, 100, 1e30} {
			for i := range line {
				line[i] = peak - 20*r.Float32()
			}
			line[0], line[length-1] = float32(math.Inf(-1)), peak
			for _, isa := range dispatch.Available()[1:] { // the scalar back end never guesses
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
