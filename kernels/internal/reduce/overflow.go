package reduce

import (
	"math"
	"unsafe"
)

// A sum, or a sum of squares, overflows long before a mean, a variance or the normalised
// values do. A line in which it did is folded again, with its elements shrunk by a power of
// two. Each line's factor is kept in the panel's spare array. A factor of 1 changes no bit.

func isFinite[T float](x T) bool { return math.Abs(float64(x)) < math.Inf(1) }

// shrinkage keeps both the largest square finite, and those that matter beside an overflowing sum normal.
func (p *panel) shrinkage() float64 {
	if p.Compute == f32 {
		return 0x1p-100
	}
	return 0x1p-700
}

func (p *panel) factorFor(sum float64) float64 {
	if isFinite(sum) {
		return 1
	}
	return p.shrinkage()
}

// setFactors clears the offsets, and chooses each line's factor by its sum. It reports whether any is not 1.
func (p *panel) setFactors(sums unsafe.Pointer, choose func(sum float64) float64) (some bool) {
	p.zero(p.offset)
	for line := range p.lines.span {
		factor := choose(p.value(sums, line))
		p.setValue(p.spare, line, factor)
		some = some || factor != 1
	}
	return some
}

func (p *panel) shrinkOverflows(sums unsafe.Pointer) bool { return p.setFactors(sums, p.factorFor) }

// foldAdjusted is fold for the elements times their line's factor, plus its offset.
func (p *panel) foldAdjusted(s *step, results unsafe.Pointer) {
	p.zero(p.shift)
	p.args.Scale = p.spare
	p.sweep(pass{fold: s, adjusts: true}, results)
	p.args.Scale = p.scale
}

// unscale divides each line's value by its factor.
func (p *panel) unscale(values unsafe.Pointer) {
	for line := range p.lines.span {
		p.setValue(values, line, p.value(values, line)/p.value(p.spare, line))
	}
}

// restoreScales sets the scale of each shrunk line from its result, which is a sum of squares.
func (p *panel) restoreScales() {
	for line := range p.lines.span {
		if factor := p.value(p.spare, line); factor != 1 {
			deviation := math.Sqrt(p.value(p.result, line)/p.population()) / factor
			p.setValue(p.scale, line, 1/math.Hypot(deviation, math.Sqrt(p.Epsilon)))
		}
	}
}
