package vec

// Either returns usual(), or slow(inputs) if the mask is true in any lane. Slow
// must give usual's bits in the lanes where the mask is false. It sees one vector
// of each bundle at a time, which spares registers, and its constants get none.
func (m Mask) Either(slow func(inputs ...Value) Value, usual func() Value, inputs ...Value) Value {
	slowly := func(in ...Value) []Value { return []Value{slow(in...)} }
	return m.EitherOf(slowly, func() []Value { return []Value{usual()} }, inputs...)[0]
}

// EitherOf is Either for several results.
func (m Mask) EitherOf(slow func(inputs ...Value) []Value, usual func() []Value, inputs ...Value) (results []Value) {
	m.f.RarelyElse(m.Any(), func() {
		for i := range results[0].regs {
			vectors := make([]Value, len(inputs))
			for j, x := range inputs {
				vectors[j] = x.Split()[i%len(x.regs)]
			}
			for j, v := range slow(vectors...) {
				results[j].Split()[i].Set(v)
			}
		}
	}, func() {
		for _, v := range usual() {
			results = append(results, v.Var())
		}
	})
	return results
}
