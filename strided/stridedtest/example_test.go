package stridedtest_test

import (
	"fmt"

	"github.com/stridewise/stridewise/strided"
	"github.com/stridewise/stridewise/strided/stridedtest"
)

func ExamplePlace() {
	x := strided.FromSlice([]float32{1, 2, 3, 4, 5, 6}, 2, 3)
	for _, layout := range []stridedtest.Layout{stridedtest.Doubled, stridedtest.Transposed, stridedtest.ChannelsLast} {
		p, err := stridedtest.Place(x, layout, 1)
		if err != nil {
			fmt.Println(err)
			continue
		}
		fmt.Println(p, stridedtest.Identical(p.Tensor, x))
		p.Release()
	}
	// Output:
	// doubled float32[2 3] strides [6 2] <nil>
	// transposed float32[2 3] strides [1 2] <nil>
	// stridedtest: the layout does not apply: channels-last, to this tensor of shape [2 3]
}

func ExampleCompare() {
	got := strided.FromSlice([]float32{0.1, 1.0000004}, 2)
	want := &stridedtest.Array{Shape: []int{2}, Values: stridedtest.Values(0.1, 1)}
	fmt.Println(stridedtest.Compare(got, want, stridedtest.Tolerance{ULPs: 2}))
	// Output: at [1] got 1.0000003576278687, want 1, 3 ULPs apart where 2 are allowed (1 of 2 wrong)
}
