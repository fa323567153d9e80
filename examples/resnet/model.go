package main

import (
	"cmp"
	"fmt"

	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
)

// A model is a ResNet for CIFAR-10, with the buffers of one forward pass at a time.
type model struct {
	k               *kernels.Engine
	mean, deviation *strided.Tensor // of the pixels, by channel
	stem            layer
	blocks          []block
	weight, bias    *strided.Tensor // of the classifier

	// Each buffer takes its shape from the op that writes it, and stays channels-last as the images are.
	x, hidden, shortcut, features, logits *strided.Tensor
}

// A layer is a 3×3 convolution with its batch norm folded in, and a ReLU.
type layer struct {
	weight, bias *strided.Tensor
	options      kernels.ConvOptions
}

// A block is two layers with a shortcut around them.
type block struct{ first, second layer }

func newModel(k *kernels.Engine, tensors archive) (m *model, err error) {
	buffer := func() *strided.Tensor { return strided.Auto(strided.Float32) }
	m = &model{
		k:         k,
		mean:      strided.FromSlice([]float32{255 * 0.485, 255 * 0.456, 255 * 0.406}, 3, 1, 1),
		deviation: strided.FromSlice([]float32{255 * 0.229, 255 * 0.224, 255 * 0.225}, 3, 1, 1),
		x:         buffer(), hidden: buffer(), shortcut: buffer(), features: buffer(), logits: buffer(),
	}
	if m.stem, err = newLayer(k, tensors, "conv1", "bn1", 1); err != nil {
		return nil, err
	}
	for stage := 1; stage <= 3; stage++ {
		if err := m.addStage(tensors, stage); err != nil {
			return nil, err
		}
	}
	if m.weight, err = tensors.get("linear.weight", 2); err != nil {
		return nil, err
	}
	m.bias, err = tensors.get("linear.bias", 1)
	return m, err
}

// addStage adds as many blocks as the file has for a stage. Each stage but the first starts by halving the image.
func (m *model) addStage(tensors archive, stage int) error {
	for i, stride := 0, min(stage, 2); ; i, stride = i+1, 1 {
		prefix := fmt.Sprintf("layer%d.%d.", stage, i)
		if i > 0 && tensors[prefix+"conv1.weight"] == nil {
			return nil
		}
		first, err := newLayer(m.k, tensors, prefix+"conv1", prefix+"bn1", stride)
		if err != nil {
			return err
		}
		second, err := newLayer(m.k, tensors, prefix+"conv2", prefix+"bn2", 1)
		if err != nil {
			return err
		}
		m.blocks = append(m.blocks, block{first, second})
	}
}

// newLayer folds a batch norm into the convolution before it, and packs the weights.
func newLayer(k *kernels.Engine, tensors archive, conv, norm string, stride int) (layer, error) {
	weight, err := tensors.get(conv+".weight", 4)
	vector := func(name string) *strided.Tensor {
		t, failure := tensors.get(norm+"."+name, 1)
		err = cmp.Or(err, failure)
		return t
	}
	gain, shift, mean, variance := vector("weight"), vector("bias"), vector("running_mean"), vector("running_var")
	if err != nil {
		return layer{}, err
	}

	const epsilon = 1e-5
	scale, folded, bias := strided.Auto(strided.Float32), strided.Auto(strided.Float32), strided.Auto(strided.Float32)
	options := kernels.ConvOptions{Stride: []int{stride, stride}, Padding: []int{1, 1}, Activation: kernels.ReluActivation()}
	if err := cmp.Or(
		k.Add(scale, variance, strided.Scalar(epsilon)),
		k.Sqrt(scale, scale),
		k.Div(scale, gain, scale),
		k.Mul(folded, weight, scale.Reshape(-1, 1, 1, 1)),
		k.Mul(bias, mean, scale),
		k.Sub(bias, shift, bias),
	); err != nil {
		return layer{}, fmt.Errorf("folding %s into %s: %w", norm, conv, err)
	}
	packed := k.PackConv(folded, options)
	return layer{packed, bias, options}, packed.Err()
}

// forward returns the logits of some images, which are [batch, height, width, 3] pixels
// from 0 to 255. They last until the next call. Once the buffers have grown, it allocates nothing.
func (m *model) forward(images *strided.Tensor) (*strided.Tensor, error) {
	// An op that fails changes nothing, so it is safe to go on, and to report the first error.
	k := m.k
	err := cmp.Or(
		k.Sub(m.hidden, images.Permute(0, 3, 1, 2), m.mean),
		k.Div(m.hidden, m.hidden, m.deviation),
		m.stem.apply(k, m.x, m.hidden, nil),
	)
	for i := range m.blocks {
		err = cmp.Or(err, m.applyBlock(&m.blocks[i]))
	}
	return m.logits, cmp.Or(err,
		k.Mean(m.features, m.x, []int{2, 3}, false),
		k.Linear(m.logits, m.features, m.weight, m.bias, nil, kernels.LinearOptions{}),
	)
}

// applyBlock updates x.
func (m *model) applyBlock(b *block) error {
	shortcut, err := m.x, b.first.apply(m.k, m.hidden, m.x, nil)
	if stride := b.first.options.Stride[0]; stride > 1 {
		// The shortcut skips pixels as the convolution does, and gains its new channels as zeros.
		zeros := []int{0, (m.hidden.Dim(1) - m.x.Dim(1)) / 2, 0, 0}
		err = cmp.Or(err, m.k.Pad(m.shortcut, m.x.Step(2, stride).Step(3, stride), nil, kernels.PadOptions{Before: zeros, After: zeros}))
		shortcut = m.shortcut
	}
	return cmp.Or(err, b.second.apply(m.k, m.x, m.hidden, shortcut))
}

func (l *layer) apply(k *kernels.Engine, out, x, residual *strided.Tensor) error {
	return k.Conv(out, x, l.weight, l.bias, residual, l.options)
}
