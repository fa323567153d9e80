package kernels_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/kernels/kerneltest"
	"github.com/stridewise/stridewise/strided"
	"github.com/stridewise/stridewise/strided/stridedtest"
)

// FuzzChains builds a formula from any of Expr's methods. Fused, on any layouts, it must give
// the same bits as the engine's ops of the same names do one after another.
func FuzzChains(f *testing.F) {
	isas, err := kerneltest.ISAs()
	if err != nil {
		f.Fatal(err)
	}
	stridedtest.Fuzz(f, 400, func(t *testing.T, r *rand.Rand) {
		b := newFormula(t, r, isas[r.IntN(len(isas))])
		for range 1 + r.IntN(1<<r.IntN(7)) {
			b.step()
		}
		last := b.terms[len(b.terms)-1]
		chain := kernels.NewChain(last.expr)
		in := b.in[:chain.Inputs()]
		in[0] = in[0].Expand(b.shape...) // in case those that decide the shape are left out
		out := b.arena.Output(b.dtype, b.shape, b.in[r.IntN(len(b.in))])
		if err := b.k.Fuse(out, chain, in...); err != nil {
			t.Fatal(err)
		}
		if err := errors.Join(stridedtest.Identical(out, last.value), b.arena.Restore(out)); err != nil {
			t.Fatalf("%v, %v%v: %v", b.k.ISA(), b.dtype, b.shape, err)
		}
	})
}

// A formulaInProgress holds each of its terms both as an Expr and as a tensor.
type formulaInProgress struct {
	t     *testing.T
	r     *rand.Rand
	k     *kernels.Engine
	arena *stridedtest.Arena
	dtype strided.DType
	shape []int
	in    []*strided.Tensor
	terms []term
}

type term struct {
	expr  kernels.Expr
	value *strided.Tensor
}

func newFormula(t *testing.T, r *rand.Rand, isa dispatch.ISA) *formulaInProgress {
	k, err := kernels.New(kernels.Options{ISA: isa, Threads: 1 + r.IntN(3)})
	if err != nil {
		t.Fatal(err)
	}
	b := &formulaInProgress{t: t, r: r, k: k, arena: stridedtest.NewArena(t, r), dtype: []strided.DType{strided.Float32, strided.Float64}[r.IntN(4)/3]}
	b.shape = []int{1 + r.IntN(4), 1 + r.IntN(20), 1 + r.IntN(1<<r.IntN(9))}
	values := rand.New(rand.NewPCG(r.Uint64(), 0))
	for i := range 1 + r.IntN(kernels.MaxChainInputs) {
		dtype := []strided.DType{b.dtype, b.dtype, strided.Float16, strided.Int8, strided.Bool}[r.IntN(5)]
		shape := [][]int{b.shape, b.shape, b.shape[2:], {b.shape[1], 1}, nil}[r.IntN(5)]
		x, wide := stridedtest.Uniform(values, dtype, -4, 4, shape...).Tensor(), strided.New(b.dtype, b.shape...)
		if err := k.Copy(wide, x); err != nil {
			t.Fatal(err)
		}
		b.in, b.terms = append(b.in, b.arena.Input(x)), append(b.terms, term{kernels.Input(i), wide})
	}
	return b
}

// step adds a term. Its operands are mostly recent terms, so that few are left unused.
func (b *formulaInProgress) step() {
	exprs := reflect.TypeFor[kernels.Expr]()
	method, result := exprs.Method(b.r.IntN(exprs.NumMethod())), strided.New(b.dtype, b.shape...)
	if b.r.IntN(2) == 0 { // the others soon lead to NaN, or to a constant
		method, _ = exprs.MethodByName([]string{"Add", "Mul", "Sub"}[b.r.IntN(3)])
	}
	fused, apart := []reflect.Value{}, []reflect.Value{reflect.ValueOf(result)}
	note := fmt.Sprint(len(b.terms), " = ", method.Name)
	for i := range method.Type.NumIn() {
		at := max(len(b.terms)-1-b.r.IntN(2), 0)
		if i > 0 || b.r.IntN(4) == 0 {
			at = b.r.IntN(len(b.terms))
		}
		var operand, tensor any = b.terms[at].expr, b.terms[at].value
		switch constant := []float64{0, 0.5, -1, 2, 3, math.Inf(1)}[b.r.IntN(6)]; {
		case method.Type.In(i).Kind() == reflect.Float64:
			operand, tensor, note = constant, constant, fmt.Sprint(note, " attribute ", constant)
		case i > 0 && b.r.IntN(3) == 0:
			operand, tensor, note = constant, strided.Scalar(constant), fmt.Sprint(note, " constant ", constant)
		default:
			note = fmt.Sprint(note, " term ", at)
		}
		fused, apart = append(fused, reflect.ValueOf(operand)), append(apart, reflect.ValueOf(tensor))
	}
	b.t.Log(note)
	if err := reflect.ValueOf(b.k).MethodByName(method.Name).Call(apart)[0]; !err.IsNil() {
		b.t.Fatal(err)
	}
	b.terms = append(b.terms, term{method.Func.Call(fused)[0].Interface().(kernels.Expr), result})
}

func TestAChainOfOneStepMayReadAnyInputs(t *testing.T) {
	f := stridedtest.New(t, strided.Float32)
	for _, n := range []int{3, 9000} {
		full := func(v float64) *strided.Tensor {
			return stridedtest.Tabulate([]int{n}, func([]int) stridedtest.Value { return stridedtest.Float(v) }).To(strided.Float32).Tensor()
		}
		out, chain := full(0), kernels.NewChain(kernels.Input(4).Sub(kernels.Input(1)))
		if err := kernels.Default().Fuse(out, chain, full(1), full(2), full(4), full(8), full(16)); err != nil {
			t.Fatal(err)
		}
		f.Near(out, full(14), 0)
	}
}
