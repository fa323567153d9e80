//go:build unix

package main

import (
	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
)

type request struct {
	Op      string
	Attrs   attrs
	Arena   string
	Seconds float64
	In, Out []*view
}

// A view is a tensor in the arena. Strides and the offset count elements.
type view struct {
	DType          string
	Shape, Strides []int
	Offset         int
	Const          bool // a weight, which may be packed before the clock starts
}

// attrs has every op's attributes. One that is null or missing stays zero.
type attrs struct {
	Diagonal, Dim, K, Correction, NDims, Groups                  int
	Dims, Before, After, Stride, Dilation, Kernel, Padding, Size []int
	Slope, Alpha, Eps, Value                                     float64
	Scale                                                        *float64
	Mode, Activation                                             string
	KeepDim, Largest, Interleaved, Causal                        bool
	CeilMode                                                     bool `json:"ceil_mode"`
	CountIncludePad                                              bool `json:"count_include_pad"`
	AlignCorners                                                 bool `json:"align_corners"`
	Steps                                                        [][]any
}

// operands holds a request's tensors. An input that is left out is nil.
type operands struct {
	out, in []*strided.Tensor
	isConst []bool
}

// A binder builds all that an op needs, and returns the call to time.
type binder func(k *kernels.Engine, t operands, a attrs) func() error

// find returns the binder of an op.
func find(op string) (binder, bool) {
	for _, family := range []map[string]binder{elementwiseOps, mathOps, reduceOps, windowOps, gemmOps, convOps} {
		if bind, ok := family[op]; ok {
			return bind, true
		}
	}
	return nil, false
}

// optional returns an input that may be missing from the end of the list.
func (t operands) optional(i int) *strided.Tensor {
	if i < len(t.in) {
		return t.in[i]
	}
	return nil
}

func (r *request) operands(memory []byte) (t operands) {
	for _, v := range r.Out {
		t.out = append(t.out, v.tensor(memory))
	}
	for _, v := range r.In {
		t.in, t.isConst = append(t.in, v.tensor(memory)), append(t.isConst, v != nil && v.Const)
	}
	return t
}

func (v *view) tensor(memory []byte) *strided.Tensor {
	if v == nil {
		return nil
	}
	dtype, _ := strided.ParseDType(v.DType) // FromBytes refuses the zero dtype
	return strided.FromBytes(dtype, memory, v.Shape, v.Strides, v.Offset)
}
