package reduce

import (
	"math"
	"unsafe"

	"github.com/stridewise/stridewise/strided"
)

// The squares of large numbers overflow long before their variance, or their normalised
// values, do. A line in which they did is measured again, with its elements shrunk by a
// power of two. Each line's factor is kept in the panel's offset, which is free until the map.

func isFinite[T float](x T) bool { return math.Abs(float64(x)) < math.Inf(1) }

// shrinkage keeps both the largest square finite, and those that matter beside an overflowing sum normal.
func (p *panel) shrinkage() float64 {
	if p.Compute == strided.Float32 {
		return 0x1p-90
	}
	return 0x1p-700
}

// value and setValue reach one element of an array of the lines' values.
func (p *panel) value(values unsafe.Pointer, line int) float64 {
	if p.Compute == strided.Float32 {
		return float64(*element[float32](values, line))
	}
	return *element[float64](values, line)
}

func (p *panel) setValue(values unsafe.Pointer, line int, x float64) {
	if p.Compute == strided.Float32 {
		*element[float32](values, line) = float32(x)
	} else {
		*element[float64](values, line) = x
	}
}

// measure runs passes that leave each line's sum of squares in result, on elements times the given factors.
func (p *panel) measure(passes func(*panel), factors unsafe.Pointer) {
	p.args.Scale = factors
	passes(p)
	p.args.Scale = p.scale
}

// remeasure runs the passes again, and shrinks the lines whose result was not finite.
func (p *panel) remeasure(passes func(*panel)) {
	for line := range p.lines.span {
		if p.setValue(p.offset, line, 1); !isFinite(p.value(p.result, line)) {
			p.setValue(p.offset, line, p.shrinkage())
		}
	}
	p.measure(passes, p.offset)
}

// restoreScales sets the shift and the scale of each shrunk line, whose result is a sum of count squares.
func (p *panel) restoreScales(count int) {
	for line := range p.lines.span {
		if factor := p.value(p.offset, line); factor != 1 {
			deviation := math.Sqrt(p.value(p.result, line)/float64(count)) / factor
			p.setValue(p.scale, line, 1/math.Hypot(deviation, math.Sqrt(p.Epsilon)))
			p.setValue(p.shift, line, p.value(p.shift, line)/factor)
		}
	}
}

// restoreVariances undoes the shrinking in each line's result.
func (p *panel) restoreVariances() {
	for line := range p.lines.span {
		factor := p.value(p.offset, line)
		p.setValue(p.result, line, p.value(p.result, line)/factor/factor)
	}
}
