//go:build unix

package main

import "github.com/stridewise/stridewise/kernels"

var gemmOps = map[string]binder{}

// activations holds those that a request may name. The empty name is none.
var activations = map[string]kernels.Activation{
	"relu": kernels.ReluActivation(),
}
