// Package abi declares what the loops and their callers agree on. The generator
// takes field offsets from these types, and copies their files into package asm.
package abi

import "embed"

// Sources holds this package's files.
//
//go:embed *.go
var Sources embed.FS
