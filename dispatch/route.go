package dispatch

import (
	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch/scalar"
	"github.com/stridewise/stridewise/strided"
)

// route returns the next dtype on the way from one to another, and the vector loop to it, if any.
func route(isa ISA, from, to strided.DType) (strided.DType, asm.Loop) {
	loops := &asm.Convert[isa]
	if loop := loops[from][to]; loop != nil {
		return to, loop
	}
	if from.Kind() == strided.KindInt && to.Kind() == strided.KindInt && from.Size() == to.Size() {
		return to, asm.Move[isa].Copy[log2(to.Size())]
	}
	// Wrapping, and a test for zero, ignore the sign; each unsigned dtype follows its signed one.
	if from.Kind() == strided.KindInt && to.Kind() <= strided.KindInt && from.Size() > to.Size() && !from.Signed() {
		if loop := loops[from-1][to]; loop != nil {
			return to, loop
		}
	}
	// A dtype on the way must hold every value, or the result would be rounded twice.
	var via strided.DType
	switch {
	case from == strided.Complex32:
		via = strided.Complex64
	case from.Size() == 4 && from.Kind() == strided.KindInt:
		via = strided.Float64
	case from.Size() > 2:
	case from.Kind() <= strided.KindInt && to.Kind() <= strided.KindInt:
		via = strided.Int32
	default:
		via = strided.Float32
	}
	if loops[from][via] != nil && loops[via][to] != nil {
		return via, loops[from][via]
	}
	return scalar.Route(from, to), nil
}
