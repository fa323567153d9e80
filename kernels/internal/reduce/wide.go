package reduce

import (
	"unsafe"

	"github.com/stridewise/stridewise/strided"
)

// A few columns that lie without gaps would leave lanes idle. So the loops take several rows as one,
// with the lines' values repeated to match. Likewise they take a stack of short tiles as one.

// The arrays in a panel's wide room: the partial results of either way, and the repeated values.
const (
	wideResult = iota
	wideSecond
	wideShift
	wideScale
	wideOffset
	wideArrays
)

// widePitch has room for the results of the whole wide rows, and for those of the part of one that is left.
func (p *panel) widePitch() int { return 2 * maxLines * p.Compute.Size() }

func (p *panel) wideArray(i int) unsafe.Pointer {
	return unsafe.Add(p.scratch(&p.wide, wideArrays*p.widePitch()), i*p.widePitch())
}

func (p *panel) wideResults(offset int) [2]unsafe.Pointer {
	first := unsafe.Add(p.wideArray(wideResult), offset)
	return [...]unsafe.Pointer{first, unsafe.Add(first, p.widePitch())}
}

func (p *panel) foldWide(read strided.DType, results unsafe.Pointer) {
	count := p.callWide(p.pass.fold, read)
	p.mergeArrays(results, p.wideArray(wideResult), count, p.lines.span*p.Compute.Size(), p.widePitch())
}

// callWide runs a step on wide rows, and returns how many arrays of partial results that leaves.
func (p *panel) callWide(s *step, read strided.DType) (count int) {
	a, narrow, bytes := &p.args, p.args, p.lines.span*p.Compute.Size()
	if s.given {
		for i, values := range [...]*unsafe.Pointer{&a.Shift, &a.Scale, &a.Offset} {
			wide := array[byte](p.wideArray(wideShift+i), p.repeats*bytes)
			for n := copy(wide, array[byte](*values, bytes)); n < len(wide); {
				n += copy(wide[n:], wide[:n])
			}
			*values = unsafe.Pointer(&wide[0])
		}
	}
	a.XStride, a.OutStride = a.XStride*p.repeats, a.OutStride*p.repeats
	run := func(first, each, rows int) {
		if a.X = unsafe.Add(narrow.X, first*narrow.XStride); a.Out != nil {
			a.Out = unsafe.Add(narrow.Out, first*narrow.OutStride)
		}
		a.Result = p.wideResults(count * bytes)
		a.N, a.Rows, count = each*narrow.N, rows, count+each
		p.call(s, read)
	}
	rest := narrow.Rows % p.repeats
	if narrow.Rows > rest {
		run(0, p.repeats, narrow.Rows/p.repeats)
	}
	if rest > 0 {
		run(narrow.Rows-rest, rest, 1)
	}
	*a = narrow
	return count
}

// isStack reports whether that many tiles are few enough to be folded as the rows of one.
func (j *job) isStack(tiles int) bool {
	return j.stacks && tiles <= maxLines && tiles*j.reduced.extent <= longTile
}

// foldStack folds some tiles of the panel's one line, and then their results.
func (p *panel) foldStack(results unsafe.Pointer, first, tiles int) {
	a, s, along, size := &p.args, p.pass.fold, &p.reduced.dims[1], p.Compute.Size()
	for done := 0; done < tiles; done += a.Rows {
		p.moveTo(first + done)
		a.X, a.XStride, a.Result = p.address(input), along.stride[input], p.wideResults(done*size)
		a.N, a.Rows, a.Columns = p.tile.span, min(tiles-done, along.size-(first+done)%along.size), false
		p.call(s, p.read)
	}
	a.X, a.Result[0], a.N, a.Rows = p.wideArray(wideResult), results, tiles, 1
	if p.call(s.merger(), p.Compute); s.pair {
		a.X, a.Result[0] = p.wideArray(wideSecond), unsafe.Add(results, p.pitch)
		p.call(s.merger(), p.Compute)
	}
}
