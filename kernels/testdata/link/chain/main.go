// Command chain runs a chain of two ops.
package main

import (
	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
)

func main() {
	x := strided.New(strided.Float32, 16)
	if err := kernels.Default().Fuse(x, kernels.NewChain(kernels.Input(0).Sub(-1).Sqrt()), x); err != nil {
		panic(err)
	}
}
