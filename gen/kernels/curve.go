package kernels

import (
	"math"

	"github.com/stridewise/stridewise/gen/fit"
	"github.com/stridewise/stridewise/gen/loop"
	"github.com/stridewise/stridewise/gen/vec"
)

// A curve is a function from 0 up that levels off. It is cut into as
// many pieces as a table has entries, and each lane looks up its piece's polynomial.
type curve struct {
	name string
	at   func(x fit.Number) fit.Number
	// From end on, the function is taken to equal level. It is one of ends, which are for float32 and float64.
	ends       [2]float64
	end, level float64
	// ulps bounds the polynomials' error, relative to the function or, if absolute is set, to 1.
	ulps     float64
	absolute bool
	// direct lets finePieces have polynomials in x itself. Otherwise they are in
	// the distance from the piece's middle, which takes two more steps but rounds less.
	direct bool
	// octaves, if set, is how many widths the pieces have, each twice the last. They must be direct.
	octaves int
	// forNarrow is set if results are rough, which hides the rounding of wider direct pieces.
	forNarrow bool
}

// finePieces is the size of the largest table.
const finePieces = 32

// hasCurves reports whether tables of x's type are large enough for a curve.
func hasCurves(x vec.Value) bool { return x.Func().TableSize(x.Type) > 1 }

// in returns the curve with its end for a format.
func (c curve) in(format floatFormat) curve {
	c.end, c.forNarrow = c.ends[format.digits()/53], format.isRough()
	return c
}

func (c curve) centred(pieces int) bool {
	if c.forNarrow {
		return pieces < 8
	}
	return !c.direct || pieces < finePieces
}

// limit returns a place in the last piece where the function is exactly level.
func (c curve) limit(x vec.Value) float64 {
	pieces := x.Func().TableSize(x.Type)
	return c.position(pieces, float64(pieces-1)) * c.width(pieces)
}

// evaluate returns the function of a, which is from 0 to the limit, or NaN.
func (c curve) evaluate(a vec.Value) vec.Value {
	format, pieces := formatOf(a), a.Func().TableSize(a.Type)
	width := c.width(pieces)
	x, piece := a, a.MulAdd(1/width, format.rounder(0))
	if c.octaves > 0 { // the exponent and the top of the fraction count the pieces
		piece = bitsOf(a.MulAdd(1/width, 2)).Shr(format.fraction - loop.Log2(pieces/c.octaves)).As(a.Type)
	} else if c.centred(pieces) {
		x = piece.Sub(format.rounder(0)).NegMulAdd(width, a)
	}

	polynomials := remember(func() [][]float64 { return c.fit(format, pieces) }, c.name, format, pieces)
	index := piece.Index(pieces)
	coefficient := func(power int) vec.Value { return index.Lookup(func(i int) any { return polynomials[i][power] }) }
	degree := len(polynomials[0]) - 1
	y := coefficient(degree)
	for power := degree - 1; power >= 0; power-- {
		y = y.MulAdd(x, coefficient(power))
	}
	return y
}

// position returns x/width at a place that is counted in pieces, from the middle of the first.
func (c curve) position(pieces int, place float64) float64 {
	if c.octaves == 0 {
		return max(place, 0)
	}
	octave, fraction := math.Modf((place + 0.5) / float64(pieces/c.octaves))
	return math.Ldexp(1+fraction, 1+int(octave)) - 2
}

// width puts the end at the start of the last direct piece, which is constant, or in the
// middle of the last centred one. It has few bits, so that its multiples are exact.
func (c curve) width(pieces int) float64 {
	end := float64(pieces - 1)
	if !c.centred(pieces) {
		end = c.position(pieces, end-0.5)
	}
	return fit.Of(c.end).Div(end).Round(12)
}

// fit returns each piece's coefficients. All have the degree that the hardest piece needs.
func (c curve) fit(format floatFormat, pieces int) [][]float64 {
	terms := 0
	for i := range pieces {
		if goal, known := c.goal(format, pieces, i); goal.At != nil {
			terms = max(terms, len(known)+len(fit.Polynomial(goal, format.digits(), format.tolerance(c.ulps))))
		}
	}
	polynomials := make([][]float64, pieces)
	for i := range polynomials {
		goal, known := c.goal(format, pieces, i)
		rest := make([]float64, terms-len(known))
		if goal.At != nil {
			rest = fit.OfDegree(goal, format.digits(), len(rest)-1)
		}
		polynomials[i] = append(known, rest...)
	}
	return polynomials
}

// goal returns a piece's first coefficient, if that is known, and the goal of its others, if they are not 0.
func (c curve) goal(format floatFormat, pieces, i int) (goal fit.Goal, known []float64) {
	width, last, origin := c.width(pieces), i == pieces-1, 0.0
	if c.centred(pieces) {
		origin = float64(i)
	} else if last {
		return goal, []float64{c.level}
	}
	goal = fit.Goal{
		Low:  (c.position(pieces, float64(i)-0.5) - origin) * width,
		High: (c.position(pieces, min(float64(i)+0.5, float64(pieces-1))) - origin) * width,
	}
	at := func(r fit.Number) (want, weight fit.Number) {
		switch want = c.at(r.Add(origin * width)); {
		case c.absolute && format.isRough(): // the error may be a part of the function, and as much as ever besides
			return want, want.Add(format.ulps(c.ulps) / format.tolerance(c.ulps)).Inverse()
		case c.absolute:
			return want, fit.Of(1)
		}
		return want, want.Inverse()
	}
	if goal.At = at; i > 0 && !last {
		return goal, nil
	}
	// The values at 0 and at the end are exact.
	constant := c.level
	if i == 0 {
		constant = c.at(fit.Of(0)).Float()
	}
	goal.At = func(r fit.Number) (want, weight fit.Number) {
		want, weight = at(r)
		return want.Sub(constant).Div(r), weight.Mul(r)
	}
	return goal, []float64{constant}
}

// rough returns the curve for a narrow result, which is level sooner.
func (c curve) rough(format floatFormat) curve {
	c.octaves = 0
	c.end = remember(func() (end float64) {
		for c.level-c.at(fit.Of(end)).Float() > format.tolerance(0) {
			end += 1.0 / 16
		}
		return end
	}, "end of", c.name, format)
	return c
}

// odd returns the function of x, continued below 0 as an odd one.
func (c curve) odd(x vec.Value) vec.Value {
	format := formatOf(x)
	if c = c.in(format); format.isRough() {
		c = c.rough(format)
	}
	return signedLike(x, c.evaluate(x.Abs().AtMost(c.limit(x))))
}
