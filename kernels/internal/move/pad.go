package move

import (
	"unsafe"

	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/strided"
)

// A Zone is Count slices of an output. They are those of the input from First on, Step apart, or else are all one Constant.
type Zone struct {
	Count, First, Step int
	Constant           bool
}

// A Border is a padded dim, and its zones before, within and after the input.
type Border struct {
	Dim   int
	Zones [3]Zone
}

// Pad fills out from x, which is disjoint from it, in one pass. They differ only in the dims of one or two
// borders, the outer first. It reports false, and does nothing, unless their layouts suit that.
func Pad(e *dispatch.Executor, out, x, constant *strided.Tensor, borders []Border) bool {
	inner := &borders[len(borders)-1]
	c, dense := cellOf(e, out, inner.Dim)
	outer, dim := [3]Zone{{Count: 1}}, borders[0].Dim
	if len(borders) > 1 {
		outer, dense = borders[0].Zones, dense && c.dims&(1<<dim) == 0 && out.Dim(dim) <= e.Caches.L2/8/max(c.bytes, 1)
	}
	if !dense || c.bytes > e.Caches.L1 || !c.suits(out, x) || x.Len() == 0 || inner.segments() > mostSegments {
		return false
	}
	j, size := newJoin(out, c), out.DType().Size()
	j.Add(x)
	step := 0 // bytes between cells of x along the outer border
	if len(borders) > 1 {
		j.Size[j.Rank-1-dim], j.banded, j.bandStride, step = 1, true, out.Stride(dim)*size, x.Stride(dim)*size
	}
	to := 0
	for _, zone := range outer {
		if zone.Count == 0 {
			continue
		}
		if zone.Constant {
			j.segments = append(j.segments, segment{operand: constants, bytes: c.bytes})
		} else {
			j.addZones(&inner.Zones, zone.First*step, zone.Step*step)
		}
		j.bands, to = append(j.bands, band{zone.Count, to, len(j.segments)}), to+zone.Count*j.bandStride
	}
	j.addFiller(e, constant)
	j.run(e, "Pad")
	return true
}

// constants is the operand that comes after the input of a Pad.
const constants = 2

func (z *Zone) isRun() bool { return z.Constant || z.Step == 1 }

// segments returns how many a cell needs.
func (b *Border) segments() (n int) {
	for _, zone := range b.Zones {
		if zone.isRun() {
			zone.Count = 1
		}
		n += zone.Count
	}
	return n
}

// addZones adds the segments of a band whose first cell lies at from in the input.
func (j *join) addZones(zones *[3]Zone, from, stride int) {
	to := 0
	for _, zone := range zones {
		s := segment{operand: input, from: from + zone.First*j.slice, bytes: j.slice, stride: stride}
		if zone.Constant {
			s = segment{operand: constants}
		}
		if zone.isRun() {
			s.bytes, zone.Count = zone.Count*j.slice, min(zone.Count, 1)
		}
		for range zone.Count {
			s.to, to = to, to+s.bytes
			j.segments = append(j.segments, s)
			s.from += zone.Step * j.slice
		}
	}
}

// addFiller adds an operand that repeats the constant for as long as any segment needs.
func (j *join) addFiller(e *dispatch.Executor, constant *strided.Tensor) {
	bytes := 0
	for _, s := range j.segments {
		if s.operand == constants {
			bytes = max(bytes, s.bytes, widestVector)
		}
	}
	if bytes == 0 {
		return
	}
	if len(j.repeats) < bytes {
		j.repeats = make([]byte, bytes)
	}
	dtype := j.Operands[output].DType
	e.Copy("Pad", strided.FromBytes(dtype, j.repeats, []int{bytes / dtype.Size()}, nil, 0), constant)
	j.Add(constant)
	j.Operands[constants].Ptr, j.filler = unsafe.Pointer(&j.repeats[0]), constants
}
