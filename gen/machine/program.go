package machine

import (
	"fmt"
	"slices"
)

// Class is a kind of register.
type Class uint8

// The register classes.
const (
	General Class = iota
	Vector
	Predicate
)

// A Reg is a virtual register.
type Reg struct {
	Class Class
	N     int // the real register's number, once the program is allocated
	// Pattern is what the register repeats, if Constant gave it.
	Pattern []byte

	id int
}

// A Label is a place to jump to.
type Label struct {
	Name string
	Hot  bool // the head of an inner loop, and worth aligning
}

// An instruction is known by its effect on registers and on control. What it
// is, only write knows, which runs once the registers have numbers.
type instruction struct {
	def    *Reg // without one, the instruction is there for its effect
	uses   []*Reg
	isCopy bool
	loads  *load
	label  *Label
	target *Label
	always bool
	write  func()
}

// A load is where a plain one reads.
type load struct {
	from  Addr
	bytes int
}

// A Program is one function's instructions, on virtual registers.
type Program struct {
	// Registers lists the real registers of each class.
	Registers map[Class][]int
	// LoadConstant adds the instructions that repeat a pattern across a vector.
	LoadConstant func(pattern []byte) *Reg
	// Open and Close write the start of the function, and its return.
	Open, Close func()
	// FrameBytes is the stack that the function needs.
	FrameBytes int

	// Hoist is how many constants may stay in registers from the function's entry.
	// The others are loaded at each use, as are those first used while Cold.
	Hoist int
	Cold  bool

	entry, code, aside  []instruction
	regs                []*Reg
	labels, mostHoisted int
	hoisted             map[string]*Reg
}

// New returns a register that holds nothing yet.
func (p *Program) New(class Class) *Reg {
	r := &Reg{Class: class, id: len(p.regs)}
	p.regs = append(p.regs, r)
	return r
}

// Length returns how many instructions the usual path has so far.
func (p *Program) Length() int { return len(p.code) }

// Label returns a new label whose name starts with the given word.
func (p *Program) Label(word string) *Label {
	p.labels++
	return &Label{Name: fmt.Sprint(word, p.labels)}
}

// Define adds an instruction that sets dst from uses, which may include dst.
// It is dropped if nothing reads the result.
func (p *Program) Define(dst *Reg, write func(), uses ...*Reg) *Reg {
	p.add(instruction{def: dst, uses: uses, write: write})
	return dst
}

// Effect adds an instruction that sets no register.
func (p *Program) Effect(write func(), uses ...*Reg) {
	p.add(instruction{uses: uses, write: write})
}

// Move adds a copy, which is dropped if both registers get the same number.
func (p *Program) Move(dst, src *Reg, write func()) {
	p.add(instruction{def: dst, uses: []*Reg{src}, isCopy: true, write: write})
}

// Mark adds a label.
func (p *Program) Mark(l *Label, write func()) {
	p.add(instruction{label: l, write: write})
}

// Leap adds a jump, which is conditional if it reads any register.
func (p *Program) Leap(to *Label, write func(), uses ...*Reg) {
	p.add(instruction{target: to, always: len(uses) == 0, uses: uses, write: write})
}

func (p *Program) add(in instruction) {
	in.uses = slices.DeleteFunc(slices.Clone(in.uses), func(r *Reg) bool { return r == nil })
	p.code = append(p.code, in)
}

// Constant returns a register with pattern repeated across it. It must not be changed.
func (p *Program) Constant(pattern []byte) *Reg {
	if r := p.hoisted[string(pattern)]; r != nil {
		return r
	}
	if p.Cold || len(p.hoisted) >= p.Hoist {
		return p.constant(pattern)
	}
	if p.hoisted == nil {
		p.hoisted = map[string]*Reg{}
	}
	p.entry, p.code = p.code, p.entry
	r := p.constant(pattern)
	p.entry, p.code = p.code, p.entry
	p.hoisted[string(pattern)] = r
	return r
}

func (p *Program) constant(pattern []byte) *Reg {
	r := p.LoadConstant(pattern)
	r.Pattern = pattern
	return r
}

// Loaded says that the last instruction did no more than load some bytes.
func (p *Program) Loaded(from Addr, bytes int) { p.code[len(p.code)-1].loads = &load{from, bytes} }

// Fold lets a step read memory in place of x, if x has just been loaded with that many bytes. The step
// goes beside the load, which is dropped unless x has other uses. Fold returns its result, or nil.
func (p *Program) Fold(x *Reg, bytes int, step func(from Addr) *Reg) *Reg {
	for i, in := range slices.Backward(p.code) {
		if in.label == nil && in.def != x {
			continue
		}
		if in.loads == nil || in.loads.bytes != bytes {
			break
		}
		later := slices.Clone(p.code[i+1:])
		p.code = p.code[:i+1]
		result := step(in.loads.from)
		p.code = append(p.code, later...)
		return result
	}
	return nil
}

// JustLoaded returns where the last instruction loaded x from, if it did so with that many bytes.
func (p *Program) JustLoaded(x *Reg, bytes int) (from Addr, ok bool) {
	if len(p.code) == 0 {
		return from, false
	}
	last := p.code[len(p.code)-1]
	if last.def != x || last.loads == nil || last.loads.bytes != bytes {
		return from, false
	}
	return last.loads.from, true
}

// Aside puts the instructions that body adds after the function's return. They must end in a jump.
func (p *Program) Aside(body func()) {
	code := p.code
	p.code = nil
	body()
	p.code, p.aside = code, append(p.aside, p.code...)
}

// Scope gives the constants of body their registers only while it runs.
func (p *Program) Scope(body func()) {
	entry, code, hoisted := p.entry, p.code, p.hoisted
	p.entry, p.code, p.hoisted = nil, nil, nil
	body()
	p.mostHoisted = p.Hoisted()
	p.entry, p.code, p.hoisted = entry, slices.Concat(code, p.entry, p.code), hoisted
}

// Hoisted returns the most constants that stay in registers at once.
func (p *Program) Hoisted() int { return max(len(p.hoisted), p.mostHoisted) }

// Write gives each register a number and writes the function. If there are too
// few registers it writes nothing, and returns ErrRegisters.
func (p *Program) Write() error {
	exit := []instruction{{always: true, write: p.Close}}
	code, err := p.allocate(slices.Concat(p.entry, p.code, exit, p.aside))
	if err != nil {
		return err
	}
	p.Open()
	for _, in := range code {
		if !in.isCopy || in.def.N != in.uses[0].N {
			in.write()
		}
	}
	return nil
}
