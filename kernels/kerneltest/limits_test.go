package kerneltest

import (
	"cmp"
	"fmt"
	"slices"
	"testing"

	"github.com/stridewise/stridewise/strided"
)

// A stretch gives every dim of one size in a sample another size, by broadcasting, so that no memory is needed.
type stretch map[int]int

// args returns the stretched inputs, and outputs made by output.
func (s stretch) args(t *trial, output func(dtype strided.DType, rank int) *strided.Tensor) Args {
	a := Args{Attrs: t.sample.Attrs}
	for _, got := range t.got {
		a.Out = append(a.Out, output(got.DType(), got.Rank()))
	}
	for _, x := range t.inputs {
		shape := x.Shape()
		for d, n := range shape {
			if size, ok := s[n]; ok {
				x, shape[d] = x.Slice(d, 0, 1), size
			}
		}
		if x != nil {
			x = x.Expand(shape...)
		}
		a.In = append(a.In, x)
	}
	return a
}

func autoOutput(dtype strided.DType, _ int) *strided.Tensor { return strided.Auto(dtype) }

func outputWithoutRoom(dtype strided.DType, rank int) *strided.Tensor {
	return strided.New(dtype, make([]int, max(rank, 1))...).Bounded()
}

// eachSize runs check on the first samples of every op, with the sizes that their dims have.
func eachSize(t *testing.T, check func(t *trial, sizes []int) error) {
	for _, op := range Ops() {
		op.DTypes, op.Vector, op.Prepare = slices.Compact([]strided.DType{op.DTypes[0], op.DTypes[len(op.DTypes)/2]}), nil, nil
		if testing.Short() {
			op.DTypes = op.DTypes[:1]
		}
		err := Runner{}.eachDType(&op, false, func(s *suite, samples []Sample) error {
			var sizes []int
			for _, x := range samples[0].In {
				if x != nil {
					sizes = append(sizes, x.Shape...)
				}
			}
			slices.Sort(sizes)
			return s.withTrial(samples[0], func(t *trial) error { return check(t, slices.Compact(sizes)) })
		})
		if err != nil {
			t.Error(err)
		}
	}
}

// An op that first looked at every element of such inputs would not finish within the test's time limit.
func TestResultsPastTheLimitsAreRefusedAtOnce(t *testing.T) {
	eachSize(t, func(t *trial, sizes []int) error {
		b := t.backEnds[len(t.backEnds)-1]
		for _, size := range sizes {
			// A small trial shows whether the result grows with this size, and how large the inputs get.
			small := stretch{size: 29}.args(t, autoOutput)
			if err, _ := b.call(t.op, small); err != nil || small.Out[0].Len()%29 != 0 {
				continue
			}
			a := stretch{size: strided.MaxAlloc/(small.Out[0].Len()/29*small.Out[0].DType().Size()) + 1}.args(t, autoOutput)
			err, fault := b.callWithin(4<<20, t.op, a)
			if fault = cmp.Or(fault, t.checkError(err, strided.ErrTooLarge)); fault != nil {
				return t.describe(a, b, fmt.Errorf("the call must be refused, but %w", fault))
			}
		}
		return nil
	})
}

// One dim is empty, and another is as long as can be. A result that is not empty is refused.
func TestEmptyResultsTakeNoTimeOrMemory(t *testing.T) {
	eachSize(t, func(t *trial, sizes []int) error {
		for _, empty := range sizes {
			for _, long := range sizes {
				a := stretch{long: strided.MaxBytes >> 11, empty: 0}.args(t, outputWithoutRoom)
				for _, b := range t.backEnds {
					if _, fault := b.callWithin(4<<20, t.op, a); fault != nil {
						return t.describe(a, b, fault)
					}
				}
			}
		}
		return nil
	})
}
