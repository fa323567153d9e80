package dispatch

import (
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/klauspost/cpuid/v2"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/strided"
)

// MaxThreads is the most threads that an Executor takes.
const MaxThreads = 1024

// An Executor runs ops on one back end, for any number of goroutines at once.
type Executor struct {
	ISA     ISA
	Threads int
	Caches  Caches
	Trace   func(Plan) // may be nil
	// Identity copies any dtype.
	Identity Op

	moves   asm.Moves
	workers Pool[Worker]
	team    team
}

// New returns an Executor. A zero isa is the best, and zero threads are GOMAXPROCS.
func New(isa ISA, threads int, trace func(Plan)) (*Executor, error) {
	available := Available()
	if isa == 0 {
		isa = available[len(available)-1]
	}
	if !slices.Contains(available, isa) {
		return nil, fmt.Errorf("%w: this build runs %v on this CPU, but not %v", errors.ErrUnsupported, available, isa)
	}
	if threads < 0 || threads > MaxThreads {
		return nil, fmt.Errorf("%w: %d threads, where the range is 0 to %d", strided.ErrInvalid, threads, MaxThreads)
	}
	if threads == 0 {
		threads = min(runtime.GOMAXPROCS(0), MaxThreads)
	}
	e := &Executor{ISA: isa, Threads: threads, Caches: detectCaches(), Trace: trace, moves: asm.Move[isa]}
	if isa == AVX512 && cpuid.CPU.Supports(cpuid.AVX512VBMI) {
		e.moves.ShuffleBytes = e.moves.ShuffleWide
	}
	e.Identity = Op{Name: "Copy", Vector: new(asm.Op)}
	for _, dtype := range strided.DTypes() {
		e.Identity.Vector[isa][dtype] = e.moves.Copy[log2(dtype.Size())]
	}
	e.team.start = e.help
	return e, nil
}

// VectorBytes returns the size of the back end's vectors, which is 0 for Scalar.
func (e *Executor) VectorBytes() int { return e.moves.Bytes }

// ShuffleBytes returns the size of the widest vector whose bytes the CPU can shuffle freely, which is 0 for Scalar.
func (e *Executor) ShuffleBytes() int { return e.moves.ShuffleBytes.Bytes }
