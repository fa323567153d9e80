package kernels

import "github.com/stridewise/stridewise/gen/output"

func mathFiles() []output.File { return nil }
