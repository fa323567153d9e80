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
