package main

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stridewise/stridewise/kernels"
)

const side, classes, count = 8, 5, 6

// A builder makes a safetensors file.
type builder struct {
	header map[string]entry
	data   []byte
}

func (b *builder) add(name, dtype string, values any, shape ...int) {
	start := len(b.data)
	b.data, _ = binary.Append(b.data, binary.LittleEndian, values)
	b.header[name] = entry{dtype, shape, [2]int{start, len(b.data)}}
}

func (b *builder) bytes() []byte {
	header, _ := json.Marshal(b.header)
	return append(append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header...), b.data...)
}

// A plainNet draws weights as it first needs them, and runs the model by plain loops.
type plainNet struct {
	builder
	random  *rand.Rand
	weights map[string][]float32
}

// planes is an image by channel, row and column.
type planes [][][]float64

func tabulate(channels, size int, f func(c, y, x int) float64) planes {
	p := make(planes, channels)
	for c := range p {
		for y := range size {
			p[c] = append(p[c], make([]float64, size))
			for x := range size {
				p[c][y][x] = f(c, y, x)
			}
		}
	}
	return p
}

// at is 0 outside the image.
func (p planes) at(c, y, x int) float64 {
	if c < 0 || c >= len(p) || min(y, x) < 0 || max(y, x) >= len(p[0]) {
		return 0
	}
	return p[c][y][x]
}

func (n *plainNet) tensor(name string, low, high float32, shape ...int) []float32 {
	if n.weights[name] == nil {
		size := 1
		for _, dim := range shape {
			size *= dim
		}
		for range size {
			n.weights[name] = append(n.weights[name], low+(high-low)*n.random.Float32())
		}
		n.add(name, "F32", n.weights[name], shape...)
	}
	return n.weights[name]
}

func (n *plainNet) layer(prefix string, number int, in, shortcut planes, filters, stride int) planes {
	w := n.tensor(fmt.Sprintf("%sconv%d.weight", prefix, number), -0.3, 0.3, filters, len(in), 3, 3)
	norm := func(name string, low float32, f int) float64 {
		return float64(n.tensor(fmt.Sprintf("%sbn%d.%s", prefix, number, name), low, low+1, filters)[f])
	}
	return tabulate(filters, len(in[0])/stride, func(f, y, x int) (sum float64) {
		for i := range 9 * len(in) {
			sum += float64(w[f*9*len(in)+i]) * in.at(i/9, y*stride+i/3%3-1, x*stride+i%3-1)
		}
		sum = (sum - norm("running_mean", -0.5, f)) / math.Sqrt(norm("running_var", 0.5, f)+1e-5)
		return max(sum*norm("weight", 0.5, f)+norm("bias", -0.5, f)+shortcut.at(f, y, x), 0)
	})
}

func (n *plainNet) logits(pixels []uint8) (logits [classes]float32) {
	x := n.layer("", 1, tabulate(3, side, func(c, y, x int) float64 {
		return (float64(pixels[(y*side+x)*3+c])/255 - []float64{0.485, 0.456, 0.406}[c]) / []float64{0.229, 0.224, 0.225}[c]
	}), nil, 4, 1)
	for i, prefix := range []string{"layer1.0.", "layer1.1.", "layer2.0.", "layer3.0."} {
		in, stride := x, 1+i/2
		filters := stride * len(in)
		shortcut := tabulate(filters, len(in[0])/stride, func(c, y, x int) float64 {
			return in.at(c-(filters-len(in))/2, y*stride, x*stride)
		})
		x = n.layer(prefix, 2, n.layer(prefix, 1, in, nil, filters, stride), shortcut, filters, 1)
	}
	w := n.tensor("linear.weight", -1, 1, classes, len(x))
	copy(logits[:], n.tensor("linear.bias", -1, 1, classes))
	for i, weight := range w {
		p := x[i%len(x)]
		logits[i/len(x)] += weight * float32(p[0][0]+p[0][1]+p[1][0]+p[1][1]) / 4
	}
	return logits
}

// tinyFiles returns a model, and images for which it gets all labels right but the first.
func tinyFiles() (model, images []byte) {
	n := plainNet{builder{header: map[string]entry{}}, rand.New(rand.NewPCG(1, 2)), map[string][]float32{}}
	var pixels [count][side * side * 3]uint8
	var logits [count][classes]float32
	var labels [count]int64
	for i := range count {
		for j := range pixels[i] {
			pixels[i][j] = uint8(n.random.IntN(256))
		}
		logits[i] = n.logits(pixels[i][:])
		for class, logit := range logits[i] {
			if logit > logits[i][labels[i]] {
				labels[i] = int64(class)
			}
		}
	}
	labels[0] = (labels[0] + 1) % classes
	set := builder{header: map[string]entry{}}
	set.add("images", "U8", pixels, count, side, side, 3)
	set.add("labels", "I64", labels, count)
	set.add("logits", "F32", logits, count, classes)
	return n.bytes(), set.bytes()
}

func write(t *testing.T, data []byte) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestRunAgreesWithPlainLoops(t *testing.T) {
	model, images := tinyFiles()
	for _, batch := range []int{1, 4, 100} {
		var out strings.Builder
		if err := run(&out, write(t, model), write(t, images), batch); err != nil {
			t.Fatal(err)
		}
		var gap float64
		if _, err := fmt.Sscanf(out.String(), "5 of 6 correct\nlogits within %g", &gap); err != nil || !(gap < 1e-4) {
			t.Errorf("in batches of %d, it printed:\n%s", batch, &out)
		}
	}
}

func TestWarmForwardPassDoesNotAllocate(t *testing.T) {
	model, images := tinyFiles()
	m, err := loadModel(kernels.Default(), write(t, model))
	if err != nil {
		t.Fatal(err)
	}
	data, err := loadDataset(write(t, images))
	if err != nil {
		t.Fatal(err)
	}
	if allocations := testing.AllocsPerRun(3, func() { _, err = m.forward(data.images) }); err != nil || allocations > 0 {
		t.Errorf("%v allocations, and the error %v", allocations, err)
	}
}

func TestBadFilesGetClearErrors(t *testing.T) {
	model, images := tinyFiles()
	goodModel, goodImages := write(t, model), write(t, images)
	edited := func(file []byte, from, to string) string {
		return write(t, []byte(strings.Replace(string(file), from, to, 1)))
	}
	for _, c := range []struct{ name, model, images, want string }{
		{"a missing model", goodModel + ".gone", goodImages, "file.gone"},
		{"missing images", goodModel, goodImages + ".gone", "file.gone"},
		{"an empty file", write(t, nil), goodImages, "not a safetensors file"},
		{"a text", write(t, []byte("Once upon a time there was a file.")), goodImages, "not a safetensors file"},
		{"a cut header", write(t, model[:100]), goodImages, "cut off"},
		{"a dtype that is too short", edited(model, `"F32"`, `"F16"`), goodImages, "too many for float16"},
		{"cut weights", write(t, model[:len(model)-1]), goodImages, "cut off"},
		{"cut images", goodModel, write(t, images[:len(images)/2]), "cut off"},
		{"images as the model", goodImages, goodImages, `not a ResNet for CIFAR-10: it has no tensor "conv1.weight"`},
		{"the model as images", goodModel, goodModel, `not a set of labelled images: it has no tensor "images"`},
		{"an unknown dtype", edited(model, "F32", "Q42"), goodImages, `unknown dtype "Q42"`},
		{"a shape that its data cannot fill", edited(model, "[4,3,3,3]", "[4,9,3,3]"), goodImages, `tensor "conv1.weight"`},
		{"layers that do not fit", edited(model, "[4,3,3,3]", "[4,1,9,3]"), goodImages, "does not run on"},
		{"too few labels", goodModel, edited(images, "[6,8,8,3]", "[3,8,8,6]"), "6 labels"},
	} {
		if err := run(new(strings.Builder), c.model, c.images, 1); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.name, err, c.want)
		}
	}
}
