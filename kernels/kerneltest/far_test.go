//go:build linux && (amd64 || arm64)

package kerneltest

import (
	"cmp"
	"slices"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/stridewise/stridewise/strided"
	"github.com/stridewise/stridewise/strided/stridedtest"
)

// farStrides are in bytes. The first passes 2³¹ elements of any dtype. The others fit in 32 bits,
// unsigned or signed, though a few steps do not.
var farStrides = []int{1<<35 + 1<<12, 3 << 30, 1<<30 - 1<<12}

// longestFar is the longest dim that is given one of farStrides.
const longestFar = 72

// sparseMemory maps addresses that cost memory only where they are touched.
func sparseMemory(t *testing.T, size int) []byte {
	mem, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE|unix.MAP_NORESERVE)
	if err != nil {
		t.Skipf("this system will not map %d bytes: %v", size, err)
	}
	_ = unix.Madvise(mem, unix.MADV_NOHUGEPAGE) // it fails only where there are no huge pages
	t.Cleanup(func() {
		if err := unix.Munmap(mem); err != nil {
			t.Error(err)
		}
	})
	return mem
}

func TestStridesPast32Bits(t *testing.T) {
	if testing.Short() {
		t.Skip("emulators keep tables for all that is mapped")
	}
	mem := sparseMemory(t, longestFar*farStrides[0])
	for _, op := range Ops() {
		// Elementwise ops share one driver, so a few samples of each will do.
		if op.elementwise && op.Name != "Copy" && op.Name != "Add" {
			op.DTypes, op.Vector = op.DTypes[:1], nil
		}
		err := Runner{}.eachDType(&op, false, func(s *suite, samples []Sample) error {
			if !s.gen.First() || op.elementwise {
				samples = samples[:min(len(samples), 2)]
			}
			for _, sample := range samples {
				if err := s.withTrial(sample, func(t *trial) error { return t.tryFar(mem) }); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			t.Error(err)
		}
	}
}

// tryFar gives a far stride to each dim of each operand in turn, and then to that dim of them all.
func (t *trial) tryFar(mem []byte) error {
	plain := slices.Concat(t.got, t.inputs)
	for chosen := range len(plain) + 1 {
		for dim := -1; dim >= -5; dim-- {
			operands, stride, some := slices.Clone(plain), pick(t.gen.Rand, farStrides[0], pick(t.gen.Rand, farStrides...)), false
			for i, x := range plain {
				if (i == chosen || chosen == len(plain)) && x.Len() > 0 && x.Dim(dim) > 1 && x.Dim(dim) <= longestFar {
					operands[i], some = t.far(mem[i<<20:], x, x.Rank()+dim, stride), true
				}
			}
			if !some {
				continue
			}
			if err := t.tryAsPlaced(Args{Out: operands[:len(t.got)], In: operands[len(t.got):], Attrs: t.sample.Attrs}); err != nil {
				return err
			}
		}
	}
	return nil
}

// far returns a tensor with x's values, in which one dim has a stride of that many bytes, up or down.
func (t *trial) far(mem []byte, x *strided.Tensor, dim, stride int) *strided.Tensor {
	shape := replaced(x.Shape(), dim, 1)
	strides, _ := strided.StridesOf(shape, pick(t.gen.Rand, nil, strided.ChannelsLast(len(shape)))) // of a smaller shape than x's
	strides[dim] = stride / x.DType().Size()
	y := strided.FromBytes(x.DType(), mem, x.Shape(), strides, 0)
	if t.gen.Rand.IntN(4) == 0 {
		y = y.Flip(dim)
	}
	stridedtest.Assign(y, x)
	return y
}

func (t *trial) tryAsPlaced(a Args) error {
	for _, b := range t.backEnds {
		for _, out := range a.Out {
			stridedtest.Assign(out, strided.New(out.DType(), out.Shape()...)) // so that the last result cannot pass for this one
		}
		err, crash := b.call(t.op, a)
		if err = cmp.Or(crash, err); err == nil {
			err = t.judgeCopies(a.Out, b)
		}
		if err != nil {
			return t.describe(a, b, err)
		}
	}
	return nil
}
