package fit

import (
	"math"
	"math/big"
)

// InverseTurn returns the digits of 2**scale / 2π, in float64s that hold 53 bits of 1/2π each, largest first.
// The largest float64 needs more of them than a Number has.
func InverseTurn(count, scale int) []float64 {
	const digits, guard = 53, 64
	bits := uint(count * digits)
	one := new(big.Int).Lsh(big.NewInt(1), bits+guard)
	turn := new(big.Int).Sub(arccot(5, 32, one), arccot(239, 8, one)) // Machin's formula
	inverse := new(big.Int).Lsh(one, bits)
	inverse.Quo(inverse, turn)

	parts, part := make([]float64, count), new(big.Int)
	for i := count; i > 0; i-- {
		inverse.QuoRem(inverse, big.NewInt(1<<digits), part)
		parts[i-1] = math.Ldexp(float64(part.Int64()), scale-i*digits)
	}
	return parts
}

// arccot returns factor * atan(1/x), in fixed point with the given 1.
func arccot(x, factor int64, one *big.Int) *big.Int {
	sum, power := new(big.Int), new(big.Int).Mul(one, big.NewInt(factor))
	power.Quo(power, big.NewInt(x))
	for n := int64(1); power.Sign() != 0; n += 2 {
		sum.Add(sum, new(big.Int).Quo(power, big.NewInt(n)))
		power.Quo(power, big.NewInt(-x*x))
	}
	return sum
}
