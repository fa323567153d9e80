package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/advancedclimatesystems/gonnx"
	"github.com/advancedclimatesystems/gonnx/onnx"
	"google.golang.org/protobuf/proto"
	"gorgonia.org/tensor"

	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func mustLoad(t testing.TB, model *onnx.ModelProto, k *kernels.Engine) (own, ours *gonnx.Model) {
	t.Helper()
	own, ours, err := load(model, k)
	if err != nil {
		t.Fatal(err)
	}
	return own, ours
}

func TestOutputsAgreeWithGonnx(t *testing.T) {
	for _, c := range []struct {
		name  string
		model *onnx.ModelProto
		calls bool // whether any node is for the kernels
	}{
		{"residual net", residualNet(8, 4), true},
		{"perceptron", perceptron(20, 33), true},
		{"self-attention", build([]int64{0, 5, 8}, func(b *builder, x string) string {
			keys := b.node("Transpose", attributes{"perm": []int64{0, 2, 1}}, b.node("MatMul", nil, x, b.weights(8, 8)))
			scores := b.node("Div", nil, b.node("MatMul", nil, x, keys), b.node("Sigmoid", nil, b.weights(5)))
			return b.node("Concat", attributes{"axis": 2}, x, b.node("MatMul", nil, b.node("Sigmoid", nil, scores), x))
		}), true},
		{"dilated conv with uneven padding", build([]int64{0, 2, 11}, func(b *builder, x string) string {
			return b.node("Conv", attributes{"dilations": []int64{2}, "pads": []int64{0, 3}}, x, b.weights(3, 2, 3))
		}), true},
		{"weights that are not constant", build([]int64{0, 4}, func(b *builder, x string) string {
			return b.node("Gemm", attributes{"transA": 1}, x, x)
		}), true},
		{"scaled gemm", build([]int64{0, 4}, func(b *builder, x string) string {
			return b.node("Gemm", attributes{"alpha": 0.5}, x, b.weights(4, 3))
		}), false},
	} {
		t.Run(c.name, func(t *testing.T) {
			calls := 0
			own, ours := mustLoad(t, c.model, must(kernels.New(kernels.Options{Trace: func(dispatch.Plan) { calls++ }})))
			for _, batch := range []int{2, 3} { // the second run finds the weights packed
				inputs := must(randomInputs(c.model.Graph, batch))
				want := must(own.Run(inputs))
				calls = 0
				for name, got := range must(ours.Run(inputs)) {
					if _, err := difference(got, want[name]); err != nil {
						t.Errorf("batch of %d: %v", batch, err)
					}
				}
				if (calls > 0) != c.calls {
					t.Errorf("the engine took %d calls", calls)
				}
			}
		})
	}
}

func TestWhatGonnxLacks(t *testing.T) {
	_, ours := mustLoad(t, build([]int64{1, 1, 2, 2}, func(b *builder, x string) string {
		x = b.node("Cast", attributes{"to": int(onnx.TensorProto_FLOAT)}, x)
		return b.node("GlobalAveragePool", nil, b.node("Pad", nil, x, b.ints(0, 1, 0, 0, 0, 0, 0, 2)))
	}), kernels.Default())
	x := tensor.New(tensor.WithShape(1, 1, 2, 2), tensor.WithBacking([]uint8{1, 2, 3, 6}))
	got := must(ours.Run(gonnx.Tensors{"x": x}))[ours.OutputNames()[0]]
	if !got.Shape().Eq(tensor.Shape{1, 2, 1, 1}) || !slices.Equal(got.Data().([]float32), []float32{0, 1.5}) {
		t.Errorf("got %v of shape %v", got.Data(), got.Shape())
	}
}

func TestATransposedViewGivesARowMajorResult(t *testing.T) {
	_, ours := mustLoad(t, build([]int64{0, 0}, func(b *builder, x string) string { return b.node("Relu", nil, x) }), kernels.Default())
	x := tensor.New(tensor.WithShape(2, 3), tensor.WithBacking([]float32{1, -2, 3, 4, 5, -6}))
	if err := x.T(); err != nil {
		t.Fatal(err)
	}
	got := must(ours.Run(gonnx.Tensors{"x": x}))[ours.OutputNames()[0]].Data().([]float32)
	if want := []float32{1, 4, 0, 5, 3, 0}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestABadNodeIsAnError(t *testing.T) {
	model := build([]int64{0, 4}, func(b *builder, x string) string { return b.dense(x, 5, 3) })
	_, ours := mustLoad(t, model, kernels.Default())
	if _, err := ours.Run(must(randomInputs(model.Graph, 2))); !errors.Is(err, strided.ErrShape) || !strings.Contains(err.Error(), "Gemm0") {
		t.Errorf("got %v, want a bad shape that names the node", err)
	}
}

func TestTheCommand(t *testing.T) {
	run := func(file []byte) (string, error) {
		path := filepath.Join(t.TempDir(), "model.onnx")
		var report strings.Builder
		err := errors.Join(os.WriteFile(path, file, 0o600), race(&report, path, 2, 0))
		return report.String(), err
	}
	if report, err := run(must(proto.Marshal(perceptron(8, 8)))); err != nil || !strings.Contains(report, "agrees to") {
		t.Errorf("got %q and the error %v", report, err)
	}
	for _, file := range []string{"", "not a model"} {
		if _, err := run([]byte(file)); err == nil {
			t.Errorf("the file %q was accepted", file)
		}
	}
}

func BenchmarkModels(b *testing.B) {
	for _, c := range []struct {
		name  string
		model *onnx.ModelProto
		batch int
	}{{"residual", residualNet(32, 16), 1}, {"perceptron", perceptron(784, 512), 1}, {"perceptron", perceptron(784, 512), 64}} {
		own, ours := mustLoad(b, c.model, kernels.Default())
		inputs := must(randomInputs(c.model.Graph, c.batch))
		for i, model := range []*gonnx.Model{own, ours} {
			b.Run(fmt.Sprintf("model=%s/batch=%d/kernels=%s", c.name, c.batch, []string{"gonnx", "stridewise"}[i]), func(b *testing.B) {
				for b.Loop() {
					must(model.Run(inputs))
				}
			})
		}
	}
}
