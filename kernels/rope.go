package kernels

import (
	"fmt"
	"slices"

	"github.com/stridewise/stridewise/kernels/internal/rope"
	"github.com/stridewise/stridewise/strided"
)

// Rope applies a rotary position embedding. It turns each pair (a, b) in the last
// dim of x into (a*cos - b*sin, b*cos + a*sin). The pairs are neighbours if
// interleaved is set; otherwise a is in the dim's first half, and b in its second.
//
// The tables cos and sin broadcast to the shape of x with its last dim halved.
// All operands are floats, of any dtypes. In place, it costs nothing more.
func (k *Engine) Rope(out, x, cos, sin *strided.Tensor, interleaved bool) error {
	return named("Rope", k.rope(out, x, cos, sin, interleaved))
}

func (k *Engine) rope(out, x, cos, sin *strided.Tensor, interleaved bool) error {
	if err := k.check(out, x, cos, sin); err != nil {
		return err
	}
	compute, err := floatComputeType(out, x, cos, sin)
	if err == nil {
		err = checkRopeShapes(x, cos, sin)
	}
	if err != nil {
		return err
	}
	x, cos, sin = snapshot(x, out), snapshot(cos, out), snapshot(sin, out)
	if err := resize(out, x.Shape(), x); err != nil || out.Len() == 0 {
		return err
	}
	if x, err = k.apartOrInPlace(x, out); err != nil {
		return err
	}
	if err = k.allApart(out, &cos, &sin); err == nil {
		rope.Run(k.exec, compute, interleaved, out, x, cos, sin)
	}
	return err
}

func checkRopeShapes(x, cos, sin *strided.Tensor) error {
	if x.Rank() == 0 || x.Dim(-1)%2 != 0 {
		return fmt.Errorf("%w: the input is %v, but needs a last dim of even size", strided.ErrShape, shapeOf(x))
	}
	half := x.Shape()
	half[len(half)-1] /= 2
	for i, table := range [...]*strided.Tensor{cos, sin} {
		if !expandsTo(table, half) {
			return fmt.Errorf("%w: input %d is %v, which does not broadcast to %v", strided.ErrShape, i+2, shapeOf(table), slices.Clone(half))
		}
	}
	return nil
}
