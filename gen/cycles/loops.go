package main

import (
	"cmp"
	"debug/elf"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/arch/arm64/arm64asm"
)

// A loop is one that holds no other, in GNU syntax.
type loop struct {
	kernel string
	code   []string
}

var kernelSymbol = regexp.MustCompile(`/asm\.(\w+)NEON\.abi0$`)

// readLoops returns the busiest inner loop, or all of them, of the named kernels in an arm64 program.
func readLoops(path string, names *regexp.Regexp, all bool) (loops []loop, err error) {
	program, err := elf.Open(path)
	if err != nil {
		return nil, err
	}
	defer program.Close() //nolint:errcheck // it was only read
	symbols, err := program.Symbols()
	if err != nil {
		return nil, err
	}
	section := program.Section(".text")
	text, err := section.Data()
	if err != nil {
		return nil, err
	}
	for _, symbol := range symbols {
		name := kernelSymbol.FindStringSubmatch(symbol.Name)
		if name == nil || !names.MatchString(name[1]) {
			continue
		}
		found, err := innerLoops(name[1], text[symbol.Value-section.Addr:][:symbol.Size])
		if err != nil {
			return nil, err
		}
		if len(found) > 1 && !all {
			found = []loop{slices.MaxFunc(found, func(a, b loop) int { return cmp.Compare(a.work(), b.work()) })}
		}
		loops = append(loops, found...)
	}
	return loops, nil
}

// innerLoops stops at the kernel's return, after which lie its slow paths.
func innerLoops(kernel string, words []byte) (loops []loop, err error) {
	var code []string
	lastEnd := -1
	for word := range slices.Chunk(words, 4) {
		instruction, err := arm64asm.Decode(word)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", kernel, err)
		}
		if instruction.Op == arm64asm.RET {
			break
		}
		at := len(code)
		code = append(code, relative.ReplaceAllString(arm64asm.GNUSyntax(instruction), "."))
		for _, arg := range instruction.Args {
			if offset, ok := arg.(arm64asm.PCRel); ok && offset < 0 && instruction.Op != arm64asm.ADRP {
				if head := at + int(offset)/4; head > lastEnd {
					loops = append(loops, loop{kernel, code[head:]})
				}
				lastEnd = at
			}
		}
	}
	return loops, nil
}

// relative matches an address that depends on where the instruction lies.
var relative = regexp.MustCompile(`\.\+0x[0-9a-f]+`)

// count returns how many instructions start with one of the prefixes.
func (l loop) count(prefixes ...string) (n int) {
	for _, line := range l.code {
		if slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(line, p) }) {
			n++
		}
	}
	return n
}

// work returns the instructions but for branches, pointer steps and the moves of a tail's pieces.
func (l loop) work() int {
	return len(l.code) - l.count("ext ", "ld1 ", "st1 ", "tbz ", "add x", "sub x", "mov x", "b")
}

// vectors returns how many a turn stores or, failing that, loads. It is at least 1.
func (l loop) vectors() int {
	stores := l.count("str q", "str d", "str s", "stur q", "stur d", "stur s", "st1 ") + 2*l.count("stp q")
	loads := l.count("ldr q", "ldr d", "ldr s", "ldur q", "ldur d", "ldur s", "ld1") + 2*l.count("ldp q")
	return cmp.Or(stores, loads, 1)
}
