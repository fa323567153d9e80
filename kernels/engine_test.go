package kernels

import (
	"errors"
	"strings"
	"testing"

	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/strided"
)

func TestTheEnvironmentSetsTheDefault(t *testing.T) {
	t.Setenv("STRIDEWISE_ISA", "scalar")
	t.Setenv("STRIDEWISE_THREADS", "3")
	if exec, err := fromEnvironment(); err != nil || exec.ISA != dispatch.Scalar || exec.Threads != 3 {
		t.Errorf("got %+v, %v", exec, err)
	}
}

func TestABadEnvironmentFailsEveryOp(t *testing.T) {
	for name, value := range map[string]string{"STRIDEWISE_ISA": "mmx", "STRIDEWISE_THREADS": "many"} {
		t.Run(name, func(t *testing.T) {
			t.Setenv(name, value)
			var k Engine
			k.exec, k.err = fromEnvironment()
			err := k.Fill(strided.New(strided.Int8, 2), strided.Scalar(1))
			if !errors.Is(err, strided.ErrInvalid) || !errors.Is(err, k.Err()) || !strings.Contains(err.Error(), name+`="`+value) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestAnEngineThatWasNotMadeIsAnError(t *testing.T) {
	x := strided.New(strided.Float32, 2)
	for _, k := range []*Engine{nil, {}} {
		if err := k.Add(x, x, x); !errors.Is(err, strided.ErrInvalid) || k.ISA() != 0 || k.Threads() != 0 {
			t.Errorf("got %v, on %v with %d threads", err, k.ISA(), k.Threads())
		}
	}
}
