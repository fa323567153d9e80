package kernels

import (
	"fmt"

	"github.com/stridewise/stridewise/strided"
)

// Each of these returns the dtype that some reductions compute on, given those of the output and the input.

func sumType(out, x strided.DType) (strided.DType, error) {
	if out.Kind() == strided.KindInt && x.Kind() <= strided.KindInt {
		return strided.Int64, nil
	}
	return floatFor(out, x), holdsKind(out, max(x.Kind(), strided.KindInt))
}

func prodType(out, x strided.DType) (strided.DType, error) {
	compute, err := sumType(out, x)
	if x.Kind() == strided.KindComplex {
		compute = strided.Complex128
	}
	return compute, err
}

func meanType(out, x strided.DType) (strided.DType, error) {
	return floatFor(out, x), holdsKind(out, max(x.Kind(), strided.KindFloat))
}

func statisticType(out, x strided.DType) (strided.DType, error) {
	if err := refuseComplex("input", x); err != nil {
		return 0, err
	}
	return meanType(out, x)
}

func truthType(_, x strided.DType) (strided.DType, error) {
	return strided.Bool, refuseComplex("input", x)
}

func extremeType(out, x strided.DType) (strided.DType, error) {
	compute, err := rankingType(out, x)
	if x == strided.Bool || x == strided.Uint8 || x == strided.Int8 {
		compute = x
	}
	if err == nil {
		err = holdsKind(out, x.Kind())
	}
	return compute, err
}

// rankingType returns a dtype of 4 or 8 bytes that holds every value of x.
func rankingType(_, x strided.DType) (strided.DType, error) {
	switch {
	case x.Kind() >= strided.KindFloat:
		return widened(x), refuseComplex("input", x)
	case x <= strided.Int32:
		return strided.Int32, nil
	}
	return max(x, strided.Int64), nil
}

// floatFor returns a float that is as wide as the output's parts, and that loses no more of the input's than they do.
func floatFor(out, x strided.DType) strided.DType {
	if out.Part() == strided.Float64 || x.Part() == strided.Float64 || x.Kind() == strided.KindInt && x.Size() > 2 {
		return strided.Float64
	}
	return strided.Float32
}

func holdsKind(out strided.DType, result strided.Kind) error {
	if out.Kind() < result {
		return fmt.Errorf("%w: the result is %v, which an output of %v cannot hold", strided.ErrDType, result, out)
	}
	return nil
}

func refuseComplex(name string, dtype strided.DType) error {
	if dtype.Kind() == strided.KindComplex {
		return fmt.Errorf("%w: the %s is %v, which the op does not take", strided.ErrDType, name, dtype)
	}
	return nil
}
