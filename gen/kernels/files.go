// Package kernels describes every inner loop. Each family gives package asm the files of its name.
package kernels

import "github.com/stridewise/stridewise/gen/output"

// Files returns every family of kernels.
func Files() []output.File {
	return []output.File{
		moveFile(), convertFile(),
		arithFile(), divideFile(), compareFile(), bitsFile(), quantizeFile(), mathFile(), activationFile(), mergedFile(),
		reduceFile(), indexFile(), ropeFile(), windowFile(),
		gemmFile(), attentionFile(), convFile(),
	}
}
