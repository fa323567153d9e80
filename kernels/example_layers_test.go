package kernels_test

import (
	"fmt"
	"log"

	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
)

// printRounded hides the last bits, in which the back ends may differ.
func printRounded(t *strided.Tensor) {
	values, err := strided.ToSlice[float32](t)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v %.3f\n", t.Shape(), values)
}

func ExampleEngine_MatMul() {
	a := strided.FromSlice([]float32{1, 2, 3, 4, 5, 6}, 2, 3)
	out := strided.Auto(strided.Float32)
	if err := kernels.Default().MatMul(out, a, a.Transpose(0, 1)); err != nil {
		log.Fatal(err)
	}
	fmt.Println(out)
	// Output:
	// float32[2 2]
	// [[14 32]
	//  [32 77]]
}

func ExampleEngine_Linear() {
	k := kernels.Default()
	w := k.PackLinear(strided.FromSlice([]float32{1, 1, 1, -1, 0, 0}, 2, 3)) // once, when the model loads
	bias := strided.FromSlice([]float32{0.5, 0.5}, 2)

	x := strided.FromSlice([]float32{1, 2, 3}, 1, 3)
	out := strided.Auto(strided.Float32)
	if err := k.Linear(out, x, w, bias, nil, kernels.LinearOptions{Activation: kernels.ReluActivation()}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(out)
	// Output:
	// float32[1 2]
	// [[6.5 0]]
}

func ExampleEngine_MaxPool() {
	image := strided.FromSlice([]float32{1, 2, 8, 7, 3, 4, 6, 5}, 1, 1, 2, 4)
	out := strided.Auto(strided.Float32)
	if err := kernels.Default().MaxPool(out, image, kernels.PoolOptions{Kernel: []int{2, 2}}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(out)
	// Output:
	// float32[1 1 1 2]
	// [[[[4 8]]]]
}

func ExampleEngine_Softmax() {
	x := strided.FromSlice([]float32{1000, 1001, 1002}, 3)
	if err := kernels.Default().Softmax(x, x, -1); err != nil {
		log.Fatal(err)
	}
	printRounded(x)
	// Output:
	// [3] [0.090 0.245 0.665]
}

func ExampleEngine_LayerNorm() {
	x := strided.FromSlice([]float32{1, 3, 50, 10}, 2, 2)
	if err := kernels.Default().LayerNorm(x, x, nil, nil, 1, 1e-5); err != nil {
		log.Fatal(err)
	}
	printRounded(x)
	// Output:
	// [2 2] [-1.000 1.000 1.000 -1.000]
}

// With equal scores, each token takes the mean of the values up to its own.
func ExampleEngine_Attention() {
	const batch, heads, tokens, depth = 1, 1, 3, 2
	zeros := strided.New(strided.Float32, batch, heads, tokens, depth)
	values := strided.FromSlice([]float32{1, 10, 2, 20, 3, 30}, batch, heads, tokens, depth)

	out := strided.Auto(strided.Float32)
	if err := kernels.Default().Attention(out, zeros, zeros, values, nil, kernels.AttentionOptions{Causal: true}); err != nil {
		log.Fatal(err)
	}
	printRounded(out)
	// Output:
	// [1 1 3 2] [1.000 10.000 1.500 15.000 2.000 20.000]
}
