package kernels

import (
	"fmt"
	"math"
	"math/bits"

	"github.com/stridewise/stridewise/strided"
)

// resultType returns the dtype that the inputs promote to.
func resultType(in ...*strided.Tensor) (result strided.DType, err error) {
	ranked := false
	for _, x := range in {
		ranked = ranked || x.Rank() > 0
	}
	for _, x := range in {
		if err == nil && (x.Rank() > 0 || !ranked) {
			result, err = promote(result, x.DType())
		}
	}
	for _, x := range in {
		if err == nil && x.Rank() == 0 && ranked {
			result, err = admit(result, x)
		}
	}
	return result, err
}

// admit returns the dtype that holds a rank-0 input beside tensors of the given one.
func admit(result strided.DType, x *strided.Tensor) (strided.DType, error) {
	switch kind := x.DType().Kind(); {
	case kind == strided.KindInt && result == strided.Bool:
		return strided.Int64, nil
	case kind == strided.KindInt && result.Kind() == kind:
		magnitude, negative := integerValue(x)
		needs := bits.Len64(magnitude)
		if result.Signed() || negative {
			needs++
		}
		if needs <= 8*result.Size() && (result.Signed() || !negative) {
			return result, nil
		}
		if needs > 64 {
			return promote(result, strided.Uint64)
		}
		return promote(result, integerType(1<<bits.Len(uint(needs-1)/8), result.Signed() || negative))
	case kind <= result.Kind():
		return result, nil
	case kind == strided.KindFloat:
		return strided.Float32, nil
	}
	return promote(result, strided.Complex64)
}

// integerValue returns a rank-0 integer, or its complement if it is negative.
func integerValue(x *strided.Tensor) (magnitude uint64, negative bool) {
	switch size := x.DType().Size(); size {
	case 1:
		magnitude = item[uint8](x)
	case 2:
		magnitude = item[uint16](x)
	case 4:
		magnitude = item[uint32](x)
	default:
		magnitude = item[uint64](x)
	}
	ones := uint64(math.MaxUint64) >> (64 - 8*x.DType().Size())
	if x.DType().Signed() && magnitude > ones/2 {
		return magnitude ^ ones, true
	}
	return magnitude, false
}

func item[T uint8 | uint16 | uint32 | uint64](x *strided.Tensor) uint64 {
	v, _ := strided.Item[T](x.Bitcast(strided.DTypeOf[T]())) // x has one element of this size
	return uint64(v)
}

func integerType(size int, signed bool) strided.DType {
	dtype := strided.Int8 + strided.DType(2*bits.TrailingZeros(uint(size)))
	if !signed {
		dtype++
	}
	return dtype
}

// promote returns the dtype of a result from a and b. A zero a is no dtype at all.
func promote(a, b strided.DType) (strided.DType, error) {
	low, high := min(a, b), max(a, b) // the dtypes go up by kind, and then by size
	switch {
	case low == high || low <= strided.Bool || low.Kind() == strided.KindInt && high.Kind() > strided.KindInt:
		return high, nil
	case high.Kind() == strided.KindInt:
		if high.Signed() || !low.Signed() {
			return high, nil
		}
		if high == strided.Uint64 {
			return 0, fmt.Errorf("%w: no integer holds both %v and %v", strided.ErrDType, a, b)
		}
		return integerType(2*high.Size(), true), nil
	}
	part := max(low.Part(), high.Part())
	if part == strided.BFloat16 { // beside float16, and neither holds the other
		part = strided.Float32
	}
	if high.Kind() == strided.KindComplex {
		return complexOf(part), nil
	}
	return part, nil
}

// complexOf returns the complex dtype whose parts hold a float dtype.
func complexOf(part strided.DType) strided.DType {
	switch part {
	case strided.Float16:
		return strided.Complex32
	case strided.Float64:
		return strided.Complex128
	}
	return strided.Complex64
}

// widened returns the dtype in which arithmetic on the given one is done.
func widened(dtype strided.DType) strided.DType {
	switch dtype {
	case strided.Bool:
		return strided.Uint8
	case strided.Float16, strided.BFloat16:
		return strided.Float32
	case strided.Complex32:
		return strided.Complex64
	}
	return dtype
}
