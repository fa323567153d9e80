package kernels

import (
	"fmt"

	"github.com/stridewise/stridewise/gen/abi"
	"github.com/stridewise/stridewise/gen/loop"
	"github.com/stridewise/stridewise/gen/machine"
	"github.com/stridewise/stridewise/gen/output"
	"github.com/stridewise/stridewise/gen/vec"
)

// shuffleShapes lists outputs and sources. Repeating an element needs one source, and
// interleaving channels, or parting them, as many sources as there are channels.
var shuffleShapes = [][2]int{
	{4, 1}, {4, 4}, {3, 1}, {3, 3}, {3, 6}, {2, 1}, {2, 2}, {2, 4}, {2, 8},
	{1, 1}, {1, 2}, {1, 3}, {1, 4}, {1, 6}, {1, 8},
}

func shuffles(b *output.Backend, lane vec.Type) string {
	var family, loops output.Literal
	masked := b.Bytes == 64
	for _, shape := range shuffleShapes {
		outputs, sources := shape[0], shape[1]
		if !masked && (outputs+1)*sources+2 > b.Vectors && outputs > 1 {
			continue // an index and the masks for each output, and the sources, would not fit
		}
		var shuffle output.Literal
		shuffle.Set("Sources", sources)
		shuffle.Set("Outputs", outputs)
		shuffle.Set("Loop", output.Loop[abi.ShuffleArgs](b, fmt.Sprintf("shuffle%dx%dOf%d", outputs, sources, lane.Size()),
			func(f *vec.Func) { shuffleVectors(f, lane, outputs, sources) }))
		loops.Set(len(loops), shuffle)
	}
	family.Set("Lane", lane.Size())
	family.Set("Bytes", b.Bytes)
	family.Set("Masked", masked)
	family.Set("Loops", loops.Of("[]Shuffle"))
	return family.Of("Shuffles")
}

func shuffleVectors(f *vec.Func, lane vec.Type, outputs, sources int) {
	f.Fit(lane)
	reach := 1 // sources of one instruction
	if f.Has(machine.Shuffle2, lane) {
		reach = 2
	}
	indices, to := make([]vec.Value, outputs), make([]vec.Int, outputs)
	taken := make([][abi.MaxSources]vec.Mask, outputs) // the lanes from each source on
	for o := range outputs {
		origins := f.Load(lane, f.Field("Source", o))
		indices[o], to[o] = f.Load(lane, f.Field("Index", o)).And(reach*f.Lanes-1), f.Arg("To", o)
		for s := 0; s < sources; s += reach {
			taken[o][s] = origins.Greater(s - 1)
		}
	}

	loop.Walk(f, true, func(dst, src vec.Int) {
		loaded := map[int]vec.Value{}
		load := func(s int) vec.Value {
			if _, ok := loaded[s]; !ok {
				loaded[s] = f.Load(lane, src.Indexed(f.Arg("From", s), 1))
			}
			return loaded[s]
		}
		results := make([]vec.Value, outputs)
		for s := 0; s < sources; s += reach {
			for o, index := range indices {
				picked := load(s).Shuffle(index)
				if reach == 2 && s+1 < sources {
					picked = load(s).Apply(machine.Shuffle2, load(s+1), index)
				}
				if s > 0 {
					picked = taken[o][s].Select(picked, results[o])
				}
				results[o] = picked
			}
		}
		if outputs == 1 && f.Has(machine.Masking, lane) {
			results[0].StoreMasked(dst.At(0), taken[0][0])
			return
		}
		results[0].Store(dst.At(0))
		for o := 1; o < outputs; o++ {
			results[o].Store(dst.Indexed(to[o], 1))
		}
	})
}
