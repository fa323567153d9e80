package vec

// Mend replaces values, if the mask is true in any lane, with what slow makes of
// the inputs. Slow sees one vector of each bundle at a time, which spares
// registers, and must give the old values' bits in the lanes where the mask is false.
func (m Mask) Mend(values, inputs []Value, slow func(inputs ...Value) []Value) {
	for i := range values {
		values[i] = values[i].Var()
	}
	m.f.Rarely(m.Any(), func() { setEach(values, inputs, slow) })
}

// Either returns usual(inputs), or slow(inputs) if the mask is true in any lane; see Mend.
func (m Mask) Either(slow, usual func(inputs ...Value) Value, inputs ...Value) Value {
	result := inputs[0].Var()
	m.f.IfElse(m.Any(), func() {
		was := m.f.p.Cold
		m.f.p.Cold = true
		setEach([]Value{result}, inputs, func(in ...Value) []Value { return []Value{slow(in...)} })
		m.f.p.Cold = was
	}, func() { result.Set(usual(inputs...)) })
	return result
}

func setEach(results, inputs []Value, compute func(inputs ...Value) []Value) {
	for i := range results[0].regs {
		vectors := make([]Value, len(inputs))
		for j, x := range inputs {
			vectors[j] = x.Split()[i%len(x.regs)]
		}
		for j, v := range compute(vectors...) {
			results[j].Split()[i].Set(v)
		}
	}
}
