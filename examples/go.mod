module github.com/stridewise/stridewise/examples

go 1.25.0

require github.com/stridewise/stridewise v0.0.0

require (
	github.com/klauspost/cpuid/v2 v2.4.2 // indirect
	github.com/x448/float16 v0.8.4 // indirect
	golang.org/x/sys v0.41.0 // indirect
)

replace github.com/stridewise/stridewise => ../
