// Package bench times every op in the table of package kerneltest. Benchmarks are named
//
//	BenchmarkOps/op=Add/dtype=float32/layout=transposed/size=65536/isa=avx2
//
// so that -bench can pick some, and benchstat can lay them out by any key:
//
//	go test ./bench -run '^$' -bench 'Ops/op=Add$/dtype=float32' -count 10 > add.txt
//	benchstat -col /isa add.txt
//
// The engine has as many threads as -cpu gives.
package bench
