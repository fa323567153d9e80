package vec

// A Path computes some values from others.
type Path func(inputs ...Value) []Value

// Either returns usual(inputs), or slow(inputs) if the mask is true in any lane.
// Slow must give usual's bits in the lanes where the mask is false. It sees one
// vector of each bundle at a time, which spares registers.
func (m Mask) Either(slow, usual Path, inputs ...Value) (results []Value) {
	m.f.IfElse(m.Any().Not(), func() {
		for _, v := range usual(inputs...) {
			results = append(results, v.Var())
		}
	}, func() {
		was := m.f.p.Cold
		m.f.p.Cold = true
		for i := range results[0].regs {
			vectors := make([]Value, len(inputs))
			for j, x := range inputs {
				vectors[j] = x.Split()[i%len(x.regs)]
			}
			for j, v := range slow(vectors...) {
				results[j].Split()[i].Set(v)
			}
		}
		m.f.p.Cold = was
	})
	return results
}
