// Package gopeers times Stridewise beside other Go libraries, on the dense arrays that all of
// them take: viterin/vek, tphakala/simd, gonum and gorgonia/tensor. Benchmarks are named
//
//	BenchmarkPeers/op=add/dtype=float32/size=1000/lib=vek
//
// so that benchstat can set the libraries side by side. From the root of the checkout:
//
//	go test -C bench/gopeers -run '^$' -bench . -cpu 1 -benchtime 20ms -count 6 > peers.txt
//	benchstat -col /lib peers.txt
//
// Every library works on the same memory, and writes into an output that exists already where it
// has a way to. A matrix's size is its side. The peers' approximated functions are not held to
// Stridewise's error bounds, nor their minima and maxima to its rules for NaN.
package gopeers
