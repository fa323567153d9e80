package dispatch

import "unsafe"

// CallLocal is [Call] for arguments that may stay on the caller's stack. The loop must not keep them.
//
//go:noinline
func CallLocal[Args any](loop func(*Args), args *Args) {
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
