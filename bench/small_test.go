package bench

import (
	"testing"

	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
)

// BenchmarkSmall times a whole Add of 64 elements in four dims, with more and more operands in odd layouts.
func BenchmarkSmall(b *testing.B) {
	plain := func() *strided.Tensor { return strided.New(strided.Float32, 2, 2, 4, 4) }
	last := strided.NewInOrder(strided.Float32, strided.ChannelsLast(4), 2, 2, 4, 4)
	gapped := strided.New(strided.Float32, 2, 2, 4, 8).Step(3, 2)
	for _, c := range []struct {
		name      string
		out, x, y *strided.Tensor
	}{
		{"dense", plain(), plain(), plain()},
		{"scalar", plain(), plain(), strided.Scalar(0.5)},
		{"bias", plain(), plain(), strided.New(strided.Float32, 2, 1, 1)},
		{"one-odd", plain(), plain(), last},
		{"two-odd", plain(), plain().Flip(2), last},
		{"three-odd", gapped, plain().Flip(2), last},
	} {
		b.Run("operands="+c.name, func(b *testing.B) {
			for k := kernels.Default(); b.Loop(); {
				if err := k.Add(c.out, c.x, c.y); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
