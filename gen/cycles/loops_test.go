package main

import (
	"encoding/binary"
	"slices"
	"testing"
)

func TestOnlyInnerLoopsBeforeTheReturnAreFound(t *testing.T) {
	const load, add, store, back3, back5, ret = 0x3dc00020, 0x4e20d400, 0x3d800040, 0x54ffffaa, 0x54ffff6a, 0xd65f03c0
	words, _ := binary.Append(nil, binary.LittleEndian, []uint32{add, load, add, store, back3, back5, ret, add, add, add, back3})
	loops, err := innerLoops("trial", words)
	if err != nil || len(loops) != 1 {
		t.Fatalf("got %v, %v", loops, err)
	}
	want := []string{"ldr q0, [x1]", "fadd v0.4s, v0.4s, v0.4s", "str q0, [x2]", "b.ge ."}
	if got := loops[0]; !slices.Equal(got.code, want) || got.vectors() != 1 {
		t.Errorf("got %q on %d vectors", got.code, got.vectors())
	}
}
