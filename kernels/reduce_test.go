package kernels_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"unsafe"

	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
)

// A lineCall binds an op to an input of shape [1, lines, length], and returns the call and its output.
type lineCall func(k *kernels.Engine, x *strided.Tensor) (run func() error, out *strided.Tensor)

// lineCalls has an op for each way in which the reductions' driver goes over its input.
var lineCalls = func() map[string]lineCall {
	type tensor = *strided.Tensor
	into := func(dtype strided.DType, f func(k *kernels.Engine, out, x tensor) error) lineCall {
		return func(k *kernels.Engine, x tensor) (func() error, tensor) {
			out := strided.Auto(dtype)
			return func() error { return f(k, out, x) }, out
		}
	}
	const f32 = strided.Float32
	last, indices := []int{2}, strided.Auto(strided.Int64)
	return map[string]lineCall{
		"Sum":       into(f32, func(k *kernels.Engine, out, x tensor) error { return k.Sum(out, x, last, false) }),
		"Mean":      into(f32, func(k *kernels.Engine, out, x tensor) error { return k.Mean(out, x, nil, false) }),
		"Var":       into(f32, func(k *kernels.Engine, out, x tensor) error { return k.Var(out, x, last, kernels.VarOptions{}) }),
		"ArgMax":    into(strided.Int32, func(k *kernels.Engine, out, x tensor) error { return k.ArgMax(out, x, 2, true) }),
		"CumSum":    into(f32, func(k *kernels.Engine, out, x tensor) error { return k.CumSum(out, x, 2) }),
		"Softmax":   into(f32, func(k *kernels.Engine, out, x tensor) error { return k.Softmax(out, x, 2) }),
		"LayerNorm": into(f32, func(k *kernels.Engine, out, x tensor) error { return k.LayerNorm(out, x, nil, nil, 1, 1e-5) }),
		"GroupNorm": into(f32, func(k *kernels.Engine, out, x tensor) error { return k.GroupNorm(out, x, nil, nil, 1, 1e-5) }),
		"TopK": func(k *kernels.Engine, x tensor) (func() error, tensor) {
			out := strided.Auto(x.DType())
			return func() error { return k.TopK(out, indices, x, 3, 2, kernels.TopKOptions{}) }, out
		},
	}
}()

func lineEngine(t *testing.T, isa dispatch.ISA, threads int, trace func(dispatch.Plan)) *kernels.Engine {
	t.Helper()
	k, err := kernels.New(kernels.Options{ISA: isa, Threads: threads, Trace: trace})
	succeeds(t, err)
	return k
}

func succeeds(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// lineInputs returns random values of shape [1, lines, length]: in rows, in columns, and narrow.
func lineInputs(t *testing.T, lines, length int) []*strided.Tensor {
	values, r := make([]float32, lines*length), rand.New(rand.NewPCG(1, 2))
	for i := range values {
		values[i] = 6*r.Float32() - 2
	}
	rows, narrow := strided.FromSlice(values, 1, lines, length), strided.New(strided.Float16, 1, lines, length)
	succeeds(t, kernels.Default().Copy(narrow, rows))
	return []*strided.Tensor{rows, strided.FromSlice(values, 1, length, lines).Transpose(1, 2), narrow}
}

func denseBytes(x *strided.Tensor) []byte {
	return unsafe.Slice((*byte)(x.UnsafePointer()), x.Len()*x.DType().Size())
}

func skipIfEmulated(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for an emulator")
	}
}

func TestReductionsGiveTheSameBitsOnAnyThreads(t *testing.T) {
	skipIfEmulated(t)
	var inputs []*strided.Tensor
	for _, shape := range [][2]int{{1, 700_001}, {3, 200_003}, {701, 900}, {150_001, 4}} {
		inputs = append(inputs, lineInputs(t, shape[0], shape[1])...)
	}
	for name, bind := range lineCalls {
		for _, isa := range dispatch.Available() {
			most := 0
			for _, x := range inputs {
				if isa == dispatch.Scalar { // which finds threads worth it far sooner
					x = x.Slice(1, 0, min(x.Dim(1), 40)).Slice(2, 0, min(x.Dim(2), 20_001))
				}
				var want []byte
				for _, threads := range []int{1, 2, 7} {
					run, out := bind(lineEngine(t, isa, threads, func(p dispatch.Plan) { most = max(most, p.Threads) }), x)
					if succeeds(t, run()); want == nil {
						want = denseBytes(out)
					} else if !bytes.Equal(denseBytes(out), want) {
						t.Errorf("%s of %v %v, strides %v, on %v: %d threads differ from 1", name, x.DType(), x.Shape(), x.Strides(), isa, threads)
					}
				}
			}
			if most < 2 {
				t.Errorf("%s on %v never used a second thread", name, isa)
			}
		}
	}
}

func TestReductionsNeedBoundedScratch(t *testing.T) {
	skipIfEmulated(t)
	const bound = 3 << 20 // as it grows, scratch is allocated about twice over
	for _, shape := range [][2]int{{3, 150_000}, {3, 1_500_000}, {600, 700}, {6000, 700}, {600, 7000}} {
		for _, x := range lineInputs(t, shape[0], shape[1]) {
			for name, bind := range lineCalls {
				k := lineEngine(t, 0, 1, nil)
				run, _ := bind(k, x)
				succeeds(t, run()) // which sizes the output
				*k = *lineEngine(t, 0, 1, nil)

				var before, after runtime.MemStats
				runtime.ReadMemStats(&before)
				succeeds(t, run())
				runtime.ReadMemStats(&after)
				what := fmt.Sprintf("%s of %v %v, strides %v", name, x.DType(), x.Shape(), x.Strides())
				if allocated := after.TotalAlloc - before.TotalAlloc; allocated > bound {
					t.Errorf("%s allocates %d bytes on a new engine", what, allocated)
				}
				if x.Len() < 500_000 && testing.AllocsPerRun(1, func() { _ = run() }) > 0 {
					t.Errorf("%s allocates when warm", what)
				}
			}
		}
	}
}

func TestLongSumsKeepTheirAccuracy(t *testing.T) {
	skipIfEmulated(t)
	const n = 1<<24 + 1<<20 // past where a float32 stops counting
	for _, isa := range dispatch.Available() {
		k, sum, running := lineEngine(t, isa, 1, nil), strided.New(strided.Float32), strided.New(strided.Float32, n/16)
		tenths := strided.Scalar[float32](0.1).Expand(n)
		succeeds(t, errors.Join(k.Sum(sum, tenths, nil, false), k.CumSum(running, tenths.Step(0, 16), 0)))
		total, _ := strided.Item[float32](sum)
		end, _ := strided.Item[float32](running, -1)
		if math.Abs(float64(total)/n-0.1) > 0.1*32*0x1p-23 || math.Abs(float64(end)/(n/16)-0.1) > 0.1*1e-4 {
			t.Errorf("on %v, %d tenths add up to %v, and a sixteenth of them run up to %v", isa, n, total, end)
		}
	}
}

func TestStatisticsAtExtremeMagnitudes(t *testing.T) {
	for _, isa := range dispatch.Available() {
		k, out := lineEngine(t, isa, 1, nil), strided.New(strided.Float32, 3)
		expect := func(what string, err error, want ...float32) {
			t.Helper()
			succeeds(t, err)
			if got, _ := strided.ToSlice[float32](out); !slices.Equal(got, want) {
				t.Errorf("%s on %v: got %v, want %v", what, isa, got, want)
			}
		}
		x := strided.FromSlice([]float32{0x3p100, 0x4p100, 0x3p-140, 0x4p-140, 3, 4}, 3, 2)
		expect("Norm", k.Norm(out, x, []int{1}, false), 0x5p100, 0x5p-140, 5)
		x = strided.FromSlice([]float32{4e6, 4e6 + 1, 0x1p70, 0x1p70 + 0x1p51, 1, -1}, 3, 2)
		expect("Var", k.Var(out, x, []int{1}, kernels.VarOptions{}), 0.25, 0x1p100, 1)
		expect("Mean", k.Mean(out, strided.FromSlice([]float32{0x3p126, 0x3p126, 1, 2, -0x1p127, -0x3p126}, 3, 2), []int{1}, false), 0x3p126, 1.5, -0x5p125)
		pair := strided.FromSlice([]float32{0x1p100 - 0x1p80, 0x1p100 + 0x1p80}, 2)
		expect("LayerNorm", k.LayerNorm(out.Slice(0, 1, 3), pair, nil, nil, 1, 0), 0x3p126, -1, 1)
		inf := float32(math.Inf(1))
		expect("Var", k.Var(out, x, []int{1}, kernels.VarOptions{Correction: math.MaxInt}), inf, inf, inf)
	}
}

func TestTheFirstExtremeWinsAcrossTiles(t *testing.T) {
	values := make([]float32, 140_000) // longer than any tile
	values[9000], values[20_000], values[139_999] = 5, 5, 5
	values[77], values[135_000] = -1, float32(math.NaN())
	x := strided.FromSlice(values, len(values))
	for _, isa := range dispatch.Available() {
		k, best, places := lineEngine(t, isa, 1, nil), strided.Auto(strided.Float32), strided.Auto(strided.Int64)
		expect := func(what string, err error, want ...int64) {
			t.Helper()
			succeeds(t, err)
			if got, _ := strided.ToSlice[int64](places); !slices.Equal(got, want) {
				t.Errorf("%s on %v: got %v, want %v", what, isa, got, want)
			}
		}
		expect("ArgMax", k.ArgMax(places, x.Slice(0, 0, 30_000), 0, true), 9000)
		expect("ArgMin", k.ArgMin(places, x, 0, true), 135_000)
		expect("the largest", k.TopK(best, places, x, 6, 0, kernels.TopKOptions{}), 135_000, 9000, 20_000, 139_999, 0, 1)
		expect("the smallest", k.TopK(best, places, x, 3, 0, kernels.TopKOptions{Smallest: true}), 77, 0, 1)
	}
}

func TestTopKChangesNeitherOutputIfItRefusesOne(t *testing.T) {
	k, x := kernels.Default(), strided.New(strided.Int64, 5)
	values, indices := strided.New(strided.Int64, 4).Bounded(), strided.New(strided.Int64, 4)
	if err := k.TopK(values, indices, x, 2, 0, kernels.TopKOptions{}); !errors.Is(err, strided.ErrShape) || values.Len() != 4 {
		t.Errorf("with indices of the wrong shape: %v, and values of %v", err, values.Shape())
	}
	if err := k.TopK(indices.Flip(0), indices, x, 4, 0, kernels.TopKOptions{}); !errors.Is(err, strided.ErrOverlap) {
		t.Errorf("with outputs that overlap: %v", err)
	}
}

func TestReductionsOfRankZeroAndBadEpsilons(t *testing.T) {
	k, out := kernels.Default(), strided.Auto(strided.Float32)
	succeeds(t, k.Sum(out, strided.Scalar[float32](3), []int{-1}, true))
	if got, _ := strided.Item[float32](out); got != 3 || out.Rank() != 0 {
		t.Errorf("the sum of a scalar 3 is %v", out)
	}
	for _, eps := range []float64{-1, math.NaN()} {
		if err := k.RMSNorm(out, strided.New(strided.Float32, 2), nil, 1, eps); !errors.Is(err, strided.ErrInvalid) {
			t.Errorf("with an eps of %v: %v", eps, err)
		}
	}
}
