package fit

import "sync"

// These sum power series, and so suit arguments of modest size.

// series sums terms from the first on. Term n is the one before it times ratio(n).
func series(term Number, ratio func(n int) Number) Number {
	sum := term
	for n := 1; !term.negligibleBeside(sum); n++ {
		term = term.Mul(ratio(n))
		sum = sum.Add(term)
	}
	return sum
}

var (
	// Pi returns π.
	Pi = sync.OnceValue(func() Number { return Atan(Of(1)).Mul(4) })
	// Ln2 returns the natural logarithm of 2.
	Ln2 = sync.OnceValue(func() Number { return Log(Of(2)) })
)

// Exp returns e**x.
func Exp(x Number) Number { return series(Of(1), func(n int) Number { return x.Div(n) }) }

// Log returns the natural logarithm of x.
func Log(x Number) Number { return Atanh(x.Sub(1).Div(x.Add(1))).Mul(2) }

// Tanh returns the hyperbolic tangent of x.
func Tanh(x Number) Number {
	e := Exp(x.Mul(2))
	return e.Sub(1).Div(e.Add(1))
}

// Atanh returns the inverse hyperbolic tangent of x.
func Atanh(x Number) Number {
	square := x.Mul(x)
	return series(x, func(n int) Number { return square.Mul(2*n - 1).Div(2*n + 1) })
}

// Sin returns the sine of x.
func Sin(x Number) Number {
	square := x.Mul(x)
	return series(x, func(n int) Number { return square.Div(-2 * n * (2*n + 1)) })
}

// Atan returns the arctangent of x, by Euler's series.
func Atan(x Number) Number {
	first := x.Div(x.Mul(x).Add(1))
	ratio := first.Mul(x)
	return series(first, func(n int) Number { return ratio.Mul(2 * n).Div(2*n + 1) })
}

// Erf returns the error function of x.
func Erf(x Number) Number {
	square := x.Mul(x)
	sum := series(x, func(n int) Number { return square.Mul(1 - 2*n).Div(n * (2*n + 1)) })
	return sum.Mul(2).Div(Pi().Sqrt())
}
