// Command gonnx runs an ONNX model on the gonnx runtime twice, with gonnx's own operators and
// with Stridewise's kernels in their place. It compares the outputs and the times.
//
// Usage:
//
//	gonnx [-batch n] [-time duration] model.onnx
//
// The inputs are random. It exits with 1 if the outputs differ by more than rounding explains.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"time"

	"github.com/advancedclimatesystems/gonnx"
	"github.com/advancedclimatesystems/gonnx/onnx"
	"github.com/advancedclimatesystems/gonnx/ops"
	"gorgonia.org/tensor"

	"github.com/stridewise/stridewise/examples/gonnx/adapter"
	"github.com/stridewise/stridewise/kernels"
)

// tolerance is the difference allowed between two outputs, as a share of their largest value.
const tolerance = 1e-4

func main() {
	batch := flag.Int("batch", 1, "the size of each dim that the model leaves open")
	budget := flag.Duration("time", time.Second, "how long to repeat each run for")
	flag.Parse()
	if flag.NArg() != 1 || *batch < 1 {
		fmt.Fprintln(os.Stderr, "usage: gonnx [-batch n] [-time duration] model.onnx")
		os.Exit(2)
	}
	if err := race(os.Stdout, flag.Arg(0), *batch, *budget); err != nil {
		fmt.Fprintln(os.Stderr, "gonnx:", err)
		os.Exit(1)
	}
}

func race(w io.Writer, path string, batch int, budget time.Duration) error {
	file, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	proto, err := gonnx.ModelProtoFromBytes(file)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	own, ours, err := load(proto, kernels.Default())
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	inputs, err := randomInputs(proto.GetGraph(), batch)
	if err != nil {
		return err
	}
	got, fast, err := fastest(ours, inputs, budget)
	if err != nil {
		return fmt.Errorf("on Stridewise: %w", err)
	}
	fmt.Fprintf(w, "on Stridewise  %v\n", fast)
	want, slow, err := fastest(own, inputs, budget)
	if err != nil {
		return fmt.Errorf("on its own: %w", err)
	}
	fmt.Fprintf(w, "on its own     %v, or %.1f times as long\n", slow, float64(slow)/float64(fast))
	for _, name := range own.OutputNames() {
		share, err := difference(got[name], want[name])
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		fmt.Fprintf(w, "%s agrees to %.1e of its largest value\n", name, share)
	}
	return nil
}

// load makes the model twice. Its own form borrows only the operators that gonnx lacks.
func load(proto *onnx.ModelProto, k *kernels.Engine) (own, ours *gonnx.Model, err error) {
	if proto.GetGraph() == nil {
		return nil, nil, errors.New("the model has no graph")
	}
	if own, err = gonnx.NewModel(proto); err != nil {
		return nil, nil, err
	}
	if ours, err = gonnx.NewModel(proto); err != nil {
		return nil, nil, err
	}
	host := own.GetOperator
	own.GetOperator = func(name string) (ops.Operator, error) {
		op, err := host(name)
		if name == "Conv" {
			op = repeatableConv{op}
		}
		return op, err
	}
	adapter.Complete(own, k)
	adapter.Accelerate(ours, k)
	return own, ours, k.Err()
}

// repeatableConv gives gonnx's Conv a copy of the bias. That operator reshapes
// the model's own in place, which makes every run after the first fail.
type repeatableConv struct{ ops.Operator }

func (c repeatableConv) Apply(inputs []tensor.Tensor) ([]tensor.Tensor, error) {
	if bias := inputs[2]; bias != nil {
		inputs[2] = bias.Clone().(tensor.Tensor)
	}
	return c.Operator.Apply(inputs)
}

func randomInputs(graph *onnx.GraphProto, batch int) (gonnx.Tensors, error) {
	random := rand.New(rand.NewPCG(1, 2))
	inputs := gonnx.Tensors{}
	for _, input := range graph.GetInput() {
		var shape []int
		for _, dim := range graph.InputShapes()[input.GetName()] {
			if dim.IsDynamic {
				dim.Size = int64(batch)
			}
			shape = append(shape, int(dim.Size))
		}
		switch kind := onnx.TensorProto_DataType(input.GetType().GetTensorType().GetElemType()); kind {
		case onnx.TensorProto_FLOAT:
			inputs[input.GetName()] = filled(shape, func() float32 { return float32(random.NormFloat64()) })
		case onnx.TensorProto_UINT8:
			inputs[input.GetName()] = filled(shape, func() uint8 { return uint8(random.Uint32()) })
		default:
			return nil, fmt.Errorf("the input %s is %v, and only FLOAT and UINT8 can be made up", input.GetName(), kind)
		}
	}
	return inputs, nil
}

func filled[T any](shape []int, next func() T) tensor.Tensor {
	values := make([]T, tensor.Shape(shape).TotalSize())
	for i := range values {
		values[i] = next()
	}
	return tensor.New(tensor.WithShape(shape...), tensor.WithBacking(values))
}

// fastest runs a model at least once, and returns its outputs and its best time.
func fastest(model *gonnx.Model, inputs gonnx.Tensors, budget time.Duration) (gonnx.Tensors, time.Duration, error) {
	best := time.Duration(math.MaxInt64)
	for deadline := time.Now().Add(budget); ; {
		start := time.Now()
		outputs, err := model.Run(inputs)
		best = min(best, time.Since(start))
		if err != nil || time.Now().After(deadline) {
			return outputs, best, err
		}
	}
}

// difference returns the largest difference, as a share of the largest value wanted.
// One that passes the tolerance is an error.
func difference(got, want tensor.Tensor) (float64, error) {
	if got == nil || want == nil {
		return 0, errors.New("no node makes it")
	}
	g, _ := got.Data().([]float32)
	w, ok := want.Data().([]float32)
	if !ok || len(g) != len(w) || !got.Shape().Eq(want.Shape()) {
		return 0, fmt.Errorf("got %v %v and want %v %v, which must be float32 arrays of one shape",
			got.Dtype(), got.Shape(), want.Dtype(), want.Shape())
	}
	worst, largest := 0.0, math.SmallestNonzeroFloat64
	for i := range w {
		worst = max(worst, math.Abs(float64(g[i]-w[i])))
		largest = max(largest, math.Abs(float64(w[i])))
	}
	if share := worst / largest; share <= tolerance {
		return share, nil
	}
	return 0, fmt.Errorf("the outputs differ by %g, and the largest is %g", worst, largest)
}
