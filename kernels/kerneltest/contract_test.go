package kerneltest_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/kernels/kerneltest"
	"github.com/stridewise/stridewise/strided"
	st "github.com/stridewise/stridewise/strided/stridedtest"
)

// row returns a row of the table, for float32 only.
func row(name string) kerneltest.Op {
	ops := kerneltest.Ops()
	op := ops[slices.IndexFunc(ops, func(op kerneltest.Op) bool { return op.Name == name })]
	op.DTypes, op.Vector = op.DTypes[:1], op.Vector[:1]
	return op
}

var escaped []byte

// Each case wraps one of the engine's ops so that it breaks one promise.
func TestBrokenPromisesAreCaught(t *testing.T) {
	scalar, err := kernels.New(kernels.Options{ISA: dispatch.Scalar})
	if err != nil {
		t.Fatal(err)
	}
	nudgedIf := func(when func(k *kernels.Engine, a kerneltest.Args) bool) func(*kernels.Engine, kerneltest.Args) error {
		return func(k *kernels.Engine, a kerneltest.Args) error {
			if err := k.Relu(a.Out[0], a.In[0]); err != nil || !when(k, a) {
				return err
			}
			return k.Mul(a.Out[0], a.Out[0], strided.Scalar(float32(1+0x1p-23)))
		}
	}
	for _, c := range []struct {
		says         string
		call         func(k *kernels.Engine, a kerneltest.Args) error
		vector, slow bool
	}{
		{says: "not the same bits as on another layout", call: nudgedIf(func(_ *kernels.Engine, a kerneltest.Args) bool { return !a.In[0].IsDense() })},
		{says: "not the same bits as on one thread", slow: true, call: nudgedIf(func(k *kernels.Engine, _ kerneltest.Args) bool { return k.Threads() == 7 })},
		{says: "no vector loop ran", vector: true, call: func(_ *kernels.Engine, a kerneltest.Args) error { return scalar.Relu(a.Out[0], a.In[0]) }},
		{says: "a warmed-up call allocates 1 times", call: func(k *kernels.Engine, a kerneltest.Args) error {
			escaped = make([]byte, 100)
			return k.Relu(a.Out[0], a.In[0])
		}},
		{says: "but it was accepted", call: func(k *kernels.Engine, a kerneltest.Args) error {
			if a.Out[0].IsReadOnly() {
				return nil
			}
			return k.Relu(a.Out[0], a.In[0])
		}},
		{says: "does not name the op", call: func(k *kernels.Engine, a kerneltest.Args) error {
			if err := a.Out[0].CheckOutput(); err != nil {
				return err
			}
			return k.Relu(a.Out[0], a.In[0])
		}},
		{says: "but output 0: an element was written", call: func(k *kernels.Engine, a kerneltest.Args) error {
			err := k.Relu(a.Out[0], a.In[0])
			if err != nil {
				return errors.Join(err, k.Fill(a.Out[0], strided.Scalar(0)))
			}
			return nil
		}},
	} {
		t.Run(c.says, func(t *testing.T) {
			r, op := kerneltest.Runner{Depth: kerneltest.Quick}, row("Relu")
			if c.slow {
				r.Depth = kerneltest.Pairs
			}
			if c.vector && kernels.Default().ISA() == dispatch.Scalar || c.slow && testing.Short() {
				t.Skip("needs a vector back end, or more time")
			}
			op.Call, op.Bound.ULPs = c.call, 8
			if err := errors.Join(r.CheckAllocations(op), r.Check(op)); err == nil || !strings.Contains(err.Error(), c.says) {
				t.Errorf("got %v", err)
			}
		})
	}
}

// sumAndCount is a kernel with an attribute, an optional input and two outputs. It sums
// x plus bias along a dim in float32, and counts the terms.
func sumAndCount(a kerneltest.Args) error {
	x, err := st.Read(a.In[0])
	bias := &st.Array{Values: st.Values(0)}
	if a.In[1] != nil && err == nil {
		bias, err = st.Read(a.In[1])
	}
	dim := a.Attrs.(int)
	for _, index := range st.Indices(a.Out[0].Shape()) {
		sum := float32(0)
		for i := range x.Shape[dim] {
			sum += float32(x.At(slices.Insert(slices.Clone(index), dim, i)...).Float() + bias.At().Float())
		}
		err = errors.Join(err, strided.Set(a.Out[0], sum, index...), strided.Set(a.Out[1], int64(x.Shape[dim]), index...))
	}
	return err
}

func sumAndCountReference(s kerneltest.Sample) []*st.Array {
	x, dim := s.In[0], s.Attrs.(int)
	shape := slices.Delete(slices.Clone(x.Shape), dim, dim+1)
	sums := st.Tabulate(shape, func(index []int) st.Value {
		sum := 0.0
		for i := range x.Shape[dim] {
			if sum += x.At(slices.Insert(slices.Clone(index), dim, i)...).Float(); s.In[1] != nil {
				sum += s.In[1].At().Float()
			}
		}
		return st.Float(sum)
	})
	return []*st.Array{sums, st.Tabulate(shape, func([]int) st.Value { return st.Int(int64(x.Shape[dim])) })}
}

func TestSlackBoundsARowWithSeveralOutputs(t *testing.T) {
	out := []strided.DType{strided.Float32, strided.Int64}
	op := kerneltest.Op{
		Name: "SumAndCount", DTypes: out[:1], Func: sumAndCount, Reference: sumAndCountReference,
		Samples: func(g *kerneltest.Gen) []kerneltest.Sample {
			return []kerneltest.Sample{
				{Name: "no bias", In: []*st.Array{g.Input(0, 2, 9, 3), nil}, Attrs: 1, Out: out},
				{Name: "bias", In: g.Inputs([]int{9, 4}, nil), Attrs: 0, Out: out},
			}
		},
	}
	terms := func(s kerneltest.Sample) int { return s.In[0].Shape[s.Attrs.(int)] }
	for _, c := range []struct {
		slack kerneltest.Slack
		ok    bool
	}{
		{kerneltest.Slack{}, false},
		{kerneltest.Absolute(0.01), false},
		{kerneltest.Absolute(100), true},
		{kerneltest.Relative(0.01), false},
		{kerneltest.Relative(1e4), true},
		{kerneltest.Normwise(0.001), false},
		{kerneltest.Normwise(4), true},
		{kerneltest.OfMagnitudes(sumAndCountReference, 0.001, nil), false},
		{kerneltest.OfMagnitudes(sumAndCountReference, 0.001, terms), true},
	} {
		op.Bound = kerneltest.Bound{ULPs: 0.5, Slack: c.slack}
		if err := (kerneltest.Runner{Depth: kerneltest.Quick}).Check(op); errors.As(err, new(*st.Mismatch)) == c.ok || c.ok && err != nil {
			t.Errorf("with slack %q: %v", c.slack.Text, err)
		}
	}
}

func TestAPredicateKnowsUnsignedValues(t *testing.T) {
	less := func(signed bool) kerneltest.Op {
		return kerneltest.Elementwise(kerneltest.Op{
			Name: "Less", DTypes: []strided.DType{strided.Uint64}, Result: kerneltest.Always(strided.Bool),
			Func: func(a kerneltest.Args) error {
				x, err0 := st.Read(a.In[0])
				y, err1 := st.Read(a.In[1])
				err := errors.Join(err0, err1)
				for _, i := range st.Indices(a.Out[0].Shape()) {
					p, q := x.At(i...), y.At(i...)
					err = errors.Join(err, strided.Set(a.Out[0], signed && p.Int() < q.Int() || !signed && p.Uint() < q.Uint(), i...))
				}
				return err
			},
		}, kerneltest.Predicate{Uint: func(a, b uint64) bool { return a < b }})
	}
	r := kerneltest.Runner{Depth: kerneltest.Quick}
	if right, wrong := r.Check(less(false)), r.Check(less(true)); right != nil || !errors.As(wrong, new(*st.Mismatch)) {
		t.Errorf("unsigned: %v\nsigned: %v", right, wrong)
	}
}

func TestPrepareIsNotCounted(t *testing.T) {
	op, prepared := row("Relu"), 0
	op.Prepare = func(_ *kernels.Engine, a kerneltest.Args) kerneltest.Args {
		prepared, escaped = prepared+1, make([]byte, 100)
		return a
	}
	if err := (kerneltest.Runner{Depth: kerneltest.Quick}).CheckAllocations(op); err != nil || prepared == 0 {
		t.Errorf("prepared %d times: %v", prepared, err)
	}
}

func TestIncompleteRowsAreReported(t *testing.T) {
	nothing := func(kerneltest.Args) error { return nil }
	for says, op := range map[string]kerneltest.Op{
		"one of Call and Func":          {},
		"DTypes, Reference and Samples": {Func: nothing},
		"has no Complex function":       kerneltest.Elementwise(kerneltest.Op{Func: nothing, DTypes: kerneltest.Complexes}, kerneltest.Unary{}),
	} {
		if err := (kerneltest.Runner{}).Check(op); !strings.Contains(fmt.Sprint(err), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}
