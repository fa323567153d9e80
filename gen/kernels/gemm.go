package kernels

import "github.com/stridewise/stridewise/gen/output"

func gemmFiles() []output.File { return nil }
