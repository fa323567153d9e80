package fit

import (
	"fmt"
	"slices"
)

// A Goal is what a polynomial should equal between Low and High.
type Goal struct {
	Low, High float64
	// At returns the value wanted at x, and the weight by which an error there is multiplied.
	At func(x Number) (want, weight Number)
}

const (
	samples   = 48 // even, so that none is in the middle, where a goal may be 0/0
	rounds    = 8
	maxDegree = 16
)

// Polynomial returns the polynomial of the lowest degree whose weighted error is
// within the tolerance. Its coefficients have the given bits, and go from the constant up.
func Polynomial(goal Goal, bits int, tolerance float64) []float64 {
	points := goal.sample()
	for degree := range maxDegree + 1 {
		if coefficients, worst := minimax(points, degree, bits); worst <= tolerance {
			return coefficients
		}
	}
	panic(fmt.Sprintf("fit: no polynomial on [%v, %v] is within %v", goal.Low, goal.High, tolerance))
}

// OfDegree returns the best polynomial of a degree; see Polynomial.
func OfDegree(goal Goal, bits, degree int) []float64 {
	coefficients, _ := minimax(goal.sample(), degree, bits)
	return coefficients
}

// A point is one sample of a goal.
type point struct{ x, want, weight Number }

// sample crowds its points towards the ends, where a polynomial strays fastest.
func (g Goal) sample() []point {
	points := make([]point, samples)
	for i := range points {
		t := Of(2*i + 1).Div(2 * samples)
		x := t.Mul(t).Mul(t.Mul(-2).Add(3)).Mul(Of(g.High).Sub(g.Low)).Add(g.Low)
		want, weight := g.At(x)
		points[i] = point{x, want, weight}
	}
	return points
}

// minimax is Lawson's algorithm: least squares, again and again, with more
// emphasis each time on the points that were missed by most. It returns the best round.
func minimax(points []point, degree, bits int) (best []float64, least float64) {
	emphasis := slices.Repeat([]Number{Of(1)}, len(points))
	for range rounds {
		coefficients, worst := leastSquares(points, emphasis, degree, bits), 0.0
		for i, p := range points {
			miss := evaluate(coefficients, p.x).Sub(p.want).Mul(p.weight).Abs()
			emphasis[i], worst = emphasis[i].Mul(miss), max(worst, miss.Float())
		}
		if best == nil || worst < least {
			best, least = coefficients, worst
		}
	}
	return best, least
}

// leastSquares solves the normal equations. It rounds each coefficient as it
// finds it, from the constant up, so that the later ones make up for the rounding.
func leastSquares(points []point, emphasis []Number, degree, bits int) []float64 {
	moments, right := slices.Repeat([]Number{Of(0)}, 2*degree+1), slices.Repeat([]Number{Of(0)}, degree+1)
	for i, p := range points {
		term := emphasis[i].Mul(p.weight).Mul(p.weight)
		for power := range moments {
			moments[power] = moments[power].Add(term)
			if power <= degree {
				right[power] = right[power].Add(term.Mul(p.want))
			}
			term = term.Mul(p.x)
		}
	}
	rows := make([][]Number, degree+1)
	for i := range rows {
		rows[i] = slices.Clone(moments[i : i+degree+1])
	}
	for pivot := degree; pivot > 0; pivot-- {
		for i := range pivot {
			factor := rows[i][pivot].Div(rows[pivot][pivot])
			for j := range pivot {
				rows[i][j] = rows[i][j].Sub(factor.Mul(rows[pivot][j]))
			}
			right[i] = right[i].Sub(factor.Mul(right[pivot]))
		}
	}
	coefficients := make([]float64, degree+1)
	for i, rest := range right {
		for j, c := range coefficients[:i] {
			rest = rest.Sub(rows[i][j].Mul(c))
		}
		coefficients[i] = rest.Div(rows[i][i]).Round(bits)
	}
	return coefficients
}

func evaluate(coefficients []float64, x Number) Number {
	sum := Of(0)
	for _, c := range slices.Backward(coefficients) {
		sum = sum.Mul(x).Add(c)
	}
	return sum
}
