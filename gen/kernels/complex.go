package kernels

import (
	"math"

	"github.com/stridewise/stridewise/gen/machine"
	"github.com/stridewise/stridewise/gen/vec"
)

func conj(z vec.Value) vec.Value {
	return z.Xor(z.Func().Const(z.Type, 0, vec.Bits(1)<<(8*z.Type.Size()-1)))
}

// mulComplex returns z*re(w) + iz*im(w).
func mulComplex(in ...vec.Value) vec.Value {
	z, w := in[0], in[1]
	re, im := w.Parts()
	iz := conj(z).Swap(z.Type.Size())
	return z.MulAdd(re, iz.Mul(im))
}

// largerPart returns the magnitude of z's larger part, in both its lanes.
func largerPart(z vec.Value) vec.Value { return z.Abs().AtLeast(z.Abs().Swap(z.Type.Size())) }

// divComplex moves operands that are near an end of the range away from it, and scales the quotient back.
func divComplex(in ...vec.Value) vec.Value {
	z, w := in[0], in[1]
	format := formatOf(z)
	low, end := math.Ldexp(8, format.digits()-format.bias), math.Ldexp(0.25, format.bias)
	// An infinite number stands in as a unit that a scale of 0 has brought down.
	safe := func(z vec.Value) (scaled, scale vec.Value) {
		size, infinite := largerPart(z), isInf(z).Or(isInf(z.Swap(z.Type.Size())))
		scale = size.Less(low).Select(math.Ldexp(1, 2*format.digits()), size.Less(end).Select(1, 0.25))
		return infinite.Select(signedLike(z, isInf(z).Select(1, 0)), z.Mul(scale)), infinite.Select(0, scale)
	}
	// The lanes past a tail are zero, and take the slow way too.
	extreme := isOutside(largerPart(z), low, end).Or(isOutside(largerPart(w), low, end))
	return extreme.Either(func(in ...vec.Value) vec.Value {
		z, zScale := safe(in[0])
		w, wScale := safe(in[1])
		zero := w.Equal(0).And(w.Swap(w.Type.Size()).Equal(0)) // which stands in as a unit that an infinite scale has brought up
		w = zero.Select(signedLike(w, w.Func().Const(w.Type, 1, 0)), w)
		return moderateQuotient(z, w).Mul(zero.Select(math.Inf(1), wScale).Div(zScale))
	}, func() vec.Value { return moderateQuotient(z, w) }, z, w)
}

// moderateQuotient returns z·conj(w) / |w|², with w first scaled by a power of two to about 1.
func moderateQuotient(z, w vec.Value) vec.Value {
	format := formatOf(w)
	power := bitsOf(largerPart(w).And(format.bits(math.Inf(1))))
	inverse := power.Like(2 * format.bits(1)).Sub(power).As(w.Type)
	w = w.Mul(inverse)
	re, im := w.Parts()
	// Products that are rounded alike cancel exactly, as in the quotient of a number by itself.
	iz := conj(z.Swap(z.Type.Size()))
	return z.Mul(re).Add(iz.Mul(im)).Div(re.Mul(re).Add(im.Mul(im))).Mul(inverse)
}

func reciprocalComplex(in ...vec.Value) vec.Value {
	return divComplex(in[0].Func().Const(in[0].Type, 1, 0), in[0])
}

// wholeComplex64 gives each complex number one lane.
var wholeComplex64 = realType("Complex64", vec.U64)

// sameComplex64 compares such lanes.
func sameComplex64(x, y vec.Value) vec.Mask {
	return x.As(vec.F32).Equal(y.As(vec.F32)).Select(0, x.As(vec.U32).Like(1)).As(vec.U64).Equal(0)
}

// magnitude returns |z| on its way to memory. Two vectors share one square root, which is most of the work.
func magnitude(in ...vec.Value) vec.Value {
	vectors, t := in[0].Split(), in[0].Type
	var firsts, seconds []vec.Value
	for i := 0; i < len(vectors); i += 2 {
		firsts, seconds = append(firsts, vectors[i]), append(seconds, vectors[(i+1)%len(vectors)])
	}
	re, im := vec.Bundle(firsts...).Zip(vec.Bundle(seconds...))
	if t == vec.F32 {
		re, im = re.As(vec.F64).Zip(im.As(vec.F64))
	}
	sizes := evensThenOdds(hypot(re.As(t), im.As(t)))
	if len(vectors) == 1 {
		return sizes.As(machine.Unsigned(t.Size() / 2))
	}
	return bitsOf(sizes)
}

// hypot returns √(x² + y²). Where the squares would overflow or vanish, it scales them.
func hypot(x, y vec.Value) vec.Value {
	format, infinity := formatOf(x), math.Inf(1)
	least, shrink := math.Ldexp(1, format.digits()-format.bias), math.Ldexp(1, -format.bias*3/4)
	sum := x.MulAdd(x, y.Mul(y))
	return isOutside(sum, least, infinity).Either(func(in ...vec.Value) vec.Value {
		x, y, sum := in[0], in[1], in[2]
		scale := sum.Less(least).Select(1/shrink, sum.Equal(infinity).Select(shrink, 1))
		a, b := x.Mul(scale), y.Mul(scale)
		return isInf(x).Or(isInf(y)).Select(infinity, a.MulAdd(a, b.Mul(b)).Sqrt().Div(scale)) // an infinity wins over a NaN
	}, sum.Sqrt, x, y, sum)
}

// evensThenOdds puts the even lanes of x in its low half, and the odd ones in its high half.
func evensThenOdds(x vec.Value) vec.Value {
	f, piece := x.Func(), vec.U32
	if f.Bytes == vec.Block {
		piece = vec.U8
	}
	lanes, pieces := f.Bytes/x.Type.Size(), x.Type.Size()/piece.Size()
	if lanes == 2 {
		return x
	}
	return x.As(piece).Shuffle(f.Table(piece, func(i int) any {
		twice := i / pieces * 2
		return (twice%lanes+twice/lanes)*pieces + i%pieces
	})).As(x.Type)
}
