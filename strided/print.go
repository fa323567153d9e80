package strided

import (
	"fmt"
	"strings"

	"github.com/x448/float16"
)

const (
	printInFull = 200  // the most elements that are printed with none left out
	printAtEdge = 3    // otherwise, how many indices are kept at each end of a dim
	printAtMost = 1000 // which with many short dims still needs a bound
)

// String returns the dtype, the shape and the elements, with a line for each row. It
// leaves out the middle of a large tensor.
func (t *Tensor) String() string {
	if t.is(auto) && !t.is(readable) {
		return fmt.Sprintf("%v[auto]", t.dtype)
	}
	if err := t.Err(); err != nil {
		return fmt.Sprintf("invalid tensor: %v", err)
	}
	var p printer
	fmt.Fprintf(&p.Builder, "%v%v", t.dtype, t.Shape())
	switch {
	case t.count == 0:
		return p.String() + " []"
	case t.rank < 2:
		p.WriteByte(' ')
	default:
		p.WriteByte('\n')
	}
	p.print(t, 0, t.offset)
	return p.String()
}

type printer struct {
	strings.Builder
	printed int
}

// print writes dims d and up, which start at offset.
func (p *printer) print(t *Tensor, d, offset int) {
	if d == t.Rank() {
		fmt.Fprint(&p.Builder, t.boxed(offset))
		p.printed++
		return
	}
	separator := " "
	if d < t.Rank()-1 {
		separator = "\n" + strings.Repeat(" ", d+1)
	}
	p.WriteByte('[')
	for i, n := 0, t.shape[d]; i < n; i++ {
		if i > 0 {
			p.WriteString(separator)
		}
		switch {
		case p.printed >= printAtMost:
			p.WriteString("...")
			i = n - 1
		case t.count > printInFull && i == printAtEdge && n > 2*printAtEdge:
			p.WriteString("...")
			i = n - printAtEdge - 1
		default:
			p.print(t, d+1, offset+i*t.strides[d]*t.dtype.Size())
		}
	}
	p.WriteByte(']')
}

// boxed returns the element at offset, as a value that fmt prints well.
func (t *Tensor) boxed(offset int) any {
	switch t.dtype {
	case Bool:
		return load[bool](t, offset)
	case Int8:
		return load[int8](t, offset)
	case Uint8:
		return load[uint8](t, offset)
	case Int16:
		return load[int16](t, offset)
	case Uint16:
		return load[uint16](t, offset)
	case Int32:
		return load[int32](t, offset)
	case Uint32:
		return load[uint32](t, offset)
	case Int64:
		return load[int64](t, offset)
	case Uint64:
		return load[uint64](t, offset)
	case Float16:
		return load[float16.Float16](t, offset).Float32()
	case BFloat16:
		return load[BF16](t, offset)
	case Float32:
		return load[float32](t, offset)
	case Float64:
		return load[float64](t, offset)
	case Complex32:
		return load[C32](t, offset)
	case Complex64:
		return load[complex64](t, offset)
	default:
		return load[complex128](t, offset)
	}
}

func load[T Element](t *Tensor, offset int) (v T) {
	t.read(bytesOf(&v), offset)
	return v
}
