package stridedtest_test

import (
	"errors"
	"runtime/debug"
	"slices"
	"testing"
	"unsafe"

	"github.com/stridewise/stridewise/strided"
	st "github.com/stridewise/stridewise/strided/stridedtest"
)

func place(t *testing.T, x *strided.Tensor, layout st.Layout, seed uint64) *st.Placed {
	t.Helper()
	p, err := st.Place(x, layout, seed)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Release)
	return p
}

func TestLayoutsKeepValuesAndSayWhereTheyApply(t *testing.T) {
	rowMajor := []st.Layout{st.Contiguous, st.Misaligned, st.GuardAfter, st.GuardBefore}
	and := func(more ...st.Layout) []st.Layout { return slices.Concat(rowMajor, more) }
	long := and(st.Doubled, st.Sliced, st.Flipped)
	every := append(slices.Clone(long), st.Transposed, st.Permuted, st.ChannelsLast, st.ChannelsLastSliced)
	for seed, dtype := range strided.DTypes() {
		f := st.New(t, dtype)
		for _, c := range []struct {
			x       *strided.Tensor
			layouts []st.Layout
		}{
			{f.Zeros(2, 0, 3), []st.Layout{st.Contiguous}},
			{f.Ones(), and(st.Inline)},
			{f.Ones(1, 1, 1), rowMajor},
			{f.Range(1, 5, 1, 1), long},
			{f.Range(2, 3), append(slices.Clone(long), st.Transposed, st.Permuted)},
			{f.Range(2, 3, 4, 5).Flip(1), every},
			{f.Range(3, 1, 5).Expand(3, 4, 5), append(slices.Clone(every), st.Broadcast)},
		} {
			for _, layout := range st.Layouts() {
				if !slices.Contains(c.layouts, layout) {
					if _, err := st.Place(c.x, layout, 0); !errors.Is(err, st.ErrNotApplicable) {
						t.Errorf("%v of shape %v: %v, want ErrNotApplicable", layout, c.x.Shape(), err)
					}
					continue
				}
				p := place(t, c.x, layout, uint64(seed))
				if err := errors.Join(st.Identical(p.Tensor, c.x), p.CheckUnchanged(), p.CheckGaps()); err != nil {
					t.Errorf("%v: %v", p, err)
				}
				if p.Tensor.IsContiguous() != slices.Contains(and(st.Inline), layout) ||
					(p.Tensor.CheckOutput() == nil) != layout.Writable() ||
					layout == st.Misaligned && uintptr(p.Tensor.UnsafePointer())%2 == 0 {
					t.Errorf("%v is not what its name says", p)
				}
			}
		}
	}
}

func TestStrayWritesAreSeen(t *testing.T) {
	for _, layout := range []st.Layout{st.Contiguous, st.Sliced, st.Flipped, st.Misaligned} {
		p, err := st.PlaceOutput(strided.Uint8, []int{3, 4}, layout, 1)
		if err != nil {
			t.Fatal(err)
		}
		if err := errors.Join(strided.Set(p.Tensor, uint8(7), 1, 2), p.CheckGaps()); err != nil || p.CheckUnchanged() == nil {
			t.Errorf("%v: writing an element: %v, %v", p, err, p.CheckUnchanged())
		}
		mem, _ := p.Memory()
		*(*byte)(unsafe.Add(unsafe.Pointer(&mem[0]), len(mem))) = 0
		result := strided.New(strided.Uint8, 3, 4)
		if p.CheckGaps() == nil || p.Collect(result) == nil {
			t.Errorf("%v: a write past the end went unseen", p)
		}
		if a := read(t, result); a.At(1, 2).Int() != 7 || a.At(0, 0).Int() != 0xA5 || p.CheckUnchanged() != nil {
			t.Errorf("%v: collected %v, leaving %v", p, result, p.CheckUnchanged())
		}
	}
}

var sink byte

func TestGuardPagesFault(t *testing.T) {
	if !st.Guarded() {
		t.Skip("no guard pages here")
	}
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	faults := func(p *st.Placed, at int) (faulted bool) {
		defer func() { faulted = recover() != nil }()
		sink = *(*byte)(unsafe.Add(p.Tensor.UnsafePointer(), at))
		return false
	}
	for _, n := range []int{1, 4096, 5000} {
		x := strided.New(strided.Uint8, n)
		after, before := place(t, x, st.GuardAfter, 0), place(t, x, st.GuardBefore, 0)
		if faults(after, n-1) || !faults(after, n) || faults(before, 0) || !faults(before, -1) {
			t.Errorf("the guards of %d bytes are not right at their ends", n)
		}
	}
}
