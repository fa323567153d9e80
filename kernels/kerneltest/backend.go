package kerneltest

import (
	"fmt"
	"runtime/debug"
	"slices"
	"sync/atomic"

	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/kernels"
)

// ISAs returns the back ends that the engine's ops are tried on, scalar first: those that
// this CPU can run, up to the one that STRIDEWISE_ISA names.
func ISAs() ([]dispatch.ISA, error) {
	k, all := kernels.Default(), dispatch.Available()
	if err := k.Err(); err != nil {
		return nil, err
	}
	return all[:slices.Index(all, k.ISA())+1], nil
}

// A backEnd is an engine to try an op on. For any other kernel there is one, with no engine.
type backEnd struct {
	engine    *kernels.Engine
	isa       dispatch.ISA
	threads   int
	ranVector atomic.Bool // since it was last cleared
}

func newBackEnd(isa dispatch.ISA, threads int, traced bool) (*backEnd, error) {
	b := &backEnd{isa: isa, threads: threads}
	options := kernels.Options{ISA: isa, Threads: threads}
	if traced {
		options.Trace = func(plan dispatch.Plan) {
			if plan.ISA != dispatch.Scalar {
				b.ranVector.Store(true)
			}
		}
	}
	var err error
	b.engine, err = kernels.New(options)
	return b, err
}

// backEndsFor returns engines with one thread each, so that a fault at a guard page happens
// on the runner's goroutine, where it can be recovered.
func backEndsFor(op *Op, traced bool) ([]*backEnd, error) {
	if op.Call == nil {
		return []*backEnd{{isa: dispatch.Scalar}}, nil
	}
	isas, err := ISAs()
	if err != nil {
		return nil, err
	}
	backEnds := make([]*backEnd, len(isas))
	for i, isa := range isas {
		if backEnds[i], err = newBackEnd(isa, 1, traced); err != nil {
			return nil, err
		}
	}
	return backEnds, nil
}

func (b *backEnd) String() string {
	switch {
	case b == nil || b.engine == nil:
		return ""
	case b.threads > 1:
		return fmt.Sprintf("%v on %d threads", b.isa, b.threads)
	}
	return fmt.Sprint(b.isa)
}

// call runs op, and returns its error apart from any crash.
func (b *backEnd) call(op *Op, a Args) (err, crash error) {
	crash = survive(func() { err = op.Bind(b.engine, a)() })
	return err, crash
}

// survive turns a panic in f, or a touch of a guard page, into an error.
func survive(f func()) (crash error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch p := recover().(type) {
		case nil:
		case interface{ Addr() uintptr }:
			crash = fmt.Errorf("touched address %#x, outside every operand\n%s", p.Addr(), debug.Stack())
		default:
			crash = fmt.Errorf("panicked: %v\n%s", p, debug.Stack())
		}
	}()
	f()
	return nil
}
