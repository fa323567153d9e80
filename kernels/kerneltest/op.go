package kerneltest

import (
	"errors"
	"slices"

	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
	"github.com/stridewise/stridewise/strided/stridedtest"
)

type (
	// Value is an element of any dtype, held exactly.
	Value = stridedtest.Value
	// Array is a tensor's values, wide and in row-major order.
	Array = stridedtest.Array
)

// Op is a row of the op table: all that is needed to test, time and document a kernel.
type Op struct {
	// Name is the engine's method, and Summary says in a phrase what it computes.
	Name, Summary string

	// DTypes are the dtypes that samples are made for. The first gets the most thorough tests.
	DTypes []strided.DType
	// Vector are those of DTypes for which every vector back end must run a vector loop.
	Vector []strided.DType
	// Result gives the output's dtype for samples that name none. Nil means the same dtype.
	Result func(strided.DType) strided.DType
	// Domain gives the values that an input is drawn from. Nil means the zero Domain.
	Domain func(dtype strided.DType, input int) Domain
	// Bound is the error allowed. The zero Bound is exact.
	Bound Bound

	// Call runs an op of the engine. It is tried on each back end and held to the engine's
	// whole contract, so it must not allocate itself.
	Call func(k *kernels.Engine, a Args) error
	// Func runs any other kernel, in place of Call.
	Func func(a Args) error
	// Prepare, if not nil, returns the arguments for Call. It may allocate, and is not
	// timed, so it is the place to pack weights.
	Prepare func(k *kernels.Engine, a Args) Args
	// NoInPlace excuses a kernel from writing over an input of the same dtype and shape.
	NoInPlace bool

	// Reference returns each output's right answer, computed wide by plain index loops.
	// The runner rounds it to the output's dtype.
	Reference func(s Sample) []*Array

	// Samples returns the calls to try for one dtype. The first is tried on every pair of
	// layouts, so it should be small, with several dims longer than 1, and be able to take
	// the vector path. The others are tried with each layout on each operand.
	Samples func(g *Gen) []Sample
	// OfLength, if not nil, returns a small sample whose inner loop runs over n elements.
	// Every length up to several unrolled loop bodies is tried between guard pages.
	OfLength func(g *Gen, n int) Sample
	// OfSize, if not nil, returns a typical sample that costs about as much as a pass over
	// n elements. It is for benchmarks, and for the test that threads change no bit.
	OfSize func(g *Gen, n int) Sample
	// OfShape, if not nil, returns a typical sample whose largest input has this shape of four dims. It is for benchmarks.
	OfShape func(g *Gen, shape []int) Sample
	// Refusals, if not nil, returns calls that must fail and change nothing. Those that every
	// op of the engine shares, such as a read-only output, need not be listed.
	Refusals func(g *Gen) []Refusal

	elementwise bool
}

// Sample is one call of an op, without layouts.
type Sample struct {
	Name string
	// In holds the inputs. One that is left out is nil.
	In []*Array
	// Attrs is whatever else Call and Reference need, in a type of the row's choosing.
	Attrs any
	// Out holds the outputs' dtypes. Nil means one output, as Op.Result gives.
	Out []strided.DType
	// OutShape, if not nil, is a shape that the caller chooses for the outputs, as for Fill.
	// Otherwise they have the reference's shapes, and are also tried as Auto tensors.
	OutShape []int

	// Special marks a sample of infinities, NaNs or overflow. In any other, 95% of the right
	// answers must be finite in the output's dtype, or the comparison would say little.
	Special bool
	// Fixed keeps the runner from repeating values along a dim to try the broadcast layout.
	Fixed bool
	// Prefixes marks an elementwise sample of rank 1 whose every prefix is also tried,
	// between guard pages. Each must give the same bits as the whole.
	Prefixes bool
}

// Refusal is a call that must fail. Its outputs have the shape OutShape.
type Refusal struct {
	Sample
	// Is, if not nil, must match the error.
	Is error
}

// refusalOf names a sample that must fail, given an output of some shape.
func refusalOf(name string, is error, s Sample, outShape ...int) Refusal {
	s.Name, s.OutShape = name, outShape
	return Refusal{s, is}
}

// Args is a sample in some layouts.
type Args struct {
	Out, In []*strided.Tensor
	Attrs   any

	placed []*stridedtest.Placed
}

// Memory returns the block that an operand is cut from, and the offset of its first element
// there, in elements. It is for kernels that take a buffer and an offset.
func (a Args) Memory(t *strided.Tensor) (mem []byte, offset int) {
	for _, p := range a.placed {
		if p != nil && p.Tensor == t {
			return p.Memory()
		}
	}
	return nil, 0
}

// Call1 adapts a method with one output and one input, for [Op.Call].
func Call1(f func(k *kernels.Engine, out, x *strided.Tensor) error) func(*kernels.Engine, Args) error {
	return func(k *kernels.Engine, a Args) error { return f(k, a.Out[0], a.In[0]) }
}

// Call2 adapts a method with one output and two inputs, for [Op.Call].
func Call2(f func(k *kernels.Engine, out, x, y *strided.Tensor) error) func(*kernels.Engine, Args) error {
	return func(k *kernels.Engine, a Args) error { return f(k, a.Out[0], a.In[0], a.In[1]) }
}

// Call1With adapts a method with one output, one input and an attribute of type A, for [Op.Call].
func Call1With[A any](f func(k *kernels.Engine, out, x *strided.Tensor, attr A) error) func(*kernels.Engine, Args) error {
	return func(k *kernels.Engine, a Args) error { return f(k, a.Out[0], a.In[0], a.Attrs.(A)) }
}

func (op *Op) validate() error {
	switch {
	case (op.Call == nil) == (op.Func == nil):
		return errors.New("the Op needs one of Call and Func")
	case len(op.DTypes) == 0 || op.Reference == nil || op.Samples == nil:
		return errors.New("the Op needs DTypes, Reference and Samples")
	case slices.ContainsFunc(op.Vector, func(d strided.DType) bool { return !slices.Contains(op.DTypes, d) }):
		return errors.New("the Op has a dtype in Vector that is not in DTypes")
	}
	return nil
}

func (op *Op) result(dtype strided.DType) strided.DType {
	if op.Result == nil {
		return dtype
	}
	return op.Result(dtype)
}
