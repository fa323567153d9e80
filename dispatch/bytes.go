package dispatch

// ShuffleBytes returns the size of the widest vector whose bytes the CPU can shuffle freely, which is 0 for Scalar.
func (e *Executor) ShuffleBytes() int { return e.moves.ShuffleBytes.Bytes }
