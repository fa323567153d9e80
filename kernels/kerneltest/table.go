package kerneltest

import "slices"

// Family is a group of the engine's ops that share a section of the docs.
type Family struct {
	Name string
	Ops  []Op
}

// Families returns the table of the engine's ops. Each family has a file, named table_*.go.
func Families() []Family {
	return []Family{
		{"Copying", copyOps()},
		{"Triangles", triangleOps()},
		{"Arithmetic", arithmeticOps()},
		{"Rounding and whole quotients", roundingOps()},
		{"Comparing and choosing", comparisonOps()},
		{"Logic and bits", bitOps()},
		{"Quantization", quantizationOps()},
		{"Fusion", fusionOps()},
		{"Math functions", rowsOf(mathFunctions())},
		{"Activations", activationOps()},
		{"Reductions", reductionOps()},
		{"Normalisations", normalizationOps()},
		{"Joining and padding", []Op{catOp(), padOp()}},
		{"Indexing", []Op{indexSelectOp(), gatherOp(), scatterOp()}},
		{"Pooling and resizing", []Op{maxPoolOp(), avgPoolOp(), resizeOp()}},
		{"Position embeddings", []Op{ropeOp()}},
		{"Matrix products", []Op{matMulOp(), linearOp(), attentionOp()}},
		{"Convolutions", convOps()},
	}
}

// Ops returns the row of every op of the engine.
func Ops() []Op {
	var ops []Op
	for _, family := range Families() {
		ops = slices.Concat(ops, family.Ops)
	}
	return ops
}
