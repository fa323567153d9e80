// Package ints has the arithmetic on sizes and strides that the dispatcher and the drivers share.
package ints

// Abs returns the magnitude of n.
func Abs(n int) int { return max(n, -n) }

// CeilDiv returns n/by rounded up, for n >= 0 and by > 0. It does not overflow.
func CeilDiv(n, by int) int {
	if n == 0 {
		return 0
	}
	return (n-1)/by + 1
}

// RoundUp returns the least multiple of unit that is not below n.
func RoundUp(n, unit int) int { return CeilDiv(n, unit) * unit }

// Even returns the size of the fewest equal pieces of about most, in whole units, that cover n.
// It is at most n. A most below 1 counts as 1.
func Even(n, most, unit int) int {
	if n <= max(most, 1) {
		return n
	}
	return min(RoundUp(CeilDiv(n, CeilDiv(n, max(most, 1))), unit), n)
}
