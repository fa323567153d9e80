package dispatch

import (
	"unsafe"

	"github.com/stridewise/stridewise/asm"
)

// A Worker is what one thread needs during one call: scratch, and its share of the work.
type Worker struct {
	*Executor
	// Args is for any loop that the holder calls.
	Args asm.Args

	scratch []byte
	used    int

	own  job  // what this worker shares out
	job  *job // what it is working on, unless it works alone
	seat int  // which of the job's shares it starts with
	solo int  // the number of parts, if it works alone

	small    small
	call     elementwise
	pipeline Pipeline
}

// Acquire returns a Worker, which is the caller's until Release.
func (e *Executor) Acquire() *Worker {
	w := e.workers.Get()
	w.Executor = e
	return w
}

// Release gives up the Worker and its scratch.
func (w *Worker) Release() {
	w.used, w.Args.Ptr = 0, [asm.MaxOperands]unsafe.Pointer{}
	w.workers.Put(w)
}

// Scratch returns bytes that start on a cache line, hold anything, and last until
// Release. They must not hold the only pointer to something.
func (w *Worker) Scratch(bytes int) unsafe.Pointer {
	// An odd number of lines keeps equal buffers out of each other's cache sets.
	bytes = (bytes+cacheLine-1)&^(cacheLine-1) | cacheLine
	if w.used+bytes > len(w.scratch) {
		// What was handed out keeps the old memory alive, and the next call fits the new.
		memory := make([]byte, max(2*w.used+bytes, 16<<10)+cacheLine)
		w.scratch = memory[-uintptr(unsafe.Pointer(&memory[0]))%cacheLine:]
	}
	w.used += bytes
	return unsafe.Pointer(&w.scratch[w.used-bytes])
}
