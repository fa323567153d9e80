//go:build amd64 && !purego

// Command fma prints the most float32 operations that one core does in a nanosecond (GFLOP/s),
// with the back end that STRIDEWISE_ISA names. A multiply-add counts as two.
package main

import (
	"fmt"
	"log"
	"time"

	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/kernels"
)

// chains is how many independent multiply-adds a turn has: enough to hide their latency on two units.
const chains = 12

func spin256(turns int)
func spin512(turns int)

func main() {
	spin, lanes := spin512, 16
	switch isa := kernels.Default().ISA(); isa {
	case dispatch.AVX512:
	case dispatch.AVX2:
		spin, lanes = spin256, 8
	default:
		log.Fatalf("fma: the back end is %v, but must be avx2 or avx512", isa)
	}
	const turns = 1 << 20
	best := time.Hour
	for range 300 {
		start := time.Now()
		spin(turns)
		best = min(best, time.Since(start))
	}
	fmt.Printf("%.1f\n", 2*chains*turns*float64(lanes)/float64(best))
}
