package kernels

import "github.com/stridewise/stridewise/gen/output"

func windowFiles() []output.File { return nil }
