package reduce

import "github.com/stridewise/stridewise/strided"

// The normalisations. GroupNorm reduces the dims after the channels, and BatchNorm all but the channels.
var (
	Softmax    = Op{Name: "Softmax", run: softmax, first: &foldPeak, cost: 5, maps: true, revisits: true}
	LogSoftmax = Op{Name: "LogSoftmax", run: logSoftmax, first: &foldPeak, cost: 5, maps: true, revisits: true}
	LayerNorm  = Op{Name: "LayerNorm", run: layerNorm, first: &foldMoments, cost: 4, maps: true, revisits: true}
	RMSNorm    = Op{Name: "RMSNorm", run: rmsNorm, first: &foldSquares, cost: 3, maps: true, revisits: true}
	GroupNorm  = Op{Name: "GroupNorm", run: groupNorm, first: &foldMoments, cost: 4, maps: true, revisits: true, byChannel: true}
	BatchNorm  = Op{Name: "BatchNorm", run: batchNorm, first: &mapAffine, cost: 3, maps: true, byChannel: true}
)

func softmax(p *panel) {
	// The exponentials wait in the output, or in its buffer.
	sum, scale := pass{fold: &foldExpOut}, pass{then: &mapScale, rereads: true}
	switch direct, whole := p.ports[output].direct, p.reduced.tiles == 1; {
	case !direct && !whole: // neither can hold them, so they are computed twice
		sum, scale = pass{fold: &foldExp}, pass{fold: &foldExpOut, then: &mapScale}
	case direct && whole && !p.columns && p.kept.length > 1 && p.reduced.length%p.lanes != 0:
		// In place, each row's first load would wait for the part of a vector that the row before it stored.
		sum.aside, scale.aside = true, true
	}
	p.sumExponentials(sum, p.operands[input].ptr != p.operands[output].ptr)
	p.update(&statInvert)
	p.sweep(scale, p.result)
}

func logSoftmax(p *panel) {
	if p.sumExponentials(pass{fold: &foldExp}, true); p.skipsShifts() {
		p.update(&statRebase)
	}
	p.update(&statLog)
	p.args.Scale = p.unit()
	p.apply(&mapAffine)
}

// skipsShifts reports whether lines with a modest peak are shifted by 0, and not by that peak.
func (p *panel) skipsShifts() bool {
	const shortest = 16 // below it, a line's own values cost more than the pass that is saved
	return p.reduced.length >= shortest && foldExpPeak.vector[p.isa][p.read].Columns != nil
}

// sumExponentials sets each line's shift, and does a pass that sums exp(x-shift). While no line has needed a shift,
// a pass that can be repeated goes first, and finds the peaks on its way. Either order gives the same bits.
func (p *panel) sumExponentials(sum pass, repeatable bool) {
	switch {
	case !p.skipsShifts():
		p.fold(&foldPeak, p.shift)
	case repeatable && p.index > 0 && !p.shifted:
		guess := sum
		guess.fold = sum.fold.withPeaks
		p.zero(p.shift)
		p.sweep(guess, p.result)
		if p.chooseShifts(); !p.shifted {
			return
		}
	default:
		p.fold(&foldPeak, p.second)
		p.chooseShifts()
	}
	p.sweep(sum, p.result)
}

func (p *panel) chooseShifts() {
	p.args.Again = 0
	p.update(&statShift)
	p.shifted = p.shifted || p.args.Again != 0
}

func layerNorm(p *panel) {
	p.standardize((*panel).moments, p.reduced.length)
	p.apply(&mapWeightBias)
}

func rmsNorm(p *panel) {
	p.standardize(func(p *panel) { p.fold(&foldSquares, p.result) }, p.reduced.length)
	p.apply(&mapWeight)
}

// standardize sets each line's scale, by passes that leave a sum of count squares in its result.
func (p *panel) standardize(passes func(*panel), count int) {
	p.measure(passes, p.unit())
	if p.inverseRoot(count); p.args.Again != 0 {
		p.remeasure(passes)
		p.restoreScales(count)
	}
}

// inverseRoot sets each line's scale from its result, which is a sum of count squares.
func (p *panel) inverseRoot(count int) {
	p.args.Count, p.args.Epsilon, p.args.Again = number(float64(count)), number(p.Epsilon), 0
	p.update(&statInverseRoot)
}

func batchNorm(p *panel) {
	bytes := p.lines.span * p.Compute.Size()
	copy(array[byte](p.result, bytes), array[byte](p.perLine(variance), bytes))
	p.args.Shift = p.perLine(mean)
	p.inverseRoot(1)
	p.normalizeChannels()
}

// normalizeChannels writes the output, for lines that each have a weight and a bias.
func (p *panel) normalizeChannels() {
	p.args.Weight, p.args.Offset = p.perLine(weight), p.perLine(bias)
	p.update(&statWeigh)
	p.apply(&mapAffine)
}

// groupNorm takes each channel as a line, and pools the moments of a group's channels.
func groupNorm(p *panel) {
	single := p.Compute == strided.Float32
	switch {
	case p.together > 1 && single:
		normalizeLargeGroup[float32](p)
		return
	case p.together > 1:
		normalizeLargeGroup[float64](p)
		return
	case single:
		p.standardize(groupMoments[float32], p.channels*p.reduced.length)
	default:
		p.standardize(groupMoments[float64], p.channels*p.reduced.length)
	}
	p.normalizeChannels()
}

func momentsOf[T float](p *panel) (means, spreads []T) {
	return array[T](p.shift, p.lines.span), array[T](p.result, p.lines.span)
}

// groupMoments is moments for a panel of whole groups.
func groupMoments[T float](p *panel) {
	p.moments()
	means, spreads := momentsOf[T](p)
	for at := 0; at < len(means); at += p.channels {
		var group pool[T]
		group.add(means[at:at+p.channels], spreads[at:at+p.channels], p.reduced.length)
		group.share(means[at:at+p.channels], spreads[at:at+p.channels])
	}
}

// normalizeLargeGroup does a group that takes several panels.
func normalizeLargeGroup[T float](p *panel) {
	first, count := p.index, p.channels*p.reduced.length
	var group pool[T]
	var factor T
	for _, factor = range [...]T{1, T(p.shrinkage())} {
		group = pool[T]{}
		for i := range p.together {
			p.seek(first + i)
			fill(array[T](p.offset, p.lines.span), factor)
			p.measure((*panel).moments, p.offset)
			means, spreads := momentsOf[T](p)
			group.add(means, spreads, p.reduced.length)
		}
		if isFinite(group.spread()) {
			break
		}
	}
	for i := range p.together {
		p.seek(first + i)
		group.share(momentsOf[T](p))
		if p.inverseRoot(count); factor != 1 {
			fill(array[T](p.offset, p.lines.span), factor)
			p.restoreScales(count)
		}
		p.normalizeChannels()
	}
}

// A pool holds the moments of some lines taken together. Their means are measured from the first.
type pool[T float] struct {
	lines, each                int
	origin                     float64
	sum, squares, innerSpreads total
}

// A total adds in blocks, and keeps what joining those rounds away, so that its error does not grow with their number.
type total struct{ block, rounded, lost float64 }

func (t *total) endBlock() {
	next := t.rounded + t.block
	taken := next - t.rounded
	*t = total{rounded: next, lost: t.lost + (t.rounded - (next - taken)) + (t.block - taken)}
}

func (t *total) value() float64 { return t.rounded + (t.lost + t.block) }

func (g *pool[T]) add(means, spreads []T, each int) {
	if g.lines == 0 {
		g.origin, g.each = float64(means[0]), each
	}
	// Blocks are counted from the group's first line, since how it is cut into panels depends on the threads.
	const block = 64
	for len(means) > 0 {
		n := min(len(means), block-g.lines%block)
		sum, squares, inner := g.sum.block, g.squares.block, g.innerSpreads.block
		for i, mean := range means[:n] {
			distance := float64(mean) - g.origin
			sum, squares, inner = sum+distance, squares+distance*distance, inner+float64(spreads[i])
		}
		g.sum.block, g.squares.block, g.innerSpreads.block = sum, squares, inner
		if g.lines += n; g.lines%block == 0 {
			g.sum.endBlock()
			g.squares.endBlock()
			g.innerSpreads.endBlock()
		}
		means, spreads = means[n:], spreads[n:]
	}
}

// spread returns the sum of the squared distances from the mean of the whole.
func (g *pool[T]) spread() T {
	sum := g.sum.value()
	return T(g.innerSpreads.value() + float64(g.each)*max(g.squares.value()-sum*(sum/float64(g.lines)), 0))
}

// share gives lines the moments of the whole.
func (g *pool[T]) share(means, spreads []T) {
	fill(means, T(g.origin+g.sum.value()/float64(g.lines)))
	fill(spreads, g.spread())
}
