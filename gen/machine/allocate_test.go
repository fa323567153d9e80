package machine

import (
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// A toy is a Program whose instructions can be run, on its virtual registers or on the real ones.
type toy struct {
	Program
	all, written []step
}

// A step is one of a toy's instructions. One with neither dst nor a label prints its sources.
type step struct {
	dst          *Reg
	sources      []*Reg
	salt         uint64 // 0 for a copy
	mark, target *Label
}

func newToy(vectors int) *toy {
	numbers := []int{3, 1, 4, 15, 9, 2, 6, 5, 35, 8, 97, 93}
	return &toy{Program: Program{
		Registers: map[Class][]int{General: numbers[:2], Vector: numbers[:vectors]},
		Open:      func() {}, Close: func() {},
	}}
}

// record returns the write function of a step.
func (p *toy) record(s step) func() {
	p.all = append(p.all, s)
	return func() { p.written = append(p.written, s) }
}

func (p *toy) set(dst *Reg, sources ...*Reg) *Reg {
	return p.Define(dst, p.record(step{dst: dst, sources: sources, salt: uint64(1 + len(p.all))}), sources...)
}
func (p *toy) compute(sources ...*Reg) *Reg { return p.set(p.New(Vector), sources...) }
func (p *toy) copy(dst, src *Reg)           { p.Move(dst, src, p.record(step{dst: dst, sources: []*Reg{src}})) }
func (p *toy) print(sources ...*Reg)        { p.Effect(p.record(step{sources: sources}), sources...) }
func (p *toy) mark(l *Label)                { p.Mark(l, p.record(step{mark: l})) }
func (p *toy) leap(l *Label, on ...*Reg)    { p.Leap(l, p.record(step{target: l, sources: on}), on...) }

// interpret returns what steps print. A conditional jump is taken two times in three, so loops end.
func interpret(steps []step, cell func(*Reg) int) (printed []uint64) {
	cells, visits := map[[2]int]uint64{}, map[*Label]int{}
	for at := 0; at < len(steps); at++ {
		s, value := steps[at], steps[at].salt
		for _, r := range s.sources {
			value = value*0x9e3779b97f4a7c15 + cells[[2]int{int(r.Class), cell(r)}]
		}
		switch {
		case s.dst != nil:
			cells[[2]int{int(s.dst.Class), cell(s.dst)}] = value
		case s.mark == nil:
			printed = append(printed, value)
		}
		if s.target != nil {
			if visits[s.target]++; len(s.sources) == 0 || visits[s.target]%3 != 0 {
				at = slices.IndexFunc(steps, func(to step) bool { return to.mark == s.target })
			}
		}
	}
	return printed
}

// allocated fails unless the program fits, and does on its real registers what it does on virtual ones.
func (p *toy) allocated(t *testing.T) {
	t.Helper()
	if err := p.Write(); err != nil {
		t.Fatal(err)
	}
	got := interpret(p.written, func(r *Reg) int {
		if !slices.Contains(p.Registers[r.Class], r.N) {
			t.Fatalf("register %d is none of %v", r.N, p.Registers[r.Class])
		}
		return r.N
	})
	if want := interpret(p.all, func(r *Reg) int { return r.id }); !slices.Equal(got, want) {
		t.Fatalf("the program prints %x once allocated, and %x before", got, want)
	}
}

// scribble adds random steps on variables, with loops and branches to the given depth.
func (p *toy) scribble(r *rand.Rand, variables []*Reg, depth int) {
	pick := func() *Reg { return variables[r.IntN(len(variables))] }
	for range 1 + r.IntN(5) {
		first, second := p.Label("first"), p.Label("second")
		switch r.IntN(4 + 2*min(depth, 1)) {
		case 0:
			p.set(pick(), pick(), pick())
		case 1:
			p.copy(pick(), pick())
		case 2:
			p.copy(pick(), p.compute(p.compute(pick()), p.compute()))
		case 3:
			p.print(pick())
		case 4: // a loop
			p.mark(first)
			p.scribble(r, variables, depth-1)
			p.leap(first, pick())
		case 5: // two branches
			p.leap(first, pick())
			p.scribble(r, variables, depth-1)
			p.leap(second)
			p.mark(first)
			p.scribble(r, variables, depth-1)
			p.mark(second)
		}
	}
}

func TestAllocationKeepsWhatRandomProgramsMean(t *testing.T) {
	for seed := range uint64(500) {
		t.Run("", func(t *testing.T) {
			p, r := newToy(12), rand.New(rand.NewPCG(seed, 0))
			var variables []*Reg
			for range 2 + r.IntN(6) {
				variables = append(variables, p.compute())
			}
			p.scribble(r, variables, 3)
			p.print(variables[:2]...)
			p.allocated(t)
		})
	}
}

func TestAChainNeedsOneRegister(t *testing.T) {
	p := newToy(1)
	x := p.compute()
	for range 100 { // more than one word of a set
		x = p.compute(x)
	}
	p.print(x)
	p.allocated(t)
}

func TestClassesDoNotCompete(t *testing.T) {
	p := newToy(2)
	p.print(p.compute(), p.compute(), p.set(p.New(General)), p.set(p.New(General)))
	p.allocated(t)
}

func TestDeadStepsAndNeedlessCopiesAreDropped(t *testing.T) {
	p := newToy(1)
	x, y := p.compute(), p.New(Vector)
	p.compute(p.compute(x), p.compute())
	p.copy(y, x)
	p.print(y)
	p.allocated(t)
	if len(p.written) != 2 {
		t.Errorf("%d steps were written, want only the first and the last", len(p.written))
	}
}

func TestAValueThatALoopReadsLivesThroughIt(t *testing.T) {
	p := newToy(1)
	x, head := p.compute(), p.Label("loop")
	p.mark(head)
	p.print(x)
	p.leap(head, p.compute())
	err := p.Write()
	if !errors.Is(err, ErrRegisters) || !strings.Contains(err.Error(), "over 1 vector") || len(p.written) > 0 {
		t.Errorf("got %v after %d steps, want ErrRegisters and nothing written", err, len(p.written))
	}
}

func TestConstantsAreHoistedUpToTheLimit(t *testing.T) {
	p, loads := newToy(4), map[string]int{}
	p.Hoist = 1
	p.LoadConstant = func(pattern []byte) *Reg {
		loads[string(pattern)]++
		return p.compute()
	}
	for _, name := range []string{"cold", "cold", "first", "second", "first", "second"} {
		p.Cold = name == "cold"
		p.print(p.Constant([]byte(name)))
	}
	if want := map[string]int{"cold": 2, "first": 1, "second": 2}; !maps.Equal(loads, want) {
		t.Errorf("the loads are %v, want %v", loads, want)
	}
	p.allocated(t)
}
