package reduce

import "unsafe"

// The reductions.
var (
	Sum       = Op{Name: "Sum", run: foldOnce, main: &foldSum, finish: asFolded, cost: 1}
	Mean      = Op{Name: "Mean", run: average, main: &foldSum, finish: meanOfSum, cost: 1}
	Prod      = Op{Name: "Prod", run: foldOnce, main: &foldProduct, finish: asFolded, cost: 1}
	AMax      = Op{Name: "AMax", run: foldOnce, main: &foldMax, finish: asFolded, cost: 1}
	AMin      = Op{Name: "AMin", run: foldOnce, main: &foldMin, finish: asFolded, cost: 1}
	Any       = Op{Name: "Any", run: foldOnce, main: &foldMax, cost: 1}
	All       = Op{Name: "All", run: foldOnce, main: &foldMin, cost: 1}
	Var       = Op{Name: "Var", run: spread, main: &foldMoments, finish: varianceOfMoments, cost: 1}
	Norm      = Op{Name: "Norm", run: length, main: &foldSquares, finish: rootOfSquares, cost: 1}
	LogSumExp = Op{Name: "LogSumExp", run: logSumExp, main: &foldExp, cost: 4, revisits: true}
	CumSum    = Op{Name: "CumSum", run: runningSum, main: &foldScan, cost: 3, maps: true, ordered: true, serial: true}
	ArgMax    = Op{Name: "ArgMax", run: findExtreme, main: &findMax, finish: asFolded, cost: 2, ordered: true}
	ArgMin    = Op{Name: "ArgMin", run: findExtreme, main: &findMin, finish: asFolded, cost: 2, ordered: true}
)

func foldOnce(p *panel) {
	results := p.results()
	p.fold(p.Op.main, results)
	p.deliver(results)
}

func average(p *panel) {
	results := p.results()
	p.fold(&foldSum, results)
	if p.divideBy(p.population(), results) && p.shrinkOverflows(results) {
		p.foldAdjusted(&foldSum, p.second)
		for line := range p.lines.span { // the others keep their bits, which the order of this sum could change
			if factor := p.value(p.spare, line); factor != 1 {
				p.setValue(results, line, p.value(p.second, line)/p.population()/factor)
			}
		}
	}
	p.deliver(results)
}

// divideBy reports whether some quotient is not finite.
func (p *panel) divideBy(count float64, results unsafe.Pointer) bool {
	p.args.Count = number(count)
	return p.update(&statMean, results)
}

func spread(p *panel) {
	shrunk := p.moments()
	if p.divideBy(max(p.population()-float64(p.Correction), 0), p.result); shrunk {
		p.unscale(p.result)
		p.unscale(p.result)
	}
	p.deliver(p.result)
}

// length gives the Euclidean norm. Lines whose squares overflow or underflow are scaled by a power of two.
func length(p *panel) {
	p.fold(&foldSquares, p.result)
	tiny := p.shrinkage()
	if p.args.Epsilon = number(tiny); p.update(&statRoot, p.result) {
		p.setFactors(p.result, func(sum float64) float64 {
			if sum < tiny {
				return 1 / tiny
			}
			return p.factorFor(sum)
		})
		p.foldAdjusted(&foldSquares, p.result)
		p.update(&statRoot, p.result)
		p.unscale(p.scale)
	}
	p.deliver(p.scale)
}

func logSumExp(p *panel) {
	p.sumExponentials(pass{fold: &foldExp})
	p.update(&statLog, p.result)
	p.deliver(p.result)
}

// sumExponentials shifts each line by its largest element, and does a pass of foldExp.
func (p *panel) sumExponentials(sum pass) {
	p.fold(&foldMax, p.shift)
	p.sweep(sum, p.result)
}

// runningSum starts each tile from zero, and adds the total of those before it, which it keeps in shift.
func runningSum(p *panel) {
	p.zero(p.shift)
	p.pass = pass{fold: &foldScan, emits: true}
	for tile := range p.reduced.tiles {
		if tile > 0 {
			p.foldArrays(&foldSum, p.shift, p.shift, 2, p.pitch)
		}
		p.visit(tile, p.scale)
		p.flush()
	}
}
