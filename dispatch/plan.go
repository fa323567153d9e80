package dispatch

import (
	"fmt"
	"strings"

	"github.com/stridewise/stridewise/strided"
)

// A Plan says how a call ran. An op that is made of several passes reports one for each.
type Plan struct {
	Op string
	// ISA is the back end of the op's own loop: Scalar if it has no vector loop for this case.
	ISA ISA
	// DType is what the loop computes on.
	DType strided.DType
	// Shape is what is left once dims are dropped, sorted and merged. The last is the run.
	Shape []int
	// Tile is the piece of Shape that is worked on at a time.
	Tile []int
	// Operands says how the loop reached the output, and then each input.
	Operands []Access
	// Method names the algorithm, for an op that has several.
	Method string
	// Threads is the most that took part.
	Threads int
}

// String returns one line, such as
//
//	Add: avx512 float32 [3136 64] in tiles of [32 64]; direct <- direct, transpose; 1 thread
func (p Plan) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s: %v %v %v", p.Op, p.ISA, p.DType, p.Shape)
	if p.Tile != nil {
		fmt.Fprintf(&text, " in tiles of %v", p.Tile)
	}
	if p.Method != "" {
		fmt.Fprintf(&text, " by %s", p.Method)
	}
	for i, access := range p.Operands {
		fmt.Fprint(&text, []string{"; ", " <- ", ", "}[min(i, 2)], access)
	}
	if p.Threads > 1 {
		return fmt.Sprintf("%s; %d threads", &text, p.Threads)
	}
	return text.String() + "; 1 thread"
}

// traceDirect reports one call of a loop on the operands' own memory, given the inputs' steps.
func (e *Executor) traceDirect(name string, compute strided.DType, shape, steps []int) {
	access := make([]Access, 1+len(steps))
	for i, step := range steps {
		if step == 0 && shape[len(shape)-1] > 1 {
			access[1+i] = Splat
		}
	}
	e.Trace(Plan{Op: name, ISA: e.ISA, DType: compute, Shape: shape, Operands: access, Threads: 1})
}

// Access is a set of things that were done to an operand on its way to or from a loop.
type Access uint8

// Direct is the empty set: the loop used the operand's own memory.
const Direct Access = 0

// The ways to reach an operand.
const (
	Splat     Access = 1 << iota // constant along the run, and repeated to fill a vector
	Pack                         // copied run by run
	Transpose                    // transposed in registers
	Shuffle                      // short runs or small gaps, rearranged in registers
	Gather                       // moved one element at a time
	Convert                      // changed to or from another dtype
	Stream                       // written past the caches
)

// String returns the names in the set, joined by "+".
func (a Access) String() string {
	var names []string
	for i, name := range []string{"splat", "pack", "transpose", "shuffle", "gather", "convert", "stream"} {
		if a&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	if names == nil {
		return "direct"
	}
	return strings.Join(names, "+")
}
