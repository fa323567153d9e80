package main

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
)

// A bench checks and times demos.
type bench struct {
	engine, scalar *kernels.Engine
	traced         *kernels.Engine // like engine, but slowed by recording plans
	plans          []dispatch.Plan
	budget         time.Duration
}

// A result holds the time of one call on the engine, on the scalar back end, and of a plain copy.
type result struct {
	engine, scalar, copy time.Duration
	plans                []dispatch.Plan
}

func newBench(options kernels.Options, budget time.Duration) (b *bench, err error) {
	b = &bench{budget: budget}
	if b.engine, err = kernels.New(options); err != nil {
		return nil, err
	}
	if b.scalar, err = kernels.New(kernels.Options{ISA: dispatch.Scalar, Threads: options.Threads}); err != nil {
		return nil, err
	}
	options.Trace = func(p dispatch.Plan) { b.plans = append(b.plans, p) }
	b.traced, err = kernels.New(options)
	return b, err
}

// measure times a demo, unless its answer is wrong.
func (b *bench) measure(d demo) (result, error) {
	t := d.operands()
	b.plans = nil
	if err := d.op.call(b.traced, t); err != nil {
		return result{}, err
	}
	r := result{plans: b.plans}
	err := d.op.check(t)
	if err != nil {
		return r, err
	}
	on := func(k *kernels.Engine) time.Duration {
		return b.fastest(func() { err = errors.Join(err, d.op.call(k, t)) })
	}
	r.engine, r.scalar = on(b.engine), on(b.scalar)

	// A copy both reads and writes, so it touches twice its length.
	from, to := make([]byte, t.bytes()/2), make([]byte, t.bytes()/2)
	for i := range from {
		from[i] = 1 // or all its pages could be one page of zeros
	}
	r.copy = b.fastest(func() { copy(to, from) })
	return r, err
}

// fastest returns the least time that f takes, which is the least disturbed by other programs.
func (b *bench) fastest(f func()) time.Duration {
	best, batch := time.Duration(math.MaxInt64), time.Duration(1)
	for start := time.Now(); best == math.MaxInt64 || time.Since(start) < b.budget; {
		before := time.Now()
		for range batch {
			f()
		}
		if took := time.Since(before); took >= 200*time.Microsecond {
			best = min(best, took/batch)
		} else {
			batch *= 2 // some systems' clocks are too coarse for one call
		}
	}
	return best
}

func (t operands) bytes() (n int) {
	for _, x := range []*strided.Tensor{t.out, t.a, t.b} {
		n += x.Len() * x.DType().Size()
	}
	return n
}

// check holds the output against a plain loop, which shares no code with the engine.
func (o op) check(t operands) error {
	if t.b == nil {
		t.b = t.a
	}
	var values [3][]float64
	for i, x := range []*strided.Tensor{t.out, t.a, t.b} {
		read := widened[float32]
		if x.DType() == strided.Uint8 {
			read = widened[uint8]
		}
		var err error
		if values[i], err = read(x.Expand(t.out.Shape()...)); err != nil {
			return err
		}
	}
	for i, got := range values[0] {
		want := float64(float32(o.want(values[1][i], values[2][i])))
		if math.IsNaN(got) || math.Abs(got-want) > o.tolerance*math.Abs(want) {
			return fmt.Errorf("element %d is %v, but a plain loop gives %v", i, float32(got), float32(want))
		}
	}
	return nil
}

func widened[T uint8 | float32](t *strided.Tensor) ([]float64, error) {
	elements, err := strided.ToSlice[T](t)
	wide := make([]float64, len(elements))
	for i, x := range elements {
		wide[i] = float64(x)
	}
	return wide, err
}
