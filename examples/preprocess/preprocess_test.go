package main

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
)

type croppable interface {
	image.Image
	SubImage(image.Rectangle) image.Image
}

// noise returns an image of random pixels in each form that a decoder gives, by name.
func noise(r image.Rectangle) map[string]croppable {
	source := rand.NewChaCha8([32]byte{})
	random := func(bytesPerPixel int) ([]byte, int) {
		pix := make([]byte, bytesPerPixel*r.Dx()*r.Dy())
		_, _ = source.Read(pix) // it never fails
		return pix, bytesPerPixel * r.Dx()
	}
	pix1, stride1 := random(1)
	pix2, stride2 := random(2)
	pix4, stride4 := random(4)
	pix8, stride8 := random(8)
	var palette color.Palette
	for i := range 256 {
		palette = append(palette, color.NRGBA{uint8(i), uint8(3 * i), uint8(7 * i), uint8(11 * i)})
	}
	images := map[string]croppable{
		"Gray":     &image.Gray{Pix: pix1, Stride: stride1, Rect: r},
		"Paletted": &image.Paletted{Pix: pix1, Stride: stride1, Rect: r, Palette: palette},
		"Gray16":   &image.Gray16{Pix: pix2, Stride: stride2, Rect: r},
		"RGBA":     &image.RGBA{Pix: pix4, Stride: stride4, Rect: r},
		"NRGBA":    &image.NRGBA{Pix: pix4, Stride: stride4, Rect: r},
		"CMYK":     &image.CMYK{Pix: pix4, Stride: stride4, Rect: r},
		"RGBA64":   &image.RGBA64{Pix: pix8, Stride: stride8, Rect: r},
		"NRGBA64":  &image.NRGBA64{Pix: pix8, Stride: stride8, Rect: r},
	}
	for ratio := range chromaBlocks {
		m := image.NewYCbCr(r, ratio)
		copy(m.Y, pix1)
		copy(m.Cb, pix2)
		copy(m.Cr, pix4)
		images[ratio.String()] = m
	}
	return images
}

func TestEveryKindOfPixelAgreesWithAPlainLoop(t *testing.T) {
	crops := []image.Rectangle{
		image.Rect(0, 0, 72, 40), image.Rect(0, 0, 67, 35), image.Rect(3, 1, 70, 38),
		image.Rect(0, 0, 1, 1), image.Rect(0, 0, 1, 9), image.Rect(0, 0, 9, 1), image.Rect(69, 37, 72, 40),
	}
	for _, isa := range dispatch.Available() {
		for name, whole := range noise(crops[0]) {
			t.Run(fmt.Sprint(isa, "/", name), func(t *testing.T) {
				var crop image.Rectangle
				k, err := kernels.New(kernels.Options{ISA: isa, Trace: func(p dispatch.Plan) {
					if p.ISA != isa && crop.Dx() > 16 { // a sliver may not fill a vector
						t.Errorf("off the vector path: %v", p)
					}
				}})
				if err != nil {
					t.Fatal(err)
				}
				p := newPreprocessor()
				for _, crop = range crops {
					values, img := make([]float32, 3*crop.Dx()*crop.Dy()), whole.SubImage(crop)
					if err = p.normalise(k, strided.FromSlice(values, 1, 3, crop.Dy(), crop.Dx()), img); err == nil {
						_, err = compare(values, img)
					}
					if err != nil {
						t.Errorf("%v: %v", crop, err)
					}
				}
			})
		}
	}
}

func TestCompareFindsAWrongTensor(t *testing.T) {
	if _, err := compare(make([]float32, 3), image.NewGray(image.Rect(0, 0, 1, 1))); err == nil {
		t.Error("zeros passed for normalised black")
	}
}

func TestUnknownPixelsAreRefused(t *testing.T) {
	err := newPreprocessor().normalise(kernels.Default(), nil, image.NewAlpha(image.Rect(0, 0, 1, 1)))
	if !errors.Is(err, errors.ErrUnsupported) || !strings.Contains(err.Error(), "image.Alpha") {
		t.Errorf("got %v", err)
	}
}

func save(t *testing.T, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "picture")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func encoded(t *testing.T, format string, img image.Image) []byte {
	t.Helper()
	var file bytes.Buffer
	err := map[string]func() error{
		"png":  func() error { return png.Encode(&file, img) },
		"jpeg": func() error { return jpeg.Encode(&file, img, nil) },
		"gif":  func() error { return gif.Encode(&file, img, nil) },
	}[format]()
	if err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestFiles(t *testing.T) {
	for name, img := range noise(image.Rect(0, 0, 21, 13)) {
		for _, format := range []string{"png", "jpeg", "gif"} {
			var report strings.Builder
			err := run(&report, save(t, encoded(t, format, img)))
			if err != nil || !strings.Contains(report.String(), "float32 [1 3 13 21]") {
				t.Errorf("%s as %s: %v\n%s", name, format, err, &report)
			}
		}
	}
}

func TestMeansOfKnownColours(t *testing.T) {
	img := image.NewNRGBA(image.Rect(0, 0, 2, 1))
	copy(img.Pix, []byte{255, 255, 0, 255, 255, 0, 0, 0}) // yellow, and a red that is transparent
	var report strings.Builder
	err := run(&report, save(t, encoded(t, "png", img)))
	if want := "[2.2489 0.1964 -1.8044]"; err != nil || !strings.Contains(report.String(), want) {
		t.Errorf("%v; want %s in:\n%s", err, want, &report)
	}
}

func TestBadFilesNameTheCause(t *testing.T) {
	whole := encoded(t, "png", noise(image.Rect(0, 0, 21, 13))["NRGBA"])
	for path, want := range map[string]string{
		"missing.png":                 "go -C changes directory",
		save(t, nil):                  "is not a PNG, a JPEG or a GIF",
		save(t, []byte("words")):      "is not a PNG, a JPEG or a GIF",
		save(t, whole[:12]):           "as png: unexpected EOF",
		save(t, whole[:len(whole)/2]): "as png: png: invalid format",
		save(t, []byte("GIF89a\xff\xff\xff\xff\x00\x00\x00")): "65535×65535",
		save(t, []byte("GIF89a\x00\x00\x00\x00\x00\x00\x00")): "0×0",
	} {
		if err := run(io.Discard, path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
