package vec

import "slices"

// Either returns usual(), or slow(inputs) if the mask is true in any lane. Slow must give
// usual's bits in the lanes where the mask is false. It runs under OneByOne, and its constants get no registers.
func (m Mask) Either(slow func(inputs ...Value) Value, usual func() Value, inputs ...Value) Value {
	slowly := func(in ...Value) []Value { return []Value{slow(in...)} }
	return m.EitherOf(slowly, func() []Value { return []Value{usual()} }, inputs...)[0]
}

// EitherOf is Either for several results.
func (m Mask) EitherOf(slow func(inputs ...Value) []Value, usual func() []Value, inputs ...Value) (results []Value) {
	m.f.RarelyElse(m.Any(), func() {
		for i, v := range OneByOne(len(results), slow, inputs...) {
			results[i].Set(v)
		}
	}, func() {
		for _, v := range usual() {
			results = append(results, v.Var())
		}
	})
	return results
}

// OneByOne returns the given number of results of body. It loops over the vectors of the inputs'
// bundles, which spares registers and code. A body sees one vector of each input at a time.
func OneByOne(results int, body func(inputs ...Value) []Value, inputs ...Value) []Value {
	f, vectors := inputs[0].f, 1
	for _, x := range inputs {
		vectors = max(vectors, len(x.regs))
	}
	if vectors == 1 {
		return body(inputs...)
	}
	// Each input is a queue, which a result joins at the back as the input leaves the front.
	queues := make([]Value, max(len(inputs), results))
	for i := range queues {
		x := inputs[i%len(inputs)].Split()
		queues[i] = Bundle(slices.Repeat(x, vectors/len(x))...).Var()
	}
	f.Repeat(f.Int(vectors), func() {
		fronts := make([]Value, len(inputs))
		for i := range fronts {
			fronts[i] = queues[i].Split()[0].Var()
		}
		backs := body(fronts...)
		for i, queue := range queues {
			places := queue.Split()
			for j, next := range places[1:] {
				places[j].Set(next)
			}
			if i < results {
				queues[i].Type = backs[i].Type
				places[vectors-1].As(backs[i].Type).Set(backs[i])
			}
		}
	})
	return queues[:results]
}
