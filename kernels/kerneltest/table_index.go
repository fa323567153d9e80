package kerneltest

import (
	"fmt"
	"math"
	"slices"

	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
	"github.com/stridewise/stridewise/strided/stridedtest"
)

// indexSample has a table, and an index into one of its dims. Signed indices of less than 64 bits may count from the end.
func indexSample(g *Gen, kind strided.DType, table, index []int, dim int) Sample {
	size, low := table[(dim+len(table))%len(table)], 0
	if kind.Signed() && kind != strided.Int64 {
		low = -size
	}
	picks := stridedtest.Tabulate(index, func([]int) Value { return stridedtest.Int(int64(low + g.Rand.IntN(size-low))) })
	name := fmt.Sprintf("%v%v along dim %d of %v", kind, index, dim, table)
	return Sample{Name: name, In: []*Array{g.Input(0, table...), picks.To(kind)}, Attrs: dim}
}

// indexSamples returns the samples that the three ops share, with every dtype of index.
func indexSamples(g *Gen) []Sample {
	samples := []Sample{
		indexSample(g, strided.Int64, []int{2, 5, 6}, []int{2, 3, 6}, 1),
		indexSample(g, strided.Int64, []int{3, 7}, []int{2, 19}, -1),
		indexSample(g, strided.Int32, []int{4, 18}, []int{6, 18}, 0),
	}
	for i := 0; i < len(Integers) && g.First(); i++ {
		samples = append(samples, indexSample(g, Integers[i], []int{9}, []int{35}, 0))
	}
	return append(samples, indexSample(g, strided.Int64, []int{0, 3}, []int{0, 2}, 1))
}

// indexRefusals returns the refusals that the three ops share, for a table and an output of 40 elements.
func indexRefusals(g *Gen, more ...*Array) []Refusal {
	of := func(kind strided.DType, last Value, dim int) Sample {
		index := g.As(kind).Uniform(0, 3, 40)
		index.Values[39] = last.To(kind)
		return Sample{In: append([]*Array{g.Input(0, 40), index}, more...), Attrs: dim}
	}
	return []Refusal{
		refusalOf("a late index past the end", strided.ErrIndex, of(strided.Int64, stridedtest.Int(40), 0), 40),
		refusalOf("an index before the start", strided.ErrIndex, of(strided.Int8, stridedtest.Int(-41), 0), 40),
		refusalOf("an index that wraps in 32 bits", strided.ErrIndex, of(strided.Int64, stridedtest.Int(1<<32), 0), 40),
		refusalOf("the least index", strided.ErrIndex, of(strided.Int64, stridedtest.Int(math.MinInt64), 0), 40),
		refusalOf("an unsigned index like -1", strided.ErrIndex, of(strided.Uint64, stridedtest.Uint(math.MaxUint64), 0), 40),
		refusalOf("an index of floats", strided.ErrDType, of(strided.Float32, Value{}, 0), 40),
		refusalOf("no such dim", strided.ErrDim, of(strided.Int64, Value{}, 1), 40),
	}
}

// picked returns index with dim replaced by an element of the sample's index.
func picked(s Sample, index []int, pick Value) []int {
	shape, dim := s.In[0].Shape, s.Attrs.(int)
	size := shape[(dim+len(shape))%len(shape)]
	return replaced(index, dim, (int(pick.Int())+size)%size)
}

func indexSelectOp() Op {
	return Op{
		Name: "IndexSelect", Summary: "the slices of x along a dim that an index names", DTypes: Every, Vector: Every,
		Call: func(k *kernels.Engine, a Args) error { return k.IndexSelect(a.Out[0], a.In[0], a.In[1], a.Attrs.(int)) },
		Reference: func(s Sample) []*Array {
			x, index := s.In[0], s.In[1]
			dim := (s.Attrs.(int) + len(x.Shape)) % len(x.Shape)
			return []*Array{stridedtest.Tabulate(replaced(x.Shape, dim, index.Shape...), func(at []int) Value {
				end := dim + len(index.Shape)
				return x.At(picked(s, slices.Concat(at[:dim], []int{0}, at[end:]), index.At(at[dim:end]...))...)
			})}
		},
		Samples: func(g *Gen) []Sample {
			samples := append(indexSamples(g), indexSample(g, strided.Int32, []int{4, 3}, nil, 0))
			if g.First() {
				samples = append(samples, indexSample(g, strided.Int16, []int{70, 5, 2}, []int{3}, 1), indexSample(g, strided.Int64, []int{8, 7}, []int{5}, 1))
			}
			samples[0] = indexSample(g, strided.Int64, []int{2, 5, 6}, []int{2, 3}, 1)
			if wide := map[strided.DType]strided.DType{
				strided.Float16: strided.Float32, strided.BFloat16: strided.Float64, strided.Complex32: strided.Complex64,
			}[g.DType]; wide != 0 {
				samples[1].Out, samples[2].Out = []strided.DType{wide}, []strided.DType{wide}
			}
			return samples
		},
		OfLength: func(g *Gen, n int) Sample { return indexSample(g, strided.Int64, []int{2, n}, []int{3}, 0) },
		OfSize: func(g *Gen, n int) Sample {
			return indexSample(g, strided.Int64, []int{100, 96}, []int{max(n/96, 1)}, 0)
		},
		OfShape: func(g *Gen, shape []int) Sample { return indexSample(g, strided.Int64, shape, shape[1:2], 1) },
		Refusals: func(g *Gen) []Refusal {
			ones := slices.Repeat([]int{1}, 9)
			return append(indexRefusals(g), refusalOf("a result of 17 dims", nil, indexSample(g, strided.Int64, ones, ones, 0), 1))
		},
	}
}

func gatherOp() Op {
	return Op{
		Name: "Gather", Summary: "the element of x along a dim that each index names", DTypes: Every, Vector: Every,
		Call: func(k *kernels.Engine, a Args) error { return k.Gather(a.Out[0], a.In[0], a.In[1], a.Attrs.(int)) },
		Reference: func(s Sample) []*Array {
			x, index := s.In[0], s.In[1]
			return []*Array{stridedtest.Tabulate(index.Shape, func(at []int) Value { return x.At(picked(s, at, index.At(at...))...) })}
		},
		Samples:  indexSamples,
		OfLength: func(g *Gen, n int) Sample { return indexSample(g, strided.Int64, []int{5}, []int{n}, 0) },
		OfSize:   rowsOfIndices,
		OfShape:  func(g *Gen, shape []int) Sample { return indexSample(g, strided.Int64, shape, shape, 1) },
		Refusals: func(g *Gen) []Refusal {
			return append(indexRefusals(g),
				refusalOf("an index that is too wide", strided.ErrShape, indexSample(g, strided.Int64, []int{2, 3}, []int{2, 4}, 0), 2, 4),
				refusalOf("an index of another rank", strided.ErrShape, indexSample(g, strided.Int64, []int{2, 3}, []int{2}, 0), 2))
		},
	}
}

func rowsOfIndices(g *Gen, n int) Sample {
	shape := []int{max(n/200, 1), 200}
	return indexSample(g, strided.Int64, shape, shape, 1)
}

func scatterOp() Op {
	sourced := func(g *Gen, s Sample) Sample {
		s.In = append(s.In, g.Input(2, s.In[1].Shape...))
		return s
	}
	return Op{
		Name: "Scatter", Summary: "x, with elements of a source where an index says", DTypes: Every, Vector: Every,
		Call: func(k *kernels.Engine, a Args) error {
			return k.Scatter(a.Out[0], a.In[0], a.In[1], a.In[2], a.Attrs.(int))
		},
		Reference: scatterReference,
		Samples: func(g *Gen) []Sample {
			samples := indexSamples(g)
			for i, s := range samples {
				samples[i] = sourced(g, s)
			}
			samples[1].In[2] = g.Input(2, 4, 20) // larger than the index
			return samples
		},
		OfLength: func(g *Gen, n int) Sample { return sourced(g, indexSample(g, strided.Int64, []int{5}, []int{n}, 0)) },
		OfSize:   func(g *Gen, n int) Sample { return sourced(g, rowsOfIndices(g, n)) },
		Refusals: func(g *Gen) []Refusal {
			short, other := indexSample(g, strided.Int64, []int{4}, []int{3}, 0), indexSample(g, strided.Int64, []int{4}, []int{3}, 0)
			short.In, other.In = append(short.In, g.Input(2, 2)), append(other.In, g.As(Except(Every, g.DType)[0]).Input(2, 3))
			return append(indexRefusals(g, g.Input(2, 40)),
				refusalOf("a source shorter than the index", strided.ErrShape, short, 4),
				refusalOf("a source of another dtype", strided.ErrDType, other, 4))
		},
	}
}

func scatterReference(s Sample) []*Array {
	x, index, src := s.In[0], s.In[1], s.In[2]
	out := &Array{Shape: x.Shape, Values: slices.Clone(x.Values)}
	for i, at := range stridedtest.Indices(index.Shape) {
		flat := 0
		for d, position := range picked(s, at, index.Values[i]) {
			flat = flat*x.Shape[d] + position
		}
		out.Values[flat] = src.At(at...)
	}
	return []*Array{out}
}
