package kernels_test

import (
	"errors"
	"fmt"
	"log"

	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
)

// One call turns RGBA bytes into the float planes that a model takes: it drops the alpha,
// transposes, converts and subtracts a mean for each channel.
func Example() {
	pixels := []uint8{10, 20, 30, 255, 40, 50, 60, 255, 70, 80, 90, 255, 100, 110, 120, 255}
	planes := strided.FromSlice(pixels, 2, 2, 4).Slice(2, 0, 3).Permute(2, 0, 1)
	mean := strided.FromSlice([]float32{50, 50, 50}, 3, 1, 1)

	out := strided.New(strided.Float32, 3, 2, 2)
	if err := kernels.Default().Sub(out, planes, mean); err != nil {
		log.Fatal(err)
	}
	fmt.Println(out)
	// Output:
	// float32[3 2 2]
	// [[[-40 -10]
	//   [20 50]]
	//  [[-30 0]
	//   [30 60]]
	//  [[-20 10]
	//   [40 70]]]
}

// An error names the op, the operand and the values, and has a kind. The output is untouched.
func Example_errors() {
	out := strided.New(strided.Float32, 2, 3)
	err := kernels.Default().Add(out, out, strided.New(strided.Float32, 4))
	fmt.Println(errors.Is(err, strided.ErrShape))
	fmt.Println(err)
	// Output:
	// true
	// Add: bad shape: input 1 is [2 3] and input 2 is [4], which do not broadcast
}

func ExampleNew() {
	k, err := kernels.New(kernels.Options{
		Threads: 1,
		ISA:     dispatch.Scalar,
		Trace:   func(plan dispatch.Plan) { fmt.Println(plan.Op, "ran on", plan.ISA, "as", plan.Shape) },
	})
	if err != nil {
		log.Fatal(err)
	}
	x := strided.New(strided.Float32, 8, 16, 32)
	if err := k.Exp(x, x); err != nil {
		log.Fatal(err)
	}
	// Output:
	// Exp ran on scalar as [4096]
}

// Copy changes the layout and the dtype in one pass.
func ExampleEngine_Copy() {
	x := strided.FromSlice([]float32{1.5, -2, 3, 400, 5, 6}, 2, 3)
	out := strided.New(strided.Uint8, 3, 2)
	if err := kernels.Default().Copy(out, x.Transpose(0, 1)); err != nil {
		log.Fatal(err)
	}
	fmt.Println(out)
	// Output:
	// uint8[3 2]
	// [[1 255]
	//  [0 5]
	//  [3 6]]
}

func ExampleEngine_Add() {
	x := strided.FromSlice([]float32{1, 2, 3, 4, 5, 6}, 2, 3)
	bias := strided.FromSlice([]float32{10, 20, 30}, 3)
	if err := kernels.Default().Add(x, x, bias); err != nil {
		log.Fatal(err)
	}
	fmt.Println(x)
	// Output:
	// float32[2 3]
	// [[11 22 33]
	//  [14 25 36]]
}

func ExampleEngine_Where() {
	x := strided.FromSlice([]float32{1, 2, 3, 4}, 2, 2)
	keep := strided.FromSlice([]bool{true, false}, 2)
	if err := kernels.Default().Where(x, keep, x, strided.Scalar(-1.0)); err != nil {
		log.Fatal(err)
	}
	fmt.Println(x)
	// Output:
	// float32[2 2]
	// [[1 -1]
	//  [3 -1]]
}

func ExampleEngine_Tril() {
	mask := strided.New(strided.Bool, 3, 3)
	if err := kernels.Default().Tril(mask, strided.Scalar(true).Expand(3, 3), 0); err != nil {
		log.Fatal(err)
	}
	fmt.Println(mask)
	// Output:
	// bool[3 3]
	// [[true false false]
	//  [true true false]
	//  [true true true]]
}

func ExampleEngine_Quantize() {
	x := strided.FromSlice([]float32{-1, 0, 0.3, 100}, 4)
	out := strided.Auto(strided.Uint8)
	if err := kernels.Default().Quantize(out, x, strided.Scalar[float32](0.25), strided.Scalar[uint8](128)); err != nil {
		log.Fatal(err)
	}
	fmt.Println(out)
	// Output:
	// uint8[4] [124 128 129 255]
}

func ExampleEngine_Sum() {
	x := strided.FromSlice([]float32{1, 2, 3, 4, 5, 6}, 2, 3)
	columns := strided.Auto(strided.Float32)
	if err := kernels.Default().Sum(columns, x, []int{0}, false); err != nil {
		log.Fatal(err)
	}
	fmt.Println(columns)
	// Output:
	// float32[3] [5 7 9]
}

func ExampleEngine_TopK() {
	logits := strided.FromSlice([]float32{0.5, 3, -1, 2}, 4)
	values, indices := strided.Auto(strided.Float32), strided.Auto(strided.Int64)
	if err := kernels.Default().TopK(values, indices, logits, 2, -1, kernels.TopKOptions{}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(values)
	fmt.Println(indices)
	// Output:
	// float32[2] [3 2]
	// int64[2] [1 3]
}

func ExampleEngine_Cat() {
	a := strided.FromSlice([]int32{1, 2, 3, 4}, 2, 2)
	out := strided.Auto(strided.Int32)
	if err := kernels.Default().Cat(out, []*strided.Tensor{a, a.Flip(1)}, 1); err != nil {
		log.Fatal(err)
	}
	fmt.Println(out)
	// Output:
	// int32[2 4]
	// [[1 2 2 1]
	//  [3 4 4 3]]
}

// An embedding is a choice of rows.
func ExampleEngine_IndexSelect() {
	table := strided.FromSlice([]float32{0, 1, 10, 11, 20, 21}, 3, 2)
	tokens := strided.FromSlice([]int32{2, 0, 2}, 3)
	out := strided.Auto(strided.Float32)
	if err := kernels.Default().IndexSelect(out, table, tokens, 0); err != nil {
		log.Fatal(err)
	}
	fmt.Println(out)
	// Output:
	// float32[3 2]
	// [[20 21]
	//  [0 1]
	//  [20 21]]
}
