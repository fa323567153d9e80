package stridedtest

import (
	"math/bits"
	"os"
	"sync"
)

// Guarded reports whether [GuardAfter] and [GuardBefore] have pages that fault. They do not
// on a system without mmap, or if the environment has STRIDEWISE_NO_GUARD=1, which is for
// emulators that fault on masked loads. They then get marked margins like any other layout,
// which catch a stray write, and a stray read only if it reaches the result.
func Guarded() bool { return guarded() }

var guarded = sync.OnceValue(func() bool { return canGuard && os.Getenv("STRIDEWISE_NO_GUARD") != "1" })

// Guarded regions are reused, because mapping one costs far more than a small test does.
var spareRegions = struct {
	sync.Mutex
	bySize map[int][][]byte
}{bySize: map[int][][]byte{}}

func regionSize(n int) int { return max(1<<bits.Len(uint(n-1)), os.Getpagesize()) }

// takeRegion returns at least n bytes that have a guard page at each end.
func takeRegion(n int) ([]byte, error) {
	size := regionSize(n)
	spareRegions.Lock()
	defer spareRegions.Unlock()
	spare := spareRegions.bySize[size]
	if len(spare) == 0 {
		return mapRegion(size)
	}
	spareRegions.bySize[size] = spare[:len(spare)-1]
	return spare[len(spare)-1], nil
}

func giveRegion(region []byte) {
	spareRegions.Lock()
	defer spareRegions.Unlock()
	spareRegions.bySize[len(region)] = append(spareRegions.bySize[len(region)], region)
}
