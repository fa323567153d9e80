package strided

// wideAddresses is 0 because WebAssembly has 64-bit ints but 32-bit addresses.
const wideAddresses = 0
