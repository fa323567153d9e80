package kerneltest

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stridewise/stridewise/strided"
)

// The table's samples each fit one tile. These have many tiles to a line, and many panels of lines.
func TestManyTiles(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for an emulator")
	}
	for _, op := range slices.Concat(reductionOps(), normalizationOps()) {
		t.Run(op.Name, func(t *testing.T) {
			t.Parallel()
			op.DTypes, op.Vector = op.DTypes[:1], op.DTypes[:1]
			if op.Name == "Softmax" || op.Name == "LayerNorm" || op.Name == "Sum" {
				op.DTypes = []strided.DType{strided.Float32, strided.BFloat16}
			}
			if op.Name == "Prod" {
				op.Domain = Everywhere(Domain{Low: 0.999, High: 1.001})
			}
			ordinary := op.Samples
			op.OfLength, op.OfSize, op.Refusals = nil, nil, nil
			op.Samples = func(g *Gen) []Sample {
				small := ordinary(g)[0]
				samples := []Sample{small}
				for _, size := range [][2]int{{1, 33_000}, {3, 5500}, {2100, 4}, {70, 300}, {300, 19}, {7, 2500}} {
					samples = append(samples, enlarged(g, small, size[0], size[1]))
				}
				return samples
			}
			if err := (Runner{Depth: Quick}).Check(op); err != nil {
				t.Fatal(err)
			}
		})
	}
}

// enlarged returns a sample like s, with that many lines of the given length.
func enlarged(g *Gen, s Sample, lines, length int) Sample {
	shape, parameter := []int{lines, length}, length
	switch s.Attrs.(type) {
	case overDims:
		s.Attrs = overDims{dims: []int{1}}
	case topKAttrs:
		s.Attrs = topKAttrs{count: min(length/2, 20), dim: 1, smallest: lines == 70}
	default:
		s.Attrs = 1
	}
	if g.op.Name == "GroupNorm" || g.op.Name == "BatchNorm" {
		shape, parameter, s.Attrs = []int{1, lines, length}, lines, 2-lines%2
	}
	s.Name, s.In = fmt.Sprint(shape), slices.Clone(s.In)
	s.In[0] = g.Input(0, shape...)
	for i := 1; i < len(s.In); i++ {
		s.In[i] = g.Uniform(0.5, 2, parameter)
	}
	return s
}
