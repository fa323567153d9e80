//go:build !wasm

package strided

import "math/bits"

// wideAddresses is 1 where addresses have 64 bits, and 0 where they have 32.
const wideAddresses = bits.UintSize / 64
