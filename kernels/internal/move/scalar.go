package move

import (
	"unsafe"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch"
)

var scalarLoops = asm.Indexing{Range: scalarRange, Take: scalarTake, Put: scalarPut, Join: scalarJoin}

func loopsOf(isa dispatch.ISA) *asm.Indexing {
	if isa == dispatch.Scalar {
		return &scalarLoops
	}
	return &asm.Indexed[isa]
}

func scalarRange(a *asm.RangeArgs) {
	low, high := a.Low, a.High
	for _, i := range unsafe.Slice((*int64)(a.Index), a.Count) {
		low, high = min(low, i), max(high, i)
	}
	a.Low, a.High = low, high
}

func scalarTake(a *asm.ItemArgs) {
	for i := range a.Count {
		near, far := pair(a, i)
		copyItem(near, far, a.Bytes)
	}
}

func scalarPut(a *asm.ItemArgs) {
	for i := range a.Count {
		near, far := pair(a, i)
		copyItem(far, near, a.Bytes)
	}
}

func pair(a *asm.ItemArgs, i int) (near, far unsafe.Pointer) {
	index := int(*(*int64)(unsafe.Add(a.Index, i*a.IndexStep)))
	if index < 0 {
		index += a.Size
	}
	return unsafe.Add(a.Near, i*a.NearStep), unsafe.Add(a.Far, i*a.FarStep+index*a.Scale)
}

func scalarJoin(a *asm.JoinArgs) {
	for row := range a.Rows {
		for _, s := range unsafe.Slice(a.Segments, a.Count) {
			copyItem(unsafe.Add(a.Dst, row*a.DstStride+s.Offset), unsafe.Add(s.Src, row*s.SrcStride), s.Bytes)
		}
	}
}

func copyItem(dst, src unsafe.Pointer, bytes int) {
	if bytes == 4 { // the usual element, which is not worth a call
		*(*[4]byte)(dst) = *(*[4]byte)(src)
		return
	}
	copy(unsafe.Slice((*byte)(dst), bytes), unsafe.Slice((*byte)(src), bytes))
}
