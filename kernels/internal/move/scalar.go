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

func scalarTake(a *asm.ItemArgs) { scalarItems(a, false) }
func scalarPut(a *asm.ItemArgs)  { scalarItems(a, true) }

func scalarItems(a *asm.ItemArgs, put bool) {
	for row := range a.Rows {
		for i := range a.Count {
			index := int(*(*int64)(unsafe.Add(a.Index, row*a.IndexRow+i*a.IndexStep)))
			if index < 0 {
				index += a.Size
			}
			dst, src := unsafe.Add(a.Near, row*a.NearRow+i*a.NearStep), unsafe.Add(a.Far, row*a.FarRow+i*a.FarStep+index*a.Scale)
			if put {
				dst, src = src, dst
			}
			copyItem(dst, src, a.Bytes)
		}
	}
}

func scalarJoin(a *asm.JoinArgs) {
	segments := unsafe.Slice(a.Segments, a.Count)
	for plane := range a.Planes {
		for row := range a.Rows {
			for i := range segments {
				s := &segments[i]
				copyItem(unsafe.Add(a.Dst, plane*a.DstPlane+row*a.DstRow+s.Offset), unsafe.Add(s.Src, plane*s.SrcPlane+row*s.SrcRow), s.Bytes)
			}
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
