package kernels_test

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
	"github.com/stridewise/stridewise/strided/stridedtest"
)

var largeFlag = flag.Bool("large", false, "give TestLargeTensors more than 2³¹ elements, which takes 10 GB")

// Without -large, the same checks run on a few periods.
func TestLargeTensors(t *testing.T) {
	n := 2 * period
	switch {
	case *largeFlag:
		n = min(math.MaxInt, 1<<31+1<<20)
	case testing.Short():
		t.Skip("too slow for an emulator")
	}
	k, x := kernels.Default(), periodic(t, strided.Float16, n)
	each := func(repeats bool, check func(t *testing.T, w workload, out tensor) error) {
		for _, w := range workloads() {
			if repeats != (w.last == nil) {
				continue
			}
			t.Run(w.name, func(t *testing.T) {
				if *largeFlag {
					runtime.GC() // so that the last output makes room for this one
				}
				if err := check(t, w, inMemoryOrder(w.run(t, k, nil, x))); err != nil {
					t.Error(err)
				}
			})
		}
	}
	each(true, func(t *testing.T, w workload, out tensor) error {
		return checkRepeats(out, inMemoryOrder(w.run(t, k, nil, x.Slice(0, 0, period))), x.Len()/period)
	})

	err := errors.Join(k.Fill(x, strided.Scalar(0)), k.Fill(x.Select(0, 0), strided.Scalar(1)), k.Fill(x.Select(0, -1), strided.Scalar(2)))
	if err != nil {
		t.Fatal(err)
	}
	each(false, func(_ *testing.T, w workload, out tensor) error {
		want := w.last(float64(x.Len()))
		return stridedtest.Compare(out.Select(0, -1), &stridedtest.Array{Values: stridedtest.Values(want)}, within(want/1000))
	})
}

func within(distance float64) stridedtest.Tolerance {
	return stridedtest.Tolerance{ULPs: 1, AnyZero: true, Slack: func(int) float64 { return math.Abs(distance) }}
}

func inMemoryOrder(x tensor) tensor { return x.Permute(x.DimOrder()...).Reshape(-1) }

// checkRepeats checks that got is want, so many times over. A larger call may add in another order.
func checkRepeats(got, want tensor, times int) error {
	values, err := stridedtest.Read(want)
	if err != nil {
		return err
	}
	all, err := strided.Data[uint8](got.Reshape(times, want.Len()).Bitcast(strided.Uint8))
	if err != nil {
		return err
	}
	var passed [][]byte
	for i := range times {
		part := all[i*len(all)/times:][:len(all)/times]
		if slices.ContainsFunc(passed, func(p []byte) bool { return bytes.Equal(p, part) }) {
			continue
		}
		if err := stridedtest.Compare(got.Slice(0, i*want.Len(), (i+1)*want.Len()), values, within(0.01)); err != nil {
			return fmt.Errorf("period %d: %w", i, err)
		}
		passed = append(passed, part)
	}
	return nil
}

// Scratch holds a panel of whole filters, however little memory the weights themselves take.
func TestAFilterTooLargeToPackIsRefused(t *testing.T) {
	k, out := kernels.Default(), strided.Auto(strided.Float32)
	x := strided.New(strided.Float32).Expand(1, strided.MaxBytes/8, 1)
	for _, err := range []error{
		k.Conv(out, x, x, nil, nil, kernels.ConvOptions{}),
		k.ConvTranspose(out, x, x.Transpose(0, 1), nil, kernels.ConvTransposeOptions{}),
	} {
		if !errors.Is(err, strided.ErrTooLarge) {
			t.Errorf("got %v", err)
		}
	}
}

// One call of a loop on deeper heads would keep the world from stopping for over a millisecond.
func TestAttentionThatIsTooDeepIsRefused(t *testing.T) {
	x := strided.New(strided.Float32).Expand(1, 1, 1, 1<<14+1)
	err := kernels.Default().Attention(strided.Auto(strided.Float32), x, x, x, nil, kernels.AttentionOptions{})
	if !errors.Is(err, strided.ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}
