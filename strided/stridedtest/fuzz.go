package stridedtest

import (
	"crypto/sha256"
	"flag"
	"math"
	"math/rand/v2"
	"testing"
)

var seedsFlag int

func init() {
	if testing.Testing() {
		flag.IntVar(&seedsFlag, "stridedtest.seeds", 0, "the number of seeds that each fuzz target starts with")
	}
}

// Fuzz makes a fuzz target of a property that takes all its choices from r. Each byte of the
// fuzzer's input decides one of the first draws, so a small change to the one is a small change
// to the other. Without -fuzz it tries a fixed set of seeds, or a fiftieth of them with -short.
func Fuzz(f *testing.F, seeds int, property func(t *testing.T, r *rand.Rand)) {
	if seedsFlag > 0 {
		seeds = seedsFlag
	} else if testing.Short() {
		seeds = seeds/50 + 1
	}
	random := rand.NewChaCha8([32]byte{})
	for range seeds {
		input := make([]byte, 64)
		_, _ = random.Read(input) // it never fails
		f.Add(input)
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		property(t, rand.New(&script{input, rand.NewChaCha8(sha256.Sum256(input))}))
	})
}

// A script is a source of randomness that follows some bytes for as long as they last.
type script struct {
	bytes []byte
	after rand.Source
}

func (s *script) Uint64() uint64 {
	if len(s.bytes) == 0 {
		return s.after.Uint64()
	}
	b := s.bytes[0]
	s.bytes = s.bytes[1:]
	return uint64(b) * 0x0101010101010101 // small numbers are drawn from either end of the word
}

// AwkwardInt returns an integer at or next to a limit: 0, or a power of two at which
// some width of integer, or a product of two, overflows.
func AwkwardInt(r *rand.Rand) int {
	limits := [...]int64{
		0, 1 << 8, 1 << 16, 1 << 24, 1 << 31, 1 << 32, 1 << 46, math.MaxInt/8 + 1, math.MaxInt/4 + 1, math.MaxInt/2 + 1, math.MinInt, math.MinInt,
	}
	n := int(limits[r.IntN(len(limits))]) + r.IntN(4) - 2
	if r.IntN(4) == 0 {
		return -n
	}
	return n
}
