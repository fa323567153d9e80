package conv

import "math"

// A method is a way to do the sums.
type method struct {
	// planar puts a row's pixels in a vector's lanes, rather than a pixel's channels.
	planar   bool
	winograd winograd
	// skips marks the axes along which products with padding are left out, which takes weights that are known to be finite.
	skips [2]bool
}

// chooseMethod picks the one that should be quickest. The bank has not been cut.
func (c *call) chooseMethod() {
	const toLookFurther = 2500 // cycles that a call must take for a second estimate to repay itself
	var room [9]method
	least := math.Inf(1)
	for i, m := range c.methods(room[:0]) {
		if cycles := toStartCall + c.cycles(m); cycles < least {
			c.method, least = m, cycles
		}
		if tried := float64(i + 1); least < toStartCall+tried*tried*toLookFurther {
			break
		}
	}
	const cyclesPerNano = 3
	c.nanos = int(min(least/cyclesPerNano, math.MaxInt32))
}

// methods appends those that can do the call, the likeliest first.
func (c *call) methods(all []method) []method {
	all = append(all, method{})
	if w := winogradFor(&c.Problem, &c.bank); w.applies() && c.keepsErrorBound() {
		all = append(all, method{winograd: w})
	}
	if c.loops.Planar != nil {
		all = append(all, method{planar: true})
	}
	for axis := range len(winograd{}) {
		a := &c.Axes[axis]
		over := a.overhang()
		// Every output must have a tap that meets an input.
		skips := c.maySkipPadding() && !c.suitsDepthwise() && over > 0 && over < a.span(1) && a.In >= a.Dilation
		for _, m := range all {
			if s := m.winograd[axis]; s != s.Smaller() { // smaller tiles read fewer of the weights' points
				m.winograd[axis] = s.Smaller()
				all = append(all, m)
			} else if skips && !m.planar && !m.winograd.applies() {
				m.skips[axis] = true
				all = append(all, m)
			}
		}
	}
	return all
}

func (c *call) cycles(m method) float64 {
	switch {
	case m.planar:
		return c.planarCycles()
	case m.winograd.applies():
		return c.winogradCycles(m.winograd)
	}
	return c.directCycles(m.skips)
}
