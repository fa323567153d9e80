package reduce

import (
	"unsafe"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/strided"
)

// A step is one of package asm's line ops, which says what it does, with the same in plain Go.
type step struct {
	vector *asm.LineOp
	scalar loops
	// hasty, if set, is tried first, and asks for vector by setting Again.
	hasty *asm.LineOp

	mergesItself bool // its partial results are joined by the same step, and not by a sum
	pair         bool // it has two results
	places       bool // the second is a place, and it asks for scalar by setting Again
	ranks        bool // it compares elements
	largest      bool // its vector loops seek the least, but it wants the largest
	given        bool // it reads the lines' Shift, Scale or Offset
	positional   bool // it minds an element's place in its line
}

// merger returns the fold that joins a fold's partial results.
func (s *step) merger() *step {
	if s.mergesItself {
		return s
	}
	return &foldSum
}

// extreme returns the fold that finds what a search does, but not its place.
func (s *step) extreme() *step {
	if s.largest {
		return &foldMax
	}
	return &foldMin
}

type loops [asm.DTypes]func(*asm.ReduceArgs)

// reads reports whether the step has a vector loop that reads x, and widens it to compute.
func (s *step) reads(x, compute strided.DType, isa dispatch.ISA) bool {
	widens := x.Kind() == strided.KindFloat && compute == f32 || s == &foldSum && x.Kind() <= strided.KindInt && compute == i64
	return widens && s.vector[isa][x].Rows != nil
}

// flips has the asm.ReduceArgs.Flip that finds the smallest of a dtype, and then that for the largest.
var flips = [asm.DTypes][2]uint64{
	strided.Bool: {0x80, 0x7f}, u8: {0x80, 0x7f}, u64: {1 << 63, 1<<63 - 1},
	i8: {0, 0xff}, i32: {0, 1<<32 - 1}, i64: {0, 1<<64 - 1},
	strided.Float16: {0, 1 << 31}, strided.BFloat16: {0, 1 << 31}, f32: {0, 1 << 31}, f64: {0, 1 << 63},
}

func (s *step) flip(dtype strided.DType) uint64 {
	if s.largest {
		return flips[dtype][1]
	}
	return flips[dtype][0]
}

const (
	f32, f64 = strided.Float32, strided.Float64
	i32, i64 = strided.Int32, strided.Int64
	i8       = strided.Int8
	u8, u64  = strided.Uint8, strided.Uint64
)

var (
	foldSum     = step{vector: &asm.FoldSum, scalar: loops{f32: sum[float32], f64: sum[float64], i64: sum[int64]}}
	foldProduct = step{vector: &asm.FoldProduct, mergesItself: true, scalar: loops{
		f32: product[float32], f64: product[float64], i64: product[int64], strided.Complex128: product[complex128],
	}}
	foldMax = step{vector: &asm.FoldExtreme, hasty: &asm.FoldPeak, mergesItself: true, ranks: true, largest: true, scalar: loops{
		f32: largest[float32], f64: largest[float64], i32: largest[int32], i64: largest[int64],
		i8: largest[int8], u8: largest[uint8], strided.Bool: largest[uint8], u64: largest[uint64],
	}}
	foldMin = step{vector: &asm.FoldExtreme, mergesItself: true, ranks: true, scalar: loops{
		f32: smallest[float32], f64: smallest[float64], i32: smallest[int32], i64: smallest[int64],
		i8: smallest[int8], u8: smallest[uint8], strided.Bool: smallest[uint8], u64: smallest[uint64],
	}}
	findMax = step{vector: &asm.FoldPlace, pair: true, places: true, positional: true, ranks: true, largest: true, scalar: loops{
		f32: findLargest[float32, int32], f64: findLargest[float64, int64],
		i32: findLargest[int32, int32], i64: findLargest[int64, int64], u64: findLargest[uint64, int64],
	}}
	findMin = step{vector: &asm.FoldPlace, pair: true, places: true, positional: true, ranks: true, scalar: loops{
		f32: findSmallest[float32, int32], f64: findSmallest[float64, int64],
		i32: findSmallest[int32, int32], i64: findSmallest[int64, int64], u64: findSmallest[uint64, int64],
	}}
	foldSquares = step{vector: &asm.FoldSquares, scalar: loops{f32: squares[float32], f64: squares[float64]}}
	foldMoments = step{vector: &asm.FoldMoments, pair: true, scalar: loops{f32: moments[float32], f64: moments[float64]}}
	foldExp     = step{vector: &asm.FoldExp, given: true, scalar: loops{f32: sumExp[float32], f64: sumExp[float64]}}
	foldScan    = step{vector: &asm.FoldScan, positional: true, scalar: loops{f32: scan[float32], f64: scan[float64], i64: scan[int64]}}

	mapScale      = step{vector: &asm.MapScale, given: true, scalar: loops{f32: scaled[float32], f64: scaled[float64]}}
	mapAffine     = step{vector: &asm.MapAffine, given: true, scalar: loops{f32: affine[float32], f64: affine[float64]}}
	mapWeight     = step{vector: &asm.MapWeight, positional: true, scalar: loops{f32: weighted[float32], f64: weighted[float64]}}
	mapWeightBias = step{vector: &asm.MapWeightBias, positional: true, scalar: loops{f32: biased[float32], f64: biased[float64]}}

	statMean        = step{vector: &asm.StatMean, scalar: loops{f32: divide[float32], f64: divide[float64]}}
	statSpread      = step{vector: &asm.StatSpread, scalar: loops{f32: centre[float32], f64: centre[float64]}}
	statInverseRoot = step{vector: &asm.StatInverseRoot, scalar: loops{f32: inverseRoot[float32], f64: inverseRoot[float64]}}
	statWeigh       = step{vector: &asm.StatWeigh, scalar: loops{f32: weigh[float32], f64: weigh[float64]}}
	statRoot        = step{vector: &asm.StatRoot, scalar: loops{f32: root[float32], f64: root[float64]}}
	statInvert      = step{vector: &asm.StatInvert, scalar: loops{f32: invert[float32], f64: invert[float64]}}
	statLog         = step{vector: &asm.StatLog, scalar: loops{f32: logarithm[float32], f64: logarithm[float64]}}
)

// call runs the best of a step's loops for the arguments.
func (p *panel) call(s *step, dtype strided.DType) {
	a := &p.args
	if a.Again = 0; s.hasty != nil {
		if loops := &s.hasty[p.isa][dtype]; loops.Columns != nil {
			if p.callVector(loops, shortRow); a.Again == 0 {
				return
			}
		}
	}
	if loops := &s.vector[p.isa][dtype]; loops.Columns != nil || loops.Rows != nil {
		short := shortRow
		if s.ranks && a.Rows >= 4 { // its lanes cost more to join, and no order changes its result
			short *= 4
		}
		a.Flip = s.flip(dtype)
		if p.callVector(loops, short); a.Again == 0 || !s.places {
			return
		}
	}
	dispatch.Call(s.scalar[dtype], a)
}

// callVector takes the most vectors that a short row has.
func (p *panel) callVector(loops *asm.LineLoops, short int) {
	switch a := &p.args; {
	case a.Columns:
		dispatch.Call(loops.Columns, a)
	case loops.ShortRows == nil || a.N > short*p.lanes:
		dispatch.Call(loops.Rows, a)
	case a.N > 1 && a.N <= tinyRow && loops.TinyRows != nil && a.XStride == a.N*f32.Size() && a.Rows >= 2*p.lanes:
		p.callTiny(loops)
	default:
		dispatch.Call(loops.ShortRows, a)
	}
}

// callTiny leaves to ShortRows the last rows, at which TinyRows would read past the tile.
func (p *panel) callTiny(loops *asm.LineLoops) {
	a := &p.args
	x, results, rows := a.X, a.Result[0], a.Rows
	a.Rows = (rows - p.lanes/2) &^ (p.lanes - 1)
	dispatch.Call(loops.TinyRows, a)
	a.X, a.Result[0], a.Rows = unsafe.Add(x, a.Rows*a.XStride), unsafe.Add(results, a.Rows*f32.Size()), rows-a.Rows
	dispatch.Call(loops.ShortRows, a)
	a.X, a.Result[0], a.Rows = x, results, rows
}
