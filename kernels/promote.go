package kernels

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"unsafe"

	"github.com/stridewise/stridewise/strided"
)

// resultType returns the dtype that the inputs promote to.
func resultType(in ...*strided.Tensor) (result strided.DType, err error) {
	ranked, kind := false, strided.KindBool
	for _, x := range in {
		ranked, kind = ranked || x.Rank() > 0, max(kind, x.DType().Kind())
	}
	// Beside a float, the integers need no common type of their own.
	counts := func(x *strided.Tensor) bool { return kind <= strided.KindInt || x.DType().Kind() > strided.KindInt }
	for _, x := range in {
		if err == nil && counts(x) && (x.Rank() > 0 || !ranked) {
			result, err = promote(result, x.DType())
		}
	}
	for _, x := range in {
		if err == nil && counts(x) && x.Rank() == 0 && ranked {
			result, err = admit(result, x)
		}
	}
	return result, err
}

// floatComputeType refuses operands that are not floats. It returns float64 if any of them is, and otherwise float32.
func floatComputeType(out *strided.Tensor, in ...*strided.Tensor) (strided.DType, error) {
	compute := max(out.DType(), strided.Float32)
	for i, x := range in {
		if x.DType().Kind() != strided.KindFloat {
			return 0, fmt.Errorf("%w: input %d is %v, not a float", strided.ErrDType, i+1, x.DType())
		}
		compute = max(compute, x.DType())
	}
	if out.DType().Kind() != strided.KindFloat {
		return 0, fmt.Errorf("%w: the output is %v, not a float", strided.ErrDType, out.DType())
	}
	return compute, nil
}

// admit returns the dtype that holds a rank-0 input beside tensors of the given one.
func admit(result strided.DType, x *strided.Tensor) (strided.DType, error) {
	switch kind := x.DType().Kind(); {
	case kind == strided.KindInt:
		if result = widened(result); holds(result, x) {
			return result, nil
		}
		for _, wider := range [...]strided.DType{strided.Int16, strided.Int32, strided.Int64} {
			if holds(wider, x) {
				return promote(result, wider)
			}
		}
		return promote(result, strided.Uint64)
	case kind <= result.Kind():
		return result, nil
	case kind == strided.KindFloat:
		return strided.Float32, nil
	}
	return promote(result, strided.Complex64)
}

// holds reports whether an integer dtype has the value of x, an integer with one element.
func holds(dtype strided.DType, x *strided.Tensor) bool {
	magnitude, negative := integerValue(x)
	if dtype.Signed() {
		return bits.Len64(magnitude) < 8*dtype.Size()
	}
	return !negative && bits.Len64(magnitude) <= 8*dtype.Size()
}

// integerValue returns the one element of x, or its complement if it is negative.
func integerValue(x *strided.Tensor) (magnitude uint64, negative bool) {
	size := x.DType().Size()
	value, inline := x.Inline()
	if !inline {
		copy(value[:], unsafe.Slice((*byte)(x.UnsafePointer()), size))
	}
	switch size {
	case 1:
		magnitude = uint64(value[0])
	case 2:
		magnitude = uint64(binary.NativeEndian.Uint16(value[:]))
	case 4:
		magnitude = uint64(binary.NativeEndian.Uint32(value[:]))
	default:
		magnitude = binary.NativeEndian.Uint64(value[:])
	}
	ones := uint64(math.MaxUint64) >> (64 - 8*size)
	if x.DType().Signed() && magnitude > ones/2 {
		return magnitude ^ ones, true
	}
	return magnitude, false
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
