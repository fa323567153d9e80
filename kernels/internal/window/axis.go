package window

import (
	"cmp"
	"fmt"
	"math/bits"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/strided"
)

// Sampling says where along an axis an output's taps lie.
type Sampling uint8

// The samplings.
const (
	Pool     Sampling = iota // a kernel that moves by a stride
	Nearest                  // the element in which the output starts
	Centers                  // the two elements around the output's center
	Corners                  // the same, with the first and the last elements aligned
	repeated                 // Nearest, over and over
)

// maxSpan bounds a pool's padding and the reach of its kernel, so that their sums cannot overflow.
const maxSpan = 1 << 60

// An Axis is one spatial dim, with its sizes in the input and in the output.
type Axis struct {
	Sampling
	In, Out int
	period  int // the outputs in each repeat
	least   int // the length of the shortest source, which may have to fill a vector

	// The rest is for a Pool.
	Kernel, Stride, Dilation, Before, After int64
	CountPadding                            bool // whether padding counts in an average
}

// Measure sets the size of a pool's output, and brings the numbers that then do not matter within range.
// With ceil, a last window may hang over the end.
func (a *Axis) Measure(ceil bool) error {
	if a.Kernel == 1 {
		a.Dilation = 1
	}
	if max(a.Before, a.After) > maxSpan || a.Kernel-1 > maxSpan/a.Dilation {
		return fmt.Errorf("%w: a kernel of %d with a dilation of %d, in padding of %d and %d", strided.ErrTooLarge, a.Kernel, a.Dilation, a.Before, a.After)
	}
	a.Stride = min(a.Stride, 4*maxSpan)
	slack, out := a.Before+int64(a.In)+a.After-a.reach(), int64(0)
	if slack >= 0 {
		out = slack/a.Stride + 1
	}
	if ceil && slack > -a.Stride && slack%a.Stride != 0 && out*a.Stride < a.Before+int64(a.In) {
		out++
	}
	switch {
	case out == 0:
		return fmt.Errorf("%w: a window of %d does not fit a size of %d with padding of %d and %d", strided.ErrShape, a.reach(), a.In, a.Before, a.After)
	case out > strided.MaxBytes:
		return fmt.Errorf("%w: %d windows", strided.ErrTooLarge, out)
	}
	a.Out = int(out)
	return nil
}

// reach returns the distance from a pool's first tap to just past its last.
func (a *Axis) reach() int64 { return (a.Kernel-1)*a.Dilation + 1 }

// isIdentity reports whether each output is the input in the same place.
func (a *Axis) isIdentity() bool {
	if a.In != a.Out || a.Sampling != Pool {
		return a.In == a.Out && a.period == 0
	}
	return a.Kernel == 1 && a.Before == 0 && a.Stride == 1 || a.In == 1 && a.isFull() && (a.Kernel == 1 || !a.CountPadding)
}

// Spacing returns the distance between taps.
func (a *Axis) Spacing() int {
	if a.Sampling != Pool {
		return 1
	}
	return int(min(a.Dilation, int64(a.In)))
}

// taps returns the most that a window has.
func (a *Axis) taps() int {
	switch a.Sampling {
	case Pool:
		return int(min(a.Kernel, int64((a.In-1)/a.Spacing()+1)))
	case Nearest, repeated:
		return 1
	}
	return min(a.In, 2)
}

// isFull reports whether every window is known to have a tap.
func (a *Axis) isFull() bool {
	return a.Sampling != Pool || a.Dilation <= int64(a.In) && a.Before < a.reach() && a.start(a.Out-1) < int64(a.In)
}

// overlaps reports whether most inputs are read for several outputs.
func (a *Axis) overlaps() bool {
	return a.Sampling == Pool && a.Kernel > a.Stride || a.Sampling != Pool && a.Out > a.In
}

// skips reports whether neighbouring outputs are more than one input apart.
func (a *Axis) skips() bool {
	return a.Stride > 1 || a.Sampling != Pool && a.In > cmp.Or(a.period, a.Out)
}

// windows sets the taps of the outputs from first on, counted from an origin in the input. An empty window starts there.
func (a *Axis) windows(windows []asm.Window, first, origin int) {
	if a.Sampling == Pool {
		for i := range windows {
			w := &windows[i]
			a.PoolWindow(w, first+i)
			if w.First -= origin; w.Count == 0 {
				w.First = 0
			}
		}
		return
	}
	// Output i lies at (i*step + start) / unit, which is kept as a whole part and a remainder.
	step, start, unit := a.ratio()
	whole, rest := mulDiv(uint64(first), step, start, unit)
	strides, more, share := int(step/unit), step%unit, 1/float64(unit)
	if a.Sampling == Centers {
		whole--
	}
	sampling, in := a.Sampling, a.In
	for i := range windows {
		// A tap without weight is left out, lest its NaN spread.
		switch w := &windows[i]; {
		case sampling == repeated:
			set(w, whole%in, 1, 1, 0)
		case sampling == Nearest || whole < 0 || whole == in-1 || rest == 0:
			set(w, max(whole, 0)-origin, 1, 1, 0)
		default:
			set(w, whole-origin, 2, float64(int64(unit-rest))*share, float64(int64(rest))*share)
		}
		whole, rest = whole+strides, rest+more
		if rest >= unit {
			whole, rest = whole+1, rest-unit
		}
	}
}

// ratio says where the outputs of a resizing lie. For Centers, that is one input too far.
func (a *Axis) ratio() (step, start, unit uint64) {
	in, out := uint64(a.In), uint64(cmp.Or(a.period, a.Out))
	switch a.Sampling {
	case Corners:
		return in - 1, 0, max(out-1, 1)
	case Centers:
		return 2 * in, in + out, 2 * out
	}
	return in, 0, out
}

// cycle returns the outputs after which the windows repeat, further along the input.
func (a *Axis) cycle() int {
	if a.Sampling == Pool {
		return 1
	}
	divisor, _, unit := a.ratio()
	for rest := unit; rest != 0; {
		divisor, rest = rest, divisor%rest
	}
	return int(min(unit/divisor, uint64(a.Out)))
}

// mulDiv returns the quotient and the remainder of (a*b + c) / d, with no overflow on the way.
func mulDiv(a, b, c, d uint64) (quotient int, remainder uint64) {
	high, low := bits.Mul64(a, b)
	low, carry := bits.Add64(low, c, 0)
	whole, remainder := bits.Div64(high+carry, low, d)
	return int(whole), remainder
}

func set(w *asm.Window, first, count int, head, rest float64) {
	w.First, w.Count = first, count
	w.Float32[0], w.Float32[1], w.Float64[0], w.Float64[1] = float32(head), float32(rest), head, rest
}

// PoolWindow sets w to the taps of one output of a pool. An empty window's First means nothing.
func (a *Axis) PoolWindow(w *asm.Window, at int) {
	start := a.start(at)
	tapsBefore := func(position int64) int64 {
		distance := max(position-start, 0)
		if a.Dilation > 1 {
			distance = (distance + a.Dilation - 1) / a.Dilation
		}
		return min(distance, a.Kernel)
	}
	skipped := tapsBefore(0)
	count := tapsBefore(int64(a.In)) - skipped
	divisor := count
	if a.CountPadding {
		divisor = tapsBefore(int64(a.In) + a.After)
	}
	weight := 1 / float64(max(divisor, 1))
	set(w, int(start+skipped*a.Dilation), int(count), weight, weight)
}

// start returns where a pool's window would start if padding were part of the input.
func (a *Axis) start(at int) int64 { return int64(at)*a.Stride - a.Before }

// Alike returns how many outputs of a pool, from the given one on, are known to have windows of one form.
func (a *Axis) Alike(at int) int {
	if a.start(at) < 0 || a.start(at)+a.reach() > int64(a.In) {
		return 1
	}
	return int(min((int64(a.In)-a.reach()-a.start(at))/a.Stride+1, int64(a.Out-at)))
}

// source returns a stretch of the input, never empty, that holds the taps of some outputs.
func (a *Axis) source(first, count int) (start, length int) {
	low, high := int64(0), int64(a.In)
	if a.Sampling == Pool {
		low, high = a.start(first), a.start(first+count-1)+a.reach()
	} else if a.Sampling != repeated && count < a.Out {
		var ends [2]asm.Window
		a.windows(ends[:1], first, 0)
		a.windows(ends[1:], first+count-1, 0)
		low, high = int64(ends[0].First), int64(ends[1].First+ends[1].Count)
	}
	start = int(min(max(low, 0), int64(a.In-a.least)))
	return start, max(int(min(max(high, 0), int64(a.In)))-start, a.least)
}

// longestSource returns a bound on the length of source, for that many outputs anywhere.
func (a *Axis) longestSource(count int) int {
	if count == a.Out || a.Sampling == repeated {
		_, length := a.source(0, count)
		return length
	}
	if a.Sampling == Pool {
		return max(int(min(int64(count-1)*a.Stride+a.reach(), int64(a.In))), a.least)
	}
	// No sampling steps further than In/(Out-1).
	steps, _ := mulDiv(uint64(count-1), uint64(a.In), uint64(a.Out-2), uint64(a.Out-1))
	return max(min(steps+a.taps(), a.In), a.least)
}
