package dispatch

import (
	"fmt"
	"runtime"
	"slices"

	"github.com/klauspost/cpuid/v2"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/strided"
)

// ISA names a back end. The zero value asks for the best that the CPU has.
type ISA uint8

// The back ends.
const (
	Scalar ISA = asm.Scalar // plain Go, which runs anywhere
	AVX2   ISA = asm.AVX2   // with FMA, F16C and BMI2, as in x86-64-v3
	AVX512 ISA = asm.AVX512 // F, BW, DQ and VL, as in x86-64-v4
	NEON   ISA = asm.NEON
)

var isaNames = [...]string{0: "best", Scalar: "scalar", AVX2: "avx2", AVX512: "avx512", NEON: "neon"}

// String returns the name that [ParseISA] takes.
func (isa ISA) String() string {
	if int(isa) >= len(isaNames) {
		return fmt.Sprintf("ISA(%d)", uint8(isa))
	}
	return isaNames[isa]
}

// ParseISA returns the back end named "scalar", "avx2", "avx512" or "neon", or zero for "best".
func ParseISA(name string) (ISA, error) {
	i := slices.Index(isaNames[:], name)
	if i < 0 {
		return 0, fmt.Errorf("%w: the back end %q is none of %v", strided.ErrInvalid, name, isaNames[1:])
	}
	return ISA(i), nil
}

// Available returns the back ends that this build can run on this CPU, from Scalar up to the best.
func Available() []ISA {
	cpu := &cpuid.CPU
	// cpuid makes sure that the operating system saves the registers of AVX2 and AVX-512.
	avx2 := cpu.Supports(cpuid.AVX2, cpuid.FMA3, cpuid.F16C, cpuid.BMI1, cpuid.BMI2)
	runs := [asm.Backends]bool{
		AVX2:   avx2,
		AVX512: avx2 && cpu.Supports(cpuid.AVX512F, cpuid.AVX512BW, cpuid.AVX512DQ, cpuid.AVX512VL),
		NEON:   runtime.GOARCH == "arm64", // Go itself needs it there
	}
	available := []ISA{Scalar}
	for isa, ok := range runs {
		if built := asm.Move[isa].Bytes > 0; ok && built {
			available = append(available, ISA(isa))
		}
	}
	return available
}

// Caches holds the bytes in each level of data cache.
type Caches struct{ L1, L2, L3 int }

// detectCaches guesses modest sizes where the CPU does not tell them.
func detectCaches() Caches {
	known := func(bytes, guess int) int {
		if bytes <= 0 {
			return guess
		}
		return bytes
	}
	cache := cpuid.CPU.Cache
	return Caches{known(cache.L1D, 32<<10), known(cache.L2, 512<<10), known(cache.L3, 16<<20)}
}
