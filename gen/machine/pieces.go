package machine

// A Shifter moves a vector through memory one piece at a time.
type Shifter interface {
	Machine
	// ShiftUp moves x up by the given bytes, and LoadBelow fills as many at its bottom.
	ShiftUp(x *Reg, bytes int) *Reg
	LoadBelow(x *Reg, from Addr, bytes int) *Reg
	// ShiftOut moves x down by the given bytes.
	ShiftOut(x *Reg, bytes int) *Reg
}

// Pieces is a Part for a machine without masks. It moves one piece for each
// bit of Count, so a run of any length costs a few predictable branches.
type Pieces struct {
	Program *Program
	Machine Shifter
	Count   *Reg
	Lanes   int
}

// Load walks backwards, so that each piece pushes the later ones up to their lanes.
func (p Pieces) Load(t Type, from Addr) *Reg {
	m, x := p.Machine, p.Program.New(Vector)
	m.Copy(x, p.Program.LoadConstant([]byte{0}))
	at := m.Address(Addr{Base: from.Base, Index: p.Count, Scale: t.Size()})
	for n := 1; n < p.Lanes; n *= 2 {
		p.ifCountHas(n, func() {
			m.Copy(at, m.IntOp(Sub, at, Source{Imm: n * t.Size()}))
			from.Base = at
			if n > 1 {
				m.Copy(x, m.ShiftUp(x, n*t.Size()))
			}
			m.Copy(x, m.LoadBelow(x, from, n*t.Size()))
		})
	}
	return x
}

// Store writes the largest piece first.
func (p Pieces) Store(t Type, to Addr, x *Reg) {
	m, rest, at := p.Machine, p.Program.New(Vector), p.Program.New(General)
	m.Copy(rest, x)
	m.Copy(at, to.Base)
	to.Base = at
	for n := p.Lanes / 2; n >= 1; n /= 2 {
		p.ifCountHas(n, func() {
			m.Store(to, rest, n*t.Size())
			m.Copy(rest, m.ShiftOut(rest, n*t.Size()))
			m.Copy(at, m.IntOp(Add, at, Source{Imm: n * t.Size()}))
		})
	}
}

func (p Pieces) ifCountHas(bit int, body func()) {
	skip := p.Program.Label("piece")
	p.Machine.Branch(And, p.Count, Source{Imm: bit}, false, skip)
	body()
	p.Machine.Place(skip)
}
