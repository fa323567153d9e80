package kernels

import "github.com/stridewise/stridewise/gen/output"

func reduceFiles() []output.File { return nil }
