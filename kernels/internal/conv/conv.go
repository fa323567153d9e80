// Package conv computes convolutions and their transposes.
//
// A call is cut into jobs, each of which is one block of output pixels by one panel of
// filters. A job reads the input in place where the loops can take it so. Otherwise it
// stages a patch: just the pixels that the block sees, with zeros for the padding. It
// then multiplies, by the method that a rough count of cycles favours, and delivers the results.
package conv

import (
	"unsafe"

	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/kernels/internal/gemm"
	"github.com/stridewise/stridewise/strided"
)

// MaxAxes is the most spatial dims that a convolution has.
const MaxAxes = 3

// An Axis is one spatial dim. Output o and tap k meet input o*Stride + k*Dilation - Before.
// In a transposed convolution, the input and the output change places in that formula.
type Axis struct {
	In, Out, Kernel          int
	Stride, Dilation, Before int
}

// A Problem is a convolution whose sizes have been checked: no position along an axis overflows.
type Problem struct {
	Op         string
	Compute    strided.DType // float32 or float64
	Axes       [MaxAxes]Axis // the last dim first, and as many as the tensors have
	Groups     int
	Transposed bool
	Activation gemm.Activation
}

// A call is the Task of one convolution.
type call struct {
	Problem
	plan
	samples                   int
	out, x, w, bias, residual view
	packed                    *Packed // nil unless it suits the call
	caches                    dispatch.Caches
	overwritesResidual        bool
	inline                    [4][16]byte // the values of operands that have no memory
}

var calls dispatch.Pool[call]

// Run computes out, which is not empty. Bias and residual may be nil. Out
// overlaps no input, except that it may be identical to the residual.
func Run(e *dispatch.Executor, p *Problem, out, x, w, bias, residual *strided.Tensor) {
	if p.isProduct(w.Rank() - 2) {
		runProduct(e, p, out, x, w, bias, residual)
		return
	}
	c := calls.Get()
	c.bind(e, p, out, x, w, bias, residual)
	c.chooseMethod()
	c.run(e)
	*c = call{}
	calls.Put(c)
}

// run does a call whose method is chosen.
func (c *call) run(e *dispatch.Executor) {
	c.makePlan()
	worker := e.Acquire()
	worker.Share(c, c.jobs(), c.nanos)
	worker.Release()
	if e.Trace != nil {
		e.Trace(c.report(e))
	}
}

func (c *call) bind(e *dispatch.Executor, p *Problem, out, x, w, bias, residual *strided.Tensor) {
	c.Problem, c.samples, c.caches = *p, out.Dim(0), e.Caches
	rank := w.Rank()
	c.simplifyAxes(rank - 2)
	c.bank, c.w = bankOf(e.ISA, &c.Problem, w, &c.inline[0])
	c.x, c.out = viewOf(x, rank, c.inputs, &c.inline[1]), viewOf(out, rank, c.outputs, nil)
	if bias != nil {
		c.bias = viewOf(bias, 2, c.outputs, &c.inline[2])
	}
	if residual != nil {
		c.residual = viewOf(residual, rank, c.outputs, &c.inline[3])
		c.overwritesResidual = c.residual.ptr == c.out.ptr
	}
	// A transpose's bank may have the same shape, but its inputs are the packed form's filters.
	if packed, ok := w.Packed().(*Packed); ok && !c.Transposed && packed.suits(c.bank) {
		c.packed = packed
	}
	if c.inputs == 0 { // an empty sum is one product of padding with a zero
		for i, a := range c.Axes {
			c.Axes[i], c.kernel[i] = Axis{Out: a.Out, Kernel: 1, Stride: 1, Dilation: 1}, 1
		}
		c.inputs = 1
		c.w = view{ptr: unsafe.Pointer(&zeros), dtype: c.Compute}
	}
}

// simplifyAxes fills in the axes that the tensors lack, and drops attributes that have no effect.
func (p *Problem) simplifyAxes(axes int) {
	for i := range p.Axes {
		a := &p.Axes[i]
		if i >= axes {
			*a = Axis{In: 1, Out: 1, Kernel: 1, Stride: 1}
		}
		if a.Kernel == 1 {
			a.Dilation = 1
		}
	}
}

// axis returns the axis of one of the dims from column to slice.
func (p *Problem) axis(dim int) *Axis { return &p.Axes[dim-column] }

// extent returns the size of one group's output.
func (c *call) extent() coords {
	return coords{c.outputs, c.Axes[0].Out, c.Axes[1].Out, c.Axes[2].Out, c.samples}
}

func (c *call) report(e *dispatch.Executor) dispatch.Plan {
	size := c.extent()
	return dispatch.Plan{
		Op: c.Op, ISA: e.ISA, DType: c.Compute, Method: c.methodName(), Threads: e.ThreadsFor(c.jobs(), c.nanos),
		Shape: []int{size[sample], size[slice], size[row], size[column], c.groups * c.outputs},
		Tile:  []int{c.block[sample], 1, c.block[row], c.block[column], c.block[channel]},
		Operands: []dispatch.Access{
			c.access(c.out, c.writesInPlace), c.access(c.x, c.readsInPlace), c.access(c.source, c.slots == 0),
		},
	}
}

// access sums up what is done to an operand on its way to or from scratch.
func (c *call) access(v view, inPlace bool) (access dispatch.Access) {
	switch {
	case inPlace:
		return dispatch.Direct
	case v.stride[c.laneDim()] == v.dtype.Size():
		access = dispatch.Pack
	default:
		access = dispatch.Transpose
	}
	if v.dtype != c.Compute {
		access |= dispatch.Convert
	}
	return access
}
