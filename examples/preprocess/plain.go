package main

import (
	"fmt"
	"image"
	"image/color"
	"math"
)

// tolerance allows for package color, which rounds CMYK down to 16 bits. One step of a byte is 0.017.
const tolerance = 1e-4

// compare holds a tensor's planes against a plain Go loop, and returns the largest difference.
func compare(planes []float32, img image.Image) (largest float64, err error) {
	bounds := img.Bounds()
	width, height := bounds.Dx(), bounds.Dy()
	for y := range height {
		for x := range width {
			for c, level := range levels(img.At(bounds.Min.X+x, bounds.Min.Y+y)) {
				got, want := planes[(c*height+y)*width+x], (level-mean[c])/deviation[c]
				largest = max(largest, math.Abs(float64(got-want)))
				if largest > tolerance || math.IsNaN(largest) {
					return largest, fmt.Errorf("channel %d at (%d, %d) is %v, but a plain Go loop gives %v", c, x, y, got, want)
				}
			}
		}
	}
	return largest, nil
}

// levels returns red, green and blue from 0 to 1, whatever the alpha.
func levels(pixel color.Color) [3]float32 {
	switch c := pixel.(type) {
	case color.NRGBA:
		c.A = 0xff
		pixel = c
	case color.NRGBA64:
		c.A = 0xffff
		pixel = c
	case color.YCbCr:
		pixel = color.RGBAModel.Convert(c) // a JPEG's colours have 8 bits
	}
	r, g, b, _ := pixel.RGBA()
	return [3]float32{float32(r) / 0xffff, float32(g) / 0xffff, float32(b) / 0xffff}
}
