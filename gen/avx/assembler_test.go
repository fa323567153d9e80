package avx

import (
	"errors"
	"strings"
	"testing"

	. "github.com/stridewise/stridewise/gen/machine"
)

// The allocator never hands these registers out, and the check is there for any other way in.
func TestCheckRefusesWhatTheSetLacks(t *testing.T) {
	for _, c := range []struct {
		set             Set
		bytes, register int
		mnemonic, want  string
	}{
		{AVX2, 32, 15, "VADDPS", ""},
		{AVX2, 32, 16, "VADDPS", "AVX2 has no register Y16"},
		{AVX2, 16, 31, "VADDPS", "AVX2 has no register X31"},
		{AVX2, 64, 0, "VADDPS", "needs AVX512F"},
		{AVX2, 32, 0, "VPANDD", "needs AVX512"},
		{AVX512, 64, 31, "VPANDD", ""},
		{AVX512, 64, 0, "VADDPH", "has no VADDPH"},
	} {
		_, m := NewFile("!purego").Target(c.set, c.bytes).Begin("trial", "Args")
		v := &Reg{Class: Vector, N: c.register}
		err := m.(*assembler).check(c.mnemonic, v, v, v)
		refused := errors.Is(err, errors.ErrUnsupported) && strings.Contains(err.Error(), c.want)
		if c.want == "" && err != nil || c.want != "" && !refused {
			t.Errorf("%s on register %d of %d bytes in %s: got %v, want %q", c.mnemonic, c.register, c.bytes, c.set.name, err, c.want)
		}
	}
}
