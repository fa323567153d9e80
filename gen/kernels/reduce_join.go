package kernels

import (
	"slices"

	"github.com/stridewise/stridewise/gen/machine"
	"github.com/stridewise/stridewise/gen/vec"
)

// These join the lanes of a fold's partial results, and store what comes of them.

// joinVectors merges the vectors of a span, which all took the first one's places.
func (o folder) joinVectors(vectors []partials) partials {
	for i := 1; o.places && i < len(vectors); i++ {
		vectors[i][1] = vectors[i][1].Add(i * o.f.Lanes)
	}
	for len(vectors) > 1 {
		vectors = append(vectors[2:], o.merge(vectors[0], vectors[1]))
	}
	return vectors[0]
}

// zipRows interleaves a vector for each of some rows, and merges the lanes that meet.
// Lane i of the result is for row i, modulo their count. One lane of each must fit in a Block.
func (o folder) zipRows(rows []partials) partials {
	for bytes := o.lane.Size(); len(rows) > 1; bytes *= 2 {
		var pairs []partials
		for pair := range slices.Chunk(rows, 2) {
			var lows, highs partials
			for i, v := range pair[0] {
				low, high := v.As(machine.Unsigned(bytes)).Zip(pair[1][i].As(machine.Unsigned(bytes)))
				lows, highs = append(lows, low.As(v.Type)), append(highs, high.As(v.Type))
			}
			pairs = append(pairs, o.merge(lows, highs))
		}
		rows = pairs
	}
	return rows[0]
}

// joinLanes returns the results of some rows in its first lanes, given a vector of partial ones for each.
func (o folder) joinLanes(rows []partials) partials {
	if o.places {
		return o.finish(o.joinPlaces(rows))
	}
	p := o.zipRows(rows)
	for apart := o.f.Bytes / 2; apart >= len(rows)*o.lane.Size(); apart /= 2 {
		p = o.merge(p, p.each(func(v vec.Value) vec.Value { return v.Swap(apart) }))
	}
	return o.finish(p)
}

// joinPlaces finds each row's least value, and then the least of the places whose lanes have it.
func (o folder) joinPlaces(rows []partials) partials {
	least := folder{lineFold: foldBy(vec.Value.AtMost, highestOf), f: o.f, lane: o.lane}
	var values, places []partials
	for _, row := range rows {
		values = append(values, row[:1])
	}
	best := least.joinLanes(values)[0]
	for i, row := range rows {
		own := best
		if len(rows) > 1 {
			own = spreadLanes(best, func(int) int { return i })
		}
		places = append(places, partials{row[0].Equal(own).Select(row[1], highestOf(row[1].Type))})
	}
	return partials{best, least.joinLanes(places)[0]}
}

// storeGroup writes the results of a group of rows, or if inGroup is 0, of the first.
func (o folder) storeGroup(rows []partials, first, inGroup vec.Int) {
	each := min(len(rows), vec.Block/o.lane.Size())
	var joined []partials
	for some := range slices.Chunk(rows, each) {
		joined = append(joined, o.joinLanes(some))
	}
	o.f.RarelyElse(inGroup.Is(0), func() { o.store(joined[0], first, 0, 1) }, func() {
		for i, results := range joined {
			o.store(results, first, i*each, each)
		}
	})
}

// finish returns results as they are stored.
func (o folder) finish(p partials) partials {
	if o.hasty && o.witness != nil {
		negativeZero := p[0].As(o.lane.Signed()).Equal(lowestOf(o.lane.Signed()))
		for _, v := range negativeZero.Select(p[0].Like(vec.Bits(1<<64-1)), 0).Split() {
			o.witness.Set(o.witness.Or(v))
		}
	}
	return append(partials{o.flipped(p[0])}, p[1:]...)
}

// store writes the results of some rows, from one on.
func (o folder) store(results partials, first vec.Int, skip, rows int) {
	size := o.lane.Size()
	for i, v := range results {
		v.StoreBytes(o.f.Arg("Result", i).Indexed(first, size).Plus(skip*size), rows*size)
	}
}
