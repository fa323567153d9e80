package main

import (
	"errors"
	"fmt"
	"image"
	"image/color"

	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
)

// ImageNet's statistics, for red, green and blue from 0 to 1.
var (
	mean      = [3]float32{0.485, 0.456, 0.406}
	deviation = [3]float32{0.229, 0.224, 0.225}
)

// A preprocessor holds channels×H×W buffers, which ops grow and which serve one image after another.
type preprocessor struct{ a, b, plane, tint, bytes *strided.Tensor }

func newPreprocessor() *preprocessor {
	planar := func(dtype strided.DType) *strided.Tensor { return strided.New(dtype, 0, 0, 0).Unbounded() }
	return &preprocessor{
		a: planar(strided.Float32), b: planar(strided.Float32), plane: planar(strided.Float32),
		tint: planar(strided.Float32), bytes: planar(strided.Uint8),
	}
}

// normalise sets out, which is 1×3×H×W, to (colour - mean) / deviation.
func (p *preprocessor) normalise(k *kernels.Engine, out *strided.Tensor, img image.Image) error {
	rgb, white, err := p.colours(k, img)
	if err != nil {
		return err
	}
	var centre, scale [3]float32
	for c := range 3 {
		centre[c], scale[c] = white*mean[c], 1/(white*deviation[c])
	}
	return errors.Join(
		k.Sub(out, rgb.Unsqueeze(0), perChannel(centre)), // converts, broadcasts and transposes in one pass
		k.Mul(out, out, perChannel(scale)),
	)
}

// colours returns a tensor of any layout and dtype that broadcasts to 3×H×W, and its value for white.
func (p *preprocessor) colours(k *kernels.Engine, img image.Image) (rgb *strided.Tensor, white float32, err error) {
	size := img.Bounds().Size()
	switch m := img.(type) {
	case *image.Gray:
		return planes(m.Pix, m.Stride, size, 1), 0xff, nil
	case *image.RGBA: // premultiplied, but decoders use it only for opaque images
		return planes(m.Pix, m.Stride, size, 4).Slice(0, 0, 3), 0xff, nil
	case *image.NRGBA:
		return planes(m.Pix, m.Stride, size, 4).Slice(0, 0, 3), 0xff, nil
	case *image.Gray16:
		return p.a, 0xffff, p.joinBytes(k, planes(m.Pix, m.Stride, size, 2))
	case *image.RGBA64:
		return p.a, 0xffff, p.joinBytes(k, planes(m.Pix, m.Stride, size, 8).Slice(0, 0, 6))
	case *image.NRGBA64:
		return p.a, 0xffff, p.joinBytes(k, planes(m.Pix, m.Stride, size, 8).Slice(0, 0, 6))
	case *image.CMYK:
		return p.a, 0xff * 0xff, p.fromInks(k, planes(m.Pix, m.Stride, size, 4))
	case *image.YCbCr:
		return p.bytes, 0xff, p.fromYCbCr(k, m)
	case *image.Paletted:
		return p.a, 0xff, p.lookUp(k, planes(m.Pix, m.Stride, size, 1), m.Palette)
	}
	return nil, 0, fmt.Errorf("%w: pixels of type %T", errors.ErrUnsupported, img)
}

// planes views interleaved bytes as channels×H×W.
func planes(pix []byte, stride int, size image.Point, channels int) *strided.Tensor {
	return strided.FromBytes(strided.Uint8, pix, []int{channels, size.Y, size.X}, []int{1, stride, channels}, 0)
}

func perChannel(values [3]float32) *strided.Tensor { return strided.FromSlice(values[:], 3, 1, 1) }

// joinBytes sets p.a to 16-bit samples, which package image keeps with the high byte first.
func (p *preprocessor) joinBytes(k *kernels.Engine, bytes *strided.Tensor) error {
	high, low := bytes.Step(0, 2), bytes.Slice(0, 1, bytes.Dim(0)).Step(0, 2)
	return errors.Join(
		k.Mul(p.a, high, strided.Scalar[float32](256)),
		k.Add(p.a, p.a, low),
	)
}

// fromInks sets p.a to the light that gets through both a colour's ink and the black.
func (p *preprocessor) fromInks(k *kernels.Engine, cmyk *strided.Tensor) error {
	full := strided.Scalar[float32](0xff)
	return errors.Join(
		k.Sub(p.a, full, cmyk.Slice(0, 0, 3)),
		k.Sub(p.plane, full, cmyk.Slice(0, 3, 4)),
		k.Mul(p.a, p.a, p.plane),
	)
}

// chromaBlocks gives the pixels that share one sample of chroma.
var chromaBlocks = map[image.YCbCrSubsampleRatio]image.Point{
	image.YCbCrSubsampleRatio444: {1, 1},
	image.YCbCrSubsampleRatio440: {1, 2},
	image.YCbCrSubsampleRatio422: {2, 1},
	image.YCbCrSubsampleRatio420: {2, 2},
	image.YCbCrSubsampleRatio411: {4, 1},
	image.YCbCrSubsampleRatio410: {4, 2},
}

// JPEG's weights, in the 65536ths that package color uses. Float32 holds
// their products exactly, so the bytes come out the same as that package's.
var (
	lumaWeight  = float32(65793.0 / 65536)
	blueWeights = [3]float32{0, -22554.0 / 65536, 116130.0 / 65536}
	redWeights  = [3]float32{91881.0 / 65536, -46802.0 / 65536, 0}
)

// fromYCbCr sets p.bytes to red, green and blue.
func (p *preprocessor) fromYCbCr(k *kernels.Engine, m *image.YCbCr) error {
	block, ok := chromaBlocks[m.SubsampleRatio]
	if !ok {
		return fmt.Errorf("%w: chroma of %v", errors.ErrUnsupported, m.SubsampleRatio)
	}
	// The blocks at the edges may stick out of the image.
	size, skip := m.Rect.Size(), image.Pt(m.Rect.Min.X%block.X, m.Rect.Min.Y%block.Y)
	grid := image.Pt((skip.X+size.X+block.X-1)/block.X, (skip.Y+size.Y+block.Y-1)/block.Y)

	// What chroma adds to each colour is worked out once for a block.
	neutral := strided.Scalar[float32](128)
	if err := errors.Join(
		k.Sub(p.plane, planes(m.Cb, m.CStride, grid, 1), neutral),
		k.Mul(p.a, p.plane, perChannel(blueWeights)),
		k.Sub(p.plane, planes(m.Cr, m.CStride, grid, 1), neutral),
		k.Mul(p.b, p.plane, perChannel(redWeights)),
		k.Add(p.a, p.a, p.b),
	); err != nil {
		return err
	}

	// Strides of 0 repeat it across the block.
	repeated := p.a.Unsqueeze(2).Unsqueeze(4).Expand(3, grid.Y, block.Y, grid.X, block.X)
	if err := k.Reshape(p.tint, repeated, 3, grid.Y*block.Y, grid.X*block.X); err != nil {
		return err
	}
	rgb := p.tint.Slice(1, skip.Y, skip.Y+size.Y).Slice(2, skip.X, skip.X+size.X)
	return errors.Join(
		k.Mul(p.plane, planes(m.Y, m.YStride, size, 1), strided.Scalar(lumaWeight)),
		k.Add(rgb, rgb, p.plane),
		k.Copy(p.bytes, rgb), // saturates the colours that are out of range
	)
}

// lookUp sets p.a to the colour that each index names.
func (p *preprocessor) lookUp(k *kernels.Engine, indices *strided.Tensor, palette color.Palette) error {
	n := len(palette)
	table := make([]float32, 3*n)
	for i, entry := range palette {
		c := color.NRGBAModel.Convert(entry).(color.NRGBA)
		table[i], table[n+i], table[2*n+i] = float32(c.R), float32(c.G), float32(c.B)
	}
	return k.IndexSelect(p.a, strided.FromSlice(table, 3, n), indices.Squeeze(0), 1)
}
