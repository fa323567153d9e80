package kernels

// This file has the scalar functions that the standard library lacks, or gives too roughly.

import (
	"math"
	"math/bits"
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

// roughAngle is where math.Sin and math.Cos start to lose digits near their zeros.
const roughAngle = 1 << 29

func sinFloat(x float64) float64 {
	if size := math.Abs(x); roughAngle <= size && size <= math.MaxFloat64 {
		return math.Copysign(1, x) * largeSin(size, 0)
	}
	return math.Sin(x)
}

func cosFloat(x float64) float64 {
	if size := math.Abs(x); roughAngle <= size && size <= math.MaxFloat64 {
		return largeSin(size, 1)
	}
	return math.Cos(x)
}

// largeSin returns sin(x + quarters*π/2) for a finite x from roughAngle up. It finds
// x's fraction of a turn to 128 bits, from those digits of 1/2π that make no whole turns.
func largeSin(x float64, quarters uint64) float64 {
	fraction, exponent := math.Frexp(x)
	mantissa, skip := uint64(fraction*(1<<53)), exponent-53+64
	digits := func(i int) uint64 {
		return inverseTurn[skip/64+i]<<(skip%64) | inverseTurn[skip/64+i+1]>>(64-skip%64)
	}
	high, low := bits.Mul64(mantissa, digits(1))
	below, _ := bits.Mul64(mantissa, digits(2))
	low, carry := bits.Add64(low, below, 0)
	high += mantissa*digits(0) + carry + quarters<<62

	halves := (high + 1<<62) >> 63 // to the nearest
	angle := (float64(int64(high-halves<<63+low>>63)) + float64(int64(low))*0x1p-64) * (2 * math.Pi * 0x1p-64)
	return math.Sin(angle) * (1 - 2*float64(halves))
}

// inverseTurn is 1/2π in fixed point, with one word before the point.
var inverseTurn = [...]uint64{
	0x0000000000000000, 0x28be60db9391054a, 0x7f09d5f47d4d3770, 0x36d8a5664f10e410,
	0x7f9458eaf7aef158, 0x6dc91b8e909374b8, 0x01924bba82746487, 0x3f877ac72c4a69cf,
	0xba208d7d4baed121, 0x3a671c09ad17df90, 0x4e64758e60d4ce7d, 0x272117e2ef7e4a0e,
	0xc7fe25fff7816603, 0xfbcbc462d6829b47, 0xdb4d9fb3c9f2c26d, 0xd3d18fd9a797fa8b,
	0x5d49eeb1faf97c5e, 0xcf41ce7de294a4ba, 0x9afed7ec47e35742, 0x1580cc11bf1edaea,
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
		power *= 1 + (x-1)&-(y%2) // x for an odd y, with no branch to mispredict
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
