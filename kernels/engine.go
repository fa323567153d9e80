// Package kernels holds the ops, each a method of [Engine].
//
// An op takes its output first, then its inputs, then its attributes. Every
// operand may have any strides, and inputs broadcast. If an op returns an error,
// it has changed nothing; errors.Is tells the kind, from package strided's.
//
// # Dtypes
//
// Mixed inputs promote as in PyTorch. A rank-0 input decides only the kind of
// the result, unless an integer type cannot hold its value. The output may have
// any dtype of the result's kind or a higher one, and arithmetic is at least as
// wide as it. Float16, bfloat16 and complex32 are computed in float32 and rounded once.
//
// # Overlap
//
// An output may share memory with inputs: the result is as if they had all been
// read first. Exactly in place, or on views that interleave, that costs nothing.
// Otherwise the input is copied.
package kernels

import (
	"fmt"
	"os"
	"strconv"
	"sync"

	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/strided"
)

// Options configure an [Engine]. The zero value asks for the best of everything.
type Options struct {
	// Threads is the most that one call uses, the caller's included. 0 means GOMAXPROCS.
	Threads int
	// ISA is the back end. 0 means the best that the CPU has.
	ISA dispatch.ISA
	// Trace, if set, is told how each call ran, on the goroutine that made it.
	Trace func(dispatch.Plan)
}

// An Engine runs ops, for any number of goroutines at once. It uses no CPU when
// idle, and needs no closing. Get one from [New] or [Default].
type Engine struct {
	exec *dispatch.Executor
	err  error // why there is no exec
}

// New returns an engine, or an error if the CPU lacks the back end or an option is out of range.
func New(options Options) (*Engine, error) {
	exec, err := dispatch.New(options.ISA, options.Threads, options.Trace)
	if err != nil {
		return nil, fmt.Errorf("kernels.New: %w", err)
	}
	return &Engine{exec: exec}, nil
}

var shared struct {
	once   sync.Once
	engine Engine
}

// Default returns the one shared engine. The environment may set its back end
// with STRIDEWISE_ISA (scalar, avx2, avx512 or neon), and its threads with
// STRIDEWISE_THREADS. If it cannot honour them, [Engine.Err] and every op say so.
func Default() *Engine {
	shared.once.Do(func() { shared.engine.exec, shared.engine.err = fromEnvironment() })
	return &shared.engine
}

func fromEnvironment() (exec *dispatch.Executor, err error) {
	name, count := os.Getenv("STRIDEWISE_ISA"), os.Getenv("STRIDEWISE_THREADS")
	var isa dispatch.ISA
	var threads int
	if name != "" {
		isa, err = dispatch.ParseISA(name)
	}
	if count != "" && err == nil {
		if threads, err = strconv.Atoi(count); err != nil {
			err = fmt.Errorf("%w: the number of threads is not an integer", strided.ErrInvalid)
		}
	}
	if err == nil {
		exec, err = dispatch.New(isa, threads, nil)
	}
	if err != nil {
		return nil, fmt.Errorf("STRIDEWISE_ISA=%q STRIDEWISE_THREADS=%q: %w", name, count, err)
	}
	return exec, nil
}

// Err returns the reason why the engine cannot run ops, or nil.
func (k *Engine) Err() error {
	if k != nil && k.exec != nil {
		return nil
	}
	return k.failure()
}

func (k *Engine) failure() error {
	if k != nil && k.err != nil {
		return k.err
	}
	return fmt.Errorf("%w: an engine that came from neither New nor Default", strided.ErrInvalid)
}

// ISA returns the engine's back end, or 0 if it has an error.
func (k *Engine) ISA() dispatch.ISA {
	if k.Err() != nil {
		return 0
	}
	return k.exec.ISA
}

// Threads returns the most threads that one call uses, or 0 if the engine has an error.
func (k *Engine) Threads() int {
	if k.Err() != nil {
		return 0
	}
	return k.exec.Threads
}
