package kerneltest

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"testing"
	"time"
	"weak"

	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
	"github.com/stridewise/stridewise/strided/stridedtest"
)

// A sharedCall has inputs, packed weights among them, that any number of goroutines read at once.
type sharedCall struct {
	op   *Op
	args Args // whose outputs hold the results of a call made alone
}

// sharedCalls returns a small call of every op, and one of the given size of each that has its own driver.
func sharedCalls(t *testing.T, k *kernels.Engine, size int) (calls []sharedCall) {
	for _, op := range Ops() {
		sizes := []int{500}
		if !op.elementwise || op.Name == "Add" || op.Name == "Fuse" {
			sizes = append(sizes, size)
		}
		for _, n := range sizes {
			a, err := op.Draw(k, op.DTypes[0], func(g *Gen) Sample { return op.OfSize(g, n) })
			if err != nil {
				t.Fatal(err)
			}
			if op.Prepare != nil {
				a = op.Prepare(k, a)
			}
			calls = append(calls, sharedCall{&op, a})
		}
	}
	return calls
}

// repeat makes the call again, into outputs of its own, and requires the same bits.
func (c sharedCall) repeat(k *kernels.Engine) error {
	a := Args{In: c.args.In, Attrs: c.args.Attrs}
	for _, out := range c.args.Out {
		a.Out = append(a.Out, strided.New(out.DType(), out.Shape()...))
	}
	err := c.op.Call(k, a)
	for i, out := range a.Out {
		err = errors.Join(err, stridedtest.Identical(out, c.args.Out[i]))
	}
	return err
}

// The race detector does not see what assembly touches, so the results are checked too.
func TestGoroutinesShareAnEngine(t *testing.T) {
	const goroutines = 64
	size, share := threadedSize, 2
	if testing.Short() {
		size, share = 1000, goroutines
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	if runtime.GOARCH != "wasm" {
		runtime.GOMAXPROCS(8) // so that calls are interrupted in the middle, however few the cores
	}
	before := runtime.NumGoroutine()
	k, err := kernels.New(kernels.Options{ISA: kernels.Default().ISA(), Threads: 4})
	if err != nil {
		t.Fatal(err)
	}
	calls := sharedCalls(t, k, size)
	var callers sync.WaitGroup
	for first := range goroutines {
		callers.Go(func() {
			for i := first % share; i < len(calls); i += share {
				c := calls[(i+first/16*len(calls)/4)%len(calls)] // some run one op together, while others run another
				if err := c.repeat(k); err != nil {
					t.Errorf("%s: %v", c.op.Name, err)
				}
			}
		})
	}
	callers.Wait()

	// With no goroutine of its own left, the engine can use no CPU.
	eventually(t, func() error {
		if n := runtime.NumGoroutine() - before; n > 0 {
			return fmt.Errorf("an idle engine has %d goroutines", n)
		}
		return nil
	})
	dropped := weak.Make(k)
	eventually(t, func() error {
		if runtime.GC(); dropped.Value() != nil {
			return errors.New("a dropped engine is not collected")
		}
		return nil
	})
}

// What is pooled between calls must not keep an embedder's memory alive.
func TestAnIdleEngineHoldsNoOperand(t *testing.T) {
	size := threadedSize
	if testing.Short() {
		size = 1000
	}
	k := kernels.Default()
	held := map[weak.Pointer[byte]]string{}
	for _, c := range sharedCalls(t, k, size) {
		for i, x := range append(c.args.Out, c.args.In...) {
			if x.Len()*x.DType().Size() >= 64 { // smaller allocations may share a block
				held[weak.Make((*byte)(x.UnsafePointer()))] = fmt.Sprintf("operand %d of %s", i, c.op.Name)
			}
		}
	}
	eventually(t, func() (err error) {
		runtime.GC()
		for pointer, name := range held {
			if pointer.Value() != nil {
				err = errors.Join(err, fmt.Errorf("%s is still reachable", name))
			}
		}
		return err
	})
}

// eventually gives helper goroutines far longer to exit than they should need.
func eventually(t *testing.T, check func() error) {
	t.Helper()
	for deadline := time.Now().Add(10 * time.Second); check() != nil; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal(check())
		}
	}
}
