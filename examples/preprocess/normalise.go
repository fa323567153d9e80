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

// The formulas, each of which runs in one pass over memory.
var (
	x0, x1, x2, x3 = kernels.Input(0), kernels.Input(1), kernels.Input(2), kernels.Input(3)

	// standardise takes a colour, its centre and its scale.
	standardise = kernels.NewChain(x0.Sub(x1).Mul(x2))
	// joinBytes takes a high byte and a low one.
	joinBytes = kernels.NewChain(x0.Mul(256).Add(x1))
	// light is what gets through both a colour's ink and the black.
	light = kernels.NewChain(kernels.Const(0xff).Sub(x0).Mul(kernels.Const(0xff).Sub(x1)))
	// tint is what chroma adds to a colour. It takes Cb and its weight, then Cr and its weight.
	tint = kernels.NewChain(x0.Sub(128).Mul(x1).Add(x2.Sub(128).Mul(x3)))
	// addLuma takes Y and a tint.
	addLuma = kernels.NewChain(x0.Mul(lumaWeight).Add(x1))
)

// A preprocessor holds channels×H×W buffers, which ops grow and which serve one image after another.
type preprocessor struct{ floats, tints, bytes *strided.Tensor }

func newPreprocessor() *preprocessor {
	return &preprocessor{
		floats: strided.AutoContiguous(strided.Float32),
		tints:  strided.AutoContiguous(strided.Float32),
		bytes:  strided.AutoContiguous(strided.Uint8),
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
	// One pass converts, transposes, broadcasts, subtracts and multiplies.
	return k.Fuse(out, standardise, rgb.Unsqueeze(0), perChannel(centre), perChannel(scale))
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
		return p.floats, 0xffff, p.fromPairs(k, planes(m.Pix, m.Stride, size, 2))
	case *image.RGBA64:
		return p.floats, 0xffff, p.fromPairs(k, planes(m.Pix, m.Stride, size, 8).Slice(0, 0, 6))
	case *image.NRGBA64:
		return p.floats, 0xffff, p.fromPairs(k, planes(m.Pix, m.Stride, size, 8).Slice(0, 0, 6))
	case *image.CMYK:
		inks := planes(m.Pix, m.Stride, size, 4)
		return p.floats, 0xff * 0xff, k.Fuse(p.floats, light, inks.Slice(0, 0, 3), inks.Slice(0, 3, 4))
	case *image.YCbCr:
		return p.bytes, 0xff, p.fromYCbCr(k, m)
	case *image.Paletted:
		return p.floats, 0xff, p.lookUp(k, planes(m.Pix, m.Stride, size, 1), m.Palette)
	}
	return nil, 0, fmt.Errorf("%w: pixels of type %T", errors.ErrUnsupported, img)
}

// planes views interleaved bytes as channels×H×W.
func planes(pix []byte, stride int, size image.Point, channels int) *strided.Tensor {
	return strided.FromBytes(strided.Uint8, pix, []int{channels, size.Y, size.X}, []int{1, stride, channels}, 0)
}

func perChannel(values [3]float32) *strided.Tensor { return strided.FromSlice(values[:], 3, 1, 1) }

// fromPairs sets p.floats to 16-bit samples, which package image keeps with the high byte first.
func (p *preprocessor) fromPairs(k *kernels.Engine, bytes *strided.Tensor) error {
	high, low := bytes.Step(0, 2), bytes.Slice(0, 1, bytes.Dim(0)).Step(0, 2)
	return k.Fuse(p.floats, joinBytes, high, low)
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
	cb, cr := planes(m.Cb, m.CStride, grid, 1), planes(m.Cr, m.CStride, grid, 1)
	if err := k.Fuse(p.floats, tint, cb, perChannel(blueWeights), cr, perChannel(redWeights)); err != nil {
		return err
	}

	// Strides of 0 repeat it across the block.
	repeated := p.floats.Unsqueeze(2).Unsqueeze(4).Expand(3, grid.Y, block.Y, grid.X, block.X)
	if err := k.Reshape(p.tints, repeated, 3, grid.Y*block.Y, grid.X*block.X); err != nil {
		return err
	}
	tints := p.tints.Slice(1, skip.Y, skip.Y+size.Y).Slice(2, skip.X, skip.X+size.X)
	return k.Fuse(p.bytes, addLuma, planes(m.Y, m.YStride, size, 1), tints) // bytes saturate the colours that are out of range
}

// lookUp sets p.floats to the colour that each index names.
func (p *preprocessor) lookUp(k *kernels.Engine, indices *strided.Tensor, palette color.Palette) error {
	n := len(palette)
	table := make([]float32, 3*n)
	for i, entry := range palette {
		c := color.NRGBAModel.Convert(entry).(color.NRGBA)
		table[i], table[n+i], table[2*n+i] = float32(c.R), float32(c.G), float32(c.B)
	}
	return k.IndexSelect(p.floats, strided.FromSlice(table, 3, n), indices.Squeeze(0), 1)
}
