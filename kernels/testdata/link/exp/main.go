// Command exp calls only Exp.
package main

import (
	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
)

func main() {
	x := strided.New(strided.Float32, 16)
	if err := kernels.Default().Exp(x, x); err != nil {
		panic(err)
	}
}
