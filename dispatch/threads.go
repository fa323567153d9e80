package dispatch

import (
	"runtime"
	"sync/atomic"
	"time"
)

// A Task is work in numbered parts, which may be done in any order. Each part
// should take from a few microseconds to a few hundred.
type Task interface {
	// Work is called once on each thread that takes part, and ranges over w.Parts.
	Work(w *Worker)
}

const (
	// nanosPerThread is the least work that repays bringing in another thread.
	nanosPerThread = 3000
	// nanosToWake is the least that repays starting a helper, rather than using one that spins.
	nanosToWake = 60_000
	// linger is how long a helper waits for the next call before it exits.
	linger = 200 * time.Microsecond
)

// A team is an Executor's helpers: goroutines that exist only while calls keep coming.
type team struct {
	posted  atomic.Pointer[job]
	helpers atomic.Int32
	start   func() // a go statement with arguments would allocate
	// wanted is when a call last did without a helper, as too small to start one.
	wanted atomic.Int64
}

// A job is a Task that is open to helpers.
type job struct {
	task   Task
	shares []share
	seats  atomic.Int32 // shares that nobody has started on; below 1 once the job is closed
	inside atomic.Int32 // helpers that may be looking at the job
}

// A share is the parts that one thread starts with. A repeated call then finds them in that core's cache.
type share struct {
	next atomic.Int64
	end  int64
	_    [cacheLine - 16]byte
}

// ThreadsFor returns how many threads may share the given parts, which would take about nanos on one.
func (e *Executor) ThreadsFor(parts, nanos int) int {
	return max(1, min(e.Threads, parts, nanos/nanosPerThread))
}

// Share does all of a task's parts, on as many threads as ThreadsFor allows and
// are free. It waits only for parts that a helper has begun, never for one to start.
func (w *Worker) Share(task Task, parts, nanos int) {
	j, threads := &w.own, w.ThreadsFor(parts, nanos)
	if threads == 1 || !w.team.posted.CompareAndSwap(nil, j) {
		w.job, w.solo = nil, parts
		task.Work(w)
		return
	}
	if cap(j.shares) < threads {
		j.shares = make([]share, w.Threads)
	}
	j.task, j.shares = task, j.shares[:threads]
	for i := range j.shares {
		j.shares[i].next.Store(int64(parts) * int64(i) / int64(threads))
		j.shares[i].end = int64(parts) * int64(i+1) / int64(threads)
	}
	j.seats.Store(int32(threads - 1))
	w.team.recruit(threads-1, nanos)

	w.job, w.seat = j, 0
	task.Work(w)

	j.seats.Store(0)
	w.team.posted.Store(nil)
	for spins := 0; j.inside.Load() > 0; spins++ {
		if spins > 1<<14 {
			runtime.Gosched() // the helper may be waiting for this very thread
		}
	}
	j.task = nil
}

// Parts yields the parts that fall to this thread: its own share, and then what is left of the others.
func (w *Worker) Parts(yield func(part int) bool) {
	if w.job == nil {
		for part := 0; part < w.solo && yield(part); part++ {
		}
		return
	}
	shares := w.job.shares
	for i := range shares {
		s := &shares[(w.seat+i)%len(shares)]
		for part := s.next.Add(1) - 1; part < s.end; part = s.next.Add(1) - 1 {
			if !yield(int(part)) {
				return
			}
		}
	}
}

var epoch = time.Now()

// recruit starts helpers until there are enough. That costs the caller a system
// call, which a small job repays only if others follow it closely.
func (t *team) recruit(helpers, nanos int) {
	helpers = min(helpers, runtime.GOMAXPROCS(0)-1)
	if int(t.helpers.Load()) >= helpers {
		return
	}
	if now := int64(time.Since(epoch)); nanos < nanosToWake && now-t.wanted.Swap(now) > int64(linger) {
		return
	}
	for int(t.helpers.Load()) < helpers {
		t.helpers.Add(1)
		go t.start()
	}
}

// help joins jobs until none has come for a while.
func (e *Executor) help() {
	defer e.team.helpers.Add(-1)
	for idle := time.Now(); time.Since(idle) < linger; runtime.Gosched() {
		for range 1 << 12 {
			if j := e.team.posted.Load(); j != nil && j.seats.Load() > 0 && e.join(j) {
				idle = time.Now()
			}
		}
	}
}

// join does parts of j, unless its seats are taken. The job's owner waits for
// inside to fall to zero, so a seat that is won here stays valid.
func (e *Executor) join(j *job) bool {
	j.inside.Add(1)
	defer j.inside.Add(-1)
	seat := j.seats.Add(-1) + 1
	if seat < 1 {
		return false
	}
	w := e.Acquire()
	w.job, w.seat = j, int(seat)
	j.task.Work(w)
	w.Release()
	return true
}
