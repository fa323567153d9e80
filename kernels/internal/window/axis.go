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
	return a.In == a.Out && a.period == 0 && (a.Sampling != Pool || a.Kernel == 1 && a.Before == 0 && (a.Stride == 1 || a.In == 1))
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

// isThin reports whether a loop can take the taps of each window as its outer ones:
// they are few, there is at least one, and one alone has all the weight.
func (a *Axis) isThin() bool {
	for _, at := range [...]int{0, a.Out - 1} {
		var w asm.Window
		if a.Window(&w, at); w.Count == 0 || w.Count == 1 && w.Float64[0] != 1 {
			return false
		}
	}
	return a.Dilation <= 1 && a.taps() <= asm.MaxOuterTaps
}

// skips reports whether neighbouring outputs are more than one input apart.
func (a *Axis) skips() bool {
	return a.Stride > 1 || a.Sampling != Pool && a.In > cmp.Or(a.period, a.Out)
}

// Window sets w to the taps of an output. An empty window's First means nothing.
func (a *Axis) Window(w *asm.Window, at int) {
	in, out := uint64(a.In), uint64(a.Out)
	switch a.Sampling {
	case Pool:
		a.poolWindow(w, at)
	case Nearest:
		first, _ := mulDiv(uint64(at), in, 0, out)
		set(w, first, 1, 1, 0)
	case repeated:
		set(w, at%a.period*a.In/a.period, 1, 1, 0)
	case Corners:
		first, fraction := mulDiv(uint64(at), in-1, 0, max(out-1, 1))
		a.between(w, first, fraction)
	case Centers:
		next, fraction := mulDiv(2*uint64(at)+1, in, out, 2*out)
		a.between(w, next-1, fraction)
	}
}

// mulDiv returns the whole part and the fraction of (a*b + c) / d, with no overflow on the way.
func mulDiv(a, b, c, d uint64) (whole int, fraction float64) {
	high, low := bits.Mul64(a, b)
	low, carry := bits.Add64(low, c, 0)
	quotient, remainder := bits.Div64(high+carry, low, d)
	return int(quotient), float64(remainder) / float64(d)
}

// between leaves out a tap without weight, lest its NaN spread.
func (a *Axis) between(w *asm.Window, first int, fraction float64) {
	if first < 0 || first == a.In-1 || fraction == 0 {
		set(w, max(first, 0), 1, 1, 0)
	} else {
		set(w, first, 2, 1-fraction, fraction)
	}
}

func set(w *asm.Window, first, count int, head, rest float64) {
	w.First, w.Count = first, count
	w.Float32[0], w.Float32[1], w.Float64[0], w.Float64[1] = float32(head), float32(rest), head, rest
}

func (a *Axis) poolWindow(w *asm.Window, at int) {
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

// isInterior reports whether some outputs are of a pool, and have all their taps.
func (a *Axis) isInterior(first, count int) bool {
	return a.Sampling == Pool && a.start(first) >= 0 && a.start(first+count-1)+a.reach() <= int64(a.In)
}

// Alike returns how many outputs of a pool, from the given one on, are known to have windows of one form.
func (a *Axis) Alike(at int) int {
	if !a.isInterior(at, 1) {
		return 1
	}
	return int(min((int64(a.In)-a.reach()-a.start(at))/a.Stride+1, int64(a.Out-at)))
}

// source returns a stretch of the input, never empty, that holds the taps of some outputs.
func (a *Axis) source(first, count int) (start, length int) {
	low, high := int64(0), int64(a.In)
	if a.Sampling == Pool {
		low, high = a.start(first), a.start(first+count-1)+a.reach()
	} else if a.Sampling != repeated {
		var head, last asm.Window
		a.Window(&head, first)
		a.Window(&last, first+count-1)
		low, high = int64(head.First), int64(last.First+last.Count)
	}
	start = int(min(max(low, 0), int64(a.In-1)))
	return start, max(int(min(max(high, 0), int64(a.In)))-start, 1)
}

// longestSource returns a bound on the length of source, for that many outputs anywhere.
func (a *Axis) longestSource(count int) int {
	if count == a.Out || a.Sampling == repeated {
		_, length := a.source(0, count)
		return length
	}
	if a.Sampling == Pool {
		return int(min(int64(count-1)*a.Stride+a.reach(), int64(a.In)))
	}
	// No sampling steps further than In/(Out-1).
	steps, _ := mulDiv(uint64(count-1), uint64(a.In), uint64(a.Out-2), uint64(a.Out-1))
	return min(steps+a.taps(), a.In)
}
