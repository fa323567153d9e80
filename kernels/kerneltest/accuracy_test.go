package kerneltest

import (
	"errors"
	"slices"
	"testing"

	"github.com/stridewise/stridewise/strided"
	"github.com/stridewise/stridewise/strided/stridedtest"
)

// eachUnary runs a subtest for each approximated function of one input.
func eachUnary(t *testing.T, test func(t *testing.T, f function, backEnds []*backEnd)) {
	for _, f := range slices.Concat(mathFunctions(), activationFunctions()) {
		if f.arity() == 1 {
			t.Run(f.Name, func(t *testing.T) { test(t, f, mustBackEnds(t, f)) })
		}
	}
}

func mustBackEnds(t *testing.T, f function) []*backEnd {
	backEnds, err := backEndsFor(&f.Op, false)
	if err != nil {
		t.Fatal(err)
	}
	return backEnds
}

func (f function) attrs() any {
	nary, _ := f.Formula.(Nary)
	return nary.Attrs
}

func (f function) run(t *testing.T, b *backEnd, out *strided.Tensor, in ...*strided.Tensor) {
	if err := f.Call(b.engine, Args{Out: []*strided.Tensor{out}, In: in, Attrs: f.attrs()}); err != nil {
		t.Fatal(err)
	}
}

// hold fails the test unless the results for a vector of inputs are within the function's bound.
func (f function) hold(t *testing.T, backEnds []*backEnd, x *strided.Tensor) {
	in, err := stridedtest.Read(x)
	if err != nil {
		t.Fatal(err)
	}
	s := Sample{In: []*Array{in}, Attrs: f.attrs(), Out: []strided.DType{x.DType()}}
	want := elementwise{f.Formula}.reference(s)[0]
	tolerance, _ := f.Bound.tolerance(s, want, x.DType())
	for _, b := range backEnds {
		out := strided.New(x.DType(), x.Len())
		f.run(t, b, out, x)
		var wrong *stridedtest.Mismatch
		if err := stridedtest.Compare(out, want, tolerance); errors.As(err, &wrong) {
			t.Errorf("%v of %v: %v", b, in.At(wrong.Index...), err)
		} else if err != nil {
			t.Fatal(err)
		}
	}
}

func TestEveryNarrowFloat(t *testing.T) {
	step := 1
	if testing.Short() {
		step = 127
	}
	var patterns []uint16
	for bits := 0; bits < 1<<16; bits += step {
		patterns = append(patterns, uint16(bits))
	}
	eachUnary(t, func(t *testing.T, f function, backEnds []*backEnd) {
		for _, dtype := range []strided.DType{strided.Float16, strided.BFloat16} {
			f.hold(t, backEnds, strided.FromSlice(patterns, len(patterns)).Bitcast(dtype))
		}
	})
}
