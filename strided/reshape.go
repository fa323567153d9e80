package strided

import "slices"

// Expand returns a view broadcast to shape: dims of size 1, and new dims at the front,
// repeat their elements with a stride of 0. A size of -1 keeps t's.
func (t *Tensor) Expand(shape ...int) *Tensor { return new(Tensor).expand(t, shape) }

func (v *Tensor) expand(t *Tensor, shape []int) *Tensor {
	if !v.view(t) {
		return v
	}
	if err := checkRank(len(shape)); err != nil {
		return v.finish("Expand", err)
	}
	added := len(shape) - t.Rank()
	ok := added >= 0
	for d := 0; ok && d < len(shape); d++ {
		v.shape[d], v.strides[d] = shape[d], 0
		switch old := d - added; {
		case old < 0:
		case shape[d] == -1 || shape[d] == t.shape[old]:
			v.shape[d], v.strides[d] = t.shape[old], t.strides[old]
		default:
			ok = t.shape[old] == 1
		}
	}
	if !ok {
		return v.finish("Expand", errorf(ErrShape, "shape %v does not broadcast to %v", t.Shape(), shown(shape)))
	}
	v.rank = uint8(len(shape))
	_, err := countElements(v.dims(), v.dtype.Size())
	return v.finish("Expand", err)
}

// Reshape returns a view of the same elements, in the same row-major order, with another
// shape. One size may be -1, for whatever is left. If no strides describe the result, that
// is an error: the engine's Reshape copies instead.
func (t *Tensor) Reshape(shape ...int) *Tensor { return new(Tensor).reshape(t, shape) }

func (v *Tensor) reshape(t *Tensor, shape []int) *Tensor {
	if !v.view(t) {
		return v
	}
	err := v.resolveShape(shape)
	if err == nil && !v.restride(t) {
		err = errorf(ErrShape, "shape %v with strides %v has no view of shape %v; the engine's Reshape makes a copy",
			t.Shape(), t.Strides(), v.Shape())
	}
	return v.finish("Reshape", err)
}

// resolveShape gives v a shape with as many elements as it has now, working out a -1.
func (v *Tensor) resolveShape(shape []int) error {
	if err := checkRank(len(shape)); err != nil {
		return err
	}
	v.rank = uint8(copy(v.shape[:], shape))
	free := slices.Index(shape, -1)
	if free >= 0 {
		if slices.Contains(shape[free+1:], -1) {
			return errorf(ErrShape, "shape %v has more than one -1", shown(shape))
		}
		v.shape[free] = 1
	}
	count, err := countElements(v.dims(), v.dtype.Size())
	if err != nil {
		return err
	}
	if free >= 0 {
		if count == 0 {
			return errorf(ErrShape, "the -1 in shape %v could be any size", shown(shape))
		}
		v.shape[free] = v.count / count
		count *= v.shape[free]
	}
	if count != v.count {
		return errorf(ErrShape, "shape %v cannot hold exactly %d elements", shown(shape), v.count)
	}
	return nil
}

// restride finds the strides with which v's shape walks t's elements, and reports whether
// there are any.
func (v *Tensor) restride(t *Tensor) bool {
	if t.is(contiguous) {
		rowMajorOrder.pack(v.strides[:], v.dims())
		return true
	}
	// From the inside out, each new dim takes its share of a run of evenly spaced elements.
	// The run takes in more of t's dims until that share is whole.
	run, stride, old := 1, 1, t.Rank()
	for d, n := range slices.Backward(v.dims()) {
		for run%n != 0 {
			switch old--; {
			case t.shape[old] == 1:
			case run == 1:
				stride = t.strides[old]
			case t.strides[old] != run*stride:
				return false
			}
			run *= t.shape[old]
		}
		v.strides[d] = stride
		run, stride = run/n, stride*n
	}
	return true
}

// AsStrided returns a view with any shape and strides, which starts offset elements from
// t's element [0, ...]. Nil strides mean row-major. The view may reach beyond t, but not
// beyond the memory that t was first made over.
func (t *Tensor) AsStrided(shape, strides []int, offset int) *Tensor {
	return new(Tensor).asStrided(t, shape, strides, offset)
}

func (v *Tensor) asStrided(t *Tensor, shape, strides []int, offset int) *Tensor {
	if !v.view(t) {
		return v
	}
	return v.finish("AsStrided", v.place(t.dtype, shape, strides, offset))
}

// CanReshape reports whether [Tensor.Reshape] would succeed. A shape that has the
// right number of elements but no view costs it no allocation, as an error would.
func (t *Tensor) CanReshape(shape ...int) bool {
	var v Tensor
	return v.view(t) && v.resolveShape(shape) == nil && v.restride(t)
}
