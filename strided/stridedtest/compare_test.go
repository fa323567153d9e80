package stridedtest_test

import (
	"errors"
	"math"
	"testing"

	"github.com/stridewise/stridewise/strided"
	st "github.com/stridewise/stridewise/strided/stridedtest"
)

func TestConversions(t *testing.T) {
	for _, c := range []struct {
		from  st.Value
		dtype strided.DType
		want  st.Value
	}{
		{st.Float(-1.9), strided.Int32, st.Int(-1)},
		{st.Float(-1.9), strided.Uint8, st.Uint(0)},
		{st.Float(math.NaN()), strided.Int8, st.Int(0)},
		{st.Float(1 << 63), strided.Int64, st.Int(math.MaxInt64)},
		{st.Float(1 << 63), strided.Uint64, st.Uint(1 << 63)},
		{st.Float(math.Inf(-1)), strided.Int16, st.Int(math.MinInt16)},
		{st.Int(200), strided.Int8, st.Int(-56)},
		{st.Int(-1), strided.Uint16, st.Uint(65535)},
		{st.Int(16973823), strided.BFloat16, st.Float(16908288)},
		{st.Int(-(1<<60 + 1<<36 + 1)), strided.Float32, st.Float(-(1<<60 + 1<<37))},
		{st.Uint(math.MaxUint64), strided.Float32, st.Float(1 << 64)},
		{st.Float(1 + 0x1p-11 + 0x1p-40), strided.Float16, st.Float(1 + 0x1p-10)},
		{st.Complex(65519 + 1e5i), strided.Complex32, st.Complex(complex(65504, math.Inf(1)))},
		{st.Complex(1i), strided.Bool, st.Bool(true)},
		{st.Bool(true), strided.Complex64, st.Complex(1)},
	} {
		stored := (&st.Array{DType: c.dtype, Values: []st.Value{c.from}}).Tensor()
		if got := c.from.To(c.dtype); got != c.want || read(t, stored).At() != c.want {
			t.Errorf("%v to %v = %v and stores as %v, want %v", c.from, c.dtype, got, stored, c.want)
		}
	}
}

func TestCompare(t *testing.T) {
	inf, nan, minusZero := math.Inf(1), math.NaN(), math.Copysign(0, -1)
	f32 := func(x float64) *strided.Tensor { return strided.Scalar(float32(x)) }
	c32 := func(z complex128) *strided.Tensor { return strided.Scalar(strided.ToC32(z)) }
	ulps := func(n float64) st.Tolerance { return st.Tolerance{ULPs: n} }
	slack := func(x float64) st.Tolerance { return st.Tolerance{Slack: func(int) float64 { return x }} }
	for i, c := range []struct {
		got       *strided.Tensor
		want      st.Value
		tolerance st.Tolerance
		ok        bool
	}{
		{f32(0.1), st.Float(0.1), ulps(0), true},
		{f32(1 + 0x1p-22), st.Float(1), ulps(2), true},
		{f32(1 + 0x1p-22), st.Float(1), ulps(1.9), false},
		{f32(0x1p-149), st.Float(0), ulps(1), true},
		{f32(0x1p-148), st.Float(0), ulps(1), false},
		{f32(1.5), st.Float(1), slack(0.5), true},
		{f32(1.5), st.Float(1), slack(nan), false},
		{f32(nan), st.Float(-nan), ulps(0), true},
		{f32(nan), st.Float(1), slack(inf), false},
		{f32(1), st.Float(nan), slack(inf), false},
		{f32(inf), st.Float(1e39), ulps(0), true},
		{f32(math.MaxFloat32), st.Float(inf), ulps(4), false},
		{f32(0), st.Float(minusZero), ulps(1), false},
		{f32(0), st.Float(minusZero), st.Tolerance{AnyZero: true}, true},
		{c32(1024 + 1i), st.Complex(1024), ulps(1), true},
		{c32(1024 + 2i), st.Complex(1024), ulps(1), false},
		{c32(complex(1, minusZero)), st.Complex(1), ulps(0), false},
		{c32(complex(inf, 1)), st.Complex(1e6 + 1i), ulps(1), true},
		{c32(complex(inf, 1000)), st.Complex(1e6 + 1i), ulps(1), false},
		{strided.Scalar(int64(1<<62 + 1)), st.Int(1 << 62), ulps(9), false},
		{strided.Scalar(uint8(2)).Bitcast(strided.Bool), st.Bool(true), ulps(0), false},
	} {
		err := st.Compare(c.got, &st.Array{Values: []st.Value{c.want}}, c.tolerance)
		if mismatch := new(*st.Mismatch); errors.As(err, mismatch) == c.ok || c.ok && err != nil {
			t.Errorf("case %d: %v against %v: %v", i, c.got, c.want, err)
		}
	}
}

func TestIdenticalNeedsTheSameShapeAndDType(t *testing.T) {
	x := strided.New(strided.Int8, 2, 3)
	for want, y := range map[error]*strided.Tensor{
		nil: x.Flip(0), strided.ErrShape: x.Reshape(3, 2), strided.ErrDType: x.Bitcast(strided.Uint8), strided.ErrInvalid: nil,
	} {
		if err := st.Identical(x, y); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

func TestSlackCoversAFloat64ThatShouldBeZero(t *testing.T) {
	zero, tolerance := read(t, strided.Scalar(0.0)), st.Tolerance{Slack: func(int) float64 { return 1e-12 }}
	if err := st.Compare(strided.Scalar(1e-13), zero, tolerance); err != nil {
		t.Error(err)
	}
	if st.Compare(strided.Scalar(1e-11), zero, tolerance) == nil {
		t.Error("an error of ten times the slack passed")
	}
}
