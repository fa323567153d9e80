package vec_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/stridewise/stridewise/gen/avx"
	"github.com/stridewise/stridewise/gen/machine"
	"github.com/stridewise/stridewise/gen/neon"
	"github.com/stridewise/stridewise/gen/vec"
)

type trialArgs struct{ Data *byte }

func onAVX2() machine.Target   { return avx.NewFile("!purego").Target(avx.AVX2, 32) }
func onAVX512() machine.Target { return avx.NewFile("!purego").Target(avx.AVX512, 64) }
func onVBMI() machine.Target   { return avx.NewFile("!purego").Target(avx.VBMI, 64) }
func onNEON() machine.Target   { return neon.NewFile("!purego").Target() }

// holding loads n vectors before it stores any.
func holding(n int) func(*vec.Func) {
	return func(f *vec.Func) {
		f.Fit(vec.F32)
		data := f.Arg("Data")
		var values []vec.Value
		for i := range n {
			values = append(values, f.Load(vec.F32, data.At(i*f.Bytes)))
		}
		vec.Bundle(values...).Store(data.At(0))
	}
}

func TestAKernelGetsAllOfItsTargetsVectorsAndNoMore(t *testing.T) {
	for _, c := range []struct {
		target  machine.Target
		vectors int
	}{{onAVX2(), 16}, {onAVX512(), 32}, {onNEON(), 32}} {
		if err := vec.Compile[trialArgs](c.target, "fits", holding(c.vectors)); err != nil {
			t.Errorf("%s with %d live vectors: %v", c.target.Name, c.vectors, err)
		}
		err := vec.Compile[trialArgs](c.target, "overflows", holding(c.vectors+1))
		if !errors.Is(err, machine.ErrRegisters) || !strings.Contains(err.Error(), "overflows") {
			t.Errorf("%s with %d live vectors: got %v, want ErrRegisters with the kernel's name", c.target.Name, c.vectors+1, err)
		}
	}
}

func TestAKernelGetsOnlyItsTargetsInstructions(t *testing.T) {
	for _, c := range []struct {
		op         machine.Op
		lanes      vec.Type
		has, lacks machine.Target
		want       string
	}{
		{machine.Scale, vec.F32, onAVX512(), onAVX2(), "Scale of F32 on AVX2"},
		{machine.Mul, vec.I64, onAVX512(), onAVX2(), "Mul of I64 on AVX2"},
		{machine.Shuffle, vec.U8, onVBMI(), onAVX512(), "VPERMB needs AVX512VBMI"},
		{machine.Mul, vec.I64, onAVX512(), onNEON(), "Mul of I64 on NEON"},
	} {
		describe := func(f *vec.Func) {
			f.Fit(c.lanes)
			at := f.Arg("Data").At(0)
			x := f.Load(c.lanes, at)
			x.Apply(c.op, x).Store(at)
		}
		if err := vec.Compile[trialArgs](c.has, "trial", describe); err != nil {
			t.Errorf("%s of %v on %s: %v", c.op, c.lanes, c.has.Name, err)
		}
		err := vec.Compile[trialArgs](c.lacks, "trial", describe)
		if !errors.Is(err, errors.ErrUnsupported) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s of %v on %s: got %v, want ErrUnsupported with %q", c.op, c.lanes, c.lacks.Name, err, c.want)
		}
	}
}

func TestUnrollingGivesWayToTheRegisterLimit(t *testing.T) {
	var unroll int
	err := vec.Compile[trialArgs](onAVX2(), "trial", func(f *vec.Func) {
		unroll = f.Unroll
		holding(7 * f.Unroll)(f)
	})
	if err != nil || unroll != 2 {
		t.Errorf("seven vectors a step were unrolled %d times (%v), want 2", unroll, err)
	}
}
