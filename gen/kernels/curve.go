package kernels

import (
	"math"

	"github.com/stridewise/stridewise/gen/fit"
	"github.com/stridewise/stridewise/gen/loop"
	"github.com/stridewise/stridewise/gen/vec"
)

// A curve is a float32 function from 0 up that levels off. It is cut into as
// many pieces as a table has entries, and each lane looks up its piece's polynomial.
type curve struct {
	name string
	at   func(x fit.Number) fit.Number
	// From end on, the function is taken to equal level.
	end, level float64
	// ulps bounds the polynomials' error, relative to the function or, if absolute is set, to 1.
	ulps     float64
	absolute bool
	// direct lets finePieces have polynomials in x itself. Otherwise they are in
	// the distance from the piece's middle, which takes two more steps but rounds less.
	direct bool
	// octaves, if set, is how many widths the pieces have, each twice the last. They must be direct.
	octaves int
}

// finePieces is the size of the largest table.
const finePieces = 32

func (c curve) centred(pieces int) bool { return !c.direct || pieces < finePieces }

// evaluate returns the function of a, which is not negative. It also returns a, limited to where the function is level.
func (c curve) evaluate(a vec.Value) (y, limited vec.Value) {
	format, pieces := formatOf(a), a.Func().TableSize(a.Type)
	width := c.width(pieces)
	limited = a.AtMost(c.position(pieces, float64(pieces-1)) * width)

	x, piece := limited, limited.MulAdd(1/width, format.rounder(0))
	if c.octaves > 0 { // the exponent and the top of the fraction count the pieces
		piece = bitsOf(limited.MulAdd(1/width, 2)).Shr(format.fraction - loop.Log2(pieces/c.octaves)).As(a.Type)
	} else if c.centred(pieces) {
		x = piece.Sub(format.rounder(0)).NegMulAdd(width, limited)
	}

	polynomials := remember(func() [][]float64 { return c.fit(format, pieces) }, c.name, pieces)
	index := piece.Index(pieces)
	coefficient := func(power int) vec.Value { return index.Lookup(func(i int) any { return polynomials[i][power] }) }
	degree := len(polynomials[0]) - 1
	y = coefficient(degree)
	for power := degree - 1; power >= 0; power-- {
		y = y.MulAdd(x, coefficient(power))
	}
	return y, limited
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

// fit returns each piece's coefficients, padded to one degree.
func (c curve) fit(format floatFormat, pieces int) [][]float64 {
	polynomials, terms := make([][]float64, pieces), 0
	for i := range polynomials {
		polynomials[i] = c.fitPiece(format, pieces, i)
		terms = max(terms, len(polynomials[i]))
	}
	for i, p := range polynomials {
		polynomials[i] = append(p, make([]float64, terms-len(p))...)
	}
	return polynomials
}

func (c curve) fitPiece(format floatFormat, pieces, i int) []float64 {
	width, last, origin := c.width(pieces), i == pieces-1, 0.0
	if c.centred(pieces) {
		origin = float64(i)
	} else if last {
		return []float64{c.level}
	}
	goal := fit.Goal{
		Low:  (c.position(pieces, float64(i)-0.5) - origin) * width,
		High: (c.position(pieces, min(float64(i)+0.5, float64(pieces-1))) - origin) * width,
	}
	at := func(r fit.Number) (want, weight fit.Number) {
		if want = c.at(r.Add(origin * width)); c.absolute {
			return want, fit.Of(1)
		}
		return want, want.Inverse()
	}
	if goal.At = at; i > 0 && !last {
		return fit.Polynomial(goal, format.digits(), format.ulps(c.ulps))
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
	return append([]float64{constant}, fit.Polynomial(goal, format.digits(), format.ulps(c.ulps))...)
}

// odd returns the function of x, continued below 0 as an odd one.
func (c curve) odd(x vec.Value) vec.Value {
	y, _ := c.evaluate(x.Abs())
	return withSignOf(x, y)
}
