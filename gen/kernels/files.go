// Package kernels describes every inner loop. Each file here gives package asm the files of the same name.
package kernels

import (
	"slices"

	"github.com/stridewise/stridewise/gen/output"
)

// Files returns every family of kernels.
func Files() []output.File {
	return slices.Concat(
		[]output.File{moveFile(), convertFile()},
		exactFiles(), mathFiles(), reduceFiles(), windowFiles(), gemmFiles(), convFiles(),
	)
}
