package strided

// WithPacked returns a read-only view of t that also carries form: the same elements,
// rearranged for some op. Views of the result do not carry it. It is for package
// kernels, whose PackLinear and PackConv make such forms.
func (t *Tensor) WithPacked(form any) *Tensor {
	v := t.ReadOnly()
	if v.err == nil {
		v.packed = &form
	}
	return v
}

// Packed returns the form that [Tensor.WithPacked] gave t, or nil.
func (t *Tensor) Packed() any {
	if t == nil || t.packed == nil {
		return nil
	}
	return *t.packed
}

// Failed returns a tensor that carries err, for a function that makes tensors and returns nothing else.
func Failed(err error) *Tensor { return &Tensor{header: header{err: err}} }
