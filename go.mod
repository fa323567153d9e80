module github.com/stridewise/stridewise

go 1.25.0

require (
	github.com/klauspost/cpuid/v2 v2.4.2
	github.com/x448/float16 v0.8.4
	golang.org/x/sys v0.41.0
)
