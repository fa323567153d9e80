package kernels

import (
	"fmt"
	"unsafe"

	"github.com/stridewise/stridewise/gen/abi"
	"github.com/stridewise/stridewise/gen/output"
	"github.com/stridewise/stridewise/gen/vec"
)

// joinSegments fills the cells of an abi.JoinArgs, a block of rows at a time.
func joinSegments(f *vec.Func) {
	plane := f.Int(0)
	f.DoWhile(vec.Anew(func() vec.Condition { return plane.Below(f.Arg("Planes")) }), func() {
		row := f.Int(0)
		f.DoWhile(vec.Anew(func() vec.Condition { return row.Below(f.Arg("Rows")) }), func() {
			segment := f.Arg("Segments")
			f.Repeat(f.Arg("Count"), func() {
				joinSegment(f, segment, plane, row)
				segment.Advance(int(unsafe.Sizeof(abi.Segment{})))
			})
			row.Advance(f.Arg("Block"))
		})
		plane.Advance(1)
	})
}

// joinSegment copies one segment in a block of rows.
func joinSegment(f *vec.Func, segment, plane, row vec.Int) {
	var s abi.Segment
	field := func(offset uintptr) vec.Int { return f.LoadInt(vec.I64, segment.At(int(offset))) }
	srcRow, dstRow := field(unsafe.Offsetof(s.SrcRow)), f.Arg("DstRow")
	src := field(unsafe.Offsetof(s.SrcPlane)).Mul(plane).Add(field(unsafe.Offsetof(s.Src))).Add(row.Mul(srcRow))
	dst := f.Arg("DstPlane").Mul(plane).Add(f.Arg("Dst")).Add(field(unsafe.Offsetof(s.Offset))).Add(row.Mul(dstRow))
	rows := f.Arg("Rows").Sub(row).Min(f.Arg("Block"))
	byWidth(f, field(unsafe.Offsetof(s.Bytes)), func(unroll int, move mover) {
		inTurns(f, rows, unroll, func(items int) {
			for item := 0; item < items; item += 2 {
				move(dst, src)
				if items == 1 {
					dst.Advance(dstRow)
					src.Advance(srcRow)
					return
				}
				move(dst, src, dstRow, srcRow)
				dst.AdvanceTimes(dstRow, 2)
				src.AdvanceTimes(srcRow, 2)
			}
		})
	})
}

func weaves(b *output.Backend, lane vec.Type) string {
	var family, loops output.Literal
	for strands := 1; strands <= abi.MaxStrands; strands++ {
		loops.Set(strands-1, output.Loop[abi.WeaveArgs](b, fmt.Sprintf("weave%dFrom%d", lane.Size(), strands), func(f *vec.Func) { weave(f, lane, strands) }))
	}
	family.Set("Lane", lane.Size())
	family.Set("Bytes", b.Bytes)
	family.Set("Loops", loops.Of("[MaxStrands]func(*WeaveArgs)"))
	return family.Of("Weave")
}

// weave makes each vector of the output from one shuffle of each strand.
func weave(f *vec.Func, lane vec.Type, strands int) {
	f.Fit(lane)
	indices, taken := make([]vec.Value, strands), make([]vec.Mask, strands)
	src, srcStride := make([]vec.Int, strands), make([]vec.Int, strands)
	for s := range strands {
		indices[s], src[s], srcStride[s] = f.Load(lane, f.Arg("Index").At(64*s)), f.Arg("Src", s), f.Arg("SrcStride", s)
		taken[s] = indices[s].Greater(-1)
	}
	dst, dstStride, count := f.Arg("Dst"), f.Arg("DstStride"), f.Arg("Count")
	f.While(count.Above(0), func() {
		var result vec.Value
		for s := range strands {
			switch picked := f.Load(lane, src[s].At(0)).Shuffle(indices[s]); {
			case s == 0:
				result = picked
			case f.Bytes == vec.Block: // where a negative index gives 0
				result = result.Or(picked)
			default:
				result = taken[s].Select(picked, result)
			}
			src[s].Advance(srcStride[s])
		}
		result.Store(dst.At(0))
		dst.Advance(dstStride)
		count.Advance(-1)
	})
}
