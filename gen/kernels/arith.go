package kernels

import (
	"math"

	"github.com/stridewise/stridewise/gen/output"
	"github.com/stridewise/stridewise/gen/vec"
)

func arithFile() output.File {
	return elementwiseFile("arith",
		binary("Add", vec.Value.Add, floats, narrow, complexes, []dtype{c32}, signless),
		binary("Sub", vec.Value.Sub, floats, narrow, complexes, []dtype{c32}, signless),
		binary("Mul", vec.Value.Mul, floats, narrow, signless).besides(mulComplex, c32, c64, c128),
		binary("Div", vec.Value.Div, floats, narrow),
		unary("Neg", vec.Value.Neg, floats, complexes, signless),
		unary("Abs", vec.Value.Abs, floats, signed).keeping(unsigned).besides(magnitude, wholeC64),
		unary("Sign", sign, reals),
		unary("Sqrt", vec.Value.Sqrt, floats),
		unary("Reciprocal", reciprocal, floats),
		unary("Conj", conj, complexes).keeping(reals),
		unary("Relu", relu, floats, narrow, signed).keeping(unsigned),
		unary("Floor", vec.Value.Floor, floats).keeping(integers),
		unary("Ceil", vec.Value.Ceil, floats).keeping(integers),
		unary("Round", vec.Value.Round, floats).keeping(integers),
		unary("Trunc", vec.Value.Trunc, floats).keeping(integers),

		// Chains merge these steps.
		ternary("MulThenAdd", func(a, b, c vec.Value) vec.Value { return a.Mul(b).Add(c) }, floats),
		binary("AddThenRelu", func(a, b vec.Value) vec.Value { return relu(a.Add(b)) }, floats),
		ternary("MulAddThenRelu", func(a, b, c vec.Value) vec.Value { return relu(a.Mul(b).Add(c)) }, floats),
	)
}

func reciprocal(x vec.Value) vec.Value { return x.Like(1).Div(x) }

func sign(x vec.Value) vec.Value {
	switch {
	case x.Type.IsFloat():
		unit := x.And(x.SignBit()).Or(1)
		return x.Abs().Greater(0).Select(unit, x.Abs())
	case x.Type.IsSigned():
		return x.AtMost(1).AtLeast(-1)
	}
	return x.AtMost(1)
}

// relu keeps NaN, and gives the same zero on every back end.
func relu(x vec.Value) vec.Value {
	if !x.Type.IsFloat() {
		return x.AtLeast(0)
	}
	return x.Less(0).Select(0, x)
}

func conj(z vec.Value) vec.Value {
	return z.Xor(z.Func().Const(z.Type, 0, vec.Bits(1)<<(8*z.Type.Size()-1)))
}

// magnitude returns |z| for a wholeC64. It works in float32 unless the squares overflow or vanish.
func magnitude(in ...vec.Value) vec.Value {
	parts := in[0].As(vec.F32)
	squares := parts.Mul(parts)
	sum := squares.Add(squares.Swap(4))
	extreme := func(sum vec.Value) vec.Mask { return sum.NumberAtLeast(0x1p-100).AtMost(math.MaxFloat32).NotEqual(sum) }
	return lowFloat32(extreme(sum).Either(func(in ...vec.Value) vec.Value {
		wide := bitsOf(wideMagnitude(in[0]).To(vec.F32)).To(vec.U64).As(vec.F32)
		return extreme(in[1]).Select(wide, in[1].Sqrt())
	}, sum.Sqrt, in[0], sum))
}

// lowFloat32 returns the float32 in the low half of each 8 bytes.
func lowFloat32(x vec.Value) vec.Value { return x.As(vec.U64).To(vec.U32).As(vec.F32) }

// wideMagnitude is magnitude in float64, which holds any square.
func wideMagnitude(z vec.Value) vec.Value {
	re, im := lowFloat32(z).To(vec.F64), lowFloat32(bitsOf(z).Shr(32)).To(vec.F64)
	re, im = re.Mul(re), im.Mul(im)
	infinity := math.Inf(1) // which wins over a NaN
	return re.Equal(infinity).Or(im.Equal(infinity)).Select(infinity, re.Add(im).Sqrt())
}

// mulComplex returns z*re(w) + iz*im(w).
func mulComplex(in ...vec.Value) vec.Value {
	z, w := in[0], in[1]
	re, im := w.Parts()
	iz := conj(z).Swap(z.Type.Size())
	return z.MulAdd(re, iz.Mul(im))
}
