package dispatch

// A Hand is the state with which one thread does parts of a Job.
type Hand[Job any] interface {
	Prepare(job Job, w *Worker)
	Do(part int)
	// Forget drops the pointers to the job's memory.
	Forget()
}

// WorkWith is a Task's Work, for one whose threads each need a Hand from a pool.
func WorkWith[T, Job any, H interface {
	*T
	Hand[Job]
}](hands *Pool[T], job Job, w *Worker) {
	hand := H(hands.Get())
	hand.Prepare(job, w)
	for part := range w.Parts {
		hand.Do(part)
	}
	hand.Forget()
	hands.Put(hand)
}
