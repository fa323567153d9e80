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
	p.fold(&foldPeak, p.shift)
	// The exponentials wait in the output, or in its buffer.
	sum, scale := pass{fold: &foldExpOut}, pass{then: &mapScale, rereads: true}
	switch direct, whole := p.ports[output].direct, p.reduced.tiles == 1; {
	case !direct && !whole: // neither can hold them, so they are computed twice
		sum, scale = pass{fold: &foldExp}, pass{fold: &foldExpOut, then: &mapScale}
	case direct && whole && !p.columns && p.kept.length > 1 && p.reduced.length%p.lanes != 0:
		// In place, each row's first load would wait for the part of a vector that the row before it stored.
		sum.aside, scale.aside = true, true
	}
	p.sweep(sum, p.result)
	p.update(&statInvert)
	p.sweep(scale, p.result)
}

func logSoftmax(p *panel) {
	p.fold(&foldPeak, p.shift)
	p.fold(&foldExp, p.result)
	p.update(&statLog)
	p.args.Scale = p.unit()
	p.apply(&mapAffine)
}

func layerNorm(p *panel) {
	p.moments()
	p.inverseRoot(p.reduced.length)
	p.apply(&mapWeightBias)
}

func rmsNorm(p *panel) {
	p.args.Scale = p.unit()
	p.fold(&foldSquares, p.result)
	p.args.Scale = p.scale
	p.inverseRoot(p.reduced.length)
	p.apply(&mapWeight)
}

// inverseRoot sets each line's scale from its result, which is a sum of count squares.
func (p *panel) inverseRoot(count int) {
	p.args.Count, p.args.Epsilon = number(float64(count)), number(p.Epsilon)
	p.update(&statInverseRoot)
}

func batchNorm(p *panel) {
	bytes := p.lines.span * p.Compute.Size()
	copy(array[byte](p.result, bytes), array[byte](p.perLine(variance), bytes))
	p.args.Shift = p.perLine(mean)
	p.normalizeChannels(1)
}

// normalizeChannels writes the output, for lines that each have a weight and a bias.
func (p *panel) normalizeChannels(count int) {
	p.inverseRoot(count)
	p.args.Weight, p.args.Offset = p.perLine(weight), p.perLine(bias)
	p.update(&statWeigh)
	p.apply(&mapAffine)
}

func groupNorm(p *panel) {
	if p.Compute == strided.Float32 {
		normalizeGroups[float32](p)
	} else {
		normalizeGroups[float64](p)
	}
}

// normalizeGroups takes each channel as a line, and pools the moments of a group's channels.
func normalizeGroups[T float](p *panel) {
	each, first := p.reduced.length, p.index
	values := func() (means, spreads []T) { return array[T](p.shift, p.lines.span), array[T](p.result, p.lines.span) }
	if p.together == 1 {
		p.moments()
		means, spreads := values()
		for at := 0; at < len(means); at += p.channels {
			var group pool[T]
			group.add(means[at:at+p.channels], spreads[at:at+p.channels], each)
			group.share(means[at:at+p.channels], spreads[at:at+p.channels])
		}
		p.normalizeChannels(p.channels * each)
		return
	}
	var group pool[T]
	for i := range p.together {
		p.seek(first + i)
		p.moments()
		means, spreads := values()
		group.add(means, spreads, each)
	}
	for i := range p.together {
		p.seek(first + i)
		group.share(values())
		p.normalizeChannels(p.channels * each)
	}
}

// A pool holds the moments of some lines taken together. Their means are measured from the first.
type pool[T float] struct {
	lines, each           int
	origin, sum           float64
	squares, innerSpreads float64
}

func (g *pool[T]) add(means, spreads []T, each int) {
	if g.lines == 0 {
		g.origin, g.each = float64(means[0]), each
	}
	sum, squares, inner := g.sum, g.squares, g.innerSpreads
	for i, mean := range means {
		distance := float64(mean) - g.origin
		sum, squares, inner = sum+distance, squares+distance*distance, inner+float64(spreads[i])
	}
	g.lines, g.sum, g.squares, g.innerSpreads = g.lines+len(means), sum, squares, inner
}

// share gives lines the moments of the whole.
func (g *pool[T]) share(means, spreads []T) {
	mean := g.sum / float64(g.lines)
	fill(means, T(g.origin+mean))
	fill(spreads, T(g.innerSpreads+float64(g.each)*max(g.squares-g.sum*mean, 0)))
}
