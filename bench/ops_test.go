package bench

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/kernels/kerneltest"
	"github.com/stridewise/stridewise/strided"
	"github.com/stridewise/stridewise/strided/stridedtest"
)

var (
	layouts = []stridedtest.Layout{stridedtest.Contiguous, stridedtest.ChannelsLast, stridedtest.Transposed, stridedtest.Sliced}
	// In float32 these measure the cost of a call, a tensor in the second-level cache, and one beyond it.
	sizes = []int{16, 1 << 16, 1 << 22}
)

// each runs a sub-benchmark named key=value for each value.
func each[T any](b *testing.B, key string, values []T, run func(*testing.B, T)) {
	for _, value := range values {
		b.Run(fmt.Sprintf("%s=%v", key, value), func(b *testing.B) { run(b, value) })
	}
}

func BenchmarkOps(b *testing.B) {
	isas, err := kerneltest.ISAs()
	if err != nil {
		b.Fatal(err)
	}
	for _, op := range kerneltest.Ops() {
		b.Run("op="+op.Name, func(b *testing.B) {
			each(b, "dtype", op.DTypes, func(b *testing.B, dtype strided.DType) {
				each(b, "layout", layouts, func(b *testing.B, layout stridedtest.Layout) {
					each(b, "size", sizes, func(b *testing.B, size int) {
						each(b, "isa", isas, func(b *testing.B, isa dispatch.ISA) {
							threads := runtime.GOMAXPROCS(0)
							kerneltest.Benchmark(b, op, kerneltest.Workload{DType: dtype, Size: size, Layout: layout, ISA: isa, Threads: threads})
						})
					})
				})
			})
		})
	}
}
