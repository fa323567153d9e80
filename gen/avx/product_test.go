package avx

import "testing"

// The bytes are llvm-mc's. Between them the cases set and clear each bit of each register.
func TestPairsEncodeAsLLVMDoes(t *testing.T) {
	for registers, want := range map[[3]int][6]int{
		{0, 0, 0}:   {0x62, 0xf2, 0x7e, 0x48, 0x52, 0xc0},
		{3, 24, 28}: {0x62, 0x92, 0x3e, 0x40, 0x52, 0xdc},
		{23, 15, 7}: {0x62, 0xe2, 0x06, 0x48, 0x52, 0xff},
		{12, 8, 16}: {0x62, 0x32, 0x3e, 0x48, 0x52, 0xe0},
		{30, 31, 9}: {0x62, 0x42, 0x06, 0x40, 0x52, 0xf1},
	} {
		prefix, rest := encodePairs(registers[0], registers[1], registers[2])
		if got := [6]int{prefix & 0xff, prefix >> 8 & 0xff, prefix >> 16 & 0xff, prefix >> 24, rest & 0xff, rest >> 8}; got != want {
			t.Errorf("registers %v: got %x, want %x", registers, got, want)
		}
	}
}
