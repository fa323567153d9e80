package reduce

import "github.com/stridewise/stridewise/strided"

// The reductions.
var (
	Sum       = Op{Name: "Sum", run: foldOnce, first: &foldSum, cost: 1}
	Mean      = Op{Name: "Mean", run: average, first: &foldSum, cost: 1}
	Prod      = Op{Name: "Prod", run: foldOnce, first: &foldProduct, cost: 1}
	AMax      = Op{Name: "AMax", run: foldOnce, first: &foldMax, cost: 1}
	AMin      = Op{Name: "AMin", run: foldOnce, first: &foldMin, cost: 1}
	Any       = Op{Name: "Any", run: foldOnce, first: &foldMax, cost: 1}
	All       = Op{Name: "All", run: foldOnce, first: &foldMin, cost: 1}
	Var       = Op{Name: "Var", run: spread, first: &foldMoments, cost: 1}
	Norm      = Op{Name: "Norm", run: length, first: &foldSquares, cost: 1}
	LogSumExp = Op{Name: "LogSumExp", run: logSumExp, first: &foldMax, cost: 4, revisits: true}
	CumSum    = Op{Name: "CumSum", run: runningSum, first: &foldScan, cost: 3, maps: true, ordered: true, serial: true}
)

func foldOnce(p *panel) {
	if p.ports[output].direct {
		p.fold(p.Op.first, p.perLine(output))
		return
	}
	p.fold(p.Op.first, p.result)
	p.deliver(p.result)
}

func average(p *panel) {
	p.fold(&foldSum, p.result)
	p.divideBy(float64(p.reduced.length))
	p.deliver(p.result)
}

func (p *panel) divideBy(count float64) {
	p.args.Count = number(count)
	p.update(&statMean)
}

func spread(p *panel) {
	p.measure((*panel).moments, p.unit())
	overflows := p.args.Again != 0
	if overflows {
		p.remeasure((*panel).moments)
	}
	if p.divideBy(max(float64(p.reduced.length)-float64(p.Correction), 0)); overflows {
		p.restoreVariances()
	}
	p.deliver(p.result)
}

// moments leaves each line's mean in shift, and the sum of its squared distances
// from that in result. One pass does, unless a mean is large beside the spread.
func (p *panel) moments() {
	a := &p.args
	p.zero(p.shift)
	p.fold(&foldMoments, p.result)
	a.Count, a.Again = number(float64(p.reduced.length)), 0
	if p.update(&statRecentre); a.Again != 0 {
		p.fold(&foldMoments, p.result)
	}
	a.Again = 0
	p.update(&statSpread)
}

// length gives the Euclidean norm. Lines whose squares overflow or underflow are scaled by a power of two.
func length(p *panel) {
	a, scale := &p.args, 0x1p100
	if p.Compute == strided.Float64 {
		scale = 0x1p700
	}
	a.Scale = p.unit()
	p.fold(&foldSquares, p.result)
	a.Scale, a.Count, a.Epsilon, a.Again = p.scale, number(scale), number(1/scale), 0
	if p.update(&statRescale); a.Again != 0 {
		p.fold(&foldSquares, p.result)
	}
	p.update(&statRoot)
	p.deliver(p.result)
}

func logSumExp(p *panel) {
	p.fold(&foldMax, p.shift)
	p.fold(&foldExp, p.result)
	p.update(&statLog)
	p.deliver(p.result)
}

// runningSum starts each tile from zero, and adds the total of those before it, which it keeps in shift.
func runningSum(p *panel) {
	p.zero(p.shift)
	p.pass = pass{fold: &foldScan}
	for tile := range p.reduced.tiles {
		if tile > 0 {
			p.foldArrays(&foldSum, p.shift, p.shift, 2, p.pitch)
		}
		p.visit(tile, p.scale)
		p.flush()
	}
}
