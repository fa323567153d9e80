package kerneltest

import "slices"

// Family is a group of the engine's ops that share a section of the docs.
type Family struct {
	Name string
	Ops  []Op
}

// Families returns the table of the engine's ops. Each family has a file, named table_*.go.
func Families() []Family {
	return slices.Concat(
		[]Family{{"Copying", copyOps()}, {"Triangles", triangleOps()}},
		exactFamilies(), mathFamilies(), reduceFamilies(), windowFamilies(), gemmFamilies(), convFamilies(),
	)
}

// Ops returns the row of every op of the engine.
func Ops() []Op {
	var ops []Op
	for _, family := range Families() {
		ops = slices.Concat(ops, family.Ops)
	}
	return ops
}
