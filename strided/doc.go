// Package strided describes tensors: a dtype, a shape and strides over memory
// that the tensor may or may not own. It does no arithmetic.
//
// # Views
//
// A view is another description of the same memory, and never copies. Whatever
// makes a tensor returns only the tensor, so views chain:
//
//	chw := hwc.Slice(2, 0, 3).Permute(2, 0, 1)
//
// A tensor that could not be made carries its error. [Tensor.Err] reports it,
// further views keep it, and any op that is given the tensor returns it. A view
// that does not outlive the function that makes it allocates nothing.
//
// Strides and offsets count elements. A dim or an index that is negative counts
// from the end.
//
// # Outputs
//
// A tensor is static by default: as an output it must have the result's shape.
// Ops may resize one that comes from [Tensor.Bounded], [Tensor.Unbounded] or [Auto].
//
// # Concurrency
//
// Only [Tensor.Resize] and [Tensor.TransposeInPlace] change a Tensor itself. The
// other methods are safe to call from many goroutines at once.
package strided
