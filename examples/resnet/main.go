// Command resnet classifies CIFAR-10 images with a ResNet, and reports how many it gets right and how fast.
//
// Usage:
//
//	go -C examples run ./resnet -model FILE -images FILE [-batch N]
//
// Both files are safetensors. The model has the tensors of Yerlan Idelbayev's
// pytorch_resnet_cifar10, at any depth. The other file has "images", which are
// [count, height, width, 3] bytes, and "labels". If it has "logits" too, the model's are
// compared with them. The -C flag changes directory, so a relative path starts from examples/.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
)

func main() {
	modelPath := flag.String("model", "", "safetensors `file` with the weights")
	imagesPath := flag.String("images", "", "safetensors `file` with the images and their labels")
	batch := flag.Int("batch", 1, "images in one forward pass")
	flag.Parse()
	if *modelPath == "" || *imagesPath == "" || flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(os.Stdout, *modelPath, *imagesPath, *batch); err != nil {
		fmt.Fprintln(os.Stderr, "resnet:", err)
		os.Exit(1)
	}
}

func run(w io.Writer, modelPath, imagesPath string, batch int) error {
	k := kernels.Default()
	if err := k.Err(); err != nil {
		return err
	}
	if batch < 1 {
		return fmt.Errorf("a batch of %d images, where the least is 1", batch)
	}
	m, err := loadModel(k, modelPath)
	if err != nil {
		return err
	}
	data, err := loadDataset(imagesPath)
	if err != nil {
		return err
	}
	count := data.images.Dim(0)
	batch = min(batch, count)

	// A first pass grows the buffers, so the second is timed as a server would see it.
	logits := strided.New(strided.Float32, count, m.weight.Dim(0))
	if err := m.classify(logits, data.images.Slice(0, 0, batch), batch); err != nil {
		return fmt.Errorf("%s does not run on %s: %w", modelPath, imagesPath, err)
	}
	start := time.Now()
	if err := m.classify(logits, data.images, batch); err != nil {
		return err
	}
	each := time.Since(start).Seconds() / float64(count)

	if err := data.score(w, k, logits); err != nil {
		return fmt.Errorf("%s: %w", imagesPath, err)
	}
	_, err = fmt.Fprintf(w, "%.0f µs an image in batches of %d (%v, threads: %d)\n", each*1e6, batch, k.ISA(), k.Threads())
	return err
}

func loadModel(k *kernels.Engine, path string) (*model, error) {
	tensors, err := readArchive(path)
	if err != nil {
		return nil, err
	}
	m, err := newModel(k, tensors)
	if err != nil {
		return nil, fmt.Errorf("%s is not a ResNet for CIFAR-10: %w", path, err)
	}
	return m, nil
}

// classify sets a row of logits for each image.
func (m *model) classify(logits, images *strided.Tensor, batch int) error {
	for start := 0; start < images.Dim(0); start += batch {
		stop := min(start+batch, images.Dim(0))
		rows, err := m.forward(images.Slice(0, start, stop))
		if err == nil {
			err = m.k.Copy(logits.Slice(0, start, stop), rows)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// A dataset is images with their labels, and perhaps the logits to expect.
type dataset struct{ images, labels, logits *strided.Tensor }

func loadDataset(path string) (dataset, error) {
	tensors, err := readArchive(path)
	if err != nil {
		return dataset{}, err
	}
	images, imagesErr := tensors.get("images", 4)
	labels, labelsErr := tensors.get("labels", 1)
	switch err = cmp.Or(imagesErr, labelsErr); {
	case err != nil:
	case images.Len() == 0:
		err = errors.New("it has none")
	case images.DType() != strided.Uint8 || images.Dim(3) != 3 || images.Dim(0) != labels.Len():
		err = fmt.Errorf("it has %d labels and images of %v %v, not as many of uint8 with 3 channels last",
			labels.Len(), images.DType(), images.Shape())
	default:
		return dataset{images, labels, tensors["logits"]}, nil
	}
	return dataset{}, fmt.Errorf("%s is not a set of labelled images: %w", path, err)
}

// score reports how well a model's logits match the labels, and the logits that are expected.
func (d dataset) score(w io.Writer, k *kernels.Engine, logits *strided.Tensor) error {
	hits, correct := strided.Auto(strided.Int64), strided.New(strided.Int64)
	if err := cmp.Or(k.ArgMax(hits, logits, 1, false), k.Eq(hits, hits, d.labels), k.Sum(correct, hits, nil, false)); err != nil {
		return err
	}
	count, err := strided.Item[int64](correct)
	if err != nil {
		return err
	}
	if _, err := fmt.Fprintf(w, "%d of %d correct\n", count, d.labels.Len()); err != nil || d.logits == nil {
		return err
	}

	gaps, widest := strided.Auto(strided.Float64), strided.New(strided.Float64)
	if err := cmp.Or(k.Sub(gaps, logits, d.logits), k.Abs(gaps, gaps), k.AMax(widest, gaps, nil, false)); err != nil {
		return fmt.Errorf("comparing the logits: %w", err)
	}
	gap, err := strided.Item[float64](widest)
	if err == nil {
		_, err = fmt.Fprintf(w, "logits within %.2g of the stored ones\n", gap)
	}
	return err
}
