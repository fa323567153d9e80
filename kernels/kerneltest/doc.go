// Package kerneltest holds kernels against naive references, on every layout.
//
// An [Op] describes a kernel: its dtypes, samples, reference, error bound and refusals.
// [Ops] is the table of the engine's own, which drives its tests, its benchmarks and its
// page of ops. A kernel of your own needs an Op with Func set, most easily made by
// [Elementwise], and a call to [Test].
//
// In a test binary the package adds two flags:
//
//	-kerneltest.full    try the full product of layouts, not just pairs
//	-kerneltest.seed=N  draw other values and layouts
package kerneltest

//go:generate go test -run TestOpsPageIsFresh -update
