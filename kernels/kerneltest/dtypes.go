package kerneltest

import (
	"slices"

	"github.com/stridewise/stridewise/strided"
)

// Sets of dtypes for rows, each with its most used one first.
var (
	Bools     = []strided.DType{strided.Bool}
	Complexes = []strided.DType{strided.Complex64, strided.Complex32, strided.Complex128}
	Floats    = []strided.DType{strided.Float32, strided.Float16, strided.BFloat16, strided.Float64}
	Integers  = []strided.DType{
		strided.Int32, strided.Int8, strided.Uint8, strided.Int16, strided.Uint16, strided.Uint32, strided.Int64, strided.Uint64,
	}
	Inexact = slices.Concat(Floats, Complexes)
	Reals   = slices.Concat(Floats, Integers)
	Numbers = slices.Concat(Reals, Complexes)
	Every   = slices.Concat(Numbers, Bools)
)

// Except returns set without some dtypes.
func Except(set []strided.DType, dtypes ...strided.DType) []strided.DType {
	return slices.DeleteFunc(slices.Clone(set), func(d strided.DType) bool { return slices.Contains(dtypes, d) })
}

// Always returns an [Op.Result] that gives one dtype whatever goes in.
func Always(result strided.DType) func(strided.DType) strided.DType {
	return func(strided.DType) strided.DType { return result }
}

// AtLeastFloat is an [Op.Result] that gives float32 for bools and integers.
func AtLeastFloat(dtype strided.DType) strided.DType {
	if dtype.Kind() < strided.KindFloat {
		return strided.Float32
	}
	return dtype
}
