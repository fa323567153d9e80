package kernels

import "github.com/stridewise/stridewise/gen/output"

func windowFiles() []output.File { return []output.File{indexFile(), ropeFile()} }
