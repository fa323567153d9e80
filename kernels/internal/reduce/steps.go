package reduce

import (
	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/strided"
)

// A step is one of package asm's line ops, which says what it does, with the same in plain Go.
type step struct {
	vector *asm.LineOp
	scalar loops

	mergesItself bool // its partial results are joined by the same step, and not by a sum
	pair         bool // it has two results
	// withPeaks, if set, is this step with each line's peak as a second result, which peaks marks.
	withPeaks *step
	peaks     bool
}

type loops [asm.DTypes]func(*asm.ReduceArgs)

// reads reports whether the step has a vector loop that reads x, and widens it to compute.
func (s *step) reads(x, compute strided.DType, isa dispatch.ISA) bool {
	widens := x.Kind() == strided.KindFloat && compute == f32 || s == &foldSum && x.Kind() <= strided.KindInt && compute == i64
	return widens && s.vector[isa][x].Columns != nil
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
	foldMax = step{vector: &asm.FoldMax, mergesItself: true, scalar: loops{
		f32: largest[float32], f64: largest[float64], i32: largest[int32], i64: largest[int64],
		i8: largest[int8], u8: largest[uint8], strided.Bool: largest[uint8], u64: largest[uint64],
	}}
	foldMin = step{vector: &asm.FoldMin, mergesItself: true, scalar: loops{
		f32: smallest[float32], f64: smallest[float64], i32: smallest[int32], i64: smallest[int64],
		i8: smallest[int8], u8: smallest[uint8], strided.Bool: smallest[uint8], u64: smallest[uint64],
	}}
	findEqual = step{vector: &asm.FindEqual, scalar: loops{
		f32: find[float32, int32], f64: find[float64, int64],
		i32: find[int32, int32], i64: find[int64, int64], u64: find[int64, int64],
	}}
	foldPeak    = step{vector: &asm.FoldPeak, mergesItself: true, scalar: loops{f32: largest[float32], f64: largest[float64]}}
	foldSquares = step{vector: &asm.FoldSquares, scalar: loops{f32: squares[float32], f64: squares[float64]}}
	foldMoments = step{vector: &asm.FoldMoments, pair: true, scalar: loops{f32: moments[float32], f64: moments[float64]}}
	foldExp     = step{vector: &asm.FoldExp, withPeaks: &foldExpPeak, scalar: loops{f32: sumExp[float32], f64: sumExp[float64]}}
	foldExpOut  = step{vector: &asm.FoldExpOut, withPeaks: &foldExpOutPeak, scalar: loops{f32: emitExp[float32], f64: emitExp[float64]}}
	foldScan    = step{vector: &asm.FoldScan, scalar: loops{f32: scan[float32], f64: scan[float64], i64: scan[int64]}}

	foldExpPeak    = step{vector: &asm.FoldExpPeak, pair: true, peaks: true}
	foldExpOutPeak = step{vector: &asm.FoldExpOutPeak, pair: true, peaks: true}

	mapScale      = step{vector: &asm.MapScale, scalar: loops{f32: scaled[float32], f64: scaled[float64]}}
	mapAffine     = step{vector: &asm.MapAffine, scalar: loops{f32: affine[float32], f64: affine[float64]}}
	mapWeight     = step{vector: &asm.MapWeight, scalar: loops{f32: weighted[float32], f64: weighted[float64]}}
	mapWeightBias = step{vector: &asm.MapWeightBias, scalar: loops{f32: biased[float32], f64: biased[float64]}}

	statMean        = step{vector: &asm.StatMean, scalar: loops{f32: divide[float32], f64: divide[float64]}}
	statRecentre    = step{vector: &asm.StatRecentre, scalar: loops{f32: recentre[float32], f64: recentre[float64]}}
	statSpread      = step{vector: &asm.StatSpread, scalar: loops{f32: centre[float32], f64: centre[float64]}}
	statInverseRoot = step{vector: &asm.StatInverseRoot, scalar: loops{f32: inverseRoot[float32], f64: inverseRoot[float64]}}
	statWeigh       = step{vector: &asm.StatWeigh, scalar: loops{f32: weigh[float32], f64: weigh[float64]}}
	statRescale     = step{vector: &asm.StatRescale, scalar: loops{f32: rescale[float32], f64: rescale[float64]}}
	statRoot        = step{vector: &asm.StatRoot, scalar: loops{f32: root[float32], f64: root[float64]}}
	statInvert      = step{vector: &asm.StatInvert, scalar: loops{f32: invert[float32], f64: invert[float64]}}
	statShift       = step{vector: &asm.StatShift}
	statRebase      = step{vector: &asm.StatRebase}
	statLog         = step{vector: &asm.StatLog, scalar: loops{f32: logarithm[float32], f64: logarithm[float64]}}
)
