package scalar

import (
	"unsafe"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/strided"
)

// Move is the Func that copies elements of any dtype.
type Move struct{}

// Takes reports true.
func (Move) Takes(strided.Kind) bool { return true }

// Run copies by the size of the elements.
func (Move) Run(dtype strided.DType, a *asm.Args) {
	switch dtype.Size() {
	case 1:
		move[uint8](a)
	case 2:
		move[uint16](a)
	case 4:
		move[uint32](a)
	case 8:
		move[uint64](a)
	default:
		move[complex128](a)
	}
}

func move[T any](a *asm.Args) {
	n, size := a.N, int(unsafe.Sizeof(*new(T)))
	for row := range a.Rows {
		out, x := Row[T](a, 0, row), Row[T](a, 1, row)
		if out.step == size && x.step == size && n > 4 {
			copy(unsafe.Slice(out.At(0), n), unsafe.Slice(x.At(0), n))
			continue
		}
		i := 0
		for ; i+4 <= n; i += 4 { // Go does not unroll
			to, from := Run[T]{unsafe.Pointer(out.At(i)), out.step}, Run[T]{unsafe.Pointer(x.At(i)), x.step}
			*to.At(0), *to.At(1), *to.At(2), *to.At(3) = *from.At(0), *from.At(1), *from.At(2), *from.At(3)
		}
		for ; i < n; i++ {
			*out.At(i) = *x.At(i)
		}
	}
}
