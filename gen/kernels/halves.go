package kernels

import "github.com/stridewise/stridewise/gen/vec"

// These ops on float16s and bfloat16s never round, so they work on the bits, twice as many at a time.
// As int16s, the negative floats lie below the others in reverse order, and NaNs lie above each infinity.

const halfSign = 0x8000

// halfBits returns a narrow float as an int16, and the bits of its type's +Inf and 1.
func halfBits(x vec.Value) (bits vec.Value, infinity, one int) {
	if x.Type == vec.F16 {
		return x.As(vec.I16), 0x7c00, 0x3c00
	}
	return x.As(vec.I16), 0x7f80, 0x3f80
}

func negHalves(in ...vec.Value) vec.Value { return in[0].As(vec.I16).Xor(halfSign) }

func absHalves(in ...vec.Value) vec.Value { return in[0].As(vec.I16).And(halfSign - 1) }

func conjHalves(in ...vec.Value) vec.Value { return conj(in[0].As(vec.I16)) }

func signHalves(in ...vec.Value) vec.Value {
	x, infinity, one := halfBits(in[0])
	size := absHalves(x)
	return size.Sub(1).As(vec.U16).Less(infinity).Select(x.And(halfSign).Or(one), size)
}

func reluHalves(in ...vec.Value) vec.Value {
	x, infinity, _ := halfBits(in[0])
	return x.Sub(1).Less(halfSign|infinity).Select(0, x) // -0 wraps to the top
}

func minimumHalves(in ...vec.Value) vec.Value {
	a, infinity, _ := halfBits(in[0])
	b := in[1].As(vec.I16)
	high := a.AtLeast(b)
	// The higher wins if both are negative or it is a NaN, which is all that lies past +Inf as a uint16.
	return high.As(vec.U16).Greater(infinity).Select(high, a.AtMost(b))
}

func maximumHalves(in ...vec.Value) vec.Value {
	return negHalves(minimumHalves(negHalves(in[0]).As(in[0].Type), negHalves(in[1])))
}
