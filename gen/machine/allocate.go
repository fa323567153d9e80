package machine

import (
	"errors"
	"fmt"
	"iter"
	"math/bits"
	"slices"
)

// ErrRegisters says that a program needs more registers than its instruction set has.
var ErrRegisters = errors.New("out of registers")

// allocate drops dead instructions and numbers the registers of the rest. It never spills.
func (p *Program) allocate(code []instruction) ([]instruction, error) {
	live := p.liveAfter(code)
	var kept []instruction
	conflicts := make([]set, len(p.regs))
	for id := range conflicts {
		conflicts[id] = p.newSet()
	}
	for i, in := range code {
		if in.def != nil && !live[i].has(in.def.id) {
			continue
		}
		kept = append(kept, in)
		if in.def == nil {
			continue
		}
		for id := range live[i].all() {
			if id != in.def.id && (!in.isCopy || id != in.uses[0].id) {
				conflicts[id].add(in.def.id)
				conflicts[in.def.id].add(id)
			}
		}
	}
	return kept, p.colour(kept, conflicts, p.coalesce(kept, conflicts))
}

// liveAfter returns the registers that are needed after each instruction.
func (p *Program) liveAfter(code []instruction) []set {
	after := make([]set, len(code))
	atLabel := map[*Label]set{}
	for changed := true; changed; {
		changed = false
		live := p.newSet()
		for i, in := range slices.Backward(code) {
			if in.always {
				clear(live)
			}
			live.join(atLabel[in.target])
			after[i] = slices.Clone(live)
			if in.def != nil {
				if !live.has(in.def.id) {
					continue
				}
				live.remove(in.def.id)
			}
			for _, r := range in.uses {
				live.add(r.id)
			}
			if in.label != nil && !slices.Equal(atLabel[in.label], live) {
				atLabel[in.label], changed = slices.Clone(live), true
			}
		}
	}
	return after
}

// coalesce groups the two sides of each copy, where they can share a register.
// It returns each register's group.
func (p *Program) coalesce(code []instruction, conflicts []set) [][]int {
	groups := make([][]int, len(p.regs))
	for id := range groups {
		groups[id] = []int{id}
	}
	for _, in := range code {
		if !in.isCopy {
			continue
		}
		a, b := groups[in.def.id], groups[in.uses[0].id]
		clash := func(id int) bool { return slices.ContainsFunc(b, conflicts[id].has) }
		if a[0] != b[0] && !slices.ContainsFunc(a, clash) {
			both := slices.Concat(a, b)
			for _, id := range both {
				groups[id] = both
			}
		}
	}
	return groups
}

// colour numbers the groups in the order of their first instructions.
func (p *Program) colour(code []instruction, conflicts []set, groups [][]int) error {
	done := p.newSet()
	for _, in := range code {
		if in.def == nil || done.has(in.def.id) {
			continue
		}
		class, group := in.def.Class, groups[in.def.id]
		free := slices.Clone(p.Registers[class])
		for _, member := range group {
			for id := range conflicts[member].all() {
				if other := p.regs[id]; done.has(id) && other.Class == class {
					free = slices.DeleteFunc(free, func(n int) bool { return n == other.N })
				}
			}
		}
		if len(free) == 0 {
			return fmt.Errorf("%w: it needs over %d %s ones", ErrRegisters, len(p.Registers[class]),
				[...]string{General: "general", Vector: "vector", Predicate: "predicate"}[class])
		}
		// An operand's own register spares a copy where the instruction overwrites an operand.
		n := free[0]
		for _, r := range slices.Backward(in.uses) {
			if done.has(r.id) && r.Class == class && slices.Contains(free, r.N) {
				n = r.N
			}
		}
		for _, id := range group {
			p.regs[id].N = n
			done.add(id)
		}
	}
	return nil
}

// A set holds register ids.
type set []uint64

func (p *Program) newSet() set { return make(set, len(p.regs)/64+1) }

func (s set) has(id int) bool { return s[id/64]>>(id%64)&1 != 0 }
func (s set) add(id int)      { s[id/64] |= 1 << (id % 64) }
func (s set) remove(id int)   { s[id/64] &^= 1 << (id % 64) }

func (s set) join(other set) {
	for i, word := range other {
		s[i] |= word
	}
}

func (s set) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(i*64 + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}
