package dispatch

import "unsafe"

// Call runs a loop, which must not keep its arguments: they may be on the caller's stack. Assembly cannot be preempted,
// and neither can Go that only loops over calls to it; the start of this function is where the runtime gets its turn.
//
//go:noinline
func Call[Args any](loop func(*Args), args *Args) {
	loop((*Args)(untracked(unsafe.Pointer(args))))
}

// untracked returns p, by a way that escape analysis does not follow. The stack
// cannot move while p is an integer, since nothing is called.
//
//go:nosplit
//go:nocheckptr
func untracked(p unsafe.Pointer) unsafe.Pointer {
	address := uintptr(p)
	return *(*unsafe.Pointer)(unsafe.Pointer(&address))
}
