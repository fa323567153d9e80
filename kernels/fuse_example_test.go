package kernels_test

import (
	"fmt"
	"image"
	"log"

	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
)

// One call turns the planes of a JPEG image into the normalised RGB that a vision model takes.
func ExampleEngine_Fuse() {
	// The chain is built once. Its last four inputs have a value for each of red, green and blue.
	y, cb, cr := kernels.Input(0), kernels.Input(1), kernels.Input(2)
	fromCb, fromCr, mean, std := kernels.Input(3), kernels.Input(4), kernels.Input(5), kernels.Input(6)
	rgb := y.Add(cb.Sub(128).Mul(fromCb)).Add(cr.Sub(128).Mul(fromCr)).Clamp(0, 255)
	normalise := kernels.NewChain(rgb.Div(255).Sub(mean).Div(std))

	const h, w = 2, 4
	img := image.NewYCbCr(image.Rect(0, 0, w, h), image.YCbCrSubsampleRatio420)
	copy(img.Y, []uint8{76, 76, 0, 255, 76, 76, 128, 128})
	copy(img.Cb, []uint8{85, 128}) // red on the left, and grey on the right
	copy(img.Cr, []uint8{255, 128})

	// Four pixels share each chroma sample. With the image seen as blocks of 2×2, that is a broadcast.
	luma := strided.FromBytes(strided.Uint8, img.Y, []int{h / 2, 2, w / 2, 2}, []int{2 * img.YStride, img.YStride, 2, 1}, 0)
	chroma := func(plane []uint8) *strided.Tensor {
		return strided.FromBytes(strided.Uint8, plane, []int{h / 2, 1, w / 2, 1}, []int{img.CStride, 0, 1, 0}, 0)
	}
	channels := func(r, g, b float32) *strided.Tensor { return strided.FromSlice([]float32{r, g, b}, 3, 1, 1, 1, 1) }

	planes := make([]float32, 3*h*w)
	err := kernels.Default().Fuse(strided.FromSlice(planes, 3, h/2, 2, w/2, 2), normalise,
		luma, chroma(img.Cb), chroma(img.Cr),
		channels(0, -0.344136, 1.772), channels(1.402, -0.714136, 0),
		channels(0.485, 0.456, 0.406), channels(0.229, 0.224, 0.225))
	if err != nil {
		log.Fatal(err)
	}
	for c, name := range "RGB" {
		fmt.Printf("%c %5.2f\n", name, planes[c*h*w:][:h*w])
	}
	// Output:
	// R [ 2.23  2.23 -2.12  2.25  2.23  2.23  0.07  0.07]
	// G [-2.03 -2.03 -2.04  2.43 -2.03 -2.03  0.21  0.21]
	// B [-1.80 -1.80 -1.80  2.64 -1.80 -1.80  0.43  0.43]
}

// A comparison picks between two formulas, and a constant is a plain number.
func ExampleWhere() {
	x := kernels.Input(0)
	huber := kernels.NewChain(kernels.Where(x.Abs().Lt(1), x.Mul(x).Div(2), x.Abs().Sub(0.5)))

	data := []float32{-3, -0.5, 0, 1, 2}
	t := strided.FromSlice(data, len(data))
	if err := kernels.Default().Fuse(t, huber, t); err != nil {
		log.Fatal(err)
	}
	fmt.Println(data)
	// Output: [2.5 0.125 0 0.5 1.5]
}
