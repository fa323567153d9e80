package kerneltest_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/kernels/kerneltest"
	"github.com/stridewise/stridewise/strided"
)

func TestOps(t *testing.T) { kerneltest.Test(t, kerneltest.Ops()...) }

func TestEveryOpHasOneRow(t *testing.T) {
	rows := map[string]int{}
	for _, op := range kerneltest.Ops() {
		rows[op.Name]++
		if op.Summary == "" || op.OfSize == nil {
			t.Errorf("%s needs a Summary for the docs, and OfSize for benchmarks and threads", op.Name)
		}
	}
	// An op is a method that takes an output first and returns only an error.
	engine := reflect.TypeFor[*kernels.Engine]()
	for i := range engine.NumMethod() {
		method := engine.Method(i)
		f := method.Type
		if f.NumIn() < 2 || f.In(1) != reflect.TypeFor[*strided.Tensor]() || f.NumOut() != 1 || f.Out(0) != reflect.TypeFor[error]() {
			continue
		}
		if rows[method.Name] != 1 {
			t.Errorf("Engine.%s has %d rows in the table", method.Name, rows[method.Name])
		}
		delete(rows, method.Name)
	}
	for name := range rows {
		t.Errorf("the row %s is not an op of the engine", name)
	}
}

func TestEveryHasEveryDType(t *testing.T) {
	if got := slices.Sorted(slices.Values(kerneltest.Every)); !slices.Equal(got, strided.DTypes()) {
		t.Errorf("Every = %v", got)
	}
}
