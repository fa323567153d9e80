package reduce

import (
	"unsafe"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/internal/ints"
)

// The normalisations. GroupNorm reduces the dims after the channels, and BatchNorm all but the channels.
var (
	Softmax    = Op{Name: "Softmax", run: softmax, main: &foldExp, whole: &asm.WholeSoftmax, cost: 5, maps: true, revisits: true}
	LogSoftmax = Op{Name: "LogSoftmax", run: logSoftmax, main: &foldExp, whole: &asm.WholeLogSoftmax, cost: 5, maps: true, revisits: true}
	LayerNorm  = Op{Name: "LayerNorm", run: layerNorm, main: &mapWeightBias, cost: 4, maps: true, revisits: true}
	RMSNorm    = Op{Name: "RMSNorm", run: rmsNorm, main: &mapWeight, cost: 3, maps: true, revisits: true}
	GroupNorm  = Op{Name: "GroupNorm", run: groupNorm, main: &mapAffine, cost: 4, maps: true, revisits: true, byChannel: true}
	BatchNorm  = Op{Name: "BatchNorm", run: batchNorm, main: &mapAffine, cost: 3, maps: true, byChannel: true}

	// groupsAsLines is GroupNorm for groups of more channels than a panel can have lines, and for many small samples.
	groupsAsLines = Op{Name: "GroupNorm", run: layerNorm, main: &mapWeightBias, cost: 4, maps: true, revisits: true}
)

func softmax(p *panel) {
	if p.doWhole() {
		return
	}
	// The exponentials wait in the output, or in its buffer. If neither can hold them, they are computed twice.
	sum, scale := pass{fold: &foldExp, emits: true}, pass{then: &mapScale, emits: true}
	if !p.ports[output].direct && p.reduced.tiles > 1 {
		sum.emits, scale.fold = false, &foldExp
	}
	p.sumExponentials(sum)
	p.update(&statInvert, p.result)
	p.sweep(scale, p.result)
}

func logSoftmax(p *panel) {
	if p.doWhole() {
		return
	}
	p.sumExponentials(pass{fold: &foldExp})
	p.update(&statLog, p.result)
	p.args.Scale = p.unit()
	p.apply(&mapAffine)
}

// doWhole does all of a panel's passes in one call, if it can. A few columns would not repay
// its start and its end, and the passes give them the same bits.
func (p *panel) doWhole() bool {
	const group = 4 // the rows, or the vectors of columns, that a loop takes together
	if !p.whole || p.columns && p.lines.span < 4*group*p.lanes {
		return false
	}
	a, loops := &p.args, &p.Op.whole[p.isa][p.read]
	p.moveTo(0)
	p.setSize()
	a.X, a.XStride = p.load(input)
	a.Out, a.OutStride = p.target()
	loop, vectors, least := loops.Rows, ints.CeilDiv(p.reduced.length, p.lanes), 1
	switch {
	case p.columns:
		loop, vectors = loops.Columns, group*p.reduced.length
	case vectors <= shortRow && loops.ShortRows != nil:
		loop, vectors, least = loops.ShortRows, group*vectors, group
	}
	if a.Result[0] = p.scratch(&p.terms, 2*vectors*p.exec.VectorBytes()); a.Rows >= least {
		dispatch.Call(loop, a)
	} else { // each row takes the places of a whole group
		x, out, xStride, outStride := a.X, a.Out, a.XStride, a.OutStride
		a.Rows, a.XStride, a.OutStride = group, 0, 0
		for row := range p.lines.span {
			a.X, a.Out = unsafe.Add(x, row*xStride), unsafe.Add(out, row*outStride)
			dispatch.Call(loop, a)
		}
	}
	p.flush()
	return true
}

func layerNorm(p *panel) {
	p.standardize()
	p.apply(&mapWeightBias)
}

func rmsNorm(p *panel) {
	p.fold(&foldSquares, p.result)
	p.args.Count, p.args.Epsilon = number(p.population()), number(p.Epsilon)
	if p.update(&statInverseRoot, p.result) && p.shrinkOverflows(p.result) {
		p.foldAdjusted(&foldSquares, p.result)
		p.restoreScales()
	}
	p.apply(&mapWeight)
}

func groupNorm(p *panel) {
	p.standardize()
	p.normalizeChannels()
}

func batchNorm(p *panel) {
	p.args.Shift, p.args.Count, p.args.Epsilon = p.perLine(mean), number(1), number(p.Epsilon)
	p.update(&statInverseRoot, p.perLine(variance))
	p.normalizeChannels()
}

// normalizeChannels writes the output, for lines that each have a weight and a bias.
func (p *panel) normalizeChannels() {
	p.args.Weight, p.args.Offset = p.perLine(weight), p.perLine(bias)
	p.update(&statWeigh, p.result)
	p.apply(&mapAffine)
}

// population returns how many elements share a mean.
func (p *panel) population() float64 { return float64(p.channels * p.reduced.length) }

// standardize sets each line's shift to its mean, and its scale to 1/sqrt(variance + eps).
func (p *panel) standardize() {
	if p.moments() {
		p.unscale(p.shift)
		p.restoreScales()
	}
}

// moments leaves the lines' values as statSpread does, and reports whether they are those of shrunk
// elements. One pass does, unless a mean is large beside the spread; the next is then taken around that mean.
func (p *panel) moments() (shrunk bool) {
	p.zero(p.offset)
	if p.fold(&foldMoments, p.result); p.centre() {
		return false
	}
	again := func() bool {
		p.foldAdjusted(&foldMoments, p.result)
		return p.centre()
	}
	move(p.spare, p.unit(), p.lines.span*p.Compute.Size())
	if again() || !p.shrinkOverflows(p.result) {
		return false
	}
	if !again() {
		again()
	}
	return true
}

// centre follows a fold of the moments, and reports whether they are sound.
func (p *panel) centre() bool {
	if p.channels > 1 {
		p.pool(p.result)
		p.pool(p.second)
	}
	p.args.Count, p.args.Epsilon = number(p.population()), number(p.Epsilon)
	return !p.update(&statSpread, p.result)
}

// pool gives each channel the sum of its group's values.
func (p *panel) pool(values unsafe.Pointer) {
	a, groups := &p.args, p.lines.span/p.channels
	a.X, a.XStride, a.Result[0] = values, p.channels*p.Compute.Size(), p.scale
	a.N, a.Rows, a.Columns = p.channels, groups, false
	if p.call(&foldSum, p.Compute); p.Compute == f32 {
		repeatEach(array[float32](values, p.lines.span), array[float32](p.scale, groups))
	} else {
		repeatEach(array[float64](values, p.lines.span), array[float64](p.scale, groups))
	}
}

func repeatEach[T any](to, from []T) {
	each := len(to) / len(from)
	for i, x := range from {
		run := to[i*each:][:each]
		for j := range run {
			run[j] = x
		}
	}
}
