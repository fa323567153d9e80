package kernels_test

import (
	"testing"

	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
)

// eachPlan makes a call on one thread of each back end that has vectors, and checks every plan that it reports.
func eachPlan(t *testing.T, call func(*kernels.Engine) error, check func(dispatch.Plan)) {
	t.Helper()
	for _, isa := range dispatch.Available()[1:] {
		k, err := kernels.New(kernels.Options{ISA: isa, Threads: 1, Trace: check})
		if err == nil {
			err = call(k)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestACopyOntoItselfDoesNothing(t *testing.T) {
	for _, n := range []int{3, 1 << 16} {
		x := strided.New(strided.Float32, n)
		eachPlan(t, func(k *kernels.Engine) error { return k.Copy(x, x.ReadOnly()) }, func(p dispatch.Plan) { t.Errorf("it ran %v", p) })
	}
}

// Where the exponents are far apart an element takes 50 ns, and a loop cannot be preempted.
func TestAFloat64RemainderLetsTheRuntimeIn(t *testing.T) {
	for _, n := range []int{30_000, 200_000} {
		x := strided.New(strided.Float64, n)
		eachPlan(t, func(k *kernels.Engine) error { return k.Remainder(x, x, strided.Scalar(3.0)) }, func(p dispatch.Plan) {
			if p.Tile == nil || p.Tile[0] > 1<<14 {
				t.Errorf("too much for one call of the loop: %v", p)
			}
		})
	}
}
