// Package fit finds the coefficients and tables of the approximated functions.
// All its arithmetic is that of math/big, so every machine finds the same bits.
package fit

import (
	"math"
	"math/big"
)

// precision holds the bits of 1/π that the largest float32 needs, with some to spare.
const precision = 256

// A Number is a real number of high precision. Where an operand has type any,
// it is a Number, a float64 or an int.
type Number struct{ f *big.Float }

func blank() *big.Float { return new(big.Float).SetPrec(precision) }

// Of returns x as a Number.
func Of(x any) Number {
	switch x := x.(type) {
	case int:
		return Number{blank().SetInt64(int64(x))}
	case float64:
		return Number{blank().SetFloat64(x)}
	}
	return x.(Number)
}

// Arithmetic on a Number returns a new one.

func (x Number) Add(y any) Number { return Number{blank().Add(x.f, Of(y).f)} }
func (x Number) Sub(y any) Number { return Number{blank().Sub(x.f, Of(y).f)} }
func (x Number) Mul(y any) Number { return Number{blank().Mul(x.f, Of(y).f)} }
func (x Number) Div(y any) Number { return Number{blank().Quo(x.f, Of(y).f)} }
func (x Number) Neg() Number      { return Number{blank().Neg(x.f)} }
func (x Number) Abs() Number      { return Number{blank().Abs(x.f)} }
func (x Number) Sqrt() Number     { return Number{blank().Sqrt(x.f)} }
func (x Number) Inverse() Number  { return Of(1).Div(x) }

// Float returns the nearest float64.
func (x Number) Float() float64 { return x.Round(53) }

// Round returns the nearest number that has the given significant bits, at most 53.
func (x Number) Round(bits int) float64 {
	rounded, _ := new(big.Float).SetPrec(uint(bits)).Set(x.f).Float64()
	return rounded
}

// Fixed returns the nearest number that has the given bits after the point.
func (x Number) Fixed(bits int) float64 {
	return math.Ldexp(math.Round(math.Ldexp(x.Float(), bits)), -bits)
}

// Parts returns numbers of the given significant bits, largest first, whose sum approaches x.
func (x Number) Parts(count, bits int) []float64 {
	parts := make([]float64, count)
	for i := range parts {
		parts[i] = x.Round(bits)
		x = x.Sub(parts[i])
	}
	return parts
}

// negligibleBeside reports whether adding x would leave sum as it is.
func (x Number) negligibleBeside(sum Number) bool {
	return x.f.Sign() == 0 || x.f.MantExp(nil) < sum.f.MantExp(nil)-precision
}
