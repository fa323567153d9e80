package kernels

import (
	"fmt"

	"github.com/stridewise/stridewise/strided"
)

// Fuse sets out to a chain's formula on the inputs, which broadcast, in one pass
// over memory. It runs all the steps on one small tile before it goes on to the next.
//
// The inputs and the output may have any real dtype. Steps compute in float32, or in
// float64 if the output is that or the inputs promote to it, and give the same bits
// as the engine's own ops on that dtype. The last result is converted as by [Engine.Copy].
func (k *Engine) Fuse(out *strided.Tensor, chain *Chain, in ...*strided.Tensor) error {
	if err := k.checkFuse(out, chain, in); err != nil {
		return named("Fuse", err)
	}
	compute := strided.Float32
	// The only error is for integers with no common type, which need none here.
	if inputs, _ := resultType(in...); inputs == strided.Float64 || out.DType() == strided.Float64 {
		compute = strided.Float64
	}
	program := chain.programFor(k.exec.ISA, compute, out, in)
	if !isSettled(out, in) {
		before := *out
		settled, err := k.settle(out, &before, in)
		if err != nil {
			return named("Fuse", err)
		}
		in = settled[:len(in)]
	}
	k.exec.Run(program, out, in...)
	return nil
}

func (k *Engine) checkFuse(out *strided.Tensor, chain *Chain, in []*strided.Tensor) error {
	if err := chain.Err(); err != nil {
		return err
	}
	if len(in) != chain.inputs {
		return fmt.Errorf("%w: the chain takes %d inputs, but was given %d", strided.ErrInvalid, chain.inputs, len(in))
	}
	if err := k.check(out, in...); err != nil {
		return err
	}
	if out.DType().Kind() == strided.KindComplex {
		return fmt.Errorf("%w: the output is %v, which is not real", strided.ErrDType, out.DType())
	}
	return allReal(in)
}
