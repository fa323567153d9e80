package dispatch_test

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stridewise/stridewise/dispatch"
)

// counting is a Task that counts how often each part is done.
type counting struct {
	done    [50]int // not atomic, so that the race detector checks Share's ordering
	threads atomic.Int32
	// waitFor is how many threads must have joined before any does a part.
	waitFor int32
}

func (c *counting) Work(w *dispatch.Worker) {
	for c.threads.Add(1); c.threads.Load() < c.waitFor; {
		runtime.Gosched()
	}
	for part := range w.Parts {
		c.done[part]++
	}
}

func (c *counting) share(t *testing.T, e *dispatch.Executor) {
	w := e.Acquire()
	defer w.Release()
	w.Share(c, len(c.done), 1e9)
	for part, times := range c.done {
		if times != 1 {
			t.Errorf("part %d was done %d times", part, times)
		}
	}
	if threads := int(c.threads.Load()); threads > e.Threads {
		t.Errorf("%d threads took part, of at most %d", threads, e.Threads)
	}
}

func TestEachPartIsDoneOnceUnderLoad(t *testing.T) {
	e, err := dispatch.New(0, 7, nil)
	if err != nil {
		t.Fatal(err)
	}
	var callers sync.WaitGroup
	for range 16 {
		callers.Go(func() {
			for range 200 {
				new(counting).share(t, e)
			}
		})
	}
	callers.Wait()
}

func TestHelpersJoinAndThenExit(t *testing.T) {
	if runtime.GOARCH == "wasm" {
		t.Skip("wasm has one thread")
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	e, err := dispatch.New(0, 3, nil)
	if err != nil {
		t.Fatal(err)
	}
	before := runtime.NumGoroutine()
	(&counting{waitFor: 3}).share(t, e)
	for deadline := time.Now().Add(time.Minute); runtime.NumGoroutine() > before; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%d goroutines are left, from %d", runtime.NumGoroutine(), before)
		}
	}
}

func TestAPoolSurvivesCollections(t *testing.T) {
	var pool dispatch.Pool[int]
	item := pool.Get()
	pool.Put(item)
	runtime.GC()
	runtime.GC()
	if first, second := pool.Get(), pool.Get(); first != item || second == item {
		t.Errorf("got %p and then %p, after putting %p", first, second, item)
	}
}
