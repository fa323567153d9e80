// Package kernels describes every inner loop. Each file here gives package asm the files of the same name.
package kernels

import "github.com/stridewise/stridewise/gen/output"

// Files returns every family of kernels.
func Files() []output.File {
	return []output.File{
		moveFile(),
		convertFile(),

		arithFile(),
	}
}
