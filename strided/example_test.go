package strided_test

import (
	"errors"
	"fmt"

	"github.com/stridewise/stridewise/strided"
)

func Example() {
	x := strided.FromSlice([]float32{1, 2, 3, 4, 5, 6}, 2, 3)
	fmt.Println(x.Transpose(0, 1).Flip(0))
	// Output:
	// float32[3 2]
	// [[3 6]
	//  [2 5]
	//  [1 4]]
}

// The colour planes of an RGBA image, with no copy.
func ExampleFromBytes() {
	pix := []byte{10, 20, 30, 255, 11, 21, 31, 255}
	rgb := strided.FromBytes(strided.Uint8, pix, []int{1, 2, 3}, []int{8, 4, 1}, 0)
	fmt.Println(rgb.Permute(2, 0, 1))
	// Output:
	// uint8[3 1 2]
	// [[[10 11]]
	//  [[20 21]]
	//  [[30 31]]]
}

// The first error in a chain of views comes out at its end.
func ExampleTensor_Err() {
	err := strided.New(strided.Float32, 2, 3).Slice(1, 0, 4).Flip(0).Err()
	fmt.Println(err)
	fmt.Println(errors.Is(err, strided.ErrIndex))
	// Output:
	// strided.Slice: [0:4] is out of range for dim 1 of shape [2 3]
	// true
}

func ExampleTensor_Bounded() {
	out := strided.NewInOrder(strided.Float32, strided.ChannelsLast(4), 1, 3, 8, 8).Bounded()
	fmt.Println(out.Resize([]int{1, 3, 4, 4}, nil), out.Strides())
	fmt.Println(out.Resize([]int{2, 3, 8, 8}, nil))
	// Output:
	// <nil> [48 1 12 3]
	// shape [2 3 8 8] has 384 elements, but the tensor is bounded at 192
}

func ExampleTensor_String() {
	fmt.Println(strided.FromSlice([]int16{1, 2}, 2, 1).Expand(2, 1000))
	fmt.Println(strided.New(strided.Bool, 4, 0))
	fmt.Println(strided.Auto(strided.Float16))
	// Output:
	// int16[2 1000]
	// [[1 1 1 ... 1 1 1]
	//  [2 2 2 ... 2 2 2]]
	// bool[4 0] []
	// float16[auto]
}

func ExampleOverlap() {
	z := strided.New(strided.Complex64, 100)
	fmt.Println(strided.Overlap(z.Real(), z.Imag()), strided.Overlap(z, z), strided.Overlap(z, z.Flip(0)))
	// Output: disjoint identical partial
}
