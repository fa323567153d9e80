// Package stridedtest makes tensors for tests, lays the same values out in ways that
// break careless kernels, and compares results in units in the last place.
//
//   - A [Factory] makes tensors of one dtype, and reports misuse to a [testing.TB].
//   - [Place] copies a tensor into a [Layout], with marked gaps that can be checked later.
//   - An [Array] holds a tensor's values wide and in row-major order, for reference code.
//   - [Compare] holds a tensor against an Array.
//
// Package kerneltest puts these together into a runner for whole ops.
package stridedtest
