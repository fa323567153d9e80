package vec

import "github.com/stridewise/stridewise/gen/machine"

// CopyBytes copies between places that do not overlap, by REP MOVSB, which NEON lacks. It takes long
// to start, but writes whole lines without reading them.
func (f *Func) CopyBytes(to, from, bytes Int) {
	copier, ok := f.m.(machine.Copier)
	if !ok {
		panic(machine.Lacks("a copy of any length on %s", f.Name))
	}
	copier.CopyBytes(to.reg, from.reg, bytes.reg)
}
