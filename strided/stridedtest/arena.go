package stridedtest

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/stridewise/stridewise/strided"
)

// Arena lays tensors out at random, for fuzzing. Where a [Layout] is odd in one way, these are
// odd in several at once: permuted, gapped, flipped, broadcast, misaligned and overlapping.
// Each lies at or near a guard page, in memory that holds the marker of a [Placed].
type Arena struct {
	tb     testing.TB
	r      *rand.Rand
	blocks []block
}

// A block is memory between guard pages.
type block struct{ mem, original []byte }

// NewArena returns an arena whose tensors last until the test ends.
func NewArena(tb testing.TB, r *rand.Rand) *Arena { return &Arena{tb: tb, r: r} }

// Input returns a tensor with x's values. Where they repeat along a dim, its stride may be 0.
func (a *Arena) Input(x *strided.Tensor) *strided.Tensor {
	stored := x.Shape()
	if x.Len() > 1 && a.r.IntN(4) > 0 {
		stored = distinct(x)
	}
	t := a.Output(x.DType(), stored, nil).Expand(x.Shape()...)
	Assign(t, x)
	last := a.blocks[len(a.blocks)-1]
	copy(last.original, last.mem)
	return t
}

// Output returns a tensor in which no two indices share a cell. If over is another of the
// arena's tensors and there is room, it overlaps or interleaves with that one.
func (a *Arena) Output(dtype strided.DType, shape []int, over *strided.Tensor) *strided.Tensor {
	g, size := a.geometry(shape), dtype.Size()
	if b, origin, ok := a.find(over); ok {
		if slices.Equal(shape, over.Shape()) && !over.SelfOverlaps() && a.r.IntN(2) == 0 {
			g = geometryOf(shape, over.Strides())
		}
		if spare := len(b.mem) - g.length*size; spare >= 0 {
			shift := []int{0, 0, 1, -1, size, -size, 5 * size, -margin}[a.r.IntN(8)]
			return strided.FromBytes(dtype, b.mem[min(max(origin-g.offset*size+shift, 0), spare):], shape, g.strides, g.offset)
		}
	}
	mem := a.allocate(g.length*size+margin, dtype)
	start := []int{0, 0, 0, 0, 0, 0, 1, size}[a.r.IntN(8)]
	if a.r.IntN(2) == 0 {
		start = len(mem) - g.length*size - start
	}
	return strided.FromBytes(dtype, mem[start:], shape, g.strides, g.offset)
}

// Contiguous returns a vector of n elements that ends at a guard page.
func (a *Arena) Contiguous(dtype strided.DType, n int) *strided.Tensor {
	mem := a.allocate(n*dtype.Size()+margin, dtype)
	return strided.FromBytes(dtype, mem[len(mem)-n*dtype.Size():], []int{n}, nil, 0)
}

// geometry is as often plain in each respect as not, since fast paths need several operands to be.
func (a *Arena) geometry(shape []int) geometry {
	order := strided.OrderOf(make([]int, len(shape)))
	switch a.r.IntN(4) {
	case 0:
		order = a.r.Perm(len(shape))
	case 1:
		order = strided.ChannelsLast(len(shape))
	}
	gaps, flips := a.r.IntN(3) == 0, a.r.IntN(4) == 0
	strides, next, spread := make([]int, len(shape)), 1, 0
	for _, d := range slices.Backward(order) {
		if gaps && spread < 3 && a.r.IntN(2) == 0 {
			next, spread = next*(1+a.r.IntN(3))+a.r.IntN(2), spread+1
		}
		if strides[d], next = next, next*max(shape[d], 1); flips && a.r.IntN(2) == 0 {
			strides[d] = -strides[d]
		}
		if shape[d] == 1 && gaps {
			strides[d] = AwkwardInt(a.r) % (strided.MaxBytes / 16) // it is never used, so anything should do
		}
	}
	return geometryOf(shape, strides)
}

// geometryOf returns the least block that holds a shape with these strides.
func geometryOf(shape, strides []int) geometry {
	g := geometry{strides: strides, length: 1}
	for d, n := range shape {
		if n == 0 {
			return geometry{strides: strides}
		}
		g.offset -= min(strides[d], 0) * (n - 1)
		g.length += max(strides[d], -strides[d]) * (n - 1)
	}
	return g
}

func (a *Arena) allocate(n int, dtype strided.DType) []byte {
	var mem []byte
	if Guarded() {
		var err error
		if mem, err = takeRegion(n); err != nil {
			a.tb.Fatal(err)
		}
		a.tb.Cleanup(func() { giveRegion(mem) })
	} else {
		mem = make([]byte, regionSize(n))
	}
	mark(mem, dtype)
	a.blocks = append(a.blocks, block{mem, slices.Clone(mem)})
	return mem
}

// find returns the block that t lies in, and the byte there of its first element.
func (a *Arena) find(t *strided.Tensor) (block, int, bool) {
	for _, b := range a.blocks {
		if origin := uintptr(t.UnsafePointer()) - uintptr(unsafe.Pointer(&b.mem[0])); origin < uintptr(len(b.mem)) {
			return b, int(origin), true
		}
	}
	return block{}, 0, false
}

// Restore undoes every write to the arena's memory, for another run. It returns an
// error if any was to something but the elements of outputs.
func (a *Arena) Restore(outputs ...*strided.Tensor) (err error) {
	for _, out := range outputs {
		if b, origin, ok := a.find(out); ok {
			starts, width := runsOf(out, origin)
			for _, start := range starts {
				copy(b.mem[start:][:width], b.original[start:])
			}
		}
	}
	for i, b := range a.blocks {
		if !bytes.Equal(b.mem, b.original) {
			err = errorf("memory at or near the arena's tensor %d was written, where no output lies", i)
			copy(b.mem, b.original)
		}
	}
	return err
}

// Assign copies the bits of src to dst by plain loops. They must have one dtype and shape, and not overlap.
func Assign(dst, src *strided.Tensor) {
	values := rowMajorBytes(src)
	starts, width := runsOf(dst, 0)
	for i, start := range starts {
		copy(unsafe.Slice((*byte)(unsafe.Add(dst.UnsafePointer(), start)), width), values[i*width:])
	}
}
