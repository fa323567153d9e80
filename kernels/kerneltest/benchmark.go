package kerneltest

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
	"github.com/stridewise/stridewise/strided/stridedtest"
)

// Workload is what [Benchmark] times an op on.
type Workload struct {
	DType strided.DType
	// Size is passed to the op's OfSize.
	Size int
	// Layout is that of the first operand with several elements, looking at the inputs first.
	// The other operands are contiguous.
	Layout stridedtest.Layout
	// ISA and Threads set up the engine, as in kernels.Options.
	ISA     dispatch.ISA
	Threads int
}

// Draw makes a sample for one dtype, and returns it as contiguous operands. The
// outputs have their shapes from one call on k. It works out no right answers.
func (op *Op) Draw(k *kernels.Engine, dtype strided.DType, sample func(*Gen) Sample) (Args, error) {
	s := &suite{op: op, gen: newGen(op, dtype, 0)}
	t := s.newTrial(sample(s.gen))
	a := Args{In: t.inputs, Attrs: t.sample.Attrs}
	for _, dtype := range t.sample.Out {
		out := strided.AutoContiguous(dtype)
		if t.sample.OutShape != nil {
			out = strided.New(dtype, t.sample.OutShape...)
		}
		a.Out = append(a.Out, out)
	}
	err := op.Bind(k, a)()
	for i, out := range a.Out {
		a.Out[i] = out.Reshape(out.Shape()...) // a view is static
	}
	return a, err
}

// Bind prepares the arguments, and returns a function that makes one call of op on k.
func (op *Op) Bind(k *kernels.Engine, a Args) func() error {
	if op.Call == nil {
		return func() error { return op.Func(a) }
	}
	if op.Prepare != nil {
		a.In = slices.Clone(a.In)
		a = op.Prepare(k, a)
	}
	return func() error { return op.Call(k, a) }
}

// Benchmark times op, counting the bytes of all its operands. It skips b if the layout does not apply.
func Benchmark(b *testing.B, op Op, w Workload) {
	if err := benchmark(b, &op, w); err != nil {
		b.Fatal(err)
	}
}

func benchmark(b *testing.B, op *Op, w Workload) error {
	if err := op.validate(); err != nil {
		return fmt.Errorf("kerneltest: %s: %w", op.Name, err)
	}
	if op.OfSize == nil {
		return fmt.Errorf("kerneltest: %s has no OfSize", op.Name)
	}
	backEnd, err := newBackEnd(w.ISA, w.Threads, false)
	if err != nil {
		return err
	}
	s := &suite{op: op, gen: newGen(op, w.DType, 0)}
	return s.withTrial(op.OfSize(s.gen, w.Size), func(t *trial) error {
		odd := 0
		for i, x := range t.inputs {
			if odd == 0 && x.Len() > 1 {
				odd = len(t.got) + i
			}
		}
		c, err := t.arrange(t.alone(odd, w.Layout))
		if err != nil {
			return err
		}
		if c.layouts[odd] != w.Layout {
			b.Skipf("the %v layout does not apply", w.Layout)
		}
		bytes := 0
		for _, x := range append(c.Out, c.In...) {
			bytes += x.Len() * x.DType().Size()
		}
		b.SetBytes(int64(bytes))
		call := op.Bind(backEnd.engine, c.Args)
		for b.Loop() {
			if err := call(); err != nil {
				return err
			}
		}
		return nil
	})
}
