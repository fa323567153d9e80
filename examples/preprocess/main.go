// Command preprocess turns an image into the input of an ImageNet model: a
// normalised 1×3×H×W float32 tensor. It reports the channel means, the plan of
// each op and the time, and checks the tensor against a plain Go loop.
//
// Usage:
//
//	go -C examples run ./preprocess FILE
//
// FILE is a PNG, a JPEG or a GIF. The -C flag changes directory, so a relative
// path starts from examples/. Alpha, colour profiles and EXIF rotation are ignored.
package main

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	_ "image/gif"
	_ "image/jpeg"
	_ "image/png"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
)

// maxPixels keeps a small file that claims a vast size from using up the memory.
const maxPixels = 120_000_000

func main() {
	if len(os.Args) != 2 || os.Args[1] == "-h" || os.Args[1] == "-help" || os.Args[1] == "--help" {
		fmt.Fprintln(os.Stderr, "usage: go -C examples run ./preprocess FILE\n\nFILE is a PNG, JPEG or GIF. Its path is absolute, or starts from examples/.")
		os.Exit(2)
	}
	if err := run(os.Stdout, os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "preprocess:", err)
		os.Exit(1)
	}
}

func run(w io.Writer, path string) error {
	k := kernels.Default()
	if err := k.Err(); err != nil {
		return err
	}
	img, format, err := load(path)
	if err != nil {
		return err
	}
	size := img.Bounds().Size()
	out := strided.New(strided.Float32, 1, 3, size.Y, size.X)

	// A first run records the plans and sizes the buffers, so the second is timed as a server would see it.
	var plans []dispatch.Plan
	traced, err := kernels.New(kernels.Options{ISA: k.ISA(), Threads: k.Threads(), Trace: func(p dispatch.Plan) { plans = append(plans, p) }})
	if err != nil {
		return err
	}
	p := newPreprocessor()
	if err := p.normalise(traced, out, img); err != nil {
		return err
	}
	start := time.Now()
	if err := p.normalise(k, out, img); err != nil {
		return err
	}
	took := time.Since(start)

	values, err := strided.Data[float32](out)
	if err != nil {
		return err
	}
	difference, err := compare(values, img)
	if err != nil {
		return err
	}
	var means [3]float32
	if err := k.Mean(strided.FromSlice(means[:], 3), out, []int{0, 2, 3}, false); err != nil {
		return err
	}
	fmt.Fprintf(w, "Image   %s: %s, %d×%d, %T\n", filepath.Base(path), format, size.X, size.Y, img)
	fmt.Fprintf(w, "Tensor  %v %v\n", out.DType(), out.Shape())
	fmt.Fprintf(w, "Means   %.4f (red, green, blue)\n", means)
	fmt.Fprintf(w, "Time    %v on %v, without decoding\n", took.Round(time.Microsecond), k.ISA())
	fmt.Fprintf(w, "Check   within %.1g of a plain Go loop\n", difference)
	fmt.Fprintln(w, "Plans")
	for _, plan := range plans {
		fmt.Fprintln(w, " ", plan)
	}
	return nil
}

// load decodes a file, and names its format.
func load(path string) (image.Image, string, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) && !filepath.IsAbs(path) {
		here, _ := os.Getwd()
		err = fmt.Errorf("%w\nA relative path starts from %s, since go -C changes directory. Try \"$PWD/%s\"", err, here, path)
	}
	if err != nil {
		return nil, "", err
	}
	config, format, err := image.DecodeConfig(bytes.NewReader(data))
	if errors.Is(err, image.ErrFormat) {
		return nil, "", fmt.Errorf("%s is not a PNG, a JPEG or a GIF", path)
	}
	if pixels := int64(config.Width) * int64(config.Height); err == nil && (pixels == 0 || pixels > maxPixels) {
		return nil, "", fmt.Errorf("%s is %d×%d, where the range is 1 to %d pixels", path, config.Width, config.Height, maxPixels)
	}
	img, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, "", fmt.Errorf("decoding %s as %s: %w", path, format, err)
	}
	return img, format, nil
}
