package machine

// A Copier is a Machine with an instruction that copies any number of bytes.
type Copier interface {
	// CopyBytes goes upwards, and leaves its arguments as they were.
	CopyBytes(to, from, bytes *Reg)
}
