package adapter

import (
	"errors"
	"reflect"

	"gorgonia.org/tensor"

	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
)

// wrap describes t's own memory, whatever its strides. An input that was left out stays nil.
func wrap(t tensor.Tensor) *strided.Tensor {
	if t == nil {
		return nil
	}
	dense, ok := t.(*tensor.Dense)
	dtype, err := strided.ParseDType(t.Dtype().Name())
	if !ok || err != nil {
		return strided.Failed(errors.ErrUnsupported)
	}
	return strided.FromBytes(dtype, dense.Raw, dense.Shape(), dense.Strides(), 0)
}

// unwrap hands the memory of t, which is row-major, over to gorgonia.
func unwrap(t *strided.Tensor, dtype tensor.Dtype) (tensor.Tensor, error) {
	if t.Len() == 0 {
		return nil, errors.New("gorgonia has no empty tensors")
	}
	elements := reflect.SliceAt(dtype.Type, t.UnsafePointer(), t.Len()).Interface()
	return tensor.New(tensor.WithShape(t.Shape()...), tensor.WithBacking(elements)), nil
}

// integers reads an input that holds indices or sizes. One that was left out gives nil.
func integers(k *kernels.Engine, t *strided.Tensor) ([]int, error) {
	if t == nil {
		return nil, nil
	}
	values := make([]int, t.Len())
	return values, k.Copy(strided.FromSlice(values, len(values)), t)
}

// ints converts an attribute's list. One that was left out gives nil, the kernels' default.
func ints(values []int64) (converted []int) {
	for _, v := range values {
		converted = append(converted, int(v))
	}
	return converted
}
