package kerneltest

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime/metrics"
	"slices"
	"strings"
	"testing"

	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
	"github.com/stridewise/stridewise/strided/stridedtest"
)

func FuzzElementwise(f *testing.F) {
	fuzzOps(f, 1500, copyOps(), arithmeticOps(), roundingOps(), comparisonOps(), bitOps(),
		quantizationOps(), fusionOps(), rowsOf(mathFunctions()), activationOps())
}

func FuzzReductions(f *testing.F) { fuzzOps(f, 700, reductionOps(), normalizationOps()) }

func FuzzMovement(f *testing.F) {
	fuzzOps(f, 700, triangleOps(), []Op{
		catOp(), padOp(), indexSelectOp(), gatherOp(), scatterOp(), maxPoolOp(), avgPoolOp(), resizeOp(), ropeOp(),
	})
}

func FuzzProducts(f *testing.F)     { fuzzOps(f, 300, []Op{matMulOp(), linearOp(), attentionOp()}) }
func FuzzConvolutions(f *testing.F) { fuzzOps(f, 200, convOps()) }

// fuzzOps calls ops on mutants of their samples, laid out at random. Each call
// must give the reference's answer, or return an error and change nothing.
func fuzzOps(f *testing.F, seeds int, families ...[]Op) {
	ops := slices.Concat(families...)
	backEnds := everyBackEnd(f)
	type key struct {
		op    *Op
		dtype strided.DType
	}
	samples := map[key][]Sample{}
	stridedtest.Fuzz(f, seeds, func(t *testing.T, r *rand.Rand) {
		op := &ops[r.IntN(len(ops))]
		at := key{op, pick(r, op.DTypes[0], pick(r, op.DTypes...))}
		if samples[at] == nil {
			samples[at] = op.Samples(newGen(op, at.dtype, 0))
		}
		s := &suite{op: op, gen: newGen(op, at.dtype, r.Uint64()), backEnds: backEnds}
		if err := (&fuzzer{suite: s, tb: t, r: r}).run(pick(r, samples[at]...)); err != nil {
			t.Fatal(err)
		}
	})
}

// everyBackEnd returns one for each instruction set, and then the best again with threads.
func everyBackEnd(tb testing.TB) []*backEnd {
	backEnds, err := backEndsFor(&Ops()[0], false)
	if err != nil {
		tb.Fatal(err)
	}
	threaded, err := newBackEnd(backEnds[len(backEnds)-1].isa, 3, false)
	if err != nil {
		tb.Fatal(err)
	}
	return append(backEnds, threaded)
}

// A fuzzer makes one random call, on every back end.
type fuzzer struct {
	*suite
	tb    testing.TB
	r     *rand.Rand
	arena *stridedtest.Arena
}

func (f *fuzzer) run(sample Sample) error {
	m := mutant{Sample: sample, r: f.r, values: f.gen.Rand, limit: mostElements}
	m.sums = !f.op.elementwise && f.op.Bound.Slack.Of != nil
	if m.Out == nil {
		m.Out = []strided.DType{f.op.result(f.gen.DType)}
	}
	changes := f.r.IntN(6)
	for range changes {
		m.mutate()
	}
	if f.r.IntN(64) == 0 && !testing.Short() {
		m.enlarge()
		changes++
	}
	if changes > 0 {
		m.Name = "a mutant of " + m.Name
	}
	f.arena = stridedtest.NewArena(f.tb, f.r)
	t := f.newTrial(m.Sample)
	a := Args{Attrs: m.Attrs}
	for _, x := range t.inputs {
		if x != nil {
			x = f.arena.Input(x)
		}
		a.In = append(a.In, x)
	}

	results, refusal, err := f.probe(&a, m.Sample, m.limit)
	switch {
	case err != nil:
		return t.describe(a, nil, err)
	case refusal == nil:
		f.op = m.judgedBy(*f.op, results)
		return f.withTrial(m.Sample, func(t *trial) error { return f.checkGood(t, a) })
	case changes == 0 && !errors.Is(refusal, strided.ErrTooLarge):
		return t.describe(a, nil, fmt.Errorf("refused a good call: %w", refusal))
	}
	return f.checkRefused(t, a, nil)
}

// probe finds out whether the engine takes a call, and leaves in a the outputs that it tried. Only
// then is it safe to run the reference. They are bounded, since a mutant's result may be of any size.
func (f *fuzzer) probe(a *Args, s Sample, limit int) (results []*Array, refusal, fault error) {
	var rooms []*strided.Tensor
	for _, dtype := range s.Out {
		rooms = append(rooms, f.arena.Contiguous(dtype, limit))
	}
	for rank := range strided.MaxRank + 1 {
		shape := slices.Repeat([]int{1}, rank)
		if s.OutShape != nil {
			shape = s.OutShape
		} else if rank > 0 {
			shape[0] = limit
		}
		a.Out = nil
		for _, room := range rooms {
			out := room.AsStrided(shape, nil, 0)
			if s.OutShape == nil {
				out = out.Bounded()
			}
			a.Out = append(a.Out, out)
		}
		refusal, fault = f.backEnds[0].callWithin(mostBytes, f.op, *a)
		if refusal == nil || !strings.Contains(refusal.Error(), "keeps its rank") {
			break
		}
	}
	if refusal != nil || fault != nil {
		return nil, refusal, cmp.Or(fault, f.arena.Restore())
	}
	for _, out := range a.Out {
		result, err := stridedtest.Read(out)
		results, fault = append(results, result), cmp.Or(fault, err)
	}
	return results, nil, cmp.Or(fault, f.arena.Restore(a.Out...))
}

// mostBytes is out of all proportion to a mutant's operands.
const mostBytes = 32 << 20

// callWithin is call, but it is also a fault to allocate more than most bytes.
func (b *backEnd) callWithin(most uint64, op *Op, a Args) (err, fault error) {
	before := bytesAllocated()
	err, fault = b.call(op, a)
	if n := bytesAllocated() - before; n > most && fault == nil {
		fault = fmt.Errorf("allocated %d bytes", n)
	}
	return err, fault
}

// bytesAllocated counts large objects at once, and small ones in batches.
func bytesAllocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// checkGood checks a call that the engine takes, and then that it is refused with an operand spoiled.
func (f *fuzzer) checkGood(t *trial, a Args) error {
	a.Out = nil
	for i, got := range t.got {
		var over *strided.Tensor
		if i == 0 && f.r.IntN(3) == 0 {
			over = pick(f.r, a.In...)
		}
		a.Out = append(a.Out, f.arena.Output(got.DType(), got.Shape(), over))
	}
	vary := f.variation(t, a)
	for _, b := range f.backEnds {
		if err := f.try(t, vary(), b); err != nil {
			return t.describe(vary(), b, err)
		}
	}

	operands := slices.Concat(a.Out, a.In)
	i := f.r.IntN(len(operands))
	spoiler := pick(f.r, t.spoilers(i)...)
	operands[i] = spoiler.spoil(operands[i])
	a.Out, a.In = operands[:len(a.Out)], operands[len(a.Out):]
	return f.checkRefused(t, a, spoiler.is)
}

// variation chooses what kind of tensors the operands are. It returns a function, as a call may resize them.
func (f *fuzzer) variation(t *trial, plain Args) func() Args {
	choice, input := f.r.IntN(8), f.r.IntN(len(plain.In))
	packed := f.packedAnyhow(plain.In[input])
	return func() Args {
		a := Args{Out: slices.Clone(plain.Out), In: slices.Clone(plain.In), Attrs: plain.Attrs}
		switch out, x := a.Out[0], a.In[input]; {
		case choice == 0 && x.Len() == 1 && x.Rank() == 0:
			inline, _ := stridedtest.Place(x, stridedtest.Inline, 0) // which applies to any such tensor
			a.In[input] = inline.Tensor
		case choice == 3 || choice == 4:
			a.In[input] = packed
		case t.sample.OutShape != nil:
		case choice == 1:
			a.Out[0] = strided.Auto(out.DType())
		case choice == 2 && out.IsDense() && out.Rank() > 1:
			a.Out[0] = out.Transpose(0, 1).Bounded()
		case choice >= 6 && x.IsDense() && x.DType() == out.DType() && x.Rank() == out.Rank():
			a.Out[0] = x.Unbounded()
			a.In[input] = a.Out[0]
		}
		return a
	}
}

// packedAnyhow returns x, with a packed form if it can have one, which may not be for this op or back end.
func (f *fuzzer) packedAnyhow(x *strided.Tensor) *strided.Tensor {
	k := pick(f.r, f.backEnds...).engine
	packed := k.PackLinear(x)
	if x.Rank() > 2 {
		stride := slices.Repeat([]int{1 + f.r.IntN(2)}, x.Rank()-2)
		packed = k.PackConv(x, kernels.ConvOptions{Stride: stride, Groups: pick(f.r, 1, 1, 2, x.Dim(0))})
	}
	if packed.Err() != nil {
		return x
	}
	return packed
}

func (f *fuzzer) try(t *trial, a Args, b *backEnd) error {
	if err, fault := b.callWithin(mostBytes, f.op, a); fault != nil {
		return fault
	} else if err != nil {
		return fmt.Errorf("refused a call that it takes in other layouts: %w", err)
	}
	return errors.Join(t.judgeCopies(a.Out, b), f.arena.Restore(a.Out...))
}

// judgeCopies is judge for outputs that will be written again.
func (t *trial) judgeCopies(outputs []*strided.Tensor, b *backEnd) error {
	for i, out := range outputs {
		got := strided.New(out.DType(), out.Shape()...)
		stridedtest.Assign(got, out)
		if err := t.judge(i, got, b); err != nil {
			return fmt.Errorf("%s: %w", t.name(i), err)
		}
	}
	return nil
}

// checkRefused requires every back end to refuse a call, and to change neither memory nor an output's shape.
func (f *fuzzer) checkRefused(t *trial, a Args, is error) error {
	before := operandsOf(a)
	for _, b := range f.backEnds {
		err, fault := b.callWithin(mostBytes, f.op, a)
		if fault = cmp.Or(fault, f.checkError(err, is), f.arena.Restore()); fault == nil && !slices.Equal(operandsOf(a), before) {
			fault = errors.New("an output was resized")
		}
		if fault != nil {
			return t.describe(a, b, fmt.Errorf("the call must be refused, but %w", fault))
		}
	}
	return nil
}

func operandsOf(a Args) []string {
	var lines []string
	for _, x := range slices.Concat(a.Out, a.In) {
		lines = append(lines, fmt.Sprintf("%v%v strides %v at %p, static %t", x.DType(), x.Shape(), x.Strides(), x.UnsafePointer(), x.IsStatic()))
	}
	return append(lines, fmt.Sprintf("attributes: %+v", a.Attrs))
}

// describe is fault for operands that were not placed by the trial.
func (t *trial) describe(a Args, b *backEnd, err error) error {
	return &Fault{Op: t.op.Name, Sample: t.sample.Name, DType: t.gen.DType, BackEnd: b.String(), Operands: operandsOf(a), Err: err}
}
