package kernels

import (
	"fmt"

	"github.com/stridewise/stridewise/strided"
)

// Tril sets out to x on and below a diagonal of the last two dims, and to zero
// above it. Diagonal 0 is the main one, and higher ones lie to its right. The dtypes must be equal.
func (k *Engine) Tril(out, x *strided.Tensor, diagonal int) error {
	return named("Tril", k.triangle("Tril", out, x, diagonal, true))
}

// Triu is like [Engine.Tril], but keeps what is on and above the diagonal.
func (k *Engine) Triu(out, x *strided.Tensor, diagonal int) error {
	return named("Triu", k.triangle("Triu", out, x, diagonal, false))
}

// bandBytes is the side of the squares along the diagonal that are masked. Beside them, all is kept or all is cleared.
const bandBytes = 512

func (k *Engine) triangle(op string, out, x *strided.Tensor, diagonal int, lower bool) error {
	err := k.check(out, x)
	if err == nil {
		err = sameDType(out, x)
	}
	if err == nil && x.Rank() < 2 {
		err = fmt.Errorf("%w: the input is %v, but needs two dims", strided.ErrShape, shapeOf(x))
	}
	x = snapshot(x, out)
	if err == nil {
		err = resize(out, x.Shape(), x)
	}
	if err == nil {
		x, err = k.apartOrInPlace(x, out)
	}
	if err != nil || out.Len() == 0 {
		return err
	}

	// In row r, the columns from r+edge on are right of the cut.
	rows, columns := x.Dim(-2), x.Dim(-1)
	edge := max(min(diagonal, columns), -rows)
	if lower {
		edge++
	}
	t, band := triangle{k, op, lower}, bandBytes/x.DType().Size()
	for top := 0; top < rows; {
		bottom := min(top+band, rows)
		switch {
		case top+edge >= columns:
			bottom = rows
		case top+edge < 0:
			bottom = max(bottom, min(-edge, rows))
		}
		start, stop := max(min(top+edge, columns), 0), max(min(bottom-1+edge, columns), 0)
		if columns <= 2*band && start < stop { // whole rows make longer runs
			start, stop = 0, columns
		}
		to, from := out.Slice(-2, top, bottom), x.Slice(-2, top, bottom)
		t.keepOrClear(to, from, 0, start, lower)
		t.mask(to.Slice(-1, start, stop), from.Slice(-1, start, stop), top+edge-start)
		t.keepOrClear(to, from, stop, columns, !lower)
		top = bottom
	}
	return nil
}

type triangle struct {
	*Engine
	op    string
	lower bool
}

func (t triangle) keepOrClear(out, x *strided.Tensor, start, stop int, keep bool) {
	if start == stop {
		return
	}
	switch out, x = out.Slice(-1, start, stop), x.Slice(-1, start, stop); {
	case !keep:
		t.exec.Copy(t.op, out, strided.FromBytes(out.DType(), ramp[:], nil, nil, 0))
	case strided.Overlap(out, x) != strided.Identical:
		t.exec.Copy(t.op, out, x)
	}
}

// rampBytes is enough for the longest row of a mask, in any row of a band.
const rampBytes = 3 * bandBytes

// ramp has that many bytes of zeros, of ones, and of zeros again.
var ramp = func() (ramp [3 * rampBytes]byte) {
	for i := range rampBytes {
		ramp[rampBytes+i] = 0xff
	}
	return ramp
}()

// mask selects by the bits, so that it clears NaN too. The cut in the first row is at the given column.
func (t triangle) mask(out, x *strided.Tensor, cut int) {
	if out.Len() == 0 {
		return
	}
	if x.DType() == strided.Complex128 { // wider than any integer
		t.maskLanes(out.Real(), x.Real(), cut)
		t.maskLanes(out.Imag(), x.Imag(), cut)
		return
	}
	t.maskLanes(out, x, cut)
}

func (t triangle) maskLanes(out, x *strided.Tensor, cut int) {
	// Each row sees the ramp one element further back.
	size, step := x.DType().Size(), rampBytes
	if t.lower {
		step *= 2
	}
	lane := integerType(size, false)
	mask := strided.FromBytes(lane, ramp[:], []int{x.Dim(-2), x.Dim(-1)}, []int{-1, 1}, step/size-cut)
	t.exec.Apply(t.op, &bitwiseAnd.Op, lane, out.Bitcast(lane), x.Bitcast(lane), mask)
}
