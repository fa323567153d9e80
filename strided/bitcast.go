package strided

// Bitcast returns a view that reads the same bytes as another dtype. Between dtypes of one
// size, any strides will do. Otherwise the last dim is rescaled, so it must have a stride
// of 1, and it and the other strides must come to whole elements of the new dtype.
func (t *Tensor) Bitcast(dtype DType) *Tensor { return new(Tensor).bitcast(t, dtype) }

func (v *Tensor) bitcast(t *Tensor, dtype DType) *Tensor {
	if !v.view(t) {
		return v
	}
	err := dtype.check()
	if err == nil && dtype.Size() != t.dtype.Size() {
		if v.rescale(t.dtype.Size(), dtype.Size()) {
			_, err = countElements(v.dims(), dtype.Size())
		} else {
			err = errorf(ErrShape, "%v shape %v with strides %v has no last dim in memory that holds whole %v elements",
				t.dtype, t.Shape(), t.Strides(), dtype)
		}
	}
	v.dtype = dtype
	return v.finish("Bitcast", err)
}

// rescale recounts the strides and the last dim from one element size to another, and
// reports whether they come out whole.
func (v *Tensor) rescale(from, to int) bool {
	last := v.Rank() - 1
	if last < 0 || v.is(inline) || v.shape[last] > 1 && v.strides[last] != 1 || v.shape[last]*from%to != 0 {
		return false
	}
	v.shape[last], v.strides[last] = v.shape[last]*from/to, 1
	for d := range last {
		if v.shape[d] > 1 && v.strides[d]*from%to != 0 {
			return false
		}
		v.strides[d] = v.strides[d] * from / to
	}
	return true
}

// Real returns a view of the real parts of a complex tensor, or of the whole of any other.
func (t *Tensor) Real() *Tensor { return new(Tensor).part("Real", t, 0) }

// Imag returns a view of the imaginary parts of a complex tensor.
func (t *Tensor) Imag() *Tensor { return new(Tensor).part("Imag", t, 1) }

func (v *Tensor) part(function string, t *Tensor, index int) *Tensor {
	if !v.view(t) {
		return v
	}
	if t.dtype.Kind() != KindComplex {
		if index > 0 {
			return v.finish(function, errorf(ErrDType, "%v has no imaginary part", t.dtype))
		}
		return v.finish(function, nil)
	}
	v.dtype = t.dtype.Part()
	for d := range v.dims() {
		v.strides[d] *= 2
	}
	if size := v.dtype.Size(); t.is(inline) {
		v.value = [16]byte{}
		v.size = copy(v.value[:size], t.value[index*size:])
	} else {
		v.offset += index * size
	}
	return v.finish(function, nil)
}
