package kernels

import (
	"github.com/stridewise/stridewise/gen/abi"
	"github.com/stridewise/stridewise/gen/loop"
	"github.com/stridewise/stridewise/gen/output"
	"github.com/stridewise/stridewise/gen/vec"
)

func pairLoops(b *output.Backend) (loops output.Literal) {
	if b.Name != "AVX512" { // pairs are worth having only for its instruction that multiplies them
		return nil
	}
	narrow := strip{t: vec.F32, stored: vec.U32, step: addNarrowPairs, startsLast: true}
	wide := strip{t: vec.F32, stored: vec.U32, step: addWidePairs}
	// The instruction's latency is that of 12 others.
	loops.Set("Narrow", tileFamily(b, "NarrowPairs", narrow, heights{{12, 4, 1}, {12, 4, 1}, nil, fullHeights[3]}).Of("Tiles"))
	loops.Set("Wide", tileFamily(b, "WidePairs", wide, leanHeights).Of("Tiles"))
	loops.Set("Zip", output.Loop[abi.Args](b, "zipPairs", zipPairs))
	loops.Set("Least", output.Loop[abi.LeastArgs](b, "leastMagnitude", leastMagnitude))
	return loops
}

func addNarrowPairs(sums []vec.Value, row func() vec.Value, factors []vec.Addr) {
	pairs := row()
	for r, sum := range sums {
		sum.AddScaledPairs(pairs, factors[r])
	}
}

// addWidePairs loads the row twice, as there are no registers for both its halves.
func addWidePairs(sums []vec.Value, row func() vec.Value, factors []vec.Addr) {
	for half := range 2 {
		even, odd := row().SplitBF16()
		for r, sum := range sums {
			sum.AddScaled([]vec.Value{even, odd}[half], factors[r].Plus(half*vec.F32.Size()))
		}
	}
}

func zipPairs(f *vec.Func) {
	f.Fit(vec.U32)
	loop.Rows(f, func(start func(int) vec.Int) {
		pairs := loop.Cursor{Type: vec.U32, Ptr: start(0)}
		even, odd := loop.Cursor{Type: vec.U16, Ptr: start(1)}, loop.Cursor{Type: vec.U16, Ptr: start(2)}
		loop.Run(f, f.Arg("N"), func(s loop.Span) { s.Store(pairs, s.Load(even).To(vec.U32).Or(s.Load(odd).To(vec.U32).Shl(16))) })
	})
}

// leastMagnitude doubles the bits to drop the sign, and subtracts 1 to make zero the greatest.
func leastMagnitude(f *vec.Func) {
	f.Fit(vec.U16)
	least, row := f.Arg("Least").Splat(vec.U16).Var(), f.Arg("Ptr")
	f.Repeat(f.Arg("Rows"), func() {
		run := loop.Cursor{Type: vec.U16, Ptr: row.Copy()}
		loop.Run(f, f.Arg("N"), func(s loop.Span) {
			x := s.Load(run)
			gatherInto(least, x.Add(x).Sub(1), vec.Value.AtMost)
		})
		row.Advance(f.Arg("Stride"))
	})
	least.Fold(vec.Value.AtMost).First().Store(vec.I64, f.Field("Least"))
}
