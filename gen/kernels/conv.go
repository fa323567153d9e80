package kernels

import "github.com/stridewise/stridewise/gen/output"

func convFiles() []output.File { return nil }
