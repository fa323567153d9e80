package kernels

// This file has the scalar functions that the standard library lacks, or gives too roughly.

import (
	"math"
	"math/cmplx"
)

// expFloat is math.Exp, which on amd64 overflows from 709.44 instead of 709.78.
func expFloat(x float64) float64 {
	if x > 709 {
		return math.Exp(x-1) * math.E
	}
	return math.Exp(x)
}

// logFloat is math.Log, which on amd64 is wrong for subnormals.
func logFloat(x float64) float64 {
	if x < 0x1p-1022 {
		return math.Log(x*0x1p54) - 54*math.Ln2
	}
	return math.Log(x)
}

// powFloat leaves the special cases and the short products to math.Pow, whose error grows with y and with log x.
func powFloat(x, y float64) float64 {
	if y == 2 {
		return x * x
	}
	size, whole := math.Abs(x), y == math.Trunc(y)
	finite := size <= math.MaxFloat64 && math.Abs(y) <= math.MaxFloat64
	if !finite || x == 0 || y == 0.5 || whole && math.Abs(y) <= 32 || x < 0 && !whole {
		return math.Pow(x, y)
	}
	high, low := longLog(size)
	product := float64(y * high)
	power := expFloat(product)
	if 0 < power && power <= math.MaxFloat64 {
		power += power * (math.FMA(y, high, -product) + y*low)
	}
	if x < 0 && math.Mod(y, 2) != 0 {
		return -power
	}
	return power
}

// longLog returns the logarithm of a positive, finite x as a sum of two, to about 59 bits.
func longLog(x float64) (high, low float64) {
	const ln2High = 0x1.62e42fefp-1 // short, so that its multiples are exact
	m, exponent := math.Frexp(x)
	if m < math.Sqrt2/2 {
		m, exponent = 2*m, exponent-1
	}
	// log m = 2*atanh(s), where s = r/(2+r).
	r := m - 1
	s := r / (2 + r)
	lost := math.FMA(-s, r, r-2*s) / (2 + r)
	square, series := s*s, 0.0
	for n := 25.0; n >= 3; n -= 2 {
		series = (series + 1/n) * square
	}
	e := float64(exponent)
	small := 2*(s*series+lost*(1+square)) + e*(math.Ln2-ln2High)
	high = e*ln2High + 2*s + small
	return high, e*ln2High - high + 2*s + small
}

func powInt(x, y int64) int64 {
	if y < 0 && x != 1 && x != -1 {
		return 0
	}
	return int64(powUint(uint64(x), uint64(y)))
}

func powUint(x, y uint64) uint64 {
	power := uint64(1)
	for ; y != 0; x, y = x*x, y/2 {
		if y%2 == 1 {
			power *= x
		}
	}
	return power
}

// powComplex guards cmplx.Pow, which panics on 0 to a power that has both a NaN and an infinite part.
func powComplex(x, y complex128) complex128 {
	if x == 0 && math.IsNaN(real(y)) {
		return cmplx.NaN()
	}
	return cmplx.Pow(x, y)
}

// tanhComplex is Kahan's formula. That of cmplx.Tanh cancels near the poles, and overflows far from them.
func tanhComplex(z complex128) complex128 {
	const level = 22 // from where the real part rounds to ±1
	x, y := real(z), imag(z)
	switch {
	case y == 0:
		return complex(math.Tanh(x), y)
	case math.IsInf(x, 0):
		return complex(math.Copysign(1, x), 0)
	case math.Abs(x) > level && y-y == 0:
		sin, cos := math.Sincos(y)
		return complex(math.Copysign(1, x), 4*sin*cos*math.Exp(-2*math.Abs(x)))
	}
	tan, sinh := math.Tan(y), math.Sinh(x)
	secant2 := 1 + tan*tan
	divisor := 1 + secant2*sinh*sinh
	return complex(secant2*sinh*math.Sqrt(1+sinh*sinh)/divisor, tan/divisor)
}
