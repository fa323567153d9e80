package kerneltest_test

import (
	"fmt"
	"unsafe"

	"github.com/stridewise/stridewise/kernels/kerneltest"
	"github.com/stridewise/stridewise/strided"
	"github.com/stridewise/stridewise/strided/stridedtest"
)

// halve takes any dense input for a row-major one, which is a bug.
func halve(out, x *strided.Tensor) error {
	values, err := strided.ToSlice[float32](x)
	if err != nil {
		return err
	}
	if x.IsDense() && uintptr(x.UnsafePointer())%4 == 0 {
		copy(values, unsafe.Slice((*float32)(x.UnsafePointer()), x.Len()))
	}
	for i, index := range stridedtest.Indices(out.Shape()) {
		if err := strided.Set(out, values[i]/2, index...); err != nil {
			return err
		}
	}
	return nil
}

// Point the kit at a function of your own. In a test, the last line is kerneltest.Test(t, op).
func Example() {
	op := kerneltest.Elementwise(kerneltest.Op{
		Name:   "halve",
		DTypes: []strided.DType{strided.Float32},
		Func:   func(a kerneltest.Args) error { return halve(a.Out[0], a.In[0]) },
	}, kerneltest.Unary{Float: func(x float64) float64 { return x / 2 }})
	fmt.Println(kerneltest.Runner{}.Check(op))
	// Output:
	// halve: output 0: at [0 0 0 1] got -4.2041707038879395, want 3.188865900039673, 3.1e+07 ULPs apart where 0 are allowed (204 of 210 wrong)
	// 	float32, sample "four dims", seed 0
	// 	output 0: channels-last float32[2 3 5 7] strides [105 1 21 3]
	// 	input 0: channels-last float32[2 3 5 7] strides [105 1 21 3]
}
